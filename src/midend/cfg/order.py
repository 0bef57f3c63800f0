"""The order in which to visit blocks."""

from __future__ import annotations

from typing import final

from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.memo import Analysis
from midend.support.errors import StaleAnalysisError


@final
class _Order(Analysis):
    def __init__(self, function: Function) -> None:
        self.function = function
        self.epoch = function.cfg_epoch
        self.blocks = _search(function)

    def check(self) -> None:
        if self.epoch == self.function.cfg_epoch and self.blocks != _search(self.function):
            raise StaleAnalysisError(f"the block order of {self.function.label()} is stale")


def _search(function: Function) -> list[Block]:
    order: list[Block] = []
    if function.first is None:
        return order
    seen = [False] * function.index_limit
    seen[function.entry.index] = True
    path = [function.entry]
    # Successors are taken last to first, so that the result tends to follow the text.
    remaining = [len(function.entry.successors)]
    while path:
        position = remaining[-1] - 1
        if position < 0:
            order.append(path.pop())
            remaining.pop()
            continue
        remaining[-1] = position
        successor = path[-1].successors[position]
        if not seen[successor.index]:
            seen[successor.index] = True
            path.append(successor)
            remaining.append(len(successor.successors))
    order.reverse()
    return order


def reverse_postorder(function: Function) -> list[Block]:
    """The reachable blocks, each before its successors but for back edges. The list is shared: do not edit it."""
    order = function.analyses.get("order")
    if not isinstance(order, _Order) or order.epoch != function.cfg_epoch:
        order = _Order(function)
        function.analyses["order"] = order
    return order.blocks


def cycle_headers(function: Function) -> set[Block]:
    """The blocks that an edge leads back to, as a new set. Every cycle holds one, irreducible or not."""
    headers: set[Block] = set()
    seen = [False] * function.index_limit
    for block in reverse_postorder(function):
        seen[block.index] = True
        for successor in block.successors:
            if seen[successor.index]:
                headers.add(successor)
    return headers
