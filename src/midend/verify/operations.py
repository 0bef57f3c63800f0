"""The types and flags that each instruction may have, calls aside."""

from __future__ import annotations

from typing import Final

from midend.ir import flags
from midend.ir import opcodes as op
from midend.ir.constants import ConstantInt, is_undef_or_poison
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import (
    Alloca,
    Atomic,
    Fence,
    GetElementPtr,
    MemberAccess,
    MemoryAccess,
    address_type,
)
from midend.ir.layout import DataLayout
from midend.ir.type_rules import (
    address_fault,
    allowed_flags,
    is_scalable,
    is_sized,
    is_valid_cast,
    member_type,
    same_shape,
    takes_fast_math,
)
from midend.ir.types import I1, I32, LABEL, METADATA, TOKEN, VOID, StructType, Type, VectorType, with_scalar
from midend.ir.value import Value

_LARGEST_ALIGNMENT: Final = 1 << 32


def operation_fault(instruction: Instruction, function: Function) -> str:
    opcode = instruction.opcode
    if instruction.flags:
        fault = flags_fault(instruction)
        if fault:
            return fault
    if isinstance(instruction, MemoryAccess):
        return _access_fault(instruction, function)
    if op.is_terminator(opcode):
        return _terminator_fault(instruction, function)
    if isinstance(instruction, GetElementPtr):
        return _address_fault(instruction)
    if isinstance(instruction, Alloca):
        return _alloca_fault(instruction)
    if op.is_arithmetic(opcode) or opcode == op.FREEZE:
        if instruction.type is VOID or instruction.type is METADATA:
            return f"{instruction.opname} cannot give a value of type '{instruction.type}'"
        if len(instruction.operands) != _operand_count(opcode):
            return f"{instruction.opname} takes {_operand_count(opcode)} operands"
        return _computation_fault(instruction, function.layout)
    if isinstance(instruction, Fence) and instruction.ordering in ("", "unordered", "monotonic"):
        return "a fence must be acquire, release, acq_rel or seq_cst"
    if opcode == op.PHI and instruction.type is TOKEN:
        return "a phi cannot have token type"
    if (
        instruction.type is METADATA
        or instruction.type is LABEL
        or (opcode == op.PHI and instruction.type is VOID)
    ):
        return f"an instruction cannot give a value of type '{instruction.type}'"
    return ""


def flags_fault(instruction: Instruction) -> str:
    opcode = instruction.opcode
    stray = instruction.flags & ~allowed_flags(opcode)
    if stray:
        return f"{instruction.opname} cannot have the flags '{' '.join(flags.flag_names(stray))}'"
    if (opcode == op.SELECT or opcode == op.PHI or opcode == op.CALL) and not takes_fast_math(
        instruction.type
    ):
        return "fast-math flags need a floating-point type"
    return ""


def _operand_count(opcode: int) -> int:
    if op.is_cast(opcode) or opcode == op.FNEG or opcode == op.FREEZE or opcode == op.EXTRACTVALUE:
        return 1
    return 3 if opcode == op.SELECT or opcode == op.INSERTELEMENT or opcode == op.SHUFFLEVECTOR else 2


def _computation_fault(instruction: Instruction, layout: DataLayout) -> str:
    opcode = instruction.opcode
    operands = instruction.operands
    type = instruction.type
    first = operands[0].type
    if op.is_binary(opcode) or opcode == op.FNEG:
        if first is not type or operands[-1].type is not type:
            return f"the operands of {instruction.opname} must have the type of its result"
        if not op.ROWS[opcode].is_integer_binary:
            return "" if type.scalar.is_float else f"{instruction.opname} needs floating-point operands"
        return "" if type.scalar.is_int else f"{instruction.opname} needs integer operands"
    if opcode == op.ICMP or opcode == op.FCMP:
        if first is not operands[1].type or type is not with_scalar(first, I1):
            return "the operands of a comparison must have one type, with as many lanes as its result"
        if opcode == op.FCMP:
            return "" if first.scalar.is_float else "fcmp needs floating-point operands"
        return "" if first.scalar.is_int or first.scalar.is_pointer else "icmp needs integers or pointers"
    if op.is_cast(opcode):
        if not is_valid_cast(opcode, first, type):
            return f"invalid cast opcode for cast from '{first}' to '{type}'"
        if opcode == op.PTRTOADDR and type.width != layout.index_bits(first):
            return "ptrtoaddr must give an integer of the address's width"
        return ""
    if opcode == op.SELECT:
        if operands[1].type is not type or operands[2].type is not type or type is TOKEN:
            return "both values of a select must have its type, which cannot be token"
        fits = first is I1 or (first.scalar is I1 and same_shape(first, type))
        return "" if fits else "the condition of a select must be i1, or as many i1 as it has lanes"
    if opcode == op.FREEZE:
        return "" if first is type else "freeze must keep the type of its operand"
    if isinstance(instruction, MemberAccess):
        fits = member_type(first, instruction.indices) is (type if len(operands) == 1 else operands[1].type)
        return (
            ""
            if fits and (len(operands) == 1 or first is type)
            else "the indices lead to no member of this type"
        )
    return "" if _vector_operands_fit(instruction) else f"invalid {instruction.opname} operands"


def _vector_operands_fit(instruction: Instruction) -> bool:
    operands = instruction.operands
    vector = operands[0].type
    if not isinstance(vector, VectorType):
        return False
    if instruction.opcode == op.EXTRACTELEMENT:
        return instruction.type is vector.element and operands[1].type.is_int
    if instruction.opcode == op.INSERTELEMENT:
        return instruction.type is vector and operands[1].type is vector.element and operands[2].type.is_int
    mask = operands[2]
    if operands[1].type is not vector or instruction.type is not with_scalar(mask.type, vector.element):
        return False
    if (
        not isinstance(mask.type, VectorType)
        or mask.type.element is not I32
        or mask.type.scalable != vector.scalable
    ):
        return False
    if mask.opcode == op.ZERO or is_undef_or_poison(mask):
        return True
    if vector.scalable or (mask.opcode != op.SPLAT and mask.opcode != op.AGGREGATE):
        return False
    for lane in mask.operands:
        if not (lane.value < 2 * vector.count if isinstance(lane, ConstantInt) else is_undef_or_poison(lane)):
            return False
    return True


def _has_size(type: Type, layout: DataLayout) -> bool:
    return type.width > 0 or type.is_pointer or layout.size(type) >= 0 or is_sized(type)


def _address_fault(address: GetElementPtr) -> str:
    source = address.source_type
    layout = address.function.layout
    if not source.width and layout.size(source) < 0:
        if not is_sized(source):
            return "base element of getelementptr must be sized"
        if isinstance(source, StructType) and is_scalable(source):
            return "getelementptr cannot target a structure that contains a scalable vector"
    if address.type is not address_type(address.operands):
        return "getelementptr must give a pointer of its base's address space"
    return address_fault(source, address.operands)


def _alignment_fault(alignment: int) -> str:
    if 0 < alignment <= _LARGEST_ALIGNMENT and not alignment & (alignment - 1):
        return ""
    return f"an alignment must be a power of two, at most {_LARGEST_ALIGNMENT}"


def _alloca_fault(alloca: Alloca) -> str:
    if not _has_size(alloca.allocated_type, alloca.function.layout):
        return "cannot allocate unsized type"
    count = alloca.operands[0]
    if not count.type.is_int:
        return "element count must have integer type"
    if alloca.swifterror:
        if not alloca.allocated_type.is_pointer or not isinstance(count, ConstantInt) or count.value != 1:
            return "a swifterror alloca must hold one pointer"
        return swift_error_fault(alloca)
    return _alignment_fault(alloca.alignment)


def swift_error_fault(slot: Value) -> str:
    for use in slot.uses():
        opcode = use.user.opcode
        if opcode not in (op.LOAD, op.CALL, op.INVOKE) and (opcode != op.STORE or use.index != 1):
            return "a swifterror value can only be loaded from, stored to, or passed as a swifterror argument"
    return ""


def _access_fault(access: MemoryAccess, function: Function) -> str:
    if not access.pointer.type.is_pointer:
        return f"the address of a {access.opname} must be a pointer"
    type = access.accessed_type
    if not _has_size(type, function.layout):
        return f"a {access.opname} needs a sized type"
    if access.ordering or isinstance(access, Atomic):
        return _ordering_fault(access) or _atomic_type_fault(access, type, function.layout)
    if access.scope:
        return "only an atomic access can have a synchronization scope"
    return _alignment_fault(access.alignment)


def _ordering_fault(access: MemoryAccess) -> str:
    ordering = access.ordering
    if isinstance(access, Atomic):
        if access.opcode == op.CMPXCHG and access.failure_ordering not in ("monotonic", "acquire", "seq_cst"):
            return "invalid cmpxchg failure ordering"
        valid = ordering != "unordered" and ordering != ""
    else:
        valid = ordering != "acq_rel" and ordering != ("release" if access.opcode == op.LOAD else "acquire")
    return "" if valid else f"{access.opname} cannot have the ordering '{ordering}'"


def _atomic_type_fault(access: MemoryAccess, type: Type, layout: DataLayout) -> str:
    if not isinstance(access, Atomic):
        valid = type.width > 0 or type.scalar.is_pointer
    elif access.opcode == op.CMPXCHG:
        valid = (type.is_int or type.is_pointer) and access.operands[2].type is type
    elif access.operation == "xchg":
        valid = type.is_int or type.is_float or type.is_pointer
    else:
        valid = type.scalar.is_float if access.operation.startswith("f") else type.is_int
    if not valid:
        return f"this atomic {access.opname} cannot have operands of type '{type}'"
    bits = layout.bits(type)
    if bits < 8 or bits & (bits - 1):
        return "the size of an atomic access must be a power of two, and whole bytes"
    return _alignment_fault(access.alignment)


def _terminator_fault(instruction: Instruction, function: Function) -> str:
    opcode = instruction.opcode
    operands = instruction.operands
    if opcode == op.BR:
        if len(instruction.successors) != len(operands) + 1 or len(operands) > 1:
            return "a branch has one target, or a condition and two"
        return "branch condition must have 'i1' type" if operands and operands[0].type is not I1 else ""
    if opcode == op.RET:
        result = function.signature.result
        fits = not operands if result is VOID else len(operands) == 1 and operands[0].type is result
        return "" if fits else f"value doesn't match function result type '{result}'"
    if opcode == op.SWITCH:
        return _switch_fault(instruction)
    if opcode == op.INDIRECTBR and not operands[0].type.is_pointer:
        return "indirectbr address must have pointer type"
    return ""


def _switch_fault(switch: Instruction) -> str:
    type = switch.operands[0].type
    if not type.is_int:
        return "switch condition must have integer type"
    if len(switch.operands) != len(switch.successors):
        return "a switch needs a default, and a target for each case"
    seen: set[Value] = set()
    for case in switch.operands[1:]:
        if case.opcode != op.CONSTANT_INT or case.type is not type:
            return "the cases of a switch must be constants of its condition's type"
        if case in seen:
            return f"duplicate case value {case.label()} in switch"
        seen.add(case)
    return ""
