"""Argument lists that stay in their function. Each is a cursor, and an argument is a function of its cursor.

Where either side has any other list, all the operations on lists are events.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, NamedTuple

from midend.ir import opcodes as op
from midend.ir.call import Call, intrinsic_of
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca
from midend.ir.value import Value
from midend.validate import terms as t
from midend.validate.flow import Flow
from midend.validate.knowledge import Path
from midend.validate.lanes import SHAPE_WIDTH, Lane, poison_lane, scalars
from midend.validate.objects import OUTSIDE, unknown_owner
from midend.validate.run import Run
from midend.validate.terms import BOOLEAN

if TYPE_CHECKING:
    from midend.validate.machine import Machine

LISTS: Final = "va_list: it fits its variable and owns nothing, and the arguments in it are not undef"


class _Cursor(NamedTuple):
    """The key, among a run's values, of a list's place. That is poison while the list is not in use."""

    list: Value


def _lists_of(user: Value) -> list[Value]:
    if (
        isinstance(user, Call)
        and user.opcode == op.CALL
        and user.intrinsic in ("va_start", "va_copy", "va_end")
    ):
        return list(user.arguments)
    return list(user.operands) if user.opcode == op.VA_ARG else []


def local_lists(*flows: Flow) -> set[Value]:
    """All the lists, if nothing else touches them; else none. An invariant has no slot for a cursor, so no loops."""
    users = [each for flow in flows for each in flow.instructions if _lists_of(each)]
    lists = {each for user in users for each in _lists_of(user)}
    is_plain = not any(flow.cycles for flow in flows) and not any(map(_promises_more, users))
    is_local = all(isinstance(each, Alloca) and all(map(_lists_of, each.users())) for each in lists)
    return lists if is_plain and is_local else set()


def _promises_more(user: Instruction) -> bool:
    if not isinstance(user, Call):
        return bool(user.metadata)
    stated = [user.attributes.function, *user.attributes.parameters]
    is_misplaced = user.intrinsic == "va_start" and not user.function.signature.variadic
    return is_misplaced or bool(user.tail or user.bundles or any(each.attributes for each in stated))


def start_lists(machine: Machine, run: Run) -> None:
    run.values.update({_Cursor(each): (poison_lane(SHAPE_WIDTH),) for each in machine.setting.lists})


def is_on_local_list(machine: Machine, instruction: Instruction) -> bool:
    return bool(machine.setting.lists and _lists_of(instruction))


def execute_on_list(machine: Machine, run: Run, path: Path, instruction: Instruction) -> None:
    name, lists = intrinsic_of(instruction), [_Cursor(each) for each in _lists_of(instruction)]
    if name == "va_start":
        run.values[lists[0]] = (Lane(t.constant(0, SHAPE_WIDTH)),)
        return
    if name == "va_end":
        run.values[lists[0]] = (poison_lane(SHAPE_WIDTH),)
        return
    if name == "va_copy":
        run.values[lists[0]] = run.values[lists[1]]
        return
    place, type = machine.settled(path, run.values[lists[0]][0]).bits, instruction.type
    machine.require(path, t.apply(("has argument", type.text), BOOLEAN, place))
    value = []
    for index, scalar in enumerate(scalars(type)):
        key = ("next argument", type.text, index)
        owner = unknown_owner((key, "owner"), OUTSIDE, place) if scalar.is_pointer else None
        bits = t.apply(key, machine.operations.width_of(scalar), place)
        value.append(Lane(bits, t.apply((key, "poison"), BOOLEAN, place), owner))
    machine.define(run, instruction, tuple(value))
    run.values[lists[0]] = (Lane(t.apply(("after argument", type.text), SHAPE_WIDTH, place)),)
