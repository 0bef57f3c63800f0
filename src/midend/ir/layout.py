"""The data layout: sizes, alignments and offsets, all in bytes unless a name says bits.

A type with no size known at compile time (scalable, opaque, a label) has size `UNSIZED`.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir.types import (
    X86_AMX,
    ArrayType,
    IntType,
    PointerType,
    StructType,
    TargetType,
    Type,
    VectorType,
    address_space_of,
    int_type,
)
from midend.support.errors import MidendError
from midend.support.integers import align_up

UNSIZED: Final = -1
# An array too large for any memory has no size either, or nested ones would have sizes of a million digits.
_WIDEST_SIZE: Final = 256


def common_alignment(alignment: int, offset: int) -> int:
    """The alignment of an address that lies `offset` bytes from one with this alignment."""
    return min(alignment, offset & -offset) if offset else alignment


@final
class Shape:
    """What the layout says of one type."""

    def __init__(self, bits: int, alignment: int, preferred: int, offsets: list[int]) -> None:
        self.bits = bits
        self.store_size = UNSIZED if bits < 0 else (bits + 7) // 8
        self.size = UNSIZED if bits < 0 else align_up(self.store_size, alignment)
        self.alignment = alignment
        self.preferred = preferred
        self.offsets = offsets


@final
class DataLayout:
    def __init__(self, text: str = "") -> None:
        self.text = text
        self.big_endian = False
        self.alloca_address_space = 0
        self.program_address_space = 0
        self.global_address_space = 0
        self.native_widths: list[int] = []
        self.non_integral: list[int] = []
        # By width: the ABI and the preferred alignment.
        self._integers: dict[int, tuple[int, int]] = {8: (1, 1), 16: (2, 2), 32: (4, 4), 64: (4, 8)}
        self._floats: dict[int, tuple[int, int]] = {}
        self._vectors: dict[int, tuple[int, int]] = {}
        self._aggregate = (1, 8)
        # By address space: bits, ABI alignment, preferred alignment, index bits.
        self._pointers: dict[int, tuple[int, int, int, int]] = {0: (64, 8, 8, 64)}
        self._shapes: dict[Type, Shape] = {}
        if text:
            for item in text.split("-"):
                try:
                    self._read(item)
                except (ValueError, IndexError):
                    raise MidendError(f"malformed data layout specification '{item}'") from None

    def _read(self, item: str) -> None:
        letter = item[0]
        fields = item[1:].split(":")
        if item == "e" or item == "E":
            self.big_endian = item == "E"
        elif item.startswith("ni:"):
            self.non_integral += [_number(field) for field in fields[1:]]
        elif letter == "n":
            self.native_widths = [_width(field) for field in fields]
        elif letter == "p":
            digits = fields[0].partition("(")[0].lstrip("ue")
            space = _number(digits or "0")
            if fields[0][:1] in ("u", "e"):
                self.non_integral.append(space)
            bits = _width(fields[1])
            abi, preferred = _alignments(fields[2:4])
            index_bits = _width(fields[4]) if len(fields) > 4 else bits
            if index_bits > bits:
                raise ValueError
            self._pointers[space] = (bits, abi, preferred, index_bits)
        elif letter in "ifv":
            table = self._integers if letter == "i" else self._floats if letter == "f" else self._vectors
            table[_width(fields[0])] = _alignments(fields[1:])
        elif letter == "a":
            self._aggregate = _alignments(["8" if field == "0" else field for field in fields[1:]])
        elif letter == "S":
            _number(item[1:])
        elif letter == "A":
            self.alloca_address_space = _number(item[1:])
        elif letter == "P":
            self.program_address_space = _number(item[1:])
        elif letter == "G":
            self.global_address_space = _number(item[1:])
        elif letter not in "mFs":
            raise ValueError

    def _pointer(self, address_space: int) -> tuple[int, int, int, int]:
        return self._pointers[address_space if address_space in self._pointers else 0]

    def pointer_bits(self, pointer: Type) -> int:
        return self._pointer(address_space_of(pointer))[0]

    def index_bits(self, pointer: Type) -> int:
        """The width in which offsets from this type of pointer are computed."""
        return self._pointer(address_space_of(pointer))[3]

    def index_type(self, pointer: Type) -> IntType:
        return int_type(self.index_bits(pointer))

    def is_integral(self, pointer: Type) -> bool:
        """Whether this type of pointer has a stable value as an integer."""
        return not self.non_integral or address_space_of(pointer) not in self.non_integral

    def is_native_width(self, width: int) -> bool:
        return width in self.native_widths

    def bits(self, type: Type) -> int:
        """The number of bits in a value: 1 for `i1`, 80 for `x86_fp80`."""
        return self.shape(type).bits

    def store_size(self, type: Type) -> int:
        """The number of bytes that a store may write."""
        return self.shape(type).store_size

    def size(self, type: Type) -> int:
        """The distance between neighbours in an array."""
        return self.shape(type).size

    def alignment(self, type: Type) -> int:
        return self.shape(type).alignment

    def preferred_alignment(self, type: Type) -> int:
        return self.shape(type).preferred

    def offsets(self, struct: StructType) -> list[int]:
        return self.shape(struct).offsets

    def shape(self, type: Type) -> Shape:
        found = self._shapes.get(type)
        if found is not None:
            return found
        if not type.is_aggregate:
            found = self._shapes[type] = self._scalar_shape(type)
            return found
        # Named structs can nest to any depth, so members are measured from a worklist.
        pending = [type]
        entered: set[Type] = set()
        while pending:
            top = pending[-1]
            if top not in entered:
                entered.add(top)
                members = top.elements if isinstance(top, StructType) else []
                for member in [top.element] if isinstance(top, ArrayType) else members:
                    if member.is_aggregate and member not in self._shapes and member not in entered:
                        pending.append(member)
                continue
            pending.pop()
            found = self._aggregate_shape(top)
            self._shapes[top] = found
        assert found is not None
        if found.bits < 0:
            # An opaque struct may get a body yet.
            for each in entered:
                if self._shapes[each].bits < 0:
                    del self._shapes[each]
        return found

    def _member_shape(self, type: Type) -> Shape:
        if type.is_aggregate and type not in self._shapes:
            return Shape(UNSIZED, 1, 1, [])  # It contains itself.
        return self.shape(type)

    def _aggregate_shape(self, type: Type) -> Shape:
        if isinstance(type, ArrayType):
            element = self._member_shape(type.element)
            bits = UNSIZED if element.size < 0 else element.size * type.count * 8
            return Shape(UNSIZED if bits >> _WIDEST_SIZE else bits, element.alignment, element.preferred, [])
        assert isinstance(type, StructType)
        offsets: list[int] = []
        end = 0
        largest = 1
        sized = not type.opaque
        for member in type.elements:
            shape = self._member_shape(member)
            alignment = 1 if type.packed else shape.alignment
            largest = max(largest, alignment)
            end = align_up(end, alignment)
            offsets.append(end)
            sized = sized and shape.size >= 0
            end += max(shape.size, 0)
        abi = 1 if type.packed else max(largest, self._aggregate[0])
        bits = align_up(end, largest) * 8 if sized else UNSIZED
        return Shape(bits, abi, max(largest, self._aggregate[1]), offsets)

    def _scalar_shape(self, type: Type) -> Shape:
        if isinstance(type, PointerType):
            bits, abi, preferred, _ = self._pointer(type.address_space)
            return Shape(bits, abi, preferred, [])
        if isinstance(type, IntType):
            wider = [width for width in self._integers if width >= type.width]
            abi, preferred = self._integers[min(wider) if wider else max(self._integers)]
            return Shape(type.width, abi, preferred, [])
        if isinstance(type, VectorType):
            bits = self.bits(type.element) * type.count
            if bits < 0:
                return self.shape(type.element)
            abi, preferred = self._vectors.get(bits, _natural(bits))
            return Shape(UNSIZED if type.scalable else bits, abi, preferred, [])
        if type.is_float:
            abi, preferred = self._floats.get(type.width, _natural(type.width))
            return Shape(type.width, abi, preferred, [])
        if isinstance(type, TargetType):
            return Shape(UNSIZED, self._pointer(0)[1], self._pointer(0)[2], [])
        if type is X86_AMX:
            return Shape(8192, 64, 64, [])
        return Shape(UNSIZED, 1, 1, [])


def _natural(bits: int) -> tuple[int, int]:
    alignment = 1 << max((bits + 7) // 8 - 1, 0).bit_length()
    return alignment, alignment


def _number(text: str) -> int:
    if not text.isdigit() or int(text) >= 1 << 24:
        raise ValueError
    return int(text)


def _width(text: str) -> int:
    if _number(text) == 0:
        raise ValueError
    return int(text)


def _alignments(fields: list[str]) -> tuple[int, int]:
    abi = _width(fields[0])
    preferred = _width(fields[1]) if len(fields) > 1 else abi
    if abi % 8 or abi & (abi - 1) or preferred & (preferred - 1) or preferred < abi or len(fields) > 2:
        raise ValueError
    return abi // 8, preferred // 8
