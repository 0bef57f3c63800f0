"""Who calls whom. It is read from the use lists each time, so it cannot be stale."""

from __future__ import annotations

from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.instruction import instruction_users
from midend.ir.module import Module
from midend.support.components import strong_components


def calls_in(function: Function) -> list[Call]:
    if function.outline is not None and function.forgotten_at == function.epoch:
        return function.outline.calls.copy()
    calls: list[Call] = []
    block = function.first
    while block is not None:
        instruction = block.first
        while instruction is not None:
            if isinstance(instruction, Call):
                calls.append(instruction)
            instruction = instruction.next
        block = block.next
    return calls


def count_indirect_calls(function: Function) -> int:
    return len([call for call in calls_in(function) if not call.callee.row.is_constant])


def is_bound_to_return(call: Call) -> bool:
    """Whether a `ret` of this call's own value must follow it."""
    return call.tail == "musttail" or call.intrinsic == "experimental.deoptimize"


def all_calls_of(function: Function) -> list[Call] | None:
    """Every call of a function, if it can be reached in no other way: not from outside, nor by address."""
    if not function.is_local:
        return None
    function.remove_dead_users()
    calls: list[Call] = []
    for use in function.uses():
        user = use.user
        if not isinstance(user, Call) or use.index != len(user.operands) - 1:
            return None
        if user.signature is not function.signature or user.parent is None:
            return None
        calls.append(user)
    return calls


def bottom_up_components(module: Module) -> list[list[Function]]:
    """The defined functions, grouped by cycles of direct calls, with callees before their callers."""
    functions = module.definitions()
    numbers = {function: number for number, function in enumerate(functions)}
    callees: list[list[int]] = [[] for _ in functions]
    for number, function in enumerate(functions):
        for user in function.users():
            if isinstance(user, Call) and user.callee is function and user.parent is not None:
                caller = numbers.get(user.function)
                if caller is not None:
                    callees[caller].append(number)
    return [[functions[number] for number in component] for component in strong_components(callees)]


def bottom_up_waves(module: Module) -> list[list[list[Function]]]:
    """The components in waves. Each follows the waves of the earlier components that it calls or mentions.

    A mention counts because inlining may turn it into a call.
    """
    components = bottom_up_components(module)
    numbers = {function: number for number, component in enumerate(components) for function in component}
    heights = [0] * len(components)
    waves: list[list[list[Function]]] = []
    for number, component in enumerate(components):
        height = heights[number]
        if height == len(waves):
            waves.append([])
        waves[height].append(component)
        for function in component:
            for user in instruction_users(function):
                later = numbers.get(user.function, number)
                if later > number:
                    heights[later] = max(heights[later], height + 1)
    return waves
