"""The values of a running program.

A value is one of:
- an `int`: the bits of an integer or a float;
- a `Pointer`;
- an `Undef`, which stands for a set of bit patterns, any of which each use may see;
- a `Poison`;
- a `list` of values, for a vector, an array or a struct. A list is never changed once it is made.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir.value import Value
from midend.support.integers import mask

# The kinds of allocation.
STACK: Final = "stack"
HEAP: Final = "heap"
GLOBAL: Final = "global"
CODE: Final = "code"
# A global that the module only declares: its size and contents are not known.
EXTERNAL: Final = "external"
# Memory that the caller of the interpreter made.
SUPPLIED: Final = "supplied"


@final
class Poison:
    """`origin` is the instruction or constant that made it."""

    def __init__(self, origin: Value | None, reason: str) -> None:
        self.origin = origin
        self.reason = reason
        # If an integer load met poison in only some bytes: those bytes, which a store writes back as they
        # were.
        self.bytes: Allocation | None = None

    def spread(self) -> Poison:
        """The result of computing with this value."""
        return self if self.bytes is None else Poison(self.origin, self.reason)

    def __repr__(self) -> str:
        return "poison"


@final
class Undef:
    """Either `bits` with any values in the positions `free`, or, if none are free, one of `samples`.

    The first form is exact. The second comes of arithmetic on undef, and lists some of the possible values:
    at least two, of which the first is `bits`.
    """

    def __init__(self, width: int, bits: int, free: int, samples: list[int] | None = None) -> None:
        self.width = width
        self.bits = bits & ~free
        self.free = free
        self.samples = samples

    def probes(self) -> list[int]:
        """A few of its values, among them the extremes."""
        if self.samples is not None:
            return self.samples
        lowest = self.free & -self.free
        highest = 1 << (self.free.bit_length() - 1)
        return [self.bits | part for part in (0, self.free, lowest, highest, self.free ^ highest)]

    def __repr__(self) -> str:
        return "undef" if self.free == mask(self.width) else f"partly undef (may be {self.bits})"


def any_bits(width: int) -> Undef:
    return Undef(width, 0, mask(width))


def partly_undef(width: int, bits: int, free: int) -> object:
    return Undef(width, bits, free) if free else bits


_NO_TYPES: Final[list[int]] = []


@final
class Allocation:
    """One object in memory. `memory` says what `state` and `tags` hold."""

    def __init__(self, kind: str, owner: Value | None, address: int, size: int, serial: int) -> None:
        self.kind = kind
        self.owner = owner
        self.address = address
        self.size = size
        self.serial = serial
        self.data = bytearray(size)
        self.state = bytearray(size)
        self.tags: dict[int, object] = {}
        self.accessible = kind != CODE and kind != EXTERNAL
        self.writable = True
        self.released = False
        # Whether its address has been seen as an integer, so that an integer can lead back to it.
        self.exposed = False
        # The `noalias` arguments into it, of calls that are running.
        self.exclusive: list[Loan] | None = None
        # For each byte, the place in `palette` of the type tag that it was stored with.
        self.types: bytearray | None = None
        self.palette: list[int] = _NO_TYPES

    def describe(self) -> str:
        owner = self.owner
        name = f" {owner.label()}" if owner is not None and owner.name else ""
        if self.kind == CODE or self.kind == EXTERNAL:
            return f"the {self.kind} object{name}"
        return f"the {self.size}-byte {self.kind} object{name}"


@final
class Loan:
    """What one call's parameter promises of the pointers that are based on it."""

    def __init__(self, parent: Loan | None, may_read: bool, may_write: bool) -> None:
        self.parent = parent
        self.may_read = may_read
        self.may_write = may_write
        self.active = True
        # For `noalias`: the object, and for each of its bytes how it was accessed so far.
        self.target: Allocation | None = None
        self.history: dict[int, int] = {}


@final
class Pointer:
    """An address and its provenance. With no `target` it came from an integer, and may reach any exposed
    object."""

    def __init__(self, target: Allocation | None, address: int, loan: Loan | None = None) -> None:
        self.target = target
        self.address = address
        self.loan = loan

    def plus(self, offset: int) -> Pointer:
        return Pointer(self.target, self.address + offset, self.loan)

    def __repr__(self) -> str:
        target = self.target
        if target is None or target is NOTHING:
            return hex(self.address) if self.address else "null"
        return f"offset {self.address - target.address} of {target.describe()}"


# The provenance of null, and of what is derived from it.
NOTHING: Final = Allocation(CODE, None, 0, 0, 0)
NULL: Final = Pointer(NOTHING, 0)


def start_of(allocation: Allocation) -> Pointer:
    return Pointer(allocation, allocation.address)


def members(value: object) -> list[object]:
    assert isinstance(value, list)
    return value


def leaves(value: object) -> list[object]:
    """The scalars in a value, in order."""
    found: list[object] = []
    pending = [value]
    while pending:
        top = pending.pop()
        if isinstance(top, list):
            pending.extend(reversed(top))
        else:
            found.append(top)
    return found


def identical(first: object, second: object) -> bool:
    """Whether no program could tell two values apart."""
    if first is second:
        return True
    if isinstance(first, list) and isinstance(second, list):
        return all(identical(left, right) for left, right in zip(leaves(first), leaves(second)))
    if isinstance(first, Pointer) and isinstance(second, Pointer):
        return first.target is second.target and first.address == second.address
    if isinstance(first, Undef) and isinstance(second, Undef):
        return first.bits == second.bits and first.free == second.free and first.samples == second.samples
    return (isinstance(first, Poison) and isinstance(second, Poison)) or first == second
