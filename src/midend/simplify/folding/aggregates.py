"""Folding the operations that pick, replace and reorder members."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.constants import (
    Constant,
    ConstantInt,
    aggregate,
    as_constant,
    has_zero,
    is_undef_or_poison,
    is_zero,
    member_of,
    poison,
    splat,
    zero,
)
from midend.ir.types import Type, VectorType, element_count
from midend.ir.value import Value
from midend.simplify.folding.operations import MOST_LANES, from_lanes, lane_count, lane_of
from midend.support.budget import Budget

_DEEPEST_MEMBER: Final = Budget("folding.aggregates: deepest member", 16)
_MOST_PARTS: Final = Budget("folding.aggregates: most parts", 1024)


def members_of(value: Value) -> list[Constant] | None:
    count = element_count(value.type)
    if count == 0 or count > MOST_LANES:
        return None
    members: list[Constant] = []
    for index in range(count):
        member = member_of(value, index)
        if member is None:
            return None
        members.append(member)
    return members


def is_out_of_range(index: Value, vector: Type) -> bool:
    """Whether an index makes `extractelement` or `insertelement` poison, or may be taken to."""
    if isinstance(index, ConstantInt) and isinstance(vector, VectorType):
        return not vector.scalable and index.value >= vector.count
    return is_undef_or_poison(index)


def fold_extract_element(vector: Value, index: Value) -> Constant | None:
    if is_out_of_range(index, vector.type):
        return poison(vector.type.scalar)
    if vector.row.is_uniform:
        return member_of(vector, 0)
    return member_of(vector, index.value) if isinstance(index, ConstantInt) else None


def fold_insert_element(vector: Value, element: Value, index: Value) -> Constant | None:
    if is_out_of_range(index, vector.type):
        return poison(vector.type)
    members = members_of(vector)
    if members is None or not isinstance(index, ConstantInt):
        return None
    members[index.value] = as_constant(element)
    return aggregate(vector.type, members)


def shuffle_indices(mask: Value) -> list[int] | None:
    """The lanes that a fixed shuffle picks, with -1 for poison."""
    members = members_of(mask)
    if members is None:
        return None
    return [member.value if isinstance(member, ConstantInt) else -1 for member in members]


def fold_shuffle(first: Value, second: Value, mask: Value, type: Type) -> Constant | None:
    if is_undef_or_poison(mask):
        return poison(type)
    if is_zero(mask):
        lane = member_of(first, 0)
        return None if lane is None else splat(type, lane)
    count = element_count(first.type)
    lanes: list[Constant | None] = []
    for index in shuffle_indices(mask) or []:
        if index < 0:
            lanes.append(poison(type.scalar))
        else:
            lanes.append(member_of(first, index) if index < count else member_of(second, index - count))
    return from_lanes(type, lanes)


def fold_extract_value(value: Value, indices: list[int]) -> Constant | None:
    found: Constant | None = as_constant(value)
    for index in indices:
        if found is not None:
            found = member_of(found, index)
    return found


def _is_short(constant: Value) -> bool:
    """Constants share their parts but are printed in full, so nesting them could double the text at each step."""
    pending = [(constant, 0)]
    for _ in range(_MOST_PARTS.size):
        part, depth = pending.pop()
        if part.opcode == op.AGGREGATE:
            if not _DEEPEST_MEMBER.has_room(depth) or not _MOST_PARTS.allows(len(part.operands)):
                return False
            pending += [(operand, depth + 1) for operand in part.operands]
        if not pending:
            return True
    _MOST_PARTS.run_out()
    return False


def fold_insert_value(value: Value, member: Value, indices: list[int]) -> Constant | None:
    if not indices:
        return as_constant(member) if _is_short(member) else None
    members = members_of(value) if _DEEPEST_MEMBER.allows(len(indices)) else None
    inner = None if members is None else fold_insert_value(members[indices[0]], member, indices[1:])
    if members is None or inner is None:
        return None
    members[indices[0]] = inner
    return aggregate(value.type, members)


def fold_select(condition: Value, if_true: Value, if_false: Value) -> Constant | None:
    type = if_true.type
    if condition.opcode == op.POISON:
        return poison(type)
    if isinstance(condition, ConstantInt):
        return as_constant(if_true if condition.value else if_false)
    if condition.opcode == op.UNDEF:
        return as_constant(if_true if is_undef_or_poison(if_true) else if_false)
    lanes: list[Constant | None] = []
    if condition.type.is_vector:
        for index in range(lane_count(type, [condition, if_true, if_false])):
            lanes.append(
                fold_select(lane_of(condition, index), lane_of(if_true, index), lane_of(if_false, index))
            )
    return from_lanes(type, lanes)


def fold_freeze(value: Value, depth: int = 0) -> Constant | None:
    """The constant with zero for each part that is undef or poison."""
    if is_undef_or_poison(value):
        return zero(value.type) if has_zero(value.type) else None
    if value.opcode == op.EXPRESSION or not _DEEPEST_MEMBER.allows(depth):
        return None
    if value.opcode != op.AGGREGATE and value.opcode != op.SPLAT:
        return as_constant(value)
    members: list[Constant] = []
    for operand in value.operands:
        member = fold_freeze(operand, depth + 1)
        if member is None:
            return None
        members.append(member)
    return splat(value.type, members[0]) if value.opcode == op.SPLAT else aggregate(value.type, members)
