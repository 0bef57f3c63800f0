"""A nest that is scheduled by hand, verb by verb.

Each verb builds the whole schedule anew, behind a branch that is always taken. The original loops stay, as the
fallback, so they can go on naming the loops of the schedule; and the next verb only has to turn that branch.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import final

from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.reasons import Declined
from midend.analysis.dependence.tree import Node
from midend.cfg.loops import Loop
from midend.edit.loops.batches import commit_changes
from midend.edit.loops.form import CLOSED, SIMPLIFIED, establish
from midend.edit.loops.nests.cells import promote
from midend.edit.loops.nests.commit import NestChange
from midend.edit.loops.nests.plan import Plan, plan_for, widen
from midend.ir.cfg_edit import branch_always
from midend.ir.instruction import Instruction

Verb = Callable[[Plan], Plan]


def node_of(plan: Plan, loop: Loop) -> Node:
    """Of a loop that has been split in two, the second."""
    for node in reversed(plan.tree.nodes):
        if node.loop is loop and not node.tile:
            return node
    raise Declined(f"the loop at {loop.header.label()} is not in the nest, or does nothing")


@final
class Schedule:
    """It raises `Declined` if the loops are no nest."""

    def __init__(self, roots: list[Loop]) -> None:
        self.roots = roots
        self.loops = [loop for root in roots for loop in root.nest()]
        self.verbs: list[Verb] = []
        self.widths: dict[Loop, tuple[int, int]] = {}
        self._start = plan_for(Nest(roots))
        self._switch: Instruction | None = None

    def planned(self, verbs: list[Verb], widths: dict[Loop, tuple[int, int]]) -> Plan:
        plan = self._start
        for verb in verbs:
            plan = verb(plan)
        plan = promote(plan)
        return widen(plan, {node_of(plan, loop): width for loop, width in widths.items()})

    def build(self, verbs: list[Verb], widths: dict[Loop, tuple[int, int]]) -> None:
        """These take the place of the present ones. If they are not legal, nothing changes."""
        change = NestChange(self.planned(verbs, widths))
        function = self.roots[0].function
        if self._switch is not None:
            branch_always(self._switch.block, self._switch.successors[1])
            establish(function, SIMPLIFIED | CLOSED)
            self._start = plan_for(Nest(self.roots))
            change = NestChange(self.planned(verbs, widths))
        self.verbs, self.widths = verbs, widths
        change.keeps_original = True
        commit_changes(function, [change])
        self._switch = change.switch
