"""What the outside sees of a run, in a form that does not depend on where objects lie, and when one refines another.

An observed value is an int, an `Undef`, a `Poison`, a `Place` or a list of these. Observed memory is `bytes`
if all of it is plain, and else a list with one observed value for each byte.
"""

from __future__ import annotations

from typing import Final, final

from midend.interpret.memory import PLAIN, POINTER_HEAD, POINTER_TAIL, Memory
from midend.interpret.values import HEAP, NOTHING, STACK, SUPPLIED, Allocation, Pointer, Poison, Undef
from midend.support.integers import mask

# Passes merge, split and move these objects, so which of them a pointer leads to cannot be compared.
LOCAL: Final = "a local object"


@final
class Place:
    """A pointer, or with `byte` one byte of a stored pointer."""

    def __init__(self, name: str, offset: int, byte: int = -1) -> None:
        self.name = name
        self.offset = offset
        self.byte = byte

    def __repr__(self) -> str:
        if not self.name:
            return hex(self.offset) if self.offset else "null"
        return f"{self.name}+{self.offset}" if self.offset else self.name


@final
class Event:
    """One thing that the outside sees, such as a call: its title, and the values and memory that it shows."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.parts: dict[str, object] = {}


def name_of(allocation: Allocation) -> str:
    owner = allocation.owner
    if allocation.kind == SUPPLIED:
        return f"buffer{allocation.serial}"
    return LOCAL if owner is None or allocation.kind == STACK or allocation.kind == HEAP else owner.label()


def observe(memory: Memory, value: object) -> object:
    if isinstance(value, list):
        return [observe(memory, member) for member in value]
    if not isinstance(value, Pointer):
        return value
    target = memory.target_of(value)
    if target is NOTHING:
        return Place("", value.address)
    name = name_of(target)
    return Place(name, 0 if name == LOCAL else value.address - target.address)


def observe_bytes(memory: Memory, source: Allocation, start: int, end: int, found: list[Pointer]) -> object:
    """Part of an object. The pointers that are stored there are added to `found`."""
    if source.state.count(PLAIN, start, end) == end - start:
        return bytes(source.data[start:end])
    cells: list[object] = []
    place: object = None
    for offset in range(start, end):
        state = source.state[offset]
        if state == POINTER_HEAD:
            pointer = memory.stored_pointer(source, offset, memory.pointer_size)
            place = observe(memory, pointer)
            if pointer is not None:
                found.append(pointer)
        elif state != POINTER_TAIL:
            cells.append(source.data[offset] if state == PLAIN else memory.read_bits(source, offset, 1, 8))
            place = None
            continue
        if isinstance(place, Place):
            cells.append(Place(place.name, place.offset, source.data[offset]))
        else:
            # What is left of a pointer that was partly overwritten.
            memory.address_observed = True
            cells.append(source.data[offset])
    return cells


def difference(source: object, target: object) -> str:
    """How the target fails to refine the source; empty if it does refine it."""
    if isinstance(source, Poison) or source == target:
        return ""
    if isinstance(source, (list, bytes)) and isinstance(target, (list, bytes)):
        for index in range(min(len(source), len(target))):
            found = difference(source[index], target[index])
            if found:
                return f"at {index}: {found}"
        return ""
    return "" if _scalar_refines(source, target) else f"{source} became {target}"


def _scalar_refines(source: object, target: object) -> bool:
    if isinstance(source, Undef):
        if isinstance(target, Place):
            return source.free == mask(source.width)
        if isinstance(target, (int, Undef)):
            values = target.probes() if isinstance(target, Undef) else [target]
            return all(bits & ~source.free == source.bits for bits in values)
        return False
    if isinstance(source, Place):
        # A stored pointer may be copied as an integer, whose bytes say nothing about its object.
        if isinstance(target, int):
            return source.byte >= 0
        return isinstance(target, Place) and source.name == target.name and source.offset == target.offset
    return isinstance(target, Place) and target.byte == source
