"""Linear function test replacement: an exit with a count compares one counter with its final value.

That frees a counter that served only for the test, and gives later passes `!=` on a plain counter. The counter
that is chosen must not reach the final value early by wrapping, and must be neither poison nor undef at the test.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.counts import ExitCount
from midend.analysis.evolution.evolution import ScalarEvolution
from midend.analysis.evolution.expression import Expression, NoAnswer, is_extreme
from midend.analysis.evolution.points import carries_poison, has_expression
from midend.analysis.evolution.scope import Scope
from midend.analysis.facts.values import is_never_undef_or_poison
from midend.cfg.dominators import dominators
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.flags import NSW, NUW
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Compare, Phi
from midend.ir.reporting import MISSED, remark, wants_remarks
from midend.ir.value import Value
from midend.passes.loop.indvars.congruence import simple_increment
from midend.passes.loop.indvars.exit_tests import own_branch
from midend.passes.loop.indvars.plan import Plan, Recipe, preheader_of
from midend.support.budget import Budget

# What the final value may cost: if the loop gets shorter, and if the test only gets its usual form.
_BUDGET: Final = 6
_BUDGET_OF_FORM: Final = 1
_MOST_TEST_PARTS: Final = Budget("indvars.counter_tests: most test parts", 16)
_MOST_COUNTERS: Final = Budget("indvars.counter_tests: most counters", 16)


@final
class _Candidate:
    """A counter, and the one of its two values that the test would compare."""

    def __init__(self, phi: Phi, increment: Instruction, compared: Instruction, limit: Expression) -> None:
        self.phi = phi
        self.increment = increment
        self.compared = compared
        self.limit = limit
        # How many instructions the loop would lose.
        self.gain = 0


def replace_exit_tests(function: Function, nest: list[Loop]) -> None:
    with Plan(function) as plan, plan.evolution as evolution:
        for loop in nest:
            for count in evolution.counts(loop).exits:
                branch = own_branch(evolution, loop, count)
                if branch is not None and not loop.is_invariant(branch.operands[0]):
                    if not _replace(evolution, plan, loop, count, branch):
                        _compare_unextended(evolution, plan, loop, branch)


def _slice(loop: Loop, branch: Instruction) -> list[Instruction]:
    """The instructions of the loop that a branch's condition is computed from."""
    parts = [branch]
    for part in parts:
        for operand in part.operands:
            if (
                isinstance(operand, Instruction)
                and _MOST_TEST_PARTS.has_room(len(parts))
                and operand not in parts
            ):
                if loop.contains(operand.block) and operand.row.is_pure:
                    parts.append(operand)
    return parts


def _freed(parts: list[Instruction], kept: list[Instruction]) -> int:
    """How many of a branch's slice nothing else needs."""
    needed: list[Value] = list(kept)
    needed.extend([part for part in parts[1:] if any(user not in parts for user in instruction_users(part))])
    for value in needed:
        needed.extend([operand for operand in value.operands if operand in parts and operand not in needed])
    return len([part for part in parts[1:] if part not in needed])


def _replace(
    evolution: ScalarEvolution, plan: Plan, loop: Loop, count: ExitCount, branch: Instruction
) -> bool:
    exact = count.exact
    if isinstance(exact, NoAnswer):
        if wants_remarks():
            remark(MISSED, "NoCount", branch, f"this exit has no count: {exact.reason}")
        return False
    parts = _slice(loop, branch)
    position = preheader_of(loop).terminator
    best: _Candidate | None = None
    best_price = 0
    for phi in _MOST_COUNTERS.first(loop.header.phis()):
        candidate = _candidate(evolution, loop, phi, count, exact, parts)
        if candidate is not None and plan.expander.can_expand(candidate.limit, position):
            price = plan.expander.price(candidate.limit, position)
            is_plain = not any(is_extreme(part.kind) for part in candidate.limit.parts())
            if price <= (_BUDGET if candidate.gain else _BUDGET_OF_FORM if is_plain else 0):
                if best is None or (candidate.gain, -price) > (best.gain, -best_price):
                    best, best_price = candidate, price
    test = branch.operands[0]
    if best is None or best.gain < 0:
        return False
    if best.gain == 0 and (not isinstance(test, Compare) or predicates.is_equality(test.predicate)):
        return False
    if not evolution.is_not_poison(best.compared, branch):
        plan.set_flags(best.increment, _proved_flags(evolution, best.increment))
    predicate = predicates.NE if loop.contains(branch.successors[0]) else predicates.EQ
    recipe = Recipe(branch, best.compared, predicate, best.limit)
    recipe.right_position = position
    plan.set_operand(branch, 0, recipe, "Number of loop exit tests replaced")
    return True


def _candidate(
    evolution: ScalarEvolution,
    loop: Loop,
    phi: Phi,
    count: ExitCount,
    exact: Expression,
    parts: list[Instruction],
) -> _Candidate | None:
    increment = simple_increment(loop, phi)
    if increment is None or not has_expression(phi) or not evolution.has_plain_address(phi.type):
        return None
    branch = parts[0]
    is_late = increment in parts[1].operands or (
        phi not in parts[1].operands and branch.block is loop.latch()
    )
    compared = (
        increment if is_late and dominators(evolution.function).value_dominates(increment, branch) else phi
    )
    recurrence = evolution.expression(compared)
    if recurrence.loop is not loop or not recurrence.is_affine or not recurrence.operands[1].is_constant:
        return None
    start, step = recurrence.operands
    longest = count.constant_maximum if count.constant_maximum >= 0 else (1 << exact.width) - 1
    if (longest * abs(step.signed)) >> recurrence.width:
        return None
    if not _is_tested_already(phi, increment, parts[1]):
        inputs = [phi.value_from(preheader_of(loop))] + [
            each for each in increment.operands if each is not phi
        ]
        if not all(is_never_undef_or_poison(each) for each in inputs):
            return None
    algebra = evolution.algebra
    trips = _resized(evolution.scope(branch), exact, recurrence.width)
    candidate = _Candidate(phi, increment, compared, algebra.add(start, algebra.multiply(trips, step)))
    is_alive = any(
        user not in parts and user is not phi and user is not increment for user in _users(phi, increment)
    )
    candidate.gain = _freed(parts, [phi, increment]) - 1 - (0 if is_alive or phi in parts else 2)
    return candidate


def _users(phi: Phi, increment: Instruction) -> list[Instruction]:
    return instruction_users(phi) + instruction_users(increment)


def _resized(scope: Scope, count: Expression, width: int) -> Expression:
    return scope.extend(count, width, False) if count.width < width else scope.algebra.truncate(count, width)


def _is_tested_already(phi: Phi, increment: Instruction, test: Instruction) -> bool:
    """Whether the branch would already be undefined if the counter were poison, or if it mattered that it is undef."""
    for index, operand in enumerate(test.operands):
        if carries_poison(test, index):
            if operand.row.is_resize:
                operand = operand.operands[0]
            if operand is phi or operand is increment:
                return True
    return False


def _proved_flags(evolution: ScalarEvolution, increment: Instruction) -> int:
    flags = 0
    if increment.opcode != op.GETELEMENTPTR:
        left, right = [evolution.expression(operand, increment.block) for operand in increment.operands]
        for flag in (NSW, NUW):
            if evolution.scope(increment).stays_in_range(increment.opcode, left, right, flag == NSW):
                flags |= flag
    return flags & increment.flags


def _compare_unextended(evolution: ScalarEvolution, plan: Plan, loop: Loop, branch: Instruction) -> None:
    """Truncate an invariant bound, outside the loop, so that the other side need not be extended in it."""
    test = branch.operands[0]
    if not isinstance(test, Compare) or not test.has_one_use():
        return
    for index in range(2):
        extension, other = test.operands[index], test.operands[1 - index]
        if (
            extension.opcode not in (op.ZEXT, op.SEXT)
            or not extension.has_one_use()
            or not loop.is_invariant(other)
        ):
            continue
        signed = extension.opcode == op.SEXT
        narrow = extension.operands[0]
        bound = evolution.expression(other, branch.block)
        if evolution.scope(branch).fits(bound, narrow.type.width, signed):
            predicate = test.predicate if index == 0 else predicates.swapped(test.predicate)
            limit = evolution.algebra.truncate(bound, narrow.type.width)
            if plan.is_affordable(limit, branch, _BUDGET_OF_FORM):
                recipe = Recipe(
                    branch, narrow, predicate if signed else predicates.to_unsigned(predicate), limit
                )
                plan.set_operand(branch, 0, recipe, "Number of IV sign/zero extends eliminated")
            return
