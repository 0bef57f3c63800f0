"""The steps of value numbering, in order."""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.memory_ssa import MemorySSA
from midend.edit.forwarding import commit_forwarding, plan_forwarding
from midend.ir import opcodes as op
from midend.ir.function import Function
from midend.ir.reporting import count
from midend.passes.numbering.optimistic.elimination import eliminate
from midend.passes.numbering.optimistic.solver import Solver
from midend.passes.numbering.scoped_cse import eliminate_by_dominance
from midend.support.budget import Budget

# Every round is complete and sound by itself; another only finds what the folding after the last has uncovered.
_MOST_ROUNDS: Final = Budget("optimistic.rounds: most rounds", 3)


def number_values(memory: MemorySSA, simplified_at: int = -1) -> None:
    """Remove all that is fully redundant. What has not changed since the epoch `simplified_at` is taken as simple.

    The walk by dominance comes first and last. It turns the equalities of branches into operands for the solver,
    and it folds with what the solver must not use: flags, undef and poison.
    """
    function = memory.function
    eliminate_by_dominance(function, simplified_at)
    for _ in range(_MOST_ROUNDS.size):
        epoch = function.epoch
        uncovered = remove_congruent(memory)
        if function.epoch == epoch:
            break
        eliminate_by_dominance(function, epoch)
        if not (uncovered or _has_decided_branch(function)):
            break
    else:
        _MOST_ROUNDS.run_out()


def remove_congruent(memory: MemorySSA) -> bool:
    """One round of the solver. True if it has cut edges or forwarded stores in a way that may uncover more."""
    solver = Solver(memory)
    solver.solve()
    count("Number of sweeps", solver.partition.sweep + 1)
    forwarded = plan_forwarding(memory)
    cfg_epoch = memory.function.cfg_epoch
    eliminate(solver)
    solver.partition.dissolve()
    return commit_forwarding(forwarded) or memory.function.cfg_epoch != cfg_epoch


def _has_decided_branch(function: Function) -> bool:
    for block in function.blocks:
        terminator = block.terminator
        if len(block.successors) > 1 and (terminator.opcode == op.BR or terminator.opcode == op.SWITCH):
            if terminator.operands[0].opcode == op.CONSTANT_INT:
                return True
    return False
