"""`dse`: remove writes that change nothing, and writes that nothing reads.

The two kinds go in separate steps, since of two equal stores each would otherwise excuse the other.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.memory_ssa import MemorySSA
from midend.ir.function import Function
from midend.passes.scalar.dse.idle import remove_idle_writes
from midend.passes.scalar.dse.unread import remove_unread_writes
from midend.passes.scalar.dse.zeroing import use_calloc
from midend.support.budget import Budget

# A removed store may take a load along, which had kept an earlier store alive.
_MOST_ROUNDS: Final = Budget("dse: most rounds", 2)


def run(function: Function) -> None:
    use_calloc(function)
    memory = MemorySSA(function)
    for _ in range(_MOST_ROUNDS.size):
        epoch = function.epoch
        remove_unread_writes(memory.aliases)
        remove_idle_writes(memory)
        if function.epoch == epoch:
            break
    else:
        _MOST_ROUNDS.run_out()
