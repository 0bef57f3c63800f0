"""The range of an integer operation's result, from the ranges of its operands."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import is_zero
from midend.ir.flags import DISJOINT, NNEG, NSW, NUW
from midend.ir.value import Value
from midend.support.ranges import UNSIGNED, Range

BINARY_INTRINSICS: Final = frozenset(
    "umin umax smin smax uadd.sat usub.sat sadd.sat ssub.sat ushl.sat sshl.sat".split()
)
UNARY_INTRINSICS: Final = ("abs", "ctlz", "cttz", "ctpop")


def result_range(
    operation: Value, flags: int, left: Range, right: Range, may_be_strict: bool = True
) -> Range:
    """For a binary operation, a resize, or one of the intrinsics above. It holds wherever the result is no poison.

    `may_be_strict` says whether to rely on the operand that makes `abs` and its kin give poison.
    """
    opcode = operation.opcode
    width = operation.type.scalar.width
    if operation.row.is_integer_binary:
        if flags & DISJOINT:
            return left.binary("add", right, True, True).intersect(left.binary("or", right))
        found = left.binary(op.NAMES[opcode], right, flags & NSW != 0, flags & NUW != 0)
        # One that always overflows is taken to wrap, as it is in the constant folder.
        return left.binary(op.NAMES[opcode], right) if found.size == 0 and flags else found
    if opcode == op.TRUNC:
        return left.truncate(width, flags & NSW != 0, flags & NUW != 0)
    if opcode == op.ZEXT:
        if flags & NNEG:
            left = left.intersect(Range(left.width, 0, left.modulus >> 1), UNSIGNED)
        return left.zero_extend(width)
    if opcode == op.SEXT:
        return left.sign_extend(width)
    assert isinstance(operation, Call)
    name = operation.intrinsic
    if name in BINARY_INTRINSICS:
        return left.binary(name, right)
    strict = may_be_strict and name != "ctpop" and not is_zero(operation.operands[1])
    return left.absolute(strict) if name == "abs" else left.count_bits(name, strict)
