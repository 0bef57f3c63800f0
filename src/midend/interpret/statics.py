"""The globals of one run, and the values of constants. A global gets its memory when it is first
mentioned."""

from __future__ import annotations

from collections.abc import Callable
from typing import final

from midend.interpret.memory import fill_bytes, put_bytes
from midend.interpret.operations import Operations
from midend.interpret.shapes import DEEPEST_NESTING, filled, member_offset, size_of, write_value
from midend.interpret.stops import Unsupported
from midend.interpret.values import (
    CODE,
    EXTERNAL,
    GLOBAL,
    NULL,
    Allocation,
    Pointer,
    Poison,
    any_bits,
    start_of,
)
from midend.ir import opcodes as op
from midend.ir.constants import BlockAddress, ConstantBytes, ConstantExpression, ConstantFloat, ConstantInt
from midend.ir.globals import Global, GlobalAlias, GlobalVariable
from midend.ir.module import Module
from midend.ir.types import element_count
from midend.ir.value import Value


@final
class Statics:
    """`is_provided` says whether the run supplies a global that the module only declares."""

    def __init__(self, module: Module, operations: Operations, is_provided: Callable[[Global], bool]) -> None:
        self._module = module
        self._operations = operations
        self._memory = operations.memory
        self._layout = operations.layout
        self._is_provided = is_provided
        self._addresses: dict[Value, Pointer] = {}
        self._uninitialized: list[Allocation] = []

    def define(self, variable: GlobalVariable, address: Pointer) -> None:
        """Say where a variable lies, before anything mentions it."""
        self._addresses.setdefault(variable, address)

    def value_of(self, constant: Value) -> object:
        value = self._evaluate(constant, 0)
        # Initializers mention other globals, in chains of any length.
        while self._uninitialized:
            allocation = self._uninitialized.pop()
            variable = allocation.owner
            assert isinstance(variable, GlobalVariable)
            fill_bytes(allocation, 0, allocation.size, 0)
            if variable.initializer is not None:
                self._initialize(allocation, variable.initializer)
        return value

    def _evaluate(self, constant: Value, depth: int) -> object:
        if isinstance(constant, ConstantInt):
            return constant.value
        if isinstance(constant, ConstantFloat):
            return constant.bits
        if depth > DEEPEST_NESTING:
            raise Unsupported(f"a constant is nested more than {DEEPEST_NESTING} deep")
        opcode = constant.opcode
        if opcode == op.ZERO:
            return filled(self._layout, constant.type, 0)
        if opcode == op.UNDEF:
            return filled(self._layout, constant.type, None)
        if opcode == op.POISON:
            return filled(self._layout, constant.type, Poison(constant, "the constant 'poison'"))
        if isinstance(constant, ConstantBytes):
            return list(constant.data)
        if isinstance(constant, Global) and constant.module is not self._module:
            # A body that was borrowed from another module is linked by name.
            constant = self._module.lookup(constant.name) or constant
        if isinstance(constant, GlobalAlias):
            if constant.is_ifunc:
                raise Unsupported(f"the ifunc {constant.label()} cannot be run")
            return self._evaluate(constant.aliasee, depth + 1)
        if isinstance(constant, (Global, BlockAddress)):
            address = self._addresses.get(constant)
            if address is None:
                address = self._addresses[constant] = self._place(constant)
            return address
        operands = [self._evaluate(operand, depth + 1) for operand in constant.operands]
        if opcode == op.SPLAT:
            return operands * element_count(constant.type)
        if isinstance(constant, ConstantExpression):
            if not op.is_instruction(constant.operation):
                return operands[0]
            return self._operations.evaluate(constant, operands)
        return operands

    def _place(self, owner: Value) -> Pointer:
        memory = self._memory
        is_missing = isinstance(owner, Global) and owner.is_declaration and not self._is_provided(owner)
        if is_missing and isinstance(owner, Global) and owner.linkage == "extern_weak":
            return NULL
        if not isinstance(owner, GlobalVariable):
            alignment = owner.alignment if isinstance(owner, Global) else 0
            return start_of(memory.allocate(CODE, owner, 1, alignment or 16))
        alignment = owner.alignment or self._layout.preferred_alignment(owner.value_type)
        if is_missing:
            return start_of(memory.allocate(EXTERNAL, owner, 0, alignment))
        size = size_of(self._layout, owner.value_type)
        # LLVM gives a large variable with no stated alignment that of a vector, and relies on it.
        if not owner.alignment and size > 16:
            alignment = max(alignment, 16)
        allocation = memory.allocate(GLOBAL, owner, size, alignment)
        allocation.writable = not owner.is_constant
        # It was there before any call began.
        allocation.serial = 0
        self._uninitialized.append(allocation)
        return start_of(allocation)

    def _initialize(self, allocation: Allocation, initializer: Value) -> None:
        layout = self._layout
        pending = [(0, initializer)]
        while pending:
            offset, constant = pending.pop()
            type = constant.type
            if isinstance(constant, ConstantBytes):
                put_bytes(allocation, offset, constant.data)
            elif constant.opcode == op.AGGREGATE and type.is_aggregate:
                for index, member in enumerate(constant.operands):
                    pending.append((offset + member_offset(layout, type, index), member))
            elif constant.opcode == op.UNDEF:
                fill_bytes(allocation, offset, layout.store_size(type), any_bits(8))
            elif constant.opcode == op.POISON:
                fill_bytes(
                    allocation, offset, layout.store_size(type), Poison(constant, "a poison initializer")
                )
            elif constant.opcode != op.ZERO:
                write_value(self._memory, layout, allocation, offset, type, self._evaluate(constant, 0))
