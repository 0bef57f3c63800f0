"""`insertvalue` and `extractvalue`."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import intrinsic_of
from midend.ir.instructions import MemberAccess
from midend.ir.types import element_count
from midend.ir.value import Value
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS
from midend.support.budget import Budget

_MOST_INSERTIONS: Final = Budget("instcombine.aggregates: most insertions", 512)


def combine_member_access(access: MemberAccess, combiner: Combiner) -> Value | None:
    whole = access.operands[0]
    if access.opcode == op.INSERTVALUE:
        if (
            isinstance(whole, MemberAccess)
            and whole.opcode == op.INSERTVALUE
            and whole.indices == access.indices
        ):
            return combiner.set_operand(access, 0, whole.operands[0])
        return _rebuilt_aggregate(access)
    source = _before_other_insertions(whole, access.indices[0])
    if source is not whole:
        return combiner.set_operand(access, 0, source)
    if isinstance(whole, MemberAccess) and whole.opcode == op.EXTRACTVALUE:
        return Builder(before=access).extract_value(whole.operands[0], whole.indices + access.indices)
    name = intrinsic_of(whole)
    if name in OVERFLOW_INTRINSICS and access.indices[0] == 0 and whole.has_one_use():
        return Builder(before=access).binary(
            OVERFLOW_INTRINSICS[name][0], whole.operands[0], whole.operands[1]
        )
    return None


def _before_other_insertions(whole: Value, index: int) -> Value:
    """The aggregate before the latest insertions that leave this member alone, unless they are too many."""
    source = whole
    for _ in range(_MOST_INSERTIONS.size):
        if (
            not isinstance(source, MemberAccess)
            or source.opcode != op.INSERTVALUE
            or source.indices[0] == index
        ):
            return source
        source = source.operands[0]
    _MOST_INSERTIONS.run_out()
    return whole


def _rebuilt_aggregate(last: MemberAccess) -> Value | None:
    """The pair that has just been taken apart and put together again, as for a `resume`."""
    first = last.operands[0]
    if element_count(last.type) != 2 or not isinstance(first, MemberAccess) or first.opcode != op.INSERTVALUE:
        return None
    source: Value | None = None
    for insertion in (first, last):
        member = insertion.operands[1]
        if (
            not isinstance(member, MemberAccess)
            or member.opcode != op.EXTRACTVALUE
            or len(member.indices) != 1
        ):
            return None
        if member.indices != insertion.indices or (source is not None and member.operands[0] is not source):
            return None
        source = member.operands[0]
    return (
        source if source is not None and source.type is last.type and first.indices != last.indices else None
    )
