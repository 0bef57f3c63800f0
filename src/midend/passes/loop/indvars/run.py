"""`indvars`: bring the counters of loops, and what is computed from them, into their simplest form.

Each step looks at all loops, makes a plan, and then commits it. The plans of one step rest on facts about the same
program, and each keeps every value that is not poison, so they cannot undo one another's reasons. The CFG never
changes: a branch that is decided gets a constant condition.
"""

from __future__ import annotations

from typing import Final

from midend.cfg.loops import loops
from midend.edit.loops.form import CLOSED, GREATEST_HEIGHT, SIMPLIFIED, establish
from midend.ir.deletion import erase_if_dead_cycle
from midend.ir.function import Function
from midend.passes.loop.indvars.congruence import merge_equal_counters
from midend.passes.loop.indvars.counter_tests import replace_exit_tests
from midend.passes.loop.indvars.exit_tests import decide_exit_tests
from midend.passes.loop.indvars.exit_values import replace_exit_values
from midend.passes.loop.indvars.floats import convert_float_counters
from midend.passes.loop.indvars.users import simplify_users
from midend.passes.loop.indvars.widening import widen_counters

FORM: Final = SIMPLIFIED | CLOSED


def run(function: Function) -> None:
    nest = [
        loop
        for loop in loops(function).outer_first()
        if loop.height <= GREATEST_HEIGHT and loop.is_simplified()
    ]
    if not nest:
        return
    convert_float_counters(nest)
    simplify_users(function, nest)
    replace_exit_values(function, nest)
    widen_counters(function, nest)
    merge_equal_counters(function, nest)
    establish(function, FORM)
    decide_exit_tests(function, nest)
    replace_exit_tests(function, nest)
    for loop in nest:
        for phi in loop.header.phis():
            if not phi.erased:
                erase_if_dead_cycle(phi)
