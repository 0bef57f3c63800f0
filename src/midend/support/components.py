"""Strongly connected components, by Tarjan's algorithm with an explicit stack."""

from __future__ import annotations


def strong_components(successors: list[list[int]]) -> list[list[int]]:
    """The components of a graph on the numbers from 0, each after all that it leads to."""
    count = len(successors)
    # 0 for a node not yet met, and above every order for one whose component is complete.
    order = [0] * count
    lowest = [0] * count
    taken = [0] * count
    clock = 0
    open_nodes: list[int] = []
    components: list[list[int]] = []
    for root in range(count):
        path = [] if order[root] else [root]
        while path:
            node = path[-1]
            if order[node] == 0:
                clock += 1
                order[node] = clock
                lowest[node] = clock
                open_nodes.append(node)
            if taken[node] < len(successors[node]):
                target = successors[node][taken[node]]
                taken[node] += 1
                if order[target] == 0:
                    path.append(target)
                else:
                    lowest[node] = min(lowest[node], order[target])
                continue
            path.pop()
            if path:
                lowest[path[-1]] = min(lowest[path[-1]], lowest[node])
            if lowest[node] == order[node]:
                component: list[int] = []
                while order[node] <= count:
                    component.append(open_nodes.pop())
                    order[component[-1]] = count + 1
                components.append(component)
    return components
