"""`midend blame`: find the first pass that goes wrong, and shrink its input to a test.

The optimizer is driven through `-opt-bisect-limit`, so LLVM's own can stand in for ours. A crash or a hang belongs
to the last pass that began. A wrong result is found by bisection. The IR just before that pass is then shrunk for
as long as the pass alone goes wrong on it in the same way.
"""

from __future__ import annotations

import argparse
import math
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from midend.cli.files import display_name, read_bytes
from midend.cli.trials import Optimizer, Step, Trial
from midend.ir.module import Module
from midend.pipeline.levels import LEVELS
from midend.support.errors import MidendError
from midend.support.output import write_bytes
from midend.testing.shrinking import shrink
from midend.text.files import module_text
from midend.text.printer import print_function, print_module
from midend.text.reader import parse_module
from midend.validate.check import check_functions
from midend.validate.result import Result
from midend.verify.loading import load_module

CRASHES, HANGS, MISCOMPILES, FAILS_TEST = "crashes", "hangs", "miscompiles", "makes the test fail"
_LOCAL_NAME = re.compile(r'%(?:[-\w$.]+|"[^"]*")')


@dataclass(frozen=True)
class Fault:
    kind: str
    step: Step
    status: int = 0


class _OutOfTime(Exception):
    pass


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class _Search:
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
        _say(f"None of the {len(whole.steps)} steps crashes or hangs; validating them.")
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
        if fault.kind == FAILS_TEST:
            # Else the shrinking itself could be what breaks the test.
            return not self.test_passes(trial.output) and self.test_passes(text)
        return any(self.refuted(text, trial.output, [fault.step.function]))

    def isolate(self, fault: Fault, text: str) -> tuple[str, str]:
        """The least input and pipeline that plainly show the fault."""
        name = fault.step.pass_name
        before = self.after(text, fault.step.number - 1)
        spelled = self.optimizer.run("", self.pipeline, self.timeout, -1, ("-print-pipeline-passes",))
        uses = re.findall(rf"(?<![\w-]){re.escape(name)}<[^<>]*>", spelled.messages + self.pipeline)
        attempts = [(before, each) for each in dict.fromkeys([name, *uses]) if before]
        for source, pipeline in [*attempts, (text, self.pipeline)]:
            for candidate in dict.fromkeys([_extracted(source, fault.step.function), source]):
                if self.shows(fault, candidate, pipeline, self.timeout):
                    return candidate, pipeline
        raise MidendError("the fault does not show a second time, so its input cannot be shrunk")

    def shrunk(self, fault: Fault, text: str, pipeline: str, budget: float) -> str:
        best = text
        deadline = time.monotonic() + budget

        def still_fails(candidate: str) -> bool:
            nonlocal best
            if time.monotonic() > deadline:
                raise _OutOfTime
            # Waiting out each hang in full would use up the budget, so only the result gets the whole limit.
            brief = (0.25 if self.optimizer.program else 1.0) + len(candidate) / 100_000
            seconds = min(brief, self.timeout) if fault.kind == HANGS else self.timeout
            if self.shows(fault, candidate, pipeline, seconds):
                best = candidate
            return best is candidate

        with suppress(_OutOfTime):
            shrink(text, still_fails, math.inf)
        candidates = dict.fromkeys([_tidied(best), best])
        return next((each for each in candidates if self.shows(fault, each, pipeline, self.timeout)), text)

    def lit_test(self, fault: Fault, text: str, pipeline: str) -> str:
        command = shlex.join(
            [self.optimizer.program or "midend-opt", *self.optimizer.flags, f"-passes={pipeline}"]
        )
        runs = {
            CRASHES: [f"{command} -verify-each -disable-output %s"],
            HANGS: [f"timeout {self.timeout:g} {command} -disable-output %s"],
        }.get(fault.kind) or [
            f"{command} -S %s -o %t.ll",
            "midend check --assume-copies %s %t.ll" if self.command is None else self.test_on("%t.ll"),
        ]
        body = re.sub(r"\A(; ModuleID.*\n|source_filename.*\n|\n)*", "", text)
        lines = [
            *(f"; RUN: {run}" for run in runs),
            f"; This fails for as long as {fault.step.pass_name} {fault.kind}.",
        ]
        return "\n".join([*lines, "", body])


def _extracted(text: str, name: str) -> str:
    """The module with one body and what that mentions; unchanged if it has no such function."""
    module = parse_module(text)
    if name not in module.functions:
        return text
    try:
        _keep_only(module, name)
        smaller = print_module(module)
        load_module(smaller.encode("utf-8", "surrogateescape"), "<extracted>")
    except MidendError:
        return text
    return smaller


def _tidied(text: str) -> str:
    """Without named metadata, and without the types and comdats that nothing mentions."""
    module = parse_module(text)
    # Debug info is not valid without its list of units and its version.
    if "!dbg" not in text:
        module.named_metadata.clear()
    lines = print_module(module).split("\n")
    while True:
        mentions = Counter(_LOCAL_NAME.findall("\n".join(lines)))
        has_comdats = any(re.search(r"(?<!=) comdat\b", line) for line in lines)
        kept = [
            line
            for line in lines
            if not (line.startswith("%") and mentions[line.partition(" = type ")[0]] == 1)
            and (has_comdats or not line.startswith("$"))
        ]
        if kept == lines:
            return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))
        lines = kept


def _keep_only(module: Module, name: str) -> None:
    for function in module.definitions():
        if function.name != name:
            function.delete_body()
            function.linkage, function.comdat = "external", None
            function.metadata.clear()
            function.set_role("personality", None)
    while unused := [each for each in module.globals() if each.name != name and not each.has_uses()]:
        module.erase(unused)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="midend blame",
        allow_abbrev=False,
        description="Find the first pass that crashes, hangs, miscompiles or fails a test, and shrink its input.",
        epilog="Other flags, as -flag=value, go to the optimizer. Exits with 0 if a pass is at fault, with 3 if "
        "none is found, and with 1 on bad input.",
    )
    parser.add_argument("input", metavar="FILE")
    parser.add_argument(
        "-passes", "--passes", default="default<O2>", help="the pipeline (default %(default)s)"
    )
    for level in LEVELS:
        parser.add_argument(
            f"-{level}",
            dest="passes",
            action="store_const",
            const=f"default<{level}>",
            help=argparse.SUPPRESS,
        )
    parser.add_argument("--opt", metavar="PROGRAM", help="blame a pass of this program, such as opt-22")
    parser.add_argument(
        "--test", metavar="COMMAND", help="exits with 0 on a good module, whose path is put for {} or last"
    )
    parser.add_argument("-o", dest="output", default="-", metavar="FILE", help="where to write the test")
    for flag, default, summary in (
        ("--timeout", 30, "processor time after which a run has hung"),
        ("--validate-timeout", 5, "for one proof"),
        ("--shrink-time", 120, "for shrinking"),
    ):
        parser.add_argument(
            flag, type=float, default=default, metavar="SECONDS", help=f"{summary} (default {default})"
        )
    return parser


def main(arguments: list[str]) -> int:
    # argparse would read a flag such as -opt-bisect-limit=3 as -o with a value.
    own = re.compile(
        r"[^-]|-$|--?passes(=|$)|-[oh]$|-o=|-O.$|--(opt|test|timeout|validate-timeout|shrink-time|help)(=|$)"
    )
    options = _parser().parse_args([each for each in arguments if own.match(each)])
    flags = [each for each in arguments if not own.match(each)]
    if not (0 < options.timeout < 1e6 and 0 < options.validate_timeout < 1e6):
        raise MidendError("a time limit must be a positive number of seconds")
    name = display_name(options.input)
    data = module_text(read_bytes(options.input), name)
    load_module(data, name)
    text = data.decode("utf-8", "surrogateescape")
    with tempfile.TemporaryDirectory(prefix="midend-blame-") as folder:
        search = _Search(Optimizer(options.opt, flags, folder), options)
        fault = search.find(text)
        if fault is None:
            _say("No pass was found at fault.")
            return 3
        _say(
            f"The pass '{fault.step.pass_name}' {fault.kind}: step {fault.step.number}, on {fault.step.unit}"
        )
        isolated, pipeline = search.isolate(fault, text)
        small = search.shrunk(fault, isolated, pipeline, options.shrink_time)
        for line in search.details.splitlines()[:20]:
            if folder not in line:
                _say("  " + line[:200])
        _say(f"Shrunk from {len(text.splitlines())} lines to {len(small.splitlines())}.")
        write_bytes(
            options.output, search.lit_test(fault, small, pipeline).encode("utf-8", "surrogateescape")
        )
    return 0
