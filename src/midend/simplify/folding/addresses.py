"""Constant addresses: their one form, which is a base and an offset in bytes, and how two of them compare."""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.pointers import source_type_of
from midend.ir import opcodes as op
from midend.ir.addressing import constant_offset
from midend.ir.constants import Constant, ConstantInt, as_constant, const_int, expression, is_zero, poison
from midend.ir.flags import INBOUNDS, NUSW, NUW
from midend.ir.globals import Global, GlobalAlias, GlobalVariable
from midend.ir.instructions import address_type
from midend.ir.layout import DataLayout
from midend.ir.types import I8, Type
from midend.ir.value import Value
from midend.support.budget import Budget
from midend.support.integers import to_signed, wrap

_LONGEST_CHAIN: Final = Budget("folding.addresses: longest chain", 8)


def strip_offsets(pointer: Value, layout: DataLayout, needed: int = 0) -> tuple[Value, int]:
    """The pointer as a base and a signed offset, through constant GEPs that have the `needed` flags."""
    offset = 0
    for _ in range(_LONGEST_CHAIN.size):
        type = source_type_of(pointer)
        if type is None or pointer.flags & needed != needed or not pointer.type.is_pointer:
            break
        step = constant_offset(type, pointer.operands, layout)
        if step is None:
            break
        offset += step
        pointer = pointer.operands[0]
    else:
        _LONGEST_CHAIN.run_out()
    if offset:
        width = layout.index_bits(pointer.type)
        offset = to_signed(wrap(offset, width), width)
    return pointer, offset


def fold_address(type: Type, flags: int, operands: list[Value], layout: DataLayout) -> Constant | None:
    result = address_type(operands)
    base = as_constant(operands[0])
    moves = False
    for index, operand in enumerate(operands):
        if operand.opcode == op.POISON:
            return poison(result)
        moves = moves or (index > 0 and not is_zero(operand) and operand.opcode != op.UNDEF)
    if result is base.type and (not moves or base.opcode == op.UNDEF):
        return base
    offset = None if result.is_vector else constant_offset(type, operands, layout)
    if offset is None:
        return None
    inbounds = flags & INBOUNDS != 0
    root, earlier = strip_offsets(base, layout, INBOUNDS if inbounds else 0)
    distance = const_int(layout.index_type(result), offset + earlier)
    if is_zero(distance):
        return as_constant(root)
    kept = 0
    if inbounds and isinstance(distance, ConstantInt):
        kept = INBOUNDS | NUSW | (NUW if distance.signed > 0 else 0)
    return expression(op.GETELEMENTPTR, result, [as_constant(root), distance], kept, I8)


def has_own_address(value: Value, offset: int, layout: DataLayout) -> bool:
    """Whether the place so far into a global lies in no other global."""
    if not isinstance(value, Global) or isinstance(value, GlobalAlias):
        return False
    if value.is_interposable or value.unnamed_addr == "unnamed_addr":
        return False
    if isinstance(value, GlobalVariable):
        return 0 <= offset < layout.size(value.value_type)
    return offset == 0
