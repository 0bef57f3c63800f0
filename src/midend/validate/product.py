"""Both functions run side by side.

A state holds a run of each and one path. Each run goes on alone until it must stop: at a branch that the facts do
not decide, a store, an event or a loop header. Where both stop at the same branch, one fork serves both, and equal
code yields equal terms with no question asked. States that reach the same pair of stops are merged.

Events are matched in lock step. Once the target's operands and memory are shown to refine the source's, both get
the same answer from the world: whatever it can do for the target, it can do for the source. What must be shown is
collected as obligations. What happens at loop headers is left to a subclass.
"""

import heapq
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Final, NamedTuple

from midend.ir import opcodes as op
from midend.ir.attributes import (
    ANY_ACCESS,
    ANY_WRITE,
    INACCESSIBLE_MEMORY,
    READ_OTHER,
    WRITE_ARGUMENTS,
    WRITE_ERRNO,
    WRITE_OTHER,
)
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.flags import flag_names
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess, Store
from midend.ir.types import Type, struct_type
from midend.validate import events, library, memory
from midend.validate import terms as t
from midend.validate.claims import OVERCLAIM, RACE
from midend.validate.contracts import metadata_constraints
from midend.validate.events import Event
from midend.validate.flow import Flow
from midend.validate.knowledge import Path, merge_paths
from midend.validate.lanes import (
    OWNER_WIDTH,
    SHAPE_WIDTH,
    Lane,
    Lanes,
    NotModelled,
    all_refine,
    scalars,
)
from midend.validate.machine import EXCEPTION, Machine
from midend.validate.memory import NOWHERE, Area, Memory, Reader
from midend.validate.mode import Mode
from midend.validate.objects import ANYWHERE, OUTSIDE, VISIBLE, reach, unknown_owner
from midend.validate.prover import Prover
from midend.validate.run import SHARED, Alive, Met, Run, Stop, merge_runs
from midend.validate.setting import Setting
from midend.validate.terms import BOOLEAN, FALSE, TRUE, Term
from midend.validate.totals import Totals
from midend.validate.undef import Shapes

SOURCE: Final = 0
TARGET: Final = 1
BOTH: Final = (SOURCE, TARGET)
# The intrinsics that mean no more than an unknown call does.
_OPAQUE_INTRINSICS: Final = ("trap", "sideeffect")
_EXITS: Final = 4
UNDEFINED: Final = "the target has undefined behaviour where the source has none"


@dataclass
class State:
    runs: tuple[Run, Run]
    path: Path
    # For the treatment of loops. A merged state keeps the notes on which its parts agree, and the larger counts.
    notes: dict[Hashable, object] = field(default_factory=dict)
    counts: dict[Hashable, int] = field(default_factory=dict)

    def copy(self) -> "State":
        return State(
            (self.runs[0].copy(), self.runs[1].copy()),
            self.path.copy(),
            self.notes.copy(),
            self.counts.copy(),
        )


class Obligation(NamedTuple):
    state: State
    goal: Term
    # What it means if the goal fails.
    failure: str
    # Whether that is certain to be a fault, and not just something that we cannot vouch for.
    is_decisive: bool


class Product:
    def __init__(self, setting: Setting, mode: Mode, prover: Prover) -> None:
        self.setting = setting
        self.mode = mode
        self.prover = prover
        reader = Reader(Shapes(), setting.objects.layout.big_endian, setting.whole_copies)
        self.machines = (Machine(setting, mode, True, reader), Machine(setting, mode, False, reader))
        for machine in self.machines if mode.paces else ():
            machine.follows = prover.by_counting
        prover.totals = Totals(prover.always, setting.assume) if mode.paces else None
        self.obligations: list[Obligation] = []
        # Some paths on which the source has come to an event or a return.
        self.exits: list[Path] = []
        # The target's lanes and memories that the world has seen.
        self.observed: list[Term] = []
        # That each volatile load gives what memory holds, as an optimizer may take a later plain load to agree.
        self.steady_loads: list[Term] = []
        self._source_freezes = any(each.opcode == op.FREEZE for each in setting.source.instructions)

    def start(self) -> State:
        path = Path(
            t.variable("epoch", SHAPE_WIDTH),
            t.variable("era", SHAPE_WIDTH),
            t.variable("stretch", SHAPE_WIDTH),
        )
        return State((self.machines[SOURCE].start(path), self.machines[TARGET].start(path)), path)

    def oblige(self, state: State, goal: Term, failure: str, is_decisive: bool = True) -> None:
        goal = state.path.simplify(goal)
        if goal is not TRUE:
            self.obligations.append(Obligation(state.copy(), goal, failure, is_decisive))

    def is_vacuous(self) -> bool:
        """Whether the source plainly does nothing that can be seen, so that any target would do."""
        return len(self.exits) < _EXITS and all(
            self.prover.survivors(path, [t.variable("any", BOOLEAN)])[0] for path in self.exits
        )

    def collect_debts(
        self, state: State, spared: dict[Term, None] | None = None, is_decisive: bool = True
    ) -> None:
        due = [debt for debt in state.path.debts if debt not in (spared or ())]
        for failure in (UNDEFINED, RACE, OVERCLAIM):
            own = [debt for debt in due if self.setting.doubts.get(debt, UNDEFINED) == failure]
            self.oblige(state, t.all_of(*own), failure, is_decisive and failure == UNDEFINED)
        for debt in due:
            del state.path.debts[debt]

    # Scheduling.

    def rank(self, state: State) -> tuple[int, ...]:
        """States of one rank are merged, and the lowest goes first."""
        source, target = state.runs
        return (
            self.setting.source.position[source.position],
            source.stop,
            self.setting.target.position[target.position],
            target.stop,
        )

    def schedule(self, agenda: "Agenda", state: State) -> None:
        self._advance(state)
        if not state.path.is_impossible:
            state.path.drop_paid_debts()
            agenda.add(self.rank(state), state)

    def drain(self, agenda: "Agenda") -> Iterator[State]:
        while agenda.ranks:
            self.prover.time_left()
            yield self._merge_all(agenda.pop(), 0)

    def _merge_all(self, states: list[State], depth: int) -> State:
        """Merge those that parted last first, so that the conditions of a diamond cancel."""
        while len(states) > 1:
            groups: dict[tuple[Term, ...], list[State]] = {}
            for state in states:
                groups.setdefault(state.path.decisions[depth : depth + 1], []).append(state)
            assert () not in groups, "paths that meet have parted at some branch"
            depth += 1
            if len(groups) > 1:
                merged = [self._merge_all(group, depth) for group in groups.values()]
                while len(merged) > 1:
                    merged[-2:] = [self._merge(*merged[-2:])]
                return merged[0]
        return states[0]

    def _merge(self, first: State, second: State) -> State:
        guard, path = merge_paths(first.path, second.path)
        source, target = (
            merge_runs(self.machines[side].flow, guard, first.runs[side], second.runs[side]) for side in BOTH
        )
        notes = {key: note for key, note in first.notes.items() if second.notes.get(key) is note}
        counts = {
            key: max(first.counts.get(key, 0), second.counts.get(key, 0))
            for key in first.counts | second.counts
        }
        return State((source, target), path, notes, counts)

    def _advance(self, state: State) -> None:
        while True:
            for machine, run in zip(self.machines, state.runs):
                machine.advance(run, state.path)
            storing = [side for side in BOTH if state.runs[side].stop == Stop.STORE]
            if not storing or state.path.is_impossible:
                return
            if len(storing) == 1 or self.mode.exact or not self._store_together(state):
                side = next((side for side in storing if not self._is_shared_store(state, side)), storing[0])
                self.machines[side].memory.finish_store(state.runs[side])

    def _is_shared_store(self, state: State, side: int) -> bool:
        """Whether the other side has the memory that this one is about to store to."""
        regions = self.machines[side].storage.regions(state.runs[side].operands[0].provenance)
        return all(region in state.runs[1 - side].memories for region in regions)

    def _store_together(self, state: State) -> bool:
        """If the target's store refines the source's, let both do the source's. That keeps their memories one."""
        source, target = state.runs
        mine, theirs = source.position, target.position
        assert isinstance(mine, Store) and isinstance(theirs, Store)
        layout = self.setting.objects.layout
        alike = [lane.bits.width for lane in source.operands] == [lane.bits.width for lane in target.operands]
        if not alike or mine.accessed_type.is_aggregate or theirs.accessed_type.is_aggregate:
            return False
        if layout.bits(mine.accessed_type) != layout.bits(theirs.accessed_type):
            return False
        if mine.accessed_type.scalar.is_pointer != theirs.accessed_type.scalar.is_pointer:
            # A pointer loaded from a number may reach an object that the stored pointer cannot.
            if not self.setting.whole_copies:
                return False
        if source.operands != target.operands:
            (pointer, *value), (other, *other_value) = source.operands, target.operands
            if pointer.owner is not other.owner and ANYWHERE in (
                reach(pointer.provenance),
                reach(other.provenance),
            ):
                return False
            same_place = t.all_of(
                t.equal(pointer.bits, other.bits), t.equal(pointer.provenance, other.provenance)
            )
            if not self.prover.plainly(
                state.path, t.all_of(same_place, self.refine(tuple(value), tuple(other_value)))
            ):
                return False
        for machine, run in zip(self.machines, state.runs):
            machine.storage.store(
                run,
                source.operands[0],
                mine.accessed_type,
                source.operands[1:],
                self.machines[SOURCE].tag(mine),
            )
        for machine, run in zip(self.machines, state.runs):
            machine.proceed(run)
        return True

    def refine(self, source: Lanes, target: Lanes) -> Term:
        goal = all_refine(source, target)
        if self.setting.guards_captures and source != target:
            self.setting.approximate("captures")
            lent = [
                t.implies(
                    t.equal(theirs.provenance, owner),
                    t.any_of(theirs.poison, t.equal(mine.provenance, owner)),
                )
                for index, owner in self.machines[TARGET].storage.argument_owners.items()
                if self.setting.target.function.attributes.parameter(index).has("captures")
                for mine, theirs in zip(source, target)
                if theirs.owner is not None
            ]
            return t.all_of(goal, *lent)
        return goal

    # Branches.

    def fork(self, state: State, sides: tuple[int, ...] = BOTH) -> list[State]:
        """Take a branch on one of the sides that stand at one."""
        sides = tuple([side for side in sides if state.runs[side].stop == Stop.BRANCH])
        arms = {side: self.machines[side].arms(state.runs[side], state.path) for side in sides}
        conditions = [{condition for condition, _ in arms[side]} for side in sides]
        if len(sides) == 1 or conditions[0] != conditions[1]:
            for side in reversed(sides):
                arms[side] = self._feasible(state.path, arms[side])
                if len(arms[side]) < 2:
                    return self._take(state, side, arms[side])
        side = sides[0]
        if len(sides) == 2:
            # The side whose condition the other has already passed by is the one that lags.
            lags = [conditions[each] <= self.machines[1 - each].conditions for each in BOTH]
            side = TARGET if lags[TARGET] and not lags[SOURCE] else SOURCE
        return self._take(state, side, arms[side])

    def _feasible(self, path: Path, arms: list[tuple[Term, Block]]) -> list[tuple[Term, Block]]:
        ruled_out = self.prover.survivors(path, [t.negate(condition) for condition, _ in arms])
        return [arm for arm, is_out in zip(arms, ruled_out) if not is_out]

    def _take(self, state: State, side: int, arms: list[tuple[Term, Block]]) -> list[State]:
        states = [state.copy() for _ in arms[1:]] + [state]
        for each, (condition, block) in zip(states, arms):
            if len(arms) == 1:
                each.path.assume(condition)
            else:
                each.path.decide(condition)
            self.machines[side].jump(each.runs[side], block)
        return states[: len(arms)]

    # Events.

    def synchronize(self, state: State) -> list[State]:
        """Match the events at which both sides stand."""
        source, target = state.runs
        idle = [side for side in BOTH if self._frees_nothing(state, side)]
        if idle:
            self.machines[idle[0]].proceed(state.runs[idle[0]])
            return [state]
        if len(self.exits) < _EXITS and source.position.opcode != op.UNREACHABLE:
            self.exits.append(state.path.copy())
        # After a call that is sure to return, the source might go on to undefined behaviour of its own.
        returns = isinstance(source.position, Call) and source.position.stated.willreturn
        self.collect_debts(state, is_decisive=not returns)
        mine, theirs = (
            events.UNWIND if run.stop == Stop.UNWIND else events.describe(run.position) for run in state.runs
        )
        if mine.signature != theirs.signature or len(source.operands) != len(target.operands):
            if target.position.opcode != op.UNREACHABLE:
                decisive = not any(_may_be_rewritten(run.position) for run in state.runs)
                self.oblige(state, FALSE, "the two sides go on to different events", decisive)
            return []
        leaves = mine in (events.RETURN, events.UNWIND)
        if not leaves:
            self._note_event(state, mine, theirs)
        elif mine is events.RETURN and self.setting.doubts_returned:
            self.oblige(state, FALSE, "an argument that gains `returned` is not the result", False)
        self.observed += [term for lane in target.operands for term in (lane.bits, lane.poison)]
        failure = (
            "the target returns a value that the source cannot"
            if mine is events.RETURN
            else "an event differs"
        )
        same_callee = t.equal(source.operands[0].bits, target.operands[0].bits) if source.operands else TRUE
        decisive = same_callee is TRUE or not any(_may_be_rewritten(run.position) for run in state.runs)
        goal = self.refine(source.operands, target.operands)
        if any(lane.bits.varies for lane in target.operands) and self._source_freezes:
            # The world may look twice, and a frozen value cannot change its answer.
            again = [machine.choices.use(run.operands) for machine, run in zip(self.machines, state.runs)]
            self.observed += [term for lane in again[TARGET] for term in (lane.bits, lane.poison)]
            goal = t.all_of(goal, self.refine(*again))
        self.oblige(state, goal, failure, decisive)
        self._compare_memories(state, mine, leaves)
        self.compare_lifetimes(state)
        return [] if leaves else self._respond(state, mine)

    def _frees_nothing(self, state: State, side: int) -> bool:
        """Whether this side calls `free` on null, and the other need not be at the same call."""
        run, other = state.runs[side], state.runs[1 - side]
        call = run.position
        if run.stop != Stop.EVENT or not isinstance(call, Call) or library.heap_function(call) != "free":
            return False
        if call.stated.noreturn or (
            isinstance(other.position, Call) and other.position.callee.name == "free"
        ):
            return False
        return not self.setting.objects.null_is_valid and self.prover.plainly(
            state.path, t.is_zero(run.operands[-1].bits)
        )

    def _note_event(self, state: State, mine: Event, theirs: Event) -> None:
        source, target = (run.position for run in state.runs)
        excess = theirs.contract.excess_over(events.granted(source, target))
        if isinstance(source, Call) and isinstance(target, Call):
            if self.setting.objects.lends_frame and target.tail == "tail" and source.tail != "tail":
                excess = "tail"
            if _place_of(self.setting.source, source) != _place_of(self.setting.target, target):
                raise NotModelled("a convergent call that stands for another")
            if target.flags & ~source.flags:
                excess = flag_names(target.flags & ~source.flags)[0]
            lends = any(
                text.startswith(("read", "write", "noalias", "dead", "init"))
                for _, text in mine.contract.promises
            )
            if source.stated.willreturn or source.intrinsic not in ("", *_OPAQUE_INTRINSICS) or lends:
                self.setting.approximate(f"what {source.callee.label()} does")
            if any(source.parameter_attribute(index, "byval") for index in range(source.argument_count)):
                self.setting.approximate("a byval argument")
        excess = excess or self.setting.claims.excess(self.setting.target, target, source)
        if excess:
            self.oblige(state, FALSE, f"the target adds `{excess}` to a call", False)

    def memory_refines(
        self, path: Path, region: Term, source: Memory, target: Memory, ignored: Sequence[Term] = ()
    ) -> Term:
        def matters(owner: Term) -> Term:
            """A store through an uncertain pointer goes to several memories, but counts only in its object's."""
            if region is not SHARED:
                return t.equal(owner, region)
            is_shared = TRUE if reach(owner) < ANYWHERE else t.negate(t.is_negative(owner))
            return t.all_of(is_shared, *[t.negate(t.equal(owner, each)) for each in ignored])

        readers = (self.machines[SOURCE].storage.reader, self.machines[TARGET].storage.reader)
        most = 256 if self.mode.exact else 16
        misses = partial(self.machines[SOURCE].memory.misses, path)
        pairs = memory.paired_stores(source, target, misses) if self.mode.paces else None
        if pairs is None:
            goal = memory.memory_refines(readers, source, target, self.setting.objects.width, matters, most)
        else:
            goal = all_refine(*pairs)
        if self.setting.guards_captures and source is not target:
            written = [
                each.lane
                for each in memory.history(target, set(memory.history(source, set())))
                if isinstance(each, memory.Written)
            ]
            if any(lane is not None and lane.owner is not None for lane in written):
                self.setting.approximate("captures")
                return FALSE
        self.observed.append(goal)
        return goal

    def _compare_memories(self, state: State, event: Event, leaves: bool) -> None:
        source, target = state.runs
        objects = self.setting.objects
        regions = []
        if leaves or event.may_unwind:
            regions += [each for each in target.memories if each is not SHARED and not objects.is_local(each)]
        if leaves or event.may_unwind or event.contract.access & ~INACCESSIBLE_MEMORY:
            regions.append(SHARED)
            # Whoever catches an exception sees all memory but the locals.
            is_seen = event.may_unwind and not objects.shares_locals
            if not (leaves or is_seen or event.contract.access & READ_OTHER):
                self.setting.approximate("which memory a call may read")
        ignored = [
            owner for owner in objects.known if leaves and objects.is_local(owner) and reach(owner) == VISIBLE
        ]
        for region in regions:
            goal = self.memory_refines(
                state.path, region, source.memories[region], target.memories[region], ignored
            )
            self.oblige(state, goal, "the target leaves something in memory that the source cannot")
            if not self.mode.exact:
                target.memories[region] = source.memories[region]
        if SHARED in regions and not leaves:
            for owner, local in self.machines[TARGET].storage.locals.items():
                if not local.is_private and Alive(owner) in source.values and Alive(owner) in target.values:
                    mine, theirs = (t.is_set(run.values[Alive(owner)][0].bits) for run in state.runs)
                    self.oblige(state, t.implies(mine, theirs), "a local is dead at a call", False)

    def compare_lifetimes(self, state: State) -> None:
        """Locals that have been alive at once differ in address, and must in the target too."""
        sharing = self.setting.objects.sharing
        mine, theirs = ([run.values[Met(owner)] for owner in sharing] for run in state.runs)
        kept = [
            t.implies(
                *[t.any_of(t.is_set(met[a][b].bits), t.is_set(met[b][a].bits)) for met in (mine, theirs)]
            )
            for a in range(len(sharing) if mine != theirs else 0)
            for b in range(a)
        ]
        self.oblige(state, t.all_of(*kept), "two locals share an address only in the target", False)

    def fresh(self, name: Hashable, type: Type) -> Lanes:
        """A value that the world chooses."""
        lanes = []
        for index, scalar in enumerate(scalars(type)):
            owner = unknown_owner((name, index, "owner"), VISIBLE) if scalar.is_pointer else None
            bits = t.variable((name, index), self.machines[SOURCE].operations.width_of(scalar))
            lanes.append(
                Lane(
                    bits,
                    FALSE if self.setting.packs_inputs else t.variable((name, index, "poison"), BOOLEAN),
                    owner,
                )
            )
        return tuple(lanes)

    def _respond(self, state: State, event: Event) -> list[State]:
        source, target = state.runs
        path, instruction = state.path, source.position
        name = (target.position, target.laps)
        path.forks += 1
        state.notes.clear()
        if event.may_free:
            path.epoch = t.variable((name, "epoch"), SHAPE_WIDTH)
            if self.setting.gains_dereferenceable:
                self.oblige(state, FALSE, "an argument that gains `dereferenceable` is freed", False)
        if event.contract.access & ANY_WRITE:
            path.era = t.variable((name, "era"), SHAPE_WIDTH)
        is_quiet = isinstance(instruction, Call) and instruction.has_attribute("nosync")
        if event.contract.access & (READ_OTHER | WRITE_OTHER) and not is_quiet:
            path.stretch = t.variable((name, "stretch"), SHAPE_WIDTH)
        self._clobber(state, event, name)
        states = [state]
        if event.may_unwind and op.INVOKE in (instruction.opcode, target.position.opcode):
            states.append(self._unwind(state, name))
        result = self.fresh(name, instruction.type)
        if isinstance(instruction, Call) and library.heap_function(instruction):
            result = tuple([lane._replace(poison=FALSE) for lane in result])
        if instruction.opcode == op.LOAD:
            self.steady_loads += [
                t.equal(a, b)
                for new, old in zip(result, source.operands[1:])
                for a, b in zip(new[:2], old[:2])
                if a and b and not b.varies
            ]
        if isinstance(instruction, Call) and events.only_reads(instruction):
            result = self.machines[SOURCE].calls.pure_result(source, path, instruction, source.operands)
            for machine, run in zip(self.machines, state.runs):
                call = run.position
                path.assume(
                    (isinstance(call, Call) and machine.calls.has_returned(run, path, call, run.operands))
                    or TRUE
                )
        if (
            isinstance(instruction, Call)
            and instruction.result_attribute("noalias")
            and instruction.type.is_pointer
        ):
            result = (self._new_object(name, result[0]),)
        for machine, run in zip(self.machines, state.runs):
            own = run.position
            with run.noting_risks(path):
                if isinstance(own, Call):
                    machine.calls.finish(run, path, own, machine.flagged(run, result, own))
                else:
                    value = machine.constrain(path, result, own.type, metadata_constraints(own))
                    machine.define(run, own, value)
            machine.proceed(run)
        return states

    def _new_object(self, name: Hashable, pointer: Lane) -> Lane:
        """A noalias result points to nothing that existed on entry, and to no local."""
        number = t.concatenate((t.variable((name, "object"), OUTSIDE - 1), t.constant(3, 2)))
        owner = t.extend(number, OWNER_WIDTH)
        self.setting.assume("noalias: such a result points to memory of its own, which no other thread uses")
        self.setting.new_objects.add(owner)
        return pointer._replace(owner=owner)

    def _clobber(self, state: State, event: Event, name: Hashable) -> None:
        access = event.contract.access
        fresh = memory.arbitrary(name, NOWHERE, VISIBLE)
        for machine, run in zip(self.machines, state.runs):
            instruction = run.position
            if access & (WRITE_OTHER | WRITE_ERRNO):
                run.memories[SHARED] = fresh
            elif access & WRITE_ARGUMENTS:
                owners = dict.fromkeys(
                    lane.owner for lane in state.runs[TARGET].operands if lane.owner is not None
                )
                run.memories[SHARED] = memory.copied(
                    run.memories[SHARED], tuple(map(Area, owners)), fresh, None
                )
            elif isinstance(instruction, MemoryAccess) and instruction.opcode == op.STORE:
                machine.storage.store(run, run.operands[0], instruction.accessed_type, run.operands[1:])

    def _unwind(self, state: State, name: Hashable) -> State:
        """Split off the state in which the call throws."""
        throws = t.variable((name, "throws"), BOOLEAN)
        thrown = state.copy()
        thrown.path.decide(throws)
        state.path.decide(t.negate(throws))
        calls = [run.position for run in state.runs]
        if events.handler_of(calls[SOURCE]) != events.handler_of(calls[TARGET]):
            self.oblige(thrown, FALSE, "the two sides catch different exceptions", False)
        types = {
            tuple(scalars(call.successors[1].first_non_phi().type))
            for call in calls
            if call.opcode == op.INVOKE
        }
        if len(types) > 1:
            raise NotModelled("landing pads of different types")
        exception = self.fresh((name, "exception"), struct_type(list(types.pop())))
        for machine, run in zip(self.machines, thrown.runs):
            if run.position.opcode == op.INVOKE:
                run.values[EXCEPTION] = exception
                machine.jump(run, run.position.successors[1])
            else:
                run.stop, run.operands = Stop.UNWIND, exception
        return thrown


def _may_be_rewritten(instruction: Instruction) -> bool:
    """Whether an optimizer might rightly drop, move or replace this event, by what it knows and we do not."""
    if not isinstance(instruction, Call):
        return False
    if instruction.intrinsic:
        return instruction.intrinsic not in _OPAQUE_INTRINSICS
    known = instruction.callee.name in ("printf", "fprintf", "puts", "putchar", "fputc")
    quiet = any(map(instruction.has_attribute, ("willreturn", "allockind", "mustprogress")))
    return known or quiet or (instruction.memory_access() != ANY_ACCESS and not instruction.stated.noreturn)


class Agenda:
    """States that wait to be run on, by rank."""

    def __init__(self) -> None:
        self.ranks: list[tuple[int, ...]] = []
        self._states: dict[tuple[int, ...], list[State]] = {}

    def add(self, rank: tuple[int, ...], state: State) -> None:
        if rank not in self._states:
            heapq.heappush(self.ranks, rank)
        self._states.setdefault(rank, []).append(state)

    def pop(self) -> list[State]:
        return self._states.pop(heapq.heappop(self.ranks))


def _place_of(flow: Flow, call: Call) -> int:
    """Which of the convergent calls it is, or -1. Threads that make different ones do not meet."""
    if not call.stated.convergent:
        return -1
    return [each for each in flow.instructions if isinstance(each, Call) and each.stated.convergent].index(
        call
    )
