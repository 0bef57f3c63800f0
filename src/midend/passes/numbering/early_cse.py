"""`early-cse`: the cheap removal of repeated work by dominance.

With `<memssa>`, loads are also forwarded past writes that alias analysis can tell apart from them.
"""

from __future__ import annotations

from midend.analysis.memory.memory_ssa import MemorySSA
from midend.edit.forwarding import commit_forwarding, plan_forwarding
from midend.ir.function import Function
from midend.passes.numbering.scoped_cse import eliminate_by_dominance


class Options:
    memssa: bool = False


def run(function: Function, options: Options) -> None:
    eliminate_by_dominance(function)
    if options.memssa:
        epoch = function.epoch
        commit_forwarding(plan_forwarding(MemorySSA(function)))
        if function.epoch != epoch:
            eliminate_by_dominance(function, epoch)
