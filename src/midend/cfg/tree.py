"""What the dominator tree and the post-dominator tree share: their construction, and questions about blocks.

A tree refreshes itself before each answer. Its tables are indexed by `block.index + 2`: node 0 means "not in
the tree", and node 1 is a virtual root above the entry, or above the exits. A tree that was just built answers
from preorder intervals in constant time. One that was edited answers from a link-cut forest, until it has
been asked often enough to pay for building it again.
"""

from __future__ import annotations

from typing import Final

from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.memo import Analysis
from midend.support.dominance import semi_nca
from midend.support.errors import StaleAnalysisError
from midend.support.link_cut import LinkCutForest

ROOT: Final = 1
FIRST_NODE: Final = 2
_NO_CHILDREN: Final[list[Block]] = []
_LONGEST_CLIMB: Final = 24


class BlockTree(Analysis):
    """A block that is not in the tree, as an unreachable one is not, is dominated by every block."""

    def __init__(self, function: Function, forward: bool) -> None:
        self.function = function
        self.forward = forward
        self.epoch = -1
        self.blocks: list[Block | None] = []
        self.parents: list[int] = []
        self.edited = False
        self._children: list[list[Block]] = []
        # Where each node stands among its parent's children.
        self._slots: list[int] = []
        self._forest: LinkCutForest | None = None
        self._slow_queries = 0
        # These four hold only while the tree is not `edited`.
        self._preorder: list[Block] = []
        self._numbers: list[int] = []
        self._sizes: list[int] = []
        self._depths: list[int] = []

    def find_roots(self) -> list[Block]:
        raise NotImplementedError

    def refresh(self) -> None:
        """Catch up with the CFG."""
        self.rebuild()

    def is_reachable(self, block: Block) -> bool:
        return self.parent_node(block) != 0

    def dominates(self, first: Block, second: Block) -> bool:
        if first is second or self.parent_node(second) == 0:
            return True
        upper, lower = first.index + FIRST_NODE, second.index + FIRST_NODE
        if upper >= len(self.parents) or self.parents[upper] == 0:
            return False
        if self.edited:
            if self.parents[lower] == upper:
                return True
            if self._stays_edited():
                return self.forest().common(upper, lower) == upper
        return 0 <= self._numbers[lower] - self._numbers[upper] < self._sizes[upper]

    def strictly_dominates(self, first: Block, second: Block) -> bool:
        return first is not second and self.dominates(first, second)

    def immediate(self, block: Block) -> Block | None:
        """The block's parent in the tree; None for a root."""
        parent = self.parent_node(block)
        return self.blocks[parent]

    def children(self, block: Block) -> list[Block]:
        """The blocks that it immediately dominates. The list is shared: do not edit it, or keep it over an edit."""
        return self._children[block.index + FIRST_NODE] if self.parent_node(block) else _NO_CHILDREN

    def depth(self, block: Block) -> int:
        """0 for a root, and -1 for a block that is not in the tree."""
        if self.parent_node(block) == 0:
            return -1
        if self.edited and self._stays_edited():
            return self.forest().depth(block.index + FIRST_NODE) - 1
        return self._depths[block.index + FIRST_NODE]

    def nearest_common(self, first: Block, second: Block) -> Block | None:
        """The deepest block that dominates both; None if they are under different roots."""
        if self.parent_node(first) == 0:
            return second
        if first is second or self.parent_node(second) == 0:
            return first
        upper, lower = first.index + FIRST_NODE, second.index + FIRST_NODE
        if not (self.edited and self._stays_edited()):
            if self._depths[upper] > self._depths[lower]:
                upper, lower = lower, upper
            for _ in range(_LONGEST_CLIMB):
                if 0 <= self._numbers[lower] - self._numbers[upper] < self._sizes[upper]:
                    return self.blocks[upper]
                upper = self.parents[upper]
        return self.blocks[self.forest().common(upper, lower)]

    def roots(self) -> list[Block]:
        if self.epoch != self.function.cfg_epoch:
            self.refresh()
        return self._children[ROOT]

    def preorder(self) -> list[Block]:
        """Each block before those that it dominates, and siblings in reverse post-order. Do not edit the list."""
        if self.edited or self.epoch != self.function.cfg_epoch:
            self.rebuild()
        return self._preorder

    # What follows is for this package alone.

    def parent_node(self, block: Block) -> int:
        """The node of the block's parent, once the tree is up to date."""
        if self.epoch != self.function.cfg_epoch:
            self.refresh()
        node = block.index + FIRST_NODE
        return self.parents[node] if node < len(self.parents) else 0

    def children_of(self, node: int) -> list[Block]:
        return self._children[node]

    def forest(self) -> LinkCutForest:
        forest = self._forest
        if forest is None:
            forest = self._forest = LinkCutForest(self.parents)
        return forest

    def begin_edits(self) -> None:
        count = self.function.index_limit + FIRST_NODE - len(self.parents)
        self.forest().add_nodes(count)
        self.edited = True
        self._slow_queries = 0
        for _ in range(count):
            self.parents.append(0)
            self.blocks.append(None)
            self._children.append(_NO_CHILDREN)
            self._slots.append(0)

    def set_parent(self, block: Block, parent: int) -> None:
        node = block.index + FIRST_NODE
        if self.parents[node]:
            siblings = self._children[self.parents[node]]
            last = siblings.pop()
            if last is not block:
                siblings[self._slots[node]] = last
                self._slots[last.index + FIRST_NODE] = self._slots[node]
        self.parents[node] = parent
        self.blocks[node] = block
        if parent:
            self._adopt(parent, block)
        self.forest().set_parent(node, parent)

    def _adopt(self, parent: int, block: Block) -> None:
        siblings = self._children[parent]
        if siblings is _NO_CHILDREN:
            self._children[parent] = [block]
            self._slots[block.index + FIRST_NODE] = 0
        else:
            self._slots[block.index + FIRST_NODE] = len(siblings)
            siblings.append(block)

    def _stays_edited(self) -> bool:
        self._slow_queries += 1
        if self._slow_queries > self.function.block_count:
            self.rebuild()
        return self.edited

    def rebuild(self) -> None:
        limit = self.function.index_limit + FIRST_NODE
        visited, postorder, immediate = _search(self.find_roots(), self.forward, limit)
        self.epoch = self.function.cfg_epoch
        self.edited = False
        self._forest = None
        self.blocks = [None] * limit
        self._children = [_NO_CHILDREN] * limit
        self._slots = [0] * limit
        parents = self.parents = [0] * limit
        sizes = self._sizes = [1] * limit
        numbers = self._numbers = [0] * limit
        depths = self._depths = [-1] * limit
        for position in range(len(visited)):
            block = visited[position]
            above = immediate[position + 1]
            self.blocks[block.index + FIRST_NODE] = block
            parents[block.index + FIRST_NODE] = visited[above - 1].index + FIRST_NODE if above else ROOT
        # A dominator finishes after all that it dominates. At first a number is the distance from the end of
        # the parent's interval, so that siblings come out in reverse post-order.
        for block in postorder:
            node = block.index + FIRST_NODE
            sizes[parents[node]] += sizes[node]
            numbers[node] = sizes[parents[node]] - 1
        self._preorder = visited
        for position in range(len(postorder) - 1, -1, -1):
            block = postorder[position]
            node = block.index + FIRST_NODE
            parent = parents[node]
            numbers[node] = numbers[parent] + sizes[parent] - numbers[node]
            depths[node] = depths[parent] + 1
            visited[numbers[node] - 1] = block
            self._adopt(parent, block)

    def check(self) -> None:
        if self.epoch == self.function.cfg_epoch:
            limit = self.function.index_limit + FIRST_NODE
            visited, _, immediate = _search(self.find_roots(), self.forward, limit)
            for position, block in enumerate(visited):
                above = immediate[position + 1]
                if self.immediate(block) is not (visited[above - 1] if above else None):
                    raise StaleAnalysisError(
                        f"the dominator of {block.label()} in {self.function.label()} is stale"
                    )


def _search(roots: list[Block], forward: bool, limit: int) -> tuple[list[Block], list[Block], list[int]]:
    """The blocks in preorder and postorder, and their dominators, by position in the preorder counted from 1."""
    numbers = [0] * limit
    visited: list[Block] = []
    postorder: list[Block] = []
    parents = [0]
    path: list[Block] = []
    remaining: list[int] = []
    for root in roots:
        if numbers[root.index]:
            continue
        visited.append(root)
        numbers[root.index] = len(visited)
        parents.append(0)
        path.append(root)
        remaining.append(len(root.successors if forward else root.predecessors))
        while path:
            position = remaining[-1] - 1
            if position < 0:
                postorder.append(path.pop())
                remaining.pop()
                continue
            remaining[-1] = position
            block = path[-1]
            target = (block.successors if forward else block.predecessors)[position]
            if numbers[target.index] == 0:
                visited.append(target)
                numbers[target.index] = len(visited)
                parents.append(numbers[block.index])
                path.append(target)
                remaining.append(len(target.successors if forward else target.predecessors))
    is_root = [False] * len(parents)
    for root in roots:
        is_root[numbers[root.index]] = True
    starts = [0, 0]
    sources: list[int] = []
    for block in visited:
        if is_root[numbers[block.index]]:
            sources.append(0)
        for source in block.predecessors if forward else block.successors:
            if numbers[source.index]:
                sources.append(numbers[source.index])
        starts.append(len(sources))
    return visited, postorder, semi_nca(parents, starts, sources)
