"""Metadata and debug records.

Treat a node as immutable once something refers to it; `None` stands for `null`. Metadata holds values by
handle, so it never counts as a use and cannot change what a pass does.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.constants import Composite, ConstantInt, poison
from midend.ir.types import METADATA
from midend.ir.value import NO_OPERANDS, Value


class Metadata:
    """A string, a value, or a node."""


@final
class MetadataString(Metadata):
    def __init__(self, text: str) -> None:
        self.text = text


@final
class ValueMetadata(Metadata):
    """A constant or a local value."""

    def __init__(self, value: Value) -> None:
        self.type = value.type
        self.handle = value.track()

    @property
    def value(self) -> Value:
        """The value, or poison if it was erased."""
        value = self.handle.get()
        return poison(self.type) if value is None else value

    def pinned(self) -> ValueMetadata:
        """For an operand of a node: a constant expression stays though nothing else uses it."""
        value = self.value
        if isinstance(value, Composite):
            value.is_in_node = True
        return self


@final
class MetadataNode(Metadata):
    """A tuple `!{...}`, whose `kind` is empty, or a specialized node such as `!DILocation(...)`.

    A specialized node keeps the text in its parentheses unparsed, cut into `pieces` around the metadata that
    it refers to: `pieces[0] operands[0] pieces[1] ...`. The piece before a field's operand ends in
    `name: `. A `DIArgList` has operands alone, like a tuple.

    Locations are the most numerous, so they hold no text of their own. A `DILocation` has a `line` and a `column`;
    its operands are the scope and, if it was inlined, the call's location; its one piece has any other fields.
    """

    def __init__(
        self,
        operands: list[Metadata | None],
        distinct: bool = False,
        kind: str = "",
        pieces: list[str] | None = None,
    ) -> None:
        self.operands = operands
        self.distinct = distinct
        self.kind = kind
        self.pieces = pieces
        self.line = 0
        self.column = 0
        # Where the printer last listed it.
        self.number = 0

    def string(self, index: int) -> str | None:
        operand = self.operands[index] if index < len(self.operands) else None
        return operand.text if isinstance(operand, MetadataString) else None

    def integer(self, index: int) -> int | None:
        """The unsigned value of an operand that is an integer constant."""
        operand = self.operands[index] if index < len(self.operands) else None
        if isinstance(operand, ValueMetadata):
            value = operand.value
            if isinstance(value, ConstantInt):
                return value.value
        return None

    def node(self, index: int) -> MetadataNode | None:
        operand = self.operands[index] if index < len(self.operands) else None
        return operand if isinstance(operand, MetadataNode) else None

    def fields(self) -> dict[str, str | Metadata | None]:
        """The fields of a specialized node: the text of each, or the metadata that it refers to."""
        if self.kind != "DILocation":
            return self.text_and_operands()
        fields: dict[str, str | Metadata | None] = {"line": str(self.line), "column": str(self.column)}
        fields.update(zip(("scope", "inlinedAt"), self.operands))
        fields.update(self.text_and_operands())
        return fields

    def text_and_operands(self) -> dict[str, str | Metadata | None]:
        """The fields that the pieces name."""
        fields: dict[str, str | Metadata | None] = {}
        for index, piece in enumerate(self.pieces or []):
            name = ""
            for part in _split_at_commas(piece):
                if part.strip():
                    name, _, text = part.partition(":")
                    name = name.strip()
                    fields[name] = text.strip()
            if index < len(self.operands) and fields.get(name) == "":
                fields[name] = self.operands[index]
        return fields

    def text_field(self, name: str) -> str:
        """The text of a field, quotes included; empty if it is absent or refers to metadata."""
        found = self.fields().get(name)
        return found if isinstance(found, str) else ""

    def number_field(self, name: str) -> int:
        text = self.text_field(name)
        return int(text) if text.isdigit() and len(text) <= 20 else 0

    def node_field(self, name: str) -> MetadataNode | None:
        pieces = self.pieces
        if self.kind == "DILocation":
            return self.node(0) if name == "scope" else self.node(1) if name == "inlinedAt" else None
        if pieces is not None:
            label = name + ": "
            for index in range(len(self.operands)):
                piece = pieces[index]
                if piece.endswith(label):
                    before = len(piece) - len(label) - 1
                    if before < 0 or not piece[before].isalpha():
                        return self.node(index)
        return None


def _split_at_commas(text: str) -> list[str]:
    if '"' not in text:
        return text.split(",")
    parts = [""]
    for index, stretch in enumerate(text.split('"')):
        if index % 2:
            parts[-1] += f'"{stretch}"'
        else:
            pieces = stretch.split(",")
            parts[-1] += pieces[0]
            parts += pieces[1:]
    return parts


PLAIN_LOCATION: Final[list[str]] = [""]


def location_node(
    line: int,
    column: int,
    operands: list[Metadata | None],
    pieces: list[str] | None = None,
    distinct: bool = False,
) -> MetadataNode:
    node = MetadataNode(operands, distinct, "DILocation", PLAIN_LOCATION if pieces is None else pieces)
    node.line = line
    node.column = column
    return node


def same_metadata(first: Metadata | None, second: Metadata | None, depth: int = 4) -> bool:
    """Whether LLVM would take the two for one node. It may say no of deep nodes that are equal."""
    if first is second:
        return True
    if isinstance(first, MetadataString) and isinstance(second, MetadataString):
        return first.text == second.text
    if isinstance(first, ValueMetadata) and isinstance(second, ValueMetadata):
        return first.value is second.value
    if not (isinstance(first, MetadataNode) and isinstance(second, MetadataNode)):
        return False
    if depth == 0 or first.distinct or second.distinct or first.kind != second.kind:
        return False
    if len(first.operands) != len(second.operands) or first.pieces != second.pieces:
        return False
    if first.line != second.line or first.column != second.column:
        return False
    for index in range(len(first.operands)):
        if not same_metadata(first.operands[index], second.operands[index], depth - 1):
            return False
    return True


@final
class MetadataValue(Value):
    """Metadata as the argument of an intrinsic."""

    def __init__(self, metadata: Metadata) -> None:
        super().__init__(op.METADATA, METADATA, NO_OPERANDS, False)
        self.metadata = metadata


@final
class DebugRecord:
    """A `#dbg_KIND(...)` line; it stands before the instruction whose `records` hold it.

    The operands are those of the text. For `value` and `declare`: the value, the variable, the expression
    and the location; `assign` has its ID, address and address expression before the location.
    """

    def __init__(self, kind: str, operands: list[Metadata]) -> None:
        self.kind = kind
        self.operands = operands
        for index in range(len(operands)):
            self._register(operands[index])

    def set_operand(self, index: int, operand: Metadata) -> None:
        self.operands[index] = operand
        self._register(operand)

    def _register(self, operand: Metadata) -> None:
        if isinstance(operand, ValueMetadata) and not operand.value.row.is_constant:
            handle = operand.value.track()
            handle.records.append(self)
