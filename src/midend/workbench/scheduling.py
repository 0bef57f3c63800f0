"""The verbs on loops. One that would be wrong changes nothing, and raises an `IRError` that names the dependence."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import midend
from midend.analysis.dependence import listing
from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.reasons import Declined
from midend.analysis.dependence.tree import Node, path_to
from midend.cfg import loops as cycles
from midend.edit import motion
from midend.edit.cloning import can_clone
from midend.edit.function_cloning import clone_function
from midend.edit.loops.batches import LoopBody, commit_changes
from midend.edit.loops.form import CLOSED, SIMPLIFIED, establish
from midend.edit.loops.nests import verbs
from midend.edit.loops.nests.plan import MOST_COPIES, Plan
from midend.edit.loops.nests.rows import row_from
from midend.edit.loops.nests.schedule import Schedule, Verb, node_of
from midend.edit.loops.unrolling import Peeling
from midend.ir.copying import mapped_block
from midend.passes.loop.unroll_planning import UnrollPlanner
from midend.support.errors import IRError
from midend.workbench import core
from midend.workbench.calls import run_on, whole
from midend.workbench.editing import editing
from midend.workbench.loops import Loop
from midend.workbench.views import expect, move_view, unwrap, view

_MOST_TRIPS = 1024
# The schedules of the function that was scheduled last, with its epoch then.
_OPEN: dict[core.Function, tuple[int, list[Schedule]]] = {}
# From the loops that a verb names, and the instructions' copies on a trial: what it makes of a schedule.
_Change = Callable[[Schedule, list[cycles.Loop], dict[core.Value, core.Value]], None]


@dataclass(frozen=True)
class Dependence:
    """`sink` may touch what `source` has touched before, and one of them writes.

    For each loop around both, from the one that was asked about: the `distances` in trips, None where not fixed; and
    the `directions` that the sink may lie in, as `<`, `=`, `>` or `*`. `can_be_tested` says that a test in front of
    the loop can rule it out.
    """

    source: midend.Instruction
    sink: midend.Instruction
    distances: tuple[int | None, ...]
    directions: tuple[str, ...]
    can_be_tested: bool
    text: str


def _given(loops: Iterable[object]) -> list[cycles.Loop]:
    found = [expect(each, Loop, "a loop")._now() for each in loops]
    if any(each.function is not found[0].function for each in found) or len(set(found)) < len(found):
        raise IRError("give different loops of one function")
    whole(found[0].function)
    return found


def _count(number: object, role: str, most: int) -> int:
    if not 1 <= (count := expect(number, int, role)) <= most:
        raise IRError(f"{role} must be from 1 to {most}, not {count}")
    return count


def _prepare(function: core.Function, wanted: list[cycles.Loop]) -> list[cycles.Loop]:
    """Rotate the loops, and hoist what they compute alike on each trip. Users' loops follow to the new headers."""
    before = [(loop, loop.header, loop.depth, loop.own_blocks()) for loop in cycles.loops(function)]
    run_on(function, "loop-rotate")
    establish(function, SIMPLIFIED | CLOSED)
    forest, now = cycles.loops(function), {}
    for loop, header, depth, blocks in before:
        found = [forest.loop_of(block) for block in blocks[::-1] if not block.erased]
        for each in [each for each in found if each is not None and each.depth == depth][:1]:
            now[loop] = each
            move_view(Loop, header, each.header)
    for loop in forest.inner_first():
        preheader = loop.preheader()
        for instruction in [each for block in loop.own_blocks() for each in block.instructions]:
            if preheader and instruction.row.is_pure and instruction.opname != "phi":
                if all(map(loop.is_invariant, instruction.operands)):
                    motion.speculate(instruction, preheader.terminator)
    establish(function, CLOSED)
    if any(loop not in now for loop in wanted):
        raise Declined("it never repeats")
    return [now[loop] for loop in wanted]


@contextmanager
def _trial(loops: list[cycles.Loop]) -> Iterator[tuple[list[cycles.Loop], dict[core.Value, core.Value]]]:
    """The loops, prepared in a copy of their function."""
    function = loops[0].function
    if any(block.address is not None for block in function.blocks):
        raise IRError(f"the loops of {function.label()} cannot be changed: it takes the address of a block")
    copy, mapping = clone_function(function, "")
    try:
        twins = [cycles.loops(copy).loop_of(mapped_block(loop.header, mapping)) for loop in loops]
        yield _prepare(copy, [each for each in twins if each is not None]), mapping
    finally:
        function.module.erase([copy])


def _schedule_for(loops: list[cycles.Loop]) -> Schedule:
    """Of the largest nest that holds the loops."""
    around = [loops[0]]
    while (parent := around[0].parent) is not None:
        around.insert(0, parent)
    reason = Declined("the loops are not in one nest, and do not run one right after the other")
    for root in around:
        roots = [root] if all(map(root.contains_loop, loops)) else row_from(root, lambda _: True)
        try:
            if all(any(each.contains_loop(loop) for each in roots) for loop in loops):
                return Schedule(roots)
        except Declined as why:
            reason = why
    raise reason


def _apply(name: str, given: Iterable[object], change: _Change) -> None:
    loops = _given(given)
    function = loops[0].function
    epoch, schedules = _OPEN.get(function, (-1, []))
    schedules = schedules if epoch == function.epoch else []
    schedule = next((each for each in schedules if all(loop in each.loops for loop in loops)), None)
    try:
        if schedule is None:
            with _trial(loops) as (twins, mapping):
                change(_schedule_for(twins), twins, mapping)
            editing(function)
            loops = _prepare(function, loops)
            schedule = _schedule_for(loops)
            schedules = [schedule]
        editing(function)
        change(schedule, loops, {})
    except Declined as reason:
        raise IRError(f"cannot {name}: {reason}") from None
    _OPEN.clear()
    _OPEN[function] = (function.epoch, schedules)


def _reorder(name: str, given: Iterable[object], verb: Callable[..., Plan]) -> None:
    def change(schedule: Schedule, loops: list[cycles.Loop], mapping: dict[core.Value, core.Value]) -> None:
        added: Verb = lambda plan: verb(plan, mapping, *[node_of(plan, loop) for loop in loops])  # noqa: E731
        schedule.build([*schedule.verbs, added], schedule.widths)

    _apply(name, given, change)


def _widen(name: str, loop: Loop, lanes: int, copies: int) -> None:
    def change(schedule: Schedule, loops: list[cycles.Loop], _: object) -> None:
        old = schedule.widths.get(loops[0], (1, 1))
        schedule.build(schedule.verbs, {**schedule.widths, loops[0]: (lanes or old[0], copies or old[1])})

    _apply(name, [loop], change)


def dependences(loop: Loop) -> tuple[Dependence, ...]:
    """Between the accesses in a loop and the loops inside it. Raises `IRError`, with why, if they cannot be told."""
    try:
        with _trial(_given([loop])) as (twins, mapping):
            originals = {copy: original for original, copy in mapping.items()}
            found = listing.dependences(Nest(twins, keeps_loads=True))
            ends = [[originals.get(each.source), originals.get(each.sink)] for each in found]
    except Declined as reason:
        raise IRError(
            f"the dependences of the loop at {loop.header.label()} are not known: {reason}"
        ) from None
    return tuple(
        Dependence(
            view(source),
            view(sink),
            tuple(each.distances),
            tuple(each.directions),
            each.can_be_tested,
            each.text,
        )
        for each, (source, sink) in zip(found, ends)
        if isinstance(source, core.Instruction) and isinstance(sink, core.Instruction)
    )


def interchange(outer: Loop, inner: Loop) -> None:
    """Let two loops of a nest trade places. Nothing may be stored between them."""
    _reorder(
        "interchange", [outer, inner], lambda plan, _, first, second: verbs.trade_places(plan, first, second)
    )


def tile(loop: Loop, size: int, around: Loop | None = None) -> None:
    """Run `around`, by default the whole nest, once for each stretch of `size` trips of `loop`."""
    size = _count(size, "the size", 1 << 30)

    def verb(plan: Plan, _: object, *nodes: Node) -> Plan:
        outermost = next(each for each in [*path_to(nodes[0]), nodes[0]] if not each.tile)
        return verbs.tile(plan, nodes[0], size, outermost if around is None else nodes[-1])

    _reorder("tile", [loop] if around is None or around is loop else [loop, around], verb)


def fuse(first: Loop, second: Loop) -> None:
    """Make one loop of two that follow one another and make as many trips. `first` names it from then on."""
    _reorder("fuse", [first, second], lambda plan, _, mine, theirs: verbs.fuse(plan, mine, theirs))


def distribute(loop: Loop, stores: Iterable[midend.Instruction]) -> None:
    """Move these stores, with what they need, into a loop of their own in front. `loop` names the rest."""
    wanted = [unwrap(each, core.Instruction, "a store") for each in stores]

    def verb(plan: Plan, mapping: dict[core.Value, core.Value], node: Node) -> Plan:
        early = [
            step
            for step in verbs.stores_in(node)
            if step.value in [mapping.get(each, each) for each in wanted]
        ]
        if len(early) < len(set(wanted)):
            raise Declined("one of those is no store of the loop")
        return verbs.distribute(plan, node, early)

    _reorder("distribute", [loop], verb)


def vectorize(loop: Loop, lanes: int) -> None:
    """Make so many trips of any loop of a nest in the lanes of vectors."""
    if _count(lanes, "the number of lanes", 64) & (lanes - 1):
        raise IRError(f"the number of lanes must be a power of two, not {lanes}")
    _widen("vectorize", loop, lanes, 0)


def unroll_and_jam(loop: Loop, count: int) -> None:
    """Make so many trips, or vectors of trips, side by side, with one copy of the loops inside."""
    _widen("unroll and jam", loop, 0, _count(count, "the count", MOST_COPIES))


def _copyable(loop: Loop, verb: str) -> cycles.Loop:
    (found,) = _given([loop])
    if not can_clone(found.blocks) or any(
        block.terminator.opname in ("indirectbr", "callbr") for block in found.function.blocks
    ):
        raise IRError(f"cannot {verb}: something in the loop cannot be copied")
    establish(editing(found.function), SIMPLIFIED | CLOSED)
    if not found.is_simplified():
        raise IRError(f"cannot {verb}: the loop has no single way in")
    return found


def unroll(loop: Loop, count: int) -> None:
    """Repeat the body of any loop so often. In a scheduled nest this is `unroll_and_jam`."""
    (found,) = _given([loop])
    epoch, schedules = _OPEN.get(found.function, (-1, []))
    if epoch == found.function.epoch and any(found in each.loops for each in schedules):
        unroll_and_jam(loop, count)
        return
    planner = UnrollPlanner(0)
    planner.only_full, planner.factor = False, _count(count, "the count", _MOST_TRIPS)
    change = planner.plan(_copyable(loop, "unroll"))
    if change is None and count > 1:
        raise IRError("cannot unroll: the loop is too large, or its metadata forbids it")
    commit_changes(found.function, [change] if change else [])


def peel(loop: Loop, count: int = 1) -> None:
    """Make the first trips of any loop in front of it."""
    count = _count(count, "the count", _MOST_TRIPS)
    found = _copyable(loop, "peel")
    commit_changes(found.function, [Peeling(LoopBody(found), count)])
