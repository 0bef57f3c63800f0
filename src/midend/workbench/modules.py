"""Reading, optimizing and writing modules."""

from __future__ import annotations

import copyreg
import html
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NoReturn

from midend.ir.function import Function
from midend.ir.module import Module
from midend.ir.reporting import REPORTS, Remark
from midend.ir.value import Value
from midend.pipeline.manager import Observer, run_pipeline
from midend.pipeline.observers import unified_diff
from midend.pipeline.remarks import CollectRemarks
from midend.support.errors import MidendError
from midend.support.output import write_bytes
from midend.text.files import encode_module
from midend.text.printer import print_module
from midend.verify import verifier
from midend.verify.loading import load_module
from midend.workbench.making import expect

if TYPE_CHECKING:
    from midend.interpret.running import RunResult
    from midend.pipeline.validation import Change

# From the worst to the best.
_VERDICTS = ("counterexample", "unknown", "bounded", "proved")


def parse(text: str | bytes, name: str = "<string>") -> Module:
    """Read and verify a module from IR text, or from the bytes of text or bitcode. Errors begin with `name`."""
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else expect(text, bytes, "the IR")
    return load_module(data, name)


def _restore(text: str, name: str, cpu: str) -> Module:
    module = parse(text, name)
    module.cpu = cpu
    return module


def _refuse_to_copy(value: Value) -> NoReturn:
    raise TypeError(f"{value.label()} cannot be copied or pickled apart from its module; copy the module")


def _register_reducers() -> None:
    """`copy` and `pickle` both use these. Text is the one form that has no depth to overflow a stack."""
    copyreg.pickle(Module, lambda module: (_restore, (print_module(module), module.identifier, module.cpu)))
    # A field-by-field copy would share the original's use lists, and editing it would corrupt them.
    kinds = [Value]
    for kind in kinds:
        copyreg.pickle(kind, _refuse_to_copy)
        kinds.extend(kind.__subclasses__())


_register_reducers()


def verify_module(module: Module) -> None:
    """Raise `MidendError` if the module is not well formed."""
    verifier.verify_module(expect(module, Module, "the module"))


def load(path: str | os.PathLike[str]) -> Module:
    """Read and verify a module from a file of IR text or bitcode."""
    with open(path, "rb") as file:
        return parse(file.read(), os.fspath(path))


def save(module: Module, path: str | os.PathLike[str]) -> None:
    """Verify a module and write it: as bitcode if the path ends in `.bc`, else as text."""
    verify_module(module)
    write_bytes(os.path.abspath(path), encode_module(module, os.fspath(path).endswith(".bc")))


class Report:
    """What `optimize` did. `before` and `after` are the module's text, and `remarks` what the passes said.

    After validation, each of `changes` has a `pass_name`, a `function`, a `verdict` and a `result`.
    """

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

    def _repr_html_(self) -> str:
        return f"<b>{html.escape(repr(self))}</b><pre>{html.escape(self.diff())}</pre>"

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
    outer = REPORTS.remarks
    try:
        run_pipeline(module, expect(pipeline, str, "the pipeline"), observers)
    finally:
        REPORTS.remarks = outer
    return Report(before, print_module(module), remarks.remarks, changes)


def run(
    module: Module,
    function: str | Function = "main",
    arguments: Iterable[object] = (),
    *,
    externals: Mapping[str, Callable[..., object]] | None = None,
    steps: int | None = None,
) -> RunResult:
    """Run a function in the reference interpreter. The result has its `value`, `output` and `exit_status`.

    An argument is a number; a list for a vector or an aggregate; None, bytes or text for a pointer; a bytearray
    for memory that may change; or "undef" or "poison". `externals` gives Python callables for declared functions.
    Undefined behaviour raises `UndefinedBehaviour`; running more than `steps` instructions, or any other early
    end, raises `RunError`.
    """
    from midend.interpret import running
    from midend.interpret.machine import Limits

    verify_module(module)
    limits = None if steps is None else Limits(steps=steps)
    return running.run(module, function, arguments, externals=externals, limits=limits)
