"""Iterated dominance frontiers, after Sreedhar and Gao: from the deepest block up.

An edge that is not one of the dominator tree is a join edge. The frontier of a block is where the join edges from its
subtree lead, if that is no deeper than the block. `iterated_frontier` finds them by walking the subtree, which
suits one variable, or many with short lives. `JoinEdges` looks them up, which suits many with long lives.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from heapq import heapify, heappop, heappush
from typing import final

from midend.cfg.dominators import DominatorTree
from midend.ir.block import Block


def iterated_frontier(
    tree: DominatorTree, blocks: Iterable[Block], live_in: Container[Block] | None = None
) -> list[Block]:
    """Where definitions in `blocks` need phis.

    `live_in` holds all the blocks at whose start the variable is live. Only those are returned, and only those
    are walked, so the cost follows the live range. The result is in the order of `Block.index`.
    """
    roots = {block.index: block for block in blocks if tree.is_reachable(block)}
    limit = tree.function.index_limit
    # One number orders by depth and names the block.
    queue = [index - tree.depth(block) * limit for index, block in roots.items()]
    heapify(queue)
    frontier: dict[int, Block] = {}
    while queue:
        key = heappop(queue)
        depth = -(key // limit)
        pending = [roots[key % limit]]
        while pending:
            block = pending.pop()
            for target in block.successors:
                if target.index in frontier or tree.immediate(target) is block:
                    continue
                if live_in is not None and target not in live_in:
                    continue
                level = tree.depth(target)
                if 0 <= level <= depth:
                    frontier[target.index] = target
                    if target.index not in roots:
                        roots[target.index] = target
                        heappush(queue, target.index - level * limit)
            # A deeper root has had its turn, and has walked all that is under it.
            for child in tree.children(block):
                if child.index not in roots and (live_in is None or child in live_in):
                    pending.append(child)
    return [frontier[index] for index in sorted(frontier)]


@final
class JoinEdges:
    """The join edges by the preorder of their sources, so that those of a subtree are a range, with a segment tree
    over the depths of their targets. It describes the moment at which it was made.
    """

    def __init__(self, tree: DominatorTree) -> None:
        self._tree = tree
        self._targets: list[Block] = []
        self._starts = [0] * tree.function.index_limit
        self._ends = self._starts.copy()
        order = tree.preorder()
        for block in order:
            self._starts[block.index] = len(self._targets)
            for target in block.successors:
                if tree.immediate(target) is not block:
                    self._targets.append(target)
            self._ends[block.index] = len(self._targets)
        for block in reversed(order):
            parent = tree.immediate(block)
            if parent is not None:
                self._ends[parent.index] = max(self._ends[parent.index], self._ends[block.index])
        # The children of node i are 2i and 2i + 1, and the second half of the nodes are the edges.
        count = len(self._targets)
        self._least = [0] * count + [tree.depth(target) for target in self._targets]
        self._greatest = self._least.copy()
        for node in range(count - 1, 0, -1):
            self._least[node] = min(self._least[2 * node], self._least[2 * node + 1])
            self._greatest[node] = max(self._greatest[2 * node], self._greatest[2 * node + 1])

    def iterated_frontier(self, blocks: list[Block], top: Block | None) -> list[Block]:
        """The part of the iterated frontier that `top` strictly dominates, or all of it, by `Block.index`."""
        tree = self._tree
        limit = tree.function.index_limit
        floor = -1 if top is None else tree.depth(top)
        roots = {block.index: block for block in blocks if top is None or tree.strictly_dominates(top, block)}
        queue = [index - tree.depth(block) * limit for index, block in roots.items()]
        heapify(queue)
        frontier: dict[int, Block] = {}
        # A node that was opened for a deeper root has nothing more to give.
        opened: set[int] = set()
        while queue:
            key = heappop(queue)
            depth = -(key // limit)
            pending = self._nodes_under(roots[key % limit])
            while pending:
                node = pending.pop()
                if self._least[node] > depth or self._greatest[node] <= floor or node in opened:
                    continue
                opened.add(node)
                if node < len(self._targets):
                    pending.append(2 * node)
                    pending.append(2 * node + 1)
                    continue
                target = self._targets[node - len(self._targets)]
                frontier[target.index] = target
                if target.index not in roots:
                    roots[target.index] = target
                    heappush(queue, target.index - self._least[node] * limit)
        return [frontier[index] for index in sorted(frontier)]

    def _nodes_under(self, block: Block) -> list[int]:
        """The few nodes that together hold the join edges of the block's subtree."""
        nodes: list[int] = []
        low = self._starts[block.index] + len(self._targets)
        high = self._ends[block.index] + len(self._targets)
        while low < high:
            if low & 1:
                nodes.append(low)
            if high & 1:
                nodes.append(high - 1)
            low = (low + 1) >> 1
            high >>= 1
        return nodes
