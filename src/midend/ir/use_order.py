"""Puts the uses of globals in the order of the text, so that it no longer tells which function was edited when."""

from __future__ import annotations

from midend.ir.module import Module
from midend.ir.value import Value, fresh_mark


def order_global_uses(module: Module) -> None:
    seen = fresh_mark()
    pending: list[Value] = []
    for value in module.globals():
        _renew_uses(value, pending, seen)
    for function in module.definitions():
        block = function.first
        while block is not None:
            instruction = block.first
            while instruction is not None:
                _renew_uses(instruction, pending, seen)
                instruction = instruction.next
            block = block.next
    while pending:
        _renew_uses(pending.pop(), pending, seen)


def _renew_uses(user: Value, pending: list[Value], seen: int) -> None:
    for index in range(len(user.operands)):
        operand = user.operands[index]
        if operand.tracked and operand.row.is_constant:
            user.renew_use(index)
            if not operand.row.is_global and operand.mark != seen:
                operand.mark = seen
                pending.append(operand)
