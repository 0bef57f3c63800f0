"""`loop-unroll`: unrolls loops fully, partially or by a count found at run time; see `unroll_planning`."""

from __future__ import annotations

from typing import Final

from midend.edit.loops.batches import transform_loops
from midend.ir.function import Function
from midend.passes.loop.unroll_planning import UnrollPlanner, full_size_limit
from midend.target.code_size import wants_small_code

# About what the loop buffer of a processor holds.
_PARTIAL_SIZE: Final = 28


class Options:
    o1: bool = False
    o2: bool = False
    o3: bool = False
    partial: bool = True
    runtime: bool = True
    upperbound: bool = True
    # LLVM's flag `-unroll-allow-partial`.
    allow_partial: bool = True
    count: int = 0
    # If negative, it follows the level.
    threshold: int = -1
    partial_threshold: int = _PARTIAL_SIZE
    full_unroll_max: int = 16384

    def check(self) -> None:
        if self.count < 0:
            raise ValueError("the count cannot be negative")


def run(function: Function, options: Options) -> None:
    may_grow = not wants_small_code(function) and not options.o1
    planner = UnrollPlanner(full_size_limit(function, options.o3, options.threshold))
    planner.only_full = False
    planner.partial = may_grow and options.partial and options.allow_partial
    planner.runtime = may_grow and options.runtime
    planner.upper_bound = may_grow and options.upperbound
    planner.partial_size = options.partial_threshold
    planner.factor = options.count
    planner.most_full_trips = options.full_unroll_max
    transform_loops(function, planner)
