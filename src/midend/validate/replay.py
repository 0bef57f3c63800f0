"""Runs both functions in the interpreter: on the inputs of a counterexample, or on random ones to find one."""

import time
from typing import Final

from midend.interpret.choosers import Choice
from midend.interpret.code import Program
from midend.interpret.inputs import Scenario
from midend.interpret.machine import Limits
from midend.interpret.refinement import Baseline
from midend.interpret.running import run
from midend.interpret.stops import UndefinedBehaviour
from midend.interpret.values import Poison
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.function import Function
from midend.support.errors import MidendError
from midend.text.printer import Names
from midend.validate.contracts import claiming_metadata
from midend.validate.result import Counterexample, Result, Verdict
from midend.validate.setting import SPARE_BITS, Setting

_STEPS: Final = 100_000
_TRIALS: Final = 100
_TRIAL_STEPS: Final = 10_000


class _HasAChoice(Exception):
    """The source might do something else, so one run of it shows nothing."""


def _refuse(choice: Choice) -> int:
    raise _HasAChoice


def shows_difference(setting: Setting, arguments: list[object]) -> bool:
    """Whether on these arguments the source has just one behaviour, and the target another."""
    source, target = setting.source.function, setting.target.function
    if any(each.opcode in (op.PTRTOINT, op.PTRTOADDR) for each in setting.source.instructions):
        return False  # The interpreter's addresses are only one choice among many.
    if SPARE_BITS in setting.approximations:
        return False  # LangRef leaves these open, and the interpreter settles them without asking.
    try:
        expected = run(source.module, source, arguments, chooser=_refuse, limits=Limits(steps=_STEPS))
    except (MidendError, _HasAChoice):
        return False
    try:
        found = run(target.module, target, arguments, limits=Limits(steps=_STEPS))
    except MidendError as error:
        return isinstance(error, UndefinedBehaviour)
    if (expected.output, expected.exit_status) != (found.output, found.exit_status):
        return True
    return _differs(expected.value, found.value)


def refute_by_running(setting: Setting, end: float) -> Result | None:
    """A counterexample among random runs, which go round a loop more often than unrolling can."""
    source, target = setting.source.function, setting.target.function
    # The interpreter ignores what metadata promises, and would charge a callee's faults to its caller.
    if claiming_metadata(setting.source.instructions) or SPARE_BITS in setting.approximations:
        return None
    for each in setting.source.instructions + setting.target.instructions:
        if isinstance(each, Call) and not (each.called_function and each.called_function.is_declaration):
            return None
    original, twin = (each.module.functions.get(source.name) for each in (source, target))
    if original is None or twin is None:
        return None
    before, after = Program(source.module, {original: source}), Program(target.module, {twin: target})
    for seed in range(_TRIALS):
        baseline = Baseline(before, [], [original], _TRIAL_STEPS)
        try:
            baseline.add(_scenario(original, seed))
            mismatch = baseline.check(after)
        except MidendError:
            return None
        if mismatch is not None:
            values = mismatch.scenario.calls[0][1]
            names = Names(source)
            inputs = [
                f"{each.type} {names.of(each)} = {value}" for each, value in zip(source.arguments, values)
            ]
            example = Counterexample(inputs, [], [], True)
            return Result(source.name, Verdict.COUNTEREXAMPLE, mismatch.problem, counterexample=example)
        if time.monotonic() > end:
            break
    return None


def _scenario(function: Function, seed: int) -> Scenario:
    """In every other one, some number is a trip count at which a byte has wrapped."""
    scenario = Scenario(seed, [function])
    wide = [each.index for each in function.arguments if each.type.is_int and each.type.width > 9]
    if wide and seed % 2:
        scenario.calls[0][1][wide[seed // 2 % len(wide)]] = 256 + seed
    return scenario


def _differs(expected: object, found: object) -> bool:
    if isinstance(expected, list) and isinstance(found, list):
        return any(map(_differs, expected, found))
    if isinstance(expected, (int, float)) and isinstance(found, (int, float)):
        return repr(expected) != repr(found)
    return isinstance(expected, (int, float)) and isinstance(found, Poison)
