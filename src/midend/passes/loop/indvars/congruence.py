"""Merging the counters of a loop that are equal, or of which one is the truncation of another.

Equal expressions say nothing of poison. So the counter that stays must start from the same value, or from one that
is never poison, and its increment keeps a flag only if the other's has it too or if it is known to hold.
"""

from __future__ import annotations

from typing import final

from midend.analysis.evolution.evolution import ScalarEvolution, scalar_evolution
from midend.analysis.evolution.expression import Expression
from midend.analysis.evolution.points import has_expression
from midend.analysis.facts.values import is_never_poison
from midend.cfg.dominators import dominators
from midend.cfg.loops import Loop, loops
from midend.edit.motion import speculate
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.deletion import erase_if_dead, erase_with_operands
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Phi
from midend.ir.reporting import count
from midend.ir.value import Value
from midend.passes.loop.indvars.plan import latch_of, preheader_of


@final
class _Merge:
    def __init__(self, loop: Loop, kept: Phi, twin: Phi, flags: int, with_increment: bool) -> None:
        self.loop = loop
        self.kept = kept
        self.twin = twin
        self.flags = flags
        self.with_increment = with_increment


def simple_increment(loop: Loop, phi: Phi) -> Instruction | None:
    """The instruction that gives a counter its next value, if it only adds something invariant to the phi."""
    increment = phi.value_from(latch_of(loop))
    if not isinstance(increment, Instruction) or increment.opcode not in (op.ADD, op.SUB, op.GETELEMENTPTR):
        return None
    operands = increment.operands
    if increment.opcode == op.ADD and operands[1] is phi:
        operands = operands[::-1]
    return increment if operands[0] is phi and all(loop.is_invariant(each) for each in operands[1:]) else None


def merge_equal_counters(function: Function, nest: list[Loop]) -> None:
    merges: list[_Merge] = []
    with scalar_evolution(function) as evolution:
        for loop in nest:
            phis = [phi for phi in loop.header.phis() if has_expression(phi)]
            if len(phis) > 1:
                _plan(evolution, loop, phis, merges)
    for merge in merges:
        if not merge.kept.erased and not merge.twin.erased:
            _commit(merge)
    for loop in nest:
        for phi in loop.header.phis():
            _merge_increments(loop, phi)


def _merge_increments(loop: Loop, phi: Phi) -> None:
    """Let one instruction serve wherever a counter's next value is computed."""
    increment = simple_increment(loop, phi)
    if increment is None:
        return
    tree = dominators(loop.function)
    for twin in instruction_users(phi):
        if twin is not increment and not twin.erased and twin.operands == increment.operands:
            # A flag that only the increment has may be all that gives the loop its count, so it is not dropped.
            is_as_strict = twin.same_operation(increment) and increment.flags & ~twin.flags == 0
            if is_as_strict and loops(loop.function).loop_of(twin.block) is loop:
                if tree.value_dominates(twin, increment) and not speculate(increment, twin):
                    increment.location = twin.location
                if tree.value_dominates(increment, twin):
                    twin.replace_with(increment)


def _narrowness(phi: Phi) -> int:
    return -phi.type.width


def _plan(evolution: ScalarEvolution, loop: Loop, phis: list[Phi], merges: list[_Merge]) -> None:
    widths = list(dict.fromkeys([phi.type.width for phi in phis if phi.type.is_int]))
    layout = evolution.function.layout
    leaders: dict[Expression, Phi] = {}
    for phi in sorted(phis, key=_narrowness):
        expression = evolution.expression(phi)
        if expression.loop is not loop or not phi.has_uses():
            continue
        leader = leaders.get(expression)
        merge = None if leader is None else _merge_of(evolution, loop, leader, phi)
        if merge is not None:
            merges.append(merge)
        elif simple_increment(loop, phi) is not None:
            leaders[expression] = phi
            if phi.type.is_int and layout.is_native_width(phi.type.width):
                for width in widths:
                    if width < phi.type.width:
                        leaders.setdefault(evolution.algebra.truncate(expression, width), phi)


def _adds_no_poison(value: Value, other: Value) -> bool:
    if value.opcode == op.SEXT or value.opcode == op.ZEXT:
        if value.operands[0] is other and not value.flags:
            return True
    return (
        value is other or (other.opcode == op.TRUNC and other.operands[0] is value) or is_never_poison(value)
    )


def _merge_of(evolution: ScalarEvolution, loop: Loop, kept: Phi, twin: Phi) -> _Merge | None:
    increment = simple_increment(loop, kept)
    assert increment is not None
    latch, preheader = latch_of(loop), preheader_of(loop)
    other = twin.value_from(latch)
    if not _adds_no_poison(kept.value_from(preheader), twin.value_from(preheader)):
        return None
    for operand in increment.operands:
        if operand is not kept and not any(_adds_no_poison(operand, each) for each in other.operands):
            return None
    twin_increment = simple_increment(loop, twin)
    shared = 0
    if twin_increment is not None and twin_increment.same_operation(increment):
        # Other indices may add up to the same offset by way of other addresses.
        if increment.opcode != op.GETELEMENTPTR or increment.operands[1:] == other.operands[1:]:
            shared = increment.flags & other.flags
    if twin_increment is not None and evolution.is_not_poison(increment, twin_increment):
        return _Merge(loop, kept, twin, increment.flags, True)
    if twin_increment is None and evolution.is_not_poison(increment, latch.terminator):
        shared = increment.flags
    return _Merge(loop, kept, twin, shared, twin_increment is not None)


def _commit(merge: _Merge) -> None:
    loop, kept, twin = merge.loop, merge.kept, merge.twin
    latch = latch_of(loop)
    increment, other = kept.value_from(latch), twin.value_from(latch)
    position = loop.header.insertion_point()
    if not isinstance(increment, Instruction) or not isinstance(other, Instruction) or position is None:
        return
    increment.set_flags(increment.flags & merge.flags)
    narrowed = Builder(position).cast(op.TRUNC, kept, twin.type, 0, twin.name)
    twin.replace_all_uses_with(narrowed)
    # Both come before the latch, so one comes before the other.
    tree = dominators(loop.function)
    if merge.with_increment and (tree.value_dominates(increment, other) or not speculate(increment, other)):
        other.replace_all_uses_with(Builder(other).cast(op.TRUNC, increment, other.type, 0, other.name))
        erase_with_operands(other)
    if not twin.erased:
        erase_with_operands(twin)
    erase_if_dead(narrowed)
    count("Number of congruent IVs eliminated")
