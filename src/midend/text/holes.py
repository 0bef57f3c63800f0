"""Printing a body ahead of its module, so that it can be freed, or sent from a worker as it will be written.

How globals, metadata and attribute groups are spelled is known only at the end. So each leaves a hole in the text.
"""

from __future__ import annotations

from typing import final

from midend.ir.attributes import AttributeSet
from midend.ir.function import HOLE, Function, PrintedBody
from midend.ir.history import mentions_of
from midend.ir.metadata import Metadata, MetadataNode, ValueMetadata
from midend.ir.value import Value
from midend.text.printing.globals import write_body
from midend.text.printing.names import ModuleNames, Names


@final
class _Holes(ModuleNames):
    def __init__(self) -> None:
        super().__init__()
        self.fillers: list[Metadata | AttributeSet] = []
        self.holes: dict[object, str] = {}

    def _add(self, key: object, filler: Metadata | AttributeSet) -> str:
        hole = self.holes[key] = f"{HOLE}{len(self.fillers)}{HOLE}"
        self.fillers.append(filler)
        return hole

    def group(self, attributes: AttributeSet) -> str:
        return self.holes.get(attributes) or self._add(attributes, attributes)

    def node(self, node: MetadataNode) -> str:
        if node.kind == "DIExpression":
            return super().node(node)
        return self.holes.get(node) or self._add(node, node)

    def constant(self, value: Value) -> str:
        if not value.tracked:
            return super().constant(value)
        return self.holes.get(value) or self._add(value, ValueMetadata(value))


def print_with_holes(function: Function) -> PrintedBody:
    """None of its blocks may have its address taken."""
    operands = {use.user.operands[use.index] for use in mentions_of(function)}
    holes = _Holes()
    out: list[str] = []
    write_body(out, function, Names(function, holes))
    used = [
        index
        for index, filler in enumerate(holes.fillers)
        if isinstance(filler, ValueMetadata) and filler.value in operands
    ]
    return PrintedBody("".join(out), holes.fillers, used)
