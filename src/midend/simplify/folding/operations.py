"""Folding arithmetic, comparisons and casts, lane by lane, with the meaning that `semantics` gives them.

An undef operand is given whichever value makes the result simplest. Undefined behaviour folds to poison.
"""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.constants import (
    Constant,
    ConstantExpression,
    ConstantFloat,
    ConstantInt,
    aggregate,
    as_constant,
    const_bool,
    const_float,
    const_int,
    expression,
    is_undef_or_poison,
    is_zero,
    member_of,
    poison,
    splat,
    undef,
    zero,
)
from midend.ir.layout import DataLayout
from midend.ir.types import I1, PPC_FP128, Type, VectorType, with_scalar
from midend.ir.value import Value
from midend.semantics import arithmetic
from midend.simplify.folding.addresses import strip_offsets

MOST_LANES: Final = 1024


def scalar_bits(value: Value) -> int:
    """The bits of an integer or a float; -1 for anything else."""
    if isinstance(value, ConstantInt):
        return value.value
    return value.bits if isinstance(value, ConstantFloat) else -1


def from_outcome(outcome: int, type: Type) -> Constant | None:
    if outcome >= 0:
        return const_int(type, outcome) if type.scalar.is_int else const_float(type, outcome)
    return None if outcome == arithmetic.UNKNOWN else poison(type)


def lane_count(type: Type, operands: list[Value]) -> int:
    """How many lanes must be folded: 1 if all the operands are uniform, and 0 if they cannot be taken apart."""
    count = 1
    for operand in operands:
        if operand.type.is_vector and not operand.row.is_uniform:
            if operand.opcode != op.AGGREGATE or not isinstance(type, VectorType) or type.count > MOST_LANES:
                return 0
            count = type.count
    return count


def lane_of(value: Value, index: int) -> Constant:
    """A lane of an operand that `lane_count` accepts. A scalar serves every lane."""
    lane = member_of(value, index) if value.type.is_vector else None
    return as_constant(value) if lane is None else lane


def from_lanes(type: Type, lanes: list[Constant | None]) -> Constant | None:
    members = [lane for lane in lanes if lane is not None]
    if not members or len(members) < len(lanes):
        return None
    if not type.is_vector:
        return members[0]
    return splat(type, members[0]) if len(members) == 1 else aggregate(type, members)


def fold_binary(opcode: int, flags: int, left: Value, right: Value, layout: DataLayout) -> Constant | None:
    type = left.type
    if isinstance(left, ConstantInt) and isinstance(right, ConstantInt):
        # Poison would be legal for an overflow, but it makes an empty `main` of old programs that work elsewhere.
        return from_outcome(arithmetic.integer_binary(opcode, 0, left.value, right.value, type.width), type)
    if left.opcode == op.POISON or right.opcode == op.POISON:
        return poison(type)
    if type.is_vector:
        lanes: list[Constant | None] = []
        for index in range(lane_count(type, [left, right])):
            lanes.append(fold_binary(opcode, flags, lane_of(left, index), lane_of(right, index), layout))
        return from_lanes(type, lanes)
    if left.opcode == op.UNDEF or right.opcode == op.UNDEF:
        return binary_with_undef(opcode, left, right)
    if isinstance(left, ConstantFloat) and isinstance(right, ConstantFloat):
        return from_outcome(arithmetic.binary(opcode, flags, left.bits, right.bits, type), type)
    return None


def binary_with_undef(opcode: int, left: Value, right: Value) -> Constant | None:
    """The result when an operand is undef, whatever the other is."""
    type = left.type
    if op.ROWS[opcode].is_float_binary:
        format = arithmetic.format_of(type)
        return None if format is None else const_float(type, format.nan)
    if op.ROWS[opcode].is_division or op.ROWS[opcode].is_shift:
        return poison(type) if right.opcode == op.UNDEF else zero(type)
    if opcode == op.ADD or opcode == op.SUB or opcode == op.XOR:
        # `xor undef, undef` is an old way to write zero.
        return zero(type) if opcode == op.XOR and left is right else undef(type)
    return undef(type) if left is right else const_int(type, -1 if opcode == op.OR else 0)


def compare_with_undef(predicate: int, type: Type) -> Constant:
    """The result, of `type`, when an operand is undef: taken as a NaN, or as equal to the other."""
    if predicate < predicates.EQ:
        return const_int(type, int(predicate & predicates.FLOAT_UNO != 0))
    return (
        undef(type)
        if predicates.is_equality(predicate)
        else const_int(type, predicates.holds_when_equal(predicate))
    )


def fold_compare(
    predicate: int, flags: int, left: Value, right: Value, layout: DataLayout
) -> Constant | None:
    type = with_scalar(left.type, I1)
    if left.opcode == op.POISON or right.opcode == op.POISON:
        return poison(type)
    if type.is_vector:
        lanes: list[Constant | None] = []
        for index in range(lane_count(type, [left, right])):
            lanes.append(fold_compare(predicate, flags, lane_of(left, index), lane_of(right, index), layout))
        return from_lanes(type, lanes)
    if left.opcode == op.UNDEF or right.opcode == op.UNDEF:
        return compare_with_undef(predicate, type)
    if left.type.is_pointer:
        if left is right:
            return const_bool(predicates.holds_when_equal(predicate))
        first = _address_bits(left, layout)
        second = _address_bits(right, layout)
        if first < 0 or second < 0:
            return None
        return from_outcome(
            arithmetic.integer_compare(predicate, 0, first, second, layout.bits(left.type)), type
        )
    if scalar_bits(left) < 0 or scalar_bits(right) < 0:
        return None
    return from_outcome(
        arithmetic.compare(predicate, flags, scalar_bits(left), scalar_bits(right), left.type), type
    )


def _address_bits(pointer: Value, layout: DataLayout) -> int:
    """The address of a pointer that is a number plus offsets; else -1."""
    width = layout.pointer_bits(pointer.type)
    if not layout.is_integral(pointer.type) or layout.index_bits(pointer.type) != width:
        return 0 if pointer.opcode == op.ZERO else -1
    base, offset = strip_offsets(pointer, layout)
    if isinstance(base, ConstantExpression) and base.operation == op.INTTOPTR:
        base = base.operands[0]
    if isinstance(base, ConstantInt):
        return (base.value + offset) % (1 << width)
    return offset % (1 << width) if base.opcode == op.ZERO else -1


def fold_negation(flags: int, value: Value) -> Constant | None:
    lanes: list[Constant | None] = []
    for index in range(lane_count(value.type, [value])):
        lane = lane_of(value, index)
        if isinstance(lane, ConstantFloat):
            lanes.append(from_outcome(arithmetic.float_negate(flags, lane.bits, lane.type), lane.type))
        else:
            lanes.append(lane if is_undef_or_poison(lane) else None)
    return from_lanes(value.type, lanes)


def fold_cast(opcode: int, flags: int, value: Value, type: Type, layout: DataLayout) -> Constant | None:
    if value.type is type:
        return as_constant(value)
    if value.opcode == op.POISON:
        return poison(type)
    if not type.width and not type.scalar.is_pointer:
        return None
    if value.opcode == op.UNDEF:
        # Only a cast that can give every value of its type gives undef.
        if opcode == op.ADDRSPACECAST or opcode == op.BITCAST or opcode == op.TRUNC or opcode == op.FPTRUNC:
            return undef(type)
        return zero(type)
    if opcode == op.BITCAST:
        return zero(type) if is_zero(value) else _fold_bitcast(value, type, layout)
    if type.is_vector:
        lanes: list[Constant | None] = []
        for index in range(lane_count(type, [value])):
            lanes.append(fold_cast(opcode, flags, lane_of(value, index), type.scalar, layout))
        return from_lanes(type, lanes)
    if op.ROWS[opcode].is_reinterpretation:
        return _fold_pointer_cast(opcode, as_constant(value), type, layout)
    bits = scalar_bits(value)
    return None if bits < 0 else from_outcome(arithmetic.cast(opcode, flags, bits, value.type, type), type)


def _fold_pointer_cast(opcode: int, value: Constant, type: Type, layout: DataLayout) -> Constant | None:
    if opcode == op.INTTOPTR and is_zero(value):
        return zero(type)
    if opcode == op.PTRTOINT:
        address = _address_bits(value, layout)
        if address >= 0:
            return const_int(type, address)
    return expression(opcode, type, [value])


def _fold_bitcast(value: Value, type: Type, layout: DataLayout) -> Constant | None:
    source = value.type
    if source.scalar is PPC_FP128 or type.scalar is PPC_FP128 or not source.width or not type.width:
        return None
    if source.width == type.width and source.is_vector and type.is_vector:
        count = lane_count(type, [value])
        return from_lanes(
            type, [fold_cast(op.BITCAST, 0, lane_of(value, at), type.scalar, layout) for at in range(count)]
        )
    total = layout.bits(source)
    if not 0 < total <= MOST_LANES * 8 or lane_count(source, [value]) == 0:
        return None
    # Lane 0 is at the low end on a little-endian target, and at the high end on a big-endian one.
    bits = poisoned = 0
    for index in range(total // source.width):
        lane = lane_of(value, index)
        shift = total - (index + 1) * source.width if layout.big_endian else index * source.width
        if lane.opcode == op.POISON:
            poisoned |= ((1 << source.width) - 1) << shift
        elif lane.opcode != op.UNDEF:
            if scalar_bits(lane) < 0:
                return None
            bits |= scalar_bits(lane) << shift
    lanes: list[Constant | None] = []
    mask = (1 << type.width) - 1
    for index in range(total // type.width):
        shift = total - (index + 1) * type.width if layout.big_endian else index * type.width
        # Bytes copied as a wider integer spread no poison, so a lane that is only partly poison keeps its other bits.
        whole = poisoned >> shift & mask == mask
        lanes.append(poison(type.scalar) if whole else from_outcome(bits >> shift & mask, type.scalar))
    return from_lanes(type, lanes)


def breaks_flags(operation: Value, operands: list[Value]) -> bool:
    """Whether an integer operation on these constants is poison, where `fold_binary` gives a number."""
    left, right = operands[0], operands[-1]
    if (
        not operation.row.is_integer_binary
        or not isinstance(left, ConstantInt)
        or not isinstance(right, ConstantInt)
    ):
        return False
    exact = arithmetic.integer_binary(
        operation.opcode, operation.flags, left.value, right.value, left.type.width
    )
    return not isinstance(from_outcome(exact, left.type), ConstantInt)
