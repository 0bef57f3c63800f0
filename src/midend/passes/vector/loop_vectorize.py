"""`loop-vectorize`: gives innermost loops lanes and copies. `edit/loops/nests` builds them."""

from __future__ import annotations

from typing import Final

from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.reasons import Declined
from midend.cfg.loops import Loop
from midend.edit.loops.batches import LoopChange
from midend.edit.loops.nests.cells import promote
from midend.edit.loops.nests.commit import NestChange
from midend.edit.loops.nests.plan import Plan, known_trips, plan_for, widen
from midend.ir.function import Function
from midend.ir.reporting import MISSED, PASSED, count
from midend.passes.vector.planning.hints import Hints
from midend.passes.vector.planning.running import change_loops, say, with_unit_strides
from midend.passes.vector.planning.search import Choice, Search
from midend.passes.vector.planning.variants import distributions
from midend.target.code_size import wants_small_code
from midend.target.machines import target_of

_LEAST_GAIN: Final = 1.2
_LARGEST: Final = 500


class Options:
    vectorize_forced_only: bool = False
    interleave_forced_only: bool = False
    # LLVM's flags `-force-vector-width` and `-force-vector-interleave`.
    width: int = 0
    interleave: int = 0

    def check(self) -> None:
        if self.width not in (0, 1, 2, 4, 8, 16, 32, 64) or not 0 <= self.interleave <= 16:
            raise ValueError("the width is a power of two up to 64, and at most 16 copies are interleaved")


def run(function: Function, options: Options) -> None:
    def choose(roots: list[Loop]) -> list[LoopChange]:
        innermost = [loop for root in roots for loop in root.nest() if not loop.children]
        return [change for loop in innermost if (change := _plan(loop, options)) is not None]

    if not function.attributes.function.forbids_vectors:
        change_loops(function, choose)


def _plan(loop: Loop, options: Options) -> LoopChange | None:
    hints = Hints(loop)
    hints.lanes, hints.copies = hints.lanes or options.width, hints.copies or options.interleave
    hints.is_forced |= options.width > 1
    if hints.is_done or (options.vectorize_forced_only and not hints.is_forced and hints.copies < 2):
        return None
    if options.interleave_forced_only:
        hints.copies = hints.copies or 1
    try:
        if hints.is_forbidden:
            raise Declined("its source asks for that")
        if target_of(loop.function).vector is None and not hints.lanes:
            raise Declined("the target has no vectors")
        plan = plan_for(Nest([loop]))
        choice, gain = _choose(with_unit_strides(plan) or plan, hints)
        change = NestChange(choice.plan)
    except Declined as reason:
        say(MISSED, "MissedDetails", loop, f"loop not vectorized: {reason}")
        return None
    node = max(choice.plan.tree.nodes, key=lambda each: each.width)
    if node.width == 1:
        say(
            MISSED,
            "MissedDetails",
            loop,
            f"loop not vectorized: each trip needs the last; {choice.describe()}",
        )
        return change
    count("Number of loops vectorized")
    widths = f"vectorization width: {node.lanes}, interleaved count: {node.copies}"
    speed = f"predicted {gain:.1f}x as fast"
    say(PASSED, "Vectorized", loop, ", ".join([f"vectorized loop ({widths})", *choice.plan.changes, speed]))
    return change


def _choose(plan: Plan, hints: Hints) -> tuple[Choice, float]:
    function = plan.nest.function
    target = target_of(function)
    search = Search(promote(plan), target, 1 << 30 if hints.is_forced else _LARGEST, False)
    node = search.plan.tree.nodes[0]
    options = search.options(node)
    if hints.lanes or hints.copies:
        options = list({(hints.lanes or lanes, hints.copies or copies): None for lanes, copies in options})
    is_small = wants_small_code(function) and not hints.is_forced
    if is_small:
        options = [each for each in options if each[1] == 1 and (known_trips(node) or 1) % each[0] == 0]
    choice = search.best({node: options}) if options != [(1, 1)] else Choice(search.plan, 0, 0)
    gain = 1.0 if choice.plan is search.plan else search.pricer.cycles({}) / choice.cycles
    if choice.plan is search.plan or gain < _LEAST_GAIN:
        wide = [each for each in options if each[0] > 1 or hints.copies > 1]
        if wide and (hints.is_forced or hints.copies > 1):
            forced = {node: wide[0]}
            choice = Choice(widen(search.plan, forced), search.pricer.cycles(forced), 0)
            return choice, search.pricer.cycles({}) / choice.cycles
        for parts in distributions(plan) if node in search.obstacles and not is_small else []:
            apart = Search(promote(parts), target, _LARGEST, False)
            choice = apart.best(apart.inner_options())
            if search.pricer.cycles({}) > _LEAST_GAIN * choice.cycles:
                return choice, search.pricer.cycles({}) / choice.cycles
        if search.plan.changes and not is_small:
            return Choice(search.plan, 0, 0), 1.0
        raise Declined(search.obstacles.get(node) or "it would gain too little")
    if is_small and (choice.plan.conditions.by_key or not plan.nest.finishes):
        raise Declined("its code would grow")
    return choice, gain
