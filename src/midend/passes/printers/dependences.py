"""`print<da>`: the dependences of each largest nest that can be analysed."""

from __future__ import annotations

from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.listing import dependences
from midend.analysis.dependence.reasons import Declined
from midend.cfg.loops import Loop, loops
from midend.ir.function import Function


def lines_for(loop: Loop) -> list[tuple[Loop, str]]:
    """Each with the loop that carries it, or else the outermost."""
    try:
        found = dependences(Nest([loop], keeps_loads=True))
    except Declined as reason:
        return [(loop, f"unknown: {reason}"), *[line for child in loop.children for line in lines_for(child)]]
    return [(each.carrier or loop, f"[{' '.join(each.directions)}] {each.text}") for each in found]


def describe(function: Function) -> str:
    lines = [line for root in loops(function).top_level for line in lines_for(root)]
    title = f"Dependences of {function.label()}:\n"
    return title + "".join([f"  {loop.header.label()}: {text}\n" for loop, text in lines])
