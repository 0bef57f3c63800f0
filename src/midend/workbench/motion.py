"""The verbs that move instructions. Each checks, weakens what is stated, and edits; or raises with why not."""

from __future__ import annotations

from collections.abc import Iterable

import midend
from midend.edit import motion
from midend.support.errors import IRError
from midend.workbench import core
from midend.workbench.editing import check_inside, editing, finished
from midend.workbench.instructions import check_move
from midend.workbench.views import label_of, unwrap, view


def _both(instruction: object, position: object) -> tuple[core.Instruction, core.Instruction]:
    moved, place = (
        unwrap(instruction, core.Instruction, "the instruction"),
        unwrap(position, core.Instruction, "the position"),
    )
    check_inside(place, finished(moved.function))
    return moved, place


def _refuse(verb: str, instruction: core.Instruction, reason: str) -> None:
    if reason:
        raise IRError(f"cannot {verb} {label_of(instruction)}: {reason}")


def can_speculate(instruction: midend.Instruction, at: midend.Instruction) -> bool:
    """Whether `speculate` would allow it: it has no effect, cannot trap before `at`, and has its operands there.

    That a load would read the same there is for you to show, with `mod_ref` or `memory_ssa`.
    """
    moved, place = _both(instruction, at)
    try:
        check_move(moved, place)
    except IRError:
        return False
    return not motion.why_not_speculate(moved, place)


def speculate(instruction: midend.Instruction, before: midend.Instruction) -> None:
    """Run it at an earlier place, from which it was not certain to run. It loses the facts that may not hold there."""
    moved, place = _both(instruction, before)
    check_move(moved, place)
    _refuse("speculate", moved, motion.why_not_speculate(moved, place))
    editing(moved.function)
    if moved is not place:
        motion.done(motion.speculate(moved, place))


def sink(instruction: midend.Instruction, before: midend.Instruction) -> None:
    """Run it at a later place, on some of the paths on which it ran. What it reads must be unchanged there."""
    moved, place = _both(instruction, before)
    check_move(moved, place)
    _refuse("sink", moved, motion.why_not_sink(moved))
    if not midend.dominators(view(moved.function)).dominates(instruction, before):
        _refuse("sink", moved, f"{label_of(place)} does not always come after it")
    editing(moved.function)
    motion.done(motion.sink(moved, place))


def merge(twins: Iterable[midend.Instruction], before: midend.Instruction) -> midend.Instruction:
    """Let one instruction, at a place on all their paths, do the work of several alike. It keeps what all state."""
    found = list(dict.fromkeys([_both(each, before)[0] for each in twins]))
    place = unwrap(before, core.Instruction, "the position")
    if len(found) < 2 or place in found:
        raise IRError("give two instructions or more, and a position that is none of them")
    for twin in found:
        check_move(twin, place)
        _refuse("merge", twin, "its operands differ" if twin.operands != found[0].operands else "")
        _refuse("merge", twin, "" if twin.same_operation(found[0]) else "its operation differs")
        _refuse("merge", twin, motion.why_not_merge(found[0], twin))
    editing(place.function)
    motion.done(motion.merge(found, place))
    return view(found[0])
