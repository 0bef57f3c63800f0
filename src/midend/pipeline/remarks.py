"""Shows the remarks of passes, and writes them as LLVM's YAML."""

from __future__ import annotations

import json
import re
import sys

from midend.ir.reporting import MISSED, PASSED, REPORTS, Remark
from midend.pipeline.manager import Observer, Run
from midend.support.errors import MidendError
from midend.support.output import write_bytes

_PlainRemark = tuple[str, str, str, str, str, tuple[str, int, int]]


class CollectRemarks(Observer):
    allows_workers = True

    def __init__(self) -> None:
        self.remarks: list[Remark] = []
        self._held: list[Remark] | None = None

    def before(self, run: Run) -> None:
        REPORTS.remarks = self.remarks if self._held is None else self._held

    def after(self, run: Run) -> None:
        REPORTS.remarks = None

    def hold_reports(self) -> None:
        self._held = []

    def take_reports(self) -> list[_PlainRemark]:
        held, self._held = self._held or [], None
        return [
            (
                each.kind,
                each.pass_name,
                each.name,
                each.function,
                each.message,
                (each.file, each.line, each.column),
            )
            for each in held
        ]

    def add_reports(self, reports: list[_PlainRemark]) -> None:
        self.remarks += [Remark(*fields) for fields in reports]


class Remarks(CollectRemarks):
    """`passed` and `missed` are patterns for the names of the passes to show; an empty one shows nothing.

    The remarks of the passes that match `recorded` go to the file at `path`, if there is one.
    """

    def __init__(self, passed: str, missed: str, path: str, recorded: str = "") -> None:
        super().__init__()
        self.path = path
        self.shown = 0
        self.patterns = {kind: _pattern(text) for kind, text in ((PASSED, passed), (MISSED, missed)) if text}
        self.recorded = _pattern(recorded)

    def after(self, run: Run) -> None:
        super().after(run)
        self._show()

    def add_reports(self, reports: list[_PlainRemark]) -> None:
        super().add_reports(reports)
        self._show()

    def _show(self) -> None:
        for remark in self.remarks[self.shown :]:
            if remark.kind in self.patterns and self.patterns[remark.kind].search(remark.pass_name):
                print(self.spell(remark), file=sys.stderr)
        self.shown = len(self.remarks)

    def spell(self, remark: Remark) -> str:
        return f"remark: {remark}"

    def record(self) -> bytes:
        return "".join(_yaml(each) for each in self.remarks if self.recorded.search(each.pass_name)).encode()

    def finish(self) -> None:
        if self.path:
            write_bytes(self.path, self.record())


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise MidendError(f"{text!r} is not a regular expression: {error.msg}") from None


def _scalar(text: str) -> str:
    """A JSON string is a YAML one too."""
    plain = re.fullmatch(r"[A-Za-z_][\w.-]*", text, re.ASCII) and text.lower() not in (
        "true",
        "false",
        "null",
    )
    return text if plain else json.dumps(text)


def _yaml(remark: Remark) -> str:
    rows = [("Pass", _scalar(remark.pass_name)), ("Name", _scalar(remark.name))]
    if remark.file:
        rows.append(
            ("DebugLoc", f"{{ File: {_scalar(remark.file)}, Line: {remark.line}, Column: {remark.column} }}")
        )
    rows.append(("Function", _scalar(remark.function)))
    body = "".join(f"{key + ':':17}{value}\n" for key, value in rows)
    return f"--- !{remark.kind}\n{body}Args:\n  - String:          {_scalar(remark.message)}\n...\n"
