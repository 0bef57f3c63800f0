"""`loop-reduce`: choose the counters of each loop so that a trip needs the fewest instructions and registers.

1. `demands.py` turns the uses of the present counters into demands: an address, a test or a value.
2. `formulae.py` proposes counters, and writes each demand in terms of each counter that can serve it.
3. `costs.py` prices a formula as a list of resources, which demands share, and prices the code as it stands.
4. `search.py` climbs from two starting sets of counters to a cheap one, within a budget.
5. `rewriting.py` builds that set, if it is cheaper than what is there.

Inner loops go first, so what they compute in their preheaders becomes demands of the loop around them. Loops of one
height are planned together and then committed together. One whose expressions mention a value of a loop in the
batch waits for the next batch, and is then analysed afresh.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.evolution.counter_uses import CounterUses
from midend.cfg.loops import Loop, loops
from midend.edit.loops.expander import Expander
from midend.edit.loops.form import CLOSED, SIMPLIFIED, establish
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.reporting import MISSED, PASSED, count, remark, trace, tracing
from midend.passes.loop.loop_reduce.costs import CostModel
from midend.passes.loop.loop_reduce.demands import Survey
from midend.passes.loop.loop_reduce.rewriting import Rewrite
from midend.passes.loop.loop_reduce.search import Search
from midend.support.budget import Budget
from midend.target.description import Target
from midend.target.machines import target_of

FORM: Final = SIMPLIFIED | CLOSED
# Loops with more levels inside them run too seldom to matter.
_GREATEST_HEIGHT: Final = 3
_MOST_BATCHES: Final = Budget("loop_reduce: most batches", 3)
_MOST_DEMANDS: Final = Budget("loop_reduce: most demands", 512)


class Options:
    # How many formulae the search may look at for one loop.
    complexity_limit: int = 20_000


def run(function: Function, options: Options) -> None:
    target = target_of(function)
    nest = loops(function).inner_first()
    for height in range(_GREATEST_HEIGHT + 1):
        waiting = [loop for loop in nest if loop.exists and loop.height == height and loop.is_simplified()]
        for _ in range(_MOST_BATCHES.size):
            if waiting:
                waiting = _reduce_batch(function, waiting, target, options)
        _MOST_BATCHES.run_out()


def _reduce_batch(function: Function, batch: list[Loop], target: Target, options: Options) -> list[Loop]:
    """Rewrite the loops that do not depend on one another, and give those that have to wait."""
    waiting: list[Loop] = []
    rewrites: list[Rewrite] = []
    doomed: dict[Instruction, bool] = {}
    with Expander(function) as expander:
        for loop in batch:
            found = CounterUses(loop, target.native_widths[-1])
            if not found.uses:
                continue
            survey = Survey(found, target)
            if survey.mentions(doomed):
                waiting.append(loop)
                continue
            rewrite = _plan(survey, expander, options)
            if rewrite is not None:
                rewrites.append(rewrite)
                for value in found.derived:
                    doomed[value] = True
        for rewrite in rewrites:
            rewrite.compute_invariants()
        for rewrite in rewrites:
            rewrite.commit()
    if rewrites:
        establish(function, FORM)
    return waiting


def _plan(survey: Survey, expander: Expander, options: Options) -> Rewrite | None:
    at = survey.loop.header.terminator
    if not survey.demands or not _MOST_DEMANDS.allows(len(survey.demands)) or not survey.has_room_for_code():
        return None
    model = CostModel(survey, expander)
    search = Search(survey, model, options.complexity_limit)
    best = search.run()
    present = model.present_cost()
    if tracing():
        trace(search.describe(best, present))
    # A register of an outer loop is taken from all the loops inside it.
    is_crowding = bool(survey.loop.children) and best.registers > present.registers
    if best.total >= present.total or is_crowding:
        remark(MISSED, "AlreadyCheap", at, "counters left alone: no cheaper set was found")
        return None
    remark(PASSED, "Reduced", at, f"counters replaced: a trip costs {best.total} instead of {present.total}")
    count("Number of loops whose counters were replaced")
    return Rewrite(survey, best.formulae, expander)
