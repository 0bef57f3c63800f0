"""How many bytes of its object lie at and after a pointer: as a number, or as code that computes it."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.memory.pointers import decompose, object_size
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import const_int, is_zero
from midend.ir.deletion import erase_together
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Phi
from midend.ir.layout import DataLayout
from midend.ir.types import address_space_of
from midend.ir.value import Value
from midend.support.budget import Budget

_CHOICE_DEPTH: Final = Budget("object sizes: depth of choices", 3)
_POINTERS: Final = Budget("object sizes: pointers followed", 64)


def bytes_left(
    pointer: Value, offset: int, smallest: bool, null_is_empty: bool, layout: DataLayout, depth: int = 0
) -> int:
    """For `pointer + offset`; -1 if that is not known. Among choices, the smallest or the largest."""
    address = decompose(pointer, layout)
    base = address.base
    offset += address.offset
    if address.terms:
        return -1
    if base.opcode in (op.SELECT, op.PHI) and len(base.operands) <= 4 and _CHOICE_DEPTH.has_room(depth):
        choices = base.operands[1:] if base.opcode == op.SELECT else base.operands
        sizes = [bytes_left(choice, offset, smallest, null_is_empty, layout, depth + 1) for choice in choices]
        return min(sizes) if smallest or min(sizes) < 0 else max(sizes)
    if is_zero(base):
        return 0 if null_is_empty and address_space_of(base.type) == 0 else -1
    size = object_size(base, layout)
    return -1 if size < 0 else size - offset if 0 <= offset <= size else 0


def computed_bytes_left(call: Call) -> Value | None:
    """Code before an `llvm.objectsize` that gives its exact answer; None, and no code, if the object is unknown."""
    measure = _Measure(call)
    found = measure.of(call.operands[0])
    if found is None or call.type.width < measure.type.width:
        erase_together(measure.made)
        return None
    size, offset = found
    builder = Builder(call)
    # An offset before the start is huge when it is read as unsigned, so one test serves both ends.
    outside = builder.compare(predicates.ULT, size, offset)
    return builder.resize(
        builder.select(outside, const_int(size.type, 0), builder.sub(size, offset)), call.type
    )


@final
class _Measure:
    """For each pointer, the size of its object and its offset there, computed where the pointer is."""

    def __init__(self, call: Call) -> None:
        self.layout = call.function.layout
        self.type = self.layout.index_type(call.operands[0].type)
        self.known: dict[Value, tuple[Value, Value]] = {}
        self.made: list[Instruction] = []
        self.steps = 0

    def of(self, pointer: Value) -> tuple[Value, Value] | None:
        self.steps += 1
        found = self.known.get(pointer)
        if found is None and _POINTERS.allows(self.steps):
            found = self._measured(pointer)
            if found is not None:
                self.known[pointer] = found
        return found

    def _kept(self, value: Value, old: Value | None = None) -> Value:
        if value is not old and isinstance(value, Instruction):
            self.made.append(value)
        return value

    def _scaled(self, builder: Builder, number: Value, factor: Value, signed: bool = False) -> Value:
        return self._kept(builder.mul(self._kept(builder.resize(number, self.type, signed), number), factor))

    def _measured(self, pointer: Value) -> tuple[Value, Value] | None:
        address = decompose(pointer, self.layout)
        zero = const_int(self.type, 0)
        size = object_size(address.base, self.layout)
        if size >= 0 and not address.terms:
            return const_int(self.type, size), const_int(self.type, address.offset)
        if not isinstance(pointer, Instruction):
            return None
        if isinstance(pointer, Phi):
            return self._joined(pointer)
        builder = Builder(pointer)
        if address.base is not pointer:
            start = self.of(address.base)
            if start is None:
                return None
            offset = self._kept(builder.add(start[1], const_int(self.type, address.offset)))
            for term in address.terms:
                part = self._scaled(builder, term.value, const_int(self.type, term.scale), not term.unsigned)
                offset = self._kept(builder.add(offset, part))
            return start[0], offset
        if pointer.opcode == op.SELECT:
            first, second = self.of(pointer.operands[1]), self.of(pointer.operands[2])
            if first is None or second is None:
                return None
            condition = pointer.operands[0]
            larger = self._kept(builder.select(condition, first[0], second[0]))
            return larger, self._kept(builder.select(condition, first[1], second[1]))
        if isinstance(pointer, Alloca) and self.layout.size(pointer.allocated_type) >= 0:
            each = const_int(self.type, self.layout.size(pointer.allocated_type))
            return self._scaled(builder, pointer.operands[0], each), zero
        if isinstance(pointer, Call) and pointer.stated.allocsize:
            total: Value = const_int(self.type, 1)
            for index in pointer.stated.allocsize:
                total = self._scaled(builder, pointer.operands[index], total)
            return total, zero
        return None

    def _joined(self, phi: Phi) -> tuple[Value, Value] | None:
        size, offset = Builder(phi).phi(self.type), Builder(phi).phi(self.type)
        self.made += [size, offset]
        self.known[phi] = size, offset
        for value, source in zip(phi.operands, phi.blocks):
            found = self.of(value)
            if found is None:
                return None
            size.add_incoming(found[0], source)
            offset.add_incoming(found[1], source)
        return size, offset
