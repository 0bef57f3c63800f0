"""`newgvn`: optimistic global value numbering, then phi-of-ops. The engine is in `passes.numbering.optimistic`."""

from __future__ import annotations

from midend.analysis.memory.memory_ssa import MemorySSA
from midend.ir.function import Function
from midend.passes.numbering.optimistic.phi_of_operations import make_phis_of_operations
from midend.passes.numbering.optimistic.rounds import number_values
from midend.passes.numbering.scoped_cse import eliminate_by_dominance


def run(function: Function) -> None:
    number_values(MemorySSA(function))
    epoch = function.epoch
    make_phis_of_operations(function, False)
    if function.epoch != epoch:
        eliminate_by_dominance(function, epoch)
