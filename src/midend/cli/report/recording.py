"""Records each function's history while the passes run.

The page holds each history apart and compressed, and unpacks only the one that is shown. A history lists each
distinct line once; a version is the differences between the numbers of its lines, which are mostly 1.
"""

from __future__ import annotations

import base64
import gc
import json
import re
import sys
import time
import zlib
from collections import Counter
from typing import Any

from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import NoAnswer
from midend.cfg.loop_metadata import loop_location
from midend.cfg.loops import loops
from midend.cli.report.sources import source_of
from midend.ir.debug_info import position_in_caller
from midend.ir.function import Function
from midend.ir.module import Module
from midend.ir.types import VOID
from midend.ir.value import Value
from midend.pipeline.manager import Observer, Run
from midend.pipeline.remarks import CollectRemarks
from midend.text.printer import print_function
from midend.text.printing.names import Names

# Metadata and attribute groups are numbered afresh each time, which would drown a diff.
_NUMBERED = re.compile(
    r'("[^"\n]*")|,? ![\w.]+ !\d+| #\d+|^ +#dbg_.*\n|^; Function Attrs.*\n| +; preds = .*', re.MULTILINE
)
_ACROSS = "not checked: the function is new, or lies in a cycle of calls"


class _History:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.lines: dict[str, int] = {}
        self.text = ""
        self.versions: list[dict[str, Any]] = []
        self.remarks: list[dict[str, object]] = []
        self.seconds: dict[str, float] = {}
        self.names_given = 0
        self._owners: dict[str, Value] = {}
        self.source = source_of(function)
        self.cfg_epoch = -1

    def record(self, **details: object) -> None:
        """Add the function as it is now, if it looks different."""
        function = self.function
        instructions = function.instructions
        self._name([*function.arguments, *function.blocks, *instructions])
        text = _NUMBERED.sub(r"\1", print_function(function)).strip()
        if text == self.text and details.get("verdict") != "counterexample":
            return
        self.text = text
        numbers = [self.lines.setdefault(line, len(self.lines)) for line in text.split("\n")]
        version = {
            **details,
            "size": len(instructions),
            "text": [b - a for a, b in zip([0, *numbers], numbers)],
        }
        if function.cfg_epoch != self.cfg_epoch:
            self.cfg_epoch = function.cfg_epoch
            version["cfg"] = _shape(function)
        self.versions.append(version)

    def _name(self, values: list[Value]) -> None:
        """Numbers, and the suffixes that the printer gives to twins, shift with every edit. These names stay."""
        owners = {value.name: value for value in values if self._owners.get(value.name) is value}
        for value in values:
            if value.type is not VOID:
                while not value.name or owners.setdefault(value.name, value) is not value:
                    value.name = f"{value.name.partition('._')[0]}._{self.names_given}".lstrip(".")
                    self.names_given += 1
        self._owners = owners

    def packed(self) -> str:
        function = self.function
        alive = not function.erased and not function.is_declaration
        content = {
            "lines": list(self.lines),
            "versions": self.versions,
            "remarks": self.remarks,
            "seconds": self.seconds,
            "source": self.source,
            "loops": _trip_counts(function) if alive else [],
        }
        return base64.b64encode(zlib.compress(json.dumps(content, separators=(",", ":")).encode())).decode()

    def summary(self) -> dict[str, object]:
        return {
            "name": self.function.name,
            "before": self.versions[0]["size"],
            "after": 0 if self.function.erased or self.function.is_declaration else self.versions[-1]["size"],
            "seconds": sum(self.seconds.values()),
            "verdicts": Counter(version["verdict"] for version in self.versions if "verdict" in version),
        }


def _shape(function: Function) -> list[list[object]]:
    """For each block: its name, its successors, and the header and the depth of its loop."""
    names, forest = Names(function), loops(function)
    positions = {block: index for index, block in enumerate(function.blocks)}
    rows: list[list[object]] = []
    for block in positions:
        loop = forest.loop_of(block)
        targets = [positions[each] for each in dict.fromkeys(block.successors)]
        rows.append(
            [
                names.of(block)[1:],
                targets,
                *([-1, 0] if loop is None else [positions[loop.header], loop.depth]),
            ]
        )
    return rows


def _trip_counts(function: Function) -> list[list[object]]:
    names, evolution = Names(function), scalar_evolution(function)
    rows: list[list[object]] = []
    for loop in loops(function):
        count = evolution.backedge_count(loop)
        last_trip = 0 if loop.tests_first() else 1
        if isinstance(count, NoAnswer):
            trips = f"unknown: {count.text(names)}"
        elif count.is_constant:
            trips = str(count.constant + last_trip)
        else:
            trips = ("1 + " if last_trip else "") + count.text(names)
        rows.append(
            [
                names.of(loop.header),
                loop.depth,
                len(loop.blocks),
                trips,
                position_in_caller(loop_location(loop))[1],
            ]
        )
    function.release_analyses()
    return rows


class _Stopwatch(Observer):
    """The innermost observer, so that it times the pass alone."""

    started = elapsed = 0.0

    def before(self, run: Run) -> None:
        # A collection would be charged to whichever pass it happened to fall in.
        gc.disable()
        self.started = time.process_time()

    def after(self, run: Run) -> None:
        self.elapsed = time.process_time() - self.started
        gc.enable()


class Recorder(CollectRemarks):
    def __init__(self, module: Module, changes: list[Any]) -> None:
        super().__init__()
        self.changes = changes
        self.stopwatch = _Stopwatch()
        self.histories: dict[str, _History] = {}
        # For each pass: seconds, runs, and runs that changed something.
        self.totals: dict[str, list[float]] = {}
        for function in module.definitions():
            self.histories[function.name] = _History(function)
            self.histories[function.name].record(name="input")

    def after(self, run: Run) -> None:
        super().after(run)
        seconds = self.stopwatch.elapsed
        old = self.totals.get(run.name, [0, 0, 0])
        self.totals[run.name] = [old[0] + seconds, old[1] + 1, old[2] + run.changed()]
        verdicts = {change.function: change for change in self.changes}
        self.changes.clear()
        counts = {
            name: len(self.histories[name].versions)
            for name in {each.function for each in self.remarks} & self.histories.keys()
        }
        if sys.stderr.isatty():
            sys.stderr.write(f"\r\x1b[K{run.name} on {run.unit[:50]}\r")
        if len(run.functions) == 1 and (history := self.histories.get(run.functions[0].name)):
            history.seconds[run.name] = history.seconds.get(run.name, 0) + seconds
        for function in run.changed_functions():
            if not function.is_declaration:
                details: dict[str, object] = {"name": run.name}
                # The time of a pass over several functions belongs to none of them.
                if len(run.functions) == 1:
                    details["seconds"] = seconds
                change = verdicts.get(function.name)
                if change and change.verdict == "counterexample":
                    details["name"] = f"{run.name}, undone"
                elif change:
                    details.update(
                        verdict=change.column, proof=change.result.describe() if change.result else _ACROSS
                    )
                if function.name not in self.histories:
                    self.histories[function.name] = _History(function)
                self.histories[function.name].record(**details)
        for remark in self.remarks:
            if history := self.histories.get(remark.function):
                text = str(remark) if remark.file else remark.message
                step = counts.get(remark.function, 0)
                entry = {
                    "name": remark.pass_name,
                    "kind": remark.kind,
                    "text": text,
                    "message": remark.message,
                }
                line = remark.line if remark.file == history.source[0] else 0
                history.remarks.append(
                    {**entry, "line": line, "step": step if step < len(history.versions) else -1}
                )
        self.remarks.clear()
