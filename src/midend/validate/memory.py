"""Memory, as the history of what was written to it. A byte is named by its object and its address.

A load walks back over the writes that plainly miss it. If it finds its value, that is its result; otherwise the
result is a `Defined` function of the memory where it stopped, so equal loads of the two sides are one term and
reach the solver as bytes only when a question needs that.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Final, NamedTuple

from midend.semantics.type_tags import are_apart
from midend.validate import terms as t
from midend.validate.lanes import ANYTHING, NO_OWNER, OWNER_WIDTH, SHAPE_WIDTH, Lane, merge_lane, refines
from midend.validate.objects import OUTSIDE, reach, unknown_owner, without_guesses
from midend.validate.terms import BOOLEAN, FALSE, TRUE, Term
from midend.validate.undef import Renaming, Shapes, derive

# Where a memory may hold undef.
NOWHERE: Final = 0
IN_LOCALS: Final = 1
EVERYWHERE: Final = 2


class Area(NamedTuple):
    """Some bytes. With no address they are a whole object, and with no owner anything."""

    owner: Term | None
    address: Term | None = None
    length: Term | None = None
    tag: int = 0

    def contains(self, owner: Term, address: Term) -> Term:
        if self.owner is None:
            return TRUE
        if self.address is None or self.length is None:
            return t.equal(owner, self.owner)
        return t.all_of(t.equal(owner, self.owner), t.less(t.subtract(address, self.address), self.length))

    def offset_of(self, other: "Area") -> int | None:
        """The constant distance from this area's start to that of another in the same object."""
        if self.owner is not other.owner or self.address is None or other.address is None:
            return None
        distance = t.subtract(other.address, self.address)
        return int(distance.data) if distance.is_constant else None

    def misses(self, other: "Area") -> bool:
        if are_apart(self.tag, other.tag):
            return True
        if self.owner is None or other.owner is None:
            return False
        if self.owner is not other.owner:
            return t.equal(self.owner, other.owner) is FALSE
        offset = self.offset_of(other)
        if offset is None or self.length is None or other.length is None:
            return False
        known = self.length.is_constant and other.length.is_constant
        return known and bool(self.length.data <= offset <= (1 << self.length.width) - other.length.data)

    def covers(self, other: "Area") -> bool:
        if self.address is None or self.length is None:
            return self.owner is other.owner
        offset = self.offset_of(other)
        if (
            offset is None
            or other.length is None
            or not (self.length.is_constant and other.length.is_constant)
        ):
            return False
        return bool(offset + other.length.data <= self.length.data)


def area_at(pointer: Lane, length: int | Term, tag: int = 0) -> Area:
    size = t.constant(length, pointer.bits.width) if isinstance(length, int) else length
    return Area(pointer.provenance, pointer.bits, size, tag)


class Memory:
    """`undef` says where it may hold undef, and `reach` what its pointers may point to.

    `has_numbers` says that some bytes may have been stored as numbers. What arbitrary memory holds never counts as
    that: its bytes may have any provenance, which covers whatever a number would be given.
    """

    def __init__(self, undef: int, reach: int, parents: tuple["Memory", ...] = ()) -> None:
        self.undef: int = max([undef, *[parent.undef for parent in parents]])
        self.reach: int = max([reach, *[parent.reach for parent in parents]])
        self.has_numbers: bool = any(parent.has_numbers for parent in parents)
        self.parents = parents


class Arbitrary(Memory):
    def __init__(self, name: Hashable, undef: int, reach: int) -> None:
        super().__init__(undef, reach)
        self.name = name


class Table(Memory):
    """The bytes of a constant global, which starts at `base`. None stands for undef."""

    def __init__(self, base: Term, contents: Sequence[Lane | None]) -> None:
        super().__init__(EVERYWHERE if None in contents else NOWHERE, OUTSIDE)
        self.base = base
        self.contents = [each and _stored(each) for each in contents]
        self.has_numbers = True


class Merged(Memory):
    def __init__(self, condition: Term, then: Memory, otherwise: Memory) -> None:
        super().__init__(NOWHERE, OUTSIDE, (then, otherwise))
        self.condition = condition


class Changed(Memory):
    """An earlier memory with some areas replaced."""

    def __init__(self, previous: Memory, areas: tuple[Area, ...], undef: int, pointers: int) -> None:
        local = all(area.owner and area.owner.is_constant and reach(area.owner) > OUTSIDE for area in areas)
        super().__init__(min(undef, IN_LOCALS) if local else undef, pointers, (previous,))
        self.previous = previous
        self.areas = areas


class Written(Changed):
    """The area holds a lane of its size, or if `repeats`, copies of a byte. None stands for undef."""

    def __init__(self, previous: Memory, area: Area, lane: Lane | None, repeats: bool) -> None:
        undef = NOWHERE if lane is not None and lane.varies is FALSE else EVERYWHERE
        super().__init__(previous, (area,), undef, OUTSIDE if lane is None else reach(lane.provenance))
        self.lane = lane and _stored(lane)
        self.has_numbers |= self.lane is not None and self.lane.is_number is not FALSE
        self.repeats = repeats


class Copied(Changed):
    """The areas hold the bytes of another memory: those from `start` on, or else those at the same places."""

    def __init__(self, previous: Memory, areas: tuple[Area, ...], origin: Memory, start: Lane | None) -> None:
        outside = start is not None and reach(start.provenance) == OUTSIDE
        undef = NOWHERE if origin.undef == IN_LOCALS and outside else origin.undef
        super().__init__(previous, areas, EVERYWHERE if undef and start else undef, origin.reach)
        self.has_numbers |= origin.has_numbers
        self.origin = origin
        self.start = start

    def place_in_origin(self, owner: Term, address: Term) -> tuple[Term, Term]:
        first = self.areas[0].address
        if self.start is None or first is None:
            return owner, address
        return self.start.provenance, t.add(self.start.bits, t.subtract(address, first))


def _stored(lane: Lane) -> Lane:
    return lane._replace(is_number=TRUE) if lane.owner is None else lane


arbitrary = cache(Arbitrary)
written = cache(Written)
copied = cache(Copied)
_merged = cache(Merged)


def merged(condition: Term, then: Memory, otherwise: Memory) -> Memory:
    if then is otherwise or condition.is_constant:
        return otherwise if condition is FALSE else then
    return _merged(condition, then, otherwise)


def name_of(memory: Memory) -> Term:
    """A term that is equal for equal memories."""
    if isinstance(memory, Merged):
        return _name_of_merged(memory)
    return t.variable(memory, SHAPE_WIDTH)


@cache
def _name_of_merged(memory: Merged) -> Term:
    return t.choose(memory.condition, *map(name_of, memory.parents))


@dataclass(frozen=True)
class _Read(t.Defined):
    reader: "Reader"
    memory: Memory
    size: int
    field: str

    def unfold(self, *arguments: Term) -> Term:
        lane = self.reader.bytewise(self.memory, arguments[0], arguments[1], self.size)
        if self.field == "owner":
            return t.truncate(lane.provenance, self.memory.reach)
        fields = {"bits": lane.bits, "poison": lane.poison, "varies": lane.varies, "number": lane.is_number}
        return fields.get(self.field) or lane.full_shape


def is_loaded(term: Term) -> bool:
    return isinstance(term.data, _Read) and term.data.field == "bits"


class Reader:
    """Reads memories. With `whole_copies`, arbitrary memory holds no poison."""

    def __init__(self, choices: Shapes, big_endian: bool, whole_copies: bool) -> None:
        self._choices = choices
        self._big_endian = big_endian
        self.whole_copies = whole_copies
        self._loads: dict[tuple[Memory, Area], Lane] = {}
        self._bytes: dict[tuple[Memory, Term, Term], Lane] = {}

    def load(self, memory: Memory, area: Area) -> Lane:
        """The bytes of an area of constant length, as one lane with an owner."""
        while isinstance(memory, Changed) and all(each.misses(area) for each in memory.areas):
            memory = memory.previous
        found = self._loads.get((memory, area))
        if found is None:
            found = self._loads[memory, area] = self._load(memory, area)
        return found

    def _load(self, memory: Memory, area: Area) -> Lane:
        owner, address, length, _ = area
        assert owner is not None and address is not None and length is not None
        size = length.data
        if isinstance(memory, Merged):
            return merge_lane(memory.condition, *[self.load(parent, area) for parent in memory.parents])
        if isinstance(memory, Copied) and any(
            each.owner is None or each.covers(area) for each in memory.areas
        ):
            return self.load(memory.origin, Area(*memory.place_in_origin(owner, address), length))
        if isinstance(memory, Written) and memory.areas[0].covers(area):
            if memory.lane is None:
                return self._choices.undef(8 * size, True, "uninitialized")
            if memory.repeats:
                return self._join([memory.lane] * size)
            return self.part(memory.lane, memory.areas[0].offset_of(area) or 0, size)
        if size > 1 and isinstance(memory, Changed) and memory.areas[0].offset_of(area) is not None:
            one = t.constant(1, length.width)
            return self._join(
                [self.load(memory, Area(owner, t.add_constant(address, i), one)) for i in range(size)]
            )
        constant = isinstance(memory, Table) and t.subtract(address, memory.base).is_constant
        if constant or isinstance(self._choices, Renaming):
            return self.bytewise(memory, owner, address, size)
        return self._deferred(memory, owner, address, size)

    def _deferred(self, memory: Memory, owner: Term, address: Term, size: int) -> Lane:
        def read(field: str, width: int) -> Term:
            return t.apply(_Read(self, memory, size, field), width, owner, address)

        lane = Lane(
            read("bits", 8 * size),
            read("poison", BOOLEAN),
            t.extend(read("owner", memory.reach), OWNER_WIDTH),
            is_number=read("number", BOOLEAN) if memory.has_numbers else FALSE,
        )
        if _may_hold_undef(memory, owner):
            return lane._replace(varies=read("varies", BOOLEAN), shape=read("shape", SHAPE_WIDTH))
        return lane

    def holds_scalar(self, memory: Memory, area: Area, seen: set[Memory]) -> bool:
        """Whether loading the area and storing it back is sure to change nothing."""
        while isinstance(memory, Changed) and all(each.misses(area) for each in memory.areas):
            memory = memory.previous
        if memory in seen:
            return True
        seen.add(memory)
        if isinstance(memory, Merged):
            return all(self.holds_scalar(parent, area, seen) for parent in memory.parents)
        return isinstance(memory, Written) and memory.areas[0].covers(area)

    def bytewise(self, memory: Memory, owner: Term, address: Term, size: int) -> Lane:
        return self._join([self.byte(memory, owner, t.add_constant(address, index)) for index in range(size)])

    def part(self, lane: Lane, offset: int, size: int) -> Lane:
        if 8 * size == lane.bits.width:
            return lane
        low = lane.bits.width - 8 * (offset + size) if self._big_endian else 8 * offset
        piece = Lane(t.extract(lane.bits, low, 8 * size), lane.poison, lane.owner, is_number=lane.is_number)
        return _undef_if(derive(piece, low, (lane,)), (lane,))

    def _join(self, parts: Sequence[Lane]) -> Lane:
        if len(parts) == 1:
            return parts[0]
        bits = t.concatenate([part.bits for part in (reversed(parts) if self._big_endian else parts)])
        owner = parts[0].provenance
        owner = t.choose(t.all_of(*[t.equal(owner, part.provenance) for part in parts[1:]]), owner, NO_OWNER)
        is_number = t.any_of(*[part.is_number for part in parts])
        whole = Lane(bits, t.any_of(*[part.poison for part in parts]), owner, is_number=is_number)
        return _undef_if(derive(whole, "bytes", parts, True), parts)

    def byte(self, memory: Memory, owner: Term, address: Term) -> Lane:
        found = self._bytes.get((memory, owner, address))
        if found is None:
            found = self._bytes[memory, owner, address] = self._byte(memory, owner, address)
        return found

    def _byte(self, memory: Memory, owner: Term, address: Term) -> Lane:
        if isinstance(memory, Merged):
            return merge_lane(
                memory.condition, *[self.byte(parent, owner, address) for parent in memory.parents]
            )
        if isinstance(memory, Table):
            return self._look_up(memory.contents, t.subtract(address, memory.base))
        if isinstance(memory, Changed):
            inside = t.any_of(*[area.contains(owner, address) for area in memory.areas])
            if inside is FALSE:
                return self.byte(memory.previous, owner, address)
            new = self.changed_byte(memory, owner, address)
            return (
                new if inside is TRUE else merge_lane(inside, new, self.byte(memory.previous, owner, address))
            )
        poison = FALSE if self.whole_copies else t.apply((memory, "poison"), BOOLEAN, owner, address)
        pointee = unknown_owner((memory, "owner"), memory.reach, owner, address)
        lane = Lane(t.apply((memory, "bits"), 8, owner, address), poison, pointee)
        if not _may_hold_undef(memory, owner):
            return lane
        varies = t.apply((memory, "varies"), BOOLEAN, owner, address)
        if memory.undef == IN_LOCALS:
            varies = t.all_of(varies, t.less(t.constant((1 << OUTSIDE) - 1, OWNER_WIDTH), owner))
        return lane._replace(varies=varies, shape=t.apply((memory, "shape"), SHAPE_WIDTH, owner, address))

    def changed_byte(self, memory: Changed, owner: Term, address: Term) -> Lane:
        """The byte, given that it lies in the changed areas."""
        if isinstance(memory, Copied):
            return self.byte(memory.origin, *memory.place_in_origin(owner, address))
        assert isinstance(memory, Written)
        start = memory.areas[0].address
        if memory.lane is None or memory.repeats or start is None:
            return memory.lane or self._choices.undef(8, True, "uninitialized")
        parts = [self.part(memory.lane, offset, 1) for offset in range(memory.lane.bits.width // 8)]
        return self._look_up(parts, t.subtract(address, start))

    def _look_up(self, contents: Sequence[Lane | None], offset: Term) -> Lane:
        """An offset out of range gives any of the bytes."""
        if offset.is_constant and offset.data < len(contents):
            contents = [contents[offset.data]]
        level = [each or self._choices.undef(8, True, "uninitialized") for each in contents or [None]]
        for position in range((len(level) - 1).bit_length()):
            odd = t.is_set(t.extract(offset, position, 1))
            level = [
                merge_lane(odd, level[min(i + 1, len(level) - 1)], level[i]) for i in range(0, len(level), 2)
            ]
        return level[0]

    def byte_above(
        self, memory: Memory, owner: Term, address: Term, floor: set[Memory], memo: dict[Memory, Lane]
    ) -> Lane:
        """Like `byte`, but the memories in `floor` stay folded."""
        if memory not in memo:
            if memory in floor or not memory.parents:
                memo[memory] = self.load(memory, Area(owner, address, t.constant(1, address.width)))
            elif isinstance(memory, Merged):
                both = [self.byte_above(parent, owner, address, floor, memo) for parent in memory.parents]
                memo[memory] = merge_lane(memory.condition, *both)
            else:
                assert isinstance(memory, Changed)
                inside = t.any_of(*[area.contains(owner, address) for area in memory.areas])
                old = self.byte_above(memory.previous, owner, address, floor, memo)
                memo[memory] = (
                    old
                    if inside is FALSE
                    else merge_lane(inside, self.changed_byte(memory, owner, address), old)
                )
        return memo[memory]


def _may_hold_undef(memory: Memory, owner: Term) -> bool:
    return memory.undef == EVERYWHERE or (memory.undef == IN_LOCALS and reach(owner) > OUTSIDE)


def _undef_if(lane: Lane, origins: Sequence[Lane]) -> Lane:
    """Keep in the shape that parts and joins of wholly undefined lanes are wholly undefined."""
    if lane.shape is None or any(origin.shape is None for origin in origins):
        return lane
    whole = t.all_of(*[t.all_of(each.varies, t.equal(each.full_shape, ANYTHING)) for each in origins])
    return lane._replace(varies=t.any_of(whole, lane.varies), shape=t.choose(whole, ANYTHING, lane.shape))


def history(memory: Memory, floor: set[Memory]) -> list[Memory]:
    """The memory and those that it grew from, down to but without `floor`."""
    found: dict[Memory, None] = {}
    pending = [memory]
    while pending:
        memory = pending.pop()
        if memory not in found and memory not in floor:
            found[memory] = None
            pending += memory.parents
    return list(found)


PROBE: Final = "probe"


def memory_refines(
    readers: tuple[Reader, Reader],
    source: Memory,
    target: Memory,
    width: int,
    matters: Callable[[Term], Term],
    most_bytes: int,
) -> Term:
    """That each byte of the target's memory refines the source's, in each object that `matters`.

    If more than `most_bytes` may differ, the result speaks of one byte, named by free variables.
    """
    if source is target:
        return TRUE
    floor = set(history(source, set())).intersection(history(target, set()))
    changes = [*history(source, floor), *history(target, floor)]
    areas = [
        area
        for each in changes
        if isinstance(each, Changed)
        for area in each.areas
        if area.owner is None or matters(area.owner) is not FALSE
    ]
    places = _places(areas, most_bytes) if _meet_once(source, target, changes, floor) else None
    if places is None:
        places = [(t.variable((PROBE, "owner"), OWNER_WIDTH), t.variable((PROBE, "address"), width))]
    goals = []
    for owner, address in places:
        mine, theirs = (
            reader.byte_above(memory, owner, address, floor, {})
            for reader, memory in zip(readers, (source, target))
        )
        if readers[0].whole_copies:
            # Bytes that went through a number keep their provenance, but one pointer cannot stand for another.
            own = without_guesses(theirs.provenance)
            theirs = theirs._replace(owner=t.choose(t.is_zero(own), mine.provenance, own))
        goals.append(t.implies(matters(owner), refines(mine, theirs)))
    return t.all_of(*goals)


def paired_stores(
    source: Memory, target: Memory, misses: Callable[[Area, Area], bool]
) -> tuple[tuple[Lane, ...], tuple[Lane, ...]] | None:
    """What each side has stored, if both grew from one memory by storing numbers to the same areas.

    Stores that may overlap must be in the same order. Then it is enough that the values refine one another.
    """
    floor = set(history(source, set())).intersection(history(target, set()))
    chains: list[list[tuple[Area, Lane]]] = []
    bottoms: list[Memory] = []
    for memory in (source, target):
        chains.append([])
        while memory not in floor and isinstance(memory, Written) and memory.lane and not memory.repeats:
            chains[-1].append((memory.areas[0]._replace(tag=0), memory.lane))
            memory = memory.previous
        bottoms.append(memory)
    mine, rest = chains
    theirs: list[Lane] = []
    for area, lane in mine:
        place = next((index for index, (other, _) in enumerate(rest) if not misses(other, area)), None)
        if (
            place is None
            or rest[place][0] != area
            or lane.owner is not None
            or rest[place][1].owner is not None
        ):
            return None
        theirs.append(rest.pop(place)[1])
    if rest or bottoms[0] is not bottoms[1]:
        return None
    return tuple([lane for _, lane in mine]), tuple(theirs)


def _meet_once(source: Memory, target: Memory, changes: list[Memory], floor: set[Memory]) -> bool:
    """Whether both grew from one memory by `changes` alone, so that they agree wherever those do not write."""
    if not all(each.parents for each in changes):
        return False
    return (
        len(floor.intersection([source, target, *[parent for each in changes for parent in each.parents]]))
        == 1
    )


def _places(areas: list[Area], most_bytes: int) -> list[tuple[Term, Term]] | None:
    places: dict[tuple[Term, Term], None] = {}
    for owner, address, length, _ in areas:
        if (
            owner is None
            or address is None
            or length is None
            or not length.is_constant
            or length.data > most_bytes
        ):
            return None
        places.update({(owner, t.add_constant(address, index)): None for index in range(length.data)})
    return list(places) if len(places) <= most_bytes else None
