"""`-validate`: proves each change that a pass makes. Importing this loads the validator."""

from __future__ import annotations

import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from typing import Final

from midend.ir.copying import Snapshot
from midend.ir.function import Function
from midend.pipeline.manager import Observer, Run
from midend.pipeline.table import PRINTER
from midend.support.errors import MidendError
from midend.text.printer import print_module
from midend.validate.check import Result, check_functions

DEFAULT_TIMEOUT: Final = 10.0
NOT_CHECKED: Final = "not checked"
_MOST_LISTED: Final = 50
_ASSUMING: Final = "proved assuming"
_COLUMNS: Final = ("proved", _ASSUMING, "bounded", "unknown", "counterexample", NOT_CHECKED)


@dataclass(frozen=True)
class Change:
    """What one pass did to one function. There is no `result` if it was not checked."""

    pass_name: str
    function: str
    result: Result | None

    @property
    def verdict(self) -> str:
        return NOT_CHECKED if self.result is None else str(self.result.verdict.value)

    @property
    def column(self) -> str:
        return (
            _ASSUMING
            if self.verdict == "proved" and self.result and self.result.assumptions
            else self.verdict
        )


class Validation(Observer):
    """A function pass is checked. What a pass over several functions does may rest on the others, and is not."""

    def __init__(self, timeout: float = DEFAULT_TIMEOUT, revert: bool = False) -> None:
        self.timeout = timeout
        self.revert = revert
        self.changes: list[Change] = []
        self._snapshot: Snapshot | None = None
        self._taken_at = -1

    def before(self, run: Run) -> None:
        if run.is_local and run.step.kind != PRINTER:
            function = run.functions[0]
            snapshot = self._snapshot
            if snapshot is None or snapshot.original is not function or self._taken_at != function.epoch:
                self._snapshot = Snapshot(function)
                self._taken_at = function.epoch

    def after(self, run: Run) -> None:
        for function in run.changed_functions():
            snapshot = self._snapshot if run.is_local else None
            result = (
                None if snapshot is None else check_functions(snapshot.function, function, self.timeout, True)
            )
            change = Change(run.name, function.name, result)
            self.changes.append(change)
            if snapshot is not None and change.verdict == "counterexample":
                self.refuted(change, snapshot, function)

    def refuted(self, change: Change, snapshot: Snapshot, function: Function) -> None:
        if self.revert:
            snapshot.restore()


class ReportedValidation(Validation):
    """Validation as the command line shows it."""

    def before(self, run: Run) -> None:
        super().before(run)
        if sys.stderr.isatty():
            sys.stderr.write(f"\r\x1b[K{len(self.changes)} changes checked; {run.name} on {run.unit[:40]}\r")

    def refuted(self, change: Change, snapshot: Snapshot, function: Function) -> None:
        assert change.result is not None
        after = Snapshot(function)
        folder = tempfile.mkdtemp(prefix="midend-refuted-")
        # Each side is written within its whole module, so that `midend check` can read the pair.
        for name, side in (("after", after), ("before", snapshot)):
            side.restore()
            with open(f"{folder}/{name}.ll", "wb") as file:
                file.write(print_module(function.module).encode("utf-8", "surrogateescape"))
        message = (
            f"the pass '{change.pass_name}' miscompiled {function.label()}\n{change.result.describe()}\n"
            f"To see it again: midend check {folder}/before.ll {folder}/after.ll"
        )
        if not self.revert:
            raise MidendError(message)
        print(f"midend-opt: warning: {message}\nThe change is undone.", file=sys.stderr)

    def finish(self) -> None:
        tallies: dict[str, Counter[str]] = {}
        for change in self.changes:
            tallies.setdefault(change.pass_name, Counter())[change.column] += 1
        tallies["total"] = Counter(change.column for change in self.changes)
        width = max(len(name) for name in tallies)
        lines = [" " * width + "".join(f"  {column}" for column in _COLUMNS)]
        for name, tally in tallies.items():
            lines.append(
                f"{name:{width}}" + "".join(f"  {tally[column]:{len(column)}}" for column in _COLUMNS)
            )
        assumed = Counter(
            each
            for change in self.changes
            if change.column == _ASSUMING and change.result
            for each in change.result.assumptions
        )
        lines += [f"{count:6} assuming {assumption}" for assumption, count in assumed.most_common()]
        doubtful = [each for each in self.changes if each.result and each.verdict in ("bounded", "unknown")]
        for change in doubtful[:_MOST_LISTED]:
            assert change.result is not None
            lines.append(f"not proved: '{change.pass_name}' on {change.result.describe().splitlines()[0]}")
        lines += [f"and {len(doubtful) - _MOST_LISTED} more"] * (len(doubtful) > _MOST_LISTED)
        print(("\r\x1b[K" if sys.stderr.isatty() else "") + "\n".join(lines), file=sys.stderr)
