"""Facts and rewrites on random 4-bit expressions of two variables, against their values on every input."""

import itertools
import random

from midend.analysis.facts import values as facts
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import ConstantInt
from midend.ir.instructions import Compare
from midend.ir.predicates import INTEGER_BY_NAME
from midend.pipeline.manager import run_pipeline
from midend.semantics import arithmetic
from midend.semantics.arithmetic import POISON, UNDEFINED
from midend.semantics.intrinsics import evaluate_intrinsic
from midend.support.integers import count_sign_bits
from midend.text.reader import parse_module

INPUTS = list(itertools.product(range(16), repeat=2))
WRAPPING = [f"{name}{flags}" for name in ("add", "sub", "mul", "shl") for flags in ("", " nsw", " nuw")]
BINARY = [*WRAPPING, *"and or xor lshr ashr".split() * 2, "or disjoint", "lshr exact", "ashr exact"]
DIVISIONS = ["udiv", "sdiv", "urem", "srem", "udiv exact", "sdiv exact"]
PAIRED = "umin umax smin smax uadd.sat usub.sat sadd.sat ssub.sat".split()


def random_function(random):
    numbers, tests, lines = ["%x", "%y"], [], []

    def value():
        return random.choice(numbers[-3:] if random.random() < 0.6 else numbers)

    def operand():
        return (
            value() if random.random() < 0.55 else str(random.choice([0, 1, -1, 2, 3, random.randint(-8, 7)]))
        )

    for index in range(random.randint(2, 7)):
        name, kind = f"%v{index}", random.random()
        if kind < 0.25:
            flag = "samesign " if random.random() < 0.1 else ""
            text = f"icmp {flag}{random.choice(list(INTEGER_BY_NAME))} i4 {value()}, {operand()}"
        elif kind < 0.4 and len(tests) > 1:
            a, b = random.sample(tests, 2)
            forms = [f"and i1 {a}, {b}", f"or i1 {a}, {b}", f"xor i1 {a}, true"]
            text = random.choice(
                [*forms, f"select i1 {a}, i1 {b}, i1 false", f"select i1 {a}, i1 true, i1 {b}"]
            )
        elif kind < 0.45 and tests:
            text = f"select i1 {random.choice(tests)}, i4 {operand()}, i4 {operand()}"
        elif kind < 0.5:
            text = f"{random.choice(DIVISIONS)} i4 {value()}, {operand()}"
        elif kind < 0.6:
            option = f"i4 {value()}, i1 {random.choice(['true', 'false'])}"
            calls = [(each, f"i4 {value()}, i4 {operand()}") for each in PAIRED]
            calls += [(each, option) for each in ("abs", "ctlz", "cttz")]
            calls += [(each, f"i4 {value()}") for each in ("ctpop", "bitreverse")]
            calls += [(each, f"i4 {value()}, i4 {operand()}, i4 {operand()}") for each in ("fshl", "fshr")]
            text = "call i4 @llvm.{}.i4({})".format(*random.choice(calls))
        elif kind < 0.66:
            narrow, wide = random.choice(["", "nuw", "nsw"]), random.choice(["zext", "sext", "zext nneg"])
            lines.append(f"%t{index} = trunc {narrow} i4 {value()} to i2")
            text = f"{wide} i2 %t{index} to i4"
        else:
            left, right = (value(), operand()) if random.random() < 0.85 else (operand(), value())
            text = f"{random.choice(BINARY)} i4 {left}, {right}"
        (tests if text.startswith("icmp") or " i4" not in text else numbers).append(name)
        lines.append(f"{name} = {text}")
    result = "i1" if name in tests else "i4"
    return "\n".join([f"define {result} @f(i4 %x, i4 %y) {{", *lines, f"ret {result} {name}", "}"])


def outcome(instruction, operands):
    opcode = instruction.opcode
    if opcode == op.SELECT:
        return POISON if operands[0] < 0 else operands[2 - operands[0]]
    if op.is_division(opcode) and min(operands) < 0:
        traps = operands[1] <= 0 or (opcode in (op.SDIV, op.SREM) and operands[1] == instruction.type.mask)
        return UNDEFINED if traps else POISON
    if min(operands) < 0 or opcode == op.RET:
        return min(operands)
    types = [operand.type for operand in instruction.operands]
    if isinstance(instruction, Call):
        return evaluate_intrinsic(instruction.intrinsic, 0, operands, types, instruction.type)
    if isinstance(instruction, Compare):
        return arithmetic.compare(instruction.predicate, instruction.flags, *operands, types[0])
    if op.is_cast(opcode):
        return arithmetic.cast(opcode, instruction.flags, operands[0], types[0], instruction.type)
    return arithmetic.binary(opcode, instruction.flags, *operands, instruction.type)


def tabulate(function):
    """For each value, its outcome on every input; and for each input, whether it has undefined behaviour."""
    table = dict(zip(function.arguments, zip(*INPUTS)))
    for instruction in function.instructions:
        columns = [
            table.get(operand)
            or [operand.value if isinstance(operand, ConstantInt) else POISON] * len(INPUTS)
            for operand in (instruction.arguments if isinstance(instruction, Call) else instruction.operands)
        ]
        table[instruction] = [outcome(instruction, list(operands)) for operands in zip(*columns)]
    return table, [UNDEFINED in row for row in zip(*table.values())]


def check_facts(function, table, text):
    values = [value for value in table if value.type.is_int]
    for value in values:
        known, interval = facts.known_bits(value), facts.value_range(value)
        for bits in {bits for bits in table[value] if bits >= 0}:
            assert known.contains(bits) and interval.contains(bits), (text, value)
            assert count_sign_bits(bits, value.type.width) >= facts.sign_bits(value), (text, value)
            assert bits or not facts.is_non_zero(value), (text, value)
            assert bits.bit_count() == 1 or not facts.is_power_of_two(value), (text, value)
    for first, second in itertools.permutations(values, 2):
        if first.type is not second.type:
            continue
        pairs = {pair for pair in zip(table[first], table[second]) if min(pair) >= 0}
        for predicate in INTEGER_BY_NAME.values():
            verdict = facts.compare(predicate, first, second)
            if verdict is not None:
                assert {arithmetic.compare(predicate, 0, *pair, first.type) for pair in pairs} <= {verdict}, (
                    text
                )
        for truth in (False, True) if first.type.width == 1 else ():
            verdict = facts.implies(first, truth, second)
            assert verdict is None or {b for a, b in pairs if a == truth} <= {verdict}, text


def check(seed):
    text = random_function(random.Random(seed))
    module = parse_module(text)
    function = module.functions["f"]
    table, undefined = tabulate(function)
    check_facts(function, table, text)
    before = table[function.entry.terminator]
    for pipeline in (("instsimplify", "reassociate", "bdce")[seed % 3], "instcombine"):
        run_pipeline(module, pipeline, [])
        table, traps = tabulate(function)
        for old, new, was_undefined, is_undefined in zip(
            before, table[function.entry.terminator], undefined, traps
        ):
            assert was_undefined or (not is_undefined and old in (POISON, new)), (
                f"{pipeline}\n{text}\n{function}"
            )


def test_random_expressions(long_profile):
    for seed in range(20_000 if long_profile else 100):
        check(seed)
