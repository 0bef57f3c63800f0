"""Copies a whole function within its module."""

from __future__ import annotations

from typing import Final

from midend.edit.scopes import renew_scopes
from midend.ir.copying import copy_body
from midend.ir.function import Function
from midend.ir.metadata import Metadata, MetadataNode
from midend.ir.schema import metadata as md
from midend.ir.value import Value

# Only these can lead to a function's subprogram without belonging to the whole module.
_LOCAL: Final = (
    "",
    "DILocation",
    "DILexicalBlock",
    "DILexicalBlockFile",
    "DILocalVariable",
    "DILabel",
    "DIImportedEntity",
)


def clone_function(original: Function, name: str) -> tuple[Function, dict[Value, Value]]:
    """An internal copy, and what became of each value. No block may have its address taken."""
    copy = original.module.add_function(name, original.signature)
    _copy_heading(original, copy)
    mapping = copy_body(original, copy)
    renew_scopes(copy.instructions)
    subprogram = original.get_metadata(md.DEBUG)
    if subprogram is not None:
        _Subprogram(subprogram).give_to(copy)
    return copy, mapping


def hand_over(original: Function, successor: Function) -> None:
    """For a function that takes the place of another: it gets the heading, and the metadata too."""
    _copy_heading(original, successor)
    successor.metadata, original.metadata = original.metadata, []


def _copy_heading(original: Function, copy: Function) -> None:
    """All but the metadata; and the copy is internal."""
    copy.attributes, copy.convention = original.attributes, original.convention
    copy.garbage_collector, copy.section, copy.alignment = (
        original.garbage_collector,
        original.section,
        original.alignment,
    )
    copy.linkage, copy.dso_local = "internal", True
    for role in original.roles:
        copy.set_role(role, original.get_role(role))


class _Subprogram:
    """A subprogram describes one function, so a copy needs its own, and its own scopes and variables."""

    def __init__(self, old: MetadataNode) -> None:
        self.new = _bare_copy(old)
        self._copies: dict[MetadataNode, MetadataNode] = {old: self.new}
        self.new.operands = [self._mapped(each) for each in old.operands]

    def give_to(self, function: Function) -> None:
        function.metadata = [(md.DEBUG, self.new)]
        for instruction in function.instructions:
            if instruction.location is not None:
                instruction.location = self._node(instruction.location)
            instruction.set_metadata(md.ASSIGN_ID, None)
            identity = instruction.get_metadata(md.LOOP)
            if identity is not None:
                instruction.set_metadata(md.LOOP, self._node(identity))
            if instruction.records:
                instruction.records = [record for record in instruction.records if record.kind != "assign"]
            for record in instruction.records or []:
                for index, operand in enumerate(record.operands):
                    mapped = self._mapped(operand)
                    if mapped is not None and mapped is not operand:
                        record.set_operand(index, mapped)

    def _mapped(self, metadata: Metadata | None) -> Metadata | None:
        return self._node(metadata) if isinstance(metadata, MetadataNode) else metadata

    def _node(self, node: MetadataNode) -> MetadataNode:
        if node not in self._copies and node.kind in _LOCAL:
            copy = self._copies[node] = _bare_copy(node)
            copy.operands = [self._mapped(each) for each in node.operands]
            if all(new is old for new, old in zip(copy.operands, node.operands)):
                self._copies[node] = node
        return self._copies.get(node, node)


def _bare_copy(node: MetadataNode) -> MetadataNode:
    copy = MetadataNode([], node.distinct, node.kind, node.pieces)
    copy.line, copy.column = node.line, node.column
    return copy
