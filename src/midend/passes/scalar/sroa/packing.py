"""Reads and writes some bytes of a value that stands for a piece of memory."""

from __future__ import annotations

from midend.analysis.facts.values import is_never_poison
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import Constant, ConstantInt, aggregate, const_int, is_zero, poison, zero
from midend.ir.instruction import Instruction
from midend.ir.layout import DataLayout
from midend.ir.types import I32, Type, VectorType, element_count, int_type, vector_type, with_scalar
from midend.ir.value import Value
from midend.simplify.fold import fold


class Packer:
    def __init__(self, position: Instruction) -> None:
        self.builder = Builder(position)
        self.layout: DataLayout = position.function.layout

    def _make(self, opcode: int, type: Type, operands: list[Value]) -> Value:
        instruction = Instruction(opcode, type, operands)
        constants = [operand for operand in operands if isinstance(operand, Constant)]
        folded = fold(instruction, constants, self.layout) if len(constants) == len(operands) else None
        if folded is None:
            return self.builder.insert(instruction)
        instruction.erase()
        return folded

    def _cast(self, opcode: int, value: Value, type: Type) -> Value:
        return value if value.type is type else self._make(opcode, type, [value])

    def _binary(self, opcode: int, value: Value, constant: int) -> Value:
        return self._make(opcode, value.type, [value, const_int(value.type, constant)])

    def _integers_for(self, type: Type) -> Type:
        """The type itself, with integers in place of pointers."""
        return with_scalar(type, int_type(self.layout.pointer_bits(type))) if type.scalar.is_pointer else type

    def convert(self, value: Value, type: Type) -> Value:
        """What a load of `type` reads after a store of `value`. They take the same number of bytes."""
        if value.type is type:
            return value
        if value.type.is_vector and element_count(value.type) > element_count(type):
            value = self._frozen(value)  # A poison lane would spread to the bytes that it is joined with.
        value = self._cast(op.PTRTOINT, value, self._integers_for(value.type))
        bits = 8 * self.layout.store_size(type)
        if value.type.is_int:
            value = self._cast(op.ZEXT, value, int_type(bits))
        if type.is_int:
            return self._cast(op.TRUNC, self._cast(op.BITCAST, value, int_type(bits)), type)
        return self._cast(op.INTTOPTR, self._cast(op.BITCAST, value, self._integers_for(type)), type)

    def _shift(self, whole: Type, offset: int, size: int) -> int:
        return 8 * (self.layout.store_size(whole) - offset - size if self.layout.big_endian else offset)

    def _mask(self, lanes: list[int]) -> Value:
        members = [poison(I32) if lane < 0 else const_int(I32, lane) for lane in lanes]
        return aggregate(vector_type(I32, len(lanes)), members)

    def part_type(self, whole: Type, size: int) -> Type:
        """The natural type for so many bytes of a whole."""
        if size == self.layout.store_size(whole):
            return whole
        if isinstance(whole, VectorType):
            count = size // self.layout.store_size(whole.element)
            return whole.element if count == 1 else vector_type(whole.element, count)
        return int_type(8 * size)

    def extract(self, whole: Value, offset: int, type: Type) -> Value:
        size = self.layout.store_size(type)
        natural = self.part_type(whole.type, size)
        if natural is whole.type:
            part = whole
        elif whole.type.is_vector:
            first = offset // self.layout.store_size(whole.type.scalar)
            if isinstance(natural, VectorType):
                mask = self._mask(list(range(first, first + natural.count)))
                part = self.builder.shuffle(whole, poison(whole.type), mask)
            else:
                part = self.builder.extract_element(whole, first)
        else:
            shift = self._shift(whole.type, offset, size)
            part = self._cast(op.TRUNC, self._binary(op.LSHR, whole, shift) if shift else whole, natural)
        return self.convert(part, type)

    def insert(self, whole: Value, offset: int, part: Value) -> Value:
        """The whole with a smaller part replaced."""
        type = whole.type
        size = self.layout.store_size(part.type)
        part = self.convert(part, self.part_type(type, size))
        if isinstance(type, VectorType):
            first = offset // self.layout.store_size(type.element)
            if not isinstance(part.type, VectorType):
                return self.builder.insert_element(whole, part, first)
            count = part.type.count
            lanes = [lane if lane < count else -1 for lane in range(type.count)]
            wide = self._make(op.SHUFFLEVECTOR, type, [part, poison(part.type), self._mask(lanes)])
            lanes = [
                type.count + lane - first if first <= lane < first + count else lane
                for lane in range(type.count)
            ]
            return self.builder.shuffle(whole, wide, self._mask(lanes))
        shift = self._shift(type, offset, size)
        # In memory, poison in one part would not reach the other.
        whole, part = self._frozen(whole), self._frozen(part)
        kept = self._binary(op.AND, whole, ~(((1 << 8 * size) - 1) << shift))
        return self._make(op.OR, type, [kept, self._place(part, type, shift)])

    def _frozen(self, value: Value) -> Value:
        return value if is_never_poison(value) else self.builder.freeze(value)

    def _place(self, part: Value, type: Type, shift: int) -> Value:
        wide = self._cast(op.ZEXT, part, type)
        return self._binary(op.SHL, wide, shift) if shift else wide

    def join(self, type: Type, parts: list[tuple[int, Value]]) -> Value:
        """An integer from the integers at these byte offsets, which cover it."""
        result: Value | None = None
        for offset, part in parts:
            placed = self._place(part, type, self._shift(type, offset, part.type.width // 8))
            result = placed if result is None else self._make(op.OR, type, [result, placed])
        assert result is not None
        return result

    def fill(self, byte: Value, type: Type) -> Value:
        """What a load of `type` reads after a `memset`."""
        if is_zero(byte):
            return zero(type)
        size = self.layout.store_size(type)
        wide = int_type(8 * size)
        ones = wide.mask // 255
        if isinstance(byte, ConstantInt):
            return self.convert(const_int(wide, byte.value * ones), type)
        return self.convert(
            byte if size == 1 else self._binary(op.MUL, self._cast(op.ZEXT, byte, wide), ones), type
        )
