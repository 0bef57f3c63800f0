"""Selects, and operations whose operand is a choice among constants."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.comparisons import implied
from midend.analysis.facts.idioms import conjunct, disjunct, not_operand
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.branch_weights import swap_branch_weights
from midend.ir.builder import Builder
from midend.ir.constants import ConstantInt, is_all_ones, is_zero
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Phi
from midend.ir.types import I1
from midend.ir.value import Value
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.simplify.fold import fold_values
from midend.simplify.simplifier import simplify_with
from midend.support.budget import Budget

_WIDEST_PHI: Final = Budget("instcombine.choices: widest phi", 64)


def combine_select(select: Instruction, combiner: Combiner) -> Value | None:
    condition = select.operands[0]
    inner = not_operand(condition)
    if inner is not None and not _is_logic(select):
        return _swap_arms(combiner.set_operand(select, 0, inner))
    if select.type is condition.type and isinstance(condition, Compare) and condition.has_one_use():
        # `c ? false : x` is `!c && x`, the form that the other passes know.
        if (is_zero(select.operands[1]) or is_all_ones(select.operands[2])) and not _is_logic(select):
            condition.set_predicate(predicates.inverse(condition.predicate))
            condition.disown()
            combiner.push(condition)
            return _swap_arms(select)
    for index in range(1, 3):
        arm = select.operands[index]
        if arm.opcode == op.SELECT:
            truth = implied(condition, index == 1, arm.operands[0], combiner.anywhere)
            if truth is not None:
                return combiner.set_operand(select, index, arm.operands[1 if truth else 2])
        elif isinstance(condition, Compare) and arm is condition.operands[0]:
            # The arm that is taken when x equals a constant may as well be that constant.
            bound = condition.operands[1]
            if isinstance(bound, ConstantInt) and condition.predicate == (
                predicates.EQ if index == 1 else predicates.NE
            ):
                return combiner.set_operand(select, index, bound)
    return _merge_nested(select, combiner)


def _is_logic(select: Instruction) -> bool:
    return conjunct(select) is not None or disjunct(select) is not None


def _swap_arms(select: Instruction) -> Instruction:
    select.swap_operands(1, 2)
    swap_branch_weights(select)
    return select


def _merge_nested(select: Instruction, combiner: Combiner) -> Value | None:
    """`a ? (b ? x : y) : y` is `a && b ? x : y`, and likewise for `||`."""
    condition = select.operands[0]
    if condition.type is not I1 or select.type is I1:
        return None
    for index in range(1, 3):
        arm = select.operands[index]
        if arm.opcode == op.SELECT and arm.has_one_use() and arm.operands[0].type is I1:
            if arm.operands[3 - index] is select.operands[3 - index]:
                builder = Builder(before=select)
                second = arm.operands[0]
                joined = (
                    builder.logical_and(condition, second)
                    if index == 1
                    else builder.logical_or(condition, second)
                )
                return builder.select(joined, arm.operands[1], arm.operands[2])
    return None


def fold_into_choice(instruction: Instruction, combiner: Combiner) -> Value | None:
    """Apply an operation whose other operand is constant to each input of a select or a phi."""
    operands = instruction.operands
    index = 1 if len(operands) == 2 and operands[0].row.is_constant else 0
    choice = operands[index]
    if choice.opcode != op.SELECT and choice.opcode != op.PHI:
        return None
    if len(operands) == 2 and not operands[1 - index].row.is_constant:
        return None
    if isinstance(choice, Phi):
        return _fold_into_phi(instruction, index, choice, combiner)
    condition = choice.operands[0]
    if condition.type is not I1 or instruction.row.is_division and index == 1:
        return None
    first = _folded_with(instruction, index, choice.operands[1], combiner)
    second = _folded_with(instruction, index, choice.operands[2], combiner)
    if first is None or second is None:
        # With one constant arm, only a comparison gains: the select becomes `&&` or `||`.
        if (
            (first is None and second is None)
            or not isinstance(instruction, Compare)
            or not choice.has_one_use()
        ):
            return None
        if instruction.type is not I1:
            return None
    builder = Builder(before=instruction)
    if first is None:
        first = builder.insert(_applied_to(instruction, index, choice.operands[1]))
    if second is None:
        second = builder.insert(_applied_to(instruction, index, choice.operands[2]))
    return builder.select(condition, first, second)


def _applied_to(instruction: Instruction, index: int, operand: Value) -> Instruction:
    operands = instruction.operands.copy()
    operands[index] = operand
    return instruction.clone(operands)


def _folded_with(instruction: Instruction, index: int, operand: Value, combiner: Combiner) -> Value | None:
    if not operand.row.is_constant:
        return None
    operands = instruction.operands.copy()
    operands[index] = operand
    folded = fold_values(instruction, operands, combiner.layout)
    if folded is None and isinstance(instruction, Compare):
        return simplify_with(instruction, operands, combiner.anywhere)
    return None if folded is None or folded.opcode == op.EXPRESSION else folded


def _fold_into_phi(instruction: Instruction, index: int, phi: Phi, combiner: Combiner) -> Value | None:
    """All inputs but one must fold. The operation is then done on the edge of that one, and on no other path."""
    if (
        not phi.has_one_use()
        or not (1 < len(phi.operands) and _WIDEST_PHI.allows(len(phi.operands)))
        or instruction.row.is_division
    ):
        return None
    type = instruction.type
    if type.is_int and phi.type.is_int and type is not phi.type and not combiner.may_retype(phi.type, type):
        return None
    remaining = -1
    for position in range(len(phi.operands)):
        if not phi.operands[position].row.is_constant:
            if remaining >= 0:
                return None
            remaining = position
    if remaining >= 0:
        # Only forward edges, so that no operation is carried round a loop for ever, or into one.
        source = phi.blocks[remaining]
        if (
            instruction.parent is not phi.parent
            or len(source.successors) != 1
            or source.terminator.opcode != op.BR
        ):
            return None
        if not combiner.comes_earlier(source, phi.block):
            return None
    inputs: list[Value | None] = []
    for position in range(len(phi.operands)):
        folded = _folded_with(instruction, index, phi.operands[position], combiner)
        if folded is None and position != remaining:
            return None
        inputs.append(folded)
    merged = Phi(type)
    for position, value in enumerate(inputs):
        block = phi.blocks[position]
        if value is None:
            value = Builder(before=block.terminator).insert(
                _applied_to(instruction, index, phi.operands[position])
            )
            combiner.push(value)
        merged.add_incoming(value, block)
    merged.insert_before(phi)
    combiner.push(merged)
    return merged
