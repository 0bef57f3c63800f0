"""That the target makes every store of the source."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from midend.validate import terms as t
from midend.validate.nests import whole
from midend.validate.nests.facts import Facts
from midend.validate.nests.summary import Access, Loop
from midend.validate.nests.twins import Twin
from midend.validate.nests.whole import ZERO
from midend.validate.terms import Term


@dataclass
class Tile:
    """Twins of one access whose trips differ by constants: its lanes and copies in one block."""

    loops: tuple[Loop, ...]
    given: Term
    corner: tuple[Term, ...]
    # How far each lies from the corner, and its place.
    members: list[tuple[tuple[int, ...], int]]

    def span(self, dimension: int) -> tuple[int, int]:
        distances = [each[dimension] for each, _ in self.members]
        return min(distances), max(distances)

    def surrounds(self, distances: Sequence[Term]) -> Term:
        return t.all_of(*[whole.between(each, *self.span(index)) for index, each in enumerate(distances)])

    def holds(self, distances: Sequence[Term]) -> Term:
        points = {each for each, _ in self.members}
        spans = map(self.span, range(len(distances)))
        if len(points) == prod([high - low + 1 for low, high in spans]):
            return self.surrounds(distances)
        return t.any_of(*[is_at(distances, each) for each in points])


def is_at(terms: Sequence[Term], point: Sequence[int]) -> Term:
    return t.all_of(*[whole.equal(term, whole.number(each)) for term, each in zip(terms, point)])


def tiles_of(source: Access, twins: Sequence[Twin]) -> list[Tile]:
    tiles: dict[object, Tile] = {}
    for twin in twins:
        if twin.source is source:
            trips = [twin.trips[each] for each in source.trips]
            distances = tuple([whole.monomials(each).get((), 0) for each in trips])
            corner = tuple([t.add_constant(each, -distance) for each, distance in zip(trips, distances)])
            key = (twin.target.loops, twin.given, corner)
            tiles.setdefault(key, Tile(*key, [])).members.append((distances, twin.target.place))
    return list(tiles.values())


def is_covered(store: Access, twins: Sequence[Twin], facts: Facts) -> bool:
    earlier: dict[Term, Term] = {}
    ways = [_covers(each, store.trips, earlier) for each in tiles_of(store, twins)]
    return facts.proves(store.domain, t.any_of(*ways))


def _covers(tile: Tile, wanted: list[Term], earlier: dict[Term, Term]) -> Term:
    """That the tile makes the wanted trips of the source, on trips of its own that are guessed from them."""
    trips: dict[Term, Term] = {}
    for loop in tile.loops:
        for dimension, corner in enumerate(tile.corner):
            step = whole.value_of(whole.stride(corner, loop.trip) or ZERO)
            if step:
                start = whole.replaced(corner, {each.trip: ZERO for each in tile.loops} | trips)
                low, high = tile.span(dimension)
                gap = t.add_constant(t.subtract(wanted[dimension], start), -(low if step > 0 else high))
                trips[loop.trip] = whole.quotient(whole.scaled(gap, 1 if step > 0 else -1), abs(step))
                break
        else:
            # A remainder starts where the loop before it ended, which hides how the loops around it step.
            trips[loop.trip] = earlier.get(loop.trip, ZERO)
    earlier |= trips
    distances = [t.subtract(each, whole.replaced(corner, trips)) for each, corner in zip(wanted, tile.corner)]
    return t.all_of(whole.replaced(tile.given, trips), tile.holds(distances))
