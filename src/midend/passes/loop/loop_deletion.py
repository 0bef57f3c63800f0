"""`loop-deletion`: removes loops that do nothing or never run, and back edges that are never taken.

A loop does nothing if it has no side effect, leaves to one block with values that it does not compute, and is
certain to get there: guarantee 5 says when it, and each cycle inside it, must end.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.evolution import scalar_evolution
from midend.cfg.loops import Loop
from midend.edit.loops.batches import (
    Leftovers,
    LoopBody,
    LoopChange,
    LoopPlanner,
    cut_back_edge,
    transform_loops,
)
from midend.edit.loops.form import CLOSED, SIMPLIFIED
from midend.edit.motion import done, speculate, why_not_speculate
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import intrinsic_row_of
from midend.ir.cfg_edit import branch_always, decided_successor, replace_terminator
from midend.ir.constants import poison
from midend.ir.effects import has_side_effects
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import unreachable
from midend.ir.metadata import DebugRecord, ValueMetadata
from midend.ir.reporting import MISSED, PASSED, count, remark, wants_remarks
from midend.ir.types import TOKEN
from midend.ir.value import Value
from midend.simplify.loop_trips import first_trip
from midend.support.budget import Budget

FORM: Final = SIMPLIFIED | CLOSED

_DEEPEST_HOISTING: Final = Budget("loop.loop_deletion: deepest hoisting", 4)


def run(function: Function) -> None:
    transform_loops(function, _Planner())


@final
class _Planner(LoopPlanner):
    def plan(self, loop: Loop) -> LoopChange | None:
        body = LoopBody(loop)
        at = body.header.terminator
        if _is_never_entered(body.preheader):
            remark(PASSED, "NeverExecutes", at, "loop deleted: it never runs")
            return _Bypass(body.preheader)
        if _does_nothing(loop, body):
            remark(PASSED, "Invariant", at, "loop deleted: it does nothing")
            return _Deletion(body)
        if _makes_one_trip(loop):
            remark(PASSED, "SingleTrip", at, "back edge removed: it is never taken")
            return _Straightening(body)
        return None


def _is_never_entered(preheader: Block) -> bool:
    for source in preheader.predecessors:
        branch = source.terminator
        if branch.opcode != op.BR or not branch.operands:
            return False
        target = decided_successor(branch, branch.operands[0])
        if target is None or target is preheader:
            return False
    return not preheader.is_entry


def _does_nothing(loop: Loop, body: LoopBody) -> bool:
    exits = body.exit_blocks()
    if len(exits) > 1 or (exits and exits[0].is_pad()):
        return False
    for block in body.blocks:
        instruction = block.first
        while instruction is not None:
            if has_side_effects(instruction) and not intrinsic_row_of(instruction).is_note:
                return False
            if instruction.type is TOKEN and instruction.has_uses():
                return False
            instruction = instruction.next
    needed: dict[Instruction, None] = {}
    for phi in exits[0].phis() if exits else []:
        value = phi.unique_value()
        if value is None or not _can_compute_before(loop, value, needed, _DEEPEST_HOISTING.size):
            return False
    obstacle = scalar_evolution(loop.function).obstacle_to_completion(loop)
    if obstacle is not None:
        if wants_remarks():
            remark(MISSED, "MayNotEnd", body.header.terminator, f"idle loop not deleted: {obstacle.reason}")
        return False
    for each in needed:
        done(speculate(each, body.preheader.terminator))
        each.location = None
    return True


def _can_compute_before(loop: Loop, value: Value, needed: dict[Instruction, None], depth: int) -> bool:
    """Whether the value is invariant, or would be if `needed` were moved to the preheader in order."""
    if not isinstance(value, Instruction) or loop.is_invariant(value) or value in needed:
        return True
    if depth == 0 or not value.row.is_computation or why_not_speculate(value):
        return False
    for operand in value.operands:
        if not _can_compute_before(loop, operand, needed, depth - 1):
            return False
    needed[value] = None
    return True


def _makes_one_trip(loop: Loop) -> bool:
    if not loop.exit_edges():
        return False
    if scalar_evolution(loop.function).counts(loop).constant_maximum == 0:
        return True
    trip = first_trip(loop)
    for block in loop.blocks:
        if trip.reaches(block):
            trip.visit(block)
    return not trip.may_repeat


@final
class _Bypass(LoopChange):
    """The branches to the preheader are decided against it, so tidying them up takes the loop away."""

    def __init__(self, preheader: Block) -> None:
        self.branches = [source.terminator for source in preheader.predecessors]

    def commit(self, leftovers: Leftovers) -> None:
        count("Number of loops deleted")
        leftovers.instructions.extend(self.branches)


@final
class _Deletion(LoopChange):
    def __init__(self, body: LoopBody) -> None:
        self.body = body

    def commit(self, leftovers: Leftovers) -> None:
        count("Number of loops deleted")
        body = self.body
        instructions = body.instructions()
        for instruction in instructions:
            for operand in instruction.operands:
                if isinstance(operand, Instruction) and operand.parent not in body.inside:
                    leftovers.instructions.append(operand)
        if not body.exit_edges:
            replace_terminator(body.preheader, unreachable())
            return
        body.close_scopes()
        source, exit = body.exit_edges[0]
        for phi in exit.phis():
            phi.add_incoming(phi.value_from(source), body.preheader)
        leftovers.instructions.extend(exit.phis())
        _end_variables(instructions, body.preheader.terminator)
        branch_always(body.preheader, exit)


def _end_variables(instructions: list[Instruction], end: Instruction) -> None:
    """Tell the debugger that the variables which the loop assigned no longer have their earlier values."""
    ended: set[object] = set()
    for instruction in instructions:
        for record in instruction.records or []:
            held = record.operands[0]
            if record.kind == "value" and isinstance(held, ValueMetadata) and record.operands[1] not in ended:
                ended.add(record.operands[1])
                end.add_record(DebugRecord("value", [ValueMetadata(poison(held.type)), *record.operands[1:]]))


@final
class _Straightening(LoopChange):
    def __init__(self, body: LoopBody) -> None:
        self.body = body

    def commit(self, leftovers: Leftovers) -> None:
        count("Number of back edges removed")
        cut_back_edge(self.body.latch, self.body.header)
        leftovers.instructions.extend(self.body.instructions())
