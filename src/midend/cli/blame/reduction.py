"""From a fault to a small lit test."""

from __future__ import annotations

import math
import os
import re
import shlex
import time
from collections import Counter

from midend.cli.blame.search import CRASHES, HANGS, Fault, Search, say
from midend.ir.module import Module
from midend.support.errors import MidendError
from midend.testing.shrinking import drop_body, shrink
from midend.text.printer import print_module
from midend.text.reader import parse_module
from midend.verify.loading import load_module

_LOCAL_NAME = re.compile(r'%(?:[-\w$.]+|"[^"]*")')


class _OutOfTime(Exception):
    pass


def isolate(search: Search, fault: Fault, text: str) -> tuple[str, str]:
    """The least input and pipeline that plainly show the fault."""
    name = fault.step.pass_name
    before = search.after(text, fault.step.number - 1)
    spelled = search.optimizer.run("", search.pipeline, search.timeout, -1, ("-print-pipeline-passes",))
    uses = re.findall(rf"(?<![\w-]){re.escape(name)}<[^<>]*>", spelled.messages + search.pipeline)
    attempts = [(before, each) for each in dict.fromkeys([name, *uses]) if before]
    for source, pipeline in [*attempts, (text, search.pipeline)]:
        for candidate in dict.fromkeys([_extracted(source, fault.step.function), source]):
            if search.shows(fault, candidate, pipeline, search.timeout):
                return candidate, pipeline
    raise MidendError("the fault does not show a second time, so its input cannot be shrunk")


def shrunk(search: Search, fault: Fault, text: str, pipeline: str, budget: float) -> str:
    best = text
    deadline = time.monotonic() + budget

    def still_fails(candidate: str) -> bool:
        nonlocal best
        if time.monotonic() > deadline:
            raise _OutOfTime
        # Waiting out each hang in full would use up the budget, so only the result gets the whole limit.
        brief = (0.25 if search.optimizer.program else 1.0) + len(candidate) / 100_000
        seconds = min(brief, search.timeout) if fault.kind == HANGS else search.timeout
        if search.shows(fault, candidate, pipeline, seconds):
            best = candidate
        return best is candidate

    try:
        shrink(text, still_fails, math.inf)
    except _OutOfTime:
        say("Shrinking ran out of time; a longer --shrink-time would go further.")
    candidates = dict.fromkeys([_tidied(best), best])
    return next((each for each in candidates if search.shows(fault, each, pipeline, search.timeout)), text)


def lit_test(search: Search, fault: Fault, text: str, pipeline: str, path: str) -> str:
    flags = [_from_folder_of(path, flag) for flag in search.optimizer.flags]
    command = shlex.join([search.optimizer.program or "midend-opt", *flags, f"-passes={pipeline}"])
    runs = {
        CRASHES: [f"{command} -verify-each -disable-output %s"],
        HANGS: [f"timeout {search.timeout:g} {command} -disable-output %s"],
    }.get(fault.kind) or [
        f"{command} -S %s -o %t.ll",
        "midend check --assume-copies %s %t.ll" if search.command is None else search.test_on("%t.ll"),
    ]
    body = re.sub(r"\A(; ModuleID.*\n|source_filename.*\n|\n)*", "", text)
    lines = [
        *(f"; RUN: {run}" for run in runs),
        f"; This fails for as long as {fault.step.pass_name} {fault.kind}.",
    ]
    return "\n".join([*lines, "", body])


def _from_folder_of(test: str, flag: str) -> str:
    """lit runs a test in another folder, so a plugin is named from the test's own."""
    name, _, value = flag.partition("=")
    if name.lstrip("-") != "load-pass-plugin":
        return flag
    return f"{name}=%S/{os.path.relpath(value, os.path.dirname(os.path.abspath(test)))}"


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
            drop_body(function)
    while unused := [each for each in module.globals() if each.name != name and not each.has_uses()]:
        module.erase(unused)
