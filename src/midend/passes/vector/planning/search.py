"""Looks for the cheapest lanes and copies of one tree, by changing those of one loop at a time."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.reasons import Declined, loop_name
from midend.analysis.dependence.tree import Node, Step, flattened, path_to
from midend.edit.loops.nests.plan import Plan, check_shape, known_trips, widen
from midend.passes.vector.planning.pricing import Pricer, test_cycles
from midend.passes.vector.planning.traffic import Widths
from midend.support.budget import Budget
from midend.target.costs import lane_bits
from midend.target.description import Target

_OVERLAP_TESTS: Final = Budget("planning: tests for overlap", 24)
_CHECKED: Final = Budget("planning: plans checked in a search", 24)
_INNER_COPIES: Final = (1, 2, 4)
_OUTER_COPIES: Final = (1, 2, 3, 4, 6, 8)
_MOST_COPIES: Final = 12
_MOST_LANES: Final = 64
# So many more instructions must buy half the time.
_SIZE_WORTH: Final = 2500


@final
class Choice:
    """A plan that is legal, with its lanes and copies given."""

    def __init__(self, plan: Plan, cycles: float, size: int) -> None:
        self.plan = plan
        self.cycles = cycles + test_cycles(plan.conditions)
        self.size = size

    @property
    def price(self) -> float:
        return self.cycles * (1 + self.size / _SIZE_WORTH)

    def describe(self) -> str:
        parts = self.plan.changes.copy()
        for node in self.plan.tree.nodes:
            counts = [f"{node.lanes} lanes"] * (node.lanes > 1) + [f"{node.copies} copies"] * (
                node.copies > 1
            )
            if counts:
                parts.append(
                    " and ".join(counts) + (f" on {loop_name(node)}" if len(self.plan.tree.nodes) > 1 else "")
                )
        return ", ".join(parts)


def lane_counts(node: Node, target: Target) -> list[int]:
    """From a register of the widest values to one of the narrowest; and for an innermost loop, half of the former."""
    steps = [each for each in flattened([node]) if isinstance(each, Step) and each.varies & node.trip.mask]
    bits = [
        lane_bits(step.type) for step in steps if step.is_access or step.type.is_float or step in node.carried
    ]
    if target.vector is None or 0 in bits:
        return []
    lanes = max(2, target.vector.bits // max(bits, default=32) // (1 if node.children() else 2))
    counts: list[int] = []
    while lanes <= min(_MOST_LANES, max(2, target.vector.bits // min(bits, default=32))):
        counts.append(lanes)
        lanes *= 2
    return counts


@final
class Search:
    def __init__(self, plan: Plan, target: Target, largest: int, counts_memory: bool) -> None:
        self.plan = plan
        self.target = target
        self.largest = largest
        self.pricer = Pricer(plan, target, counts_memory)
        # What kept each loop from having lanes.
        self.obstacles: dict[Node, str] = {}
        self._legal: dict[object, Plan | None] = {}
        self._half: dict[Node, int] = {}
        self._prices: dict[object, float] = {}
        self._least: dict[Node, tuple[int, int]] = {}
        self._options: dict[Node, list[tuple[int, int]]] = {}

    def options(self, node: Node) -> list[tuple[int, int]]:
        if node not in self._options:
            counts = lane_counts(node, self.target)
            if len(counts) > 1 and not node.children():
                self._half[node] = counts[0]
            found = [(1, 1)]
            if node.children() and self._may_be_widened(node, (1, 2)):
                found += [(1, copies) for copies in _OUTER_COPIES[1:]]
            if counts and self._may_be_widened(node, (counts[0], 1)):
                copying = _OUTER_COPIES if node.children() else _INNER_COPIES
                found += [(lanes, copies) for lanes in counts for copies in copying]
            most = known_trips(node) or node.trip.high + 1
            self._options[node] = [each for each in found if each[0] * each[1] <= most]
        return self._options[node]

    def inner_options(self) -> dict[Node, list[tuple[int, int]]]:
        return {node: self.options(node) for node in self.plan.tree.nodes if not node.children()}

    def _may_be_widened(self, node: Node, least: tuple[int, int]) -> bool:
        """Most loops fail here, and then need no prices."""
        try:
            check_shape(self.plan, node, least[0] > 1)
        except Declined as reason:
            self.obstacles.setdefault(node, str(reason))
            return False
        self._least[node] = least
        return len(self.plan.tree.nodes) == 1 or self.legal({node: least}) is not None

    def _key(self, widths: Widths) -> object:
        return frozenset(widths.items())

    def _price(self, widths: Widths) -> float:
        key = self._key(widths)
        if key not in self._prices:
            size = self.pricer.size(widths)
            is_too_large = size > self.largest and bool(widths)
            # The tables make shuffles across the halves of a register dearer than most processors do.
            size += (
                _SIZE_WORTH // 2 * sum([width[0] == self._half.get(node) for node, width in widths.items()])
            )
            self._prices[key] = (
                1e30 if is_too_large else self.pricer.cycles(widths) * (1 + size / _SIZE_WORTH)
            )
        return self._prices[key]

    def legal(self, widths: Widths) -> Plan | None:
        key = self._key(widths)
        if key not in self._legal and _CHECKED.has_room(len(self._legal)):
            self._legal[key] = None
            try:
                plan = widen(self.plan, widths)
                if not _OVERLAP_TESTS.allows(plan.conditions.overlap_tests()):
                    raise Declined("too many of its pointers may overlap")
                self._legal[key] = plan
            except Declined as reason:
                for node in widths if len(widths) == 1 else []:
                    self.obstacles[node] = str(reason)
        return self._legal.get(key)

    def _may_widen(self, node: Node, width: tuple[int, int]) -> bool:
        """Taken alone. An outer loop that may have some lanes or copies mostly may have any number."""
        if node.children() or len(self._options) > 1:
            return True
        if None in self._legal.values() and self.legal({node: self._least.get(node, width)}) is None:
            return False
        return self.legal({node: width}) is not None

    def _with(self, widths: Widths, node: Node, width: tuple[int, int]) -> Widths | None:
        related = [*path_to(node), *[each for each in self.plan.tree.nodes if node.holds(each)]]
        changed = {each: own for each, own in widths.items() if each is not node}
        for other in related if width[0] > 1 else []:
            if changed.get(other, (1, 1))[0] > 1:
                del changed[other]
        if width != (1, 1):
            changed[node] = width
        for each in changed:
            around = [changed[outer][1] for outer in [*path_to(each), each] if outer in changed]
            if len(around) > 2 or around[0] * (around[-1] if len(around) > 1 else 1) > _MOST_COPIES:
                return None
        return changed

    def _descend(self, widths: Widths, options: dict[Node, list[tuple[int, int]]]) -> Widths:
        for _ in range(3):
            before = widths
            for node, own in options.items():
                trials = [(width, self._with(widths, node, width)) for width in own]
                ranked = sorted(
                    [(self._price(each), width, each) for width, each in trials if each is not None],
                    key=_first,
                )
                for price, width, trial in ranked:
                    if price >= self._price(widths):
                        break
                    if width == (1, 1) or self._may_widen(node, width):
                        widths = trial
                        break
            if widths is before:
                break
        return widths

    def best(self, options: dict[Node, list[tuple[int, int]]]) -> Choice:
        """Starts from no lanes, and from lanes on each loop: moving them takes more than one change."""
        found = [self._descend({}, {node: options[node] for node in reversed(options)})]
        for node, own in options.items() if len(options) > 1 else []:
            laned = [width for width in own if width[0] > 1]
            if laned and found[0].get(node, (1, 1))[0] == 1 and self._may_widen(node, laned[0]):
                pinned = {
                    each: laned if each is node else self._beside(node, each, options) for each in options
                }
                found.append(self._descend({node: laned[0]}, pinned))
        found += [
            self._descend(start, options) for start in self._blocks(min(found, key=self._price), options)
        ]
        found += [{node: width} for widths in found for node, width in widths.items()]
        found += [{node: own[1]} for node, own in options.items() if len(own) > 1]
        for widths in sorted([*found, {}], key=self._price):
            plan = self.legal(widths) if widths else self.plan
            if plan is not None:
                return Choice(plan, self.pricer.cycles(widths), self.pricer.size(widths))
        raise AssertionError("the plan with no lanes is legal")

    def _blocks(self, widths: Widths, options: dict[Node, list[tuple[int, int]]]) -> list[Widths]:
        """Copies on two loops share loads both ways, but only once the first has given some of its copies up."""
        found: list[Widths] = []
        for node, (lanes, _) in widths.items():
            for other, own in options.items() if (lanes, 2) in options[node] and lanes > 1 else []:
                if (other.holds(node) or node.holds(other)) and (1, 4) in own:
                    start = {node: (lanes, 2), other: (1, 4)}
                    if self._price(start) < 1.1 * self._price(widths) and self._may_widen(other, (1, 4)):
                        found.append(start)
        return found

    def _beside(
        self, laned: Node, node: Node, options: dict[Node, list[tuple[int, int]]]
    ) -> list[tuple[int, int]]:
        is_related = laned.holds(node) or node.holds(laned)
        return [width for width in options[node] if width[0] == 1 or not is_related]


def _first(entry: tuple[float, tuple[int, int], Widths]) -> float:
    return entry[0]
