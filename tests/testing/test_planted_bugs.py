"""The tester must find these bugs, and must accept each pass once its bug is taken out."""

from functools import partial

import pytest

from midend.cfg.dominators import dominators
from midend.edit.inlining.inline import inline_call
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import FALSE
from midend.ir.effects import WRITES, effects
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, Store
from midend.pipeline.table import FUNCTION, MODULE, PASSES, Implementation, register
from midend.testing.properties import CRASH, HANG, MISCOMPILE, Subject
from midend.testing.tester import check_pass, search
from midend.text.reader import parse_module


def merge_equal_instructions(function, buggy):
    for block in function:
        seen = {}
        for instruction in block:
            if op.ADD <= instruction.opcode <= op.XOR:
                first = seen.setdefault((instruction.opcode, *instruction.operands), instruction)
                if first is not instruction:
                    if not buggy:
                        first.set_flags(first.flags & instruction.flags)
                    instruction.replace_with(first)


def hoist_division(function, buggy):
    tree = dominators(function)
    for division in function.instructions:
        above = tree.immediate(division.block)
        if op.is_division(division.opcode) and above is not None and (buggy or not effects(division)):
            if all(tree.value_dominates(operand, above.terminator) for operand in division.operands):
                division.move_before(above.terminator)


def select_to_and(function, buggy):
    for select in function.instructions:
        if select.opcode == op.SELECT and select.operands[2] is FALSE:
            builder = Builder(before=select)
            second = select.operands[1] if buggy else builder.freeze(select.operands[1])
            select.replace_with(builder.and_(select.operands[0], second))


def forward_stores(function, buggy):
    for block in function:
        stored = {}
        for instruction in block:
            is_plain_store = isinstance(instruction, Store) and instruction.is_simple
            if effects(instruction) & WRITES and not (buggy and is_plain_store):
                stored.clear()
            if is_plain_store:
                stored[instruction.pointer] = instruction.value
            elif isinstance(instruction, Load) and instruction.is_simple:
                value = stored.get(instruction.pointer)
                if value is not None and value.type is instruction.type:
                    instruction.replace_with(value)


def fold_undef_phis(function, buggy):
    tree = dominators(function)
    for block in function:
        for phi in block.phis():
            others = list(dict.fromkeys(value for value in phi.operands if value.opcode != op.UNDEF))
            if len(others) == 1 and not op.is_constant(others[0].opcode):
                value = others[0]
                if not isinstance(value, Instruction) or tree.strictly_dominates(value.block, block):
                    phi.replace_with(
                        value if buggy else Builder(before=block.insertion_point()).freeze(value)
                    )


PLANTED = [merge_equal_instructions, hoist_division, select_to_and, forward_stores, fold_undef_phis]


@pytest.fixture
def plant():
    def enrol(run, kind=FUNCTION):
        register("planted", kind, Implementation(run))
        return "planted"

    yield enrol
    del PASSES["planted"]


# Any seed finds each bug within some hundreds of modules. These find them early, to keep the suite quick.
@pytest.mark.parametrize(("rewrite", "seed"), list(zip(PLANTED, [1, 2, 2, 1, 1])))
def test_the_bug_is_found_and_shrunk(rewrite, seed, plant):
    campaign = search([plant(partial(rewrite, buggy=True))], examples=5000, seed=seed)
    [failure] = campaign.failures
    assert failure.kind == MISCOMPILE
    module = parse_module(failure.as_test())
    assert sum(len(function.instructions) for function in module.definitions()) <= 15


@pytest.mark.parametrize("rewrite", PLANTED)
def test_the_repaired_pass_is_accepted(rewrite, plant, long_profile):
    examples = 2000 if long_profile else 5
    assert check_pass(plant(partial(rewrite, buggy=False)), examples=examples).modules == examples


def inline_weak_functions(module):
    for callee in module.definitions():
        for call in callee.users() if callee.is_interposable else []:
            if isinstance(call, Call) and not call.erased and call.function is not callee:
                inline_call(call, callee)


def test_trust_in_a_body_that_the_linker_may_replace_is_found(plant):
    [failure] = search(
        [plant(inline_weak_functions, MODULE)], examples=500, seed=5, shrink_seconds=0
    ).failures
    assert failure.kind == MISCOMPILE


def test_a_pass_that_never_ends_or_raises_is_reported(plant):
    def spin(function):
        while True:
            pass

    subject = Subject("define void @f() {\n  ret void\n}", 0, patience=0.05)
    assert subject.check(plant(spin)).kind == HANG
    assert subject.check(plant(lambda function: function.entry.terminator.erase())).kind == CRASH
    with pytest.raises(AssertionError, match="by zero"):
        check_pass(plant(lambda function: 1 // 0))
