"""`gvn`: the engine of `newgvn`, then partial redundancy elimination of loads and scalars."""

from __future__ import annotations

from midend.analysis.memory.memory_ssa import MemorySSA
from midend.ir.function import Function
from midend.passes.numbering.gvn.load_pre import eliminate_loads_at_joins
from midend.passes.numbering.optimistic.phi_of_operations import make_phis_of_operations
from midend.passes.numbering.optimistic.rounds import number_values


class Options:
    pre: bool = True
    load_pre: bool = True
    # Handing a loaded value to the next trip saves a load, but costs a vectorized loop a shuffle.
    rotate_loads: bool = True


def run(function: Function, options: Options) -> None:
    memory = MemorySSA(function)
    number_values(memory)
    epoch = function.epoch
    eliminate_loads_at_joins(memory, options.load_pre, options.rotate_loads)
    make_phis_of_operations(function, options.pre)
    if function.epoch != epoch:
        # The new phis may be twins of one another, or of those that were there.
        number_values(memory, epoch)
