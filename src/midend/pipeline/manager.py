"""Runs a planned pipeline: decides which pass sees which functions when, and tells the observers.

The order, and so the output, does not depend on the number of jobs.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterable
from typing import Any, Final

from midend.analysis.calls.call_graph import bottom_up_waves, count_indirect_calls
from midend.analysis.memory.escapes import hidden_variables
from midend.ir.function import Function
from midend.ir.history import forget_history, order_global_uses
from midend.ir.module import Module
from midend.ir.reporting import REPORTS
from midend.pipeline.garbage import Collector
from midend.pipeline.plan import Check, Group, Step, plan_pipeline
from midend.pipeline.sealing import Sealer, last_to_see_bodies
from midend.pipeline.stages import FunctionStages, Stage, describe_unit
from midend.pipeline.table import CGSCC, FUNCTION, LOOP, MODULE, PRINTER
from midend.support.errors import MidendError
from midend.verify.verifier import verify_function, verify_module

# The work that repays a fork, in instructions times passes.
_LEAST_SHARE: Final = 25_000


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
        return describe_unit(self.step.kind, self.functions)

    def changed_functions(self) -> list[Function]:
        pairs = zip(self.functions, self._epochs)
        return [function for function, epoch in pairs if function.epoch != epoch and not function.erased]

    def changed(self) -> bool:
        return self.module.epoch != self._module_epoch or bool(self.changed_functions())


class Observer:
    """Instrumentation. `before` is called in the order of the observers, and `after` in the reverse."""

    # Whether it may watch in worker processes. Then all that it gathers must go through the `_reports` methods.
    allows_workers = False

    def allows(self, run: Run) -> bool:
        return True

    def before(self, run: Run) -> None:
        """The pass is about to run."""

    def after(self, run: Run) -> None:
        """The pass has run."""

    def finish(self) -> None:
        """The pipeline has ended."""

    def close(self) -> None:
        """It has ended, or has failed."""

    def hold_reports(self) -> None:
        """A function is optimized out of its turn. Keep apart what is gathered, until `take_reports`."""

    def take_reports(self) -> object:
        """What was kept apart, as data that `marshal` can write."""

    def add_reports(self, reports: Any) -> None:
        """The turn has come of the function that `take_reports` gave these for."""


class Manager:
    def __init__(self, module: Module, observers: Iterable[Observer] = (), jobs: int = 1) -> None:
        self.module = module
        self.observers = list(observers)
        self.jobs = jobs
        self.least_share = _LEAST_SHARE
        # Set by a command that will only verify and write the module. Bodies may then be kept as text.
        self.is_last_user = False
        self.optimized_any = False
        self.skipped_optnone = False
        # How many bodies worker processes have sent back.
        self.sent_back = 0
        self._has_users_passes = False
        self._watched = False
        self._forks = False
        self._collector = Collector(False)

    def run(self, plan: Group) -> None:
        try:
            self._run(plan)
        finally:
            for observer in self.observers:
                observer.close()

    def _run(self, plan: Group) -> None:
        if plan.lacking:
            from midend.pipeline.lacking import refuse_if_needed, skipped_warning

            refuse_if_needed(plan.lacking, self.module)
            if warning := skipped_warning(plan.lacking):
                print(f"midend: warning: {warning}", file=sys.stderr)
        self._has_users_passes = not all(step.info.built_in for step in plan.steps())
        self._watched = self._has_users_passes or bool(self.observers)
        self._forks = (
            self.jobs > 1
            and _can_fork()
            and not (self._has_users_passes or REPORTS.traced)
            and all(observer.allows_workers for observer in self.observers)
        )
        sealed = last_to_see_bodies(plan) if self.is_last_user and not self._watched else None
        self._collector = Collector(self.is_last_user and not gc.isenabled())
        uses_are_ordered = False
        for item in plan.items:
            self._forget_history()
            if isinstance(item, Check):
                verify_module(self.module)
            elif isinstance(item, Step):
                if not uses_are_ordered:
                    order_global_uses(self.module)
                uses_are_ordered = True
                self._apply(Stage(item), self.module.definitions(), self.module)
                for function in self.module.definitions():
                    function.release_analyses()
            else:
                uses_are_ordered = False
                self._collector.skip_survivors()
                if item.kind == FUNCTION:
                    sealer = Sealer(self.module) if item is sealed else None
                    self._run_on_functions(item, self.module.definitions(), sealer)
                else:
                    self._run_bottom_up(item)
        self._forget_history()
        for observer in self.observers:
            observer.finish()

    def _forget_history(self) -> None:
        self.module.name_suffix = 0
        for function in self.module.definitions():
            forget_history(function)

    def run_on(self, function: Function, plan: Group) -> None:
        """For a plan of function passes alone."""
        self._has_users_passes = self._watched = True
        for item in plan.items:
            if not isinstance(item, Group) or item.kind != FUNCTION or len(plan.items) > 1:
                raise MidendError("only function passes and loop passes can run on one function")
            FunctionStages(item, self._apply).run(function)

    def _run_bottom_up(self, group: Group) -> None:
        """Each item runs on a whole wave before the next, so that a `function(...)` has functions to share out."""
        for wave in bottom_up_waves(self.module):
            for _ in range(group.repeats + 1):
                indirect = self._run_on_wave(group, wave)
                wave = [
                    component
                    for component in wave
                    if any(
                        count_indirect_calls(each) < indirect[each] for each in component if each in indirect
                    )
                ]
                if not wave:
                    break

    def _run_on_wave(self, group: Group, wave: list[list[Function]]) -> dict[Function, int]:
        """Gives how many calls through pointers the functions had when the function passes began."""
        indirect: dict[Function, int] = {}
        for item in group.items:
            if isinstance(item, Step):
                stage = Stage(item)
                for component in wave:
                    if component := _with_bodies(component):
                        self._apply(stage, component, component)
                continue
            functions = _with_bodies([function for component in wave for function in component])
            if isinstance(item, Group):
                for function in functions if group.repeats else []:
                    if function not in indirect and (calls := count_indirect_calls(function)):
                        indirect[function] = calls
                self._run_on_functions(item, functions)
            else:
                for function in functions:
                    verify_function(function)
        return indirect

    def _run_on_functions(
        self, group: Group, functions: list[Function], sealer: Sealer | None = None
    ) -> None:
        kinds = [step.kind for step in group.steps()]
        if any(kind != PRINTER for kind in kinds):
            skipped = sum([function.stated.optnone for function in functions])
            self.skipped_optnone |= skipped > 0
            self.optimized_any |= skipped < len(functions)
        stages = FunctionStages(group, self._apply if self._watched else None)
        # A user's pass may edit any function, so then nothing is taken for settled.
        if not self._has_users_passes:
            self.module.hidden_variables = hidden_variables(self.module, functions)
        try:
            self._share_out(stages, functions, self._forks and PRINTER not in kinds, sealer)
        finally:
            self.module.hidden_variables = None

    def _share_out(
        self, stages: FunctionStages, functions: list[Function], forks: bool, sealer: Sealer | None
    ) -> None:
        if forks:
            from midend.pipeline.parallel import SharedGroup

            shared = SharedGroup(self.module, stages, functions, self.observers, sealer, self._collector)
            worker_count = min(self.jobs - 1, shared.useful_workers(self.least_share))
            if worker_count > 0:
                shared.run(worker_count + 1)
                self.sent_back += shared.sent_back
                return
        for function in functions:
            self._collector.tidy()
            stages.run_and_forget(function)
            if sealer is not None:
                sealer.seal(function)

    def _apply(self, stage: Stage, functions: list[Function], unit: object) -> None:
        if not self._watched:
            stage.apply(functions, unit)
            return
        if not stage.built_in and stage.step.kind == LOOP:
            # So that a user's pass is credited with its own edits alone.
            for step in plan_pipeline("loop-simplify,lcssa").steps():
                self._apply(Stage(step), functions, unit)
        run = Run(stage.step, self.module, functions)
        observers = self.observers
        if not all([observer.allows(run) for observer in observers]):  # noqa: C419
            return
        for observer in observers:
            observer.before(run)
        try:
            stage.apply(functions, unit)
        except BaseException as error:
            if not stage.built_in:
                # The workbench has undone what it did.
                error.add_note(f"in the pass '{run.name}', on {run.unit}, which is left as it was")
            raise
        for observer in reversed(observers):
            observer.after(run)


def _can_fork() -> bool:
    import multiprocessing

    return hasattr(os, "fork") and not multiprocessing.current_process().daemon


def _with_bodies(functions: list[Function]) -> list[Function]:
    """The inliner erases functions that it has emptied of callers."""
    return [function for function in functions if not function.is_declaration]


def run_pipeline(module: Module, pipeline: str, observers: Iterable[Observer] = (), jobs: int = 1) -> None:
    Manager(module, observers, jobs).run(plan_pipeline(pipeline))
