"""`argpromotion`: a function that only reads a few scalars through a pointer gets their values instead."""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.call_graph import all_calls_of
from midend.analysis.memory.pointers import decompose
from midend.analysis.memory.speculation import is_sanitized
from midend.edit.function_cloning import hand_over
from midend.ir import opcodes as op
from midend.ir.attributes import EMPTY_SET, AttributeList
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import poison
from midend.ir.copying import copy_blocks
from midend.ir.deletion import erase_if_dead
from midend.ir.effects import WRITES, effects, may_leave, why_pinned
from midend.ir.function import Argument, Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Load
from midend.ir.module import Module
from midend.ir.reporting import count
from midend.ir.schema import attributes as attr
from midend.ir.schema.payloads import READ_OTHER
from midend.ir.types import PTR, Type, function_type
from midend.ir.value import Value
from midend.passes.module.signatures import is_fixed, replace_call
from midend.support.budget import Budget

_PARTS: Final = Budget("argpromotion: parts of an argument", 2)
# The loads of each offset and type.
_Parts = dict[tuple[int, Type], list[Load]]


def run(module: Module) -> None:
    for function in module.definitions():
        calls = all_calls_of(function)
        if not calls or function.signature.variadic or is_sanitized(function) or function.type is not PTR:
            continue
        promoted = {each.index: parts for each in function.arguments if (parts := _parts(each))}
        if (
            promoted
            and not is_fixed(function, calls)
            and not _displaces_result(function, calls, promoted)
            and all(_passes_alike(call.function, function) for call in calls)
            and all(call.function is not function for call in calls)
        ):
            is_free = module.lookup(f"{function.name}.argprom") is None and not function.comdat
            if is_free and all(block.address is None for block in function.blocks):
                count("Number of pointer arguments promoted", len(promoted))
                _promote(function, calls, promoted)


def _parts(argument: Argument) -> _Parts:
    stated, layout = argument.attributes, argument.function.layout
    if (
        argument.type is not PTR
        or stated.traits & (attr.KEEPS_PARAMETER | attr.SIZES_POINTEE)
        or stated.returned
    ):
        return {}
    parts: _Parts = {}
    pointers: list[Value] = [argument]
    for pointer in pointers:
        for user in instruction_users(pointer):
            if user.opcode == op.GETELEMENTPTR:
                pointers.append(user)
                continue
            if (
                not isinstance(user, Load)
                or not user.is_simple
                or user.type.is_aggregate
                or user.type.is_vector
            ):
                return {}
            address = decompose(pointer, layout)
            if address.terms or address.base is not argument or why_pinned(user):
                return {}
            parts.setdefault((address.offset, user.type), []).append(user)
    if not parts or not _PARTS.allows(len(parts)):
        return {}
    first = _run_first(argument.function)
    for (offset, type), loads in parts.items():
        # Nothing else writes what a `noalias` pointer reads.
        is_unchanged = stated.noalias or all(load in first for load in loads)
        is_safe = 0 <= offset <= stated.dereferenceable - layout.store_size(type)
        if not is_unchanged or not (is_safe or any(load in first for load in loads)):
            return {}
    return parts


def _run_first(function: Function) -> set[Instruction]:
    """What is certain to run, before anything is written."""
    found: set[Instruction] = set()
    instruction = function.entry.first
    while instruction is not None and not effects(instruction) & WRITES and not may_leave(instruction):
        found.add(instruction)
        instruction = instruction.next
    return found


def _widened(attributes: AttributeList, size: int, promoted: dict[int, _Parts]) -> AttributeList:
    groups = [
        [EMPTY_SET] * len(promoted[at]) if at in promoted else [attributes.parameter(at)]
        for at in range(size)
    ]
    function = attributes.function
    if any(type.scalar.is_pointer for parts in promoted.values() for _, type in parts):
        # What it did through a pointer that it loaded, it now does through an argument.
        function = function.with_memory(function.memory | function.memory // READ_OTHER)
    return AttributeList(function, attributes.result, [each for group in groups for each in group])


def _displaces_result(function: Function, calls: list[Call], promoted: dict[int, _Parts]) -> bool:
    """The place for a result must stay one of the first two parameters."""
    lists = [function.attributes, *[call.attributes for call in calls]]
    return len(promoted.get(0, {})) > 1 and any(each.parameter(1).sret for each in lists)


def _passes_alike(caller: Function, callee: Function) -> bool:
    """Which registers a float or a vector travels in depends on the features of the processor."""
    mine, theirs = caller.stated, callee.stated
    return mine.target_cpu == theirs.target_cpu and mine.target_features == theirs.target_features


def _promote(old: Function, calls: list[Call], promoted: dict[int, _Parts]) -> None:
    module, name, size = old.module, old.name, len(old.arguments)
    groups = [
        [type for _, type in promoted[each.index]] if each.index in promoted else [each.type]
        for each in old.arguments
    ]
    new = module.add_function(
        f"{name}.argprom", function_type(old.signature.result, [type for each in groups for type in each])
    )
    hand_over(old, new)
    new.attributes = _widened(old.attributes, size, promoted)
    arguments = iter(new.arguments)
    mapping: dict[Value, Value] = {}
    values: dict[Load, Value] = {}
    for argument in old.arguments:
        mapping[argument] = poison(PTR) if argument.index in promoted else next(arguments)
        for loads in promoted.get(argument.index, {}).values():
            values.update(dict.fromkeys(loads, next(arguments)))
    copy_blocks(old.blocks, new, mapping)
    for load, value in values.items():
        mapping[load].replace_all_uses_with(value)
        erase_if_dead(mapping[load])
    for call in calls:
        builder = Builder(before=call)
        given: list[Value] = []
        for index, operand in enumerate(call.arguments):
            parts: list[Value] = [
                builder.load(type, builder.offset(operand, offset), 1)
                for offset, type in promoted.get(index, {})
            ]
            given += parts or [operand]
        replace_call(call, new, given, _widened(call.attributes, size, promoted))
    module.erase([old])
