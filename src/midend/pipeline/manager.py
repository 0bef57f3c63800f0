"""Runs a planned pipeline.

Before a pass sees a function, its unreachable blocks are gone and, for a loop pass, its loops are in the
declared form. What a pass changed is read from the epochs; passes report nothing.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterable
from typing import Final

from midend.ir.function import Function
from midend.ir.module import Module
from midend.ir.reachability import remove_unreachable_blocks
from midend.ir.value import ACTIVITY
from midend.pipeline.plan import Check, Group, Step, plan_pipeline
from midend.pipeline.table import CGSCC, FUNCTION, MODULE, PRINTER
from midend.support.errors import MidendError
from midend.verify.verifier import verify_function, verify_module

# A collection costs a fifth of the time that made its objects, so only a large module gets one.
_MOST_UNCOLLECTED: Final = 2_000_000


class PassFault(Exception):
    """A built-in pass raised, or left the IR or an analysis wrong. It is our fault; see `__cause__`."""


class Run:
    """One pass on one unit: a function, a call-graph cycle, or the module."""

    def __init__(self, step: Step, module: Module, functions: list[Function]) -> None:
        self.step = step
        self.name = step.info.name
        self.module = module
        self.functions = functions
        self._epochs = [function.epoch for function in functions]
        self._module_epoch = module.epoch

    @property
    def is_local(self) -> bool:
        """Whether the pass works on one function alone."""
        return self.step.kind not in (MODULE, CGSCC)

    @property
    def unit(self) -> str:
        if self.step.kind == MODULE:
            return "[module]"
        names = ", ".join(function.label()[1:] for function in self.functions)
        return names if self.is_local else f"({names})"

    def changed_functions(self) -> list[Function]:
        pairs = zip(self.functions, self._epochs)
        return [function for function, epoch in pairs if function.epoch != epoch and not function.erased]

    def changed(self) -> bool:
        return self.module.epoch != self._module_epoch or bool(self.changed_functions())


class Observer:
    """Instrumentation. `before` is called in the order of the observers, and `after` in the reverse."""

    def allows(self, run: Run) -> bool:
        return True

    def before(self, run: Run) -> None:
        """The pass is about to run."""

    def after(self, run: Run) -> None:
        """The pass has run."""

    def finish(self) -> None:
        """The pipeline has ended."""


class Manager:
    def __init__(self, module: Module, observers: Iterable[Observer] = ()) -> None:
        self.module = module
        self.observers = list(observers)
        self.optimized_any = False
        self.skipped_optnone = False

    def run(self, plan: Group) -> None:
        for item in plan.items:
            if isinstance(item, Check):
                verify_module(self.module)
            elif isinstance(item, Step):
                self._run_step(item, self.module.definitions(), self.module)
                for function in self.module.definitions():
                    function.release_analyses()
            elif item.kind == FUNCTION:
                for function in self.module.definitions():
                    self._run_on_function(item, function)
            else:
                self._run_bottom_up(item)
        for observer in self.observers:
            observer.finish()

    def _run_bottom_up(self, group: Group) -> None:
        from midend.analysis.call_graph import bottom_up_components

        for component in bottom_up_components(self.module):
            for item in group.items:
                # The inliner erases functions that it has emptied of callers.
                component = [function for function in component if not function.is_declaration]
                if isinstance(item, Step) and component:
                    self._run_step(item, component, component)
                    continue
                for function in component:
                    if isinstance(item, Group):
                        self._run_on_function(item, function)
                    else:
                        verify_function(function)

    def _run_on_function(self, group: Group, function: Function) -> None:
        optnone = function.has_attribute("optnone")
        finished_at: dict[str, int] = {}
        for item in group.items:
            if not isinstance(item, Step):
                verify_function(function)
            elif item.kind == PRINTER:
                self._run_step(item, [function], function)
            elif optnone:
                self.skipped_optnone = True
            elif not (item.standard and finished_at.get(item.text) == function.epoch):
                self.optimized_any = True
                self._run_step(item, [function], function)
                finished_at[item.text] = function.epoch
        function.release_analyses()
        # The command line turns the collector off, but analyses leave cycles behind, which would add up.
        if gc.get_count()[0] > _MOST_UNCOLLECTED:
            gc.collect(0)

    def _run_step(self, step: Step, functions: list[Function], unit: object) -> None:
        run = Run(step, self.module, functions)
        observers = self.observers
        if observers and not all([observer.allows(run) for observer in observers]):  # noqa: C419
            return
        for observer in observers:
            observer.before(run)
        outer = ACTIVITY.pass_name
        ACTIVITY.pass_name = run.name
        try:
            if step.info.built_in:
                try:
                    _apply(step, functions, unit)
                except Exception as error:
                    if isinstance(error, OSError | MemoryError) or type(error) is MidendError:
                        raise
                    raise PassFault(f"the pass '{run.name}' failed on {run.unit}: {error!r}") from error
            else:
                _apply_guarded(run, unit)
        finally:
            ACTIVITY.pass_name = outer
        for observer in reversed(observers):
            observer.after(run)


def _apply(step: Step, functions: list[Function], unit: object) -> None:
    implementation = step.info.load()
    if step.kind != PRINTER:
        for function in functions:
            remove_unreachable_blocks(function)
    if implementation.form is not None:
        from midend.rewrite.loop_form import establish

        establish(functions[0], implementation.form)
    options = step.options
    result = implementation.run(unit) if options is None else implementation.run(unit, options)
    if step.kind == PRINTER:
        sys.stderr.write(result)
    for function in functions:
        function.settle()


def _apply_guarded(run: Run, unit: object) -> None:
    """Run a user's pass. If it raises or leaves IR that is not valid, the functions are put back."""
    from midend.ir.copying import Snapshot

    snapshots = [Snapshot(function) for function in run.functions]
    try:
        _apply(run.step, run.functions, unit)
        if run.step.kind == MODULE:
            verify_module(run.module)
        for function in run.changed_functions():
            verify_function(function)
    except BaseException as error:
        for snapshot in snapshots:
            if not snapshot.original.erased:
                snapshot.restore()
        error.add_note(f"in the pass '{run.name}', on {run.unit}, which is left as it was")
        raise


def run_pipeline(module: Module, pipeline: str, observers: Iterable[Observer] = ()) -> None:
    Manager(module, observers).run(plan_pipeline(pipeline))
