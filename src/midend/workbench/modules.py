"""Reading, optimizing and writing modules."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from midend.ir.module import Module
from midend.ir.reporting import Remark
from midend.pipeline.manager import Observer, run_pipeline
from midend.pipeline.observers import unified_diff
from midend.pipeline.remarks import CollectRemarks
from midend.support.errors import MidendError
from midend.support.output import write_bytes
from midend.text.files import encode_module
from midend.text.printer import print_module
from midend.verify.loading import load_module
from midend.verify.verifier import verify_module

if TYPE_CHECKING:
    from midend.pipeline.validation import Change

# From the worst to the best.
_VERDICTS = ("counterexample", "unknown", "bounded", "proved")


def parse(text: str | bytes, name: str = "<string>") -> Module:
    """Read and verify a module from IR text, or from the bytes of text or bitcode. Errors begin with `name`."""
    return load_module(text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text, name)


def load(path: str | os.PathLike[str]) -> Module:
    """Read and verify a module from a file of IR text or bitcode."""
    with open(path, "rb") as file:
        return parse(file.read(), os.fspath(path))


def save(module: Module, path: str | os.PathLike[str]) -> None:
    """Verify a module and write it: as bitcode if the path ends in `.bc`, else as text."""
    verify_module(module)
    write_bytes(os.path.abspath(path), encode_module(module, os.fspath(path).endswith(".bc")))


class Report:
    """What `optimize` did. `before` and `after` are the module's text, and `remarks` what the passes said."""

    def __init__(self, before: str, after: str, remarks: list[Remark], changes: list[Change] | None) -> None:
        self.before = before
        self.after = after
        self.remarks = remarks
        self.changes = changes

    @property
    def changed(self) -> bool:
        return self.before != self.after

    @property
    def verdict(self) -> str | None:
        """The worst verdict on any change; `unknown` for one that was not checked. None without `validate`."""
        if self.changes is None:
            return None
        found = [change.verdict if change.verdict in _VERDICTS else "unknown" for change in self.changes]
        return min(found, key=_VERDICTS.index, default="proved")

    def diff(self) -> str:
        """A unified diff of the module's text."""
        return unified_diff(self.before, self.after)

    def __repr__(self) -> str:
        verdict = "" if self.verdict is None else f", {self.verdict}"
        return f"<Report: {'changed' if self.changed else 'unchanged'}{verdict}>"


def optimize(
    module: Module, pipeline: str = "default<O2>", *, validate: bool | str = False, timeout: float = 10.0
) -> Report:
    """Run a pipeline, written as for `-passes=`, on a module in place.

    With `validate=True` each change is checked, for at most `timeout` seconds, and the report has the verdicts.
    With `validate="revert"` a change that is refuted is undone too.
    """
    if validate not in (True, False, "revert"):
        raise MidendError(f"validate must be True, False or 'revert', not {validate!r}")
    verify_module(module)
    remarks = CollectRemarks()
    observers: list[Observer] = [remarks]
    changes = None
    if validate:
        from midend.pipeline.validation import Validation

        validation = Validation(timeout, validate == "revert")
        observers.append(validation)
        changes = validation.changes
    before = print_module(module)
    run_pipeline(module, pipeline, observers)
    return Report(before, print_module(module), remarks.remarks, changes)
