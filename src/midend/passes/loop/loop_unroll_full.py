"""`loop-unroll-full`: replaces a loop of few trips by that many copies of its body; see `rewrite.unrolling`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from midend.ir.function import Function
from midend.rewrite.loop_batches import transform_loops
from midend.rewrite.loop_form import CLOSED, SIMPLIFIED
from midend.rewrite.unrolling.planning import UnrollPlanner, full_size_limit

FORM: Final = SIMPLIFIED | CLOSED


@dataclass(frozen=True)
class Options:
    o3: bool = False
    # If negative, it follows the level.
    threshold: int = -1


def run(function: Function, options: Options) -> None:
    transform_loops(function, UnrollPlanner(full_size_limit(function, options.o3, options.threshold)))
