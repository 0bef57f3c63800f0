"""Predicts the cycles that a nest waits for its caches.

What one trip of a loop touches is still there for the next trip, if it fits; otherwise each trip fetches it anew.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.tree import STORE, Node, Step, Tree, path_to
from midend.passes.vector.planning.estimates import SIDE, size_of
from midend.target.description import Core

# The lanes and the copies of the loops that have any.
Widths = dict[Node, tuple[int, int]]
# For each cache: the cycles that a missing line takes in a long run of them, and those that starting a run adds.
_LINE: Final = (1.0, 2.5)
_RUN: Final = (2.0, 12.0)
_USABLE: Final = 0.7


@final
class _Stream:
    """Accesses that differ by a constant."""

    def __init__(self, access: Step) -> None:
        self.size = access.size
        self.is_written = False
        self.path = [node for node in path_to(access) if not node.tile]
        self.all_around = path_to(access)
        self.strides: list[tuple[int, Node]] = []
        for node in self.path:
            stride = abs(size_of(access.form.coefficient(node.trip)))
            if access.operands[0].varies & node.trip.mask and access.form.terms:
                stride = SIDE * access.size  # It is in another row of a table.
            if stride:
                self.strides.append((stride, node))
        self.strides.sort(key=lambda each: each[0])


@final
class Traffic:
    def __init__(self, tree: Tree, core: Core, trips: dict[Node, int]) -> None:
        self._line = core.cache_line
        self._sizes = (core.first_cache, core.second_cache)
        self._trips = trips
        self._widths: Widths = {}
        streams: dict[object, _Stream] = {}
        for access in tree.accesses:
            key = (access.operands[0], access.form.offset(-access.form.constant).key(), access.parent)
            stream = streams.setdefault(key, _Stream(access))
            stream.is_written |= access.kind == STORE
        self._inside = {
            node: [each for each in streams.values() if node in each.all_around] for node in tree.nodes
        }

    def cycles(self, roots: list[Node], widths: Widths) -> float:
        self._widths = widths
        return sum([self._misses(root, level) for root in roots for level in range(len(self._sizes))])

    def _width(self, node: Node) -> int:
        lanes, copies = self._widths.get(node, (1, 1))
        return node.tile or min(lanes * copies, self._trips[node])

    def _extent(self, stream: _Stream, whole: list[Node]) -> tuple[float, float]:
        """The separate runs and the lines of each, over all trips of some loops and one group of the others'."""
        span, runs = stream.size, 1.0
        for stride, node in stream.strides:
            count = self._trips[node] if node in whole else self._width(node)
            for tiles in whole:
                if tiles.tile and tiles.trip is node.trip:
                    count = self._trips[tiles]
            if stride <= max(span, self._line):
                span += stride * (count - 1)
            else:
                runs *= count
        return runs, 1 + (span - stream.size) / self._line

    def _price(self, stream: _Stream, whole: list[Node], level: int) -> float:
        runs, lines = self._extent(stream, whole)
        # Only the innermost loop's walk is seen coming.
        walked = self._extent(stream, stream.path[-1:])[1]
        return runs * lines * (_LINE[level] + _RUN[level] / walked) * (1.5 if stream.is_written else 1.0)

    def _misses(self, node: Node, level: int) -> float:
        streams = self._inside[node]
        held = 0.0
        for stream in streams:
            runs, lines = self._extent(stream, stream.all_around[stream.all_around.index(node) + 1 :])
            held += runs * lines * self._line
        if held <= _USABLE * self._sizes[level] or not node.children():
            return sum(
                [self._price(each, each.all_around[each.all_around.index(node) :], level) for each in streams]
            )
        own = sum([self._price(stream, [], level) for stream in streams if stream.all_around[-1] is node])
        inner = sum([self._misses(child, level) for child in node.children()])
        return (own + inner) * max(1.0, self._trips[node] / self._width(node))
