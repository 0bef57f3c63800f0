"""Our remarks in clang's form, for `-Rpass`, `-Rpass-missed` and `-fsave-optimization-record`."""

from __future__ import annotations

import linecache
import os
import sys

from midend.cli.cc.jobs import value_of
from midend.cli.files import read_bytes
from midend.ir.reporting import PASSED, Remark
from midend.pipeline.remarks import Remarks
from midend.support.output import write_bytes


def _pattern(options: list[str], group: str) -> str:
    pattern = ""
    for word in options:
        if word.startswith(f"-R{group}="):
            pattern = word.partition("=")[2]
        elif word in (f"-R{group}", "-Reverything"):
            pattern = ".*"
        elif word in (f"-Rno-{group}", "-Rno-everything"):
            pattern = ""
    return pattern


class ClangRemarks(Remarks):
    def __init__(self, options: list[str]) -> None:
        # A missed remark gives its reason, so it stands for LLVM's analysis remarks too.
        missed = [_pattern(options, "pass-missed"), _pattern(options, "pass-analysis")]
        recorded = value_of(options, "-opt-record-passes")
        super().__init__(_pattern(options, "pass"), "|".join(filter(None, missed)), "", recorded)
        self._options = options

    def spell(self, remark: Remark) -> str:
        group = "pass" if remark.kind == PASSED else "pass-missed"
        place = f"{remark.file}:{remark.line}:{remark.column}: " if remark.line else ""
        text = f"{place}remark: {remark.message} [-R{group}={remark.pass_name}]"
        source = linecache.getline(remark.file, remark.line).rstrip()
        if not source or "-fno-caret-diagnostics" in self._options:
            return text
        indent = len(source[: max(remark.column - 1, 0)].expandtabs())
        return f"{text}\n{remark.line:5} | {source.expandtabs()}\n{'':5} | {'':{indent}}^"

    def add_to_record(self) -> None:
        """The code generator has written its own remarks by now. Ours go before them."""
        path = value_of(self._options, "-opt-record-file")
        if path and value_of(self._options, "-opt-record-format") == "bitstream":
            print(
                f"{path}: warning: midend's remarks are left out, since it writes only YAML", file=sys.stderr
            )
        elif path:
            write_bytes(path, self.record() + (read_bytes(path) if os.path.isfile(path) else b""))
