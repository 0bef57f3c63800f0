"""Finding the step at fault, and telling whether an input still shows its fault."""

from __future__ import annotations

import argparse
import os
import shlex
import signal
import subprocess
import sys
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from midend.cli.blame.trials import Optimizer, Step, Trial
from midend.interpret.machine import Limits
from midend.interpret.running import run
from midend.interpret.stops import UndefinedBehaviour
from midend.support.errors import MidendError
from midend.support.output import write_bytes
from midend.text.printer import print_function
from midend.text.reader import parse_module
from midend.validate.check import check_functions
from midend.validate.result import Result

CRASHES, HANGS, MISCOMPILES, FAILS_TEST = "crashes", "hangs", "miscompiles", "makes the test fail"
CHANGES_MAIN = "changes what main does"
_STEPS = 20_000_000


@dataclass(frozen=True)
class Fault:
    kind: str
    step: Step
    status: int = 0


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _behaviour(text: str, is_source: bool) -> str | None:
    """What main prints and returns; None if that is not known, or the source is undefined."""
    try:
        module = parse_module(text)
        result = run(module, module.functions["main"], [], limits=Limits(steps=_STEPS))
    except (KeyError, MidendError) as error:
        return str(error) if isinstance(error, UndefinedBehaviour) and not is_source else None
    return f"it prints {result.output!r} and gives {result.value if result.exit_status is None else result.exit_status}"


class Search:
    def __init__(self, optimizer: Optimizer, options: argparse.Namespace) -> None:
        self.optimizer = optimizer
        self.pipeline: str = options.passes
        self.timeout: float = options.timeout
        self.proof_timeout: float = options.validate_timeout
        self.command: str | None = options.test
        # What went wrong, in the last trial that did.
        self.details = ""

    def after(self, text: str, count: int) -> str:
        return self.optimizer.run(text, self.pipeline, self.timeout, count).output

    def find(self, text: str) -> Fault | None:
        whole = self.optimizer.run(text, self.pipeline, self.timeout)
        if whole.status:
            if not whole.steps or not self.after(text, 0):
                raise MidendError(f"the optimizer fails whether or not it runs a pass:\n{whole.messages}")
            self.details = whole.messages
            return Fault(HANGS if whole.hung else CRASHES, whole.steps[-1], whole.status)
        if self.command is not None:
            return self._find_failing_test(text, whole)
        say(f"None of the {len(whole.steps)} steps crashes or hangs; validating them.")
        return self._find_invalid(text, whole) or self._find_changed_main(text, whole)

    def _find_changed_main(self, text: str, whole: Trial) -> Fault | None:
        expected = _behaviour(text, True)
        if expected is None or _behaviour(whole.output, False) in (None, expected):
            say(
                "main does the same afterwards."
                if expected
                else "There is no main that the interpreter can run."
            )
            return None

        def is_wrong(step: Step) -> bool:
            return _behaviour(self.after(text, step.number), False) not in (None, expected)

        return Fault(
            CHANGES_MAIN, whole.steps[bisect_left(whole.steps, True, 0, len(whole.steps) - 1, key=is_wrong)]
        )

    def _find_invalid(self, text: str, whole: Trial) -> Fault | None:
        if self.optimizer.program is not None:
            return self._find_refuted(text, whole)
        checked = self.optimizer.run(
            text, self.pipeline, 0, -1, ("-validate", f"-validate-timeout={self.proof_timeout}")
        )
        self.details = checked.messages
        return Fault(MISCOMPILES, checked.steps[-1]) if checked.status else None

    def _find_failing_test(self, text: str, whole: Trial) -> Fault | None:
        if self.test_passes(whole.output):
            return None
        if not self.test_passes(self.after(text, 0)):
            raise MidendError(f"the test fails before any pass has run:\n{self.details}")
        last = len(whole.steps) - 1
        index = bisect_left(
            whole.steps, True, 0, last, key=lambda step: not self.test_passes(self.after(text, step.number))
        )
        return Fault(FAILS_TEST, whole.steps[index])

    def _find_refuted(self, text: str, whole: Trial) -> Fault | None:
        start, before = 0, text
        while start < len(whole.steps) and (
            names := [each.name for each in self.refuted(before, whole.output)]
        ):

            def is_wrong(step: Step, before: str = before, names: list[str] = names) -> bool:
                return any(self.refuted(before, self.after(text, step.number), names))

            index = bisect_left(whole.steps, True, start, len(whole.steps) - 1, key=is_wrong)
            if whole.steps[index].function:
                return Fault(MISCOMPILES, whole.steps[index])
            # What a pass over several functions does may rest on the others, so go on from its result.
            start, before = index + 1, self.after(text, whole.steps[index].number)
        return None

    def refuted(self, before: str, after: str, names: list[str] | None = None) -> Iterator[Result]:
        targets = {each.name: each for each in parse_module(after, "<output>").definitions()}
        for source in parse_module(before).definitions():
            target = targets.get(source.name)
            if (
                target is None
                or (names and source.name not in names)
                or target.signature.text != source.signature.text
            ):
                continue
            if print_function(source) != print_function(target):
                result = check_functions(source, target, self.proof_timeout, True)
                if result.verdict == "counterexample":
                    self.details = result.describe()
                    yield result

    def test_on(self, path: str) -> str:
        assert self.command is not None
        return self.command.replace("{}", path) if "{}" in self.command else f"{self.command} {path}"

    def test_passes(self, text: str) -> bool:
        path = os.path.join(self.optimizer.folder, "tested.ll")
        write_bytes(path, text.encode("utf-8", "surrogateescape"))
        with subprocess.Popen(
            self.test_on(shlex.quote(path)),
            shell=True,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as test:
            try:
                printed = test.communicate(timeout=self.timeout)[0].decode(errors="replace")
            except subprocess.TimeoutExpired:
                printed = "the test ran out of time"
            finally:
                if test.returncode is None:
                    os.killpg(test.pid, signal.SIGKILL)
        if test.returncode:
            self.details = printed
        return test.returncode == 0

    def shows(self, fault: Fault, text: str, pipeline: str, seconds: float) -> bool:
        trial = self.optimizer.run(text, pipeline, seconds)
        if fault.kind in (CRASHES, HANGS):
            same_pass = bool(trial.steps) and trial.steps[-1].pass_name == fault.step.pass_name
            if same_pass and trial.status == fault.status:
                self.details = trial.messages
                return True
            return False
        if trial.status:
            return False
        if fault.kind == CHANGES_MAIN:
            expected = _behaviour(text, True)
            found = expected and _behaviour(trial.output, False)
            self.details = (
                f"before: {expected}\nafter: {found}" if found not in (None, expected) else self.details
            )
            return found not in (None, expected)
        if fault.kind == FAILS_TEST:
            # Else the shrinking itself could be what breaks the test.
            return not self.test_passes(trial.output) and self.test_passes(text)
        return any(self.refuted(text, trial.output, [fault.step.function]))
