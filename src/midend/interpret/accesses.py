"""Loads, stores and atomic operations in full generality. With one thread, an atomic is a load and a
store."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from midend.interpret import choosers
from midend.interpret.claims import check_type, set_type
from midend.interpret.code import Step
from midend.interpret.shapes import filled, read_value, size_of, write_value
from midend.interpret.stops import Unsupported, misuse
from midend.interpret.values import STACK, Pointer, Poison, Undef, any_bits, members
from midend.ir import opcodes as op
from midend.ir.instruction import Instruction
from midend.ir.instructions import Atomic, MemoryAccess
from midend.ir.types import Type
from midend.semantics.arithmetic import binary
from midend.semantics.intrinsics import evaluate_intrinsic
from midend.support.integers import mask

if TYPE_CHECKING:
    from midend.interpret.machine import Machine

_UPDATE_INTRINSICS: Final = {
    "max": "smax",
    "min": "smin",
    "umax": "umax",
    "umin": "umin",
    "usub_sat": "usub.sat",
    "fmax": "maxnum",
    "fmin": "minnum",
    "fmaximum": "maximum",
    "fminimum": "minimum",
}


def as_address(value: object) -> Pointer:
    if not isinstance(value, Pointer):
        raise misuse("memory access through", value)
    return value


def perform(machine: Machine, site: MemoryAccess, step: Step, operands: list[object]) -> object:
    if isinstance(site, Atomic):
        return atomic(machine, site, operands)
    is_load = site.opcode == op.LOAD
    pointer = as_address(operands[0 if is_load else 1])
    result: object = None
    if is_load:
        result = load(machine, site, pointer, site.type, step.alignment)
    else:
        store(machine, pointer, site.accessed_type, operands[0], step.alignment)
    target = machine.memory.target_of(pointer)
    if step.type_tag and target.accessible:
        (check_type if is_load else set_type)(
            target, pointer.address - target.address, step.size, step.type_tag
        )
    return result


def load(machine: Machine, site: Instruction, address: object, type: Type, alignment: int) -> object:
    pointer = as_address(address)
    memory = machine.memory
    layout = machine.layout
    size_of(layout, type)
    size = layout.store_size(type)
    source = memory.target_of(pointer)
    offset = pointer.address - source.address
    if size == 0:
        return filled(layout, type, 0)
    if (
        source.kind == STACK
        and not source.accessible
        and not source.released
        and 0 <= offset <= source.size - size
    ):
        return filled(layout, type, Poison(site, f"a load from {source.describe()} outside its lifetime"))
    memory.reach(pointer, size, alignment, False)
    return machine.loaded(read_value(memory, layout, source, offset, type))


def store(machine: Machine, address: object, type: Type, value: object, alignment: int) -> None:
    pointer = as_address(address)
    layout = machine.layout
    if size_of(layout, type):
        target = machine.memory.reach(pointer, layout.store_size(type), alignment, True)
        write_value(machine.memory, layout, target, pointer.address - target.address, type, value)


def atomic(machine: Machine, site: Atomic, operands: list[object]) -> object:
    type = site.accessed_type
    alignment = max(site.alignment, 1)
    # Even an exchange that fails needs memory that it could have written.
    machine.memory.reach(as_address(operands[0]), machine.layout.store_size(type), alignment, True)
    old = load(machine, site, operands[0], type, alignment)
    if site.opcode == op.ATOMICRMW:
        if type.is_vector:
            pairs = zip(members(old), members(operands[1]))
            new: object = [_updated(machine, site, left, right) for left, right in pairs]
        else:
            new = _updated(machine, site, old, operands[1])
        store(machine, operands[0], type, new, alignment)
        return old
    compared: list[int] = []
    for value in (old, operands[1]):
        if isinstance(value, Undef) and not machine.lanes.generous:
            compared.append(machine.lanes.pick(value, site))
        elif isinstance(value, Pointer):
            compared.append(value.address)
        elif isinstance(value, int):
            compared.append(value)
        else:
            raise misuse("'cmpxchg' compares", value)
    succeeds = compared[0] == compared[1] and not (site.weak and machine.lanes.choose(choosers.WEAK, 2, site))
    if succeeds:
        store(machine, operands[0], type, operands[2], alignment)
    return [old, 1 if succeeds else 0]


def _updated(machine: Machine, site: Atomic, old: object, operand: object) -> object:
    if site.operation == "xchg":
        return operand
    numbers: list[int] = []
    for value in (old, operand):
        if isinstance(value, Poison):
            return value.spread()
    for value in (old, operand):
        if isinstance(value, Undef):
            if machine.lanes.generous:
                return any_bits(value.width)
            numbers.append(machine.lanes.pick(value, site))
        elif isinstance(value, int):
            numbers.append(value)
    result = _update(site.operation, numbers[0], numbers[1], site.type.scalar)
    if result < 0:
        raise Unsupported(f"'atomicrmw {site.operation}' cannot be run on {site.type}")
    return result


def _update(name: str, old: int, operand: int, type: Type) -> int:
    if name == "nand":
        return old & operand ^ mask(type.width)
    if name == "uinc_wrap":
        return 0 if old >= operand else old + 1
    if name == "udec_wrap":
        return operand if old == 0 or old > operand else old - 1
    if name == "usub_cond":
        return old - operand if old >= operand else old
    if name in op.BY_NAME:
        return binary(op.BY_NAME[name], 0, old, operand, type)
    return evaluate_intrinsic(_UPDATE_INTRINSICS.get(name, ""), 0, [old, operand], [type, type], type)
