"""Offers a function's nests to a planner, and commits the plans together."""

from __future__ import annotations

from collections.abc import Callable

from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.polynomials import PARAMETER, Symbol
from midend.analysis.evolution.expression import Expression
from midend.cfg.loop_metadata import has_option, loop_location
from midend.cfg.loops import Loop, loops
from midend.edit.loops.batches import LoopChange, commit_changes
from midend.edit.loops.form import CLOSED, SIMPLIFIED, establish
from midend.edit.loops.nests.plan import Plan, plan_for
from midend.ir.function import Function
from midend.ir.reporting import remark


def change_loops(function: Function, choose: Callable[[list[Loop]], list[LoopChange]]) -> None:
    """`choose` gets the outermost loops. The nests that it changes are disjoint."""
    if loops(function).top_level:
        establish(function, SIMPLIFIED | CLOSED)
        commit_changes(function, choose(loops(function).top_level))


def say(kind: str, name: str, loop: Loop, message: str) -> None:
    """What a nest's plan has left behind, for its remainders and its fallback, is not spoken of again."""
    if loop.children or not has_option(loop, "unroll_and_jam.disable"):
        remark(kind, name, loop.header.terminator, message, loop_location(loop))


def with_unit_strides(plan: Plan) -> Plan | None:
    """The plan for when the strides that are given at run time are one element, if no loop walks that way anyhow."""
    fixed: dict[Expression, int] = {}
    counts = [
        symbol
        for node in plan.tree.nodes
        for limit in node.trip.limits
        for symbol in limit.symbols(PARAMETER)
    ]
    for access in plan.tree.accesses:
        node = access.parent
        strides = [access.form.coefficient(each.trip) for each in plan.tree.nodes if each.holds(access)]
        strides[:0] = [
            access.form.coefficient(each) for each in access.form.symbols(PARAMETER) if _counts_trips(each)
        ]
        if node is None or any(each.is_constant and abs(each.constant) == access.size for each in strides):
            continue
        for monomial, factor in strides[-1].terms.items() if len(strides[-1].terms) == 1 else []:
            if len(monomial) == 1 and factor > 0 and access.size % factor == 0 and monomial[0] not in counts:
                symbol = monomial[0]
                if symbol.expression is not None and symbol.low <= access.size // factor <= symbol.high:
                    fixed.setdefault(symbol.expression, access.size // factor)
    return plan_for(Nest(plan.nest.roots, fixed)) if fixed else None


def _counts_trips(symbol: Symbol) -> bool:
    """Whether it counts those of a loop around the nest."""
    return symbol.expression is not None and symbol.expression.loop is not None
