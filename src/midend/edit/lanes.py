"""Building shuffles, splats and reductions of fixed vectors."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import Constant, aggregate, const_float, poison, scalar_int, splat
from midend.ir.types import I32, element_count, vector_type
from midend.ir.value import Value

_ONE: Final = {32: 0x3F80_0000, 64: 0x3FF0_0000_0000_0000}


def shuffle(builder: Builder, first: Value, second: Value | None, indices: list[int]) -> Value:
    """The lanes `indices` of the two vectors laid end to end; -1 gives poison."""
    if indices == list(range(element_count(first.type))):
        return first
    members: list[Constant] = [poison(I32) if index < 0 else scalar_int(I32, index) for index in indices]
    mask = aggregate(vector_type(I32, len(indices)), members)
    return builder.shuffle(first, poison(first.type) if second is None else second, mask)


def broadcast(builder: Builder, value: Value, lanes: int) -> Value:
    type = vector_type(value.type, lanes)
    if isinstance(value, Constant):
        return splat(type, value)
    return shuffle(builder, builder.insert_element(poison(type), value, 0), None, [0] * lanes)


def combine(builder: Builder, name: str, left: Value, right: Value, flags: int = 0) -> Value:
    """The operation of a reduction: an opcode such as `add`, or an intrinsic such as `smin`."""
    opcode = op.BY_NAME.get(name)
    if opcode is not None:
        return builder.binary(opcode, left, right, flags)
    call = builder.intrinsic(name, [left.type], left.type, [left, right])
    call.set_flags(flags)
    return call


def reduce(builder: Builder, name: str, vector: Value, flags: int = 0) -> Value:
    """All lanes combined by `llvm.vector.reduce.NAME`. `flags` are for floats; without `reassoc` it goes in order."""
    type = vector.type.scalar
    arguments = [vector]
    if name == "fadd" or name == "fmul":
        arguments.insert(0, const_float(type, 1 << (type.width - 1) if name == "fadd" else _ONE[type.width]))
    call = builder.intrinsic(f"vector.reduce.{name}", [vector.type], type, arguments)
    if type.is_float:
        call.set_flags(flags)
    return call
