"""Finds loops that always run one right after another, so that they can be one nest."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from midend.cfg.loops import Loop
from midend.edit.motion import done, speculate, why_not_speculate
from midend.ir.instructions import Phi
from midend.support.budget import Budget

_LONGEST: Final = Budget("nests: loops in a row", 4)
_BETWEEN: Final = Budget("nests: instructions between two loops", 12)


def row_from(first: Loop, is_free: Callable[[Loop], bool]) -> list[Loop]:
    """What is computed between the loops is moved in front of the first."""
    row = [first] if is_free(first) and first.is_simplified() else []
    while row and _LONGEST.has_room(len(row)):
        following = _next_loop(row)
        if following is None or not is_free(following) or not _clear_the_way(row, following):
            break
        row.append(following)
    return row


def _next_loop(row: list[Loop]) -> Loop | None:
    last = row[-1]
    exits = last.exit_edges()
    if len(exits) != 1 or exits[0][0] is not last.latch() or len(exits[0][1].successors) != 1:
        return None
    between = exits[0][1]
    following = last.forest.loop_of(between.successors[0])
    if following is None or following.preheader() is not between or following.parent is not last.parent:
        return None
    return following if following.is_simplified() and len(following.exit_edges()) == 1 else None


def _clear_the_way(row: list[Loop], following: Loop) -> bool:
    front, between = row[0].preheader(), following.preheader()
    assert front is not None and between is not None
    moved = between.instructions[:-1]
    if not _BETWEEN.allows(len(moved)):
        return False
    for instruction in moved:
        if isinstance(instruction, Phi) or not instruction.row.is_pure or why_not_speculate(instruction):
            return False
    for instruction in moved:
        done(speculate(instruction, front.terminator))
    return True
