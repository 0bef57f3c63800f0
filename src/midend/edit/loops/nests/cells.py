"""Keeps in registers what a loop loads or stores at one address on every trip, so that it can have lanes around it."""

from __future__ import annotations

from midend.analysis.dependence.conditions import Conditions
from midend.analysis.dependence.reasons import place_of
from midend.analysis.dependence.subscripts import UNBOUNDED, Gaps
from midend.analysis.dependence.tree import (
    CARRIED,
    LOAD,
    STORE,
    Item,
    Node,
    Step,
    flattened,
    path_to,
    replace_uses,
)
from midend.edit.loops.nests.plan import Plan


def promote(plan: Plan) -> Plan:
    """Each loop makes a trip, so what it does on all may be done in front of it or after it."""
    accesses = plan.tree.accesses
    if not any(_is_fixed(each) or each.guard is not None or _earlier_store(each) for each in accesses):
        return plan
    draft = plan.draft()
    for access in draft.tree.accesses:
        if access.guard is not None and access.kind == LOAD and _is_harmless(draft, access):
            access.guard = None
    draft.refresh()
    for node in draft.tree.nodes[::-1]:
        if not node.tile and not node.diverges and not draft.tree.stops:
            _hoist(draft, node)
            for access in node.steps():
                if access in node.body and access.kind == STORE and _is_fixed(access):
                    _promote_cell(draft, node, access)
                elif access in node.body and (store := _earlier_store(access)) is not None:
                    _forward(draft, node, store, access)
    draft.forget_origins()
    return draft if draft.tree.nodes else plan


def _earlier_store(load: Step) -> Step | None:
    """The store that wrote, one trip before, what a load of an innermost loop reads."""
    node = load.parent
    if load.kind != LOAD or load.guard is not None or node is None or node.holds(load.operands[0]):
        return None
    stride = load.form.coefficient(node.trip)
    if not stride.is_constant or abs(stride.constant) < load.size or node.children():
        return None
    if any(outer.trip is node.trip for outer in path_to(node)):
        return None
    for store in node.steps():
        if store.kind == STORE and store.guard is None and store.type is load.type:
            if store.operands[0] is load.operands[0] and not store.form.minus(load.form).minus(stride).terms:
                return store
    return None


def _forward(plan: Plan, node: Node, store: Step, load: Step) -> None:
    """A phi hands the stored value on, and the load is made for the first trip only."""
    others = [each for each in _accesses_in(node) if each.kind == STORE and each is not store]
    if _is_alone(plan, node, load, others, (-1, 0)):
        phi = Step(CARRIED, load.value, [])
        node.body.remove(load)
        _replace(plan, {load: phi})
        phi.operands = [load, store.operands[1]]
        node.carried.append(phi)
        # What is known of where the load went holds for its first trip.
        load.form = load.form.without(node.trip)
        _place(plan, node, load, False)
        plan.changes.append(f"kept what {place_of(store.value)} writes for the next trip")
        plan.refresh()


def _replace(plan: Plan, replaced: dict[Step, Step]) -> None:
    replace_uses(plan.tree.body, replaced)
    plan.tree.results = {each: replaced.get(step, step) for each, step in plan.tree.results.items()}


def _is_fixed(access: Step) -> bool:
    node = access.parent
    return (
        node is not None
        and not node.holds(access.operands[0])
        and not access.form.coefficient(node.trip).terms
    )


def _same_place(first: Step, second: Step) -> bool:
    is_alike = first.type is second.type and first.operands[0] is second.operands[0]
    return is_alike and not first.form.minus(second.form).terms


def _is_harmless(plan: Plan, load: Step) -> bool:
    """Whether a load could be made on the trips that skip it. What it states of memory would not hold there."""
    others = [] if load.parent is None else load.parent.steps()
    if any(other.is_access and other.guard is None and _same_place(load, other) for other in others):
        load.is_speculated = True
    load.is_speculated = load.is_speculated or plan.can_reach(load)
    return load.is_speculated


def _is_alone(
    plan: Plan, node: Node, access: Step, others: list[Step], gap: tuple[int, int] | None = None
) -> bool:
    """Whether no other meets the access in one run of the loop, or at a gap. If so, the plan gets the conditions."""
    gaps: Gaps = {(outer.trip, outer.trip): (0, 0) for outer in path_to(node) if not outer.tile}
    needs = Conditions()
    for other in others:
        if access.kind == LOAD and plan.pairs.of(other, access).is_independent:
            continue  # The load only moves up, and cannot see that store.
        if gap is not None:
            # What a load is followed by on its own trip is no matter to it.
            gaps[node.trip, node.trip] = (gap[0], gap[1] - (access.position < other.position))
        found = plan.pairs.of(access, other).excluded_if(gaps)
        if found is None:
            return False
        needs.take(found)
    plan.conditions.take(needs)
    return True


def _accesses_in(node: Node) -> list[Step]:
    return [item for item in flattened(node.body) if isinstance(item, Step) and item.is_access]


def _place(plan: Plan, node: Node, step: Step, is_after: bool) -> None:
    siblings: list[Item] = plan.tree.body if node.parent is None else node.parent.body
    siblings.insert(siblings.index(node) + is_after, step)
    step.parent = node.parent
    if step.is_access:
        step.guard = node.guard


def _hoist(plan: Plan, node: Node) -> None:
    stores = [access for access in _accesses_in(node) if access.kind == STORE]
    for step in node.steps():
        if step.kind == STORE or step.may_trap or step.guard is not None or step.varies & node.trip.mask:
            continue
        if not any(node.holds(operand) for operand in step.operands):
            if step.kind != LOAD or _is_alone(plan, node, step, stores, (-UNBOUNDED, 0)):
                node.body.remove(step)
                _place(plan, node, step, False)
    plan.refresh()


def _promote_cell(plan: Plan, node: Node, store: Step) -> None:
    cell = [step for step in node.steps() if step.is_access and _same_place(step, store)]
    if any(access.kind == STORE and access.guard is not None for access in cell):
        return
    others = [access for access in _accesses_in(node) if access not in cell]
    if not all(_is_alone(plan, node, access, others) for access in cell if access.kind == STORE):
        return
    if cell[0].kind == LOAD and cell[0].guard is not None:
        return
    current = phi = Step(CARRIED, cell[0].value, [cell[0]])
    replaced: dict[Step, Step] = {}
    for access in cell:
        if access.kind == STORE:
            store, current = access, replaced.get(access.operands[1], access.operands[1])
        else:
            replaced[access] = current
    node.body = [item for item in node.body if item not in cell]
    _replace(plan, replaced)
    if cell[0].kind == LOAD:
        phi.operands.append(current)
        node.carried.append(phi)
        _place(plan, node, cell[0], False)
    store.operands = [store.operands[0], current]
    _place(plan, node, store, True)
    plan.refresh()
