"""`mem2reg`: turns stack slots that are only loaded and stored into SSA values."""

from __future__ import annotations

from midend.edit.promotion import is_promotable, promote_allocas
from midend.ir.function import Function
from midend.ir.instructions import Alloca


def run(function: Function) -> None:
    # Promoting a slot that held another's address can make that one promotable.
    while True:
        allocas = [
            each for each in function.entry.instructions if isinstance(each, Alloca) and is_promotable(each)
        ]
        if not allocas:
            return
        promote_allocas(function, allocas)
