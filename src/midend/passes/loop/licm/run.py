"""`licm`: takes work out of loops, inner loops first. It changes no edge, so one look at the forest serves all.

For each loop it sinks what only the code after the loop needs, hoists what is the same on every trip, and keeps
in a register the memory that the loop reads and writes at a fixed address. Memory is judged by alias queries
against the loop's own accesses, within a budget that grows with their number.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.alias import AliasAnalysis
from midend.cfg.loop_metadata import has_option
from midend.edit.loops.form import CLOSED, SIMPLIFIED, loops_to_optimize
from midend.ir.function import Function
from midend.passes.loop.licm.hoisting import hoist
from midend.passes.loop.licm.promotion import promote
from midend.passes.loop.licm.sinking import sink
from midend.passes.loop.licm.survey import Survey
from midend.support.budget import Budget

FORM: Final = SIMPLIFIED | CLOSED

# A promoted value may be the address of other memory, which can be promoted in its turn.
_MOST_ROUNDS: Final = Budget("licm: most rounds", 3)


class Options:
    # Whether to hoist what might not have run. That drops its metadata, so it is best left until after rotation.
    allowspeculation: bool = True


def run(function: Function, options: Options) -> None:
    aliases = AliasAnalysis(function)
    for loop in loops_to_optimize(function):
        preheader = loop.preheader()
        if preheader is None or has_option(loop, "llvm.licm.disable"):
            continue
        has_own_exits = loop.has_dedicated_exits()
        survey = Survey(loop, preheader, aliases)
        if has_own_exits:
            sink(survey)
        for _ in range(_MOST_ROUNDS.size):
            hoist(survey, options.allowspeculation)
            if not has_own_exits or not promote(survey, options.allowspeculation):
                break
            survey = Survey(loop, preheader, aliases)
        else:
            _MOST_ROUNDS.run_out()
