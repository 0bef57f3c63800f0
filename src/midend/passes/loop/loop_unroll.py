"""`loop-unroll`: unrolls loops fully, partially or by a count found at run time; see `rewrite.unrolling`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from midend.analysis.code_size import wants_small_code
from midend.ir.function import Function
from midend.rewrite.loop_batches import transform_loops
from midend.rewrite.unrolling.planning import UnrollPlanner, full_size_limit

# About what the loop buffer of a processor holds.
_PARTIAL_SIZE: Final = 28


@dataclass(frozen=True)
class Options:
    o1: bool = False
    o2: bool = False
    o3: bool = False
    # These three pay only on a real machine, so by default they are on if the module names a target.
    partial: bool | None = None
    runtime: bool | None = None
    upperbound: bool | None = None
    # LLVM's flag `-unroll-allow-partial`.
    allow_partial: bool = False
    # Accepted for LLVM's sake; no loop is peeled.
    peeling: bool = False
    profile_peeling: bool = False
    count: int = 0
    threshold: int | None = None
    partial_threshold: int = _PARTIAL_SIZE
    full_unroll_max: int | None = None

    def __post_init__(self) -> None:
        if self.count < 0:
            raise ValueError("the count cannot be negative")


def run(function: Function, options: Options) -> None:
    by_default = bool(function.module.triple) and not wants_small_code(function) and not options.o1
    planner = UnrollPlanner(full_size_limit(function, options.o3, options.threshold))
    planner.only_full = False
    planner.partial = options.allow_partial or (by_default if options.partial is None else options.partial)
    planner.runtime = by_default if options.runtime is None else options.runtime
    planner.upper_bound = by_default if options.upperbound is None else options.upperbound
    planner.partial_size = options.partial_threshold
    planner.factor = options.count
    if options.full_unroll_max is not None:
        planner.most_full_trips = options.full_unroll_max
    transform_loops(function, planner)
