"""The arguments of attributes, decoded. Each function takes the text in the parentheses, as the reader spaces it."""

from __future__ import annotations

from typing import Final

# What a call may do to memory: two bits for each kind of location.
READ_ARGUMENTS: Final = 1
WRITE_ARGUMENTS: Final = 2
READ_INACCESSIBLE: Final = 4
WRITE_INACCESSIBLE: Final = 8
READ_ERRNO: Final = 16
WRITE_ERRNO: Final = 32
READ_OTHER: Final = 64
WRITE_OTHER: Final = 128
ANY_READ: Final = 0x55
ANY_WRITE: Final = 0xAA
ANY_ACCESS: Final = 0xFF
ARGUMENT_MEMORY: Final = READ_ARGUMENTS | WRITE_ARGUMENTS
INACCESSIBLE_MEMORY: Final = READ_INACCESSIBLE | WRITE_INACCESSIBLE

# What a callee may keep of a pointer. Each second one holds the first.
CAPTURES_NULLNESS: Final = 1
CAPTURES_ADDRESS: Final = 3
CAPTURES_READING: Final = 4
CAPTURES_PROVENANCE: Final = 12
CAPTURES_ALL: Final = 15

# The words of `allockind`.
ALLOCATES: Final = 1
REALLOCATES: Final = 2
FREES: Final = 4
UNINITIALIZED: Final = 8
ZEROED: Final = 16
ALIGNED: Final = 32

_ACCESS_NAMES: Final = ["none", "read", "write", "readwrite"]
_LOCATION_SHIFTS: Final = {"argmem": 0, "inaccessiblemem": 2, "errnomem": 4}
_TARGET_LOCATIONS: Final = ["target_mem0", "target_mem1"]
_COMPONENTS: Final = {
    "none": 0,
    "address_is_null": CAPTURES_NULLNESS,
    "address": CAPTURES_ADDRESS,
    "read_provenance": CAPTURES_READING,
    "provenance": CAPTURES_PROVENANCE,
}
_ALLOCATOR_WORDS: Final = ["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"]
_FLOAT_CLASSES: Final = {
    "snan": 1, "qnan": 2, "nan": 3, "ninf": 4, "nnorm": 8, "nsub": 16, "nzero": 32, "pzero": 64, "psub": 128,
    "pnorm": 256, "pinf": 512, "inf": 516, "norm": 264, "sub": 144, "zero": 96, "all": 1023,
}  # fmt: skip


def decode_memory(text: str) -> tuple[int, int]:
    """The access, and two bits for each `target_mem` location.

    The first covers the second, as inaccessible and as other memory: only the default access speaks for the
    target's locations when the bits are written out again.
    """
    access = target = 0
    for part in text.split(","):
        location, _, kind = part.rpartition(":")
        if kind.strip() not in _ACCESS_NAMES:
            return ANY_ACCESS, 15
        bits = _ACCESS_NAMES.index(kind.strip())
        location = location.strip()
        if not location:
            access, target = bits * ANY_READ, bits * 5
        elif location in _LOCATION_SHIFTS:
            shift = _LOCATION_SHIFTS[location]
            access = access & ~(3 << shift) | bits << shift
        elif location in _TARGET_LOCATIONS:
            shift = 2 * _TARGET_LOCATIONS.index(location)
            target = target & ~(3 << shift) | bits << shift
        else:
            return ANY_ACCESS, 15
    beyond_default = (target | target >> 2) & 3 & ~(access >> 6)
    return access | beyond_default * (READ_INACCESSIBLE | READ_OTHER), target


def encode_memory(access: int) -> str:
    """The argument of the `memory` attribute that allows this access."""
    default = access >> 6
    parts = [_ACCESS_NAMES[default]] if default or not access else []
    for location, shift in _LOCATION_SHIFTS.items():
        if access >> shift & 3 != default:
            parts.append(f"{location}: {_ACCESS_NAMES[access >> shift & 3]}")
    return ", ".join(parts)


def decode_captures(text: str) -> tuple[int, int]:
    """What may be kept other than through the result, and what through the result."""
    others, marker, returned = text.partition("ret:")
    return _components(others), _components(returned if marker else others)


def _components(text: str) -> int:
    bits = 0
    for word in text.replace(",", " ").split():
        bits |= _COMPONENTS.get(word, CAPTURES_ALL)
    return bits


def decode_allocator(text: str) -> int:
    bits = 0
    for word in text.strip('"').split(","):
        if word in _ALLOCATOR_WORDS:
            bits |= 1 << _ALLOCATOR_WORDS.index(word)
    return bits


def decode_float_classes(text: str) -> int:
    """The classes as the bits of `llvm.is.fpclass`."""
    bits = 0
    for word in text.split():
        bits |= int(word) if word.isdigit() else _FLOAT_CLASSES.get(word, 0)
    return bits


def decode_numbers(text: str) -> list[int]:
    """The integers of `range`, `initializes`, `allocsize` or `vscale_range`, signed as they are written."""
    words = text.replace(",", " ").replace("(", " ").replace(")", " ").split()
    return [int(word) for word in words if word.removeprefix("-").isdigit()]
