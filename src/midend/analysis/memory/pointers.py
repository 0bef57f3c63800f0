"""What a pointer is made of, and which object it points into.

Nothing here is cached, and every search has a small bound.
"""

from __future__ import annotations

from math import gcd
from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.addressing import walk_indices
from midend.ir.call import Call
from midend.ir.constants import Constant, ConstantExpression, ConstantInt, undef, zero
from midend.ir.flags import DISJOINT, NNEG, NSW, NUSW, NUW
from midend.ir.function import Argument
from midend.ir.globals import GlobalAlias, GlobalVariable
from midend.ir.instructions import Alloca, GetElementPtr
from midend.ir.layout import DataLayout
from midend.ir.types import Type
from midend.ir.value import Value
from midend.support.integers import to_signed

_LONGEST_CHAIN: Final = 12
_DEEPEST_INDEX: Final = 6
_SAME_ADDRESS: Final = ("launder.invariant.group", "strip.invariant.group")
_SAME_OBJECT: Final = ("ptrmask", "threadlocal.address")
_OPERATOR_NEW: Final = ("_Znwm", "_Znam", "_Znwj", "_Znaj")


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
            return pointer.operands[0] if pointer.intrinsic in _SAME_ADDRESS else None
        for index in range(pointer.argument_count):
            if pointer.operands[index].type is pointer.type:
                if pointer.parameter_attribute(index, "returned") is not None:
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
    if isinstance(pointer, Call) and pointer.intrinsic in _SAME_OBJECT:
        return pointer.operands[0]
    return _same_address(pointer)


def underlying_object(pointer: Value) -> Value:
    """The pointer with its offsets and casts removed. It may be a phi or a select, or a GEP in a long chain."""
    for _ in range(_LONGEST_CHAIN):
        source = derived_from(pointer)
        if source is None:
            break
        pointer = source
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
    for _ in range(_LONGEST_CHAIN):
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
    for _ in range(_DEEPEST_INDEX):
        if isinstance(value, ConstantInt):
            address.offset += scale * (value.value if unsigned else value.signed)
            return
        opcode = value.opcode
        if opcode == op.ZEXT or (opcode == op.SEXT and not unsigned):
            unsigned = opcode == op.ZEXT and (unsigned or not value.flags & NNEG)
            value = value.operands[0]
            continue
        if not op.ADD <= opcode <= op.OR:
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
    address.add_term(value, unsigned, scale)


def is_fresh_call(value: Value) -> bool:
    """Whether it is a call that returns a pointer to which no other leads."""
    return isinstance(value, Call) and value.result_attribute("noalias") is not None


def is_local_object(value: Value) -> bool:
    """Whether it is an object that, within this call of the function, only pointers based on it can reach."""
    if isinstance(value, Argument):
        return value.attributes.has("noalias") or value.attributes.has("byval")
    return value.opcode == op.ALLOCA or is_fresh_call(value)


def is_identified_object(value: Value) -> bool:
    """Whether it is an object that differs from every other identified one."""
    return value.opcode == op.VARIABLE or value.opcode == op.FUNCTION or is_local_object(value)


def allocator_kinds(call: Call) -> list[str]:
    """The words of the call's `allockind`, such as `alloc` and `zeroed`; none if it must not be assumed."""
    callee = call.called_function
    if callee is None or (call.has_attribute("nobuiltin") and not call.attributes.function.has("builtin")):
        return []
    kind = call.attributes.function.get("allockind") or callee.attributes.function.get("allockind")
    if kind is not None:
        return kind.argument.strip('"').split(",")
    if callee.name in _OPERATOR_NEW and call.attributes.function.has("builtin"):
        return ["alloc", "uninitialized"]
    return []


def initial_value(allocation: Value, type: Type) -> Constant | None:
    """What a load finds in memory that this instruction has just allocated."""
    if allocation.opcode == op.ALLOCA:
        return undef(type)
    if isinstance(allocation, Call):
        kinds = allocator_kinds(allocation)
        if "alloc" in kinds:
            return zero(type) if "zeroed" in kinds else undef(type) if "uninitialized" in kinds else None
    return None


def object_size(value: Value, layout: DataLayout) -> int:
    """The size in bytes of the whole object that starts here; -1 if it is not known."""
    if isinstance(value, Alloca):
        return value.size()
    if isinstance(value, GlobalVariable):
        return -1 if value.definitive_initializer() is None else layout.size(value.value_type)
    if isinstance(value, Argument):
        type = value.attributes.type_of("byval")
        return -1 if type is None else layout.size(type)
    if isinstance(value, Call) and is_fresh_call(value):
        callee = value.called_function
        stated = value.attributes.function.get("allocsize")
        if stated is None and callee is not None:
            stated = callee.attributes.function.get("allocsize")
        if stated is not None:
            size = 1
            for position in stated.argument.split(","):
                index = int(position) if position.strip().isdigit() else value.argument_count
                factor = value.operands[index] if index < value.argument_count else None
                if not isinstance(factor, ConstantInt):
                    return -1
                size *= factor.value
            return size
    return -1
