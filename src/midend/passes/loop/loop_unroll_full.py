"""`loop-unroll-full`: replaces a loop of few trips by that many copies of its body; see `unroll_planning`."""

from __future__ import annotations

from typing import Final

from midend.edit.loops.batches import transform_loops
from midend.edit.loops.form import CLOSED, SIMPLIFIED
from midend.ir.function import Function
from midend.passes.loop.unroll_planning import UnrollPlanner, full_size_limit

FORM: Final = SIMPLIFIED | CLOSED


class Options:
    o3: bool = False
    # If negative, it follows the level.
    threshold: int = -1


def run(function: Function, options: Options) -> None:
    transform_loops(function, UnrollPlanner(full_size_limit(function, options.o3, options.threshold)))
