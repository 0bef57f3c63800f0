"""Copies a strided operand into a small buffer, where a loop between the lanes and the load reads it again and again.

In `for j { for i { for k { ... b[j][k] } } }` with lanes on `j`, the first trip of `i` puts the vectors together, and
the others load them whole. A `k` loop too long for the buffer goes in pieces, and then every trip of `i` fills it.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.call_graph import calls_in
from midend.analysis.calls.library import library_function
from midend.analysis.dependence.conditions import Conditions
from midend.analysis.dependence.pairs import Pairs
from midend.analysis.dependence.subscripts import Gaps
from midend.analysis.dependence.tree import LOAD, STORE, Node, Step, flattened, path_to
from midend.edit.loops.nests.shapes import STRIDED, Shape
from midend.ir.call import Call
from midend.ir.function import Function

BUFFER_BYTES: Final = 32 << 10
_MOST_LOADS: Final = 4
_LEAST_REUSE: Final = 16


def packable(pairs: Pairs, node: Node, shapes: dict[Step, Shape]) -> dict[Step, Conditions]:
    """The loads to pack if this loop has the lanes, each with the conditions under which nothing there writes it."""
    found: dict[Step, Conditions] = {}
    loads = [each for each, shape in shapes.items() if shape.kind >= STRIDED and _is_reused(each, node)]
    # There is one buffer, and it must last from one trip of the middle loop to the next.
    loads = [each for each in loads if each.parent is loads[0].parent]
    if not loads or len(loads) > _MOST_LOADS or _may_recurse(pairs.nest.function):
        return found
    stores = [each for each in flattened(node.body) if isinstance(each, Step) and each.kind == STORE]
    # The copies of an outer loop fill their buffers together.
    around = [outer for outer in path_to(node) if not outer.tile]
    gaps: Gaps = {(outer.trip, outer.trip): (1 - outer.width, outer.width - 1) for outer in around}
    for load in loads:
        needs = Conditions()
        for store in [each for each in stores if not pairs.of(each, load).is_independent]:
            apart = pairs.of(load, store).excluded_if(gaps)
            if apart is None:
                break
            needs.take(apart)
        else:
            found[load] = needs
    return found


def _is_reused(load: Step, laned: Node) -> bool:
    inner = load.parent
    middle = None if inner is None else inner.parent
    if (
        inner is None
        or middle is None
        or not laned.holds(middle)
        or load.kind != LOAD
        or load.guard is not None
    ):
        return False
    if inner.children() or inner.trip.last is None or inner.diverges:
        return False
    # What is computed in the middle loop may change through memory, even if it depends on no counter.
    if middle.holds(load.operands[0]) or (inner.guard is not None and middle.holds(inner.guard)):
        return False
    if middle.tile or middle.diverges or middle.trip.high < _LEAST_REUSE:
        return False
    is_plain = not load.type.is_pointer and load.type.width == 8 * load.size
    return (
        is_plain
        and load.varies & inner.trip.mask != 0
        and not (load.varies | inner.control) & middle.trip.mask
    )


def _may_recurse(function: Function) -> bool:
    """The buffer would then be on the stack many times over."""
    return not function.stated.norecurse and not all(_never_calls_back(call) for call in calls_in(function))


def _never_calls_back(call: Call) -> bool:
    return call.stated.nocallback or library_function(call) not in ("", "qsort", "bsearch")
