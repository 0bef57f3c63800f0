"""The verbs that move instructions. Each checks, weakens what is stated, and edits; or raises with why not."""

from __future__ import annotations

from collections.abc import Iterable

import midend
from midend.analysis.memory.alias import AliasAnalysis, Location
from midend.cfg.dominators import dominators
from midend.edit import motion
from midend.ir.effects import READS, WRITES, effects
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


def _why_changed(reader: core.Instruction, start: core.Instruction, end: core.Instruction) -> str:
    """What may change the memory that it reads, on the way from before `start` to before `end`."""
    if not effects(reader) & READS or start is end:
        return ""
    aliases = AliasAnalysis(reader.function)
    pending, seen = [(end.block, end.previous)], set[core.Block]()
    while pending:
        block, other = pending.pop()
        while other is not None:
            if (
                other is not reader
                and effects(other) & WRITES
                and _changes(aliases, other, reader, start is reader)
            ):
                return f"{label_of(other)} may change what it reads"
            if other is start:
                break
            other = other.previous
        else:
            fresh = [each for each in block.predecessors if each not in seen]
            seen.update(fresh)
            pending += [(each, each.last) for each in fresh]
    return ""


def _changes(aliases: AliasAnalysis, writer: core.Instruction, reader: core.Instruction, sinks: bool) -> bool:
    if not isinstance(reader, core.MemoryAccess):
        return not isinstance(reader, core.Call) or aliases.may_change_result(
            writer, reader, reader.function.entry
        )
    # Scopes may speak of one trip only; and a later store may give the bytes another type.
    place = Location(reader.pointer, aliases.location(reader).size)
    place.type_tag = None if sinks else aliases.location(reader).type_tag
    return aliases.mod_ref(writer, place) & WRITES != 0


def _why_not_speculate(moved: core.Instruction, place: core.Instruction) -> str:
    return motion.why_not_speculate(moved, place) or _why_changed(moved, place, moved)


def can_speculate(instruction: midend.Instruction, at: midend.Instruction) -> bool:
    """Whether `speculate` would allow it: before `at` it has its operands, cannot trap, and reads the same."""
    moved, place = _both(instruction, at)
    try:
        check_move(moved, place)
    except IRError:
        return False
    return not _why_not_speculate(moved, place)


def speculate(instruction: midend.Instruction, before: midend.Instruction) -> None:
    """Run it at an earlier place, from which it was not certain to run. It loses the facts that may not hold there."""
    moved, place = _both(instruction, before)
    check_move(moved, place)
    _refuse("speculate", moved, _why_not_speculate(moved, place))
    editing(moved.function)
    if moved is not place:
        motion.done(motion.speculate(moved, place))


def sink(instruction: midend.Instruction, before: midend.Instruction) -> None:
    """Run it at a later place, on some of the paths on which it ran. Nothing between may change what it reads."""
    moved, place = _both(instruction, before)
    check_move(moved, place)
    _refuse("sink", moved, motion.why_not_sink(moved))
    if not midend.dominators(view(moved.function)).dominates(instruction, before):
        _refuse("sink", moved, f"{label_of(place)} does not always come after it")
    _refuse("sink", moved, _why_changed(moved, moved, place))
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
        rises = dominators(place.function).dominates(place.block, twin.block) and (
            place.block is not twin.block or place.comes_before(twin)
        )
        _refuse("merge", twin, _why_changed(twin, place, twin) if rises else _why_changed(twin, twin, place))
    editing(place.function)
    motion.done(motion.merge(found, place))
    return view(found[0])
