"""Simplifying the operations on vectors, aggregates and addresses."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.poison import is_well_defined
from midend.analysis.facts.query import Query
from midend.ir import opcodes as op
from midend.ir.addressing import constant_offset
from midend.ir.constants import ConstantInt, is_undef_or_poison, is_zero, member_of, poison
from midend.ir.instructions import GetElementPtr, MemberAccess
from midend.ir.types import Type, element_count
from midend.ir.value import Value
from midend.simplify.folding.addresses import strip_offsets
from midend.simplify.folding.aggregates import fold_extract_value, is_out_of_range, shuffle_indices
from midend.simplify.operations.arithmetic import is_foldable
from midend.support.budget import Budget

_LONGEST_CHAIN: Final = Budget("operations.members: longest chain", 32)


def splat_source(vector: Value) -> Value | None:
    """The scalar that is in every lane."""
    if vector.opcode == op.SHUFFLEVECTOR and is_zero(vector.operands[2]):
        source = vector.operands[0]
        if source.opcode == op.INSERTELEMENT and is_zero(source.operands[2]):
            return source.operands[1]
    return vector.operands[0] if vector.opcode == op.SPLAT else None


def trace_lane(vector: Value, lane: int) -> tuple[Value, int]:
    """Where a lane comes from: a vector and a lane of it, or a scalar and -1."""
    for _ in range(_LONGEST_CHAIN.size):
        if vector.opcode == op.INSERTELEMENT:
            index = vector.operands[2]
            if not isinstance(index, ConstantInt):
                break
            if index.value == lane:
                return vector.operands[1], -1
            vector = vector.operands[0]
        elif vector.opcode == op.SHUFFLEVECTOR and element_count(vector.type):
            picked = member_of(vector.operands[2], lane)
            if not isinstance(picked, ConstantInt):
                return poison(vector.type.scalar), -1
            count = element_count(vector.operands[0].type)
            lane = picked.value % count
            vector = vector.operands[picked.value // count]
        else:
            member = member_of(vector, lane) if vector.row.is_constant else None
            return (vector, lane) if member is None else (member, -1)
    else:
        _LONGEST_CHAIN.run_out()
    return vector, lane


def simplify_extract_element(vector: Value, index: Value, query: Query) -> Value | None:
    if is_foldable(index, query) and is_out_of_range(index, vector.type):
        return poison(vector.type.scalar)
    if vector.opcode == op.INSERTELEMENT and vector.operands[2] is index:
        return vector.operands[1]
    if query.use_undef and is_undef_or_poison(vector):
        return member_of(vector, 0)
    found = splat_source(vector)
    if found is None and isinstance(index, ConstantInt):
        source, lane = trace_lane(vector, index.value)
        return source if lane < 0 else None
    return found


def _may_stand_for(whole: Value, member: Value, query: Query) -> bool:
    """Whether inserting this member may be skipped, whatever `whole` has in its place."""
    if not query.use_undef:
        return False
    return member.opcode == op.POISON or (member.opcode == op.UNDEF and is_well_defined(whole, True, query))


def simplify_insert_element(vector: Value, element: Value, index: Value, query: Query) -> Value | None:
    if is_foldable(index, query) and is_out_of_range(index, vector.type):
        return poison(vector.type)
    if _may_stand_for(vector, element, query) or splat_source(vector) is element:
        return vector
    if element.opcode == op.EXTRACTELEMENT and element.operands[0] is vector and element.operands[1] is index:
        return vector
    return None


def simplify_shuffle(first: Value, second: Value, mask: Value, type: Type, query: Query) -> Value | None:
    if is_undef_or_poison(mask) or (query.use_undef and first.opcode == op.POISON and second is first):
        return poison(type)
    if is_zero(mask) and first.type is type and splat_source(first) is not None:
        return first
    indices = shuffle_indices(mask)
    if indices is None or len(indices) > 64:
        return None
    count = element_count(first.type)
    if first.type is type and max(indices) < count:
        if splat_source(first) is not None or (
            first.opcode == op.SHUFFLEVECTOR and is_zero(first.operands[2])
        ):
            return first
    # Every lane may come, by way of other shuffles, from the same lane of one vector.
    origin: Value | None = None
    for position, index in enumerate(indices):
        if index >= 0:
            source = first if index < count else second
            lane = index % count
            if source.opcode == op.SHUFFLEVECTOR and (lane != position or source.type is not type):
                source, lane = trace_lane(source, lane)
            if lane != position or source.type is not type or (origin is not None and source is not origin):
                return None
            origin = source
    return origin


def simplify_extract_value(whole: Value, indices: list[int], query: Query) -> Value | None:
    for _ in range(_LONGEST_CHAIN.size):
        if not isinstance(whole, MemberAccess) or whole.opcode != op.INSERTVALUE:
            return fold_extract_value(whole, indices) if is_foldable(whole, query) else None
        shared = min(len(indices), len(whole.indices))
        if indices[:shared] != whole.indices[:shared]:
            whole = whole.operands[0]
        elif len(indices) > shared:
            indices = indices[shared:]
            whole = whole.operands[1]
        else:
            return whole.operands[1] if indices == whole.indices else None
    _LONGEST_CHAIN.run_out()
    return None


def simplify_insert_value(whole: Value, member: Value, indices: list[int], query: Query) -> Value | None:
    if _may_stand_for(whole, member, query):
        return whole
    if isinstance(member, MemberAccess) and member.opcode == op.EXTRACTVALUE and member.indices == indices:
        source = member.operands[0]
        if source is whole or (source.type is whole.type and _may_stand_for(source, whole, query)):
            return source
    return None


def simplify_address(address: GetElementPtr, operands: list[Value], query: Query) -> Value | None:
    base = operands[0]
    moves = False
    for index in range(len(operands)):
        operand = operands[index]
        if operand.opcode == op.POISON and query.use_undef:
            return poison(address.type)
        if index > 0 and not is_zero(operand) and not (operand.opcode == op.UNDEF and query.use_undef):
            moves = True
    if base.type is not address.type:
        return None
    if not moves or (base.opcode == op.UNDEF and query.use_undef):
        return base
    if len(operands) == 2 and query.layout.size(address.source_type) == 0:
        return base
    offset = constant_offset(address.source_type, operands, query.layout)
    if offset == 0:
        return base
    if offset is not None and base.opcode == op.GETELEMENTPTR:
        origin, earlier = strip_offsets(base, query.layout)
        return origin if earlier + offset == 0 else None
    return None
