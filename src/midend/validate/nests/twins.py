"""Pairs each access of the target with the trip of the source that it makes.

The trips are guessed from the addresses. A guess counts only once the addresses are the same polynomial, and the
stored values are the same operations on loads that are paired in turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from midend.support.monomials import quotient
from midend.validate import terms as t
from midend.validate.contracts import UNCONSTRAINED, metadata_constraints
from midend.validate.nests import whole
from midend.validate.nests.arithmetic import Number
from midend.validate.nests.facts import Facts
from midend.validate.nests.summary import Access, Carried, Choice, Final, Fixed, Node, Operation, Summary
from midend.validate.nests.values import FREEZE
from midend.validate.nests.whole import ZERO, Range
from midend.validate.setting import Setting
from midend.validate.terms import TRUE, Term

# For each trip of the source, a term in the target's trips.
Trips = dict[Term, Term]
_Question = tuple[Node, Node, Term, tuple[tuple[Term, Term], ...]]


@dataclass(eq=False)
class Twin:
    """Where `given` holds, the target's access stands for the source's on these trips."""

    source: Access
    target: Access
    trips: Trips
    given: Term


class _Mismatch(Exception):
    pass


def offset_of(access: Access, facts: Facts, given: Term = TRUE) -> Term:
    return facts.plain(access.pointer.offset, t.all_of(access.domain, given))


class Pairing:
    def __init__(self, setting: Setting, source: Summary, target: Summary, facts: Facts) -> None:
        self._setting = setting
        self._source, self._target = source, target
        self._facts = facts
        self._stores_of: dict[Node | None, list[Access]] = {}
        for store in target.stores:
            if isinstance(store.stored, Operation):
                self._stores_of.setdefault(store.stored, []).append(store)
        self.twins: list[Twin] = []
        # What is left to prove, by the condition under which it must hold.
        self._debts: dict[Term, list[Term]] = {}

    def succeeds(self) -> bool:
        facts = self._facts
        for store in self._target.stores:
            if not any(self._pair_stores(each, store) for each in self._source.stores):
                if not facts.excludes(store.domain):
                    return False
        if not all(self._try(*each, TRUE, {}) for each in zip(self._source.result, self._target.result)):
            return False
        first = {each.target: each for each in reversed(self.twins)}
        for access in self._target.accesses:
            if access in first:
                self._owe_safety(first[access])
            elif not facts.excludes(access.domain):
                return False
        for twin in self.twins:
            self._debts.setdefault(twin.given, []).append(whole.replaced(twin.source.domain, twin.trips))
        return all(facts.proves(given, t.all_of(*goals)) for given, goals in self._debts.items())

    def _owe_safety(self, twin: Twin) -> None:
        """Whenever the target makes the access, the source makes it too. That settles bounds and alignment."""
        source, target = twin.source, twin.target
        # A load that a loop shares is made for its first trip, if for any.
        others = {each: ZERO for value in twin.trips.values() for each in whole.trips_in(value)}
        others = {each: ZERO for each in others if each not in target.trips}
        trips = {trip: whole.replaced(value, others) for trip, value in twin.trips.items()}
        debts = self._debts.setdefault(target.domain, [])
        debts.append(whole.replaced(source.domain, trips))
        if metadata_constraints(target.instruction).is_defined:
            # What it reads matters even where the value is not used.
            self.twins.append(Twin(source, target, trips, target.domain))
        if target.pointer.needs is not TRUE:
            granted, owed = (
                self._facts.plain(each, target.domain)
                for each in (whole.replaced(source.pointer.needs, trips), target.pointer.needs)
            )
            rest = [each for each in t.conjuncts(owed) if each not in t.conjuncts(granted)]
            debts.append(t.implies(granted, t.all_of(*rest)))

    def _offsets(self, source: Access, target: Access) -> tuple[Term, Term]:
        return offset_of(source, self._facts, source.pointer.needs), offset_of(target, self._facts)

    def _is_alike(self, source: Access, target: Access) -> bool:
        mine, theirs = source.instruction, target.instruction
        return (
            source.pointer.base == target.pointer.base
            and source.type.text == target.type.text
            and (mine is theirs or self._claims_no_more(source, target))
        )

    def _claims_no_more(self, source: Access, target: Access) -> bool:
        mine, theirs = source.instruction, target.instruction
        return (
            (target.lane > 0 or theirs.alignment <= _alignment_of(source))
            and metadata_constraints(theirs) in (UNCONSTRAINED, metadata_constraints(mine))
            and not self._setting.claims.excess(self._setting.target, theirs, mine)
        )

    def _pair_stores(self, source: Access, target: Access) -> bool:
        if not self._is_alike(source, target):
            return False
        assert source.stored is not None and target.stored is not None
        trips: Trips = {}
        for mine, theirs in ((source, target), *_facing_loads(source.stored, target.stored)):
            if len(trips) < len(source.trips):
                _solve(*self._offsets(mine, theirs), source.trips, trips)
        if len(trips) < len(source.trips) and len(source.loops) == len(target.loops):
            trips = dict(zip(source.trips, target.trips)) | trips
        return len(trips) == len(source.trips) and self._try(source, target, target.domain, trips)

    def _try(self, source: Node, target: Node, given: Term, trips: Trips) -> bool:
        """Record the twins and debts under which the target's value refines the source's, if there are such."""
        pending: list[_Question] = [(source, target, given, tuple(trips.items()))]
        # A question that comes round again does so for an earlier trip, so it is the hypothesis of an induction.
        seen = set(pending)
        twins: list[Twin] = []
        debts: list[tuple[Term, Term]] = []
        try:
            for mine, theirs, given, items in pending:
                for *pair, trips in self._reduce(mine, theirs, given, dict(items), twins, debts):
                    question: _Question = (*pair, tuple(trips.items()))  # type: ignore[assignment]
                    if question not in seen:
                        seen.add(question)
                        pending.append(question)
        except _Mismatch:
            return False
        self.twins += twins
        for given, goal in debts:
            self._debts.setdefault(given, []).append(goal)
        return True

    def _reduce(
        self,
        source: Node,
        target: Node,
        given: Term,
        trips: Trips,
        twins: list[Twin],
        debts: list[tuple[Term, Term]],
    ) -> Iterator[tuple[Node, Node, Term, Trips]]:
        if isinstance(source, Choice):
            for arm, where in self._arms(source, _at(source.condition, trips), given):
                yield arm, target, where, trips
        elif isinstance(target, Choice):
            for arm, where in self._arms(target, target.condition, given):
                yield source, arm, where, trips
        elif isinstance(source, Access) and (load := self._read_back(source, target, given, trips)):
            yield source, load, given, trips
        elif isinstance(target, Operation) and target.key == FREEZE:
            yield source, target.operands[0], given, trips
        elif isinstance(source, Operation) and isinstance(target, Operation):
            _require(source.key == target.key and not target.flags & ~source.flags)
            for mine, theirs in zip(source.operands, target.operands):
                yield mine, theirs, given, trips
        elif isinstance(source, Access) and isinstance(target, Access):
            mine_at, theirs_at = self._offsets(source, target)
            _require(self._is_alike(source, target) and _at(mine_at, trips) is theirs_at)
            twins.append(Twin(source, target, {each: _at(each, trips) for each in source.trips}, given))
            if source.stored is not None and target.stored is not None:
                yield source.stored, target.stored, given, trips
        elif isinstance(source, Final) and isinstance(target, Final):
            trip = target.loop.trip
            _require(not any(trip in whole.trips_in(each) for each in (given, *trips.values())))
            debts.append((given, whole.equal(_at(source.loop.last, trips), target.loop.last)))
            yield (
                source.value,
                target.value,
                t.all_of(given, target.loop.runs),
                trips | {source.loop.trip: trip},
            )
        elif isinstance(source, Carried) and isinstance(target, Carried):
            given, trips = _for_all_trips(source, target, given, trips)
            yield source.first, target.first, given, trips
            yield source.following, target.following, given, trips
        elif isinstance(source, Number) and isinstance(target, Number):
            gap = whole.wrapped(t.subtract(_at(source.bits, trips), target.bits), Range(source.width, True))
            _require(source.base == target.base and (gap is ZERO or not gap.is_constant))
            granted = _at(source.needs, trips)
            debts.append((t.all_of(given, granted), t.all_of(target.needs, t.is_zero(gap))))
        else:
            _require(isinstance(source, Fixed) and source == target and source.key is not None)

    def _read_back(self, source: Access, value: Node, given: Term, trips: Trips) -> Access | None:
        """A value that the target stores is what a load right after that store would read."""
        for store in self._stores_of.get(value, ()) if source.stored is None else ():
            is_made = set(t.conjuncts(store.domain)) <= set(t.conjuncts(given))
            if is_made and store.pointer.base == source.pointer.base:
                mine, theirs = self._offsets(source, store)
                if _at(mine, trips) is theirs:
                    return replace(store, instruction=source.instruction, place=store.place + 1, stored=None)
        return None

    def _arms(self, choice: Choice, condition: Term, given: Term) -> Iterator[tuple[Node, Term]]:
        if self._facts.proves(given, condition):
            yield choice.then, given
        elif self._facts.proves(given, t.negate(condition)):
            yield choice.otherwise, given
        else:
            yield choice.then, t.all_of(given, condition)
            yield choice.otherwise, t.all_of(given, t.negate(condition))


def _require(holds: bool) -> None:
    if not holds:
        raise _Mismatch


def _at(term: Term, trips: Trips) -> Term:
    _require(whole.trips_in(term) <= trips.keys())
    return whole.replaced(term, trips)


def _alignment_of(access: Access) -> int:
    bits = access.instruction.alignment | access.lane * access.size
    return bits & -bits


def _for_all_trips(source: Carried, target: Carried, given: Term, trips: Trips) -> tuple[Term, Trips]:
    """A carried value rests on earlier trips, so what is known of the present one is dropped."""
    around = {each.trip for each in target.loop.outer}
    outer = {each.trip: _at(each.trip, trips) for each in source.loop.outer}

    fixed = around.union(*map(whole.trips_in, outer.values()))
    _require(_at(source.loop.trip, trips) is target.loop.trip and fixed == around)
    kept = [each for each in t.conjuncts(given) if whole.trips_in(each) <= around]
    return t.all_of(*kept, target.loop.runs), outer | {source.loop.trip: target.loop.trip}


def _facing_loads(source: Node, target: Node) -> Iterator[tuple[Access, Access]]:
    pending = [(source, target)]
    seen = set(pending)
    for mine, theirs in pending:
        if isinstance(mine, Access) and isinstance(theirs, Access):
            yield mine, theirs
        elif isinstance(mine, Operation) and isinstance(theirs, Operation):
            fresh = [each for each in zip(mine.operands, theirs.operands) if each not in seen]
            seen.update(fresh)
            pending += fresh


def _solve(source: Term, target: Term, wanted: list[Term], trips: Trips) -> None:
    """Add a guess for each trip that moves the source's offset, by long division from the largest stride down."""
    strides = {each: whole.stride(source, each) or ZERO for each in wanted if each not in trips}
    strides = {trip: each for trip, each in strides.items() if each is not ZERO and not whole.trips_in(each)}
    if not whole.trips_in(source) <= strides.keys() | trips.keys():
        return
    rest = t.subtract(target, whole.replaced(source, trips | dict.fromkeys(strides, ZERO)))
    leads = {trip: max(whole.monomials(each).items(), key=_size) for trip, each in strides.items()}
    for trip in sorted(strides, key=lambda each: _size(leads[each]), reverse=True):
        factors, scale = leads[trip]
        parts = [(quotient(own, factors), each) for own, each in whole.monomials(rest).items()]
        # Rounds towards zero, so that a small step back is left to a smaller stride.
        share = {
            own: abs(each) // abs(scale) * (-1 if each * scale < 0 else 1)
            for own, each in parts
            if own is not None
        }
        trips[trip] = whole.from_monomials(share)
        rest = t.subtract(rest, whole.product(trips[trip], strides[trip]))


def _size(monomial: tuple[tuple[Term, ...], int]) -> tuple[int, int]:
    return len(monomial[0]), abs(monomial[1])
