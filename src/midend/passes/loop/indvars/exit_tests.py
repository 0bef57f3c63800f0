"""Exit tests that need not be made on every trip.

A test is constant if its count is zero, or if another exit always comes first. It is invariant if passing it on the
first trip means passing it on all. In a loop that does nothing and is certain to run its trips, each test becomes
the invariant question of whether it is the one by which the loop will leave.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.evolution.counts import ExitCount, LoopCounts
from midend.analysis.evolution.evolution import ScalarEvolution
from midend.analysis.evolution.expression import Expression, NoAnswer
from midend.analysis.evolution.iteration import at_entry, is_computable
from midend.analysis.evolution.points import as_junction, has_expression
from midend.analysis.evolution.termination import runs_on_every_trip
from midend.analysis.facts.values import is_never_poison
from midend.cfg.loops import Loop, loops
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.constants import const_bool
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.value import Value
from midend.passes.loop.indvars.exit_values import has_no_side_effects
from midend.passes.loop.indvars.plan import Plan, Recipe, preheader_of
from midend.support.budget import Budget

_BUDGET: Final = 4
_BUDGET_OF_IDLE_LOOP: Final = 16
_MOST_RIVALS: Final = Budget("indvars.exit_tests: most rivals", 8)
_MOST_PARTS: Final = Budget("indvars.exit_tests: most parts", 8)
_FOLDED: Final = "Number of loop exits folded"


def decide_exit_tests(function: Function, nest: list[Loop]) -> None:
    with Plan(function) as plan, plan.evolution as evolution:
        for loop in nest:
            _plan_loop(evolution, plan, loop)


def own_branch(evolution: ScalarEvolution, loop: Loop, count: ExitCount) -> Instruction | None:
    """The branch of an exit, if it is undecided and leaves from this loop's own blocks."""
    branch = count.exiting.terminator
    if branch.opcode != op.BR or branch.operands[0].row.is_constant:
        return None
    return branch if loops(evolution.function).loop_of(count.exiting) is loop else None


def _plan_loop(evolution: ScalarEvolution, plan: Plan, loop: Loop) -> None:
    counts = evolution.counts(loop)
    if counts.constant_maximum == 0:
        preheader = preheader_of(loop)
        for phi in loop.header.phis():
            plan.replace(phi, Recipe(phi, phi.value_from(preheader)), "Number of IV users folded")
    may_predict = _runs_idly(evolution, loop, counts)
    for count in counts.exits:
        branch = own_branch(evolution, loop, count)
        if branch is None:
            may_predict = may_predict and count.is_never_taken
            continue
        stays_if = loop.contains(branch.successors[0])
        stays = _constant_outcome(evolution, loop, counts, count)
        if stays is not None:
            plan.set_operand(branch, 0, Recipe(branch, const_bool(stays == stays_if)), _FOLDED)
            may_predict = may_predict and stays
            continue
        may_predict = may_predict and _predict(evolution, plan, loop, counts, count, branch)
        if not may_predict and runs_on_every_trip(loop, branch.block):
            _hoist_parts(evolution, plan, loop, branch, stays_if)


def _constant_outcome(
    evolution: ScalarEvolution, loop: Loop, counts: LoopCounts, count: ExitCount
) -> bool | None:
    """Whether the test always stays, or always leaves."""
    exact = count.exact
    if count.is_never_taken or count.constant_maximum == 0:
        return count.is_never_taken
    if isinstance(exact, NoAnswer):
        return None
    is_earlier = True
    for rival in _MOST_RIVALS.first(counts.exits):
        if rival is count:
            is_earlier = False
        elif rival.maximum is not None:
            width = max(exact.width, rival.maximum.width)
            scope = evolution.scope(preheader_of(loop).terminator)
            theirs, ours = scope.extend(rival.maximum, width, False), scope.extend(exact, width, False)
            if scope.holds(predicates.ULE if is_earlier else predicates.ULT, theirs, ours):
                return True
    return None


def _runs_idly(evolution: ScalarEvolution, loop: Loop, counts: LoopCounts) -> bool:
    if isinstance(counts.exact, NoAnswer) or not has_no_side_effects(loop):
        return False
    return not evolution.abnormal_exits(loop, True)


def _predict(
    evolution: ScalarEvolution,
    plan: Plan,
    loop: Loop,
    counts: LoopCounts,
    count: ExitCount,
    branch: Instruction,
) -> bool:
    """Leave on the first trip by the exit that would be taken in the end. All earlier exits do the same."""
    stays_if = loop.contains(branch.successors[0])
    for phi in branch.successors[1 if stays_if else 0].phis():
        if phi.has_uses() and not loop.is_invariant(phi.value_from(branch.block)):
            return False
    total, own = counts.exact, count.exact
    if isinstance(total, NoAnswer) or isinstance(own, NoAnswer):
        return False
    own = evolution.algebra.resize(own, total.width) if own.width <= total.width else own
    total = evolution.algebra.resize(total, own.width)
    if own is total or (own.is_constant and total.is_constant):
        plan.set_operand(branch, 0, Recipe(branch, const_bool((own is total) != stays_if)), _FOLDED)
        return True
    position = preheader_of(loop).terminator
    if not plan.is_affordable(total, position, _BUDGET_OF_IDLE_LOOP) or not plan.expander.can_expand(
        own, position
    ):
        return False
    recipe = Recipe(position, own, predicates.NE if stays_if else predicates.EQ, total)
    plan.set_operand(branch, 0, recipe, "Number of loop exits made invariant")
    return True


def _hoist_parts(
    evolution: ScalarEvolution, plan: Plan, loop: Loop, branch: Instruction, stays_if: bool
) -> None:
    """Look at each comparison that has to go one way for the loop to go on."""
    uses: list[tuple[Instruction, int]] = [(branch, 0)]
    tests: list[tuple[Instruction, int, Compare]] = []
    # The parts on which a `select` relies to keep poison from the branch.
    shields: list[tuple[Instruction, int]] = []
    for user, index in uses:
        part = user.operands[index]
        junction = as_junction(part)
        if not isinstance(part, Instruction) or loop.is_invariant(part):
            continue
        if isinstance(part, Compare) and has_expression(part.operands[0]):
            tests.append((user, index, part))
        elif (
            junction is not None
            and junction.is_and == stays_if
            and part.has_one_use()
            and _MOST_PARTS.has_room(len(uses))
        ):
            uses.append((part, 0))
            uses.append((part, 2 if junction.lazy and not junction.is_and else 1))
            if (user, index) in shields:
                shields.extend(uses[-2:])
            elif junction.lazy and not _is_defined(evolution, junction.right, branch):
                shields.append((part, 0))
    remaining = [entry[2] for entry in tests]
    for user, index, test in tests:
        # One comparison matters only where those that remain let the loop go on. A shield always does.
        others = [other for other in remaining if other is not test]
        helpers = [] if (user, index) in shields else others
        recipe = _first_trip_test(evolution, plan, loop, branch, test, stays_if, helpers)
        if recipe is not None:
            plan.set_operand(user, index, recipe, "Number of loop exits made invariant")
            remaining = others


def _is_defined(evolution: ScalarEvolution, value: Value, branch: Instruction) -> bool:
    if isinstance(value, Instruction) and evolution.is_not_poison(value, branch):
        return True
    return is_never_poison(value)


def _first_trip_test(
    evolution: ScalarEvolution,
    plan: Plan,
    loop: Loop,
    branch: Instruction,
    test: Compare,
    stays_if: bool,
    others: list[Compare],
) -> Recipe | None:
    left = evolution.expression(test.operands[0], branch.block)
    right = evolution.expression(test.operands[1], branch.block)
    if (
        not is_computable(left, loop)
        or not is_computable(right, loop)
        or not evolution.can_compare(left, right)
    ):
        return None
    if not others and len(loop.exit_edges()) == 1 and not _moves_away(test.predicate, stays_if, left, right):
        return None
    first_left, first_right = (
        at_entry(evolution.algebra, left, loop),
        at_entry(evolution.algebra, right, loop),
    )
    predicate = test.predicate if stays_if else predicates.inverse(test.predicate)
    scope = evolution.scope_assuming(branch.block, [*others], stays_if)
    scope.assume(predicate, first_left, first_right)
    if not scope.follows(predicate, left, right):
        return None
    position = preheader_of(loop).terminator
    if not plan.is_affordable(first_left, position, _BUDGET) or not plan.is_affordable(
        first_right, position, _BUDGET
    ):
        return None
    return Recipe(position, first_left, test.predicate, first_right)


def _moves_away(predicate: int, stays_if: bool, left: Expression, right: Expression) -> bool:
    """Whether a counter may be heading away from its bound. If not, a loop's only test cannot be invariant."""
    if not left.is_affine or right.loop is left.loop or not left.operands[1].is_constant:
        return True
    if predicates.is_equality(predicate):
        return False
    return (predicates.is_less(predicate) == stays_if) != (left.operands[1].signed > 0)
