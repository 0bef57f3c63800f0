"""Cloning blocks, with their debug records and noalias scopes.

A `mapping` takes each original value and block to what stands for it in the clone. It is applied once: what it
gives is never mapped again, even if that is an original too. So the phis of a cloned block are assigned all at
once, also when the block is its own successor. Call these inside a `CfgEdit`.

    with CfgEdit(function):
        mapping = {}
        clones = clone_region(blocks, mapping, ".copy")
        ...  # Send edges to the clones, and make their phis' entries match.

Uses after the region still see the originals: close it with phis first, or call `repair_uses`.
"""

from __future__ import annotations

from midend.edit.scopes import renew_scopes, scope_declarations
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.copying import copy_blocks, copy_records, map_metadata
from midend.ir.effects import can_duplicate, is_convergent
from midend.ir.instruction import Instruction
from midend.ir.instructions import block_of_use
from midend.ir.metadata import MetadataValue
from midend.ir.types import TOKEN
from midend.ir.value import Value


def can_clone(blocks: list[Block]) -> bool:
    """Whether nothing in the blocks forbids a second copy. No phi may stand for a token or an alloca."""
    inside = set(blocks)
    for block in blocks:
        instruction = block.first
        while instruction is not None:
            if instruction.opcode == op.INDIRECTBR or instruction.opcode == op.CALLBR:
                return False
            if instruction.type is TOKEN or instruction.opcode == op.ALLOCA:
                if isinstance(instruction, Call) and (
                    is_convergent(instruction) or instruction.stated.noduplicate
                ):
                    return False
                for use in instruction.uses():
                    if block_of_use(use) not in inside:
                        return False
            elif not can_duplicate(instruction):
                return False
            instruction = instruction.next
    return True


def clone_region(
    blocks: list[Block], mapping: dict[Value, Value], suffix: str = "", after: Block | None = None
) -> list[Block]:
    """Clone blocks within their function. The phis of the blocks that they exit to get entries for the clones.

    The clones' own phis keep their entries for blocks outside the region, whose edges the caller is to move.
    """
    clones = copy_blocks(blocks, blocks[0].function, mapping, suffix, after)
    for block, clone in zip(blocks, clones):
        for index in range(len(block.successors)):
            if clone.successors[index] is block.successors[index]:
                add_entries_like(block.successors[index], block, clone, mapping)
    renew_scopes([instruction for clone in clones for instruction in clone.instructions])
    return clones


def add_entries_like(target: Block, original: Block, clone: Block, mapping: dict[Value, Value]) -> None:
    """Give the target's phis the entry for one edge from `clone`: what `original` brings, mapped."""
    for phi in target.phis():
        value = phi.value_from(original)
        phi.add_incoming(mapping.get(value, value), clone)


def entry_values(block: Block, predecessor: Block) -> dict[Value, Value]:
    """A mapping from the block's phis to what they become on the edge from `predecessor`."""
    mapping: dict[Value, Value] = {}
    for phi in block.phis():
        mapping[phi] = phi.value_from(predecessor)
    return mapping


def clone_instruction(instruction: Instruction, mapping: dict[Value, Value]) -> Instruction:
    """A copy in no block, with mapped operands and debug records. The mapping gains it."""
    operands = instruction.operands.copy()
    for index in range(len(operands)):
        operand = operands[index]
        if isinstance(operand, MetadataValue):
            operands[index] = MetadataValue(map_metadata(operand.metadata, mapping))
        else:
            operands[index] = mapping.get(operand, operand)
    copy = instruction.clone(operands)
    copy_records(instruction, copy, mapping)
    mapping[instruction] = copy
    return copy


def clone_body(
    block: Block, mapping: dict[Value, Value], destination: Block, end: Instruction
) -> list[Instruction]:
    """Append copies of what stands between the block's phis and `end` to a block that has no terminator yet.

    The mapping must hold the phis; see `entry_values`. The debug records before `end` are not copied.
    """
    copies: list[Instruction] = []
    instruction: Instruction | None = block.first_non_phi()
    while instruction is not None and instruction is not end:
        copy = clone_instruction(instruction, mapping)
        destination.append(copy)
        copies.append(copy)
        instruction = instruction.next
    # The code that follows the copy goes on naming the old scopes, so those are declared here too.
    for declaration in scope_declarations(copies):
        declaration.clone().insert_before(declaration)
    renew_scopes(copies)
    return copies
