"""`print<iv-users>`: the uses of each loop's counters, as `loop-reduce` sees them."""

from __future__ import annotations

from midend.analysis.evolution.counter_uses import CounterUses
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import Expression
from midend.cfg.loops import loops
from midend.ir.function import Function
from midend.target.machines import target_of
from midend.text.printer import Names, print_instruction


def describe(function: Function) -> str:
    names = Names(function)
    widest = target_of(function).native_widths[-1]
    lines: list[str] = []
    for loop in loops(function).inner_first():
        count = scalar_evolution(function).backedge_count(loop)
        counted = f" with backedge-taken count {count.text(names)}" if isinstance(count, Expression) else ""
        lines.append(f"IV Users for loop {names.of(loop.header)}{counted}:\n")
        found = CounterUses(loop, widest)
        for use in found.uses:
            recurrence = found.derived[use.value].text(names)
            user = print_instruction(use.user, names).strip()
            lines.append(f"  {names.of(use.value)} = {recurrence} in    {user}\n")
    return "".join(lines)
