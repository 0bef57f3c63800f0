"""`sroa`: breaks stack slots into the pieces that are used apart, and promotes those to SSA values.

`slices` finds the bytes that each use touches, `preparation` brings awkward uses into that form, `partitions`
cuts the slot and picks a type for each piece, and `rewriting` gives each piece a slot of its own.

It ends because a rewrite replaces a slot by smaller ones or by one that is promoted.
"""

from __future__ import annotations

from typing import Final

from midend.cfg.order import reverse_postorder
from midend.edit.promotion import accessed_type, is_promotable, promote_allocas
from midend.ir import opcodes as op
from midend.ir.deletion import erase_if_dead
from midend.ir.function import Function
from midend.ir.instruction import instruction_users
from midend.ir.instructions import Alloca, MemberAccess
from midend.ir.reporting import count
from midend.passes.scalar.sroa.partitions import partition
from midend.passes.scalar.sroa.preparation import prepare
from midend.passes.scalar.sroa.rewriting import Rewriter, shadow_pieces
from midend.passes.scalar.sroa.slices import find_slices
from midend.simplify.simplifier import simplify
from midend.support.budget import Budget

# Each round frees the slots whose addresses were held in those of the round before.
_MOST_ROUNDS: Final = Budget("sroa: most rounds", 12)
_MOST_PREPARATIONS: Final = Budget("sroa: most preparations", 6)


def run(function: Function) -> None:
    pending = [each for each in function.entry.instructions if isinstance(each, Alloca)]
    for _ in range(_MOST_ROUNDS.size):
        promotable: dict[Alloca, None] = {}
        waiting: dict[Alloca, None] = {}
        queue = dict.fromkeys(pending[::-1])
        while queue:
            alloca = queue.popitem()[0]
            if not alloca.erased and alloca not in promotable:
                _split(alloca, queue, promotable, waiting)
        if promotable:
            promote_allocas(function, list(promotable))
        pending = [alloca for alloca in waiting if not alloca.erased]
        if not _unpack(function, pending) and not promotable:
            return
    _MOST_ROUNDS.run_out()


def _unpack(function: Function, slots: list[Alloca]) -> bool:
    """Free the slots whose addresses are only put into aggregates and taken out again, as numba's iterators are."""
    epoch = function.epoch
    if any(user.opcode == op.INSERTVALUE for slot in slots for user in instruction_users(slot)):
        members = [each for block in reverse_postorder(function) for each in block.instructions]
        members = [each for each in members if isinstance(each, MemberAccess)]
        for member in members:
            value = simplify(member) if member.opcode == op.EXTRACTVALUE else None
            if value is not None:
                member.replace_all_uses_with(value)
        for member in members:
            erase_if_dead(member)
    return function.epoch != epoch


def _split(
    alloca: Alloca, queue: dict[Alloca, None], promotable: dict[Alloca, None], waiting: dict[Alloca, None]
) -> None:
    if alloca.inalloca or alloca.swifterror:
        return
    type = accessed_type(alloca)
    if type is not None and (not type.is_aggregate or not alloca.has_uses() or alloca.size() <= 0):
        promotable[alloca] = None
        return
    if alloca.size() <= 0:
        return
    found = find_slices(alloca)
    for _ in range(_MOST_PREPARATIONS.size):
        if found.escapes or not found.awkward or not prepare(found.awkward, queue):
            break
        found = find_slices(alloca)
    else:
        _MOST_PREPARATIONS.run_out()
    if found.escapes or found.awkward:
        if is_promotable(alloca):
            promotable[alloca] = None
        else:
            waiting[alloca] = None
        return
    pieces = partition(alloca, found.slices)
    if found.lent:
        for shadow in shadow_pieces(alloca, pieces):
            promotable[shadow] = None
        waiting[alloca] = None
        return
    if len(pieces) == 1 and pieces[0].size == alloca.size() and not pieces[0].promotable and not found.idle:
        waiting[alloca] = None
        return
    rewriter = Rewriter(alloca, pieces)
    rewriter.rewrite(found)
    count("Number of new, smaller allocas introduced", len(pieces))
    for piece in pieces:
        (promotable if piece.promotable else waiting)[piece.slot] = None
    for other in rewriter.touched:
        queue[other] = None
