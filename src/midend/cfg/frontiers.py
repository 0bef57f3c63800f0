"""Iterated dominance frontiers, by Sreedhar and Gao's walk of the tree from the deepest block up."""

from __future__ import annotations

from collections.abc import Container, Iterable
from heapq import heapify, heappop, heappush

from midend.cfg.tree import BlockTree
from midend.ir.block import Block


def iterated_frontier(
    tree: BlockTree, blocks: Iterable[Block], live_in: Container[Block] | None = None
) -> list[Block]:
    """Where definitions in `blocks` need phis; with a post-dominator tree, the branches that control them.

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
            for target in block.successors if tree.forward else block.predecessors:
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
                if child.index not in roots and (live_in is None or not tree.forward or child in live_in):
                    pending.append(child)
    return [frontier[index] for index in sorted(frontier)]
