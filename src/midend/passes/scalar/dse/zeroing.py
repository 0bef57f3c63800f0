"""`malloc` and a `memset` of it all to zero become `calloc`, which gets fresh pages zeroed for nothing."""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.call_graph import calls_in
from midend.analysis.calls.library import library_function
from midend.analysis.memory.speculation import is_sanitized
from midend.edit.library import call_library, can_call_library
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import const_int, is_zero
from midend.ir.effects import has_side_effects
from midend.ir.function import Function
from midend.ir.instructions import Compare
from midend.ir.reporting import count
from midend.support.budget import Budget

_LONGEST_GAP: Final = Budget("dse.zeroing: longest gap", 16)


def use_calloc(function: Function) -> None:
    if "malloc" not in function.module.functions or is_sanitized(function):
        return
    for call in calls_in(function):
        if (
            not call.erased
            and call.intrinsic == "memset"
            and is_zero(call.operands[1])
            and is_zero(call.operands[3])
        ):
            allocation = call.operands[0]
            if (
                isinstance(allocation, Call)
                and allocation.opcode == op.CALL
                and library_function(allocation) == "malloc"
            ):
                size = allocation.operands[0]
                if (
                    size is call.operands[2]
                    and _follows(call, allocation)
                    and can_call_library(function, "calloc")
                ):
                    count("Number of calls of malloc made calloc")
                    zeroed = call_library(Builder(allocation), "calloc", [const_int(size.type, 1), size])
                    zeroed.name = allocation.name
                    call.erase()
                    allocation.replace_with(zeroed)


def _follows(fill: Call, allocation: Call) -> bool:
    """Whether it runs once after each allocation that succeeds, with no write between."""
    instruction = allocation.next
    for _ in range(_LONGEST_GAP.size):
        if instruction is None or instruction is fill or has_side_effects(instruction):
            break
        if instruction.is_terminator:
            test = instruction.operands[0] if instruction.opcode == op.BR and instruction.operands else None
            if not isinstance(test, Compare) or not predicates.is_equality(test.predicate):
                break
            onward = instruction.successors[1 if test.predicate == predicates.EQ else 0]
            if (
                test.operands[0] is not allocation
                or not is_zero(test.operands[1])
                or len(onward.predecessors) != 1
            ):
                break
            instruction = onward.first
        else:
            instruction = instruction.next
    return instruction is fill
