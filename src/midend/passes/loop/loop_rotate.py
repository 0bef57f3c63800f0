"""`loop-rotate`: turns a loop that tests at the top into one that tests at the bottom.

The header is copied into the preheader, where it guards the loop, and the original becomes the latch. The body is
then certain to run once the loop is entered, so more can be hoisted, and a trip takes one branch.

The loop is closed, so no search repairs SSA: a value of the header is used on its exit edge, which gets an entry
for the copy, or under the new header, which gets a phi of the two.
"""

from __future__ import annotations

from typing import Final, final

from midend.cfg.loops import Loop
from midend.edit.cloning import add_entries_like, clone_instruction, entry_values
from midend.edit.loops.batches import Leftovers, LoopBody, LoopChange, LoopPlanner, transform_loops
from midend.edit.loops.form import CLOSED, SIMPLIFIED
from midend.edit.motion import done, speculate, why_not_speculate
from midend.edit.scopes import renew_scopes, scope_declarations
from midend.edit.ssa_repair import records_in, uses_outside
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.cfg_edit import branch_always, redirect_edges, replace_terminator, split_edge
from midend.ir.constants import poison
from midend.ir.effects import can_duplicate
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Phi
from midend.ir.loop_identity import (
    pass_loop_identity,
    set_loop_identity,
)
from midend.ir.metadata import ValueMetadata
from midend.ir.reporting import MISSED, PASSED, count, remark
from midend.ir.schema import metadata as md
from midend.ir.value import Value
from midend.target.code_size import size_of_blocks

FORM: Final = SIMPLIFIED | CLOSED


class Options:
    header_duplication: bool = True
    max_header_size: int = 16


def run(function: Function, options: Options) -> None:
    duplicates = options.header_duplication and not function.stated.minsize
    transform_loops(function, _Planner(options.max_header_size if duplicates else 0))


@final
class _Planner(LoopPlanner):
    def __init__(self, largest_header: int) -> None:
        self.largest_header = largest_header

    def plan(self, loop: Loop) -> LoopChange | None:
        header = loop.header
        latch = loop.latch()
        if latch is None or latch is header:
            return None
        if loop.is_exiting(latch) and not _leaves_with_old_value(loop):
            return None
        folds_latch = _can_fold_latch(loop, latch)
        rotates = _is_exit_test(loop, header) and not (folds_latch and latch.predecessors[0] is header)
        if rotates:
            obstacle = self._obstacle(header)
            if obstacle:
                remark(MISSED, "NotRotated", header.terminator, f"loop not rotated: {obstacle}")
                rotates = False
        if not rotates and not folds_latch:
            return None
        remark(PASSED, "Rotated", header.terminator, "loop rotated to test at the bottom")
        return _Rotation(LoopBody(loop), folds_latch, rotates)

    def _obstacle(self, header: Block) -> str:
        if size_of_blocks([header], self.largest_header) > self.largest_header:
            return "its header is too large to copy"
        for instruction in header.instructions:
            if not can_duplicate(instruction):
                return "its header cannot be copied"
        return ""


def _is_exit_test(loop: Loop, block: Block) -> bool:
    return block.terminator.opcode == op.BR and len(block.successors) == 2 and loop.is_exiting(block)


def _leaves_with_old_value(loop: Loop) -> bool:
    """Whether a phi of the header serves only the header's exit. Rotation frees the register that it takes."""
    header = loop.header
    for phi in header.phis():
        users = instruction_users(phi)
        if len(users) == 1 and not loop.contains(users[0].block) and users[0].block in header.successors:
            return True
    return False


def _can_fold_latch(loop: Loop, latch: Block) -> bool:
    """Whether the latch only steps a counter after an exit test, so that the step can go before the test."""
    source = latch.single_predecessor()
    if source is None or not _is_exit_test(loop, source) or loop.forest.loop_of(source) is not loop:
        return False
    if len(latch.successors) != 1 or latch.terminator.opcode != op.BR or latch.has_address_taken():
        return False
    steps = 0
    for instruction in latch.instructions[:-1]:
        if why_not_speculate(instruction):
            return False
        if instruction.row.is_resize:
            continue
        if not (instruction.row.is_binary or instruction.opcode == op.GETELEMENTPTR):
            return False
        variables = [operand for operand in instruction.operands if not operand.row.is_constant]
        steps += 1
        if steps > 1 or len(variables) != 1 or instruction.type.is_float:
            return False
        for user in instruction_users(variables[0]):
            if not loop.contains(user.block):
                return False  # The old and the new value would both be live at the test.
    return True


@final
class _Rotation(LoopChange):
    def __init__(self, body: LoopBody, folds_latch: bool, rotates: bool) -> None:
        self.body = body
        self.latch = body.latch
        self.folds_latch = folds_latch
        self.rotates = rotates

    def commit(self, leftovers: Leftovers) -> None:
        count("Number of loops rotated")
        if self.folds_latch:
            self._fold_latch()
        if self.rotates:
            self._rotate(leftovers)

    def _fold_latch(self) -> None:
        old = self.latch
        header = self.body.header
        self.latch = old.predecessors[0]
        test = self.latch.terminator
        for instruction in old.instructions[:-1]:
            done(speculate(instruction, test))
        pass_loop_identity(old.terminator, test)
        redirect_edges(self.latch, old, header)
        for phi in header.phis():
            phi.replace_block(old, self.latch)
        branch_always(old, old)

    def _rotate(self, leftovers: Leftovers) -> None:
        body = self.body
        header = body.header
        body.close_debug_records()
        stays = 0 if header.successors[0] in body.inside else 1
        top = header.successors[stays]
        if len(top.predecessors) > 1:
            top = split_edge(header, top)
        originals = header.instructions
        for each in originals:
            # It comes to end the trip before, so a dependence within its trip is then one across trips.
            each.set_metadata(md.ACCESS_GROUP, None)
        declarations = scope_declarations(originals)
        if declarations:
            body.close_scopes()
        mapping = entry_values(header, body.preheader)
        copies = [clone_instruction(each, mapping) for each in originals if each.opcode != op.PHI]
        guard = copies[-1]
        for copy in copies[:-1]:
            copy.name = copy.name and copy.name + ".first"
            copy.insert_before(body.preheader.terminator)
        replace_terminator(body.preheader, guard)
        set_loop_identity(guard, None)
        for successor in header.successors:
            add_entries_like(successor, header, body.preheader, mapping)
        for instruction in originals:
            phi = self._carry(instruction, mapping[instruction], top)
            if phi is not None:
                leftovers.instructions.append(phi)
        if declarations:
            # A scope that the header declares would now straddle the back edge; give each part its own.
            for declaration in declarations:
                declaration.clone().insert_before(top.first_non_phi())
            renew_scopes(copies)
            renew_scopes(originals)
        pass_loop_identity(self.latch.terminator, header.terminator)
        set_loop_identity(self.latch.terminator, None)
        header.move_after(self.latch)
        leftovers.instructions.extend(copies)
        leftovers.instructions.extend(header.phis())
        leftovers.seams.append(header)

    def _carry(self, original: Instruction, copy: Value, top: Block) -> Phi | None:
        """Make the rest of the loop see the copy of a header value on the first trip, and then the original."""
        uses = uses_outside(original)
        phi: Phi | None = None
        if uses:
            phi = Phi(original.type)
            phi.name = original.name
            phi.add_incoming(copy, self.body.preheader)
            phi.add_incoming(original, self.body.header)
            top.insert(phi, top.first_non_phi())
            for use in uses:
                use.user.set_operand(use.index, phi)
        handle = original.handle
        if handle is not None and handle.records:
            unmoved = records_in([self.body.header])
            for record in handle.records.copy():
                held = record.operands[0]
                if record not in unmoved and isinstance(held, ValueMetadata) and held.value is original:
                    record.set_operand(0, ValueMetadata(poison(original.type) if phi is None else phi))
        return phi
