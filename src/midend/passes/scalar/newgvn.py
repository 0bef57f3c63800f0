"""`newgvn`: optimistic global value numbering, then phi-of-ops. The engine is in `rewrite.numbering`."""

from __future__ import annotations

from midend.analysis.memory_ssa import MemorySSA
from midend.ir.function import Function
from midend.rewrite.numbering.phi_of_operations import make_phis_of_operations
from midend.rewrite.numbering.rounds import number_values
from midend.rewrite.scoped_cse import eliminate_by_dominance


def run(function: Function) -> None:
    number_values(MemorySSA(function))
    epoch = function.epoch
    make_phis_of_operations(function, False)
    if function.epoch != epoch:
        eliminate_by_dominance(function, epoch)
