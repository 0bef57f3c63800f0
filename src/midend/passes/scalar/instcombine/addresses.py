"""GEPs, and the comparison and subtraction of addresses.

In canonical form, a GEP whose indices are all constant counts bytes, a variable index is as wide as the offsets are,
and no GEP starts by stepping zero arrays.
"""

from __future__ import annotations

from midend.analysis.facts.idioms import constant_operand
from midend.analysis.facts.stated import null_is_invalid
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.addressing import constant_offset
from midend.ir.builder import Builder
from midend.ir.constants import ConstantInt, const_int, is_zero, zero
from midend.ir.flags import INBOUNDS, NSW, NUSW, NUW
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, GetElementPtr
from midend.ir.layout import DataLayout
from midend.ir.types import I8, ArrayType
from midend.ir.value import Value
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.support.integers import fits_signed


def combine_address(address: GetElementPtr, combiner: Combiner) -> Value | None:
    if not address.type.is_pointer:
        return None
    layout = combiner.layout
    operands = address.operands
    index_type = layout.index_type(address.type)
    offset = constant_offset(address.source_type, operands, layout)
    if offset is not None:
        return _byte_offset(address, offset, layout) if fits_signed(offset, index_type.width) else None
    source = address.source_type
    if len(operands) > 2 and is_zero(operands[1]) and isinstance(source, ArrayType):
        return Builder(before=address).gep(source.element, operands[0], operands[2:], address.flags)
    for position in range(1, len(operands)):
        index = operands[position]
        if index.type is not index_type and not index.row.is_constant:
            return combiner.set_operand(
                address, position, Builder(before=address).resize(index, index_type, True)
            )
    return _split_constant(address, layout) if len(operands) == 2 else None


def _byte_offset(address: GetElementPtr, offset: int, layout: DataLayout) -> Value | None:
    base = address.operands[0]
    flags = address.flags
    for index in address.operands[1:]:
        if isinstance(index, ConstantInt) and index.signed < 0:
            flags &= ~NUW
    earlier = (
        constant_offset(base.source_type, base.operands, layout) if isinstance(base, GetElementPtr) else None
    )
    if earlier is not None and fits_signed(earlier + offset, layout.index_bits(address.type)):
        # Two steps that each stay within the object are one that does.
        flags = INBOUNDS | NUSW if flags & base.flags & INBOUNDS else 0
        base = base.operands[0]
        offset += earlier
    elif address.source_type is I8 and len(address.operands) == 2:
        if address.operands[1].type is layout.index_type(address.type):
            if offset >= 0 and address.flags & (NUSW | NUW) == NUSW:
                address.set_flags(address.flags | NUW)
            return None
    return Builder(before=address).offset(
        base, offset, flags | NUW if flags & NUSW and offset >= 0 else flags
    )


def _split_constant(address: GetElementPtr, layout: DataLayout) -> Value | None:
    """`p[i + C]` is a constant offset from `p[i]`, which its neighbours share and an addressing mode takes in."""
    index = address.operands[1]
    size = layout.size(address.source_type)
    if not index.has_one_use() or size <= 0:
        return None
    total = index.operands[0] if index.opcode == op.SEXT else index
    addend = constant_operand(total, op.ADD)
    if addend is None or (total is not index and not (total.flags & NSW and total.has_one_use())):
        return None
    # The address in between may lie outside the object, unless both steps go forward.
    flags = (
        address.flags
        if total is index and address.flags & NUW and total.flags & NUW and addend.signed >= 0
        else 0
    )
    builder = Builder(before=address)
    start = builder.gep(
        address.source_type, address.operands[0], [builder.resize(total.operands[0], index.type, True)], flags
    )
    return builder.offset(start, addend.signed * size, flags)


def _scaled_index(pointer: Value, layout: DataLayout) -> tuple[Value, Value | None, int]:
    """The pointer as a base plus an index times a size. It is its own base, with no index, if it is no such GEP."""
    if isinstance(pointer, GetElementPtr) and len(pointer.operands) == 2 and pointer.type.is_pointer:
        size = layout.size(pointer.source_type)
        if size > 0 and pointer.operands[1].type is layout.index_type(pointer.type):
            return pointer.operands[0], pointer.operands[1], size
    return pointer, None, 0


def _indices_from_one_base(
    left: Value, right: Value, layout: DataLayout
) -> tuple[Value, Value, int, int] | None:
    """Two pointers as indices of one size from one base, with the flags that their GEPs share."""
    left_base, left_index, left_size = _scaled_index(left, layout)
    right_base, right_index, right_size = _scaled_index(right, layout)
    if left_index is not None and left_base is right:
        return left_index, const_int(left_index.type, 0), left_size, left.flags
    if right_index is not None and right_base is left:
        return const_int(right_index.type, 0), right_index, right_size, right.flags
    if left_index is None or right_index is None or left_base is not right_base or left_size != right_size:
        return None
    return left_index, right_index, left_size, left.flags & right.flags


def compare_addresses(compare: Compare, combiner: Combiner) -> Value | None:
    left = compare.operands[0]
    right = compare.operands[1]
    predicate = compare.predicate
    layout = combiner.layout
    if left.opcode == op.PTRTOINT and (right.opcode == op.PTRTOINT or is_zero(right)):
        pointer = left.operands[0]
        other = zero(pointer.type) if is_zero(right) else right.operands[0]
        if other.type is pointer.type and left.type.width == layout.pointer_bits(pointer.type):
            return (
                Builder(before=compare).compare(predicate, pointer, other)
                if layout.is_integral(pointer.type)
                else None
            )
    if not left.type.is_pointer or predicates.is_signed(predicate):
        return None
    if is_zero(right) and predicates.is_equality(predicate):
        if left.opcode == op.GETELEMENTPTR and left.flags & INBOUNDS and null_is_invalid(left):
            return Builder(before=compare).compare(predicate, left.operands[0], right)
        if left.opcode == op.INTTOPTR and left.operands[0].type.width == layout.pointer_bits(left.type):
            return (
                Builder(before=compare).compare(predicate, left.operands[0], 0)
                if layout.is_integral(left.type)
                else None
            )
    found = _indices_from_one_base(left, right, layout)
    if found is None or not found[3] & NUSW:
        return None
    # With no signed wrap, addresses from one base are ordered as their signed indices are.
    return Builder(before=compare).compare(predicates.to_signed(predicate), found[0], found[1])


def subtract_addresses(difference: Instruction, combiner: Combiner) -> Value | None:
    left = difference.operands[0]
    right = difference.operands[1]
    if left.opcode != op.PTRTOINT or right.opcode != op.PTRTOINT:
        return None
    found = _indices_from_one_base(left.operands[0], right.operands[0], combiner.layout)
    if (
        found is None
        or found[0].type is not difference.type
        or not combiner.layout.is_integral(left.operands[0].type)
    ):
        return None
    builder = Builder(before=difference)
    if is_zero(found[1]):
        return builder.mul(found[0], found[2], NSW if found[3] & NUSW else 0)
    flags = NSW if found[3] & INBOUNDS else 0
    if found[2] == 1:
        return builder.sub(found[0], found[1], flags)
    # A cast must die, to pay for the product.
    if not left.has_one_use() and not right.has_one_use():
        return None
    return builder.mul(builder.sub(found[0], found[1], flags), found[2], flags)
