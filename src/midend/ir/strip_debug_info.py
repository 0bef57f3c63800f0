"""Removing all debug information from a module."""

from __future__ import annotations

from midend.ir.instruction import Instruction
from midend.ir.loop_identity import (
    loop_identity,
    set_loop_identity,
)
from midend.ir.metadata import Metadata, MetadataNode, ValueMetadata
from midend.ir.module import Module


def strip_debug_info(module: Module) -> None:
    for name in list(module.named_metadata):
        if name.startswith("llvm.dbg.") or name == "llvm.gcov":
            del module.named_metadata[name]
    for value in module.globals():
        value.metadata = [attachment for attachment in value.metadata if attachment[0] != "dbg"]
    loops: dict[MetadataNode, MetadataNode | None] = {}
    for function in module.definitions():
        for instruction in function.instructions:
            _strip_instruction(instruction, loops)


def _strip_instruction(instruction: Instruction, loops: dict[MetadataNode, MetadataNode | None]) -> None:
    instruction.location = None
    for record in instruction.records or []:
        # Passes also find a record from the value that it describes.
        for operand in record.operands:
            if isinstance(operand, ValueMetadata):
                operand.value.track().records = []
    instruction.records = None
    instruction.set_metadata("DIAssignID", None)
    instruction.set_metadata("heapallocsite", None)
    loop = loop_identity(instruction)
    if loop is not None:
        if loop not in loops:
            loops[loop] = _without_locations(loop)
        set_loop_identity(instruction, loops[loop])


def _without_locations(loop: MetadataNode) -> MetadataNode | None:
    kept: list[Metadata | None] = [
        operand for operand in loop.operands[1:] if not isinstance(operand, MetadataNode) or not operand.kind
    ]
    if len(kept) >= len(loop.operands) - 1:
        return loop
    if not kept:
        return None
    stripped = MetadataNode(kept, True)
    stripped.operands.insert(0, stripped)
    return stripped
