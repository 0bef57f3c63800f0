"""A nest with the changes that have been found legal so far. No IR is touched until it is committed."""

from __future__ import annotations

from contextlib import suppress
from typing import Final, final

from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.conditions import Conditions
from midend.analysis.dependence.ordering import check_order
from midend.analysis.dependence.pairs import Pairs
from midend.analysis.dependence.polynomials import PARAMETER, single
from midend.analysis.dependence.reasons import Declined, loop_name, place_of
from midend.analysis.dependence.tree import (
    COMPUTE,
    LOAD,
    OUTER,
    STORE,
    Item,
    Node,
    Step,
    Tree,
    flattened,
    path_to,
)
from midend.analysis.memory.speculation import is_dereferenceable, is_sanitized
from midend.edit.lanes import works_by_lane
from midend.edit.loops.nests.carried import Carried, users_in
from midend.edit.loops.nests.narrowing import Narrowing
from midend.edit.loops.nests.packing import packable
from midend.edit.loops.nests.shapes import WINDOW, Shape, shapes_for, steps_by_lane
from midend.ir import opcodes as op
from midend.ir.call import intrinsic_row_of
from midend.target.costs import lane_bits

# A copy's number is one digit of a mask of loops.
MOST_COPIES: Final = 16
_LOADS: Final = 8
_WORTH_CHOOSING: Final = 8
_FAR: Final = 1 << 48
_COUNTED_IN_A_WORD: Final = (1 << 31) - 1


@final
class Plan:
    """A tree, and the conditions under which it does what the nest does. A change makes a new plan."""

    def __init__(self, pairs: Pairs, tree: Tree, conditions: Conditions, changes: list[str]) -> None:
        self.nest = pairs.nest
        self.pairs = pairs
        self.tree = tree
        self.conditions = conditions
        # What has been done, in words.
        self.changes = changes
        self.groups_stores = True
        self._users: dict[Step, list[Item | None]] | None = None
        self._carried: dict[tuple[Node, bool], Carried] = {}
        self._shapes: dict[Node, dict[Step, Shape]] = {}
        self._narrowings: dict[Node, Narrowing] = {}
        self._by_lane: dict[Node, set[Step]] = {}
        self._packed: dict[Node, dict[Step, Conditions]] = {}

    def draft(self) -> Plan:
        """A copy to change, and then to `check`. Its nodes are in the same order."""
        return Plan(self.pairs, self.tree.copy(), self.conditions.copy(), self.changes.copy())

    def refresh(self) -> None:
        self.tree.refresh()
        self._users, self._carried, self._shapes, self._narrowings, self._by_lane = None, {}, {}, {}, {}
        self._packed = {}

    def check(self, change: str) -> Plan:
        self.refresh()
        check_order(self.pairs, self.tree, self.conditions)
        self.changes += [change] if change else []
        return self

    def forget_origins(self) -> None:
        """After a change that has given accesses other offsets, or has made new ones."""
        for step in flattened(self.tree.body):
            if isinstance(step, Step):
                step.origin = step

    def users(self) -> dict[Step, list[Item | None]]:
        if self._users is None:
            self._users = users_in(self.tree)
        return self._users

    def carried(self, node: Node, has_lanes: bool) -> Carried:
        if (node, has_lanes) not in self._carried:
            self._carried[node, has_lanes] = Carried(node, self.users(), has_lanes)
        return self._carried[node, has_lanes]

    def shapes(self, node: Node) -> dict[Step, Shape]:
        if node not in self._shapes:
            self._shapes[node] = shapes_for(node, self.groups_stores)
        return self._shapes[node]

    def narrowing(self, node: Node) -> Narrowing:
        if node not in self._narrowings:
            self._narrowings[node] = Narrowing(
                self.carried(node, True), self.users(), self.totals() | self.by_lane(node)
            )
        return self._narrowings[node]

    def by_lane(self, node: Node) -> set[Step]:
        if node not in self._by_lane:
            self._by_lane[node] = steps_by_lane(node, self.shapes(node), self.users())
        return self._by_lane[node]

    def packed(self, node: Node) -> dict[Step, Conditions]:
        if node not in self._packed:
            shapes = {
                load: shape for load, shape in self.shapes(node).items() if load not in self.by_lane(node)
            }
            self._packed[node] = packable(self.pairs, node, shapes) if node.children() else {}
        return self._packed[node]

    def totals(self) -> set[Step]:
        """The steps that get other operands than in the source, since each lane or copy has its own total or leader."""
        widened = [self.carried(node, node.lanes > 1) for node in self.tree.nodes if node.width > 1]
        found = {step for carried in widened for each in carried.reductions for step in each.chain}
        for selection in [each for carried in widened for each in carried.selections]:
            if selection.leader is not None:
                found.update([selection.test, selection.leader.operands[1]])
        return found

    def stages(self, node: Node, lanes: int, copies: int, trips: int) -> list[tuple[int, int]]:
        # Choosing among the lanes' candidates takes as long as many scalar trips.
        least = _WORTH_CHOOSING if lanes > 1 and self.carried(node, True).selections else 1
        return _stages(lanes, copies, trips, lanes > 1 and self.spares_last_trip(node), least)

    def spares_last_trip(self, node: Node) -> bool:
        """Whether the last trip must be made alone, since the lanes read bytes that only a next trip shows to exist."""
        return any(shape.overreads for shape in self.shapes(node).values())

    def can_reach(self, access: Step) -> bool:
        """Whether a load cannot trap on any trip, even on one that would not make it."""
        anchor, function = access.operands[0], self.nest.function
        low, high = access.form.bounds()
        # The bounds of a parameter do not hold if it is poison, as it may be where the load is not made.
        if (
            anchor.kind != OUTER
            or access.form.symbols(PARAMETER)
            or low < 0
            or high > _FAR
            or is_sanitized(function)
        ):
            return False
        return is_dereferenceable(anchor.value, high + access.size, 1, function.layout)


def plan_for(nest: Nest) -> Plan:
    """The plan that changes nothing."""
    tree, evolution = nest.tree, nest.reader.evolution
    for node in nest.uncounted:
        if not evolution.is_known_to_end(node.loop):
            raise Declined(f"{loop_name(node)} may never end")
    for access in tree.accesses:
        if abs(access.form.constant) > _FAR:
            raise Declined(f"{place_of(access.value)} is too far from its base")
    if not tree.nodes:
        raise Declined("it computes nothing")
    plan = Plan(Pairs(nest), tree, nest.conditions, [])
    if tree.stops:
        # The lanes look past the trip that leaves, and then the original loop makes their trips again.
        if tree.nodes[0].carried or any(access.kind == STORE for access in tree.accesses):
            raise Declined("it may leave early, and it stores or carries a value")
        for step in tree.nodes[0].steps():
            if step.may_trap or (step.kind == LOAD and not plan.can_reach(step)):
                raise Declined(f"it may leave early, and {place_of(step.value)} could trap on a later trip")
    return plan


def _stages(lanes: int, copies: int, trips: int, spares_last: bool, least: int) -> list[tuple[int, int]]:
    """The lanes and copies of the loops that run one after another, each while it has enough trips left.

    `trips` is 0 if their number is not known. No vector after the first makes fewer than `least` trips at once.
    """
    found = [(lanes, copies), (lanes, 1), (lanes // 2 if lanes == 8 else lanes // 4, 1), (1, 1)]
    found = [
        stage
        for stage in dict.fromkeys(found)
        if stage[0] and (stage[0] >= least or stage in (found[0], (1, 1)))
    ]
    if not trips:
        return found
    needed: list[tuple[int, int]] = []
    for stage in found:
        spared = int(spares_last and stage[0] > 1)
        if trips - spared >= stage[0] * stage[1]:
            needed.append(stage)
            trips = (trips - spared) % (stage[0] * stage[1]) + spared
    return needed


def known_trips(node: Node) -> int:
    """0 if it is no constant."""
    last = node.trip.last
    if (
        last is None
        or node.diverges
        or not last.is_constant
        or any(outer.trip is node.trip for outer in path_to(node))
    ):
        return 0
    return last.constant + 1 if 0 <= last.constant < _FAR else 0


def check_shape(plan: Plan, node: Node, has_lanes: bool) -> None:
    """Raise `Declined` if anything but a dependence keeps a loop from making several trips at once."""
    if node.trip.last is None or node.tile or node.diverges:
        raise Declined(f"the trips of {loop_name(node)} cannot be counted")
    for item in flattened([node])[1:]:
        if isinstance(item, Node) and item.control & node.trip.mask:
            raise Declined(f"the trips of {loop_name(item)} depend on {loop_name(node)}")
        if (
            has_lanes
            and isinstance(item, Step)
            and item.varies & node.trip.mask
            and not _has_lanes(item, node)
        ):
            raise Declined(f"{place_of(item.value)} has no form for vectors")
    plan.carried(node, has_lanes).schedule()


def _has_lanes(step: Step, node: Node) -> bool:
    if not lane_bits(step.type):
        return False
    if step.kind != COMPUTE:
        return True
    if not all(lane_bits(operand.type) for operand in step.operands):
        return False
    if step.may_trap and not op.is_division(step.value.opcode):
        return False
    if any(
        step.operands[index].varies & node.trip.mask for index in intrinsic_row_of(step.value).scalar_operands
    ):
        return False
    return step.value.opcode in (op.GETELEMENTPTR, op.FREEZE) or works_by_lane(step.model)


def widen(plan: Plan, widths: dict[Node, tuple[int, int]]) -> Plan:
    """Give loops lanes and copies. Of the loops around a step, at most one may have lanes."""
    laned = [node for node, width in widths.items() if width[0] > 1]
    if _is_short(plan, widths) or any(_grouped_stores(plan, node) for node in laned):
        with suppress(Declined):
            return _widen(plan, widths, True)
    return _widen(plan, widths, False)


def _is_short(plan: Plan, widths: dict[Node, tuple[int, int]]) -> bool:
    """Whether one innermost loop gets copies, whose loads all fit in registers at once."""
    for node, (_, copies) in widths.items() if len(widths) == 1 else []:
        kinds = [step.kind for step in node.steps()]
        return (
            copies > 1 and not node.children() and STORE in kinds and 0 < copies * kinds.count(LOAD) <= _LOADS
        )
    return False


def _grouped_stores(plan: Plan, node: Node) -> list[list[Step]]:
    shapes = [shape for access, shape in plan.shapes(node).items() if access.kind == STORE]
    return [
        list(shape.members) for shape in dict.fromkeys(shapes) if shape.kind == WINDOW and shape.factor > 1
    ]


def _widen(plan: Plan, widths: dict[Node, tuple[int, int]], reorders: bool) -> Plan:
    """With `reorders`, accesses are moved for speed, which some dependence may forbid."""
    draft = plan.draft()
    draft.groups_stores = reorders
    for old, node in zip(plan.tree.nodes, draft.tree.nodes):
        node.lanes, node.copies = widths.get(old, (node.lanes, node.copies))
        node.is_lockstep = reorders and old in widths and _is_short(plan, widths)
    widened = [node for node in draft.tree.nodes if node.width > 1]
    for node in widened:
        if node.lanes > 1 and any(outer.lanes > 1 for outer in path_to(node)):
            raise Declined("only one of the loops around a statement can have lanes")
        if node.copies > MOST_COPIES:
            raise Declined(f"a loop can have at most {MOST_COPIES} copies")
        check_shape(draft, node, node.lanes > 1)
    for node in widened:
        carried = draft.carried(node, node.lanes > 1)
        node.body = _with_cycles(carried)
        for selection in carried.selections:
            if not selection.is_any and trip_bits(selection.phis) == 32:
                if not draft.conditions.not_negative(single(node.trip).scaled(-1).offset(_COUNTED_IN_A_WORD)):
                    raise Declined("it makes too many trips to number them")
    # A group is written at its last member. This comes last, so that the order which is checked is the one built.
    for node in widened:
        for stores in _grouped_stores(draft, node) if node.lanes > 1 else []:
            _bring_together(stores)
    draft.check("")
    for node in widened:
        for load, needs in (draft.packed(node) if node.lanes > 1 else {}).items():
            draft.conditions.take(needs)
            draft.changes.append(f"packed what {place_of(load.value)} reads")
    return draft


def trip_bits(phis: list[Step]) -> int:
    """The width of the lanes that number the trips of a selection."""
    return 64 if all(lane_bits(phi.type) == 64 for phi in phis) else 32


def _bring_together(stores: list[Step]) -> None:
    parent = stores[0].parent
    assert parent is not None
    rest = [item for item in parent.body if item not in stores[:-1]]
    place = rest.index(stores[-1])
    parent.body = [*rest[:place], *stores[:-1], *rest[place:]]


def _with_cycles(carried: Carried) -> list[Item]:
    body: list[Item] = []
    for item in carried.schedule():
        if item in carried.serial_phis:
            body.extend(carried.serial)
        elif item not in carried.previous:
            body.append(item)
    return body
