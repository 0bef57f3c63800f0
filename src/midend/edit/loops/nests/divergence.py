"""Lets an innermost loop run for several lanes that make different numbers of trips.

It goes on while any lane is active. A lane that is done makes no access, and keeps the results of its last trip.
"""

from __future__ import annotations

from midend.analysis.dependence.guards import selection
from midend.analysis.dependence.polynomials import Polynomial, single
from midend.analysis.dependence.reasons import Declined, loop_name
from midend.analysis.dependence.tree import CARRIED, COMPUTE, COUNTER, OUTER, STORE, Node, Step, replace_uses
from midend.edit.loops.nests.plan import Plan
from midend.ir import predicates
from midend.ir.constants import FALSE, TRUE, poison
from midend.ir.instructions import Compare
from midend.ir.types import I32, I64, Type

_IN_A_WORD = (1 << 31) - 1


def diverge(plan: Plan, node: Node) -> Plan:
    if node.children() or node.parent is None or not node.control or node.width > 1:
        raise Declined(f"{loop_name(node)} is no innermost loop whose trips vary")
    draft = plan.draft()
    node = draft.tree.nodes[plan.tree.nodes.index(node)]
    no = Step(OUTER, FALSE, [])
    active = Step(CARRIED, poison(FALSE.type), [node.guard or Step(OUTER, TRUE, [])])
    body = node.steps()
    node.body = []
    for step in body:
        # Some lane is active, so what all would load or divide alike is safe. With a guard it would no longer be alike.
        if step.kind == STORE or ((step.is_access or step.may_trap) and step.varies & node.control):
            if step.guard is not None:
                node.body.append(selection(active, step.guard, no))
            step.guard = active if step.guard is None else node.steps()[-1]
        node.body.append(step)
    kept: dict[Step, Step] = {}
    for result in node.results:
        phi = Step(CARRIED, poison(result.type), [Step(OUTER, poison(result.type), [])])
        kept[result] = selection(active, result, phi)
        phi.operands.append(kept[result])
        node.carried.append(phi)
    inside = (node.body, node.carried, node.repeat)
    node.body, node.carried = [], []
    replace_uses(draft.tree.body, kept)
    draft.tree.results = {phi: kept.get(step, step) for phi, step in draft.tree.results.items()}
    node.body, node.carried = [*inside[0], *kept.values()], [*inside[1], active]
    node.repeat = selection(active, inside[2] or _has_more(draft, node), no)
    node.body.append(node.repeat)
    active.operands.append(node.repeat)
    node.diverges = True
    draft.changes.append(f"masked {loop_name(node)}")
    draft.refresh()
    return draft


def _has_more(plan: Plan, node: Node) -> Step:
    last = node.trip.last
    assert last is not None
    type = I32 if plan.conditions.not_negative(single(node.trip).scaled(-1).offset(_IN_A_WORD)) else I64
    sides = [_counter(single(node.trip), type), _counter(last, type)]
    test = Step(COMPUTE, Compare(predicates.NE, poison(type), poison(type)), sides)
    node.body += [*sides, test]
    return test


def _counter(form: Polynomial, type: Type) -> Step:
    step = Step(COUNTER, poison(type), [])
    step.form = form
    return step
