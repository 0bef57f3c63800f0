"""Whether a C++ handler takes an exception, judged by the Itanium ABI's `type_info` objects."""

from __future__ import annotations

import re
from typing import Final

from midend.interpret.memory import Memory
from midend.interpret.stops import Unsupported, Unwind
from midend.interpret.values import NULL, Allocation, Pointer
from midend.support.integers import to_signed

# The type information of built-in types is external, so only its mangled name describes it.
_POINTER_TYPE: Final = re.compile(r"_ZTIP([rVK]*)(.+)")
_NULL_POINTER_TYPE: Final = "_ZTIDn"
_VIRTUAL: Final = 1
_PUBLIC: Final = 2
# Type information that IR spells out may be cyclic.
_MOST_BASES: Final = 10_000


def received(memory: Memory, thrown: Unwind, wanted: Pointer) -> Pointer | None:
    """What `__cxa_begin_catch` gives a handler for the type `wanted`, or None if it does not match."""
    if wanted.address == 0:
        return thrown.exception
    target = _POINTER_TYPE.fullmatch(_name(wanted))
    if target is None:
        return _as_base(memory, thrown.exception, thrown.type_info, wanted)
    if _name(thrown.type_info) == _NULL_POINTER_TYPE:
        return NULL
    source = _POINTER_TYPE.fullmatch(_name(thrown.type_info))
    if source is None or not set(source[1]) <= set(target[1]):
        return None
    pointer = _pointer_at(memory, thrown.exception)
    if source[2] == target[2] or (target[2] == "v" and not source[2].startswith("F")):
        return pointer
    if source[2].startswith("P") and target[2].startswith("P"):
        raise Unsupported("a thrown pointer to a pointer meets a handler for another such type")
    pointee = 3 * memory.pointer_size
    derived = _pointer_at(memory, thrown.type_info.plus(pointee))
    base = _pointer_at(memory, wanted.plus(pointee))
    if pointer is None or derived is None or base is None:
        return None
    return _as_base(memory, pointer, derived, base)


def _as_base(memory: Memory, whole: Pointer, type_info: Pointer, wanted: Pointer) -> Pointer | None:
    """The one public part of an object that has the type `wanted`."""
    found: Pointer | None = None
    pending = [(whole, type_info)]
    for _ in range(_MOST_BASES):
        if not pending:
            return found
        part, described = pending.pop()
        if described.address != wanted.address:
            pending += _bases(memory, part, described)
        elif found is None or found.address == part.address:
            found = part
        else:
            return None
    raise Unsupported(f"a thrown class has more than {_MOST_BASES:,} bases")


def _bases(memory: Memory, whole: Pointer, type_info: Pointer) -> list[tuple[Pointer, Pointer]]:
    """The public direct bases of an object, each with its type."""
    word = memory.pointer_size
    kind = _name(_pointer_at(memory, type_info))
    described = type_info.target
    if "__si_class_type_info" in kind:
        base = _pointer_at(memory, type_info.plus(2 * word))
        return [] if base is None else [(whole, base)]
    if "__vmi_class_type_info" not in kind or described is None:
        return []
    bases: list[tuple[Pointer, Pointer]] = []
    for position in range(2 * word + 8, described.size, 2 * word):
        base = _pointer_at(memory, type_info.plus(position))
        flags = _integer_at(memory, type_info.plus(position + word))
        if base is None or flags is None or not flags & _PUBLIC:
            continue
        offset: int | None = flags >> 8
        if whole.address == 0:
            offset = 0
        elif flags & _VIRTUAL:
            # The type says only where the object's virtual table keeps the offset.
            table = _pointer_at(memory, whole)
            offset = None if table is None else _integer_at(memory, table.plus(flags >> 8))
        if offset is not None:
            bases.append((whole.plus(offset), base))
    return bases


def _name(pointer: Pointer | None) -> str:
    owner = None if pointer is None or pointer.target is None else pointer.target.owner
    return "" if owner is None else owner.name


def _holder(memory: Memory, place: Pointer) -> Allocation | None:
    """The object that has a whole word at this place."""
    target = place.target
    if target is None or not target.accessible:
        return None
    return target if 0 <= place.address - target.address <= target.size - memory.pointer_size else None


def _pointer_at(memory: Memory, place: Pointer) -> Pointer | None:
    holder = _holder(memory, place)
    if holder is None:
        return None
    value = memory.read_pointer(holder, place.address - holder.address, memory.pointer_size)
    return value if isinstance(value, Pointer) else None


def _integer_at(memory: Memory, place: Pointer) -> int | None:
    """The signed word at this place."""
    holder = _holder(memory, place)
    if holder is None:
        return None
    width = 8 * memory.pointer_size
    bits = memory.read_bits(holder, place.address - holder.address, memory.pointer_size, width)
    return to_signed(bits, width) if isinstance(bits, int) else None
