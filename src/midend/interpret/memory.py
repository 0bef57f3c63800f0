"""Memory: objects with provenance, bounds, alignment and a lifetime.

Each byte has its bits in `Allocation.data` and one of the states below in `Allocation.state`. Some states
have more to say in `Allocation.tags`, by offset.

Objects lie apart, at addresses that are aligned as promised and no better, so an access that claims too much
is caught. An address that has been seen as an integer exposes its object, and a pointer made from an integer
may reach any exposed object. That is why copying a pointer's bytes as an integer keeps its provenance.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import Final, Literal, final

from midend.interpret.claims import Claim, ScopeHistory, set_type
from midend.interpret.stops import LimitExceeded, UndefinedBehaviour, Unsupported, misuse
from midend.interpret.values import (
    CODE,
    EXTERNAL,
    NOTHING,
    NULL,
    STACK,
    SUPPLIED,
    Allocation,
    Loan,
    Pointer,
    Poison,
    Undef,
    partly_undef,
)
from midend.ir.attributes import READ_ARGUMENTS, READ_OTHER, WRITE_ARGUMENTS, WRITE_OTHER
from midend.ir.layout import DataLayout
from midend.ir.types import PTR
from midend.ir.value import Value
from midend.support.integers import align_up, mask

PLAIN: Final = 0
UNINITIALIZED: Final = 1
# The tag is the `Poison`.
POISONED: Final = 2
# The tag is the mask of the bits that are undef.
PARTLY_UNDEF: Final = 3
# The first byte of a pointer, which is the tag, and its other bytes.
POINTER_HEAD: Final = 4
POINTER_TAIL: Final = 5
# The first byte of an `Undef` with samples, which is the tag.
SAMPLED_HEAD: Final = 6

_GAP: Final = 16
_BYTES_PER_OBJECT: Final = 64
_ZEROS: Final = [bytes(size) for size in range(17)]
# The bits of `Loan.history`.
_READ_INSIDE: Final = 1
_WRITTEN_INSIDE: Final = 2
_READ_OUTSIDE: Final = 4
_WRITTEN_OUTSIDE: Final = 8


@final
class Restriction:
    """The `memory` attribute of a running call. It says nothing of objects made since the call began."""

    def __init__(self, access: int, arguments: list[Allocation], serial: int, name: str) -> None:
        self.access = access
        self.arguments = arguments
        self.serial = serial
        self.name = name
        # What marks the pointers that are based on the arguments; None if any pointer to their objects counts.
        self.loans: list[Loan] | None = None

    def is_argument(self, pointer: Pointer, target: Allocation, loans: list[Loan]) -> bool:
        if self.loans is None or pointer.target is None:
            return target in self.arguments
        return any(loan in self.loans for loan in loans)


@final
class Memory:
    def __init__(self, layout: DataLayout, limit: int) -> None:
        self.big_endian = layout.big_endian
        self.order: Literal["little", "big"] = "big" if layout.big_endian else "little"
        self.pointer_size = layout.store_size(PTR)
        self.limit = limit
        self.used = 0
        self.serial = 0
        # Grows with everything that could make a loop behave differently the next time round.
        self.changes = 0
        # Whether the run may have depended on where an object happens to lie.
        self.address_observed = False
        self.restrictions: list[Restriction] = []
        # The scopes of the access that is running, and of the calls that it is inside.
        self.claims: list[tuple[ScopeHistory, Claim]] = []
        bits = min(layout.pointer_bits(PTR), 48)
        self._region_size = 1 << (bits - 2)
        self._heap_top = 1 << (bits // 3)
        self.stack_top = self._region_size
        self._exposed: list[Allocation] = []
        self._exposed_addresses: list[int] = []

    # Objects

    def charge(self, size: int) -> None:
        self.used += size
        if self.used > self.limit:
            raise LimitExceeded(f"the program needs more than the limit of {self.limit} bytes of memory")

    def allocate(self, kind: str, owner: Value | None, size: int, alignment: int) -> Allocation:
        """A new object, uninitialized."""
        self.charge(size + _BYTES_PER_OBJECT)
        top = self.stack_top if kind == STACK else self._heap_top
        address = align_up(top, alignment) | alignment
        top = address + size + _GAP
        if top > self._region_size * (2 if kind == STACK else 1):
            raise LimitExceeded("the program has run out of addresses")
        if kind == STACK:
            self.stack_top = top
        else:
            self._heap_top = top
        self.serial += 1
        self.changes += 1
        allocation = Allocation(kind, owner, address, size, self.serial)
        allocation.state = bytearray(b"\1" * size)
        return allocation

    def release(self, allocation: Allocation) -> None:
        self.used -= allocation.size + _BYTES_PER_OBJECT
        self.changes += 1
        allocation.released = True
        allocation.accessible = False
        allocation.data = allocation.state = NOTHING.data
        allocation.tags = NOTHING.tags
        allocation.types = None
        if allocation.exposed:
            index = bisect_right(self._exposed_addresses, allocation.address) - 1
            del self._exposed[index]
            del self._exposed_addresses[index]

    def observe(self, pointer: Pointer) -> None:
        target = pointer.target
        if target is not None and target is not NOTHING and target.kind != SUPPLIED:
            self.address_observed = True

    def expose(self, pointer: Pointer) -> None:
        self.observe(pointer)
        target = pointer.target
        if target is not None and target is not NOTHING and not target.exposed and not target.released:
            target.exposed = True
            index = bisect_right(self._exposed_addresses, target.address)
            self._exposed.insert(index, target)
            self._exposed_addresses.insert(index, target.address)

    def target_of(self, pointer: Pointer) -> Allocation:
        """The object that a pointer may access, or `NOTHING`."""
        target = pointer.target
        if target is not None:
            return target
        index = bisect_right(self._exposed_addresses, pointer.address) - 1
        if index >= 0 and pointer.address <= self._exposed[index].address + self._exposed[index].size:
            return self._exposed[index]
        return NOTHING

    # Checking an access

    def reach(self, pointer: Pointer, size: int, alignment: int, writes: bool) -> Allocation:
        """Check an access, and return its object."""
        target = self.target_of(pointer)
        offset = pointer.address - target.address
        if not target.accessible or offset < 0 or offset + size > target.size:
            raise self._bad_access(pointer, target, size, writes)
        if pointer.address & (alignment - 1):
            raise UndefinedBehaviour(f"misaligned access: {pointer} is not aligned to {alignment} bytes")
        if writes:
            if not target.writable:
                raise UndefinedBehaviour(f"write to {target.describe()}, which is constant")
            self.changes += 1
            if target.types is not None:
                set_type(target, offset, size, 0)
        for history, claim in self.claims:
            history.note(claim, target, pointer.address, size, writes)
        if pointer.loan is not None or target.exclusive is not None or len(self.restrictions) > 0:
            self._check_promises(pointer, target, size, writes)
        return target

    def note_outside_read(self, pointer: Pointer, size: int) -> None:
        """Code in another module reads these bytes, and `noalias` binds it as it does any other reader."""
        for history, claim in self.claims:
            history.note(claim, self.target_of(pointer), pointer.address, size, False)
        for exclusive in self.target_of(pointer).exclusive or []:
            loan = pointer.loan
            while loan is not None and loan is not exclusive:
                loan = loan.parent
            _record_access(exclusive, loan is not None, pointer.address, size, False)

    def _bad_access(self, pointer: Pointer, target: Allocation, size: int, writes: bool) -> Exception:
        action = "write" if writes else "read"
        if target is NOTHING:
            if pointer.address == 0:
                return UndefinedBehaviour(f"{action} through a null pointer")
            return UndefinedBehaviour(f"{action} at {pointer}, through a pointer that is based on no object")
        if target.kind == EXTERNAL:
            return Unsupported(f"{action} of {target.describe()}, which the module does not define")
        if target.kind == CODE:
            return UndefinedBehaviour(f"{action} of {target.describe()}")
        if not target.accessible:
            when = "outside its lifetime" if target.kind == STACK else "after it was freed"
            return UndefinedBehaviour(f"{action} of {target.describe()} {when}")
        return UndefinedBehaviour(f"out-of-bounds {action} of {size} bytes at {pointer}")

    def _check_promises(self, pointer: Pointer, target: Allocation, size: int, writes: bool) -> None:
        action = "write" if writes else "read"
        loans: list[Loan] = []
        loan = pointer.loan
        while loan is not None:
            if loan.active and not (loan.may_write if writes else loan.may_read):
                raise UndefinedBehaviour(f"{action} through a parameter whose attributes rule that out")
            loans.append(loan)
            loan = loan.parent
        if target.exclusive is not None and pointer.target is not None:
            for exclusive in target.exclusive:
                _record_access(exclusive, exclusive in loans, pointer.address, size, writes)
        if target.writable:
            for restriction in reversed(self.restrictions):
                if target.serial > restriction.serial:
                    break
                # What may be written may also be read, if to no effect.
                needed = WRITE_OTHER if writes else READ_OTHER | WRITE_OTHER
                if restriction.is_argument(pointer, target, loans):
                    needed |= WRITE_ARGUMENTS if writes else READ_ARGUMENTS | WRITE_ARGUMENTS
                if not restriction.access & needed:
                    raise UndefinedBehaviour(
                        f"{action} of {target.describe()}, against the 'memory' attribute of {restriction.name}"
                    )

    # Scalars

    def read_bits(self, source: Allocation, offset: int, size: int, width: int) -> object:
        """The integer of `width` bits in these bytes."""
        end = offset + size
        bits = int.from_bytes(source.data[offset:end], self.order)
        if width != size * 8:
            bits &= mask(width)
        if source.state.count(PLAIN, offset, end) == size:
            return bits
        free = 0
        for position in range(offset, end):
            state = source.state[position]
            tag = source.tags.get(position)
            shift = 8 * (end - 1 - position if self.big_endian else position - offset)
            if state == UNINITIALIZED:
                free |= 255 << shift
            elif state == PARTLY_UNDEF and isinstance(tag, int):
                free |= tag << shift
            elif state == POISONED and isinstance(tag, Poison):
                return self._poisoned(tag, source, offset, size)
            elif state == POINTER_HEAD and isinstance(tag, Pointer):
                self.expose(tag)
            elif state == POINTER_TAIL:
                self.address_observed = True
            elif state == SAMPLED_HEAD and isinstance(tag, Undef) and position == offset:
                if (
                    tag.width == width
                    and tag.bits == bits
                    and source.state.count(PLAIN, offset, end) == size - 1
                ):
                    return tag
        return partly_undef(width, bits, free & mask(width))

    def _poisoned(self, cause: Poison, source: Allocation, offset: int, size: int) -> Poison:
        if source.state.count(POISONED, offset, offset + size) == size:
            return cause
        poison = Poison(cause.origin, cause.reason)
        held = Allocation(SUPPLIED, None, 0, size, 0)
        copy_bytes(held, 0, source, offset, size)
        poison.bytes = held
        return poison

    def stored_pointer(self, source: Allocation, offset: int, size: int) -> Pointer | None:
        """The pointer that was stored in these bytes, if it is still whole."""
        if source.state[offset] == POINTER_HEAD:
            tag = source.tags[offset]
            end = offset + size
            if isinstance(tag, Pointer) and source.state.count(POINTER_TAIL, offset, end) == size - 1:
                if int.from_bytes(source.data[offset:end], self.order) == tag.address:
                    return tag
        return None

    def read_pointer(self, source: Allocation, offset: int, size: int) -> object:
        pointer = self.stored_pointer(source, offset, size)
        if pointer is not None:
            return pointer
        bits = self.read_bits(source, offset, size, size * 8)
        if isinstance(bits, int):
            return Pointer(None, bits) if bits else NULL
        return bits

    def write_scalar(self, target: Allocation, offset: int, size: int, value: object) -> None:
        end = offset + size
        if isinstance(value, int):
            target.data[offset:end] = value.to_bytes(size, self.order)
            target.state[offset:end] = _ZEROS[size] if size <= 16 else bytes(size)
        elif isinstance(value, Pointer):
            if value.target is None or value is NULL:
                self.write_scalar(target, offset, size, value.address)
                return
            target.data[offset:end] = value.address.to_bytes(size, self.order)
            target.state[offset:end] = b"\4" + b"\5" * (size - 1)
            target.tags[offset] = value
        elif isinstance(value, Undef):
            self.write_scalar(target, offset, size, value.bits)
            if value.samples is not None:
                target.state[offset] = SAMPLED_HEAD
                target.tags[offset] = value
            for position, free in enumerate(value.free.to_bytes(size, self.order)):
                if free:
                    target.state[offset + position] = UNINITIALIZED if free == 255 else PARTLY_UNDEF
                    target.tags[offset + position] = free
        elif isinstance(value, Poison):
            if value.bytes is not None:
                copy_bytes(target, offset, value.bytes, 0, size)
            else:
                fill_bytes(target, offset, size, value)

    # Runs of bytes, with their checks

    def copy(self, destination: Pointer, source: Pointer, size: int, may_overlap: bool) -> None:
        if size == 0:
            return
        origin = self.reach(source, size, 1, False)
        target = self.reach(destination, size, 1, True)
        if not may_overlap and 0 < abs(destination.address - source.address) < size:
            raise UndefinedBehaviour("the source and the destination of a copy overlap")
        copy_bytes(
            target, destination.address - target.address, origin, source.address - origin.address, size
        )

    def fill(self, destination: Pointer, byte: object, size: int) -> None:
        if size:
            target = self.reach(destination, size, 1, True)
            fill_bytes(target, destination.address - target.address, size, byte)

    def read(self, pointer: Pointer, size: int) -> bytes:
        """Bytes that must all be well defined."""
        if size == 0:
            return b""
        source = self.reach(pointer, size, 1, False)
        offset = pointer.address - source.address
        if source.state.count(PLAIN, offset, offset + size) != size:
            for position in range(offset, offset + size):
                byte = self.read_bits(source, position, 1, 8)
                if not isinstance(byte, int):
                    raise misuse("a library function reads", byte)
        return bytes(source.data[offset : offset + size])

    def read_until(self, pointer: Pointer, stop: int, limit: int = -1) -> bytes:
        """The bytes before the first that equals `stop`, or the first `limit` if that is not negative."""
        source = self.target_of(pointer)
        offset = pointer.address - source.address
        length = 0
        if source.accessible and 0 <= offset <= source.size:
            found = source.data.find(stop, offset)
            length = (source.size if found < 0 else found) - offset
        if 0 <= limit <= length:
            return self.read(pointer, limit)
        return self.read(pointer, length + 1)[:-1]

    def read_string(self, pointer: Pointer, limit: int = -1) -> bytes:
        return self.read_until(pointer, 0, limit)

    def write(self, pointer: Pointer, data: bytes) -> None:
        if data:
            target = self.reach(pointer, len(data), 1, True)
            put_bytes(target, pointer.address - target.address, data)


def put_bytes(target: Allocation, offset: int, data: bytes) -> None:
    target.data[offset : offset + len(data)] = data
    target.state[offset : offset + len(data)] = bytes(len(data))


def fill_bytes(target: Allocation, offset: int, size: int, byte: object) -> None:
    state = PLAIN
    bits = byte if isinstance(byte, int) else 0
    tag = byte
    if isinstance(byte, Poison):
        state = POISONED
    elif isinstance(byte, Undef):
        state = UNINITIALIZED if byte.free == 255 else PARTLY_UNDEF if byte.free else PLAIN
        bits = byte.bits
        tag = byte.free
    target.data[offset : offset + size] = bytes([bits]) * size
    target.state[offset : offset + size] = bytes([state]) * size
    if state > UNINITIALIZED:
        for position in range(offset, offset + size):
            target.tags[position] = tag


def copy_bytes(target: Allocation, offset: int, source: Allocation, start: int, size: int) -> None:
    end = start + size
    if source.tags:
        tags = source.tags
        positions = list(range(start, end)) if size < len(tags) else [at for at in tags if start <= at < end]
        target.tags.update({at - start + offset: tags[at] for at in positions if at in tags})
    target.data[offset : offset + size] = source.data[start:end]
    target.state[offset : offset + size] = source.state[start:end]


def _record_access(loan: Loan, inside: bool, address: int, size: int, writes: bool) -> None:
    """`noalias`: a byte that is written is accessed only through the parameter, or only through others."""
    if inside:
        action = _WRITTEN_INSIDE if writes else _READ_INSIDE
        conflicts = _WRITTEN_OUTSIDE | (_READ_OUTSIDE if writes else 0)
    else:
        action = _WRITTEN_OUTSIDE if writes else _READ_OUTSIDE
        conflicts = _WRITTEN_INSIDE | (_READ_INSIDE if writes else 0)
    for position in range(address, address + size):
        history = loan.history.get(position, 0)
        if history & conflicts:
            raise UndefinedBehaviour(
                "memory is modified, and accessed both through a 'noalias' parameter and not"
            )
        loan.history[position] = history | action
