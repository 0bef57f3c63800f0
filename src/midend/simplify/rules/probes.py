"""What the decision trees of rules ask about a value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import as_int
from midend.ir.instructions import Compare
from midend.ir.value import Value
from midend.simplify.rules.terms import INTRINSIC_CODES
from midend.support.integers import wrap

# From three operands, the working width, the flags and the predicate, to a bit for each rule that may apply.
Tree = Callable[[Value, Value, Value, int, int, int], int]
INTEGER: Final = op.CONSTANT_INT
FLOAT: Final = op.CONSTANT_FLOAT


def code_of(value: Value) -> int:
    """The number of a value's operation, as terms have it."""
    code = value.opcode
    if code == op.CALL and isinstance(value, Call) and value.intrinsic and not value.bundles:
        return INTRINSIC_CODES.get(value.intrinsic, op.CALL)
    return code


def shape_of(value: Value) -> int:
    """`code_of`, but `INTEGER` or `FLOAT` for a splat of one."""
    code = value.opcode
    if code == op.SPLAT:
        return value.operands[0].opcode
    if code == op.ZERO and value.type.is_vector and value.type.width != 0:
        return INTEGER if value.type.scalar.is_int else FLOAT
    return code_of(value) if code == op.CALL else code


def predicate_of(value: Value) -> int:
    return value.predicate if isinstance(value, Compare) else 0


def unsigned(value: Value) -> int:
    constant = as_int(value)
    return 0 if constant is None else constant.value


def signed(value: Value) -> int:
    constant = as_int(value)
    return 0 if constant is None else constant.signed


def is_number(value: Value, number: int) -> bool:
    """Whether an integer constant is this number, wrapped to its width."""
    constant = as_int(value)
    if constant is None:
        return False
    if -1 <= number <= 0:
        return constant.signed == number
    return constant.value == wrap(number, constant.type.width)
