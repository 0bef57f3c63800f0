"""The checks around putting a user's instruction in place, and in the place of another."""

from __future__ import annotations

from typing import Any

import midend
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.types import TOKEN
from midend.support.errors import IRError
from midend.workbench import core
from midend.workbench.editing import (
    check_available,
    check_position,
    editing,
    editing_edges,
    fault_of,
    point_of_use,
)
from midend.workbench.making import as_name, as_operand
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import alive, label_of, view


def insert(builder: Builder, instruction: core.Instruction, name: object = "") -> midend.Instruction:
    try:
        function, text, opcode = editing(alive(builder.block).function), as_name(name), instruction.opcode
        _check_place(builder, instruction)
        # Some checks need to know the block, but a terminator cannot simply be taken back.
        if not instruction.is_terminator:
            builder.insert(instruction, text)
        if fault := fault_of(instruction, function):
            raise IRError(f"cannot build this `{instruction.opname}`: {fault}")
        if instruction.is_terminator:
            builder.insert(instruction, text)
    except Exception:
        # It is among the users of its operands already.
        instruction.erase()
        raise
    function.unverified |= instruction.is_terminator or op.is_pad(opcode)
    return view(instruction)


def _check_place(builder: Builder, instruction: core.Instruction) -> None:
    block, before = builder.block, builder.before
    if instruction.is_terminator and (before is not None or block.is_terminated):
        raise IRError(
            f"a `{instruction.opname}` must end its block; inside `with midend.CfgEdit(function):`, erase the "
            "old terminator, and build `at_end`"
        )
    if before is not None:
        check_position(before)
    elif block.is_terminated:
        raise IRError(f"{label_of(block)} has its terminator; use `Builder(before=block.terminator)`")


def operand(builder: Builder, given: object, type: core.Type | None = None) -> core.Value:
    block = builder.block
    value = as_operand(given, type, alive(block).function)
    check_available(value, (block, builder.before))
    return value


def pair(builder: Builder, left: Any, right: Any) -> list[core.Value]:
    """A Python number takes the type of the other."""
    typed = left if isinstance(left, ReadOnly) else right
    subject = typed._core if isinstance(typed, ReadOnly) else None
    type = subject.type if isinstance(subject, core.Value) else None
    return [operand(builder, left, type), operand(builder, right, type)]


def replace_uses(old: core.Instruction | core.Argument, replacement: object) -> None:
    _replace_uses(old, as_operand(replacement, old.type, alive(old).function))


def _replace_uses(old: core.Instruction | core.Argument, new: core.Value) -> None:
    if new is old:
        return
    if old.type is TOKEN:
        raise IRError(f"{label_of(old)} is a token, and cannot be replaced")
    own = []
    for use in old.uses():
        assert isinstance(use.user, core.Instruction)
        if use.user is new:
            own.append(use.index)
        else:
            check_available(new, point_of_use(use.user, use.index))
    editing(old.function)
    old.replace_all_uses_with(new)
    for index in own:
        new.set_operand(index, old)


def replace(instruction: core.Instruction, value: object) -> None:
    alive(instruction)
    new = as_operand(value, instruction.type, instruction.function)
    if new is instruction:
        return
    if isinstance(new, core.Instruction) and instruction in new.operands:
        raise IRError(
            f"cannot erase {label_of(instruction)}: its replacement {label_of(new)} uses it; call "
            "`replace_all_uses_with`, which keeps it"
        )
    if instruction.is_terminator:
        editing_edges(instruction.function, "replace a terminator")
    _replace_uses(instruction, new)
    instruction.function.unverified |= instruction.row.is_pad
    instruction.replace_with(new)
