"""The lattice that lazy ranges and sparse constant propagation share.

A `Fact` bounds a value unless the value is poison, so `NOTHING` describes poison and code that never runs. For a
vector, a range bounds every lane. A fact with `undef` set is weaker: it holds for some choice of the undefs that
the value depends on. That is enough to replace the value by a constant or to decide a branch, which makes the
choice; it is not enough to add a flag or to drop a mask, so `certain_range` ignores it.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.intervals import full_range
from midend.analysis.facts.values import is_never_poison, is_non_zero
from midend.ir import opcodes as op
from midend.ir.constants import (
    Constant,
    ConstantInt,
    aggregate,
    const_int,
    is_zero,
    member_of,
    poison,
    undef,
    zero,
)
from midend.ir.types import StructType, Type
from midend.support.ranges import Range

_WIDEST_STRUCT: Final = 16


@final
class Fact:
    """Make one with the functions below. Integer constants are ranges; only a vector may have both."""

    def __init__(
        self, range: Range | None = None, constant: Constant | None = None, undef: bool = False
    ) -> None:
        self.range = range
        self.constant = constant
        self.undef = undef
        # A pointer that the value differs from.
        self.excluded: Constant | None = None
        # The facts of a struct's fields.
        self.members: list[Fact] | None = None

    @property
    def is_decided(self) -> bool:
        """Whether nothing more could be learnt."""
        if self.range is not None:
            return self.range.size == 1 or self.constant is not None
        return self.constant is not None or self is NOTHING or self is UNDEF

    def truth(self) -> bool | None:
        """The value of a boolean, if it is known."""
        return None if self.range is None or self.range.size != 1 else self.range.lower == 1

    def range_for(self, type: Type) -> Range:
        return full_range(type.scalar.width) if self.range is None else self.range

    def certain_range(self, type: Type) -> Range:
        """A range that holds whatever any undef turns out to be."""
        return full_range(type.scalar.width) if self.range is None or self.undef else self.range

    def as_constant(self, type: Type) -> Constant | None:
        """A constant that refines the value. See `LazyRanges` before you replace a pointer."""
        if self.constant is not None:
            return self.constant
        if self.range is not None:
            return const_int(type, self.range.lower) if self.range.size == 1 else None
        if self is NOTHING or self is UNDEF:
            return poison(type) if self is NOTHING else undef(type)
        if self.members is None or not isinstance(type, StructType):
            return None
        constants: list[Constant] = []
        for index in range(len(self.members)):
            constant = self.members[index].as_constant(type.elements[index])
            if constant is None:
                return None
            constants.append(constant)
        return aggregate(type, constants)

    def member(self, index: int) -> Fact:
        if self.members is not None:
            return self.members[index]
        if self.constant is not None:
            constant = member_of(self.constant, index)
            return ANYTHING if constant is None else of_constant(constant).or_undef(self.undef)
        return self if self is NOTHING or self is UNDEF else ANYTHING

    def or_undef(self, possibly: bool) -> Fact:
        """This fact, for a value that may also be undef."""
        if not possibly or self.undef or self is ANYTHING:
            return self
        if self is NOTHING:
            return UNDEF
        if self.members is not None:
            return of_members([member.or_undef(True) for member in self.members])
        # Poison does not refine undef.
        if self.constant is not None and not is_never_poison(self.constant):
            return ANYTHING
        weaker = Fact(self.range, self.constant, True)
        weaker.excluded = self.excluded
        return weaker

    def join(self, other: Fact) -> Fact:
        """What holds of a value that has either fact. It is this very object if `other` adds nothing."""
        if self is other or other is NOTHING or self is ANYTHING:
            return self
        if self is NOTHING or other is ANYTHING:
            return other
        if self is UNDEF or other is UNDEF:
            return (other if self is UNDEF else self).or_undef(True)
        if self.members is not None:
            members = [self.members[index].join(other.member(index)) for index in range(len(self.members))]
            return self if members == self.members else of_members(members)
        if self.constant is not None and self.constant is other.constant:
            return self.or_undef(other.undef)
        if self.range is not None and other.range is not None:
            range_ = self.range.union(other.range)
            if range_ is self.range and self.constant is None:
                return self.or_undef(other.undef)
            return of_range(range_, self.undef or other.undef)
        excluded = self.not_equal()
        if excluded is None or excluded is not other.not_equal():
            return ANYTHING
        return (self if self.excluded is not None else other_than(excluded, self.undef)).or_undef(other.undef)

    def meet(self, other: Fact) -> Fact:
        """What holds of a value that has both facts."""
        if other is ANYTHING or self is NOTHING:
            return self
        if self is ANYTHING or other is NOTHING:
            return other
        if self.range is not None and other.range is not None and self.constant is None:
            range_ = self.range.intersect(other.range)
            if range_ is other.range and not other.undef:
                return other
            return self if range_ is self.range else of_range(range_, self.undef or other.undef)
        if (self.constant is not None and self.constant is other.excluded) or (
            other.constant is not None and other.constant is self.excluded
        ):
            return NOTHING
        return other if other.is_decided and not self.is_decided else self

    def not_equal(self) -> Constant | None:
        """A pointer that the value is known to differ from."""
        constant = self.constant
        if constant is not None and constant.type.is_pointer and is_non_zero(constant):
            return zero(constant.type)
        return self.excluded

    def __str__(self) -> str:
        """In the words of LLVM's printer."""
        if self is NOTHING or self is UNDEF:
            return "unknown" if self is NOTHING else "undef"
        if self.constant is not None:
            return f"constant<{self.constant.type} {self.constant.label()}>"
        if self.excluded is not None:
            return f"notconstant<{self.excluded.type} {self.excluded.label()}>"
        if self.range is None:
            return "overdefined"
        bounds = str(self.range)[1:-1].replace(",", ", ")
        return f"constantrange{' incl. undef ' if self.undef else ''}<{bounds}>"


NOTHING: Final = Fact()
UNDEF: Final = Fact(None, None, True)
ANYTHING: Final = Fact()
IS_TRUE: Final = Fact(Range.single(1, 1))
IS_FALSE: Final = Fact(Range.single(0, 1))


def of_range(range: Range, undef: bool = False) -> Fact:
    if range.size == range.modulus:
        return ANYTHING
    return NOTHING if range.size == 0 else Fact(range, None, undef)


def of_truth(truth: bool | None) -> Fact:
    return ANYTHING if truth is None else IS_TRUE if truth else IS_FALSE


def other_than(pointer: Constant, undef: bool = False) -> Fact:
    fact = Fact(None, None, undef)
    fact.excluded = pointer
    return fact


def has_members(type: Type) -> bool:
    """Whether values of the type are followed field by field."""
    if not isinstance(type, StructType) or not 0 < len(type.elements) <= _WIDEST_STRUCT:
        return False
    for element in type.elements:
        if element.is_aggregate:
            return False
    return True


def of_members(members: list[Fact]) -> Fact:
    fact = Fact()
    fact.members = members
    return fact


def of_constant(constant: Constant) -> Fact:
    if isinstance(constant, ConstantInt):
        return Fact(Range(constant.type.width, constant.value, 1))
    if constant.opcode == op.UNDEF or constant.opcode == op.POISON:
        return UNDEF if constant.opcode == op.UNDEF else NOTHING
    whole = Fact(None, constant)
    type = constant.type
    if isinstance(type, StructType) and has_members(type):
        return of_members([whole.member(index) for index in range(len(type.elements))])
    if type.is_vector and type.scalar.is_int:
        if is_zero(constant):
            return Fact(Range.single(0, type.scalar.width))
        if constant.opcode == op.SPLAT or constant.opcode == op.AGGREGATE:
            lanes = Range.empty(type.scalar.width)
            for lane in constant.operands:
                if isinstance(lane, ConstantInt):
                    lanes = lanes.union(Range.single(lane.value, lanes.width))
                elif lane.opcode != op.POISON:
                    return whole
            return Fact(lanes, None if constant.opcode == op.SPLAT else constant)
    return whole
