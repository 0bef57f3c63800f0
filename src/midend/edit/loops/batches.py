"""Changing the CFG of many loops in linear time: plan while reading, then commit together.

After a CFG edit the loop forest and scalar evolution start afresh, so a pass that alternates questions and edits
is quadratic. `transform_loops` goes up the forest by height instead. Loops of one height are disjoint: it plans
all of them, commits the plans in one `CfgEdit`, tidies up, and restores the loop forms for the next height.

A planner may ask any analysis and may add or move instructions, but changes no edge. A commit asks no analysis:
it knows its loop from a `LoopBody`. It edits that loop, the end of its preheader and the phis of its exit blocks,
and erases nothing outside the loop. Since loops are closed, no other plan holds anything that this disturbs.
"""

from __future__ import annotations

from typing import Final, final

from midend.cfg.loops import Loop, loops
from midend.edit.loops.form import CLOSED, SIMPLIFIED, establish, loops_to_optimize
from midend.edit.scopes import renew_scopes, scope_declarations
from midend.edit.ssa_repair import records_in
from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.cfg_edit import (
    CfgEdit,
    branch_always,
    can_merge_into_predecessor,
    can_redirect,
    decided_successor,
    merge_into_predecessor,
    redirect_edges,
    replace_terminator,
)
from midend.ir.constants import ConstantInt, poison
from midend.ir.deletion import erase_if_dead
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Phi, unreachable
from midend.ir.loop_identity import (
    loop_identity,
    set_loop_identity,
)
from midend.ir.metadata import DebugRecord, ValueMetadata
from midend.ir.value import Value
from midend.simplify.simplifier import simplify
from midend.support.budget import Budget

# Each sweep may decide branches that give the next one more to do. The scalar passes get what is left.
_MOST_SWEEPS: Final = Budget("loops.batches: most sweeps", 4)


@final
class LoopBody:
    """The blocks of a simplified loop, as they were when it was planned."""

    def __init__(self, loop: Loop) -> None:
        preheader = loop.preheader()
        latch = loop.latch()
        assert preheader is not None and latch is not None
        self.function = loop.function
        self.header = loop.header
        self.preheader: Block = preheader
        self.latch: Block = latch
        self.blocks = loop.blocks
        self.inside = set(self.blocks)
        self.exit_edges = loop.exit_edges()

    def exit_blocks(self) -> list[Block]:
        return distinct_blocks([edge[1] for edge in self.exit_edges])

    def instructions(self) -> list[Instruction]:
        instructions: list[Instruction] = []
        for block in self.blocks:
            instructions.extend(block.instructions)
        return instructions

    def close_debug_records(self) -> None:
        """Before the loop's values get copies, make the debug records after it name exit phis, or nothing."""
        own: set[DebugRecord] | None = None
        for instruction in self.instructions():
            handle = instruction.handle
            if handle is None or not handle.records:
                continue
            if own is None:
                own = records_in(self.blocks)
            for record in handle.records.copy():
                held = record.operands[0]
                if record not in own and isinstance(held, ValueMetadata) and held.value is instruction:
                    record.set_operand(0, ValueMetadata(self._value_after(instruction)))

    def close_scopes(self, preheader: Block | None = None) -> None:
        """Before the loop is copied or removed, give it noalias scopes that no code after it names.

        That code belongs to the last trip, which may come to run in any copy. Its scopes stay declared, in the
        preheader, so that they still say nothing across the trips of an outer loop.
        """
        instructions = self.instructions()
        for declaration in scope_declarations(instructions):
            declaration.clone().insert_before((preheader or self.preheader).terminator)
        renew_scopes(instructions)

    def _value_after(self, instruction: Instruction) -> Value:
        if len(self.exit_blocks()) == 1:
            for user in instruction_users(instruction):
                if isinstance(user, Phi) and user.parent not in self.inside:
                    if user.unique_value() is instruction:
                        return user
        return poison(instruction.type)


@final
class Leftovers:
    """What commits leave to be tidied once the CFG is whole again."""

    def __init__(self) -> None:
        # Instructions that may now be dead or simpler, and branches that may now be decided.
        self.instructions: list[Instruction] = []
        # Blocks to merge into their predecessor where that is possible, each after those above it.
        self.seams: list[Block] = []

    def tidy(self, function: Function) -> None:
        for _ in range(_MOST_SWEEPS.size):
            decided = self._simplify()
            if not decided:
                break
            self._fold(function, decided)
        else:
            _MOST_SWEEPS.run_out()
        with CfgEdit(function):
            for block in self.seams:
                if not block.erased and can_merge_into_predecessor(block):
                    merge_into_predecessor(block)

    def _fold(self, function: Function, decided: list[Instruction]) -> None:
        targets: list[Block] = []
        for terminator in decided:
            target = decided_successor(terminator, terminator.operands[0])
            assert target is not None
            targets.append(target)
            # Left on an edge that leaves, a loop's promises could come to be read as those of the loop around it.
            if loop_identity(terminator) is not None:
                loop = loops(function).loop_of(terminator.block)
                if loop is None or loop.header is not target:
                    set_loop_identity(terminator, None)
        with CfgEdit(function):
            for terminator, successor in zip(decided, targets):
                for each in distinct_blocks(terminator.successors):
                    self.instructions.extend(each.phis())
                branch_always(terminator.block, successor)

    def _simplify(self) -> list[Instruction]:
        """Simplify the instructions and what that changes. Returns the branches that are decided."""
        decided: dict[Instruction, None] = {}
        pending = self.instructions[::-1]
        self.instructions = []
        waiting = set(pending)
        visited: list[Instruction] = []
        while pending:
            instruction = pending.pop()
            waiting.discard(instruction)
            if instruction.erased:
                continue
            if instruction.opcode == op.BR or instruction.opcode == op.SWITCH:
                if instruction.operands and isinstance(instruction.operands[0], ConstantInt):
                    decided[instruction] = None
                continue
            visited.append(instruction)
            value = None if instruction.first_use is None else simplify(instruction)
            if value is not None and value is not instruction:
                for user in instruction_users(instruction):
                    if user not in waiting:
                        waiting.add(user)
                        pending.append(user)
                instruction.replace_all_uses_with(value)
                erase_if_dead(instruction)
        for instruction in visited:
            erase_if_dead(instruction)
        return list(decided)


def cut_back_edge(latch: Block, header: Block) -> None:
    """Remove a back edge that is never taken."""
    terminator = latch.terminator
    set_loop_identity(terminator, None)
    others = [successor for successor in latch.successors if successor is not header]
    if not others:
        replace_terminator(latch, unreachable())
    elif terminator.opcode == op.BR:
        branch_always(latch, others[0])
    else:
        never = latch.function.add_block("", latch)
        never.append(unreachable())
        redirect_edges(latch, header, never)


class LoopChange:
    """A planned change of one loop."""

    def prepare(self) -> None:
        """Insert what the commit needs, such as an expansion. All plans are made by now, and the CFG is whole."""

    def commit(self, leftovers: Leftovers) -> None:
        raise NotImplementedError


class LoopPlanner:
    def plan(self, loop: Loop) -> LoopChange | None:
        """The change to make to a loop, which is simplified and closed."""
        raise NotImplementedError


def transform_loops(function: Function, planner: LoopPlanner) -> None:
    """Offer each loop that is there now to the planner, after the changes to the loops inside it are made."""
    levels: list[list[Loop]] = []
    for loop in loops_to_optimize(function):
        if loop.height == len(levels):
            levels.append([])
        levels[loop.height].append(loop)
    for level in levels:
        establish(function, SIMPLIFIED | CLOSED)
        changes: list[LoopChange] = []
        for loop in level:
            change = planner.plan(loop) if loop.exists and _is_workable(loop) else None
            if change is not None:
                changes.append(change)
        commit_changes(function, changes)


def commit_changes(function: Function, changes: list[LoopChange]) -> None:
    """For changes to disjoint loops."""
    if changes:
        for planned in changes:
            planned.prepare()
        establish(function, CLOSED)  # New code may have used a value of another loop.
        leftovers = Leftovers()
        with CfgEdit(function):
            for planned in changes:
                planned.commit(leftovers)
        leftovers.tidy(function)


def _is_workable(loop: Loop) -> bool:
    return loop.is_simplified() and can_redirect(loop.latches()[0])
