"""Copying blocks, and snapshots of whole functions."""

from __future__ import annotations

from typing import final

from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.metadata import DebugRecord, Metadata, MetadataNode, MetadataValue, ValueMetadata
from midend.ir.value import Placeholder, Value


def map_metadata(metadata: Metadata, mapping: dict[Value, Value]) -> Metadata:
    """A debug record's operand, with the local values in it mapped."""
    if isinstance(metadata, ValueMetadata):
        mapped = mapping.get(metadata.value)
        return metadata if mapped is None else ValueMetadata(mapped)
    if isinstance(metadata, MetadataNode) and metadata.kind == "DIArgList":
        operands = [None if each is None else map_metadata(each, mapping) for each in metadata.operands]
        return MetadataNode(operands, False, metadata.kind, metadata.pieces)
    return metadata


def copy_records(source: Instruction, copy: Instruction, mapping: dict[Value, Value]) -> None:
    if source.records is not None:
        for record in source.records:
            copy.add_record(
                DebugRecord(record.kind, [map_metadata(each, mapping) for each in record.operands])
            )


def mapped_block(block: Block, mapping: dict[Value, Value]) -> Block:
    mapped = mapping.get(block)
    return mapped if isinstance(mapped, Block) else block


def copy_blocks(
    blocks: list[Block],
    function: Function,
    mapping: dict[Value, Value],
    suffix: str = "",
    after: Block | None = None,
) -> list[Block]:
    """Copy blocks into a function, and add each block and instruction to `mapping`.

    Operands, successors and phi entries go through the mapping. In a function that passes have run on, call this
    inside a `CfgEdit`, and connect the copies before it ends. Phis outside the copies get no new entries.
    """
    copies: list[Block] = []
    for block in blocks:
        after = function.add_block(block.name and block.name + suffix, after)
        mapping[block] = after
        copies.append(after)
    inside = set(blocks)
    ahead: dict[Value, Value] = {}
    deferred: list[tuple[Instruction, Instruction]] = []
    for block, destination in zip(blocks, copies):
        instruction = block.first
        while instruction is not None:
            operands = instruction.operands.copy()
            wraps_metadata = False
            for index in range(len(operands)):
                operand = operands[index]
                mapped = mapping.get(operand)
                if mapped is None and isinstance(operand, Instruction) and operand.parent in inside:
                    mapped = ahead.get(operand)
                    if mapped is None:
                        mapped = ahead[operand] = Placeholder(operand.type)
                if mapped is not None:
                    operands[index] = mapped
                wraps_metadata = wraps_metadata or operand.opcode == op.METADATA
            copy = instruction.clone(
                operands, [mapped_block(each, mapping) for each in instruction.successors]
            )
            if suffix and copy.name:
                copy.name += suffix
            if isinstance(copy, Phi):
                for index in range(len(copy.blocks)):
                    copy.set_block(index, mapped_block(copy.blocks[index], mapping))
            destination.append(copy)
            mapping[instruction] = copy
            if wraps_metadata or instruction.records is not None:
                deferred.append((instruction, copy))
            instruction = instruction.next
    for original, placeholder in ahead.items():
        placeholder.replace_all_uses_with(mapping[original])
    for instruction, copy in deferred:
        copy_records(instruction, copy, mapping)
        for index, operand in enumerate(copy.operands):
            if isinstance(operand, MetadataValue):
                metadata = map_metadata(operand.metadata, mapping)
                if metadata is not operand.metadata:
                    copy.set_operand(index, MetadataValue(metadata))
    return copies


def copy_body(source: Function, destination: Function) -> dict[Value, Value]:
    mapping: dict[Value, Value] = {}
    for old, new in zip(source.arguments, destination.arguments):
        new.name = old.name
        mapping[old] = new
    copy_blocks(source.blocks, destination, mapping)
    return mapping


@final
class Snapshot:
    """A function as it was. `function` is a copy to read, print or run: it belongs to no module's list.

    The copy does not count among the users of globals, so keeping it changes nothing that a pass does.
    """

    def __init__(self, original: Function) -> None:
        self.original = original
        copy = Function(original.module, original.name, original.signature)
        copy.type = original.type
        copy.attributes = original.attributes
        copy.convention = original.convention
        copy.garbage_collector = original.garbage_collector
        copy.linkage = original.linkage
        copy.dso_local = original.dso_local
        copy.visibility = original.visibility
        copy.dll_storage = original.dll_storage
        copy.unnamed_addr = original.unnamed_addr
        copy.section = original.section
        copy.comdat = original.comdat
        copy.alignment = original.alignment
        copy.metadata = original.metadata.copy()
        copy.operands = original.operands.copy()
        copy.roles = original.roles.copy()
        self.function = copy
        mapping = copy_body(original, copy)
        self._addresses = [
            (mapped_block(block, mapping), block.address)
            for block in original.blocks
            if block.address is not None
        ]
        for instruction in copy.instructions:
            for index in range(len(instruction.operands)):
                if instruction.operands[index].row.is_constant:
                    instruction.unlink_operand(index)

    def restore(self) -> None:
        """Give the original this body again. Its present blocks and instructions are erased."""
        original = self.original
        original.edit_depth = 0
        for _, address in self._addresses:
            address.block.address = None
        original.delete_body()
        original.set_attributes(self.function.attributes)
        mapping = copy_body(self.function, original)
        for block, address in self._addresses:
            if not address.erased:
                address.block = mapped_block(block, mapping)
                address.block.address = address
