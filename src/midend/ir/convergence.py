"""Where convergence control tokens must stand.

`llvm.experimental.convergence.entry` belongs in the entry block and `.loop` in the header of its cycle, each before
every other convergent call of its block. A function that has tokens makes no convergent call without one.
"""

from __future__ import annotations

from typing import Final

from midend.ir.call import intrinsic_of
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.module import Module

_ANCHOR: Final = "llvm.experimental.convergence.anchor"
_ENTRY: Final = "llvm.experimental.convergence.entry"
_LOOP: Final = "llvm.experimental.convergence.loop"


def declares_tokens(module: Module) -> bool:
    """Whether the module can make a first token, from which any other comes."""
    return _ANCHOR in module.functions or _ENTRY in module.functions


def precedes_placed_token(position: Instruction) -> bool:
    """Whether a token that must lead its block is made there, at `position` or after it."""
    declared = position.function.module.functions
    if _ENTRY not in declared and _LOOP not in declared:
        return False
    instruction: Instruction | None = position
    while instruction is not None:
        if intrinsic_of(instruction) in ("experimental.convergence.entry", "experimental.convergence.loop"):
            return True
        instruction = instruction.next
    return False


def controls_convergence(function: Function) -> bool:
    for name in (_ANCHOR, _ENTRY):
        declaration = function.module.functions.get(name)
        if declaration is not None:
            for user in declaration.users():
                if isinstance(user, Instruction) and user.parent is not None and user.function is function:
                    return True
    return False
