"""That no two accesses which meet trade places, and that no store is made twice."""

from collections.abc import Sequence
from typing import Final

from midend.validate import terms as t
from midend.validate.nests import whole
from midend.validate.nests.coverage import Tile, is_at, tiles_of
from midend.validate.nests.facts import Facts
from midend.validate.nests.meeting import SECOND, Meetings
from midend.validate.nests.summary import Access, Loop, Summary
from midend.validate.nests.twins import Twin
from midend.validate.nests.whole import WIDTH, Trip
from midend.validate.terms import FALSE, TRUE, Term

_PLACE: Final = t.variable(Trip("place"), WIDTH)


def keeps_order(source: Summary, twins: Sequence[Twin], meetings: Meetings, facts: Facts) -> bool:
    tiles = {each: tiles_of(each, twins) for each in source.accesses}
    for store in source.stores:
        for other in source.accesses:
            if (other.stored is not None and other.place < store.place) or meetings.are_in_other_objects(
                store, other
            ):
                continue
            # Where little has changed, the order is kept whether they meet or not.
            is_plain = all(len(each.members) == 1 for each in tiles[store] + tiles[other])
            if is_plain and _is_kept(store, other, tiles, TRUE, facts):
                continue
            if not _is_kept(store, other, tiles, meetings.condition(store, other), facts):
                return False
    return True


def _is_kept(
    first: Access, second: Access, tiles: dict[Access, list[Tile]], meets: Term, facts: Facts
) -> bool:
    if meets is FALSE:
        return True
    goes_first = _precedes(first.loops, whole.number(first.place), second.loops, whole.number(second.place))
    goes_last = t.negate(t.any_of(goes_first, _is_same(first, second)))
    given = t.all_of(first.domain, whole.renamed(second.domain, SECOND), meets)
    later_place = whole.copy_of(_PLACE, SECOND)
    for mine in tiles[first]:
        faults = []
        for theirs in tiles[second]:
            is_early = _precedes(mine.loops, _PLACE, theirs.loops, later_place)
            is_one = t.all_of(_are_on_one_trip(mine.loops, theirs.loops), whole.equal(_PLACE, later_place))
            is_right = t.choose(is_early, goes_first, t.any_of(is_one, goes_last))
            faults.append(t.all_of(whole.renamed(_makes(theirs, second), SECOND), t.negate(is_right)))
        if not facts.proves(t.all_of(given, _makes(mine, first)), t.negate(t.any_of(*faults))):
            return False
    return True


def _makes(tile: Tile, access: Access) -> Term:
    """That the member of the tile at some place makes the access, on the trips of each."""
    distances = [t.subtract(each, corner) for each, corner in zip(access.trips, tile.corner)]
    places = [place for _, place in tile.members]
    members = [is_at([*distances, _PLACE], [*point, place]) for point, place in tile.members]
    # The bounds follow from the members, but spare the solver from trying each.
    bounds = t.all_of(tile.surrounds(distances), whole.between(_PLACE, min(places), max(places)))
    return t.all_of(tile.given, bounds, t.any_of(*members))


def _common(first: tuple[Loop, ...], second: tuple[Loop, ...]) -> list[tuple[Term, Term]]:
    return [(each.trip, whole.copy_of(each.trip, SECOND)) for each in first if each in second]


def _are_on_one_trip(first: tuple[Loop, ...], second: tuple[Loop, ...]) -> Term:
    return t.all_of(*[whole.equal(*each) for each in _common(first, second)])


def _is_same(first: Access, second: Access) -> Term:
    return _are_on_one_trip(first.loops, second.loops) if first is second else FALSE


def _precedes(first: tuple[Loop, ...], place: Term, second: tuple[Loop, ...], later_place: Term) -> Term:
    result = whole.less(place, later_place)
    for mine, theirs in reversed(_common(first, second)):
        result = t.any_of(whole.less(mine, theirs), t.all_of(whole.equal(mine, theirs), result))
    return result
