"""The state of one function at one point of its symbolic execution."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Final, NamedTuple

from midend.ir.instruction import Instruction
from midend.ir.value import Value
from midend.validate import memory
from midend.validate import terms as t
from midend.validate.flow import Flow
from midend.validate.knowledge import Path
from midend.validate.lanes import NO_OWNER, Lanes, merge_lanes
from midend.validate.memory import Memory
from midend.validate.terms import Term

# Memories are kept by the number of a private local; this key has everything else.
SHARED: Final = NO_OWNER


class Stop(IntEnum):
    """Why a run cannot go on without the other side."""

    HEADER = 0
    NONE = 1
    STORE = 2
    BRANCH = 3
    EVENT = 4
    # An exception is on its way out of the function, from the call at the position.
    UNWIND = 5
    # It waits while the other side goes through a loop of its own.
    PAUSED = 6


class Alive(NamedTuple):
    """The key, among a run's values, of the bit that says whether a local is in its lifetime."""

    owner: Term


class Met(NamedTuple):
    """The key of a bit for each of `Objects.sharing`: whether it was alive at some start of this local's life."""

    local: Term
    # Tells this key from `Alive`, as tuples compare by content alone.
    kind: str = "met"


class Step(NamedTuple):
    """An entry in the history of a run: a value computed after `earlier`."""

    earlier: "Trace"
    instruction: Instruction
    value: Lanes


class Junction(NamedTuple):
    condition: Term
    then: "Trace"
    otherwise: "Trace"


class Risk(NamedTuple):
    """An instruction that is undefined unless `need` holds. `before` is the history without its own values."""

    earlier: "Trace"
    before: "Trace"
    instruction: Instruction
    need: Term


Trace = Step | Junction | Risk | None


@dataclass
class Run:
    position: Instruction
    values: dict[Hashable, Lanes]
    memories: dict[Term, Memory]
    stop: Stop = Stop.NONE
    # The operands of the instruction that it has stopped at, already checked.
    operands: Lanes = ()
    # How often it has gone round any loop; with an instruction, this names one execution of it.
    laps: int = 0
    # How many choices of each kind it has made, by `freeze` or under `nsz`. Copies of a run share the dict.
    choices: dict[Term, int] = field(default_factory=dict)
    trace: Trace = None
    # How often it has declared a scope that has several instances.
    declarations: int = 0

    def copy(self) -> "Run":
        return replace(self, values=self.values.copy(), memories=self.memories.copy())

    @contextmanager
    def noting_risks(self, path: Path) -> Iterator[None]:
        """Record in the trace what the present instruction adds to the debts."""
        before, instruction, count = self.trace, self.position, len(path.debts)
        yield
        if len(path.debts) > count:
            self.trace = Risk(self.trace, before, instruction, t.all_of(*list(path.debts)[count:]))

    def choose(self, kind: Term) -> int:
        """Count one more choice of this kind, and give its ordinal."""
        self.choices = self.choices | {kind: self.choices.get(kind, 0) + 1}
        return self.choices[kind]


def merge_runs(flow: Flow, guard: Term, first: Run, second: Run) -> Run:
    values: dict[Hashable, Lanes] = {}
    block = first.position.block
    for key, mine in first.values.items():
        theirs = second.values.get(key)
        if theirs is not None and (not isinstance(key, Value) or flow.may_be_read(key, block)):
            values[key] = mine if mine is theirs else merge_lanes(guard, mine, theirs)
    return Run(
        first.position,
        values,
        {key: memory.merged(guard, mine, second.memories[key]) for key, mine in first.memories.items()},
        first.stop,
        merge_lanes(guard, first.operands, second.operands),
        max(first.laps, second.laps),
        {
            key: max(first.choices.get(key, 0), second.choices.get(key, 0))
            for key in first.choices | second.choices
        },
        first.trace if first.trace is second.trace else Junction(guard, first.trace, second.trace),
        max(first.declarations, second.declarations),
    )
