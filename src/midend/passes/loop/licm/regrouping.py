"""Regrouping an expression so that its invariant parts meet, and can be computed before the loop.

Each rule turns two operations in the loop into one there and one outside, and applies only if the inner
operation has no other user. Below, `x` varies, and `a` and `b` are invariant.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.idioms import conjunct, disjunct
from midend.analysis.facts.values import value_range
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.deletion import erase_if_dead, erase_with_operands
from midend.ir.flags import DISJOINT, INBOUNDS, NSW, NSZ, NUSW, NUW, REASSOC, SAMESIGN
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, GetElementPtr
from midend.ir.reporting import count
from midend.ir.stated_facts import regrouped_flags
from midend.ir.types import I1
from midend.ir.value import Value
from midend.simplify.simplifier import simplify

_REORDERABLE: Final = REASSOC | NSZ


def regroup(loop: Loop, instruction: Instruction, end: Instruction) -> None:
    """Apply a rule that fits. `end` is the preheader's terminator. Nothing after the instruction is erased."""
    opcode = instruction.opcode
    done = False
    if isinstance(instruction, GetElementPtr):
        done = _regroup_offsets(loop, instruction, end)
    elif isinstance(instruction, Compare):
        done = opcode == op.ICMP and _move_term_to_bound(loop, instruction, end)
    elif instruction.type is I1 and (opcode == op.AND or opcode == op.OR or opcode == op.SELECT):
        done = _merge_bounds(loop, instruction, end)
    if not done and op.is_commutative(opcode):
        done = _regroup_operation(loop, instruction, end)
    if done:
        count("Number of invariant parts of expressions hoisted")


def _before_loop(end: Instruction) -> Builder:
    builder = Builder(before=end)
    builder.location = None
    return builder


def _folded(instruction: Instruction) -> Value:
    value = simplify(instruction)
    if value is None:
        return instruction
    instruction.erase()
    return value


def _varying_side(loop: Loop, instruction: Value) -> int:
    """Which of two operands varies, if the other does not; else -1."""
    left = loop.is_invariant(instruction.operands[0])
    return -1 if left == loop.is_invariant(instruction.operands[1]) else 1 if left else 0


def _regroup_operation(loop: Loop, outer: Instruction, end: Instruction) -> bool:
    """`(x op a) op b` is `x op (a op b)`."""
    opcode = outer.opcode
    side = _varying_side(loop, outer)
    inner = outer.operands[side]
    if side < 0 or inner.opcode != opcode or not inner.has_one_use():
        return False
    inner_side = _varying_side(loop, inner)
    shared = inner.flags & outer.flags
    if inner_side < 0 or (op.ROWS[opcode].is_float_binary and shared & _REORDERABLE != _REORDERABLE):
        return False
    # Partial sums of unsigned terms stay below the total. Signed ones, and products, need not.
    flags = regrouped_flags(shared) | shared & DISJOINT
    if opcode == op.ADD and shared & NUW:
        flags = shared & (NUW | NSW)
    first = inner.operands[1 - inner_side]
    invariant = _folded(
        _before_loop(end).binary(opcode, first, outer.operands[1 - side], flags, "invariant.op")
    )
    outer.set_operand(0, inner.operands[inner_side])
    outer.set_operand(1, invariant)
    outer.set_flags(flags)
    erase_if_dead(inner)
    return True


def _regroup_offsets(loop: Loop, outer: GetElementPtr, end: Instruction) -> bool:
    """`(a + x) + b` is `(a + b) + x`, unless `b` is a constant, which an addressing mode adds for nothing."""
    inner = outer.operands[0]
    if not isinstance(inner, GetElementPtr) or not inner.has_one_use() or loop.is_invariant(inner):
        return False
    if not loop.is_invariant(inner.operands[0]) or outer.type.is_vector:
        return False
    indices = outer.operands[1:]
    if all(index.row.is_constant for index in indices):
        return False
    if not all(loop.is_invariant(index) for index in indices):
        return False
    if all(loop.is_invariant(index) for index in inner.operands):
        return False
    flags = inner.flags & outer.flags & (INBOUNDS | NUSW)
    # Steps in one direction pass through nothing that lies outside the first and the last address.
    if flags and not all(_is_not_negative(index) for index in indices + inner.operands[1:]):
        flags = 0
    base = _before_loop(end).gep(outer.source_type, inner.operands[0], indices, flags, "invariant.gep")
    outer.replace_with(Builder(before=outer).gep(inner.source_type, base, inner.operands[1:], flags))
    inner.erase()
    return True


def _is_not_negative(index: Value) -> bool:
    return value_range(index).signed_min >= 0


def _merge_bounds(loop: Loop, both: Instruction, end: Instruction) -> bool:
    """`x < a && x < b` is `x < min(a, b)`, and likewise for `||` and the other orders."""
    is_and = conjunct(both) is not None
    first = both.operands[0]
    second = conjunct(both) if is_and else disjunct(both)
    if not (isinstance(first, Compare) and isinstance(second, Compare) and first.opcode == op.ICMP):
        return False
    if not (first.has_one_use() and second.has_one_use() and first.operands[0].type.is_int):
        return False
    side = _varying_side(loop, first)
    other_side = _varying_side(loop, second)
    if side < 0 or other_side < 0 or first.operands[side] is not second.operands[other_side]:
        return False
    predicate = _facing(first, side)
    other_predicate = _facing(second, other_side)
    if predicate != other_predicate:
        # Operands of one sign compare alike in both readings.
        predicate = predicates.to_signed(predicate) if first.flags & SAMESIGN else predicate
        other_predicate = (
            predicates.to_signed(other_predicate) if second.flags & SAMESIGN else other_predicate
        )
    if predicate != other_predicate or predicates.is_equality(predicate):
        return False
    builder = _before_loop(end)
    other_bound = second.operands[1 - other_side]
    if both.opcode == op.SELECT:
        other_bound = builder.freeze(other_bound)  # It did not count when the first test decided.
    stem = "s" if predicates.is_signed(predicate) else "u"
    stem += "min" if predicates.is_less(predicate) == is_and else "max"
    type = other_bound.type
    bound = builder.intrinsic(
        stem, [type], type, [first.operands[1 - side], other_bound], "invariant." + stem
    )
    merged = Builder(before=both).compare(predicate, first.operands[side], bound, 0, both.name)
    both.replace_all_uses_with(merged)
    erase_with_operands(both)
    return True


def _facing(compare: Compare, side: int) -> int:
    """The predicate, read with the operand at `side` on the left."""
    return predicates.swapped(compare.predicate) if side else compare.predicate


def _move_term_to_bound(loop: Loop, compare: Compare, end: Instruction) -> bool:
    """`x + a < b` is `x < b - a` if neither side overflows; likewise for `x - a` and `a - x`."""
    side = _varying_side(loop, compare)
    total = compare.operands[side]
    if side < 0 or (total.opcode != op.ADD and total.opcode != op.SUB) or not total.has_one_use():
        return False
    predicate = _facing(compare, side)
    signed = predicates.is_signed(predicate)
    flag = NSW if signed else NUW
    varying = _varying_side(loop, total)
    if varying < 0 or predicates.is_equality(predicate) or not total.flags & flag or not total.type.is_int:
        return False
    left = compare.operands[1 - side]
    right = total.operands[1 - varying]
    opcode = op.ADD if total.opcode == op.SUB and varying == 0 else op.SUB
    if total.opcode == op.SUB and varying == 1:
        left, right = right, left
        predicate = predicates.swapped(predicate)
    if not _never_overflows(opcode, left, right, signed, end):
        return False
    bound = _folded(_before_loop(end).binary(opcode, left, right, flag, "invariant.op"))
    compare.replace_with(Builder(before=compare).compare(predicate, total.operands[varying], bound))
    erase_if_dead(total)
    return True


def _never_overflows(opcode: int, left: Value, right: Value, signed: bool, at: Instruction) -> bool:
    return value_range(left, at).overflows(op.NAMES[opcode], value_range(right, at), signed) is False
