"""Questions about integers and memory."""

from __future__ import annotations

from dataclasses import dataclass, field

import midend
from midend.analysis.facts import values as facts
from midend.analysis.facts.lazy_ranges import lazy_ranges
from midend.analysis.memory import alias as aliasing
from midend.analysis.memory import memory_ssa as memory
from midend.cfg.dominators import dominators
from midend.ir.effects import READS, WRITES
from midend.support import ranges
from midend.support.errors import IRError, StaleAnalysisError
from midend.workbench import core
from midend.workbench.editing import block_in, check_inside, defined, finished
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import expect, function_of, label_of, unwrap, view, view_as

_ACCESS_KINDS = {
    memory.LIVE_ON_ENTRY: "entry",
    memory.DEFINITION: "def",
    memory.USE: "use",
    memory.MERGE: "phi",
}


@dataclass(frozen=True)
class Range:
    """Integers that are consecutive modulo `2**width`; `number in range` takes either reading of a number.

    It is empty for a value that is always poison, and its bounds then mean nothing.
    """

    width: int
    unsigned_min: int
    unsigned_max: int
    signed_min: int
    signed_max: int
    is_empty: bool
    _range: ranges.Range = field(repr=False)

    def __contains__(self, number: int) -> bool:
        fits = -(1 << self.width - 1) <= expect(number, int, "the number") < 1 << self.width
        return fits and self._range.contains(number % (1 << self.width))


@dataclass(frozen=True)
class KnownBits:
    """The masks of the bits that are certain to be zero, and of those that are certain to be one."""

    width: int
    zeros: int
    ones: int


def _integer_at(value: object, at: object) -> tuple[core.Value, core.Instruction | None]:
    subject = unwrap(value, core.Value, "the value")
    if not subject.type.scalar.is_int:
        raise IRError(f"{label_of(subject)} has type {subject.type}, and is no integer")
    place = None if at is None else unwrap(at, core.Instruction, "`at`")
    if (function := function_of(subject if place is None else place)) is not None:
        check_inside(subject, finished(function))
        if place is not None and not dominators(function).value_dominates(subject, place):
            raise IRError(
                f"{label_of(subject)} does not dominate {label_of(place)}; ask where it is available"
            )
    return subject, place


def value_range(value: midend.Value, at: midend.Instruction | None = None) -> Range:
    """A range that holds an integer, unless it is poison; with `at`, given the branches that lead there."""
    subject, place = _integer_at(value, at)
    found = facts.value_range(subject, place)
    if place is not None and subject.type.is_int:
        found = found.intersect(lazy_ranges(place.function).range_at(subject, place))
    bounds = found.unsigned_min, found.unsigned_max, found.signed_min, found.signed_max
    return Range(found.width, *bounds, found.is_empty, found)


def known_bits(value: midend.Value, at: midend.Instruction | None = None) -> KnownBits:
    """The bits of an integer that are certain, unless it is poison."""
    found = facts.known_bits(*_integer_at(value, at))
    return KnownBits(found.width, found.zeros, found.ones)


def _location(access: object, function: core.Function) -> aliasing.Location:
    found = unwrap(access, core.Instruction, "an access")
    check_inside(found, function)
    if not isinstance(found, core.MemoryAccess):
        raise IRError(f"{label_of(found)} is no load, store or atomic operation; for a call, ask `mod_ref`")
    return aliasing.location_of(found)


def alias(first: midend.Instruction, second: midend.Instruction) -> str:
    """How two loads, stores or atomics overlap: `NoAlias`, `MayAlias`, `PartialAlias` or `MustAlias`.

    In a loop, it speaks of the two on one trip.
    """
    function = finished(unwrap(first, core.Instruction, "an access").function)
    answer = aliasing.AliasAnalysis(function).alias(_location(first, function), _location(second, function))
    return aliasing.ALIAS_NAMES[answer]


def mod_ref(instruction: midend.Instruction, access: midend.Instruction) -> tuple[str, ...]:
    """What any instruction may do to the memory of a load, store or atomic: `reads`, `writes`, both or neither.

    In a loop, it speaks of the two on one trip.
    """
    subject = unwrap(instruction, core.Instruction, "the instruction")
    function = finished(subject.function)
    bits = aliasing.AliasAnalysis(function).mod_ref(subject, _location(access, function))
    return tuple(word for word, bit in (("reads", READS), ("writes", WRITES)) if bits & bit)


class MemoryAccess(ReadOnly):
    """A node of `MemorySSA`. After any edit of its function it raises `StaleAnalysisError`."""

    __slots__ = ()
    _core: memory.Access

    def _now(self) -> memory.Access:
        function = self._core.block.function
        if self._core.epoch != function.epoch + function.module.epoch:
            raise StaleAnalysisError(
                f"{function.label()} has changed since this access was looked up; ask again"
            )
        return self._core

    @property
    def kind(self) -> str:
        """`def` if it may write, `use` if it only reads, `phi` where states meet, or `entry` for the first state."""
        return _ACCESS_KINDS[self._core.kind]

    @property
    def block(self) -> midend.Block:
        """The block that it is in."""
        return view(self._now().block)

    @property
    def instruction(self) -> midend.Instruction | None:
        """The instruction of a `def` or a `use`."""
        instruction = self._now().instruction
        return None if instruction is None else view(instruction)

    @property
    def operands(self) -> tuple[MemoryAccess, ...]:
        """The state before a `def` or a `use`; for a `phi`, that at the end of each reachable predecessor."""
        access = self._now()
        states = [access.previous] if access.incoming is None else access.incoming.values()
        return tuple(view_as(MemoryAccess, each) for each in states if access.kind != memory.LIVE_ON_ENTRY)

    def __repr__(self) -> str:
        return f"<MemoryAccess {self.kind}: {label_of(self._core.instruction or self._core.block)}>"


class MemorySSA(ReadOnly):
    """All of memory as one variable in SSA form, from `memory_ssa`. It is built anew after an edit."""

    __slots__ = ()
    _core: memory.MemorySSA

    def _inside(self, instruction: object) -> core.Instruction:
        found = unwrap(instruction, core.Instruction, "the instruction")
        check_inside(found, finished(self._core.function))
        return found

    def access(self, instruction: midend.Instruction) -> MemoryAccess | None:
        """None for an instruction that leaves memory alone or cannot be reached."""
        found = self._core.access(self._inside(instruction))
        return None if found is None else view_as(MemoryAccess, found)

    def phi(self, block: midend.Block) -> MemoryAccess | None:
        """Where different states meet at the start of a block."""
        found = self._core.merge(block_in(block, finished(self._core.function)))
        return None if found is None else view_as(MemoryAccess, found)

    def clobber(self, instruction: midend.Instruction) -> MemoryAccess:
        """The nearest state that may matter to what a load, a store or a call that only reads accesses."""
        if self.access(instruction) is None:
            raise IRError(
                f"{instruction.label()} leaves memory alone or cannot be reached; test `access` first"
            )
        return view_as(MemoryAccess, self._core.clobber(self._inside(instruction)))

    def __repr__(self) -> str:
        return f"<MemorySSA of {self._core.function.label()}>"


def memory_ssa(function: midend.Function) -> MemorySSA:
    """MemorySSA, which finds the write that a read depends on."""
    return view_as(MemorySSA, memory.MemorySSA(finished(defined(function))))
