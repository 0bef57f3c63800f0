"""Casts: computing an expression in the type that it is truncated to, and chains of pointer and bit casts."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.bits import bits_of, sign_bits_of
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import as_int, const_int
from midend.ir.instruction import Instruction
from midend.ir.types import Type, int_type, with_scalar
from midend.ir.value import Value
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.semantics.arithmetic import format_of
from midend.support.budget import Budget

_NARROWING_DEPTH: Final = Budget("instcombine.casts: narrowing depth", 6)


def combine_cast(cast: Instruction, combiner: Combiner) -> Value | None:
    opcode = cast.opcode
    source = cast.operands[0]
    type = cast.type
    if opcode == op.TRUNC:
        if source.row.is_cast or not combiner.may_retype(source.type, type):
            return None
        # The truncation itself goes too, so this saves an instruction.
        if not _is_interior(source, type, combiner, 0) or _narrowing_cost(source, type, combiner, 0) > 0:
            return None
        return _narrowed(source, type, combiner, Builder(before=cast), 0)
    if opcode == op.BITCAST and source.opcode == op.BITCAST:
        # A vector in the middle has lanes of its own, but dropping it can only take poison away.
        return Builder(before=cast).cast(op.BITCAST, source.operands[0], type) if type.width else None
    if opcode == op.PTRTOINT or opcode == op.INTTOPTR:
        return _pointer_cast(cast, combiner)
    if (opcode == op.FPTOSI or opcode == op.FPTOUI) and (
        source.opcode == op.SITOFP or source.opcode == op.UITOFP
    ):
        integer = source.operands[0]
        format = format_of(source.type)
        # The float holds the integer exactly, and a result that does not fit is poison.
        if format is not None and integer.type.width <= format.precision:
            return Builder(before=cast).resize(integer, type, source.opcode == op.SITOFP)
    return None


def narrow_division(division: Instruction) -> Value | None:
    """Divide before a `zext` and not after it, since a narrow division is faster."""
    dividend = division.operands[0]
    divisor = as_int(division.operands[1])
    if dividend.opcode != op.ZEXT or not dividend.has_one_use() or divisor is None:
        return None
    source = dividend.operands[0]
    if divisor.value >> source.type.width:
        return None
    builder = Builder(before=division)
    return builder.resize(builder.binary(division.opcode, source, divisor.value), division.type)


def _pointer_cast(cast: Instruction, combiner: Combiner) -> Value | None:
    """Make the integer as wide as the pointer, so that the change of width is open to the rules."""
    source = cast.operands[0]
    pointer, integer = (source.type, cast.type) if cast.opcode == op.PTRTOINT else (cast.type, source.type)
    width = combiner.layout.pointer_bits(pointer)
    if integer.width == width or not combiner.layout.is_integral(pointer):
        return None
    builder = Builder(before=cast)
    whole = with_scalar(integer, int_type(width))
    if cast.opcode == op.PTRTOINT:
        return builder.resize(builder.cast(op.PTRTOINT, source, whole), integer)
    return builder.cast(op.INTTOPTR, builder.resize(source, whole), pointer)


def _narrows_itself(value: Value, type: Type, combiner: Combiner) -> bool:
    """Whether the low bits of the operation are those of the same operation on its operands' low bits."""
    opcode = value.opcode
    if op.ROWS[opcode].is_ring or op.is_bitwise(opcode) or opcode == op.SELECT:
        return True
    if not op.is_shift(opcode) and opcode != op.UDIV and opcode != op.UREM:
        return False
    query = combiner.anywhere
    dropped = value.type.width - type.width
    right = bits_of(value.operands[1], query, 2)
    if right.unsigned_max() >= (type.width if op.is_shift(opcode) else 1 << type.width):
        return False
    if opcode == op.ASHR:
        return sign_bits_of(value.operands[0], query, 1) > dropped
    return opcode == op.SHL or bits_of(value.operands[0], query, 1).leading_zeros() >= dropped


def _is_interior(value: Value, type: Type, combiner: Combiner, depth: int) -> bool:
    return _NARROWING_DEPTH.has_room(depth) and value.has_one_use() and _narrows_itself(value, type, combiner)


def _narrowing_cost(value: Value, type: Type, combiner: Combiner, depth: int) -> int:
    """How many casts computing this in the narrow type would add; less than zero if it saves some."""
    if as_int(value) is not None:
        return 0
    if value.row.is_resize:
        return int(value.operands[0].type is not type) - int(value.has_one_use())
    if not _is_interior(value, type, combiner, depth):
        return 1
    first = 1 if value.opcode == op.SELECT else 0
    cost = _narrowing_cost(value.operands[first], type, combiner, depth + 1)
    return cost + _narrowing_cost(value.operands[first + 1], type, combiner, depth + 1)


def _narrowed(value: Value, type: Type, combiner: Combiner, builder: Builder, depth: int) -> Value:
    constant = as_int(value)
    if constant is not None:
        return const_int(type, constant.value)
    if value.row.is_resize:
        return builder.resize(value.operands[0], type, value.opcode == op.SEXT)
    if not _is_interior(value, type, combiner, depth):
        return builder.resize(value, type)
    first = 1 if value.opcode == op.SELECT else 0
    left = _narrowed(value.operands[first], type, combiner, builder, depth + 1)
    right = _narrowed(value.operands[first + 1], type, combiner, builder, depth + 1)
    if value.opcode == op.SELECT:
        return builder.select(value.operands[0], left, right, value.name)
    return builder.binary(value.opcode, left, right, 0, value.name)
