"""Reordering a nest. Each verb gives a new plan, or raises `Declined` with what forbids the change."""

from __future__ import annotations

from typing import Final

from midend.analysis.dependence.guards import selection
from midend.analysis.dependence.polynomials import ZERO, Polynomial, single
from midend.analysis.dependence.reasons import Declined, loop_name, place_of
from midend.analysis.dependence.tree import (
    CARRIED,
    COMPUTE,
    COUNTER,
    OUTER,
    STORE,
    Item,
    Node,
    Step,
    copy_items,
    flattened,
    path_to,
    replace_uses,
)
from midend.edit.loops.nests.carried import operation_of
from midend.edit.loops.nests.plan import Plan
from midend.ir import predicates
from midend.ir.constants import FALSE, const_int, poison
from midend.ir.instructions import Compare
from midend.ir.types import I64

_FAR: Final = 1 << 59


def _draft(plan: Plan, nodes: list[Node]) -> tuple[Plan, list[Node]]:
    if any(node.width > 1 or node.diverges for node in plan.tree.nodes):
        raise Declined("it has lanes or copies already")
    draft = plan.draft()
    if any(node.parent is None for node in nodes):
        if not plan.nest.finishes:
            raise Declined(f"{loop_name(plan.tree.nodes[0])} may be left in mid-trip")
        draft.tree.can_resume = False
    return draft, [draft.tree.nodes[plan.tree.nodes.index(node)] for node in nodes]


def _replace(plan: Plan, old: Node, new: list[Item]) -> None:
    siblings = plan.tree.body if old.parent is None else old.parent.body
    place = siblings.index(old)
    siblings[place : place + 1] = new


def _check_free(node: Node) -> None:
    if node.trip.last is None or node.tile:
        raise Declined(f"the trips of {loop_name(node)} cannot be counted")
    for step in node.carried + node.results:
        # A phi has no line, but what it is given has.
        shown = step.operands[-1] if step.kind == CARRIED else step
        raise Declined(
            f"{loop_name(node)} hands {place_of(shown.value)} on, to its next trip or to what follows"
        )


def _check_repeatable(item: Item) -> None:
    if isinstance(item, Step) and operation_of(item) == "freeze":
        raise Declined(f"two copies of {place_of(item.value)} might differ")


def inner_of(outer: Node) -> Node:
    """The one loop inside, if nothing else in the body has an effect."""
    children = outer.children()
    if len(children) != 1:
        raise Declined(f"{loop_name(outer)} does not hold exactly one loop")
    for step in outer.steps():
        if step.kind == STORE:
            raise Declined(f"{place_of(step.value)} stands between the loops")
        _check_repeatable(step)
    if children[0].guard is not None:
        if children[0].control & outer.trip.mask:
            raise Declined(f"the trips of {loop_name(children[0])} depend on {loop_name(outer)}")
        raise Declined(f"{loop_name(children[0])} runs on some trips only")
    return children[0]


def interchange(plan: Plan, outer: Node) -> Plan:
    """Let a loop and the one inside it trade places. What stood between them is done on each trip of both."""
    inner = inner_of(outer)
    for node in (outer, inner):
        _check_free(node)
    if inner.control & outer.trip.mask:
        raise Declined(f"the trips of {loop_name(inner)} depend on {loop_name(outer)}")
    draft, (outer, inner) = _draft(plan, [outer, inner])
    _replace(draft, outer, [inner])
    outer.body, inner.body = [*outer.steps(), *inner.body], [outer]
    inner.guard, outer.guard = outer.guard, None
    return draft.check(f"moved {loop_name(inner)} outside {loop_name(outer)}")


def trade_places(plan: Plan, first: Node, second: Node) -> Plan:
    """Interchange two loops of a band, with any number of loops between."""
    outer, inner = (first, second) if first.holds(second) else (second, first)
    if not outer.holds(inner):
        raise Declined("neither loop is inside the other")
    top, bottom = plan.tree.nodes.index(outer), plan.tree.nodes.index(inner)
    for place in [*range(top, bottom), *range(bottom - 2, top - 1, -1)]:
        plan = interchange(plan, plan.tree.nodes[place])
    return plan


def tile(plan: Plan, node: Node, size: int, around: Node) -> Plan:
    """Run `around`, which is the loop or holds it, once for each stretch of `size` of the loop's trips."""
    band = [*path_to(node), node]
    if around not in band or size < 1 or any(each.trip is node.trip for each in band[:-1]):
        raise Declined("a loop is tiled once, by a positive size, and within a loop around it")
    band = band[band.index(around) :]
    for each in band:
        _check_free(each)
        if each is not node:
            inner_of(each)
        if node.control & each.trip.mask:
            raise Declined(f"the trips of {loop_name(node)} depend on {loop_name(each)}")
    draft, (around,) = _draft(plan, [around])
    tiles = Node(node.loop, node.trip)
    tiles.tile, tiles.location, tiles.body = size, node.location, [around]
    _replace(draft, around, [tiles])
    tiles.guard, around.guard = around.guard, None
    return draft.check(f"tiled {loop_name(node)} by {size}")


def stores_in(item: Item) -> list[Step]:
    return [each for each in flattened([item]) if isinstance(each, Step) and each.kind == STORE]


def distribute(plan: Plan, node: Node, early: list[Step]) -> Plan:
    """Make two loops of one: the first makes the `early` stores, the second all else. Each computes what it needs."""
    if not early or (len(early) == len(stores_in(node)) and not node.results):
        raise Declined("one of the two loops would be empty")
    for step in flattened([node]):
        _check_repeatable(step)
    draft, (second,) = _draft(plan, [node])
    twins: dict[Step, Step] = {}
    (first,) = copy_items([second], twins)
    for step, twin in twins.items():
        twin.earlier = step.earlier
    for half in (first, second):
        for each in flattened([half]):
            if isinstance(each, Node):
                dropped = [step for step in stores_in(each) if (step.earlier in early) != (half is first)]
                each.body = [item for item in each.body if item not in dropped]
    _replace(draft, second, [first, second])
    return draft.check(f"split {loop_name(node)} in two")


def fuse(plan: Plan, first: Node, second: Node) -> Plan:
    """Make one loop of two that follow one another. What stood between them goes in front."""
    siblings = plan.tree.body if first.parent is None else first.parent.body
    if second not in siblings or siblings.index(second) <= siblings.index(first):
        raise Declined("the loops do not follow one another")
    between = siblings[siblings.index(first) + 1 : siblings.index(second)]
    if any(isinstance(item, Node) for item in between) or first.guard is not second.guard:
        raise Declined("the loops do not always run one right after the other")
    mine, theirs = first.trip.last, second.trip.last
    if mine is None or theirs is None or mine.minus(theirs).terms or first.tile or second.tile:
        raise Declined("the loops may make different numbers of trips")
    for step in first.results:
        if any(user in between or user in flattened([second]) for user in plan.users()[step]):
            raise Declined(f"the second loop needs the last value of {place_of(step.value)}")
    if any(isinstance(each, Node) and each.control & second.trip.mask for each in flattened([second])):
        raise Declined(f"the trips of an inner loop depend on {loop_name(second)}")
    change = f"fused {loop_name(second)} into {loop_name(first)}"
    draft, (first, second) = _draft(plan, [first, second])
    siblings = draft.tree.body if first.parent is None else first.parent.body
    start, end = siblings.index(first), siblings.index(second)
    siblings[start : end + 1] = [*siblings[start + 1 : end], first]
    first.body += second.body
    first.carried += second.carried
    first.partner = second.trip
    draft.check(change)
    first.partner = None
    for item in flattened([first]):
        if isinstance(item, Step):
            item.form = item.form.substituted(second.trip, single(first.trip))
    draft.forget_origins()
    draft.refresh()
    return draft


def split(plan: Plan, node: Node, last: Polynomial) -> Plan:
    """Make two loops of one: the first makes the trips up to `last`, and the second the others, if there are any."""
    whole = node.trip.last
    if whole is None or any(each.trip is node.trip for each in plan.tree.nodes if each is not node):
        raise Declined(f"the trips of {loop_name(node)} cannot be counted")
    if any(isinstance(each, Node) and each.control & node.trip.mask for each in flattened([node])):
        raise Declined(f"the trips of an inner loop depend on {loop_name(node)}")
    draft, (second,) = _draft(plan, [node])
    left = whole.minus(last)
    # A last trip is right only modulo 2**64, so a huge number could stand for a negative one.
    if not draft.conditions.within(last, 0, _FAR) or not draft.conditions.within(left, 0, _FAR):
        raise Declined(f"{loop_name(node)} may not make so many trips")
    twins: dict[Step, Step] = {}
    (first,) = copy_items([second], twins)
    assert isinstance(first, Node)
    for half, end, start in [(first, last, ZERO), (second, left.offset(-1), last.offset(1))]:
        old, half.trip = half.trip, plan.nest.reader.new_trip()
        half.trip.last, half.trip.high = end, old.high
        half.trip.limits = [end, *[limit.minus(start) for limit in old.limits]]
        for step in flattened([half]):
            if isinstance(step, Step):
                step.form = step.form.substituted(old, single(half.trip).plus(start))
    for phi in second.carried:
        phi.operands[0] = twins.get(phi.operands[1], phi.operands[1])
    count = Step(COUNTER, poison(I64), [])
    count.form = left
    test = Compare(predicates.NE, poison(I64), poison(I64))
    added = [count, Step(COMPUTE, test, [count, Step(OUTER, const_int(I64, 0), [])])]
    if second.guard is not None:
        added.append(selection(second.guard, added[1], Step(OUTER, FALSE, [])))
    second.guard = added[-1]
    joined = {step: selection(added[1], step, twins[step]) for step in second.results}
    _replace(draft, second, [])
    replace_uses(draft.tree.body, joined)
    draft.tree.results = {phi: joined.get(step, step) for phi, step in draft.tree.results.items()}
    siblings = draft.tree.body if second.parent is None else second.parent.body
    place = (plan.tree.body if node.parent is None else node.parent.body).index(node)
    siblings[place:place] = [first, *added, second, *joined.values()]
    draft.changes.append(f"split {loop_name(node)} at one trip")
    draft.forget_origins()
    draft.refresh()
    return draft
