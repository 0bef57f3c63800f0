"""Refinement by running: where the source has no undefined behaviour, the target has none, and shows nothing new.

Both modules run the same scenarios in the same `Environment`. The source runs generously (see `lanes`), so it
shows all that it could, while the target does only what it really can. If they differ and the source made
choices, all its other choices are tried. A mismatch is therefore a real one. A trial is *undecided* if the
source has too many choices, runs too long, or may depend on where its objects lie.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, final

from midend.interpret.choosers import Chooser, ReplayChooser, SeededChooser, choose_zero
from midend.interpret.code import Program
from midend.interpret.environment import Environment, promises_progress
from midend.interpret.inputs import SHARED_BUFFERS, BufferOffset, Scenario
from midend.interpret.machine import Limits, Machine
from midend.interpret.observations import Event, difference
from midend.interpret.running import supply
from midend.interpret.stops import Aborted, EndlessLoop, Exit, RunError, UndefinedBehaviour, Unwind
from midend.interpret.values import Pointer
from midend.ir.function import Function
from midend.ir.module import Module
from midend.support.errors import MidendError

# How a run ends.
FINISHED: Final = "finishes"
UNDEFINED: Final = "has undefined behaviour"
ENDLESS: Final = "never ends"
CUT_SHORT: Final = "is cut short"

_SOURCE_STEPS: Final = 2500
_MOST_SOURCE_RUNS: Final = 300
_MEMORY: Final = 1 << 24


@final
class Behaviour:
    """One run of a scenario."""

    def __init__(
        self, program: Program, scenario: Scenario, chooser: Chooser, steps: int, generous: bool
    ) -> None:
        machine = Machine(program, chooser, Limits(steps, 200, _MEMORY), generous)
        machine.interposes = scenario.seed % 2 == 1
        self.ending = FINISHED
        self.error: RunError | None = None
        self.events: list[Event] = []
        self.calls_done = 0
        try:
            self._run(machine, scenario)
        except Exit as request:
            self.events.append(Event(f"an exit with status {request.status}"))
        except Aborted:
            self.events.append(Event("an abort"))
        except RunError as error:
            self.error = error
            self.ending = UNDEFINED if isinstance(error, UndefinedBehaviour) else CUT_SHORT
            if isinstance(error, EndlessLoop):
                self.ending = UNDEFINED if _must_end(machine) else ENDLESS
        self.output = bytes(machine.library.state.printed[1] + machine.library.state.printed[2])
        self.steps = machine.steps
        self.made_choices = machine.lanes.choices_made > 0
        self.observed_address = machine.memory.address_observed

    def _run(self, machine: Machine, scenario: Scenario) -> None:
        buffers = [supply(machine, contents) for contents in scenario.contents]
        objects = [machine.memory.target_of(pointer) for pointer in buffers]
        world = Environment(machine, scenario.seed, objects[:SHARED_BUFFERS], objects[SHARED_BUFFERS:])
        self.events = world.events
        for name, arguments in scenario.calls:
            function = machine.module.functions[name]
            try:
                result = machine.call(function, [_placed(argument, buffers) for argument in arguments])
                world.note_ending(f"the return from {function.label()}", result)
            except Unwind:
                world.note_ending(f"an exception out of {function.label()}", None)
            self.calls_done += 1


def _placed(argument: object, buffers: list[Pointer]) -> object:
    if isinstance(argument, list):
        return [_placed(member, buffers) for member in argument]
    return buffers[argument.buffer].plus(argument.offset) if isinstance(argument, BufferOffset) else argument


def _must_end(machine: Machine) -> bool:
    if machine.lanes.generous:
        return promises_progress(machine)
    return any(frame.code.function.stated.willreturn for frame in machine.frames)


def _compare(source: Behaviour, target: Behaviour) -> str:
    """What the target does that this run of the source, which is decided, does not allow."""
    for index in range(min(len(source.events), len(target.events))):
        expected = source.events[index]
        seen = target.events[index]
        if expected.title != seen.title:
            return f"event {index + 1} was {expected.title}, and is now {seen.title}"
        for name, part in expected.parts.items():
            found = difference(part, seen.parts[name]) if name in seen.parts else ""
            if found:
                return f"in {expected.title} (event {index + 1}), {name} differs: {found}"
    if target.ending != source.ending and not (source.ending == ENDLESS and target.ending == CUT_SHORT):
        reason = "" if target.error is None else f": {target.error}".replace(": undefined behaviour", "", 1)
        return f"the source {source.ending}, but the target {target.ending}{reason}"
    if len(source.events) != len(target.events):
        return f"there were {len(source.events)} events, and now there are {len(target.events)}"
    if source.output != target.output:
        return f"the output was {source.output!r}, and is now {target.output!r}"
    return ""


@final
class Mismatch:
    def __init__(self, scenario: Scenario, problem: str, is_certain: bool = True) -> None:
        # It is not if the target only ran out of steps, or met something that the interpreter lacks.
        self.is_certain = is_certain
        self.scenario = scenario
        self.problem = problem

    def __str__(self) -> str:
        return f"on {self.scenario.describe()}: {self.problem}"


def entry_points(module: Module) -> list[Function]:
    """The functions that another module could call, and that no pass may therefore remove."""
    return [function for function in module.definitions() if not function.is_discardable]


@final
class Baseline:
    """A source module with its runs on random scenarios, to hold any number of targets against.

    `functions` are those to call, by default the entry points. The module must not change while this is in
    use.
    """

    def __init__(
        self,
        source: Program,
        seeds: Iterable[int],
        functions: list[Function] | None = None,
        steps: int = _SOURCE_STEPS,
    ) -> None:
        self._source = source
        self._steps = steps
        self._functions = entry_points(source.module) if functions is None else functions
        self.runs: list[tuple[Scenario, Behaviour]] = []
        # A second round sees what the first has left in the module's own variables.
        has_state = any(each.is_local and not each.is_constant for each in source.module.variables.values())
        called = self._functions * (2 if has_state else 1)
        for seed in seeds:
            turn = seed % max(len(called), 1)
            self.add(Scenario(seed, called[turn:] + called[:turn]))

    def add(self, scenario: Scenario) -> None:
        """Run the source on one more scenario, and keep the run if it is defined and decided."""
        behaviour = self._run_source(scenario, choose_zero)
        if behaviour.ending in (UNDEFINED, CUT_SHORT) and behaviour.calls_done:
            del scenario.calls[behaviour.calls_done :]
            behaviour = self._run_source(scenario, choose_zero)
        if behaviour.ending not in (UNDEFINED, CUT_SHORT) and not behaviour.observed_address:
            self.runs.append((scenario, behaviour))

    def _run_source(self, scenario: Scenario, chooser: Chooser) -> Behaviour:
        return Behaviour(self._source, scenario, chooser, self._steps, True)

    def check(self, target: Program) -> Mismatch | None:
        for function in self._functions:
            twin = target.module.functions.get(function.name)
            if twin is None or twin.is_declaration or str(twin.signature) != str(function.signature):
                return Mismatch(Scenario(0, [function]), f"{function.label()} is gone, or has another type")
        for function in self._source.module.definitions():
            twin = target.module.functions.get(function.name)
            if function.linkage == "available_externally" and twin is not None and twin.is_declaration:
                target.replacements[twin] = function
        for scenario, expected in self.runs:
            seen = Behaviour(
                target, scenario, SeededChooser(scenario.seed), 20 * expected.steps + 5000, False
            )
            problem = _compare(expected, seen)
            if problem and not (expected.made_choices and self._may_allow(scenario, seen)):
                return Mismatch(scenario, problem, seen.ending != CUT_SHORT)
        return None

    def _may_allow(self, scenario: Scenario, seen: Behaviour) -> bool:
        """Whether some choices of the source allow this behaviour, or there are too many to tell."""
        chooser = ReplayChooser()
        for _ in range(_MOST_SOURCE_RUNS):
            behaviour = self._run_source(scenario, chooser)
            if behaviour.ending in (UNDEFINED, CUT_SHORT) or behaviour.observed_address:
                return True
            if not _compare(behaviour, seen) or chooser.breadth() > _MOST_SOURCE_RUNS:
                return True
            if not chooser.advance():
                return False
        return True


def find_mismatch(before: Function, after: Function, seed: int = 0, trials: int = 50) -> Mismatch | None:
    """Run two versions of a function on random inputs. They may be of different modules, or one a
    `Snapshot`."""
    if before.is_declaration or after.is_declaration:
        raise MidendError("both functions need a body")
    original = before.module.functions[before.name]
    source = Program(before.module, {original: before})
    twin = after.module.functions.get(before.name)
    if twin is None:
        raise MidendError(f"the module of {after.label()} has no function {before.label()}")
    baseline = Baseline(source, range(seed * trials, (seed + 1) * trials), [original])
    return baseline.check(Program(after.module, {twin: after}))
