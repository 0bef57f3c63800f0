"""The builder: makes instructions and inserts them. It checks types, and folds nothing."""

from __future__ import annotations

from typing import TypeVar

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.attributes import EMPTY_SET, NO_ATTRIBUTES
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import const_bool, const_int
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import (
    Alloca,
    Compare,
    GetElementPtr,
    Load,
    MemberAccess,
    Phi,
    Store,
    Switch,
    branch,
    conditional_branch,
    unreachable,
)
from midend.ir.intrinsics import declare_intrinsic
from midend.ir.metadata import MetadataNode
from midend.ir.schema import attributes as attr
from midend.ir.types import I1, I8, I32, I64, VOID, FunctionType, Type, VectorType, function_type, vector_type
from midend.ir.value import Value
from midend.support.errors import IRError

Made = TypeVar("Made", bound=Instruction)


def _typed(operand: Value | int, type: Type) -> Value:
    if isinstance(operand, int):
        return const_int(type, operand)
    if operand.type is not type:
        raise IRError(f"{operand.label()} has type {operand.type}, where {type} is needed")
    return operand


class Builder:
    """Inserts before an instruction, whose location it copies, or at the end of a block.

    A Python integer may stand for a second operand; it takes the type of the first.
    """

    def __init__(self, before: Instruction | None = None, at_end: Block | None = None) -> None:
        if (before is None) == (at_end is None):
            raise IRError("give a Builder either `before=instruction` or `at_end=block`")
        self.before = before
        self.at_end = at_end
        self.location: MetadataNode | None = None if before is None else before.location

    @property
    def block(self) -> Block:
        if self.before is not None:
            return self.before.block
        assert self.at_end is not None
        return self.at_end

    def insert(self, instruction: Made, name: str = "") -> Made:
        if name and instruction.type is not VOID:
            instruction.name = name
        if instruction.location is None:
            instruction.location = self.location
        self.block.insert(instruction, self.before)
        return instruction

    def binary(
        self, opcode: int, left: Value, right: Value | int, flags: int = 0, name: str = ""
    ) -> Instruction:
        scalar = left.type.scalar
        if not (scalar.is_float if op.ROWS[opcode].is_float_binary else scalar.is_int):
            raise IRError(f"`{op.NAMES[opcode]}` cannot take {left.label()}, of type {left.type}")
        return self.insert(Instruction(opcode, left.type, [left, _typed(right, left.type)], flags), name)

    def add(self, left: Value, right: Value | int, flags: int = 0, name: str = "") -> Instruction:
        return self.binary(op.ADD, left, right, flags, name)

    def sub(self, left: Value, right: Value | int, flags: int = 0, name: str = "") -> Instruction:
        return self.binary(op.SUB, left, right, flags, name)

    def mul(self, left: Value, right: Value | int, flags: int = 0, name: str = "") -> Instruction:
        return self.binary(op.MUL, left, right, flags, name)

    def udiv(self, left: Value, right: Value | int, flags: int = 0, name: str = "") -> Instruction:
        return self.binary(op.UDIV, left, right, flags, name)

    def urem(self, left: Value, right: Value | int, flags: int = 0, name: str = "") -> Instruction:
        return self.binary(op.UREM, left, right, flags, name)

    def shl(self, left: Value, right: Value | int, flags: int = 0, name: str = "") -> Instruction:
        return self.binary(op.SHL, left, right, flags, name)

    def lshr(self, left: Value, right: Value | int, flags: int = 0, name: str = "") -> Instruction:
        return self.binary(op.LSHR, left, right, flags, name)

    def ashr(self, left: Value, right: Value | int, flags: int = 0, name: str = "") -> Instruction:
        return self.binary(op.ASHR, left, right, flags, name)

    def and_(self, left: Value, right: Value | int, name: str = "") -> Instruction:
        return self.binary(op.AND, left, right, 0, name)

    def or_(self, left: Value, right: Value | int, flags: int = 0, name: str = "") -> Instruction:
        return self.binary(op.OR, left, right, flags, name)

    def xor(self, left: Value, right: Value | int, name: str = "") -> Instruction:
        return self.binary(op.XOR, left, right, 0, name)

    def not_(self, value: Value, name: str = "") -> Instruction:
        return self.binary(op.XOR, value, -1, 0, name)

    def neg(self, value: Value, flags: int = 0, name: str = "") -> Instruction:
        return self.binary(op.SUB, const_int(value.type, 0), value, flags, name)

    def compare(
        self, predicate: int, left: Value, right: Value | int, flags: int = 0, name: str = ""
    ) -> Compare:
        if left.type.scalar.is_float != (predicate < predicates.EQ):
            raise IRError(f"`{predicates.name_of(predicate)}` cannot compare values of type {left.type}")
        return self.insert(Compare(predicate, left, _typed(right, left.type), flags), name)

    def cast(self, opcode: int, value: Value, type: Type, flags: int = 0, name: str = "") -> Value:
        """A cast; or the value itself, if it has that type already."""
        if value.type is type:
            return value
        return self.insert(Instruction(opcode, type, [value], flags), name)

    def resize(self, value: Value, type: Type, signed: bool = False, name: str = "") -> Value:
        """Truncate or extend an integer, whichever is needed."""
        opcode = op.TRUNC if type.width < value.type.width else op.SEXT if signed else op.ZEXT
        return self.cast(opcode, value, type, 0, name)

    def select(self, condition: Value, if_true: Value, if_false: Value | int, name: str = "") -> Instruction:
        if condition.type.scalar is not I1:
            raise IRError(f"{condition.label()} has type {condition.type}, and cannot be a condition")
        operands = [condition, if_true, _typed(if_false, if_true.type)]
        return self.insert(Instruction(op.SELECT, if_true.type, operands), name)

    def logical_and(self, first: Value, second: Value, name: str = "") -> Instruction:
        """`first && second`: poison in the second does not count when the first is false."""
        return self.select(first, second, 0, name)

    def logical_or(self, first: Value, second: Value, name: str = "") -> Instruction:
        return self.select(first, const_int(first.type, 1), second, name)

    def freeze(self, value: Value, name: str = "") -> Instruction:
        return self.insert(Instruction(op.FREEZE, value.type, [value]), name)

    def phi(self, type: Type, name: str = "") -> Phi:
        """An empty phi, after the block's other phis."""
        phi = Phi(type)
        phi.name = name
        self.block.insert(phi, self.block.after_phis())
        return phi

    def alloca(self, type: Type, alignment: int = 0, name: str = "") -> Alloca:
        layout = self.block.function.layout
        alignment = alignment or layout.preferred_alignment(type)
        return self.insert(Alloca(type, const_int(I32, 1), alignment, layout.alloca_address_space), name)

    def load(self, type: Type, pointer: Value, alignment: int = 0, name: str = "") -> Load:
        return self.insert(Load(type, pointer, self._alignment(type, pointer, alignment)), name)

    def store(self, value: Value, pointer: Value, alignment: int = 0) -> Store:
        return self.insert(Store(value, pointer, self._alignment(value.type, pointer, alignment)))

    def _alignment(self, type: Type, pointer: Value, alignment: int) -> int:
        if not pointer.type.is_pointer:
            raise IRError(f"{pointer.label()} has type {pointer.type}, and cannot be an address")
        return alignment or self.block.function.layout.alignment(type)

    def gep(
        self, type: Type, base: Value, indices: list[Value], flags: int = 0, name: str = ""
    ) -> GetElementPtr:
        return self.insert(GetElementPtr(type, [base, *indices], flags), name)

    def offset(self, base: Value, offset: Value | int, flags: int = 0, name: str = "") -> Value:
        """The address so many bytes from `base`."""
        if isinstance(offset, int):
            if offset == 0:
                return base
            offset = const_int(self.block.function.layout.index_type(base.type), offset)
        return self.gep(I8, base, [offset], flags, name)

    def extract_value(self, aggregate: Value, indices: list[int], name: str = "") -> Instruction:
        return self.insert(MemberAccess([aggregate], indices), name)

    def insert_value(
        self, aggregate: Value, member: Value, indices: list[int], name: str = ""
    ) -> Instruction:
        return self.insert(MemberAccess([aggregate, member], indices), name)

    def extract_element(self, vector: Value, index: Value | int, name: str = "") -> Instruction:
        lane = const_int(I64, index) if isinstance(index, int) else index
        return self.insert(Instruction(op.EXTRACTELEMENT, vector.type.scalar, [vector, lane]), name)

    def insert_element(
        self, vector: Value, element: Value, index: Value | int, name: str = ""
    ) -> Instruction:
        lane = const_int(I64, index) if isinstance(index, int) else index
        operands = [vector, _typed(element, vector.type.scalar), lane]
        return self.insert(Instruction(op.INSERTELEMENT, vector.type, operands), name)

    def shuffle(self, first: Value, second: Value, mask: Value, name: str = "") -> Instruction:
        shape = mask.type
        if not isinstance(shape, VectorType):
            raise IRError("the mask of a shuffle must be a constant vector of i32")
        type = vector_type(first.type.scalar, shape.count, shape.scalable)
        return self.insert(
            Instruction(op.SHUFFLEVECTOR, type, [first, _typed(second, first.type), mask]), name
        )

    def call(
        self, callee: Value, arguments: list[Value], name: str = "", signature: FunctionType | None = None
    ) -> Call:
        """A call. One through a pointer needs a signature."""
        if signature is None:
            if not isinstance(callee, Function):
                raise IRError(f"a call through {callee.label()} needs a signature")
            signature = callee.signature
        count = len(signature.parameters)
        if len(arguments) < count or (len(arguments) > count and not signature.variadic):
            raise IRError(f"{callee.label()} takes {count} arguments, not {len(arguments)}")
        for argument, type in zip(arguments, signature.parameters):
            _typed(argument, type)
        call = Call(signature, [*arguments, callee])
        if isinstance(callee, Function):
            call.convention = callee.convention
        return self.insert(call, name)

    def intrinsic(
        self, stem: str, overloads: list[Type], result: Type, arguments: list[Value], name: str = ""
    ) -> Call:
        """A call of `llvm.STEM`. `overloads` are the types that end its name."""
        signature = function_type(result, [argument.type for argument in arguments])
        return self.call(
            declare_intrinsic(self.block.function.module, stem, overloads, signature), arguments, name
        )

    def memset(self, destination: Value, byte: Value, size: Value, alignment: int = 1) -> Call:
        arguments = [destination, byte, size, const_bool(False)]
        call = self.intrinsic("memset", [destination.type, size.type], VOID, arguments)
        call.set_attributes(NO_ATTRIBUTES.with_parameter(0, EMPTY_SET.adding(attr.ALIGN, str(alignment))))
        return call

    def memcpy(
        self,
        destination: Value,
        source: Value,
        size: Value,
        alignments: tuple[int, int],
        stem: str = "memcpy",
    ) -> Call:
        """A `memcpy`, or with that stem a `memmove`. The alignments are the destination's and the source's."""
        arguments = [destination, source, size, const_bool(False)]
        call = self.intrinsic(stem, [destination.type, source.type, size.type], VOID, arguments)
        attributes = NO_ATTRIBUTES.with_parameter(0, EMPTY_SET.adding(attr.ALIGN, str(alignments[0])))
        call.set_attributes(attributes.with_parameter(1, EMPTY_SET.adding(attr.ALIGN, str(alignments[1]))))
        return call

    def branch(self, target: Block) -> Instruction:
        return self.insert(branch(target))

    def branch_if(self, condition: Value, if_true: Block, if_false: Block) -> Instruction:
        return self.insert(conditional_branch(_typed(condition, I1), if_true, if_false))

    def switch(self, value: Value, default: Block) -> Switch:
        return self.insert(Switch([value], [default]))

    def ret(self, value: Value | int | None = None) -> Instruction:
        result = self.block.function.signature.result
        return self.insert(Instruction(op.RET, VOID, [] if value is None else [_typed(value, result)]))

    def unreachable(self) -> Instruction:
        return self.insert(unreachable())
