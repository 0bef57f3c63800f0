"""Applies passes: the manager's inner loop, which is compiled.

Before a pass sees a function, its unreachable blocks are gone and, for a loop pass, its loops are in the
declared form. What a pass changed is read from the epochs; passes report nothing.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import final

from midend.ir.function import Function
from midend.ir.history import forget_history
from midend.ir.reachability import remove_unreachable_blocks
from midend.ir.reporting import REPORTS
from midend.ir.value import ACTIVITY
from midend.pipeline.plan import Group, Step
from midend.pipeline.table import CGSCC, LOOP, MODULE, PRINTER
from midend.support.errors import MidendError, PassFault
from midend.support.importing import import_module
from midend.verify.verifier import verify_function


def describe_unit(kind: str, functions: list[Function]) -> str:
    """What a pass of this kind runs on, as LLVM names it."""
    if kind == MODULE:
        return "[module]"
    names = ", ".join([function.label()[1:] for function in functions])
    return f"({names})" if kind == CGSCC else names


@final
class Stage:
    """A step, ready to be applied many times."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.name: str = step.info.name
        self.text: str = step.text
        self.standard: bool = step.standard
        self.built_in: bool = step.info.built_in
        self.prints: bool = step.kind == PRINTER
        self._needs_cycle: bool = self.built_in and (step.kind == LOOP or self.name.startswith("loop-"))
        self._run: Callable[..., object] | None = None
        self._options: object = None
        self._establish: Callable[[Function, int], None] | None = None
        self._form = 0

    def load(self) -> Callable[..., object]:
        """Import the pass. That waits until it is needed, since a small module may never need it."""
        run = self._run
        if run is None:
            implementation = self.step.info.load()
            self._options = self.step.options
            form = implementation.form
            if form is not None:
                self._form = form
                self._establish = import_module("midend.edit.loops.form").establish
            run = implementation.run
            self._run = run
        return run

    def apply(self, functions: list[Function], unit: object) -> None:
        """`unit` is the pass's argument, and `functions` are those in it."""
        outer = REPORTS.pass_name
        REPORTS.pass_name = self.name
        ACTIVITY.pass_name = self.name
        try:
            self._apply(functions, unit)
        except Exception as error:
            if not self.built_in or isinstance(error, (OSError, MemoryError)) or type(error) is MidendError:
                raise
            place = describe_unit(self.step.kind, functions)
            fault = PassFault(f"the pass '{self.name}' failed on {place}: {error!r}")
            fault.__cause__ = error
            raise fault  # noqa: B904 (mypyc does not compile `from`)
        finally:
            REPORTS.pass_name = outer
            ACTIVITY.pass_name = outer

    def _apply(self, functions: list[Function], unit: object) -> None:
        if not self.prints:
            for function in functions:
                remove_unreachable_blocks(function)
        if self._needs_cycle and _is_plainly_acyclic(functions[0]):
            return
        run = self.load()
        establish = self._establish
        if establish is not None:
            establish(functions[0], self._form)
        result = run(unit) if self._options is None else run(unit, self._options)
        if self.prints:
            sys.stderr.write(str(result))
        for function in functions:
            function.settle()


def _is_plainly_acyclic(function: Function) -> bool:
    """Whether every edge leads to a higher rank."""
    block = function.first
    while block is not None:
        for successor in block.successors:
            if successor.rank <= block.rank:
                return False
        block = block.next
    return True


@final
class FunctionStages:
    """A `function(...)` group. If there is a `watch`, it is called to apply each stage."""

    def __init__(self, group: Group, watch: Callable[[Stage, list[Function], object], None] | None) -> None:
        # None stands for `verify`.
        self.stages: list[Stage | None] = []
        for item in group.items:
            self.stages.append(Stage(item) if isinstance(item, Step) else None)
        self._watch = watch

    def run_and_forget(self, function: Function) -> None:
        self.run(function)
        forget_history(function)

    def run(self, function: Function) -> None:
        optnone = function.stated.optnone
        finished_at: dict[str, int] = {}
        functions = [function]
        watch = self._watch
        for stage in self.stages:
            if stage is None:
                verify_function(function)
            elif stage.prints or not (
                optnone or (stage.standard and finished_at.get(stage.text, -1) == function.epoch)
            ):
                if watch is None:
                    stage.apply(functions, function)
                else:
                    watch(stage, functions, function)
                finished_at[stage.text] = function.epoch
        function.release_analyses()
