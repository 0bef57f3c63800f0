"""What the ranges of its operands allow for one instruction: flags, unsigned forms, and cheaper operations.

The ranges must hold whatever any undef turns out to be. They need not hold of a poison operand, since each of
these instructions gives poison then, or is undefined, before and after.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.range_transfer import BINARY_INTRINSICS
from midend.edit.freezing import frozen
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import TRUE, as_int, const_int, is_zero, poison
from midend.ir.flags import EXACT, NNEG, NSW, NUSW, NUW, SAMESIGN
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Compare, MemberAccess
from midend.ir.types import int_type, with_scalar
from midend.ir.value import Value
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS
from midend.support.ranges import Range

_NARROWEST_DIVISION: Final = 8
_CHOICES: Final = {"umin": "ule", "umax": "uge", "smin": "sle", "smax": "sge"}
_BOTH_FLAGS: Final = NSW | NUW


def ranges_wanted(instruction: Instruction) -> int:
    """How many of its first operands `strengthen` needs ranges for; 0 if it has nothing to gain."""
    opcode = instruction.opcode
    if not instruction.operands or not instruction.operands[0].type.scalar.is_int:
        return 0
    flags = instruction.flags
    if op.ROWS[opcode].is_ring or opcode == op.SHL:
        return 0 if flags & _BOTH_FLAGS == _BOTH_FLAGS else 2
    if op.is_division(opcode):
        return 2
    if opcode == op.AND:
        return 0 if as_int(instruction.operands[1]) is None else 1
    if opcode == op.TRUNC:
        return 0 if flags & _BOTH_FLAGS == _BOTH_FLAGS else 1
    if opcode == op.ZEXT or opcode == op.UITOFP:
        return 0 if flags & NNEG else 1
    if opcode == op.SEXT or opcode == op.SITOFP or opcode == op.ASHR:
        return 1
    if isinstance(instruction, Compare):
        return 0 if predicates.is_equality(instruction.predicate) or flags & SAMESIGN else 2
    if isinstance(instruction, Call):
        name = instruction.intrinsic
        return 2 if name in BINARY_INTRINSICS or name in OVERFLOW_INTRINSICS else int(name == "abs")
    return 0


def strengthen(instruction: Instruction, ranges: list[Range]) -> Value | None:
    """Improve the instruction in place, or return what should replace it, built just before it."""
    opcode = instruction.opcode
    left, right = ranges[0], ranges[-1]
    if left.is_full and right.is_full:
        return None
    value = instruction.operands[0]
    if op.ROWS[opcode].is_ring or opcode == op.SHL:
        instruction.set_flags(instruction.flags | _no_wrap(op.NAMES[opcode], left, right, instruction.flags))
    elif op.is_division(opcode):
        return _division(instruction, left, right)
    elif opcode == op.AND:
        mask = as_int(instruction.operands[1])
        if mask is not None and ((1 << left.unsigned_max.bit_length()) - 1) & ~mask.value == 0:
            return value
    elif opcode == op.TRUNC:
        width = instruction.type.scalar.width
        fits = NUW if left.unsigned_max >> width == 0 else 0
        instruction.set_flags(
            instruction.flags | fits | (NSW if left.sign_bits() > left.width - width else 0)
        )
    elif isinstance(instruction, Compare):
        if (left.is_non_negative and right.is_non_negative) or (left.is_negative and right.is_negative):
            instruction.set_predicate(predicates.to_unsigned(instruction.predicate))
            instruction.set_flags(instruction.flags | SAMESIGN)
    elif isinstance(instruction, Call):
        return _intrinsic(instruction, left, right)
    elif opcode == op.ASHR and left.sign_bits() == left.width:
        return value
    elif left.is_non_negative:
        if opcode == op.ASHR:
            return Builder(instruction).binary(op.LSHR, value, instruction.operands[1], instruction.flags)
        if opcode == op.SEXT or opcode == op.SITOFP:
            return Builder(instruction).cast(
                op.ZEXT if opcode == op.SEXT else op.UITOFP, value, instruction.type, NNEG
            )
        instruction.set_flags(instruction.flags | NNEG)
    return None


def may_gain_unsigned_flag(instruction: Instruction) -> bool:
    """Whether it is a GEP that would be `nuw` if no index were negative."""
    return instruction.opcode == op.GETELEMENTPTR and instruction.flags & (NUSW | NUW) == NUSW


def _no_wrap(operation: str, left: Range, right: Range, known: int) -> int:
    flags = known & _BOTH_FLAGS
    if not flags & NUW and Range.no_wrap_region(operation, right, False).includes(left):
        flags |= NUW
    if not flags & NSW and Range.no_wrap_region(operation, right, True).includes(left):
        flags |= NSW
    return flags


def _division(division: Instruction, left: Range, right: Range) -> Value | None:
    opcode = division.opcode
    dividend, divisor = division.operands[0], division.operands[1]
    builder = Builder(division)
    exact = division.flags & EXACT
    if opcode == op.SDIV or opcode == op.SREM:
        if opcode == op.SREM and left.absolute().compare("ult", right.absolute()):
            return dividend
        if not (left.is_non_negative and right.is_non_negative):
            # One more bit keeps the least value, divided by -1, from overflowing.
            spare = min(left.sign_bits() - (1 if right.contains(-1) else 0), right.sign_bits()) - 1
            return _narrowed(division, opcode, left.width - spare, True)
        opcode = op.UDIV if opcode == op.SDIV else op.UREM
    if left.compare("ult", right):
        return dividend if opcode == op.UREM else const_int(division.type, 0)
    if left.unsigned_max < 2 * right.unsigned_min and not _is_power_of_two(right):
        # The quotient is 0 or 1.
        if left.compare("uge", right):
            return builder.sub(dividend, divisor, NUW) if opcode == op.UREM else const_int(division.type, 1)
        if opcode == op.UDIV:
            return builder.cast(op.ZEXT, builder.compare(predicates.UGE, dividend, divisor), division.type)
        dividend, divisor = frozen(dividend, division), frozen(divisor, division)
        below = builder.compare(predicates.ULT, dividend, divisor)
        return builder.select(below, dividend, builder.sub(dividend, divisor, NUW))
    if right.size != 1:
        narrow = _narrowed(division, opcode, max(left.unsigned_max, right.unsigned_max).bit_length(), False)
        if narrow is not None:
            return narrow
    return None if opcode == division.opcode else builder.binary(opcode, dividend, divisor, exact)


def _is_power_of_two(range: Range) -> bool:
    return range.size == 1 and range.lower & (range.lower - 1) == 0


def _narrowed(division: Instruction, opcode: int, bits: int, signed: bool) -> Value | None:
    """The division in the least power of two that holds so many bits, if that is narrower."""
    width = max(1 << (bits - 1).bit_length(), _NARROWEST_DIVISION)
    if width >= division.type.scalar.width or division.operands[1].row.is_constant:
        return None
    builder = Builder(division)
    type = with_scalar(division.type, int_type(width))
    dividend = builder.cast(op.TRUNC, division.operands[0], type)
    divisor = builder.cast(op.TRUNC, division.operands[1], type)
    result = builder.binary(opcode, dividend, divisor, division.flags & EXACT)
    return builder.cast(op.SEXT if signed else op.ZEXT, result, division.type)


def _intrinsic(call: Call, left: Range, right: Range) -> Value | None:
    name = call.intrinsic
    first, second = call.operands[0], call.operands[1]
    builder = Builder(call)
    if name == "abs":
        if left.unsigned_max <= left.modulus >> 1:
            return first
        if left.signed_max <= 0:
            return builder.neg(first, 0 if is_zero(second) else NSW)
        if not left.contains(left.modulus >> 1):
            call.set_operand(1, TRUE)
        return None
    if name in _CHOICES:
        if left.compare(_CHOICES[name], right):
            return first
        if right.compare(_CHOICES[name], left):
            return second
        if name[0] == "s" and left.is_non_negative and right.is_non_negative:
            return builder.intrinsic("u" + name[1:], [call.type], call.type, [first, second])
        return None
    flags = _no_wrap(name[1:4], left, right, 0)
    if not flags & (NSW if name[0] == "s" else NUW):
        return None
    result = builder.binary(op.BY_NAME[name[1:4]], first, second, flags)
    if name in BINARY_INTRINSICS:
        return result
    never = const_int(with_scalar(first.type, TRUE.type), 0)
    for user in instruction_users(call):
        if isinstance(user, MemberAccess) and user.opcode == op.EXTRACTVALUE:
            user.replace_with(never if user.indices[0] else result)
    if not call.has_uses():
        return poison(call.type)
    return builder.insert_value(builder.insert_value(poison(call.type), result, [0]), never, [1])
