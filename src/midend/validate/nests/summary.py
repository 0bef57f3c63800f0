"""What a function of counted loops does: its accesses, on which trips it makes them, and with what values."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from midend.ir.instructions import MemoryAccess
from midend.ir.types import Type
from midend.validate import terms as t
from midend.validate.nests import whole
from midend.validate.nests.arithmetic import Number
from midend.validate.terms import Term


@dataclass(eq=False)
class Loop:
    """Its trips go from zero to `last`. `reach` holds the branches that lead to it."""

    trip: Term
    outer: tuple[Loop, ...]
    reach: Term
    last: Term = whole.ZERO
    # The place of what follows it.
    end: int = 0

    @property
    def nest(self) -> tuple[Loop, ...]:
        return (*self.outer, self)

    @property
    def runs(self) -> Term:
        return t.all_of(whole.at_most(whole.ZERO, self.trip), whole.at_most(self.trip, self.last))


def domain_of(loops: tuple[Loop, ...], reach: Term) -> Term:
    return t.all_of(reach, *[each.runs for each in loops])


@dataclass(eq=False)
class Access:
    """One lane of a load or a store. A load also stands for what it reads.

    Within one trip of their common loops, accesses run in the order of their places.
    """

    instruction: MemoryAccess
    lane: int
    pointer: Number
    size: int
    loops: tuple[Loop, ...]
    reach: Term
    place: int
    stored: Node | None

    @property
    def type(self) -> Type:
        return self.instruction.accessed_type.scalar

    @property
    def domain(self) -> Term:
        return domain_of(self.loops, self.reach)

    @property
    def trips(self) -> list[Term]:
        return [each.trip for each in self.loops]


@dataclass(frozen=True)
class Fixed:
    """A constant or an argument. With no key it is undef or poison, and equal to nothing."""

    key: Hashable


@dataclass(eq=False)
class Operation:
    """It cannot trap, and gives no more results for operands that are more defined, or for fewer flags."""

    key: Hashable
    flags: int
    operands: list[Node]


@dataclass(eq=False)
class Choice:
    condition: Term
    then: Node
    otherwise: Node


@dataclass(eq=False)
class Carried:
    """`first` on the first trip, and after that what `following` was on the trip before."""

    loop: Loop
    first: Node
    following: Node


@dataclass(eq=False)
class Final:
    """What a value was on the last trip."""

    loop: Loop
    value: Node


Node = Number | Access | Fixed | Operation | Choice | Carried | Final


def after(loop: Loop, value: Node) -> Node:
    if isinstance(value, Number):
        return value.at({loop.trip: loop.last})
    return value if isinstance(value, Fixed) else Final(loop, value)


@dataclass(frozen=True)
class Demand:
    """A condition for each trip that gets somewhere."""

    loops: tuple[Loop, ...]
    reach: Term
    needs: Term

    @property
    def domain(self) -> Term:
        return domain_of(self.loops, self.reach)


@dataclass
class Summary:
    accesses: list[Access] = field(default_factory=list)
    result: list[Node] = field(default_factory=list)
    # The function is undefined unless these hold.
    demands: list[Demand] = field(default_factory=list)
    # The loops have their `last` only if these do.
    counts: list[Demand] = field(default_factory=list)

    @property
    def stores(self) -> list[Access]:
        return [each for each in self.accesses if each.stored is not None]
