"""Brings a dominator tree up to date with a batch of edge changes, at a cost that follows the change.

First we find the blocks whose immediate dominator may have changed, from the old tree alone:

- A new edge, or path through new blocks, from u to v opens the subtrees that hold v below their root but do
  not hold u. The children of those roots are loose, and so are those of the common dominator of u and v.
- A cut edge to v loosens v and its siblings, unless it was a back edge or now runs through a new block.

Under any other block the subtree of each child is still entered through that child alone, and the edges
between those subtrees are all still there, so its children stay. The loose blocks are then taken off the tree
with their subtrees and hung up again by the iterative algorithm: under the common dominator of their
predecessors, until nothing moves. The link-cut forest makes each step logarithmic, however large the subtrees.

Every block of the function must be reachable, as it is between the edits of a ranked function.
"""

from __future__ import annotations

from typing import final

from midend.cfg.tree import FIRST_NODE, ROOT, BlockTree
from midend.ir.block import Block
from midend.ir.function import EdgeChange
from midend.support.dominance import depth_first


def apply_edge_changes(tree: BlockTree, changes: list[EdgeChange], budget: int) -> bool:
    """False if that takes more than `budget` steps; then the tree must be built again."""
    tree.begin_edits()
    update = _Update(tree, budget)
    return update.find_loose_blocks(changes) and update.hang_loose_blocks()


@final
class _Update:
    def __init__(self, tree: BlockTree, budget: int) -> None:
        self.tree = tree
        self.forest = tree.forest()
        self.budget = budget
        self.loose: dict[Block, None] = {}
        self.opened: set[int] = set()

    def is_old(self, block: Block) -> bool:
        return self.tree.parents[block.index + FIRST_NODE] != 0

    def loosen(self, block: Block) -> None:
        self.loose[block] = None
        self.budget -= len(block.predecessors) + 1

    def loosen_children(self, node: int) -> None:
        self.budget -= 1
        if node not in self.opened:
            self.opened.add(node)
            for child in self.tree.children_of(node):
                self.loosen(child)
                if self.budget < 0:
                    return

    def add_path(self, source: int, block: Block) -> None:
        target = block.index + FIRST_NODE
        parents = self.tree.parents
        common = self.forest.common(source, target)
        if common != target and common != parents[target]:
            while target != common and self.budget >= 0:
                target = parents[target]
                self.loosen_children(target)

    def find_loose_blocks(self, changes: list[EdgeChange]) -> bool:
        new: list[Block] = []
        # One block that dominates every way into the new blocks stands for them all.
        origin = 0
        for change in changes:
            source, target = change.source, change.target
            if change.added and self.is_old(source) and source.edge_count(target):
                node = source.index + FIRST_NODE
                if self.is_old(target):
                    self.add_path(node, target)
                else:
                    origin = self.forest.common(origin, node) if origin else node
                    if target not in self.loose:
                        self.loosen(target)
                        new.append(target)
        detours: set[tuple[Block, Block]] = set()
        for block in new:
            for target in block.successors:
                if self.is_old(target):
                    self.add_path(origin, target)
                elif target not in self.loose:
                    self.loosen(target)
                    new.append(target)
            if len(block.successors) == 1:
                for source in block.predecessors:
                    detours.add((source, block.successors[0]))
        for change in changes:
            source, target = change.source, change.target
            if change.added or not self.is_old(source) or not self.is_old(target):
                continue
            node = target.index + FIRST_NODE
            if source.edge_count(target) or self.forest.common(source.index + FIRST_NODE, node) == node:
                continue
            if (source, target) not in detours:
                self.loosen_children(self.tree.parents[node])
            elif target not in self.loose:
                self.loosen(target)
        return self.budget >= 0

    def hang_loose_blocks(self) -> bool:
        tree, forest = self.tree, self.forest
        blocks: list[Block] = []
        # The pieces that the tree falls into, by their root: 0 is the rest, and i is under `blocks[i - 1]`.
        pieces = {ROOT: 0}
        for block in self.loose:
            if block.is_entry:
                return False
            tree.set_parent(block, 0)
            if not block.erased:
                blocks.append(block)
                pieces[block.index + FIRST_NODE] = len(blocks)
        successors: list[list[int]] = [[] for _ in range(len(blocks) + 1)]
        for position in range(len(blocks)):
            for source in blocks[position].predecessors:
                successors[pieces[forest.root(source.index + FIRST_NODE)]].append(position + 1)
        order = [blocks[piece - 1] for piece in reversed(depth_first(successors)[2]) if piece]
        # One sweep is enough, unless a block was met before a predecessor that it does not dominate.
        waiting: list[tuple[Block, int]] = []
        for block in order:
            parent = 0
            for source in block.predecessors:
                node = source.index + FIRST_NODE
                if forest.root(node) == ROOT:
                    parent = forest.common(parent, node) if parent else node
                else:
                    waiting.append((block, node))
            tree.set_parent(block, parent)
        moved = False
        for block, node in waiting:
            moved = self.lift(block, node) or moved
        while moved:
            moved = False
            for block in order:
                for source in block.predecessors:
                    moved = self.lift(block, source.index + FIRST_NODE) or moved
        return True

    def lift(self, block: Block, source: int) -> bool:
        """Move the block up until its parent dominates this predecessor."""
        parent = self.tree.parents[block.index + FIRST_NODE]
        common = self.forest.common(parent, source)
        if common != parent:
            self.tree.set_parent(block, common)
        return common != parent
