"""`dce`: deletes instructions that have no users and no side effects."""

from __future__ import annotations

from midend.ir.deletion import erase_if_dead
from midend.ir.function import Function


def run(function: Function) -> None:
    for instruction in function.instructions:
        if instruction.first_use is None:
            erase_if_dead(instruction)
