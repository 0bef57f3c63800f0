"""What a pointer is made of, and which object it points into.

Nothing here is cached, and every search has a small bound.
"""

from __future__ import annotations

from math import gcd
from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.addressing import walk_indices
from midend.ir.allocation import allocator_kinds
from midend.ir.call import Call
from midend.ir.constants import Constant, ConstantExpression, ConstantInt, as_int, undef, zero
from midend.ir.flags import DISJOINT, NNEG, NSW, NUSW, NUW
from midend.ir.function import Argument
from midend.ir.globals import GlobalAlias, GlobalVariable
from midend.ir.instructions import Alloca, GetElementPtr
from midend.ir.layout import DataLayout
from midend.ir.schema.payloads import ALLOCATES, UNINITIALIZED, ZEROED
from midend.ir.types import I8, PTR, Type
from midend.ir.value import Value
from midend.support.budget import Budget
from midend.support.integers import to_signed

_LONGEST_CHAIN: Final = Budget("memory.pointers: longest chain", 12)
_DEEPEST_INDEX: Final = Budget("memory.pointers: deepest index", 6)
_NUMBA_ALLOCATORS: Final = ("NRT_MemInfo_alloc_aligned", "NRT_MemInfo_alloc_safe_aligned")


@final
class Term:
    """`scale` times an integer, which is read as signed unless `unsigned`."""

    def __init__(self, value: Value, unsigned: bool, scale: int) -> None:
        self.value = value
        self.unsigned = unsigned
        self.scale = scale


_NO_TERMS: Final[list[Term]] = []


@final
class Address:
    """`base + offset + sum(terms)` in bytes, modulo 2**`width`. If it is `exact`, the sum does not wrap.

    It describes the pointer on the condition that the pointer is not poison.
    """

    def __init__(self, base: Value, width: int) -> None:
        self.base = base
        self.width = width
        self.offset = 0
        self.terms = _NO_TERMS
        self.exact = True

    def add_term(self, value: Value, unsigned: bool, scale: int) -> None:
        terms: list[Term] = []
        for term in self.terms:
            if term.value is value and term.unsigned == unsigned:
                scale += term.scale
            else:
                terms.append(term)
        if scale:
            terms.append(Term(value, unsigned, scale))
        self.terms = terms

    def wrap(self) -> None:
        """Bring the offset into the signed range of the width."""
        offset = to_signed(self.offset % (1 << self.width), self.width)
        if offset != self.offset:
            self.offset = offset
            self.exact = False

    def moved_to(self, start: Address) -> Address:
        """This address, with another in the place of its base."""
        result = Address(start.base, self.width)
        result.offset = self.offset + start.offset
        result.exact = self.exact and start.exact
        result.wrap()
        # Not merged with the terms of `start`, which may hold their values of an earlier iteration.
        result.terms = self.terms + start.terms
        return result

    def same_terms(self, other: Address) -> bool:
        if len(self.terms) != len(other.terms):
            return False
        for term in self.terms:
            for each in other.terms:
                if each.value is term.value and each.unsigned == term.unsigned and each.scale == term.scale:
                    break
            else:
                return False
        return True

    def origin(self) -> object:
        """A hashable key for all but the constant offset."""
        if not self.terms:
            return self.base
        return self.base, frozenset([(term.value, term.unsigned, term.scale) for term in self.terms])

    def stride(self) -> int:
        """A number that divides the sum of the terms; 0 if there are none."""
        stride = 0
        for term in self.terms:
            stride = gcd(stride, term.scale)
        return stride if self.exact else min(stride & -stride, 1 << self.width)


def source_type_of(pointer: Value) -> Type | None:
    """The source element type of a GEP, be it an instruction or a constant; else None."""
    if isinstance(pointer, GetElementPtr):
        return pointer.source_type
    return pointer.source_type if isinstance(pointer, ConstantExpression) else None


def _same_address(pointer: Value) -> Value | None:
    """A pointer that this one merely renames."""
    opcode = pointer.opcode
    if opcode == op.BITCAST or (opcode == op.PHI and len(pointer.operands) == 1):
        source = pointer.operands[0]
        return source if source.type is pointer.type else None
    if isinstance(pointer, Call):
        if pointer.intrinsic:
            return pointer.operands[0] if pointer.intrinsic_row.keeps_address else None
        for index in range(pointer.argument_count):
            if pointer.operands[index].type is pointer.type:
                if pointer.parameter(index).returned:
                    return pointer.operands[index]
    elif isinstance(pointer, GlobalAlias) and not pointer.is_ifunc and not pointer.is_interposable:
        return pointer.aliasee
    return None


def derived_from(pointer: Value) -> Value | None:
    """The one pointer from which this one takes its object, if there is one."""
    opcode = pointer.opcode
    if isinstance(pointer, ConstantExpression):
        opcode = pointer.operation
    if opcode == op.GETELEMENTPTR or opcode == op.ADDRSPACECAST:
        return pointer.operands[0]
    if isinstance(pointer, Call) and pointer.intrinsic_row.keeps_object:
        return pointer.operands[0]
    return _same_address(pointer)


def underlying_object(pointer: Value) -> Value:
    """The pointer with its offsets and casts removed. It may be a phi or a select, or a GEP in a long chain."""
    for _ in range(_LONGEST_CHAIN.size):
        source = derived_from(pointer)
        if source is None:
            break
        pointer = source
    else:
        _LONGEST_CHAIN.run_out()
    return pointer


def underlying_objects(pointer: Value, limit: int = 24) -> list[Value] | None:
    """All that the pointer may be based on, through phis and selects; None if there are too many."""
    objects: list[Value] = []
    reached = [underlying_object(pointer)]
    for value in reached:
        if value.opcode != op.PHI and value.opcode != op.SELECT:
            objects.append(value)
            continue
        if len(reached) + len(value.operands) > limit:
            return None
        for index in range(1 if value.opcode == op.SELECT else 0, len(value.operands)):
            source = underlying_object(value.operands[index])
            if source not in reached:
                reached.append(source)
    return objects


def decompose(pointer: Value, layout: DataLayout) -> Address:
    """The pointer as a base plus scaled offsets."""
    address = Address(pointer, layout.index_bits(pointer.type))
    if not pointer.type.is_pointer:
        return address
    for _ in range(_LONGEST_CHAIN.size):
        type = source_type_of(pointer)
        if type is None:
            source = _same_address(pointer)
            if source is None:
                break
            pointer = source
        elif _add_indices(address, pointer, type, layout):
            pointer = pointer.operands[0]
        else:
            break
    else:
        _LONGEST_CHAIN.run_out()
    address.base = pointer
    if not 0 <= address.offset < 128:
        address.wrap()
    return address


def _add_indices(address: Address, gep: Value, type: Type, layout: DataLayout) -> bool:
    steps: list[tuple[int, int]] = []
    offset = walk_indices(type, gep.operands, layout, steps)
    if offset is None:
        return False
    address.offset += offset
    if not gep.flags & NUSW:
        address.exact = False
    for position, stride in steps:
        if stride:
            add_index(address, gep.operands[position], False, stride)
    return True


def add_index(address: Address, value: Value, unsigned: bool, scale: int) -> None:
    """Add `scale * value`, looking through extensions and arithmetic with constants."""
    if value.type.width > address.width:
        address.exact = False
    for _ in range(_DEEPEST_INDEX.size):
        if isinstance(value, ConstantInt):
            address.offset += scale * (value.value if unsigned else value.signed)
            return
        opcode = value.opcode
        if opcode == op.ZEXT or (opcode == op.SEXT and not unsigned):
            unsigned = opcode == op.ZEXT and (unsigned or not value.flags & NNEG)
            value = value.operands[0]
            continue
        if not value.row.is_integer_binary:
            break
        constant = value.operands[1]
        if not isinstance(constant, ConstantInt):
            break
        # An operation commutes with the extension around it only if it does not wrap.
        wraps = not value.flags & (DISJOINT if opcode == op.OR else NUW if unsigned else NSW)
        if wraps and (opcode == op.OR or value.type.width < address.width):
            break
        number = constant.value if unsigned else constant.signed
        if opcode == op.ADD or opcode == op.OR:
            address.offset += scale * number
        elif opcode == op.SUB:
            address.offset -= scale * number
        elif opcode == op.MUL:
            scale *= number
        elif opcode == op.SHL and constant.value < value.type.width:
            scale <<= constant.value
        else:
            break
        address.exact = address.exact and not wraps
        value = value.operands[0]
    else:
        _DEEPEST_INDEX.run_out()
    address.add_term(value, unsigned, scale)


def is_fresh_call(value: Value) -> bool:
    """Whether it is a call that returns a pointer to which no other leads."""
    return isinstance(value, Call) and value.result.noalias


def payload_of(value: Value) -> Value | None:
    """The call of numba's allocator, if this is the pointer to the data of the record that it returns."""
    field = value.operands[0] if value.opcode == op.LOAD else None
    if not isinstance(field, GetElementPtr) or len(field.operands) != 2 or field.source_type is not I8:
        return None
    record, offset = field.operands[0], as_int(field.operands[1])
    if isinstance(record, Call) and record.callee.name in _NUMBA_ALLOCATORS and is_fresh_call(record):
        return (
            record
            if offset is not None and offset.value == 3 * record.function.layout.store_size(PTR)
            else None
        )
    return None


def is_local_object(value: Value) -> bool:
    """Whether it is an object that, within this call of the function, only pointers based on it can reach."""
    if isinstance(value, Argument):
        # The caller of a coroutine runs while it is suspended, so `noalias` ends there.
        stated = value.attributes
        return stated.byval is not None or (stated.noalias and not value.function.stated.presplitcoroutine)
    return value.opcode == op.ALLOCA or is_fresh_call(value)


def is_identified_object(value: Value) -> bool:
    """Whether it is an object that differs from every other identified one."""
    return value.opcode == op.VARIABLE or value.opcode == op.FUNCTION or is_local_object(value)


def initial_value(allocation: Value, type: Type) -> Constant | None:
    """What a load finds in memory that this instruction has just allocated."""
    if allocation.opcode == op.ALLOCA:
        return undef(type)
    if isinstance(allocation, Call):
        kinds = allocator_kinds(allocation)
        if kinds & ALLOCATES:
            return zero(type) if kinds & ZEROED else undef(type) if kinds & UNINITIALIZED else None
    return None


def object_size(value: Value, layout: DataLayout) -> int:
    """The size in bytes of the whole object that starts here; -1 if it is not known."""
    if isinstance(value, Alloca):
        return value.size()
    if isinstance(value, GlobalVariable):
        return -1 if value.definitive_initializer() is None else layout.size(value.value_type)
    if isinstance(value, Argument):
        type = value.attributes.byval
        return -1 if type is None else layout.size(type)
    if isinstance(value, Call) and is_fresh_call(value) and value.stated.allocsize:
        size = 1
        for index in value.stated.allocsize:
            factor = value.operands[index] if index < value.argument_count else None
            if not isinstance(factor, ConstantInt):
                return -1
            size *= factor.value
        return size
    return -1
