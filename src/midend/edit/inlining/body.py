"""Copies a callee's body into a caller, leaving out what the call's constant arguments make dead."""

from __future__ import annotations

from typing import final

from midend.edit.inlining.bundles import copy_under, funclet_of
from midend.edit.inlining.locations import Locations, map_local
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.cfg_edit import decided_successor
from midend.ir.constants import Constant
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi, branch
from midend.ir.layout import DataLayout
from midend.ir.loop_identity import (
    pass_loop_identity,
)
from midend.ir.metadata import DebugRecord, MetadataValue
from midend.ir.value import Value
from midend.simplify.fold import fold


def folded(instruction: Instruction, known: dict[Value, Value], layout: DataLayout) -> Constant | None:
    """The instruction's value, if the known values of its operands are all constants and decide it."""
    if not instruction.row.is_arithmetic:
        return None
    constants: list[Constant] = []
    for operand in instruction.operands:
        value = known.get(operand, operand)
        if not isinstance(value, Constant):
            return None
        constants.append(value)
    return fold(instruction, constants, layout)


def decided_target(terminator: Instruction, known: dict[Value, Value]) -> Block | None:
    if (terminator.opcode == op.BR or terminator.opcode == op.SWITCH) and terminator.operands:
        return decided_successor(terminator, known.get(terminator.operands[0], terminator.operands[0]))
    return None


@final
class Body:
    def __init__(self, call: Call, callee: Function, mapping: dict[Value, Value]) -> None:
        self.call = call
        self.callee = callee
        self.mapping = mapping
        self.layout = callee.layout
        self.funclet = funclet_of(call)
        self.locations = Locations(call, callee)
        self.blocks: dict[Block, Block] = {}
        # Each instruction that was copied, with its copy.
        self.pairs: list[tuple[Instruction, Instruction]] = []
        self._pending: list[Block] = []

    def copy_straight_line(self) -> Value | None:
        """Copy a callee of one block that returns to just before the call, and give what it returns."""
        block = self.callee.entry
        end = block.terminator
        for instruction in block.instructions:
            if instruction is not end:
                self._copy(instruction, self.call.block, self.call)
        self._copy_records(block, self.call)
        return self.mapping.get(end.operands[0], end.operands[0]) if end.operands else None

    def copy_blocks(self, after: Block) -> Block:
        """Copy the blocks that can be reached, and give the copy of the entry."""
        entry = self._block_for(self.callee.entry)
        # A block is met after those that dominate it, so only phis can use what is not yet copied.
        while self._pending:
            block = self._pending.pop()
            for instruction in block.instructions:
                self._copy(instruction, self.blocks[block], None)
        originals = {copy: block for block, copy in self.blocks.items()}
        for block in self.callee.blocks:
            copy = self.blocks.get(block)
            if copy is not None:
                copy.move_after(after)
                after = copy
                for phi, twin in zip(block.phis(), copy.phis()):
                    for source in copy.predecessors:
                        value = phi.value_from(originals[source])
                        twin.add_incoming(self.mapping.get(value, value), source)
                self._copy_records(block, copy.terminator)
        return entry

    def _block_for(self, block: Block) -> Block:
        copy = self.blocks.get(block)
        if copy is None:
            copy = self.blocks[block] = self.call.function.add_block(block.name and block.name + ".i")
            self._pending.append(block)
        return copy

    def _copy(self, instruction: Instruction, destination: Block, before: Instruction | None) -> None:
        mapping = self.mapping
        constant = folded(instruction, mapping, self.layout)
        if constant is not None:
            mapping[instruction] = constant
            return
        target = decided_target(instruction, mapping)
        if target is not None:
            copy = branch(self._block_for(target))
            pass_loop_identity(instruction, copy)
        elif isinstance(instruction, Phi):
            copy = Phi(instruction.type)
            copy.set_flags(instruction.flags)
        else:
            operands = instruction.operands.copy()
            for index in range(len(operands)):
                operand = operands[index]
                if operand.tracked:
                    operands[index] = mapping.get(operand, operand)
                elif isinstance(operand, MetadataValue):
                    operands[index] = MetadataValue(map_local(operand.metadata, mapping))
            successors = (
                [self._block_for(each) for each in instruction.successors] if instruction.successors else None
            )
            copy = self._cloned(instruction, operands, successors)
        copy.name = instruction.name and instruction.name + ".i"
        self.locations.annotate(instruction, copy)
        destination.insert(copy, before)
        mapping[instruction] = copy
        self.pairs.append((instruction, copy))

    def _cloned(
        self, instruction: Instruction, operands: list[Value], successors: list[Block] | None
    ) -> Instruction:
        if self.call.bundles:
            if isinstance(instruction, Call):
                return copy_under(self.call, instruction, operands, successors)
            is_funclet = instruction.opcode == op.CLEANUPPAD or instruction.opcode == op.CATCHSWITCH
            if is_funclet and self.funclet is not None and operands[0].opcode == op.ZERO:
                operands[0] = self.funclet
        return instruction.clone(operands, successors)

    def _copy_records(self, block: Block, end: Instruction) -> None:
        """Each record goes before the copy of its instruction, or of the next one that has a copy."""
        if self.callee.get_metadata("dbg") is None:
            return
        waiting: list[DebugRecord] = []
        for instruction in block.instructions:
            waiting += instruction.records or []
            position = end if instruction.next is None else self.mapping.get(instruction)
            if isinstance(position, Instruction):
                for record in waiting:
                    self.locations.copy_record(record, position, self.mapping)
                waiting = []
