"""Proofs for every trip count.

Where both sides reach loops that look alike, the pair is cut: the product runs once from any state that meets the
invariant, until both are back at the headers or both have left. If a state that comes back does not meet the
invariant, that is weakened and the round is run again. Inner loops are cut within each round.

Both sides go round together, so one spins for ever just when the other does. A loop with no partner is cut alone
while the other side waits; it may have no events, and must be shown to end.
"""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.constants import ConstantInt
from midend.ir.flags import NSZ
from midend.ir.instruction import Instruction
from midend.validate import terms as t
from midend.validate.flow import Cycle, Flow
from midend.validate.guesses import Guesses
from midend.validate.invariant import Invariant
from midend.validate.lanes import WIDE, NotModelled
from midend.validate.loop_body import LoopBody, fingerprint
from midend.validate.mode import Mode
from midend.validate.pacing import depends_on_data, pace_of, pin_count, pin_unknowns
from midend.validate.product import BOTH, SOURCE, TARGET, Agenda, Product, State
from midend.validate.prover import Prover
from midend.validate.run import Run, Stop
from midend.validate.setting import Setting
from midend.validate.terms import FALSE, Term

_MISMATCH: Final = "the loops of the two sides could not be matched"
# How much less alike than the best pair two loops may be and still be paired.
_TOLERANCE: Final = 0.1
# Among a state's counts: the trips that the source has made in this round, and those that it has made alone at first.
_TRIPS: Final = "trips"
_LEAD: Final = "lead"
# Among its notes.
_ROUTE: Final = "route"


class _Route(NamedTuple):
    """The loops of the target, by position, that have made the trips of one loop of the source; -1 is a rewind."""

    header: Block
    loops: tuple[int, ...]


@dataclass
class _Round:
    """The loops that are cut, by side, and where the states went. With no loops it is the whole function."""

    cycles: dict[int, Cycle]
    # How many trips the source makes for one of the target.
    pace: int = 1
    # The count of earlier rounds; and the source as this one began, if it may be put back there.
    count: Term = FALSE
    start: Run | None = None
    returning: list[State] = field(default_factory=list)
    leaving: list[State] = field(default_factory=list)


def _in_layout_order(flow: Flow) -> list[Cycle]:
    """Its loops, less those whose back edges a pass has left behind a constant condition."""
    cycles = [flow.cycles[block] for block in flow.function.blocks if block in flow.cycles]
    return [cycle for cycle in cycles if any(_may_go_to(block, cycle.header) for block in cycle.blocks)]


def _may_go_to(block: Block, successor: Block) -> bool:
    branch = block.terminator
    if branch.opcode == op.BR and branch.operands and isinstance(branch.operands[0], ConstantInt):
        return branch.successors[not branch.operands[0].value] is successor
    return successor in block.successors


def _likeness(first: Counter[Hashable], second: Counter[Hashable]) -> float:
    return (first & second).total() / (first | second).total()


def find_origins(source: Flow, target: Flow) -> dict[Cycle, list[Cycle]]:
    """For each loop of the target, those of the source that it may have come from, the likeliest first."""
    mine, theirs = _in_layout_order(source), _in_layout_order(target)
    prints = {cycle: fingerprint(cycle) for cycle in mine + theirs}
    origins = {}
    for place, cycle in enumerate(theirs):
        scores = {
            each: _likeness(prints[each], prints[cycle])
            + (0.4 if len(mine) == len(theirs) and index == place else 0)
            for index, each in enumerate(mine)
        }
        enough = max(scores.values(), default=0) - _TOLERANCE
        origins[cycle] = sorted(
            (each for each in mine if scores[each] >= enough), key=lambda each: -scores[each]
        )
    return origins


class Induction(Product):
    def __init__(self, setting: Setting, mode: Mode, prover: Prover) -> None:
        super().__init__(setting, mode, prover)
        if not (setting.source.is_reducible and setting.target.is_reducible):
            raise NotModelled("an irreducible loop")
        self._origins = find_origins(setting.source, setting.target)
        self._matched = {
            each for cycle, origins in self._origins.items() if origins for each in (cycle, *origins)
        }
        self._guesses: dict[tuple[Cycle, ...], Guesses] = {}

    def failure(self) -> str:
        """What could not be shown; nothing if the target refines the source."""
        self._explore(self.start(), _Round({}))
        # The doomed ones first.
        for state, goal, failure, _ in sorted(self.obligations, key=lambda each: each.goal is not FALSE):
            if not self.prover.proves(state.path, goal):
                return failure
        return ""

    def rank(self, state: State) -> tuple[int, ...]:
        # States that came through different loops of the target stay apart until the source is done with its own.
        source, route = state.runs[SOURCE], state.notes.get(_ROUTE)
        if isinstance(route, _Route) and (
            source.stop != Stop.HEADER or source.position.block is route.header
        ):
            return state.counts.get(_TRIPS, 0), *super().rank(state), *route.loops
        return state.counts.get(_TRIPS, 0), *super().rank(state)

    def _explore(self, state: State, round: _Round) -> _Round:
        for side, cycle in round.cycles.items():
            state.runs[side].stop = Stop.NONE
            state.counts[cycle] = 0
        agenda = Agenda()
        self.schedule(agenda, state)
        for current in self.drain(agenda):
            for successor in self._step(current, round):
                self.schedule(agenda, successor)
        return round

    def _step(self, state: State, round: _Round) -> list[State]:
        runs, cycles = state.runs, round.cycles
        if round.pace > 1 and (paced := self._keep_pace(state, round)) is not None:
            return paced
        inside = (
            [side for side, cycle in cycles.items() if runs[side].position.block in cycle.blocks]
            if cycles
            else [*BOTH]
        )
        if not inside:
            round.leaving.append(state)
            return []
        headers = {
            side: self.machines[side].flow.cycles[runs[side].position.block]
            for side in inside
            if runs[side].stop == Stop.HEADER
        }
        back = [side for side, cycle in headers.items() if cycle is cycles.get(side)]
        if back and len(back) == len(cycles):
            round.returning.append(state)
            return []
        entering = {side: cycle for side, cycle in headers.items() if side not in back}
        for side, cycle in entering.items():
            if cycle not in self._matched:
                return self._cut_alone(state, side, cycle)
        for sides in (tuple(inside), BOTH):
            if any(runs[side].stop == Stop.BRANCH for side in sides):
                return self.fork(state, sides)
        if len(entering) == 2 and entering[SOURCE] in self._origins[entering[TARGET]]:
            if state.counts.get(_LEAD, 0) < self.mode.lead:
                state.counts[_LEAD] = state.counts.get(_LEAD, 0) + 1
                runs[SOURCE].stop = Stop.NONE
                return [state]
            return self._cut(state, entering)
        if all(run.stop in (Stop.EVENT, Stop.UNWIND) for run in runs):
            return self.synchronize(state)
        if headers and self._is_impossible(state):
            return []
        if entering:
            side = min(entering)
            if len(entering) == 2:
                position, origin = self.setting.source.position, self._origins[entering[TARGET]][0]
                side = (
                    SOURCE if position[origin.header.terminator] > position[runs[SOURCE].position] else TARGET
                )
            return self._cut_alone(state, side, entering[side])
        if back and not state.counts[cycles[back[0]]]:
            # After rotation, one side has to pass its header once more in order to leave.
            state.counts[cycles[back[0]]] = 1
            runs[back[0]].stop = Stop.NONE
            return [state]
        self.oblige(state, FALSE, _MISMATCH)
        return []

    def _is_impossible(self, state: State) -> bool:
        return (self.mode.paces and self.prover.by_counting(state.path, FALSE)) or self.prover.proves(
            state.path, FALSE, 0.5
        )

    def _keep_pace(self, state: State, round: _Round) -> list[State] | None:
        """The source makes all its trips first. The target may then leave while the source stays in its loop."""
        source, target = state.runs
        cycle = round.cycles[SOURCE]
        is_back = source.stop == Stop.HEADER and source.position.block is cycle.header
        if source.position.block not in cycle.blocks:
            return None
        if source.stop == Stop.BRANCH:
            arms = self.machines[SOURCE].arms(source, state.path)
            staying = [arm for arm in arms if arm[1] in cycle.blocks]
            may_leave = len(staying) == 1 < len(arms)
            if may_leave and depends_on_data(staying[0][0], round.count):
                if not state.counts.get(_TRIPS):
                    self._pay_debts(state)
                return [self._rewound(each, round) for each in self._take(state, SOURCE, arms)]
            is_early = may_leave and state.counts.get(_TRIPS, 0) < round.pace - 1
            if is_early and self.prover.by_counting(state.path, staying[0][0]):
                # It follows from the facts, so it need not join them.
                self.machines[SOURCE].jump(source, staying[0][1])
                return [state]
            return self._take(state, SOURCE, arms)
        if is_back and state.counts.get(_TRIPS, 0) < round.pace - 1:
            state.counts[_TRIPS] = state.counts.get(_TRIPS, 0) + 1
            source.stop = Stop.NONE
            return [state]
        if is_back and target.position.block not in round.cycles[TARGET].blocks:
            round.leaving.append(state)
            return []
        if state.counts.get(_TRIPS, 0) == round.pace and target.stop != Stop.BRANCH:
            # The source has been put back, so the target must not get ahead of it.
            self.oblige(state, FALSE, _MISMATCH)
            return []
        return None

    def _pay_debts(self, state: State) -> None:
        """What the target has loaded ahead is shown to be there once, and not after each exit of the source."""
        for debt in state.path.debts:
            if not self.prover.proves(state.path, debt, 0.5):
                break
            state.path.assume(debt)
        state.path.drop_paid_debts()

    def _rewound(self, state: State, round: _Round) -> State:
        """Put a source that has left back to where the round began. What it met on the way, it will meet again."""
        if round.start is not None and state.runs[SOURCE].position.block not in round.cycles[SOURCE].blocks:
            state.runs = round.start.copy(), state.runs[TARGET]
            state.counts[_TRIPS] = round.pace
        return state

    def _cut_alone(self, state: State, side: int, cycle: Cycle) -> list[State]:
        waiting = state.runs[1 - side]
        stop, waiting.stop = waiting.stop, Stop.PAUSED
        # Often it never goes round at all.
        mark = len(self.obligations)
        round = self._explore(state.copy(), _Round({side: cycle}))
        leaving = round.leaving
        if round.returning:
            del self.obligations[mark:]
            leaving = self._cut(state, {side: cycle})
        for each in leaving:
            each.runs[1 - side].stop = stop
        return leaving

    def _look_ahead(self, entry: State) -> None:
        """Learn what the start of the source's first iteration needs, which pays for what the target has hoisted.

        The source is sure to get that far with no event, so its undefined behaviour there counts already.
        """
        machine, run = self.machines[SOURCE], entry.runs[SOURCE].copy()
        run.stop = Stop.NONE
        machine.advance(run, entry.path)
        while run.stop == Stop.STORE and not entry.path.is_impossible:
            machine.memory.finish_store(run)
            machine.advance(run, entry.path)
        entry.path.drop_paid_debts()

    def _cut(self, entry: State, cycles: dict[int, Cycle]) -> list[State]:
        if len(cycles) == 2 and (entry.path.debts or self.mode.paces):
            self._look_ahead(entry)
        if self.mode.paces:
            resumed = (
                self.setting.target.phis[cycles[TARGET].header]
                if self.mode.rewinds and TARGET in cycles
                else []
            )
            pin_unknowns(self.prover, entry, resumed)
        bodies = {
            side: LoopBody(self.machines[side], cycle, entry.runs[side])
            for side, cycle in sorted(cycles.items())
        }
        is_paced = self.mode.paces and len(cycles) == 2
        pace = pace_of(bodies[SOURCE], bodies[TARGET]) if is_paced else 1
        if pace > 1 and self._has_inner_loop(cycles[SOURCE]):
            raise NotModelled("these lanes or copies on an outer loop")
        invariant = Invariant(
            self, bodies, entry, self._guesses.setdefault(tuple(cycles.values()), Guesses()), pace
        )
        rewinds = self.mode.rewinds and pace > 1 and not (bodies[SOURCE].has_events or bodies[SOURCE].writes)
        following = t.add_constant(invariant.count, 1)
        outermost = next(iter(cycles.values()))
        mark = len(self.obligations)
        while True:
            while invariant.weaken(entry, t.constant(0, WIDE)):
                pass
            if pace > 1 and outermost.parent is None and invariant.has_lost_memory():
                # Nothing later could make up for that, and the time is better spent on a counterexample.
                self.oblige(entry, FALSE, "the two sides' loops store different things")
                return []
            header = invariant.header_state()
            if TARGET in cycles and any(map(_chooses, cycles[TARGET].instructions)):
                _skip_earlier_choices(header)
            start = header.runs[SOURCE] if rewinds else None
            round = self._explore(header.copy(), _Round(cycles, pace, invariant.count, start))
            changed = False
            for state in round.returning:
                while not invariant.is_stale and invariant.weaken(state, following):
                    changed = True
            if not changed:
                break
            del self.obligations[mark:]
            for inner, guesses in list(self._guesses.items()):
                if guesses.is_damaged and inner[0] is not outermost and inner[0].header in outermost.blocks:
                    del self._guesses[inner]
        for state in round.returning:
            if len(cycles) == 2:
                self.compare_lifetimes(state)
            if pace > 1 and state.path.debts:
                # A wide load may take in a gap that only the source's next trip shows to be there.
                self._look_ahead(state)
            # A loop that is cut alone ends, so older debts can wait for what comes after it.
            self.collect_debts(state, entry.path.debts if len(cycles) == 1 else None)
        if _needs_an_end(cycles) and not self._ends(invariant, header, round.returning):
            for state in round.returning:
                self.oblige(state, FALSE, "a loop could not be shown to end")
        if is_paced:
            self._extend_route(entry, cycles, round)
        for state in round.leaving:
            state.counts.pop(_TRIPS, None)
            if len(cycles) == 1:
                pin_count(self.prover, state, invariant.count, invariant.last_counts())
        return round.leaving

    def _extend_route(self, entry: State, cycles: dict[int, Cycle], round: _Round) -> None:
        header, earlier = cycles[SOURCE].header, entry.notes.get(_ROUTE)
        loops = earlier.loops if isinstance(earlier, _Route) and earlier.header is header else ()
        if loops or round.pace > 1:
            loops += (self.setting.target.position[cycles[TARGET].header.terminator],)
            routes = _Route(header, loops), _Route(header, (*loops, -1))
            for state in round.leaving:
                state.notes[_ROUTE] = routes[state.counts.get(_TRIPS, 0) == round.pace]

    def _has_inner_loop(self, cycle: Cycle) -> bool:
        return any(each.parent is cycle for each in self.setting.source.cycles.values())

    def _ends(self, invariant: Invariant, header: State, returning: list[State]) -> bool:
        following = t.add_constant(invariant.count, 1)
        before = invariant.measures(header, invariant.count)
        falls = [True] * len(before)
        for state in returning:
            after = invariant.measures(invariant.as_header_state(state, following), following)
            goals = [t.less(new, old) if still else FALSE for new, old, still in zip(after, before, falls)]
            falls = self.prover.survivors(state.path, goals)
        return not returning or any(falls)


def _chooses(instruction: Instruction) -> bool:
    return instruction.opcode == op.FREEZE or bool(instruction.flags & NSZ)


def _skip_earlier_choices(state: State) -> None:
    """The target picks anew in each iteration, which no pick that the source made before the loop can match."""
    source, target = state.runs
    target.choices = target.choices | {
        key: max(count, target.choices.get(key, 0)) for key, count in source.choices.items()
    }


def _needs_an_end(cycles: dict[int, Cycle]) -> bool:
    """Whether it would be wrong for these loops to spin for ever."""
    if SOURCE in cycles and cycles[SOURCE].must_end(True):
        return False
    return len(cycles) == 1 or cycles[TARGET].must_end(False)
