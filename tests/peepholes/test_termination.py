"""No step of instcombine raises the price of a function, and a run that spends its allowance is reported."""

import random
from pathlib import Path

import pytest

from midend.analysis.calls.library import library_function
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.deletion import is_removable
from midend.ir.instruction import Instruction
from midend.ir.reachability import remove_unreachable_blocks
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.passes.scalar.instcombine.run import settle, visit
from midend.pipeline.manager import run_pipeline
from midend.pipeline.observers import VerifyAnalyses
from midend.pipeline.table import FUNCTION, PASSES, Implementation, register
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS
from midend.simplify.rules.cost import count_of
from midend.support.errors import PassFault
from midend.testing.generator.modules import random_module
from midend.text.reader import parse_module


def price_of(instruction):
    """One, but more for what is lowered to several instructions. No price depends on what the operands are."""
    layout = instruction.function.layout
    opcode, operands = instruction.opcode, instruction.operands
    if isinstance(instruction, Call):
        if instruction.intrinsic_row.is_plain_block_operation or instruction.intrinsic in OVERFLOW_INTRINSICS:
            return 3
        return 1 if instruction.intrinsic else 6
    if opcode == op.GETELEMENTPTR:
        index_type = layout.index_type(instruction.type.scalar)
        return 1 + 2 * sum(
            each.type is not index_type and not op.is_constant(each.opcode) for each in operands[1:]
        )
    if opcode in (op.PTRTOINT, op.INTTOPTR):
        pointer, integer = (operands[0], instruction)[:: 1 if opcode == op.PTRTOINT else -1]
        return 1 if integer.type.width == layout.pointer_bits(pointer.type) else 3
    return count_of(opcode)


def price(function):
    """The sum over the instructions that are not dead."""
    live = [each for each in function.instructions if not is_removable(each)]
    seen = set(live)
    for instruction in live:
        for operand in instruction.operands:
            if isinstance(operand, Instruction) and operand not in seen:
                seen.add(operand)
                live.append(operand)
    return sum(map(price_of, live))


def test_no_step_raises_the_price(long_profile):
    texts = [
        path.read_text() for path in sorted((Path(__file__).parents[1] / "lit/instcombine").glob("*.ll"))
    ]
    texts += [random_module(random.Random(seed)) for seed in range(3000 if long_profile else 30)]
    steps = 0
    for text in texts:
        for function in parse_module(text).definitions():
            remove_unreachable_blocks(function)
            combiner = Combiner(function)
            granted, before = combiner.allowance, price(function)
            while instruction := combiner.take():
                # Such a load moves above the select, for the price of a second load.
                splits = instruction.opcode == op.LOAD and instruction.pointer.opcode == op.SELECT
                # A library call has a measure of its own.
                if isinstance(instruction, Call) and (
                    library_function(instruction) or instruction.intrinsic == "pow"
                ):
                    visit(instruction, combiner)
                    before = price(function)
                    continue
                left = combiner.allowance
                visit(instruction, combiner)
                if combiner.allowance != left:
                    after = price(function)
                    assert after <= before + splits, text
                    assert combiner.allowance > 0.9 * granted, text
                    steps, before = steps + 1, after
    assert steps > 300


def test_a_run_that_spends_its_allowance_stops_and_is_reported():
    def starved(function):
        combiner = Combiner(function)
        combiner.allowance = 0
        settle(combiner)

    text = "define i8 @f(i8 %x) {\n %a = mul i8 %x, 4\n %b = udiv i8 %a, 8\n ret i8 %b\n}"
    register("starved", FUNCTION, Implementation(starved))
    try:
        module = parse_module(text)
        run_pipeline(module, "starved")
        assert [each.opname for each in module.functions["f"].instructions] == ["shl", "udiv", "ret"]
        with pytest.raises(PassFault, match="gave up"):
            run_pipeline(parse_module(text), "starved", [VerifyAnalyses()])
    finally:
        del PASSES["starved"]
