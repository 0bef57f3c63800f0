"""All the dependences of a nest, for people and for users' passes."""

from __future__ import annotations

from typing import final

from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.ordering import describe, orders, shared_nodes
from midend.analysis.dependence.pairs import Pair, Pairs
from midend.analysis.dependence.subscripts import UNBOUNDED, Gaps
from midend.analysis.dependence.tree import STORE, Node

_DIRECTIONS = {"<": (1, UNBOUNDED), "=": (0, 0), ">": (-UNBOUNDED, -1)}


@final
class Dependence:
    """`sink` may touch what `source` has touched before, and one of them writes."""

    def __init__(self, pair: Pair, carrier: Node | None, gaps: Gaps, can_be_tested: bool) -> None:
        self.source = pair.first.model
        self.sink = pair.second.model
        self.carrier = None if carrier is None else carrier.loop
        # Whether a test in front of the nest can rule it out.
        self.can_be_tested = can_be_tested
        self.text = describe(pair, gaps, carrier) + (
            ", unless a run-time test rules it out" if can_be_tested else ""
        )
        # For each loop around both, from the outermost: how many trips later the sink is, and whether it is later.
        self.distances: list[int | None] = []
        self.directions: list[str] = []
        for node in shared_nodes(pair.first, pair.second):
            key = (node.trip, node.trip)
            signs = [sign for sign, gap in _DIRECTIONS.items() if gaps.get(key, gap) == gap]
            signs = [sign for sign in signs if not pair.is_impossible({**gaps, key: _DIRECTIONS[sign]})]
            self.directions.append("*" if len(signs) == len(_DIRECTIONS) else "".join(signs))
            self.distances.append(0 if signs == ["="] else pair.distance(node.trip, gaps))


def dependences(nest: Nest) -> list[Dependence]:
    """They are complete where the nest's subscripts neither wrap nor leave their rows."""
    pairs, found = Pairs(nest), []
    for first in nest.tree.accesses:
        for second in nest.tree.accesses:
            for carrier, gaps in orders(first, second) if STORE in (first.kind, second.kind) else []:
                pair = pairs.of(first, second)
                needs = pair.excluded_if(gaps)
                if needs is None or needs.overlap_tests():
                    found.append(Dependence(pair, carrier, gaps, needs is not None))
    return found
