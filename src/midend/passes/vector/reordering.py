"""The verbs of nests as passes of their own, under LLVM's names. `loop-nest` and `loop-vectorize` use them all."""

from __future__ import annotations

from collections.abc import Callable

from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.reasons import Declined
from midend.cfg.loop_metadata import has_option, option_number
from midend.cfg.loops import Loop
from midend.edit.loops.batches import LoopChange
from midend.edit.loops.nests.cells import promote
from midend.edit.loops.nests.commit import NestChange
from midend.edit.loops.nests.plan import Plan, plan_for, widen
from midend.edit.loops.nests.rows import row_from
from midend.ir.function import Function
from midend.ir.reporting import MISSED, PASSED
from midend.passes.vector.planning.running import change_loops, say
from midend.passes.vector.planning.search import Choice, Search
from midend.passes.vector.planning.variants import distributions, fused, interchanges
from midend.target.machines import target_of

_LEAST_GAIN = 1.1
_LARGEST = 400


def _apply(
    function: Function, roots_of: Callable[[Loop], list[Loop]], change: Callable[[Plan], Plan]
) -> None:
    """To the largest nests that allow it. `roots_of` gives the loops of the nest that a loop starts, or none."""

    def among(siblings: list[Loop]) -> list[LoopChange]:
        changes: list[LoopChange] = []
        taken: set[Loop] = set()
        for loop in siblings:
            roots = [] if loop in taken else roots_of(loop)
            try:
                if roots and not taken.intersection(roots):
                    plan = change(plan_for(Nest(roots)))
                    changes.append(NestChange(plan))
                    taken.update(roots)
                    say(PASSED, "Changed", loop, Choice(plan, 0, 0).describe())
            except Declined as reason:
                say(MISSED, "NotChanged", loop, f"left as it is: {reason}")
            changes += [] if loop in taken else among(loop.children)
            taken.add(loop)
        return changes

    change_loops(function, among)


def _vectorized(plan: Plan) -> float:
    """The cycles that it takes once its innermost loops have lanes."""
    search = Search(promote(plan), target_of(plan.nest.function), _LARGEST, True)
    return search.best(search.inner_options()).cycles


def _best(plan: Plan, others: list[Plan]) -> Plan:
    best = min(others, key=_vectorized, default=plan)
    if _vectorized(plan) < _LEAST_GAIN * _vectorized(best):
        raise Declined("no legal order gains much")
    return best


def _if_outer(loop: Loop) -> list[Loop]:
    return [loop] if loop.children and not has_option(loop, "disable_nonforced") else []


def _if_innermost(loop: Loop) -> list[Loop]:
    return [] if loop.children or option_number(loop, "distribute.enable") == 0 else [loop]


def interchange(function: Function) -> None:
    _apply(function, _if_outer, lambda plan: _best(plan, interchanges(plan)[1:]))


def distribute(function: Function) -> None:
    _apply(function, _if_innermost, lambda plan: _best(plan, distributions(plan)))


def fuse(function: Function) -> None:
    _apply(function, lambda loop: row if len(row := row_from(loop, lambda _: True)) > 1 else [], fused)


def unroll_and_jam(function: Function) -> None:
    def jam(plan: Plan) -> Plan:
        search = Search(promote(plan), target_of(function), _LARGEST, True)
        root = search.plan.tree.nodes[0]
        count = option_number(root.loop, "unroll_and_jam.count") or 0
        if count > 1:
            return widen(search.plan, {root: (1, count)})
        choice = search.best({root: [each for each in search.options(root) if each[0] == 1]})
        if choice.plan is search.plan and has_option(root.loop, "unroll_and_jam.enable"):
            return widen(search.plan, {root: (1, 2)})
        if choice.plan is search.plan:
            raise Declined(search.obstacles.get(root) or "it would gain too little")
        return choice.plan

    _apply(function, lambda loop: [] if has_option(loop, "unroll_and_jam.disable") else _if_outer(loop), jam)


def eliminate_loads(function: Function) -> None:
    def forward(plan: Plan) -> Plan:
        if (promoted := promote(plan)).changes:
            return promoted
        raise Declined("no load is known to read what the trip before has stored")

    _apply(function, lambda loop: [] if loop.children else [loop], forward)
