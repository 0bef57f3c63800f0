"""The orders of a nest that are worth pricing."""

from __future__ import annotations

from contextlib import suppress
from typing import Final

from midend.analysis.dependence.polynomials import Polynomial
from midend.analysis.dependence.reasons import Declined
from midend.analysis.dependence.subscripts import Gaps
from midend.analysis.dependence.tree import LOAD, STORE, Node, path_to
from midend.edit.loops.nests.divergence import diverge
from midend.edit.loops.nests.plan import Plan
from midend.edit.loops.nests.verbs import distribute, fuse, interchange, split, stores_in, tile
from midend.support.budget import Budget

_ORDERS: Final = Budget("planning: orders of a nest", 6)
_CUTS: Final = Budget("planning: cuts of a loop", 3)
_TILE: Final = 128


def variants(plan: Plan) -> list[Plan]:
    """The plan itself is the first."""
    orders = interchanges(plan)
    is_root_stuck = len({_order(each)[0] for each in orders}) == 1
    for each in distributions(plan) if is_root_stuck else []:
        # The parts may be perfect nests, where the whole is none.
        orders += interchanges(each)[1:]
    return orders + _split(plan) + [tiled for each in orders for tiled in _tiled(each)]


def distributions(plan: Plan) -> list[Plan]:
    """The outermost loop cut in two: between the items that store, or around one of them."""
    root = plan.tree.nodes[0]
    parts = [stores for item in root.body if (stores := stores_in(item))]
    cuts = [
        [store for part in parts[:end] for store in part] for end in range(1, len(parts) + bool(root.results))
    ]
    found: list[Plan] = []
    for early in _CUTS.first(cuts + ([] if root.children() else parts[1:])):
        with suppress(Declined):
            found.append(distribute(plan, root, early))
    return found


def interchanges(plan: Plan) -> list[Plan]:
    """The plan itself is the first."""
    found = {_order(plan): plan}
    pending = [plan]
    for each in pending:
        for node in each.tree.nodes[::-1]:
            if (
                len(node.children()) == 1
                and _ORDERS.has_room(len(found))
                and _swapped(each, node) not in found
            ):
                with suppress(Declined):
                    pending.append(interchange(each, node))
                    found[_order(pending[-1])] = pending[-1]
    return pending


def _order(plan: Plan) -> tuple[int, ...]:
    return tuple([node.trip.number for node in plan.tree.nodes])


def _swapped(plan: Plan, node: Node) -> tuple[int, ...]:
    order, place = list(_order(plan)), plan.tree.nodes.index(node)
    order[place : place + 2] = order[place + 1], order[place]
    return tuple(order)


def _tiled(plan: Plan) -> list[Plan]:
    """Where the innermost of three loops goes down a column that the middle one uses again, shorten the column."""
    found: list[Plan] = []
    for node in plan.tree.nodes:
        path = path_to(node)
        if len(path) >= 2 and not node.children():
            for access in node.steps():
                is_reused = access.is_access and not access.varies & path[-1].trip.mask
                if is_reused and not access.form.coefficient(node.trip).is_constant:
                    with suppress(Declined):
                        found.append(tile(plan, node, _TILE, path[-2]))
                    break
    return found


def _split(plan: Plan) -> list[Plan]:
    """Where an innermost loop loads one cell on all trips and writes it on one, end a loop with that trip."""
    loads = [each for each in plan.tree.accesses if each.kind == LOAD]
    for store in plan.tree.accesses:
        node = store.parent
        if store.kind != STORE or node is None or node.children():
            continue
        stride = store.form.coefficient(node.trip)
        for load in loads if stride.is_constant and stride.terms else []:
            if (
                load.parent is node
                and load.operands[0] is store.operands[0]
                and not load.varies & node.trip.mask
            ):
                gap = load.form.minus(store.form.without(node.trip)).terms
                level: Gaps = {(each.trip, each.trip): (0, 0) for each in path_to(node)}
                if plan.pairs.of(load, store).excluded_if(level) is None:
                    if not any(amount % stride.constant for amount in gap.values()):
                        trip = Polynomial(
                            {monomial: each // stride.constant for monomial, each in gap.items()}
                        )
                        with suppress(Declined):
                            return [split(plan, node, trip)]
    return []


def diverged(plan: Plan) -> list[Plan]:
    """With the innermost loops masked whose trips depend on the loop right around them; or nothing."""
    result = plan
    for index, node in enumerate(plan.tree.nodes):
        if not node.children() and node.parent is not None and node.control & node.parent.trip.mask:
            result = diverge(result, result.tree.nodes[index])
    return [] if result is plan else [result]


def fused(plan: Plan) -> Plan:
    """With its outermost loops made one, and then those that have come to follow one another, as far as is legal."""
    result = plan
    index = 0
    while index < len(result.tree.nodes):
        node = result.tree.nodes[index]
        later = [each for each in result.tree.nodes[index + 1 :] if each.parent is node.parent]
        try:
            if later:
                result = fuse(result, node, later[0])
                continue
        except Declined:
            if result is plan and node.parent is None:
                raise
        index += 1
    return result
