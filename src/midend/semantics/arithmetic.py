"""What each scalar operation means, poison included.

Operands are the unsigned bits of integers and floats, and are neither poison nor undef. A result is bits too,
or one of three negative outcomes. Poison operands and vector lanes are the caller's part: every operation
here gives poison for a poison operand, except that a poison divisor is undefined behaviour.

Where a float result is NaN, LangRef leaves its sign and payload open. The one given here is always allowed.
"""

from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.flags import DISJOINT, EXACT, NINF, NNAN, NNEG, NSW, NUW, SAMESIGN
from midend.ir.types import Type
from midend.support.floats import FORMATS, FloatFormat
from midend.support.integers import (
    fits_signed,
    fits_unsigned,
    is_negative,
    mask,
    sign_bit,
    sign_extend,
    signed_quotient,
    to_signed,
)

POISON: Final = -1
# Immediate undefined behaviour.
UNDEFINED: Final = -2
# The meaning is not known here: arithmetic on `ppc_fp128`, a cast of a pointer, an unknown intrinsic.
UNKNOWN: Final = -3


def format_of(type: Type) -> FloatFormat | None:
    """The format of a float type, or of a vector's lanes. None for `ppc_fp128` and all other types."""
    return FORMATS.get(type.scalar.text)


def binary(opcode: int, flags: int, left: int, right: int, type: Type) -> int:
    """Any binary operation, on one lane of `type`."""
    if not op.ROWS[opcode].is_float_binary:
        return integer_binary(opcode, flags, left, right, type.width)
    form = format_of(type)
    return UNKNOWN if form is None else float_binary(opcode, flags, left, right, form)


def compare(predicate: int, flags: int, left: int, right: int, type: Type) -> int:
    """`icmp` or `fcmp`, on one lane of operands of `type`, which is no pointer."""
    if predicate >= predicates.EQ:
        return integer_compare(predicate, flags, left, right, type.width)
    form = format_of(type)
    return UNKNOWN if form is None else float_compare(predicate, flags, left, right, form)


def integer_binary(opcode: int, flags: int, left: int, right: int, width: int) -> int:
    if op.ROWS[opcode].is_ring:
        exact = _ring_operation(opcode, left, right)
        result = exact & mask(width)
        if flags & NUW and result != exact:
            return POISON
        if flags & NSW:
            if not fits_signed(
                _ring_operation(opcode, to_signed(left, width), to_signed(right, width)), width
            ):
                return POISON
        return result
    if opcode == op.AND:
        return left & right
    if opcode == op.OR:
        return POISON if flags & DISJOINT and left & right else left | right
    if opcode == op.XOR:
        return left ^ right
    if op.ROWS[opcode].is_division:
        return _divide(opcode, flags, left, right, width)
    return _shift(opcode, flags, left, right, width)


def _ring_operation(opcode: int, left: int, right: int) -> int:
    if opcode == op.ADD:
        return left + right
    return left - right if opcode == op.SUB else left * right


def _divide(opcode: int, flags: int, left: int, right: int, width: int) -> int:
    if right == 0:
        return UNDEFINED
    if opcode == op.UDIV:
        return POISON if flags & EXACT and left % right else left // right
    if opcode == op.UREM:
        return left % right
    dividend = to_signed(left, width)
    divisor = to_signed(right, width)
    if divisor == -1 and left == sign_bit(width):
        return UNDEFINED
    quotient = signed_quotient(dividend, divisor)
    remainder = dividend - quotient * divisor
    if opcode == op.SREM:
        return remainder & mask(width)
    return POISON if flags & EXACT and remainder else quotient & mask(width)


def _shift(opcode: int, flags: int, value: int, amount: int, width: int) -> int:
    if amount >= width:
        return POISON
    if opcode == op.SHL:
        result = (value << amount) & mask(width)
        if flags & NUW and result >> amount != value:
            return POISON
        if flags & NSW and to_signed(result, width) >> amount != to_signed(value, width):
            return POISON
        return result
    if flags & EXACT and value & mask(amount):
        return POISON
    return value >> amount if opcode == op.LSHR else (to_signed(value, width) >> amount) & mask(width)


def integer_compare(predicate: int, flags: int, left: int, right: int, width: int) -> int:
    if flags & SAMESIGN or predicate >= predicates.SGT:
        if is_negative(left, width) != is_negative(right, width):
            if flags & SAMESIGN:
                return POISON
            # Of two values with different signs, the signed order is the reverse of the unsigned.
            left, right = right, left
    if left == right:
        holds = predicates.holds_when_equal(predicate)
    elif predicate <= predicates.NE:
        holds = predicate == predicates.NE
    else:
        holds = (left < right) == predicates.is_less(predicate)
    return 1 if holds else 0


def breaks_float_flags(flags: int, bits: int, form: FloatFormat) -> bool:
    """Whether an operand or a result with these bits makes the result poison, under `nnan` and `ninf`."""
    return (flags & NNAN != 0 and form.is_nan(bits)) or (flags & NINF != 0 and form.is_infinite(bits))


def float_binary(opcode: int, flags: int, left: int, right: int, form: FloatFormat) -> int:
    if opcode == op.FADD:
        result = form.add(left, right)
    elif opcode == op.FSUB:
        result = form.subtract(left, right)
    elif opcode == op.FMUL:
        result = form.multiply(left, right)
    elif opcode == op.FDIV:
        result = form.divide(left, right)
    else:
        result = form.remainder(left, right)
    if flags & (NNAN | NINF):
        for bits in (left, right, result):
            if breaks_float_flags(flags, bits, form):
                return POISON
    return result


def float_negate(flags: int, bits: int, type: Type) -> int:
    form = format_of(type)
    if form is None:
        return UNKNOWN
    return POISON if breaks_float_flags(flags, bits, form) else form.negate(bits)


def float_compare(predicate: int, flags: int, left: int, right: int, form: FloatFormat) -> int:
    if breaks_float_flags(flags, left, form) or breaks_float_flags(flags, right, form):
        return POISON
    return 1 if predicate & form.compare(left, right) else 0


def cast(opcode: int, flags: int, bits: int, source: Type, target: Type) -> int:
    """A cast of one lane between integers and floats. A `bitcast` must keep the lane's width."""
    if flags & NNEG and is_negative(bits, source.width):
        return POISON
    if opcode == op.TRUNC:
        result = bits & mask(target.width)
        if flags & NUW and result != bits:
            return POISON
        if flags & NSW and to_signed(result, target.width) != to_signed(bits, source.width):
            return POISON
        return result
    if opcode == op.ZEXT or opcode == op.BITCAST:
        return bits
    if opcode == op.SEXT:
        return sign_extend(bits, source.width, target.width)
    before = format_of(source)
    after = format_of(target)
    if before is not None and after is not None:
        result = before.convert(bits, after)
        return POISON if breaks_float_flags(flags, result, after) else result
    if after is not None and (opcode == op.UITOFP or opcode == op.SITOFP):
        return after.from_integer(to_signed(bits, source.width) if opcode == op.SITOFP else bits)
    if before is not None and (opcode == op.FPTOUI or opcode == op.FPTOSI):
        number = before.to_integer(bits)
        if number is None:
            return POISON
        fits = (
            fits_signed(number, target.width) if opcode == op.FPTOSI else fits_unsigned(number, target.width)
        )
        return number & mask(target.width) if fits else POISON
    return UNKNOWN


def undefined_reason(opcode: int, right: int) -> str:
    """The rule that a binary operation broke, when its outcome is `UNDEFINED`."""
    return "division by zero" if right == 0 else f"'{op.NAMES[opcode]}' of the smallest value by -1 overflows"
