"""Values of any type: making them, converting their bits, and moving them to and from memory."""

from __future__ import annotations

from typing import Final

from midend.interpret.memory import Memory, fill_bytes
from midend.interpret.stops import LimitExceeded, Unsupported
from midend.interpret.values import NULL, Allocation, Poison, Undef, any_bits, members, partly_undef
from midend.ir.layout import DataLayout
from midend.ir.types import StructType, Type, VectorType, element_count, element_type
from midend.support.integers import mask

DEEPEST_NESTING: Final = 100
_MOST_MEMBERS: Final = 1 << 22


def is_compound(type: Type) -> bool:
    return type.is_aggregate or type.is_vector


def count_members(type: Type, depth: int = 0) -> int:
    """The length of the list that holds a value of this type, which is nested `depth` deep."""
    if isinstance(type, VectorType) and type.scalable:
        raise Unsupported("scalable vectors cannot be run")
    if depth > DEEPEST_NESTING:
        raise Unsupported(f"a type is nested more than {DEEPEST_NESTING} deep")
    count = element_count(type)
    if count > _MOST_MEMBERS:
        raise LimitExceeded(f"a value of type {type} is too large to hold")
    return count


def size_of(layout: DataLayout, type: Type) -> int:
    size = layout.size(type)
    if size < 0:
        raise Unsupported(f"the size of {type} is not known")
    return size


def member_offset(layout: DataLayout, type: Type, index: int) -> int:
    if isinstance(type, StructType):
        return layout.offsets(type)[index]
    element = element_type(type, 0)
    return index * (layout.store_size(element) if type.is_vector else layout.size(element))


def filled(layout: DataLayout, type: Type, filler: object, depth: int = 0) -> object:
    """A value whose scalars are all zero, undef or poison, as `filler` is 0, None or a `Poison`."""
    if is_compound(type):
        count = count_members(type, depth)
        if isinstance(type, StructType):
            return [filled(layout, element, filler, depth + 1) for element in type.elements]
        return [filled(layout, element_type(type, 0), filler, depth + 1)] * count
    if filler is None:
        return any_bits(max(layout.bits(type), 1))
    return NULL if type.is_pointer and isinstance(filler, int) else filler


def regroup(lanes: list[object], width: int, new_width: int, big_endian: bool) -> list[object]:
    """The same bits in lanes of another width. A lane that takes any bit of a poison lane is poison."""
    if big_endian:
        lanes = lanes[::-1]
    bits = 0
    free = 0
    for index, lane in enumerate(lanes):
        if isinstance(lane, int):
            bits |= lane << index * width
        elif isinstance(lane, Undef):
            bits |= lane.bits << index * width
            free |= lane.free << index * width
    result: list[object] = []
    ones = mask(new_width)
    for start in range(0, len(lanes) * width, new_width):
        value = partly_undef(new_width, bits >> start & ones, free >> start & ones)
        for lane in lanes[start // width : (start + new_width - 1) // width + 1]:
            if isinstance(lane, Poison):
                value = lane.spread()
        result.append(value)
    return result[::-1] if big_endian else result


def _is_packed(type: Type) -> bool:
    """Whether it is a vector whose lanes do not lie on byte boundaries."""
    return type.is_vector and type.width % 8 != 0


def read_value(
    memory: Memory, layout: DataLayout, source: Allocation, offset: int, type: Type, depth: int = 0
) -> object:
    size = layout.store_size(type)
    if type.is_pointer:
        return memory.read_pointer(source, offset, size)
    if not is_compound(type):
        return memory.read_bits(source, offset, size, type.width)
    count = count_members(type, depth)
    if _is_packed(type):
        whole = memory.read_bits(source, offset, size, type.width * count)
        return regroup([whole], type.width * count, type.width, layout.big_endian)
    result: list[object] = []
    for index in range(count):
        start = offset + member_offset(layout, type, index)
        result.append(read_value(memory, layout, source, start, element_type(type, index), depth + 1))
    return result


def write_value(
    memory: Memory, layout: DataLayout, target: Allocation, offset: int, type: Type, value: object
) -> None:
    size = layout.store_size(type)
    if not isinstance(value, list):
        memory.write_scalar(target, offset, size, value)
    elif _is_packed(type):
        whole = regroup(value, type.width, type.width * len(value), layout.big_endian)[0]
        memory.write_scalar(target, offset, size, whole)
    else:
        # A store leaves the padding of an aggregate undef.
        fill_bytes(target, offset, size, any_bits(8))
        for index, member in enumerate(members(value)):
            start = offset + member_offset(layout, type, index)
            write_value(memory, layout, target, start, element_type(type, index), member)
