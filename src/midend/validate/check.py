"""Decides whether one function refines another.

Three methods take turns. `induction` proves, for any number of iterations and at any size, and `nests` does where
trips change their order. `unrolling` is exact, so it finds counterexamples, and it proves what has only short loops.
"""

import time
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Final

from midend.ir.constants import ConstantInt
from midend.ir.flags import NSZ
from midend.ir.function import Function
from midend.ir.instructions import MemoryAccess
from midend.ir.types import element_count
from midend.support.errors import MidendError
from midend.validate.contracts import attribute_constraints
from midend.validate.expansion import expanded, without_idle_calls
from midend.validate.fills import with_fills_summed
from midend.validate.floats import OPAQUE_FLOATS
from midend.validate.flow import Flow
from midend.validate.induction import Induction
from midend.validate.isolation import Search
from midend.validate.lanes import NotModelled
from midend.validate.loop_body import exit_tests, exiting_blocks
from midend.validate.mode import Mode
from midend.validate.prover import OutOfTime, Prover
from midend.validate.result import Result, Verdict
from midend.validate.scopes import binds_scopes_to_trips
from midend.validate.setting import Setting, changes_copies
from midend.validate.solver import Solver, load_first_solver
from midend.validate.unrolling import Undecided, Unrolling
from midend.validate.witness import explain

__all__ = ["DEFAULT_TIMEOUT", "Checking", "Result", "check_functions"]

DEFAULT_TIMEOUT: Final = 10.0
_VACUOUS: Final = (
    "the source reaches no exit and no event without undefined behaviour, so anything refines it"
)
_TIME_LIMIT: Final = "the time limit"
# Up to this many instructions, the exact encoding goes first.
_SMALL: Final = 40
# Beyond this many iterations, undef arguments are tried only to complete a proof.
_UNDEF_BOUND: Final = 2
_BOUNDS: Final = (1, 2, 4, 8, 16, 32, 64, 128)


def check_functions(
    source: Function, target: Function, timeout: float = DEFAULT_TIMEOUT, assume_copies: bool = False
) -> Result:
    """Whether `target` refines `source`, within `timeout` seconds. They may be in different modules.

    With `assume_copies`, a rewrite that is right only if integer copies keep provenance and spread no poison is
    accepted, and the result says so.
    """
    return Checking(source, target, timeout, assume_copies).result()


class Checking:
    """`check_functions`, while this process goes on."""

    def __init__(self, source: Function, target: Function, timeout: float, assume_copies: bool) -> None:
        for function in (source, target):
            if function.is_declaration:
                raise MidendError(f"{function.label()} has no body to check")
        if not timeout > 0:
            raise MidendError(f"the time limit must be positive, not {timeout}")
        load_first_solver()
        end = time.monotonic() + timeout
        self._name = source.name
        self.search = Search(lambda: _findings(source, target, end, assume_copies), timeout)

    def result(self) -> Result:
        finding = self.search.last_finding()
        is_late = time.monotonic() >= self.search.end
        return finding or Result(
            self._name, Verdict.UNKNOWN, _TIME_LIMIT if is_late else "the solver stopped"
        )


def proves(source: Function, target: Function, timeout: float) -> bool:
    """Only the attempt at a proof, in this process. It serves to hunt for false ones."""
    return _Check(Setting(source, target, False), Solver(), time.monotonic() + timeout).prove(1.0)


def _findings(source: Function, target: Function, end: float, assume_copies: bool) -> Iterator[Result]:
    """Better and better results. The last that arrives in time counts."""
    solver = Solver()
    try:
        lean = without_idle_calls(target)
        written_out = expanded(source, lean)
        if written_out is not None:
            yield Result(source.name, Verdict.UNKNOWN, _TIME_LIMIT)
            with suppress(NotModelled):
                setting = Setting(written_out, lean, False)
                setting.note_stack(source)
                check = _Check(setting, solver, end)
                if check.prove(0.6):
                    yield check.proof()
                    return
        setting = Setting(source, target, False)
        strict = _Check(setting, solver, end)
        if not (assume_copies and changes_copies(setting)):
            yield from strict.run()
        # A strict counterexample may rest on the very thing that is to be assumed, so none is sought.
        elif strict.prove(0.7):
            yield strict.proof()
        else:
            yield from _Check(Setting(source, target, True), solver, end).run(not strict.ran_out)
    except NotModelled as what:
        yield Result(source.name, Verdict.UNKNOWN, f"not modelled: {what}")
    except (RecursionError, MemoryError):
        yield Result(source.name, Verdict.UNKNOWN, "the functions are too large")
    except Exception as error:
        yield Result(source.name, Verdict.UNKNOWN, f"internal error: {error!r} at {_place(error)}")


def _place(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{frame.name}:{frame.lineno}"


def _counters(flow: Flow) -> Counter[object]:
    """What a pass that rewrites induction variables is sure to change."""
    features: Counter[object] = Counter()
    for cycle in flow.cycles.values():
        for phi in flow.phis[cycle.header]:
            steps = [each.operands[-1] for each in phi.operands if each.operands[:1] == [phi]]
            features.update(
                (phi.type.text, step.value if isinstance(step, ConstantInt) else None) for step in steps
            )
        features.update(test.predicate for test in exit_tests(cycle))
    return features


def _accesses(flow: Flow) -> int:
    return sum([isinstance(each, MemoryAccess) for each in flow.instructions])


def _makes_several_trips(source: Flow, target: Flow) -> bool:
    """Whether some loop of the target touches more elements in a trip than any of the source does, or has new lanes."""

    def widest(flow: Flow) -> int:
        accesses = [
            [each for each in cycle.instructions if isinstance(each, MemoryAccess)]
            for cycle in flow.cycles.values()
            if not any(inner.parent is cycle for inner in flow.cycles.values())
        ]
        return max(
            [sum([element_count(each.accessed_type) or 1 for each in own]) for own in accesses], default=0
        )

    def has_lanes(flow: Flow) -> bool:
        return any(phi.type.is_vector for header in flow.cycles for phi in flow.phis[header])

    return widest(target) >= 1.5 * widest(source) > 0 or (has_lanes(target) and not has_lanes(source))


def _drops_exits(source: Flow, target: Flow) -> bool:
    """Whether some loop of the target has fewer ways out than any of the source."""

    def fewest(flow: Flow) -> int:
        return min([len(list(exiting_blocks(cycle))) for cycle in flow.cycles.values()])

    return fewest(target) < fewest(source)


class _Check:
    def __init__(self, setting: Setting, solver: Solver, end: float) -> None:
        self._setting = setting
        self._solver = solver
        self._end = end
        self._name = setting.source.function.name
        self._has_loops = bool(setting.source.cycles or setting.target.cycles)
        self._is_small = (
            not self._has_loops
            and len(setting.source.instructions) + len(setting.target.instructions) <= _SMALL
        )
        # Why there is no proof so far.
        self.reason = _TIME_LIMIT
        self.ran_out = False
        self._by_induction = False
        self._is_vacuous = False

    def _prover(self, share: float) -> Prover:
        now = time.monotonic()
        return Prover(self._setting.objects, self._solver, now + (self._end - now) * share)

    def run(self, inducts: bool = True) -> Iterator[Result]:
        if self._is_small:
            result = list(self._unroll(0.7))[-1]
            yield result
            if result.verdict == Verdict.UNKNOWN and self._induct(1):
                yield self.proof()
        elif inducts and self._induct(0.8):
            yield self.proof()
        else:
            result = Result(self._name, Verdict.UNKNOWN, self.reason)
            yield result
            if self._has_loops:
                from midend.validate.replay import Runs

                # Runs are cheap, and reach what no bound does.
                runs = Runs(self._setting)
                refuted = runs.refute(time.monotonic() + (self._end - time.monotonic()) * 0.4)
                if refuted is not None:
                    yield refuted
                    return
                self.reason += runs.coverage()
                yield Result(self._name, Verdict.UNKNOWN, self.reason)
                for result in self._with_fills_summed():
                    yield result
                    return
            yield from self._unroll(0.95)

    def _with_fills_summed(self) -> list[Result]:
        """A counterexample, or none."""
        summed = with_fills_summed(self._setting.source.function)
        if summed is None:
            return []
        setting = Setting(summed, self._setting.target.function, self._setting.whole_copies)
        return [
            each for each in _Check(setting, self._solver, self._end)._unroll(0.4) if each.counterexample
        ][:1]

    def prove(self, share: float) -> bool:
        if self._is_small:
            return list(self._unroll(share))[-1].verdict == Verdict.PROVED
        return self._induct(share)

    def proof(self) -> Result:
        return Result(
            self._name, Verdict.PROVED, _VACUOUS if self._is_vacuous else "", 0, self._assumptions()
        )

    def _assumptions(self) -> list[str]:
        instructions = self._setting.target.instructions
        found = list(self._setting.assumptions)
        if self._setting.target_reads:
            found.append(
                "no outside undef: what callers and callees leave in memory or return may be poison, but not undef"
            )
        is_opaque = not OPAQUE_FLOATS.isdisjoint(self._setting.approximations)
        if (self._by_induction or is_opaque) and any(each.type.scalar.is_float for each in instructions):
            found.append(
                "repeatable floats: on the same operands, an operation gives the same NaN or zero, and fuses alike"
            )
        return found

    def _modes(self) -> list[Mode]:
        source, target = self._setting.source, self._setting.target
        modes = [Mode()]
        if self._has_loops:
            mine, theirs = _counters(source), _counters(target)
            rewrites_counters = mine != theirs and any(isinstance(feature, tuple) for feature in mine)
            modes.insert(0 if rewrites_counters else 1, Mode(counts=True))
            may_pace = source.cycles and not binds_scopes_to_trips(source, target)
            if may_pace and _makes_several_trips(source, target):
                modes.insert(0, Mode(counts=True, paces=True, rewinds=_drops_exits(source, target)))
            elif source.cycles and not target.cycles:
                modes.sort(key=lambda mode: not mode.counts)
            elif len(source.cycles) == len(target.cycles) and _accesses(target) > _accesses(source):
                modes += [Mode(counts=True, lead=lead) for lead in (1, 2)]
        if any(each.get_metadata("tbaa") for each in source.instructions):
            modes.append(replace(modes[0], type_tags=False))
        if any(each.flags & NSZ for each in source.instructions):
            modes.insert(1, replace(modes[0], repeats_zeros=True))
        return modes

    def _induct(self, share: float) -> bool:
        end = time.monotonic() + (self._end - time.monotonic()) * share
        mine, theirs = self._setting.source.cycles, self._setting.target.cycles
        # The proof for nests soon gives up on what is none, whereas pairing trips may take all the time.
        if len(mine) != len(theirs) or any(cycle.parent for cycle in mine.values()):
            nest_share = 0.3 if len(mine) == len(theirs) else 0.9
            self._by_induction = self._reorders(end, nest_share) or self._pairs_trips(end)
        else:
            self._by_induction = self._pairs_trips(end) or self._reorders(end, 1.0)
        return self._by_induction

    def _reorders(self, end: float, share: float) -> bool:
        if self._setting.source.cycles and self._setting.target.cycles:
            from midend.validate.nests.proof import nest_failure

            with suppress(NotModelled, OutOfTime):
                return not nest_failure(self._setting, end - (end - time.monotonic()) * (1 - share))
        return False

    def _pairs_trips(self, end: float) -> bool:
        modes = self._modes()
        for mode in modes:
            now = time.monotonic()
            prover = Prover(
                self._setting.objects,
                self._solver,
                end if mode is modes[-1] else now + (end - now) * (0.95 if mode.paces else 0.7),
            )
            try:
                induction = Induction(self._setting, mode, prover)
                failure = induction.failure()
                self._is_vacuous = not failure and induction.is_vacuous()
            except OutOfTime:
                self.ran_out |= mode is modes[0]
                continue
            except NotModelled as what:
                self.reason = f"not modelled: {what}"
                return False
            if not failure:
                return True
            if mode is modes[0]:
                self.reason = f"could not rule out that {failure}"
        return False

    def _unroll(self, share: float) -> Iterator[Result]:
        """Ever higher bounds, until there is an answer or the next bound would take too long."""
        prover = self._prover(share)
        arguments = self._setting.source.function.arguments
        may_be_undef = any(not attribute_constraints(each.attributes).is_defined for each in arguments)
        is_bounded = False
        try:
            for bound in _BOUNDS:
                started = time.monotonic()
                # Undef arguments are dear and most faults show without them, so they come second.
                for undef_arguments in (False, True) if may_be_undef else (False,):
                    unrolling = Unrolling(self._setting, Mode(True, undef_arguments), prover, bound)
                    witness = unrolling.search()
                    if witness is not None:
                        result = explain(unrolling, witness)
                        if result.counterexample or not is_bounded:
                            yield result
                        return
                    is_complete = unrolling.is_exhaustive()
                    if not is_complete and not undef_arguments:
                        is_bounded = True
                        assumptions = self._assumptions() + ["no argument is undef"] * may_be_undef
                        yield Result(self._name, Verdict.BOUNDED, self.reason, bound, assumptions)
                    if not is_complete and bound > _UNDEF_BOUND:
                        break
                if is_complete:
                    self._is_vacuous = unrolling.is_vacuous()
                    yield self.proof()
                    return
                if bound > _UNDEF_BOUND and time.monotonic() - started > prover.time_left() / 10:
                    return
        except (OutOfTime, Undecided) as why:
            if not is_bounded:
                yield Result(
                    self._name, Verdict.UNKNOWN, self.reason if self._has_loops else str(why) or _TIME_LIMIT
                )
