"""Finding the metadata tuples that LLVM takes for one: those not `distinct`, with equal operands."""

from __future__ import annotations

from typing import final

from midend.ir.metadata import MetadataNode, MetadataString, ValueMetadata


def _is_plain_tuple(node: MetadataNode) -> bool:
    return not node.distinct and not node.kind


@final
class TupleTable:
    def __init__(self) -> None:
        self._first: dict[MetadataNode, MetadataNode] = {}
        self._by_operands: dict[object, MetadataNode] = {}

    def first_equal(self, node: MetadataNode) -> MetadataNode:
        """The first node equal to this one that the table has seen. A cycle is compared by identity."""
        if not _is_plain_tuple(node):
            return node
        found = self._first.get(node)
        if found is not None:
            return found
        # Each node is taken twice: to add its operands to the work, and then to be looked up by them.
        pending = [(node, False)]
        while pending:
            top, ready = pending.pop()
            if ready:
                self._first[top] = self._by_operands.setdefault(self._key(top), top)
            elif top not in self._first:
                self._first[top] = top
                pending.append((top, True))
                for operand in top.operands:
                    if isinstance(operand, MetadataNode) and _is_plain_tuple(operand):
                        pending.append((operand, False))
        return self._first[node]

    def _key(self, node: MetadataNode) -> object:
        key: list[object] = []
        for operand in node.operands:
            if isinstance(operand, MetadataNode):
                key.append(self._first.get(operand, operand) if _is_plain_tuple(operand) else operand)
            elif isinstance(operand, ValueMetadata):
                key.append(operand.value)
            else:
                key.append(operand.text if isinstance(operand, MetadataString) else None)
        return tuple(key)
