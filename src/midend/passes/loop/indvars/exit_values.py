"""Replacing what a loop leaves behind by closed forms.

A value that leaves by one exit is evaluated at that exit's count, so the other exits need have none. A formula is
used if it is cheap and the loop would not compute the value anyway; it may cost much more if the loop then has
nothing left to do.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.evolution.evolution import ScalarEvolution
from midend.analysis.evolution.expression import Expression, NoAnswer
from midend.analysis.evolution.points import has_expression
from midend.analysis.evolution.termination import runs_on_every_trip
from midend.cfg.loops import Loop, loops
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.effects import has_side_effects
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Phi
from midend.ir.reporting import PASSED, remark, wants_remarks
from midend.ir.types import TOKEN
from midend.passes.loop.indvars.plan import Plan, Recipe, latch_of, preheader_of
from midend.support.budget import Budget

_BUDGET: Final = 4
_BUDGET_OF_IDLE_LOOP: Final = 40
_MOST_USERS_FOLLOWED: Final = Budget("indvars.exit_values: most users followed", 32)
_STATISTIC: Final = "Number of exit values replaced"


def replace_exit_values(function: Function, nest: list[Loop]) -> None:
    with Plan(function) as plan, plan.evolution as evolution:
        for loop in nest:
            _plan_loop(evolution, plan, loop)


def _plan_loop(evolution: ScalarEvolution, plan: Plan, loop: Loop) -> None:
    found: list[tuple[Phi, int, Recipe]] = []
    is_complete = True
    for block in loop.exit_blocks():
        for phi in block.phis():
            for index, value in enumerate(phi.operands):
                if isinstance(value, Instruction) and loop.contains(value.block) and phi.has_uses():
                    recipe = _closed_form(evolution, loop, phi, value, phi.blocks[index])
                    if recipe is None:
                        is_complete = False
                    else:
                        found.append((phi, index, recipe))
    is_idle = len(found) > 0 and is_complete and has_no_side_effects(loop)
    for phi, index, recipe in found:
        formula = recipe.left
        value = phi.operands[index]
        assert isinstance(value, Instruction)
        if isinstance(formula, Expression):
            budget = _BUDGET_OF_IDLE_LOOP if is_idle else 0 if _is_needed_anyway(value, loop) else _BUDGET
            if not plan.is_affordable(formula, recipe.position, budget):
                continue
        if wants_remarks():
            remark(PASSED, "ExitValue", value, f"the value of {value.label()} after the loop is {formula}")
        if len(phi.operands) == 1:
            plan.replace(phi, recipe, _STATISTIC)
        else:
            plan.set_operand(phi, index, recipe, _STATISTIC)


def _closed_form(
    evolution: ScalarEvolution, loop: Loop, phi: Phi, value: Instruction, exiting: Block
) -> Recipe | None:
    if loops(evolution.function).loop_of(exiting) is not loop:
        return None
    position = phi.block.insertion_point()
    parent = loop.parent
    if position is None or len(phi.operands) > 1 or (parent is not None and not parent.contains(phi.block)):
        position = preheader_of(loop).terminator
    count = evolution.exit_count(loop, exiting).exact
    branch = exiting.terminator
    if branch.opcode == op.BR and loop.is_invariant(branch.operands[0]) and runs_on_every_trip(loop, exiting):
        # An invariant test leaves on the first trip or never.
        count = evolution.algebra.constant(1, 0)
    if value.block is loop.header and isinstance(value, Phi) and isinstance(count, Expression):
        if count.equals(0):
            return Recipe(position, value.value_from(preheader_of(loop)))
        later = value.value_from(latch_of(loop))
        if loop.is_invariant(later) and evolution.scope(exiting.terminator).is_non_zero(count):
            return Recipe(position, later)
    if not has_expression(value):
        return None
    formula = evolution.value_after_trips(value, loop, count)
    if isinstance(formula, NoAnswer):
        return None
    recipe = Recipe(position, formula)
    recipe.frozen = evolution.dormant_unknowns(value, loop, count, formula)
    return recipe


def has_no_side_effects(loop: Loop) -> bool:
    for block in loop.blocks:
        instruction = block.first
        while instruction is not None:
            # Threads that leave on different trips have different convergence tokens.
            if has_side_effects(instruction) or (instruction.type is TOKEN and instruction.has_uses()):
                return False
            instruction = instruction.next
    return True


def _is_needed_anyway(value: Instruction, loop: Loop) -> bool:
    """Whether a side effect in the loop depends on the value."""
    dependents = [value]
    for dependent in dependents:
        if has_side_effects(dependent) or not _MOST_USERS_FOLLOWED.allows(len(dependents)):
            return True
        for user in instruction_users(dependent):
            if (
                _MOST_USERS_FOLLOWED.allows(len(dependents))
                and user not in dependents
                and loop.contains(user.block)
            ):
                dependents.append(user)
    return False
