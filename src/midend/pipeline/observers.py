"""Instrumentation of a pipeline: checks, dumps, timing and bisection. All of it writes to standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable

from midend.ir import reporting
from midend.ir.reporting import REPORTS
from midend.pipeline.manager import Observer, Run
from midend.pipeline.table import MODULE, PRINTER
from midend.support.budget import on_exhaustion
from midend.support.errors import MidendError, PassFault
from midend.text.printer import print_function, print_module
from midend.verify.verifier import verify_function, verify_module


class VerifyEach(Observer):
    allows_workers = True

    def after(self, run: Run) -> None:
        try:
            if run.step.kind == MODULE:
                verify_module(run.module)
            for function in run.changed_functions():
                verify_function(function)
        except MidendError as error:
            raise PassFault(f"the pass '{run.name}' left {run.unit} invalid:\n{error}") from error


class VerifyAnalyses(Observer):
    """Holds every cached answer against a fresh one, and demands that every fixed point is reached."""

    allows_workers = True

    def before(self, run: Run) -> None:
        REPORTS.given_up = ""

    def after(self, run: Run) -> None:
        if REPORTS.given_up:
            raise PassFault(f"the pass '{run.name}' gave up on {run.unit}: {REPORTS.given_up}")
        try:
            for function in run.functions:
                for analysis in list(function.analyses.values()):
                    analysis.check()
        except MidendError as error:
            raise PassFault(f"an analysis of {run.unit} is wrong after '{run.name}':\n{error}") from error


class Shown:
    """What a dump holds: with `names`, only the functions so named; with `whole`, always the module."""

    def __init__(self, names: Iterable[str] = (), whole: bool = False) -> None:
        self.names = set(names)
        self.whole = whole

    def covers(self, run: Run) -> bool:
        return not self.names or any(function.name in self.names for function in run.functions)

    def text(self, run: Run) -> str:
        if self.whole or (run.step.kind == MODULE and not self.names):
            return print_module(run.module)
        chosen = [each for each in run.functions if not self.names or each.name in self.names]
        return "\n".join(print_function(function) for function in chosen if not function.erased)


class PrintAround(Observer):
    """Dumps the IR before or after the named passes; `*` names all."""

    def __init__(self, before: list[str], after: list[str], shown: Shown) -> None:
        self.shown = shown
        self.names = {"Before": before, "After": after}

    def before(self, run: Run) -> None:
        self._dump("Before", run)

    def after(self, run: Run) -> None:
        self._dump("After", run)

    def _dump(self, when: str, run: Run) -> None:
        if (run.name in self.names[when] or "*" in self.names[when]) and self.shown.covers(run):
            sys.stderr.write(f"; *** IR Dump {when} {run.name} on {run.unit} ***\n{self.shown.text(run)}")


def unified_diff(before: str, after: str) -> str:
    import difflib

    return "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), "before", "after"))


class PrintChanged(Observer):
    """Dumps what each pass changed. `style` is LLVM's: it may hold `diff` and `quiet`."""

    def __init__(self, style: str, shown: Shown) -> None:
        self.shown = shown
        self.style = style
        self.text = ""
        self.started = "quiet" in style

    def before(self, run: Run) -> None:
        if not self.started:
            self.started = True
            sys.stderr.write(f"*** IR Dump At Start ***\n{print_module(run.module)}")
        self.text = self.shown.text(run)

    def after(self, run: Run) -> None:
        if not self.shown.covers(run):
            return
        text = self.shown.text(run) if run.changed() else self.text
        title = f"*** IR Dump After {run.name} on {run.unit}"
        if text != self.text:
            sys.stderr.write(
                f"{title} ***\n{unified_diff(self.text, text) if 'diff' in self.style else text}"
            )
        elif "quiet" not in self.style:
            sys.stderr.write(f"{title} omitted because no change ***\n")


class Bisect(Observer):
    """Runs only the first `limit` passes, or all if it is negative, and lists them."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.count = 0

    def allows(self, run: Run) -> bool:
        if run.step.kind == PRINTER or run.name == "always-inline":
            return True
        self.count += 1
        allowed = self.limit < 0 or self.count <= self.limit
        verb = "running" if allowed else "NOT running"
        print(f"BISECT: {verb} pass ({self.count}) {run.name} on {run.unit}", file=sys.stderr)
        return allowed


def _banner(title: str) -> str:
    rule = "===" + "-" * 73 + "==="
    return f"{rule}\n{title.center(79).rstrip()}\n{rule}\n"


class TimePasses(Observer):
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.runs: dict[str, int] = {}
        self.changes: dict[str, int] = {}
        self.start = 0.0

    def before(self, run: Run) -> None:
        self.start = time.process_time()

    def after(self, run: Run) -> None:
        self.seconds[run.name] = self.seconds.get(run.name, 0.0) + time.process_time() - self.start
        self.runs[run.name] = self.runs.get(run.name, 0) + 1
        self.changes[run.name] = self.changes.get(run.name, 0) + run.changed()

    def finish(self) -> None:
        total = sum(self.seconds.values())
        lines = [_banner("Pass execution timing report"), "   ---CPU Time---      Runs  Changed  Name"]
        for name, seconds in sorted(self.seconds.items(), key=lambda item: -item[1]):
            share = seconds / total if total else 0
            lines.append(f"{seconds:9.4f} ({share:6.1%}) {self.runs[name]:8} {self.changes[name]:8}  {name}")
        print(*lines, f"{total:9.4f} (100.0%) {'':17}  Total", sep="\n", file=sys.stderr)


class Statistics(Observer):
    allows_workers = True

    def __init__(self) -> None:
        self.counts: dict[tuple[str, str], int] = {}
        REPORTS.statistics = self.counts
        on_exhaustion(reporting.count)

    def hold_reports(self) -> None:
        REPORTS.statistics = {}

    def take_reports(self) -> object:
        held, REPORTS.statistics = REPORTS.statistics, self.counts
        return held

    def add_reports(self, reports: dict[tuple[str, str], int]) -> None:
        for key, count in reports.items():
            self.counts[key] = self.counts.get(key, 0) + count

    def finish(self) -> None:
        REPORTS.statistics = None
        width = max([len(name) for name, _ in self.counts], default=0)
        lines = [f"{count:8} {name:{width}} - {text}" for (name, text), count in sorted(self.counts.items())]
        print(_banner("... Statistics Collected ..."), *lines, sep="\n", file=sys.stderr)
