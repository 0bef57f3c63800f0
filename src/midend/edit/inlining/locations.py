"""The debug information of inlined code."""

from __future__ import annotations

from typing import final

from midend.ir.call import Call
from midend.ir.constants import poison
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.loop_identity import (
    loop_identity,
    set_loop_identity,
)
from midend.ir.metadata import (
    DebugRecord,
    Metadata,
    MetadataNode,
    ValueMetadata,
    location_node,
)
from midend.ir.schema import metadata as md
from midend.ir.value import Value


@final
class Locations:
    """Rewrites the callee's locations to say where they were inlined."""

    def __init__(self, call: Call, callee: Function) -> None:
        site = call.location
        # What stands for a location in a callee that has no debug information.
        self.fallback = site if callee.get_metadata("dbg") is None else None
        # Distinct, so that two calls on one line remain two.
        self.site = (
            None if site is None else location_node(site.line, site.column, site.operands, site.pieces, True)
        )
        self.done: dict[MetadataNode, MetadataNode] = {}
        # In a function with debug information, a call that could be inlined in turn must have a location.
        scope = call.function.get_metadata("dbg")
        self.nowhere = None if scope is None else location_node(0, 0, [scope])

    def inlined(self, location: MetadataNode) -> MetadataNode | None:
        outer = self.site
        if outer is None:
            return None
        found = self.done.get(location)
        if found is not None:
            return found
        chain: list[MetadataNode] = []
        link: MetadataNode | None = location
        while link is not None and link.kind == "DILocation" and link not in self.done and link not in chain:
            chain.append(link)
            link = link.node(1)
        if link is not None:
            outer = self.done.get(link, outer)
        for link in reversed(chain):
            outer = location_node(
                link.line, link.column, [link.operands[0], outer], link.pieces, link.distinct
            )
            self.done[link] = outer
        return outer

    def _loop(self, loop: MetadataNode) -> MetadataNode:
        found = self.done.get(loop)
        if found is None:
            operands: list[Metadata | None] = []
            found = self.done[loop] = MetadataNode(operands, True)
            for operand in loop.operands:
                if isinstance(operand, MetadataNode) and operand.kind == "DILocation":
                    if self.site is not None:
                        operands.append(self.inlined(operand))
                else:
                    operands.append(found if operand is loop else operand)
        return found

    def annotate(self, original: Instruction, copy: Instruction) -> None:
        location = original.location
        copy.location = self.fallback if location is None else self.inlined(location)
        if copy.location is None and isinstance(copy, Call) and not copy.intrinsic:
            copy.location = self.nowhere
        if copy.metadata is not None:
            copy.set_metadata(md.ASSIGN_ID, None)
            loop = loop_identity(copy)
            if loop is not None:
                set_loop_identity(copy, self._loop(loop))

    def copy_record(self, record: DebugRecord, position: Instruction, mapping: dict[Value, Value]) -> None:
        location = record.operands[-1]
        inlined = self.inlined(location) if isinstance(location, MetadataNode) else None
        if inlined is not None:
            # An assignment is tied to stores of the callee, and becomes a plain value.
            kind = "value" if record.kind == "assign" else record.kind
            operands = record.operands[:3] if record.kind == "assign" else record.operands[:-1]
            position.add_record(
                DebugRecord(kind, [*[map_local(each, mapping) for each in operands], inlined])
            )


def map_local(metadata: Metadata, mapping: dict[Value, Value]) -> Metadata:
    """Metadata with the callee's values mapped; one that was not copied becomes poison."""
    if isinstance(metadata, ValueMetadata) and not metadata.value.row.is_constant:
        return ValueMetadata(mapping.get(metadata.value) or poison(metadata.type))
    if isinstance(metadata, MetadataNode) and metadata.kind == "DIArgList":
        operands = [None if each is None else map_local(each, mapping) for each in metadata.operands]
        return MetadataNode(operands, False, metadata.kind, metadata.pieces)
    return metadata
