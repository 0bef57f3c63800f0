"""Immediate dominators of a graph whose nodes are numbers, by Georgiadis and Tarjan's Semi-NCA."""

from __future__ import annotations


def semi_nca(parents: list[int], starts: list[int], sources: list[int]) -> list[int]:
    """The immediate dominator of each node; that of the root, 0, is 0.

    Nodes are numbered in the preorder of a depth-first search, whose tree is `parents`. The predecessors of
    node i are `sources[starts[i] : starts[i + 1]]`; its parent may be left out.
    """
    count = len(parents)
    semi = list(range(count))
    # For the nodes done so far: a shortcut up the search tree, and the least semi-dominator that it skips.
    ancestor = parents.copy()
    least = semi.copy()
    path: list[int] = []
    for node in range(count - 1, 0, -1):
        best = parents[node]
        for position in range(starts[node], starts[node + 1]):
            source = sources[position]
            if source > node:
                while ancestor[source] > node:
                    path.append(source)
                    source = ancestor[source]
                while path:
                    below = path.pop()
                    if least[source] < least[below]:
                        least[below] = least[source]
                    ancestor[below] = ancestor[source]
                    source = below
                source = least[source]
            if source < best:
                best = source
        semi[node] = least[node] = best
    immediate = parents.copy()
    for node in range(1, count):
        candidate = immediate[node]
        while candidate > semi[node]:
            candidate = immediate[candidate]
        immediate[node] = candidate
    return immediate


def depth_first(successors: list[list[int]]) -> tuple[list[int], list[int], list[int]]:
    """From node 0: the preorder, the position in it of each one's parent, and the postorder."""
    numbers = [-1] * len(successors)
    numbers[0] = 0
    preorder = [0]
    parents = [0]
    postorder: list[int] = []
    path = [0]
    positions = [0]
    while path:
        node = path[-1]
        position = positions[-1]
        if position == len(successors[node]):
            postorder.append(path.pop())
            positions.pop()
            continue
        positions[-1] = position + 1
        successor = successors[node][position]
        if numbers[successor] < 0:
            numbers[successor] = len(preorder)
            preorder.append(successor)
            parents.append(numbers[node])
            path.append(successor)
            positions.append(0)
    return preorder, parents, postorder


def outermost_dominators(predecessors: list[list[int]]) -> list[int]:
    """For each node, the child of the root, 0, that dominates it; 0 for a node that is not reached."""
    successors: list[list[int]] = [[] for _ in predecessors]
    for node in range(len(predecessors)):
        for source in predecessors[node]:
            successors[source].append(node)
    preorder, parents, _ = depth_first(successors)
    numbers = [-1] * len(predecessors)
    for number in range(len(preorder)):
        numbers[preorder[number]] = number
    starts = [0]
    sources: list[int] = []
    for node in preorder:
        for source in predecessors[node]:
            if numbers[source] >= 0:
                sources.append(numbers[source])
        starts.append(len(sources))
    immediate = semi_nca(parents, starts, sources)
    outermost = [0] * len(predecessors)
    for number in range(1, len(preorder)):
        above = immediate[number]
        outermost[preorder[number]] = outermost[preorder[above]] if above else preorder[number]
    return outermost
