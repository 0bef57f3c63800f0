"""What every pipeline must do to every module: end, leave valid IR that prints and reads back, and refine."""

from __future__ import annotations

import re
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from midend.interpret.code import Program
from midend.interpret.refinement import Baseline
from midend.pipeline.manager import Observer, Run, run_pipeline
from midend.pipeline.observers import VerifyAnalyses, VerifyEach, unified_diff
from midend.text.printer import print_module
from midend.text.reader import parse_module
from midend.verify.verifier import verify_module

# Generated modules take milliseconds, so a pipeline that needs this many seconds of CPU time does not end.
PATIENCE = 5.0
TRIALS = 15

HANG = "hang"
CRASH = "crash"
ROUND_TRIP = "round trip"
MISCOMPILE = "miscompile"


@dataclass
class Failure:
    kind: str
    pipeline: str
    problem: str
    module: str
    # The seed of the inputs.
    seed: int
    output: str = ""

    def as_test(self) -> str:
        """The module, with comments that say how to run it and what goes wrong."""
        lines = [f"midend-opt -passes='{self.pipeline}' -verify-each -verify-analyses -S"]
        lines += f"{self.kind}: {self.problem}".splitlines()
        body = self.output[self.output.find("\ndefine") :].rstrip()
        after = (
            "".join(f"; {line}\n" for line in ["", "It becomes:", *body.splitlines()]) if self.output else ""
        )
        return "".join(f"; {line}\n" for line in lines) + self.module + after


class _OutOfTime(BaseException):
    """Not an `Exception`, so that no pass catches it."""


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def expire(number: int, frame: object) -> None:
        raise _OutOfTime

    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def _bare(text: str) -> str:
    """Without what means nothing: the order of predecessors, and the numbers of metadata, where equal nodes
    merge."""
    lines = re.sub(r" +; preds = .*|(?<=!)\d+", "", text).splitlines(True)
    nodes = {line for line in lines if line.startswith("! =")}
    return "".join([line for line in lines if line not in nodes] + sorted(nodes))


def _explain(error: BaseException) -> str:
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)[-4:]
    places = [f"  {Path(frame.filename).name}:{frame.lineno}, in {frame.name}" for frame in frames]
    return "\n".join([str(error) or type(error).__name__, *places])


class _Edits(Observer):
    """The passes that have changed something themselves."""

    def __init__(self) -> None:
        self.names: set[str] = set()

    def after(self, run: Run) -> None:
        if run.changed():
            self.names.add(run.name)


class Subject:
    """One module, on which any number of pipelines are tried."""

    def __init__(self, text: str, seed: int, patience: float = PATIENCE) -> None:
        self.text = text
        self.seed = seed
        self.patience = patience
        self._module = module = parse_module(text)
        verify_module(module)
        # Outputs that are known to be right.
        self._good = {print_module(module)}
        self.changes = 0
        self.edits = _Edits()

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline(Program(self._module), range(self.seed, self.seed + TRIALS))

    def check(self, pipeline: str) -> Failure | None:
        module = parse_module(self.text)
        try:
            with _time_limit(self.patience):
                run_pipeline(module, pipeline, [VerifyEach(), VerifyAnalyses(), self.edits])
                output = print_module(module)
                if output in self._good:
                    return None
                verify_module(module)
        except _OutOfTime as error:
            return Failure(HANG, pipeline, _explain(error), self.text, self.seed)
        except Exception as error:
            return Failure(CRASH, pipeline, _explain(error), self.text, self.seed)
        self.changes += 1
        try:
            problem = unified_diff(_bare(output), _bare(print_module(parse_module(output))))
        except Exception as error:
            problem = _explain(error)
        if problem:
            return Failure(ROUND_TRIP, pipeline, problem, self.text, self.seed, output)
        mismatch = self.baseline.check(Program(module))
        if mismatch is not None:
            return Failure(MISCOMPILE, pipeline, str(mismatch), self.text, self.seed, output)
        self._good.add(output)
        return None
