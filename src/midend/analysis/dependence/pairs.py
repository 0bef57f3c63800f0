"""Whether two accesses of a nest may touch the same bytes at given distances, and what would rule that out."""

from __future__ import annotations

from typing import final

from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.conditions import Apart, Conditions, Outside
from midend.analysis.dependence.polynomials import TRIP, Symbol
from midend.analysis.dependence.subscripts import UNBOUNDED, Equations, Gaps, equations_for
from midend.analysis.dependence.tree import LOAD, OUTER, STORE, Step, path_to
from midend.analysis.memory.alias import AROUND, NO_ALIAS, AliasAnalysis, Location
from midend.ir.instructions import MemoryAccess


@final
class Pairs:
    """The pairs of one nest. Their answers serve all trees that are made from its own."""

    def __init__(self, nest: Nest) -> None:
        self.nest = nest
        self.aliases = AliasAnalysis(nest.function)
        self._pairs: dict[tuple[Step, Step], Pair] = {}
        self._locations: dict[Step, Location] = {}

    def of(self, first: Step, second: Step) -> Pair:
        key = (first.origin, second.origin)
        pair = self._pairs.get(key)
        if pair is None:
            pair = self._pairs[key] = Pair(self, first.origin, second.origin)
        return pair

    def are_in_other_objects(self, first: Step, second: Step) -> bool:
        """Whether the second cannot touch what the first has."""
        earlier = self._location(first).untyped() if first.kind == LOAD else self._location(first)
        return self.aliases.alias(earlier, self._location(second), self.nest.roots[0].header) == NO_ALIAS

    def _location(self, access: Step) -> Location:
        location = self._locations.get(access)
        if location is None:
            model = access.model
            assert isinstance(model, MemoryAccess)
            location = self._locations[access] = Location(model.pointer, AROUND, model)
            if len(self.nest.roots) > 1:
                location.scopes = location.noalias = None  # They may be declared between the loops.
        return location

    def can_be_scanned(self, anchor: Step) -> bool:
        """Whether an anchor is read from a table of rows, which a loop in front of the nest could go through."""
        trips = anchor.form.symbols(TRIP)
        if anchor.kind != LOAD or anchor.operands[0].kind != OUTER or len(trips) != 1:
            return False
        last = trips[0].last
        if last is None or last.symbols(TRIP) or anchor.guard is not None or not self.nest.finishes:
            return False
        for node in path_to(anchor):
            if node.guard is not None or node.trip.last is None:
                return False
        stores = [access for access in self.nest.tree.accesses if access.kind == STORE]
        return all(self.are_in_other_objects(store, anchor) for store in stores)


@final
class Pair:
    """Gaps say how many trips the second access is ahead of the first."""

    def __init__(self, pairs: Pairs, first: Step, second: Step) -> None:
        self._pairs = pairs
        # That of the nest's outermost loop.
        self.depth = pairs.nest.roots[0].depth
        self.first = first
        self.second = second
        self.is_independent = pairs.are_in_other_objects(first, second)
        self.has_one_anchor = first.operands[0] is second.operands[0]
        self.systems: list[Equations] = []
        if self.has_one_anchor and not self.is_independent:
            for splits_constants in (False, True):
                equations = equations_for(first, second, splits_constants)
                if equations is not None:
                    self.systems.append(equations)
        self._answers: dict[object, Conditions | None] = {}

    def excluded_if(self, gaps: Gaps) -> Conditions | None:
        """Conditions, maybe none, under which the two do not meet at these gaps; None if there are no such."""
        key = frozenset(gaps.items())
        if key not in self._answers:
            self._answers[key] = self._answer(gaps)
        return self._answers[key]

    def _answer(self, gaps: Gaps) -> Conditions | None:
        if self.is_independent:
            return Conditions()
        if self._has_same_anchor_at(gaps):
            for equations in self.systems:
                if not equations.admit(gaps):
                    return equations.conditions
        if self.first is self.second or any(equations.is_exact for equations in self.systems):
            return None
        return self._window(gaps) or self.apart()

    def _has_same_anchor_at(self, gaps: Gaps) -> bool:
        anchor = self.first.operands[0]
        level = 0
        for (mine, theirs), gap in gaps.items():
            if mine is theirs and gap == (0, 0):
                level |= mine.mask
        # A loaded anchor may be changed by the nest, on any trip of the loops around its load.
        home = anchor.parent
        return self.has_one_anchor and (home is None or home.enclosing & ~level == 0)

    def _window(self, gaps: Gaps) -> Conditions | None:
        """In one loop, two accesses with one stride meet at these gaps only if they start at certain distances."""
        first, second = self.first, self.second
        trips = first.form.symbols(TRIP)
        if len(trips) != 1 or first.operands[0].kind != OUTER or second.operands[0].kind != OUTER:
            return None
        trip = trips[0]
        low, high = gaps.get((trip, trip), (-UNBOUNDED, UNBOUNDED))
        stride, offset = first.form.coefficient(trip), second.form.minus(first.form)
        if low == -UNBOUNDED or high == UNBOUNDED or not stride.is_constant or offset.symbols(TRIP):
            return None
        if self.has_one_anchor and offset.is_constant:
            return None
        ends = [-stride.constant * low, -stride.constant * high]
        needs = Conditions()
        needs.add(
            Outside(
                first.operands[0],
                second.operands[0],
                offset,
                min(ends) - second.size + 1,
                max(ends) + first.size - 1,
            )
        )
        return needs

    def apart(self) -> Conditions | None:
        """The condition that all the bytes that one touches lie apart from all those of the other."""
        for access in (self.first, self.second):
            if access.operands[0].kind != OUTER and not self._pairs.can_be_scanned(access.operands[0]):
                return None
        needs = Conditions()
        mine, theirs = needs.extent(self.first), needs.extent(self.second)
        if mine is None or theirs is None or mine.family() == theirs.family():
            return None
        if (
            self.has_one_anchor
            and mine.start.minus(theirs.start).is_constant
            and not mine.end.minus(theirs.end).terms
        ):
            return None
        needs.add(Apart(mine, theirs))
        return needs

    def distance(self, trip: Symbol, gaps: Gaps) -> int | None:
        """By how many trips of a loop the second is ahead whenever they meet at these gaps, if that is fixed."""
        stride, offset = self.first.form.coefficient(trip), self.first.form.minus(self.second.form)
        for monomial, each in stride.terms.items():
            guess = round(offset.terms.get(monomial, 0) / each)
            others = [(-UNBOUNDED, guess - 1), (guess + 1, UNBOUNDED)]
            if all(self.is_impossible({**gaps, (trip, trip): other}) for other in others):
                return guess
        return None

    def is_impossible(self, gaps: Gaps) -> bool:
        return self._has_same_anchor_at(gaps) and any(not each.admit(gaps) for each in self.systems)
