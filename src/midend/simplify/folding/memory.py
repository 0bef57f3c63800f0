"""Reading constants as memory."""

from __future__ import annotations

from bisect import bisect_right
from typing import Final

from midend.analysis.memory.pointers import decompose, underlying_object
from midend.ir import opcodes as op
from midend.ir.constants import (
    Constant,
    ConstantBytes,
    ConstantFloat,
    ConstantInt,
    aggregate,
    const_float,
    const_int,
    expression,
    is_undef_or_poison,
    is_zero,
    member_of,
    poison,
    undef,
    zero,
)
from midend.ir.globals import GlobalVariable
from midend.ir.layout import DataLayout
from midend.ir.types import PPC_FP128, StructType, Type, element_count, element_type
from midend.ir.value import Value
from midend.support.budget import Budget

_LARGEST_LOAD: Final = 512
_DEEPEST_TYPE: Final = Budget("folding.memory: deepest type", 16)


def _stride(type: Type, layout: DataLayout) -> int:
    """The distance between the members of an array or a vector; 0 if they are not whole bytes apart."""
    element = element_type(type, 0)
    if not type.is_vector:
        return layout.size(element)
    return 0 if layout.bits(element) % 8 else layout.bits(element) // 8


def _member_offset(type: Type, index: int, layout: DataLayout) -> int:
    return layout.offsets(type)[index] if isinstance(type, StructType) else index * _stride(type, layout)


def _member_index(type: Type, offset: int, layout: DataLayout) -> int:
    """The last member that starts at or before the offset; -1 if there is none to speak of."""
    if isinstance(type, StructType):
        return bisect_right(layout.offsets(type), offset) - 1
    stride = _stride(type, layout) if element_count(type) else 0
    return min(offset // stride, element_count(type) - 1) if stride > 0 else -1


def _read(constant: Constant, offset: int, data: bytearray, layout: DataLayout, depth: int) -> bool:
    """Copy into `data` the bytes from `offset` on, which may be negative. Padding and undef read as zero."""
    type = constant.type
    if is_zero(constant) or is_undef_or_poison(constant):
        return True
    if isinstance(constant, ConstantBytes):
        source = constant.data
    elif isinstance(constant, ConstantInt) or isinstance(constant, ConstantFloat):
        if type.width % 8 or type is PPC_FP128:
            return False
        bits = constant.value if isinstance(constant, ConstantInt) else constant.bits
        source = bits.to_bytes(type.width // 8, "little")
        if layout.big_endian:
            source = source[::-1]
    else:
        first = _member_index(type, max(offset, 0), layout)
        if first < 0 or not _DEEPEST_TYPE.allows(depth):
            return False
        for index in range(first, element_count(type)):
            start = _member_offset(type, index, layout)
            if start >= offset + len(data):
                break
            member = member_of(constant, index)
            if member is None:
                return False
            if start + layout.store_size(member.type) > offset:
                if not _read(member, offset - start, data, layout, depth + 1):
                    return False
        return True
    for position in range(max(offset, 0), min(len(source), offset + len(data))):
        data[position - offset] = source[position]
    return True


def _retyped(constant: Constant, type: Type, layout: DataLayout) -> Constant | None:
    """The pointer whose bytes are those of an integer of its size, or the reverse."""
    source = constant.type
    if layout.bits(source) == layout.bits(type):
        if source.is_pointer and type.is_int and layout.is_integral(source):
            return expression(op.PTRTOINT, type, [constant])
        if source.is_int and type.is_pointer and layout.is_integral(type):
            return expression(op.INTTOPTR, type, [constant])
    return None


def _uniform(constant: Constant, type: Type) -> Constant | None:
    """What a load finds anywhere in a constant that is the same throughout."""
    scalar = type.scalar
    if not (scalar.width or scalar.is_pointer or type.is_aggregate):
        return None
    if is_undef_or_poison(constant):
        return undef(type) if constant.opcode == op.UNDEF else poison(type)
    return zero(type) if is_zero(constant) else None


def load_from_constant(
    constant: Constant, offset: int, type: Type, layout: DataLayout, depth: int = 0
) -> Constant | None:
    """What a load of `type` finds `offset` bytes into a stored constant; None if it is not known or out of bounds."""
    size = layout.store_size(type)
    if (
        offset < 0
        or size < 0
        or offset + size > layout.store_size(constant.type)
        or not _DEEPEST_TYPE.allows(depth)
    ):
        return None
    while offset != 0 or constant.type is not type:
        index = _member_index(constant.type, offset, layout)
        member = member_of(constant, index) if constant.opcode != op.ZERO else None
        if member is None:
            break
        start = _member_offset(constant.type, index, layout)
        if offset + size > start + layout.store_size(member.type):
            break
        constant = member
        offset -= start
    if offset == 0 and constant.type is type:
        return constant
    found = _uniform(constant, type)
    if found is None and offset == 0:
        found = _retyped(constant, type, layout)
    if found is not None or size > _LARGEST_LOAD:
        return found
    if type.is_aggregate or type.is_vector:
        if type.is_vector and _stride(type, layout) == 0 or element_count(type) > _LARGEST_LOAD:
            return None
        members: list[Constant] = []
        for index in range(element_count(type)):
            start = offset + _member_offset(type, index, layout)
            member = load_from_constant(constant, start, element_type(type, index), layout, depth + 1)
            if member is None:
                return None
            members.append(member)
        return aggregate(type, members)
    data = bytearray(size)
    if type.width % 8 or type is PPC_FP128 or not _read(constant, offset, data, layout, 0):
        return None
    bits = int.from_bytes(data, "big") if layout.big_endian else int.from_bytes(data, "little")
    if type.is_pointer:
        return zero(type) if bits == 0 else None
    return const_int(type, bits) if type.is_int else const_float(type, bits) if type.is_float else None


def constant_contents(value: Value) -> Constant | None:
    """The initializer of a global that always holds it."""
    return value.definitive_initializer() if isinstance(value, GlobalVariable) and value.is_constant else None


def load_through(pointer: Value, type: Type, layout: DataLayout) -> Constant | None:
    """What a load through this pointer finds, if it points into a constant global."""
    base = underlying_object(pointer)
    contents = constant_contents(base)
    if contents is None:
        return None
    found = _uniform(contents, type)
    if found is not None:
        return found
    address = decompose(pointer, layout)
    if address.terms or address.base is not base:
        return None
    size = layout.size(contents.type)
    if size >= 0 and address.offset >= size and layout.store_size(type) > 0:
        return poison(type)
    return load_from_constant(contents, address.offset, type, layout)


def constant_bytes(pointer: Value, layout: DataLayout) -> bytes | None:
    """The bytes from this address to the end of the constant array of `i8` that it points into."""
    address = decompose(pointer, layout)
    contents = None if address.terms else constant_contents(address.base)
    if contents is None or not 0 <= address.offset < layout.size(contents.type):
        return None
    if contents.opcode == op.ZERO:
        return bytes(min(layout.size(contents.type) - address.offset, _LARGEST_LOAD))
    return contents.data[address.offset :] if isinstance(contents, ConstantBytes) else None


def constant_string(pointer: Value, layout: DataLayout) -> bytes | None:
    """The constant C string at this address, without its terminator."""
    data = constant_bytes(pointer, layout)
    return None if data is None or b"\0" not in data else data[: data.index(b"\0")]
