"""`gvn`: the engine of `newgvn`, then partial redundancy elimination of loads and scalars."""

from __future__ import annotations

from midend.analysis.memory.memory_ssa import MemorySSA
from midend.ir.function import Function
from midend.passes.numbering.gvn.load_pre import eliminate_loads_at_joins
from midend.passes.numbering.optimistic.phi_of_operations import make_phis_of_operations
from midend.passes.numbering.optimistic.rounds import number_values, remove_congruent
from midend.passes.numbering.scoped_cse import eliminate_by_dominance


class Options:
    pre: bool = True
    load_pre: bool = True
    # Handing a loaded value to the next trip saves a load, but costs a vectorized loop a shuffle.
    rotate_loads: bool = True
    # Whether to simplify again, and go on, after each round. That finds little which a later `instcombine` does not.
    revisit: bool = True


def run(function: Function, options: Options) -> None:
    memory = MemorySSA(function)
    uncovered = False
    if options.revisit:
        number_values(memory)
    else:
        eliminate_by_dominance(function)
        uncovered = remove_congruent(memory)
    epoch = function.epoch
    eliminate_loads_at_joins(memory, options.load_pre, options.rotate_loads)
    make_phis_of_operations(function, options.pre)
    # The new phis may be twins of one another, or of those that were there.
    if uncovered or function.epoch != epoch:
        if options.revisit:
            number_values(memory, epoch)
        else:
            remove_congruent(memory)
