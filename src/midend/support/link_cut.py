"""A forest of numbered nodes that can be re-hung and asked about ancestors in amortized logarithmic time.

These are Sleator and Tarjan's link-cut trees: each tree is cut into paths, and each path is a splay tree
ordered from the top down. Node 0 stands for "none" and is in no tree.
"""

from __future__ import annotations

from typing import final


@final
class LinkCutForest:
    def __init__(self, parents: list[int]) -> None:
        # The parent in the splay tree; or for its root, the parent of the top of the path.
        self._up = parents.copy()
        self._left = [0] * len(parents)
        self._right = [0] * len(parents)
        self._size = [1] * len(parents)
        self._size[0] = 0

    def add_nodes(self, count: int) -> None:
        self._up.extend([0] * count)
        self._left.extend([0] * count)
        self._right.extend([0] * count)
        self._size.extend([1] * count)

    def set_parent(self, node: int, parent: int) -> None:
        """Move a node and its subtree under a node outside that subtree; or with 0, make it a root."""
        self._expose(node)
        self._up[self._left[node]] = 0
        self._left[node] = 0
        self._size[node] = 1
        if parent:
            self._expose(parent)
        self._up[node] = parent

    def depth(self, node: int) -> int:
        self._expose(node)
        return self._size[node] - 1

    def root(self, node: int) -> int:
        self._expose(node)
        while self._left[node]:
            node = self._left[node]
        self._splay(node)
        return node

    def common(self, first: int, second: int) -> int:
        """The nearest common ancestor of two nodes of one tree."""
        self._expose(first)
        return self._expose(second)

    def _expose(self, node: int) -> int:
        """Make the path from the root to the node one splay tree. Returns where it met the root's old path."""
        size = self._size
        below = 0
        current = node
        while current:
            self._splay(current)
            self._right[current] = below
            size[current] = size[self._left[current]] + size[below] + 1
            below = current
            current = self._up[current]
        self._splay(node)
        return below

    def _splay(self, node: int) -> None:
        left, right, up = self._left, self._right, self._up
        while True:
            parent = up[node]
            if left[parent] != node and right[parent] != node:
                return
            above = up[parent]
            if left[above] == parent or right[above] == parent:
                self._rotate(parent if (left[above] == parent) == (left[parent] == node) else node)
            self._rotate(node)

    def _rotate(self, node: int) -> None:
        left, right, up, size = self._left, self._right, self._up, self._size
        parent = up[node]
        above = up[parent]
        if left[parent] == node:
            middle = left[parent] = right[node]
            right[node] = parent
        else:
            middle = right[parent] = left[node]
            left[node] = parent
        up[middle] = parent
        if left[above] == parent:
            left[above] = node
        elif right[above] == parent:
            right[above] = node
        up[node] = above
        up[parent] = node
        size[node] = size[parent]
        size[parent] = size[left[parent]] + size[right[parent]] + 1
