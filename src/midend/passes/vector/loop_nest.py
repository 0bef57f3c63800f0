"""`loop-nest`: plans whole nests. It reorders their loops, and gives lanes and copies to any of them.

A nest is changed only if that beats what `loop-vectorize` would make of its innermost loops.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.reasons import Declined
from midend.cfg.loop_metadata import has_option
from midend.cfg.loops import Loop
from midend.edit.loops.batches import LoopChange
from midend.edit.loops.nests.cells import promote
from midend.edit.loops.nests.commit import NestChange
from midend.edit.loops.nests.plan import Plan, plan_for
from midend.edit.loops.nests.rows import row_from
from midend.ir.function import Function
from midend.ir.reporting import MISSED, PASSED, count, trace, tracing
from midend.passes.vector.planning.hints import Hints
from midend.passes.vector.planning.running import change_loops, say, with_unit_strides
from midend.passes.vector.planning.search import Choice, Search
from midend.passes.vector.planning.variants import diverged, fused, variants
from midend.target.code_size import wants_small_code
from midend.target.machines import target_of

_LEAST_GAIN: Final = 1.25
_LARGEST: Final = 400


class Options:
    o3: bool = False


def run(function: Function, options: Options) -> None:
    if target_of(function).vector is not None and not wants_small_code(function):
        change_loops(function, lambda roots: _among(roots, _LARGEST * (2 if options.o3 else 1)))


def _is_free(root: Loop) -> bool:
    """A request for an innermost loop is `loop-vectorize`'s to meet."""
    for loop in root.nest():
        hints = Hints(loop)
        if has_option(loop, "unroll_and_jam.disable") or (
            hints.says_anything and not (loop.children and hints.is_forced)
        ):
            return False
    return True


def _among(siblings: list[Loop], largest: int) -> list[LoopChange]:
    changes: list[LoopChange] = []
    taken: set[Loop] = set()
    for loop in siblings:
        if loop in taken:
            continue
        row = row_from(loop, lambda each: each not in taken and _is_free(each)) if len(siblings) > 1 else []
        change = _plan(row, largest) if len(row) > 1 else None
        taken.update([loop] if change is None else row)
        if change is None and loop.children and _is_free(loop):
            change = _plan([loop], largest)
        changes += _among(loop.children, largest) if change is None else [change]
    return changes


def _plan(roots: list[Loop], largest: int) -> LoopChange | None:
    try:
        plan = plan_for(Nest(roots))
        choice, gain = _choose(with_unit_strides(plan) or plan, largest)
        change = NestChange(choice.plan)
    except Declined as reason:
        if len(roots) == 1:
            say(MISSED, "NotPlanned", roots[0], f"nest left as it is: {reason}")
        return None
    count("Number of nests planned")
    say(PASSED, "Planned", roots[0], f"planned nest: {choice.describe()}; predicted {gain:.1f}x as fast")
    return change


def _choose(plan: Plan, largest: int) -> tuple[Choice, float]:
    target = target_of(plan.nest.function)
    start = fused(plan) if len(plan.nest.roots) > 1 else plan
    plain = Search(promote(plan), target, largest, True)
    searches = [
        plain if each is plan else Search(promote(each), target, largest, True) for each in variants(start)
    ]
    searches += [Search(each, target, largest, True) for each in diverged(searches[0].plan)]
    outer = [node for node in plain.plan.tree.nodes if node.children()]
    if (
        searches == [plain]
        and not plain.plan.changes
        and all(len(plain.options(node)) == 1 for node in outer)
    ):
        raise Declined(_obstacle(plain))
    best = inner = plain.best(plain.inner_options())
    for search in searches:
        choice = search.best({node: search.options(node) for node in search.plan.tree.nodes})
        if tracing():
            trace(f"{choice.cycles:.4g} cycles, {choice.size} instructions: {choice.describe()}")
        if choice.price < best.price:
            best = choice
    if inner.cycles < _LEAST_GAIN * best.cycles:
        raise Declined(_obstacle(plain))
    return best, inner.cycles / best.cycles


def _obstacle(search: Search) -> str:
    found = [search.obstacles[node] for node in search.plan.tree.nodes if node in search.obstacles]
    return found[0] if found else "no plan gains much over vectors in its innermost loops"
