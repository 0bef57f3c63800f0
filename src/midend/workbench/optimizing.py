"""Running a pipeline, and the report of what it did."""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Literal

import midend
from midend.ir import reporting
from midend.pipeline.manager import Observer, run_pipeline
from midend.pipeline.observers import unified_diff
from midend.pipeline.remarks import CollectRemarks
from midend.support.errors import MidendError
from midend.text.printer import print_module
from midend.workbench.editing import check_not_running, in_transaction, verified
from midend.workbench.making import as_seconds
from midend.workbench.views import as_html, expect

# From the worst to the best.
_VERDICTS = ("counterexample", "unknown", "bounded", "proved")
_LINE_COLOURS = {"+": "#2da44e33", "-": "#cf222e33"}


@dataclass(frozen=True)
class Remark:
    """What a pass did, or if `missed` why it did not. `name` is a stable word, such as `Inlined`."""

    pass_name: str
    name: str
    missed: bool
    function: str
    message: str
    source_position: tuple[str, int, int] | None

    def __str__(self) -> str:
        place = ":".join(map(str, self.source_position or [f"@{self.function}"]))
        return f"{place}: {self.pass_name}: {self.message}"


@dataclass(frozen=True)
class Change:
    """What one pass did to one function. There is no `result` for a pass over several functions."""

    pass_name: str
    function: str
    result: midend.Result | None

    @property
    def verdict(self) -> str:
        """That of the result; `unknown` if there is none."""
        return "unknown" if self.result is None else self.result.verdict


@dataclass(frozen=True, repr=False)
class Report:
    """What `optimize` did. `before` and `after` are the module's text. `changes` is None without `validate`."""

    before: str
    after: str
    remarks: tuple[Remark, ...]
    changes: tuple[Change, ...] | None

    @property
    def changed(self) -> bool:
        """Whether the text differs."""
        return self.before != self.after

    @property
    def verdict(self) -> str | None:
        """The worst verdict on any change; None without `validate`."""
        if self.changes is None:
            return None
        return min((change.verdict for change in self.changes), key=_VERDICTS.index, default="proved")

    def diff(self) -> str:
        """A unified diff of the module's text."""
        return unified_diff(self.before, self.after)

    def _repr_html_(self) -> str:
        lines = [
            f'<span style="background: {_LINE_COLOURS.get(line[:1], "none")}">{html.escape(line)}</span>'
            for line in self.diff().splitlines()
        ]
        return f"<b>{html.escape(repr(self))}</b>" + as_html("{}").format("\n".join(lines))

    def __repr__(self) -> str:
        verdict = "" if self.verdict is None else f", {self.verdict}"
        return f"<Report: {'changed' if self.changed else 'unchanged'}{verdict}>"


def _public_remark(remark: reporting.Remark) -> Remark:
    position = (remark.file, remark.line, remark.column) if remark.file else None
    missed = remark.kind == reporting.MISSED
    return Remark(remark.pass_name, remark.name, missed, remark.function, remark.message, position)


def optimize(
    module: midend.Module,
    pipeline: str = "default<O2>",
    *,
    validate: bool | Literal["revert"] = False,
    timeout: float = 10.0,
    jobs: int = 1,
) -> Report:
    """Run a pipeline, written as for `-passes=`, on a module in place.

    With `validate=True` each change is checked, for at most `timeout` seconds, and the report has the verdicts.
    With `validate="revert"` a change that is refuted is undone too.

    With `jobs`, so many processes share the built-in passes. The text is the same, but a function's blocks and
    instructions may all be replaced by new ones.
    """
    if validate not in (True, False, "revert"):
        raise MidendError(f"validate must be True, False or 'revert', not {validate!r}")
    if expect(jobs, int, "`jobs`") < 1:
        raise MidendError(f"`jobs` must be at least 1, not {jobs}")
    if callable(pipeline):
        raise TypeError('name the pass in the pipeline, as in optimize(module, "my-pass")')
    subject = verified(module)
    check_not_running(subject)
    if in_transaction(subject):
        raise MidendError("a module cannot be optimized inside a pass or a `CfgEdit` on it; optimize a copy")
    remarks, validation = CollectRemarks(), None
    observers: list[Observer] = [remarks]
    if validate:
        from midend.pipeline.validation import Validation

        validation = Validation(as_seconds(timeout), validate == "revert", jobs)
        observers.append(validation)
    before = print_module(subject)
    outer = reporting.REPORTS.remarks
    try:
        run_pipeline(subject, expect(pipeline, str, "the pipeline"), observers, jobs)
    except BaseException:
        # An interrupt can stop a built-in pass half way through an edit.
        for function in subject.definitions():
            function.unverified = True
        raise
    finally:
        reporting.REPORTS.remarks = outer
    changes = None
    if validation is not None:
        from midend.workbench.checking import public_result

        changes = tuple(
            Change(each.pass_name, each.function, None if each.result is None else public_result(each.result))
            for each in validation.changes
        )
    return Report(before, print_module(subject), tuple(map(_public_remark, remarks.remarks)), changes)
