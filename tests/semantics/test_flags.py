"""A flag gives poison exactly when the operation loses what the flag promises to keep."""

import itertools
import operator

import pytest

from midend.ir import opcodes as op
from midend.ir.flags import DISJOINT, EXACT, NSW, NUW
from midend.semantics.arithmetic import POISON, UNDEFINED, integer_binary

EXACT_RESULTS = {op.ADD: operator.add, op.SUB: operator.sub, op.MUL: operator.mul, op.SHL: operator.lshift}


@pytest.mark.parametrize("opcode", EXACT_RESULTS)
@pytest.mark.parametrize(("flag", "numbers"), [(NUW, range(16)), (NSW, range(-8, 8))])
def test_wrapping(opcode, flag, numbers):
    for x, y in itertools.product(numbers, range(4) if opcode == op.SHL else numbers):
        exact = EXACT_RESULTS[opcode](x, y)
        assert integer_binary(opcode, flag, x % 16, y % 16, 4) == (exact % 16 if exact in numbers else POISON)


@pytest.mark.parametrize(
    ("opcode", "inverse"), [(op.UDIV, op.MUL), (op.SDIV, op.MUL), (op.LSHR, op.SHL), (op.ASHR, op.SHL)]
)
def test_exact(opcode, inverse):
    for x, y in itertools.product(range(16), repeat=2):
        plain = integer_binary(opcode, 0, x, y, 4)
        loses = plain not in (POISON, UNDEFINED) and integer_binary(inverse, 0, plain, y, 4) != x
        assert integer_binary(opcode, EXACT, x, y, 4) == (POISON if loses else plain)


def test_disjoint():
    for x, y in itertools.product(range(16), repeat=2):
        assert integer_binary(op.OR, DISJOINT, x, y, 4) == (x + y if x + y == x ^ y else POISON)
