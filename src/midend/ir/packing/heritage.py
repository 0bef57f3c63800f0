"""The objects that a forked process and its parent both have, so that one can name them to the other by number.

They are those whose identity a pass or the printer could notice, and that cannot be found again from their parts.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.attributes import NO_ATTRIBUTES
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.metadata import DebugRecord, Metadata, MetadataNode, MetadataValue
from midend.ir.module import Module
from midend.ir.value import ACTIVITY, Value

# Function passes take apart and make only these kinds of node. Any other they pass around whole.
OPEN_KINDS: Final = ("", "DILocation", "DIExpression", "DIArgList", "DIAssignID")


def identity(thing: object) -> object:
    """A dictionary key for an object, which may itself be an instruction's dictionary of attachments."""
    return id(thing) if isinstance(thing, dict) else thing


@final
class Heritage:
    """Make it just before the fork, with the functions that the other process may work on."""

    def __init__(self, module: Module, functions: list[Function]) -> None:
        self.module = module
        self.objects: list[object] = []
        self.numbers: dict[object, int] = {}
        self._add(NO_ATTRIBUTES)
        for struct in module.structs.values():
            self._add(struct)
        for function in functions:
            for _, node in function.metadata:
                self._add_metadata(node)
            for argument in function.arguments:
                self._add_records_about(argument)
            for instruction in function.instructions:
                self._add_instruction(instruction)
        # A value with a higher serial was made after the fork.
        self.last_serial = ACTIVITY.serials

    def _add(self, thing: object) -> bool:
        key = identity(thing)
        if key in self.numbers:
            return False
        self.numbers[key] = len(self.objects)
        self.objects.append(thing)
        return True

    def _add_instruction(self, instruction: Instruction) -> None:
        for operand in instruction.operands:
            if operand.row.is_composite or operand.opcode == op.INLINE_ASM:
                self._add(operand)
            elif isinstance(operand, MetadataValue) and self._add_metadata(operand.metadata):
                self._add(operand)
        if isinstance(instruction, Call):
            self._add(instruction.attributes)
        if instruction.location is not None:
            self._add_metadata(instruction.location)
        attachments = instruction.metadata
        if attachments is not None and self._add(attachments):
            for node in attachments.values():
                self._add_metadata(node)
        if instruction.records is not None:
            self._add_records(instruction.records)
        self._add_records_about(instruction)

    def _add_records_about(self, value: Value) -> None:
        """These include records that have left the body, which may still declare a variable."""
        if value.handle is not None:
            self._add_records(value.handle.records)

    def _add_records(self, records: list[DebugRecord]) -> None:
        for record in records:
            for operand in record.operands:
                self._add_metadata(operand)

    def _add_metadata(self, metadata: Metadata) -> bool:
        """False for what may mention local values, which are made afresh."""
        if not isinstance(metadata, MetadataNode) or metadata.kind == "DIArgList":
            return False
        if self._add(metadata):
            pending = [metadata]
            while pending:
                node = pending.pop()
                if node.kind in OPEN_KINDS:
                    for operand in node.operands:
                        if isinstance(operand, MetadataNode) and self._add(operand):
                            pending.append(operand)
        return True
