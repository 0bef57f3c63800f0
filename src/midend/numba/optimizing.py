"""Optimizes the module of one of numba's code libraries."""

from __future__ import annotations

import gc
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from llvmlite import binding
from numba.core import config

from midend.ir.module import Module
from midend.pipeline.lacking import is_lowering, skipped_warning
from midend.pipeline.manager import Manager, Observer
from midend.pipeline.plan import VECTORIZERS, Group, plan_pipeline
from midend.support.errors import MidendError
from midend.text.printer import print_module
from midend.text.reader import parse_bytes
from midend.verify.debug_info import has_debug_version
from midend.verify.verifier import verify_module

if TYPE_CHECKING:
    from midend.pipeline.validation import Validation


@dataclass(frozen=True)
class Settings:
    """It travels with a pickled function, so it holds only plain values."""

    pipeline: str | None = None
    validate: bool = False
    timeout: float = 10.0

    def __post_init__(self) -> None:
        if not isinstance(self.pipeline, str | None):
            raise TypeError('name the passes in the pipeline, as in "default<O3>,my-pass"')
        if not (isinstance(self.timeout, int | float) and self.timeout > 0):
            raise MidendError(f"`timeout` must be a positive number of seconds, not {self.timeout!r}")
        if self.pipeline is not None and (warning := skipped_warning(plan_pipeline(self.pipeline).lacking)):
            warnings.warn(warning, RuntimeWarning, stacklevel=4)

    def __setstate__(self, state: dict[str, Any]) -> None:
        from midend.numba.hooks import install

        vars(self).update(state)
        install()

    def plan(self) -> Group:
        """Made afresh, since users may place passes and change numba's configuration at any time."""
        if self.pipeline is not None:
            plan = plan_pipeline(self.pipeline)
            plan.lacking = list(filter(is_lowering, plan.lacking))  # The others have had their warning.
            return plan
        without = () if config.LOOP_VECTORIZE else VECTORIZERS
        return plan_pipeline(
            f"default<O{min(int(config.OPT), 3)}>", without=without, extensions={"peephole": "refcount-pairs"}
        )


def optimized(library: Any, settings: Settings, observers: list[Observer]) -> Any:
    """A new llvmlite module to take the place of the library's own, which is left as it was."""
    old, codegen = library._final_module, library._codegen
    validation = _validation(settings) if settings.validate else None
    # The collector would walk numba's whole heap, over and over, to find next to nothing.
    collects = gc.isenabled()
    gc.disable()
    try:
        module = parse_bytes(str(old).encode(), old.name)
        # numba tells these to its target machine, and not in the functions' attributes.
        module.cpu = _cpu_of(codegen)
        module.features = codegen._tm_features
        Manager(module, observers + ([validation] if validation else [])).run(settings.plan())
        new = _assembled(module)
    finally:
        if collects:
            gc.enable()
    new.name = old.name
    if validation is not None:
        _warn_of_refuted(validation)
    return new


def _cpu_of(codegen: Any) -> str:
    # Only code that is compiled ahead of time names its processor.
    name = getattr(codegen, "_cpu_name", "host")
    return str(codegen._get_host_cpu_name() if name == "host" else name)


def _assembled(module: Module) -> Any:
    if has_debug_version(module):
        verify_module(module)  # LLVM's reader aborts the process on a broken module with debug information.
    new = binding.parse_assembly(print_module(module))
    new.verify()
    return new


def _validation(settings: Settings) -> Validation:
    from midend.pipeline.validation import Validation

    return Validation(settings.timeout, True)


def _warn_of_refuted(validation: Validation) -> None:
    for change in validation.changes:
        if change.result is not None and change.verdict == "counterexample":
            message = f"midend undid a wrong change by '{change.pass_name}'\n{change.result.describe()}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
