"""Variable arguments.

Front ends expand `va_arg` themselves, for their target's `va_list`. So `va_start` fills in a list of that
layout which says that the registers are used up, and all the arguments lie in memory, in slots of a word.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from midend.interpret.accesses import as_address, load, store
from midend.interpret.shapes import size_of
from midend.interpret.values import STACK, Allocation, Pointer, start_of
from midend.ir.instruction import Instruction
from midend.ir.types import I32, PTR, Type
from midend.support.integers import align_up

if TYPE_CHECKING:
    from midend.interpret.machine import Machine


def _list_layout(machine: Machine) -> tuple[int, int, list[tuple[int, int]]]:
    """The size of a `va_list`, the offset of its pointer to the next argument, and its other `i32` fields."""
    triple = machine.module.triple
    word = machine.memory.pointer_size
    if word == 8 and "windows" not in triple:
        if triple.startswith("x86_64"):
            return 24, 8, [(0, 48), (4, 176)]
        if triple.startswith("aarch64") and "apple" not in triple:
            return 32, 0, [(24, 0), (28, 0)]
    return word, 0, []


def _slot(machine: Machine, address: int, type: Type) -> tuple[int, int]:
    """Where an argument goes if the last ended at `address`, and where its slot ends."""
    word = machine.memory.pointer_size
    size = size_of(machine.layout, type)
    start = align_up(address, 16 if word == 8 and machine.layout.alignment(type) > 8 else word)
    end = start + align_up(size, word)
    return (end - size if machine.layout.big_endian and size < word else start), end


def pack(machine: Machine, values: list[object], types: list[Type], copied: list[Type | None]) -> Allocation:
    """Lay out a call's extra arguments. Where `copied` has a type, the argument points at one to pass by
    value."""
    offsets: list[int] = []
    end = 0
    for type, pointee in zip(types, copied):
        offset, end = _slot(machine, end, type if pointee is None else pointee)
        offsets.append(offset)
    area = machine.memory.allocate(STACK, None, end, 16)
    for index, value in enumerate(values):
        place = start_of(area).plus(offsets[index])
        pointee = copied[index]
        if pointee is None:
            store(machine, place, types[index], value, 1)
        else:
            machine.memory.copy(place, as_address(value), size_of(machine.layout, pointee), False)
    return area


def start(machine: Machine, argument_list: Pointer, area: Pointer) -> None:
    _, cursor, fields = _list_layout(machine)
    store(machine, argument_list.plus(cursor), PTR, area, 1)
    for offset, number in fields:
        store(machine, argument_list.plus(offset), I32, number, 1)


def copy(machine: Machine, destination: Pointer, source: Pointer) -> None:
    machine.memory.copy(destination, source, _list_layout(machine)[0], True)


def cursor_of_parameter(machine: Machine, site: Instruction, argument_list: Pointer) -> Pointer:
    """The next argument of a `va_list` that was passed to a function: by value if it is a plain pointer."""
    _, cursor, fields = _list_layout(machine)
    return as_address(load(machine, site, argument_list.plus(cursor), PTR, 1)) if fields else argument_list


def read(machine: Machine, site: Instruction, cursor: Pointer, type: Type) -> tuple[object, Pointer]:
    """The argument at a cursor, and the cursor after it."""
    address, end = _slot(machine, cursor.address, type)
    return load(machine, site, cursor.plus(address - cursor.address), type, 1), cursor.plus(
        end - cursor.address
    )


def next_argument(machine: Machine, site: Instruction, argument_list: Pointer) -> object:
    """The `va_arg` instruction."""
    field = argument_list.plus(_list_layout(machine)[1])
    value, cursor = read(machine, site, as_address(load(machine, site, field, PTR, 1)), site.type)
    store(machine, field, PTR, cursor, 1)
    return value
