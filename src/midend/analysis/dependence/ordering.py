"""Holds a changed tree against the one that it came from: no two accesses that meet may trade places.

Both orders are lists of cases, each a set of gaps between trip numbers. A widened loop runs a group of trips at once:
its copies one after another through each stretch of steps, and its lanes step by step.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.dependence.conditions import Conditions
from midend.analysis.dependence.pairs import Pair, Pairs
from midend.analysis.dependence.polynomials import Symbol
from midend.analysis.dependence.reasons import Declined, loop_name, place_of
from midend.analysis.dependence.subscripts import UNBOUNDED, Gaps
from midend.analysis.dependence.tree import LOAD, STORE, Node, Step, Tree, path_to
from midend.analysis.memory.pointers import underlying_objects
from midend.cfg.loop_metadata import parallel_groups
from midend.ir import opcodes as op
from midend.ir.metadata import MetadataNode
from midend.ir.schema import metadata as md
from midend.support.budget import Budget

_PAIRS: Final = Budget("dependence: pairs of accesses", 2500)
_LATER: Final = (1, UNBOUNDED)
_EARLIER: Final = (-UNBOUNDED, -1)


def shared_nodes(first: Step, second: Step) -> list[Node]:
    return [mine for mine, theirs in zip(path_to(first), path_to(second)) if mine is theirs]


def orders(first: Step, second: Step) -> list[tuple[Node | None, Gaps]]:
    """The cases in which `first` runs before `second` in a tree with no plan, each with the loop that carries it."""
    cases: list[tuple[Node | None, Gaps]] = []
    level: Gaps = {}
    for node in shared_nodes(first, second):
        cases.append((node, {**level, (node.trip, node.trip): _LATER}))
        level[node.trip, node.trip] = (0, 0)
    if first.position < second.position:
        cases.append((None, level))
    return cases


def _reversals(first: Step, second: Step) -> list[Gaps]:
    """The cases in which `second` may run before `first`."""
    cases: list[Gaps] = []
    level: Gaps = {}
    nodes = shared_nodes(first, second)
    for node in nodes:
        key = (_trip_in(node, first), _trip_in(node, second))
        cases.append({**level, key: _met(level.get(key), _EARLIER)})
        reach = (node.tile or node.width) - 1
        if node.tile and not _is_in_tile(node, first) and not _is_in_tile(node, second):
            reach = 0  # Both run once for each tile.
        level[key] = (-reach, reach)
    if first.parent is not second.parent or _has_loop_between(first, second):
        return [*cases, level] if second.position < first.position else cases
    for node in nodes:
        # A load that is the same in all copies is made once, in the first.
        if node.copies > 1 and second.kind == LOAD and not second.varies & node.trip.mask:
            return [*cases, level]
    if second.position < first.position:
        for node in nodes:
            if not node.tile:
                reach = (node.width if node.is_lockstep else node.lanes) - 1
                level[_trip_in(node, first), _trip_in(node, second)] = (-reach, reach)
        cases.append(level)
    return cases


def _is_in_tile(tiles: Node, access: Step) -> bool:
    """Whether it ran on each trip of the tiled loop before the change."""
    return any(node.trip is tiles.trip and not node.tile for node in path_to(access.earlier))


def _trip_in(node: Node, access: Step) -> Symbol:
    partner = node.partner
    is_fused = partner is not None and any(each.trip is partner for each in path_to(access.earlier))
    return partner if is_fused and partner is not None else node.trip


def _has_loop_between(first: Step, second: Step) -> bool:
    low, high = sorted([first.position, second.position])
    return first.parent is not None and any(low < child.position < high for child in first.parent.children())


def _met(first: tuple[int, int] | None, second: tuple[int, int]) -> tuple[int, int]:
    return second if first is None else (max(first[0], second[0]), min(first[1], second[1]))


def _both(first: Gaps, second: Gaps) -> Gaps | None:
    gaps = first.copy()
    for key, gap in second.items():
        low, high = gaps[key] = _met(gaps.get(key), gap)
        if low > high:
            return None
    return gaps


def check_order(pairs: Pairs, tree: Tree, needs: Conditions) -> None:
    """Add the conditions under which the tree keeps the order of each step's `earlier`; or raise `Declined`."""
    stores = len([access for access in tree.accesses if access.kind == STORE])
    if not _PAIRS.allows(stores * len(tree.accesses)):
        raise Declined("it has too many accesses")
    known: dict[object, list[tuple[Node | None, Gaps]]] = {}
    for first in tree.accesses:
        for second in tree.accesses:
            if first.kind == STORE or second.kind == STORE:
                key = _situation(first, second)
                if key not in known:
                    known[key] = _cases(first, second)
                if known[key] and not pairs.of(first, second).is_independent:
                    _check_pair(pairs.of(first, second), first, second, known[key], needs)


def _situation(first: Step, second: Step) -> object:
    """All that the cases of a pair depend on."""
    before = (first.earlier.parent, second.earlier.parent, first.earlier.position < second.earlier.position)
    now = (first.parent, second.parent, second.position < first.position, _has_loop_between(first, second))
    return before, now, second.varies if second.kind == LOAD else -1


def _check_pair(
    pair: Pair, first: Step, second: Step, cases: list[tuple[Node | None, Gaps]], needs: Conditions
) -> None:
    for carrier, gaps in cases:
        if carrier is None or not _is_promised_parallel(pair, carrier, first, second):
            require_excluded(pair, gaps, carrier, needs)


def _cases(first: Step, second: Step) -> list[tuple[Node | None, Gaps]]:
    """Those in which `first` ran first, and now may not."""
    reversals = _reversals(first, second)
    found = [
        (carrier, _both(order, reversal))
        for carrier, order in orders(first.earlier, second.earlier)
        for reversal in reversals
    ]
    return [(carrier, gaps) for carrier, gaps in found if gaps is not None]


def require_excluded(pair: Pair, gaps: Gaps, carrier: Node | None, needs: Conditions) -> None:
    found = pair.excluded_if(gaps)
    if found is None:
        raise Declined(describe(pair, gaps, carrier))
    needs.take(found)


def _is_promised_parallel(pair: Pair, node: Node, first: Step, second: Step) -> bool:
    """The promise speaks of one run of the loop, so the loops that were around it must still be."""
    around = [each for each in path_to(node) if not each.tile and each.loop.contains_loop(node.loop)]
    if len(around) != node.loop.depth - pair.depth:
        return False
    for access in (first, second):
        # clang gives all trips of `omp simd` one copy of a private array, and still calls them parallel.
        objects = underlying_objects(access.model.operands[-1])
        if objects is None or any(each.opcode == op.ALLOCA for each in objects):
            return False
        own: MetadataNode | None = access.model.get_metadata(md.ACCESS_GROUP)
        # Two loops that have been fused may share a group, which says nothing of one against the other.
        if own is None or not node.loop.contains(access.model.block):
            return False
        if not any(group in parallel_groups(node.loop) for group in own.operands or [own]):
            return False
    return True


def describe(pair: Pair, gaps: Gaps, carrier: Node | None) -> str:
    """As in `the store at a.c:12 may write what the load at a.c:14 reads one trip later`."""
    first, second = pair.first, pair.second
    other = "it" if first is second else place_of(second.value)
    text = f"{place_of(first.value)} may {'write' if first.kind == STORE else 'read'} what {other} "
    text += "writes" if second.kind == STORE else "reads"
    if carrier is None:
        return text + " later"
    outer: Gaps = {key: gap for key, gap in gaps.items() if gap == (0, 0)}
    distance = pair.distance(carrier.trip, outer)
    text += (
        " on a later trip"
        if distance is None
        else " one trip later"
        if distance == 1
        else f" {distance} trips later"
    )
    is_alone = carrier.parent is None and not carrier.children()
    return text if is_alone else f"{text} of {loop_name(carrier)}"
