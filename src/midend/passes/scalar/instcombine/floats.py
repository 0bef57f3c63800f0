"""Float operations with a constant. Each rewrite gives the same bits, unless a fast-math flag allows otherwise."""

from __future__ import annotations

from midend.analysis.facts.float_classes import as_float
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import const_float
from midend.ir.flags import ARCP, NINF, NSZ, REASSOC
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.types import Type
from midend.ir.value import Value
from midend.semantics.arithmetic import float_binary, format_of
from midend.support.floats import FloatFormat


def _is_normal(bits: int, format: FloatFormat) -> bool:
    return format.is_finite(bits) and not format.is_zero(bits) and not format.is_subnormal(bits)


def combine_float_operation(instruction: Instruction) -> Value | None:
    opcode = instruction.opcode
    constant = as_float(instruction.operands[-1])
    format = format_of(instruction.type)
    if constant is None or format is None or not _is_normal(constant.bits, format) or opcode == op.FREM:
        return None
    left = instruction.operands[0]
    flags = instruction.flags
    if opcode == op.FSUB:
        return _with_constant(instruction, op.FADD, left, format.negate(constant.bits), flags)
    if opcode == op.FDIV:
        reciprocal = (
            format.divide(format.one, constant.bits)
            if flags & ARCP
            else format.exact_reciprocal(constant.bits)
        )
        if reciprocal is None or not _is_normal(reciprocal, format):
            return None
        return _with_constant(instruction, op.FMUL, left, reciprocal, flags)
    if opcode == op.FMUL and left.opcode == op.FNEG:
        return _with_constant(instruction, op.FMUL, left.operands[0], format.negate(constant.bits), flags)
    inner = as_float(left.operands[1]) if left.opcode == opcode else None
    flags &= left.flags
    if inner is not None and flags & REASSOC and flags & NSZ:
        joined = float_binary(opcode, 0, inner.bits, constant.bits, format)
        if _is_normal(joined, format):
            return _with_constant(instruction, opcode, left.operands[0], joined, flags)
    return None


def _with_constant(before: Instruction, opcode: int, left: Value, bits: int, flags: int) -> Value:
    return Builder(before=before).binary(opcode, left, const_float(left.type, bits), flags)


def _narrowed_constant(value: Value, type: Type) -> Value | None:
    constant = as_float(value)
    wide = format_of(value.type)
    narrow = format_of(type)
    if constant is None or wide is None or narrow is None or not wide.converts_exactly(constant.bits, narrow):
        return None
    bits = wide.convert(constant.bits, narrow)
    return const_float(type, bits) if _is_normal(bits, narrow) else None


def combine_float_compare(compare: Compare) -> Value | None:
    """Compare in the narrow type, if the constant is exact in it."""
    left = compare.operands[0]
    bound = (
        _narrowed_constant(compare.operands[1], left.operands[0].type) if left.opcode == op.FPEXT else None
    )
    if bound is None:
        return None
    return Builder(before=compare).compare(compare.predicate, left.operands[0], bound, compare.flags)


def narrow_float_operation(truncation: Instruction) -> Value | None:
    """Compute in the narrow type what was widened, computed and rounded back.

    Rounding twice gives the same as rounding once when the wide type has more than twice the precision, with
    two bits to spare.
    """
    operation = truncation.operands[0]
    narrow = format_of(truncation.type)
    wide = format_of(operation.type)
    if (
        operation.opcode not in (op.FADD, op.FSUB, op.FMUL, op.FDIV)
        or not operation.has_one_use()
        or narrow is None
        or wide is None
    ):
        return None
    if wide.precision < 2 * narrow.precision + 2 or wide.exponent_bits <= narrow.exponent_bits:
        return None
    operands: list[Value] = []
    for operand in operation.operands:
        source = (
            operand.operands[0]
            if operand.opcode == op.FPEXT
            else _narrowed_constant(operand, truncation.type)
        )
        if source is None or source.type is not truncation.type:
            return None
        operands.append(source)
    # The narrow result may overflow where the wide one did not.
    return Builder(before=truncation).binary(
        operation.opcode, operands[0], operands[1], operation.flags & ~NINF
    )
