"""What a planner assumes of the sizes that it cannot know."""

from __future__ import annotations

from typing import Final

from midend.analysis.dependence.polynomials import ZERO, Polynomial, trip_mask
from midend.analysis.dependence.tree import Node, Tree, path_to
from midend.edit.loops.nests.plan import known_trips

# Large enough for a table of such rows to overflow the caches, and small enough for a loop's start and end to count.
SIDE: Final = 400
_WINDOW: Final = 12
_WORD: Final = 4


def size_of(polynomial: Polynomial) -> int:
    total = 0
    for monomial, coefficient in polynomial.terms.items():
        for symbol in monomial:
            coefficient *= max(min(SIDE, symbol.high), symbol.low)
        total += coefficient
    return total


def likely_trips(tree: Tree, node: Node) -> int:
    if node.trip.last is None:
        # Lanes wait for the slowest.
        return 3 * _WINDOW if node.diverges else 2 * _WINDOW
    if known_trips(node):
        return known_trips(node)
    for outer in path_to(node):
        if outer.trip is node.trip:
            return outer.tile
    trips = _WINDOW if _slides(tree, node) else SIDE // 2 if trip_mask(node.trip.last) else SIDE
    if len(tree.nodes) == 1 and not tree.stops:
        # A buffer of text, pixels or samples has as many bytes as an array of words, and so more elements.
        trips = trips * _WORD // min(_WORD, max([access.size for access in tree.accesses], default=_WORD))
    return max(1, min(trips, node.trip.high + 1))


def _slides(tree: Tree, node: Node) -> bool:
    """Whether it is like the loop over a filter's taps, which walks along what an outer loop walks along."""
    for access in tree.accesses:
        stride = access.form.coefficient(node.trip)
        for outer in path_to(access) if stride.terms else []:
            other = access.form.coefficient(outer.trip)
            if (
                outer.trip.number < node.trip.number
                and not trip_mask(node.trip.last or ZERO) & outer.trip.mask
            ):
                if not stride.minus(other).terms or not stride.plus(other).terms:
                    return True
    return False
