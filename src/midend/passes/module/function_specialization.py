"""`function-specialization`: copies a function for each function that it is given and calls in a loop.

The call is then direct, and can be inlined: a sort gets its comparison.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.call_graph import all_calls_of, calls_in
from midend.cfg.loops import loops
from midend.edit.function_cloning import clone_function
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.function import Argument, Function
from midend.ir.instruction import instruction_users
from midend.ir.module import Module
from midend.ir.reporting import count
from midend.ir.types import PTR
from midend.support.budget import Budget
from midend.target.code_size import size_of_blocks, wants_small_code

_SIZE: Final = Budget("function-specialization: size of a function", 400)
_COPIES: Final = Budget("function-specialization: copies of a function", 3)


def run(module: Module) -> None:
    for function in module.definitions():
        called = [each for each in function.arguments if each.type is PTR and _is_called_in_loop(each)]
        calls = all_calls_of(function) if called else None
        if (
            calls
            and not wants_small_code(function)
            and not function.stated.optnone
            and not function.comdat
            and function.type is PTR
        ):
            if _SIZE.allows(size_of_blocks(function.blocks, _SIZE.size)) and _can_be_copied(function):
                _specialize(function, called[0].index, calls)


def _is_called_in_loop(argument: Argument) -> bool:
    calls = [
        user for user in instruction_users(argument) if isinstance(user, Call) and user.callee is argument
    ]
    return argument.attributes.byval is None and any(
        loops(call.function).loop_of(call.block) for call in calls
    )


def _can_be_copied(function: Function) -> bool:
    calls = calls_in(function)
    is_plain = not any(
        call.stated.convergent or call.stated.noduplicate or call.callee.opcode == op.INLINE_ASM
        for call in calls
    )
    return (
        is_plain
        and all(block.address is None for block in function.blocks)
        and "localescape" not in [call.intrinsic for call in calls]
    )


def _specialize(function: Function, index: int, calls: list[Call]) -> None:
    copies: dict[Function, Function] = {}
    for call in calls:
        given = call.operands[index]
        if isinstance(given, Function) and not given.is_declaration and call.function is not function:
            name = f"{function.name}.specialized.{len(copies)}"
            if given not in copies and _COPIES.has_room(len(copies)) and function.module.lookup(name) is None:
                count("Number of specializations created")
                copy = copies[given] = clone_function(function, name)[0]
                copy.arguments[index].replace_all_uses_with(given)
                for inner in calls_in(copy):
                    if inner.callee is function and inner.operands[index] is given:
                        inner.set_operand(len(inner.operands) - 1, copy)
            if given in copies:
                call.set_operand(len(call.operands) - 1, copies[given])
