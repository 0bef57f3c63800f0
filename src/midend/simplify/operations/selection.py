"""Simplifying `select` and `phi`, and operations on them that give the same on every path."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.comparisons import implied
from midend.analysis.facts.conditions import tested_truth
from midend.analysis.facts.float_classes import as_float, may_flush_subnormals
from midend.analysis.facts.poison import has_poison_attributes, is_well_defined, poison_implies
from midend.analysis.facts.query import Query
from midend.cfg.dominators import dominators
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import Call
from midend.ir.constants import ConstantInt, as_int, const_int, is_undef_or_poison, is_zero, poison, undef
from midend.ir.flags import NSZ
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Phi
from midend.ir.stated_facts import states_poison
from midend.ir.value import Value
from midend.semantics.arithmetic import format_of
from midend.semantics.intrinsics import LANE_INTRINSICS
from midend.simplify.fold import fold_values
from midend.simplify.folding.operations import breaks_flags
from midend.simplify.operations.arithmetic import combined_conditions, is_foldable, simplify_binary
from midend.simplify.operations.comparisons import simplify_compare
from midend.simplify.operations.identities import by_identity
from midend.support.budget import Budget

_WIDEST_THREADED_PHI: Final = Budget("operations.selection: widest threaded phi", 8)


def simplify_select(
    condition: Value, if_true: Value, if_false: Value, flags: int, query: Query
) -> Value | None:
    constant = as_int(condition)
    truth = tested_truth(condition, query) if query.at is not None else None
    if constant is not None or truth is not None:
        return if_true if truth or (constant is not None and constant.value) else if_false
    if query.use_undef:
        if is_undef_or_poison(condition):
            if condition.opcode == op.POISON:
                return poison(if_true.type)
            return if_false if if_false.row.is_constant else if_true
        for vague, other in ((if_true, if_false), (if_false, if_true)):
            if vague.opcode == op.POISON or (
                vague.opcode == op.UNDEF and poison_implies(other, condition, query)
            ):
                return other
    found = _select_identity(condition, if_true, if_false, query)
    if found is None and condition.type is if_true.type:
        found = _logical(condition, if_true, if_false, query)
    if found is None and isinstance(condition, Compare):
        found = _by_equality(condition, if_true, if_false, flags, query)
    return found


def _select_identity(condition: Value, if_true: Value, if_false: Value, query: Query) -> Value | None:
    found = by_identity(op.SELECT, if_true.type, [condition, if_true, if_false], 0, 0, query)
    if not isinstance(found, Instruction) or if_true is if_false:
        return found
    # A rule sees the bare operation. What an arm states beyond that did not count where the other was chosen.
    if found.flags or states_poison(found) or (isinstance(found, Call) and has_poison_attributes(found)):
        return found if poison_implies(found, condition, query) and not found.flags & NSZ else None
    return found


def _logical(condition: Value, if_true: Value, if_false: Value, query: Query) -> Value | None:
    for is_and in (True, False):
        fixed = as_int(if_false if is_and else if_true)
        other = if_true if is_and else if_false
        if fixed is not None and (fixed.value == 0) == is_and:
            found = combined_conditions(is_and, condition, other, query)
            if found is not None:
                return found
            verdict = implied(other, is_and, condition, query)
            if verdict is not None and verdict != is_and:
                return const_int(other.type, int(verdict))
            # The second operand alone will do only if its poison would have shown anyway.
            if verdict is not None and poison_implies(other, condition, query):
                return other
    return None


def _by_equality(test: Compare, if_true: Value, if_false: Value, flags: int, query: Query) -> Value | None:
    """`x == y ? a : b` is b, if a and b agree when x is y."""
    predicate = test.predicate
    if predicate == predicates.NE or predicate == predicates.FLOAT_UNE:
        if_true, if_false, predicate = if_false, if_true, predicates.inverse(predicate)
    left = test.operands[0]
    right = test.operands[1]
    if predicate == predicates.FLOAT_OEQ and not may_flush_subnormals(test):
        if (if_true is left and if_false is right) or (if_true is right and if_false is left):
            bound = as_float(right)
            format = format_of(right.type)
            # Only the two zeros are equal and yet differ, unless subnormal numbers are flushed.
            if bound is not None and format is not None and not format.is_subnormal(bound.bits):
                return if_false if flags & NSZ or not format.is_zero(bound.bits) else None
            return if_false if flags & NSZ else None
    if predicate != predicates.EQ or not left.type.is_int or if_true.type.scalar.is_pointer:
        return None
    if not query.trust_flags or is_undef_or_poison(right):
        return None
    for old, new in ((left, right), (right, left)):
        if not old.row.is_constant:
            exact = _substituted(if_false, old, new, False, query, 0)
            refined = _substituted(if_true, old, new, True, query, 0)
            if exact is refined:
                return if_false
    return None


def _substituted(value: Value, old: Value, new: Value, may_refine: bool, query: Query, depth: int) -> Value:
    """A simpler value that equals this one, or with `may_refine` refines it, when `old` is `new`."""
    if value is old:
        return new
    if depth >= 3 or not isinstance(value, Instruction) or value.type.is_vector or not value.type.is_int:
        return value
    if not value.row.is_elementary and value.opcode != op.CALL:
        return value
    if isinstance(value, Call):
        # The folder ignores attributes, so it would give a number where the call gives poison.
        if value.intrinsic not in LANE_INTRINSICS or states_poison(value) or has_poison_attributes(value):
            return value
    operands = [_substituted(operand, old, new, may_refine, query, depth + 1) for operand in value.operands]
    if operands == value.operands:
        return value
    found: Value | None = None
    if all(is_foldable(operand, query) and not is_undef_or_poison(operand) for operand in operands):
        found = fold_values(value, operands, query.layout)
        return (
            found
            if isinstance(found, ConstantInt) and (may_refine or not breaks_flags(value, operands))
            else value
        )
    if may_refine and value.row.is_binary:
        found = simplify_binary(value.opcode, 0, operands[0], operands[1], query.moved_to(None))
    elif may_refine and isinstance(value, Compare):
        found = simplify_compare(value.predicate, 0, operands[0], operands[1], query.moved_to(None))
    elif operands[0] is new and operands[-1] is new and value.flags == 0 and value.row.is_integer_binary:
        # `new` was compared, so it is not poison.
        if value.opcode == op.SUB or value.opcode == op.XOR:
            found = const_int(value.type, 0)
        elif value.opcode == op.AND or value.opcode == op.OR:
            found = new
    elif value.row.is_binary:
        found = _without_neutral(value.opcode, operands[0], operands[1])
    return value if found is None or is_undef_or_poison(found) else found


def _without_neutral(opcode: int, left: Value, right: Value) -> Value | None:
    if opcode == op.ADD or opcode == op.OR or opcode == op.XOR:
        return left if is_zero(right) else right if is_zero(left) else None
    if opcode == op.AND:
        ones = const_int(left.type, -1)
        return left if right is ones else right if left is ones else None
    return left if (opcode == op.SUB or op.is_shift(opcode)) and is_zero(right) else None


def is_available_at(value: Value, phi: Phi, query: Query) -> bool:
    """Whether the value is computed before the phi's block is entered, on every path."""
    if not isinstance(value, Instruction):
        return True
    block = value.parent
    if block is None or phi.parent is None or block is phi.parent:
        return False
    if block.is_entry and not value.is_terminator:
        return True
    return query.at is not None and dominators(block.function).value_dominates(
        value, phi.block.first_non_phi()
    )


def simplify_phi(phi: Phi, operands: list[Value], query: Query) -> Value | None:
    common: Value | None = None
    has_undef = has_poison = False
    for operand in operands:
        if query.use_undef and is_undef_or_poison(operand):
            has_undef = has_undef or operand.opcode == op.UNDEF
            has_poison = True
        elif operand is not phi and operand is not common:
            if common is not None:
                return None
            common = operand
    if common is None:
        return None if not query.use_undef else undef(phi.type) if has_undef else poison(phi.type)
    if has_poison and not is_available_at(common, phi, query):
        return None
    return None if has_undef and not is_well_defined(common, True, query) else common


def _on_path(instruction: Instruction, index: int, chosen: Value, other: Value, query: Query) -> Value | None:
    left = other if index else chosen
    right = chosen if index else other
    if isinstance(instruction, Compare):
        return simplify_compare(instruction.predicate, 0, left, right, query)
    return simplify_binary(instruction.opcode, 0, left, right, query)


def thread_over_choice(instruction: Instruction, operands: list[Value], query: Query) -> Value | None:
    """Simplify a comparison or a binary operation on each arm of a select, or each input of a phi."""
    for index in range(2):
        choice = operands[index]
        other = operands[1 - index]
        found: Value | None = None
        if choice.opcode == op.SELECT:
            found = _over_select(instruction, index, choice, other, query)
        elif isinstance(choice, Phi) and other.row.is_constant:
            found = _over_phi(instruction, index, choice, other, query)
        if found is not None:
            return found
    return None


def _over_select(
    instruction: Instruction, index: int, select: Value, other: Value, query: Query
) -> Value | None:
    second = _on_path(instruction, index, select.operands[2], other, query)
    first = None if second is None else _on_path(instruction, index, select.operands[1], other, query)
    if first is None or second is None:
        return None
    if first is second or (query.use_undef and second.opcode == op.POISON):
        return first
    if query.use_undef and first.opcode == op.POISON:
        return second
    if first is select.operands[1] and second is select.operands[2]:
        return select
    return _select_identity(select.operands[0], first, second, query)


def _over_phi(instruction: Instruction, index: int, phi: Phi, other: Value, query: Query) -> Value | None:
    # An optimistic solver has its own view of which inputs of a phi count, and is not told when they change.
    if not query.trust_flags or not _WIDEST_THREADED_PHI.allows(len(phi.operands)):
        return None
    for incoming in phi.operands:
        if incoming is not phi and not incoming.row.is_constant:
            return None
    common: Value | None = None
    for incoming in phi.operands:
        if incoming is not phi:
            found = _on_path(instruction, index, incoming, other, query.moved_to(None))
            if found is None or not found.row.is_constant or (common is not None and found is not common):
                return None
            common = found
    return common
