"""Which types may stand where. The reader holds constants to these rules, and the verifier instructions."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.constants import as_int
from midend.ir.types import (
    LABEL,
    METADATA,
    TOKEN,
    VOID,
    X86_AMX,
    ArrayType,
    FunctionType,
    StructType,
    TargetType,
    Type,
    VectorType,
    element_count,
    element_type,
)
from midend.ir.value import Value

_SIZED_TARGETS: Final = ("spirv.", "dx.", "aarch64.svcount", "riscv.vector.tuple", "amdgcn.", "llvm.test.")
_SCALABLE_TARGETS: Final = ("aarch64.svcount", "riscv.vector.tuple")


def is_first_class(type: Type) -> bool:
    """Whether a value can have this type."""
    return type is not VOID and not isinstance(type, FunctionType)


def is_storable(type: Type) -> bool:
    """Whether an aggregate, a global or an `alloca` can hold this type."""
    return is_first_class(type) and type is not LABEL and type is not METADATA and type is not TOKEN


def _leaf_types(type: Type) -> list[Type]:
    """The distinct types in a type that have no members: opaque structs, and all that is no aggregate."""
    leaves: list[Type] = []
    pending = [type]
    seen = {type}
    while pending:
        top = pending.pop()
        if isinstance(top, ArrayType):
            members = [top.element]
        elif isinstance(top, StructType) and not top.opaque:
            members = top.elements
        else:
            leaves.append(top)
            continue
        for member in members:
            if member not in seen:
                seen.add(member)
                pending.append(member)
    return leaves


def _is_scalable_leaf(type: Type) -> bool:
    if isinstance(type, TargetType):
        return type.name.startswith(_SCALABLE_TARGETS)
    return isinstance(type, VectorType) and type.scalable


def is_scalable(type: Type) -> bool:
    """Whether its size depends on `vscale`."""
    return any(_is_scalable_leaf(leaf) for leaf in _leaf_types(type))


def is_sized(type: Type) -> bool:
    """Whether it has a size, though that may depend on `vscale`."""
    if type.width or type.is_pointer or type.is_vector or type is X86_AMX:
        return True
    if isinstance(type, TargetType):
        return type.name.startswith(_SIZED_TARGETS)
    if not type.is_aggregate:
        return False
    leaves = _leaf_types(type)
    if any(leaf.is_aggregate or not is_sized(leaf) for leaf in leaves):
        return False
    while isinstance(type, ArrayType):
        type = type.element
    if isinstance(type, StructType) and any(_is_scalable_leaf(leaf) for leaf in leaves):
        return len(leaves) == 1
    return True


def same_shape(first: Type, second: Type) -> bool:
    """Whether both are scalars, or vectors with as many lanes."""
    if isinstance(first, VectorType):
        return (
            isinstance(second, VectorType)
            and first.count == second.count
            and first.scalable == second.scalable
        )
    return not second.is_vector


def is_valid_cast(opcode: int, source: Type, target: Type) -> bool:
    if opcode == op.BITCAST:
        return _is_valid_bitcast(source, target)
    if not same_shape(source, target):
        return False
    old = source.scalar
    new = target.scalar
    if opcode == op.TRUNC:
        return old.is_int and new.is_int and old.width > new.width
    if opcode == op.ZEXT or opcode == op.SEXT:
        return old.is_int and new.is_int and old.width < new.width
    if opcode == op.FPTRUNC:
        return old.is_float and new.is_float and old.width > new.width
    if opcode == op.FPEXT:
        return old.is_float and new.is_float and old.width < new.width
    if opcode == op.FPTOUI or opcode == op.FPTOSI:
        return old.is_float and new.is_int
    if opcode == op.UITOFP or opcode == op.SITOFP:
        return old.is_int and new.is_float
    if opcode == op.PTRTOINT or opcode == op.PTRTOADDR:
        return old.is_pointer and new.is_int
    if opcode == op.INTTOPTR:
        return old.is_int and new.is_pointer
    return old.is_pointer and new.is_pointer and old is not new


def _is_valid_bitcast(source: Type, target: Type) -> bool:
    if _is_scalable_leaf(source) != _is_scalable_leaf(target):
        return False
    if source.scalar.is_pointer or target.scalar.is_pointer:
        return source.scalar is target.scalar and _lanes(source) == _lanes(target)
    if isinstance(source, TargetType) or isinstance(target, TargetType):
        return source is target
    return _bits(source) == _bits(target) and _bits(source) > 0


def _lanes(type: Type) -> int:
    return type.count if isinstance(type, VectorType) else 1


def _bits(type: Type) -> int:
    return 8192 if type is X86_AMX else type.width * _lanes(type)


def address_fault(source_type: Type, operands: list[Value]) -> str:
    """What is wrong with the operands of a `getelementptr`; empty if nothing."""
    shape = operands[0].type
    if not shape.scalar.is_pointer:
        return "base of getelementptr must be a pointer"
    type = source_type
    for position in range(1, len(operands)):
        index = operands[position]
        if not index.type.scalar.is_int:
            return "getelementptr index must be an integer"
        if index.type.is_vector:
            if shape.is_vector and not same_shape(shape, index.type):
                return "getelementptr vector index has a wrong number of elements"
            shape = index.type
        if position == 1:
            continue
        if isinstance(type, StructType):
            field = as_int(index)
            if field is None or field.type.width != 32 or _is_scalable_leaf(index.type):
                return "invalid getelementptr indices: a struct needs a constant i32"
            if field.value >= len(type.elements):
                return f"invalid getelementptr indices: {type} has no field {field.signed}"
            type = type.elements[field.value]
        elif type.is_aggregate or type.is_vector:
            type = element_type(type, 0)
        else:
            return f"invalid getelementptr indices: {type} has no members"
    return ""


def member_type(type: Type, indices: list[int]) -> Type | None:
    """The type that the indices of `extractvalue` or `insertvalue` lead to; None if they are invalid."""
    for index in indices:
        if not type.is_aggregate or not 0 <= index < element_count(type):
            return None
        type = element_type(type, index)
    return type if indices else None


def takes_fast_math(type: Type) -> bool:
    """Whether a `phi`, `select` or `call` of this type may have fast-math flags."""
    if isinstance(type, StructType) and type.name is None and type.elements:
        first = type.elements[0]
        return first.scalar.is_float and all(element is first for element in type.elements)
    while isinstance(type, ArrayType):
        type = type.element
    return type.scalar.is_float


def allowed_flags(opcode: int) -> int:
    return op.ROWS[opcode].flags
