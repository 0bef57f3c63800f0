"""`ppc-loop-instr-form-prep`: give groups of accesses a pointer counter that suits PowerPC's instructions.

The accesses of an innermost loop are grouped by base and stride, and each group gets one counter (`groups.py`):

- Update form: the counter is incremented just before an access to it, which then does the increment itself.
- DS and DQ forms: the counter is placed so that most offsets are multiples of 4 or of 16.
- Chains: accesses that lie run-time distances apart get a few counters, which share one set of distances.

All loops are planned, then all starts and steps are computed, and then accesses are redirected. The dead address
code is handed to the expander, which deletes it when its own scope has ended.
"""

from __future__ import annotations

from typing import final

from midend.analysis.evolution.evolution import scalar_evolution
from midend.cfg.loops import loops
from midend.edit.loops.counters import add_counter, entry_of, pinned
from midend.edit.loops.expander import Expander
from midend.edit.loops.form import SIMPLIFIED, establish
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import ConstantInt
from midend.ir.function import Function
from midend.ir.reporting import PASSED, count, remark
from midend.ir.value import Value
from midend.passes.powerpc.ppc_loop_instr_form_prep.groups import Group, plan_groups
from midend.target.machines import target_of


@final
class _Invariants:
    def __init__(self, start: Value, step: Value, distances: list[Value]) -> None:
        self.start = start
        self.step = step
        self.distances = distances


def run(function: Function) -> None:
    target = target_of(function)
    if not target.pre_increment or not loops(function).top_level:
        return
    establish(function, SIMPLIFIED)
    with Expander(function) as expander:
        groups: list[Group] = []
        for loop in loops(function).inner_first():
            if not loop.children and loop.is_simplified():
                groups += plan_groups(loop, target, expander)
        invariants = [_compute_invariants(group, expander) for group in groups]
        for group, values in zip(groups, invariants):
            _redirect(group, values, expander)
        for loop in {group.loop: True for group in groups}:
            for phi in loop.header.phis():
                expander.delete_later(phi)


def _compute_invariants(group: Group, expander: Expander) -> _Invariants:
    entry = entry_of(group.loop)
    first, stride = group.recurrence.operands[0], group.recurrence.operands[1]
    # A stride that is poison must not spoil the first trip, which did not depend on it.
    step = pinned(expander.expand(stride, entry), entry)
    if not group.updates:
        start = expander.expand(first, entry)
    elif isinstance(step, ConstantInt):
        start = expander.expand(scalar_evolution(entry.function).algebra.offset(first, -step.signed), entry)
    else:
        start = expander.expand(first, entry)
        start = Builder(entry).offset(start, Builder(entry).neg(step))
    return _Invariants(start, step, [expander.expand(distance, entry) for distance in group.distances])


def _redirect(group: Group, values: _Invariants, expander: Expander) -> None:
    counter = add_counter(group.loop, values.start, values.step, group.position, "pointer")
    pointer = counter.increment if group.updates else counter.phi
    for access, distance in zip(group.accesses, values.distances):
        expander.delete_later(access.pointer)
        is_there = isinstance(distance, ConstantInt) and distance.value == 0
        address = pointer if is_there else Builder(access).offset(pointer, distance)
        access.set_operand(int(access.opcode == op.STORE), address)
    remark(PASSED, "Prepared", group.accesses[0], f"{len(group.accesses)} accesses prepared for {group.form}")
    count(f"Number of counters made for {group.form}")
