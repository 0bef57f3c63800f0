"""`instsimplify`: replaces each instruction whose value exists already or is a constant, and erases dead code.

One sweep in reverse post-order meets operands before their users; only phis can need a second look. Every step
takes all the uses from an instruction, so it ends.
"""

from __future__ import annotations

from midend.analysis.facts.bits import bits_of
from midend.cfg.order import reverse_postorder
from midend.ir.call import Call
from midend.ir.constants import const_int
from midend.ir.deletion import erase_if_dead
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.reporting import count
from midend.ir.value import Value, fresh_mark
from midend.simplify.simplifier import Query, simplify_with


def run(function: Function) -> None:
    pending: list[Instruction] = []
    for block in reversed(reverse_postorder(function)):
        pending.extend(reversed(block.instructions))
    queued = fresh_mark()
    for instruction in pending:
        instruction.mark = queued
    query = Query(function.layout)
    while pending:
        instruction = pending.pop()
        instruction.mark = 0
        if instruction.erased or erase_if_dead(instruction) or instruction.first_use is None:
            continue
        query.at = instruction
        value = _simpler_value(instruction, query)
        if value is not None:
            for user in instruction_users(instruction):
                if user.mark != queued:
                    user.mark = queued
                    pending.append(user)
            instruction.replace_all_uses_with(value)
            erase_if_dead(instruction)
            count("Number of instructions simplified")


def _simpler_value(instruction: Instruction, query: Query) -> Value | None:
    value = simplify_with(instruction, instruction.operands, query)
    if value is None and instruction.type.scalar.is_int and not instruction.is_terminator:
        known = bits_of(instruction, query)
        if known.is_constant() and not (isinstance(instruction, Call) and instruction.tail == "musttail"):
            return const_int(instruction.type, known.ones)
    return value
