"""A loop nest as a tree. Each loop is a list of steps and inner loops, with no branches: a step has a guard instead.

Counters and addresses are polynomials of trip numbers, so the tree can be reordered and widened without touching the
IR. A `Node` also holds its part of a plan: how many lanes and copies run at once.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.polynomials import ZERO, Polynomial, Symbol, trip_mask
from midend.cfg.loops import Loop
from midend.ir.instruction import Instruction
from midend.ir.metadata import MetadataNode
from midend.ir.types import Type
from midend.ir.value import Value

# A `value` from outside the nest; or a pointer that is computed in front of it from `symbol`.
OUTER: Final = 0
# The integer `form`, or the pointer `operands[0] + form`.
COUNTER: Final = 1
# A phi of a header: `operands` are its first value and its next.
CARRIED: Final = 2
# What the instruction `value` computes, from `operands`.
COMPUTE: Final = 3
# An access of `size` bytes at `operands[0] + form`. The first operand is its anchor; a store's second is its value.
LOAD: Final = 4
STORE: Final = 5


class Item:
    def __init__(self) -> None:
        # It runs only on the trips of the loop around it on which this boolean is true.
        self.guard: Step | None = None
        self.parent: Node | None = None
        # Its place in the order of the whole tree.
        self.position = 0


@final
class Step(Item):
    def __init__(self, kind: int, value: Value, operands: list[Step]) -> None:
        super().__init__()
        self.kind = kind
        self.value = value
        self.type: Type = value.type
        self.operands = operands
        self.form: Polynomial = ZERO
        self.symbol: Symbol | None = None
        self.size = 0
        # A computation that must not run where its guard is false. Other computations have no guard.
        self.may_trap = False
        # A load that has lost its guard.
        self.is_speculated = False
        # The mask of the loops from trip to trip of which it may differ.
        self.varies = 0
        # The step of the tree as it was built that this one is a copy of; and that of the tree before the last change.
        self.origin = self
        self.earlier = self

    @property
    def is_access(self) -> bool:
        return self.kind == LOAD or self.kind == STORE

    @property
    def model(self) -> Instruction:
        value = self.value
        assert isinstance(value, Instruction)
        return value

    def inputs(self) -> list[Step]:
        return self.operands if self.guard is None else [*self.operands, self.guard]


@final
class Node(Item):
    """A loop that makes at least one trip. It goes on up to `trip.last`; if that is unknown, while `repeat` is true."""

    def __init__(self, loop: Loop, trip: Symbol) -> None:
        super().__init__()
        self.loop = loop
        self.trip = trip
        # The trip of a loop that has been fused into this one, while the change is being checked.
        self.partner: Symbol | None = None
        self.identity: MetadataNode | None = None
        self.location: MetadataNode | None = None
        self.repeat: Step | None = None
        # Whether it runs, and repeats, while that is so for any lane or copy. Its steps are guarded accordingly.
        self.diverges = False
        self.carried: list[Step] = []
        self.body: list[Item] = []
        self.lanes = 1
        self.copies = 1
        # Whether the copies go step by step, as lanes do, so that no load waits behind another copy's store.
        self.is_lockstep = False
        # If not 0, it steps through tiles of so many trips, and a node inside with the same `trip` runs one tile.
        self.tile = 0
        # Set by `Tree.refresh`: the steps inside that are used after it; the loops on which its running depends;
        # and the mask of this loop and those around it.
        self.results: list[Step] = []
        self.control = 0
        self.enclosing = 0

    @property
    def width(self) -> int:
        return self.lanes * self.copies

    def children(self) -> list[Node]:
        return [item for item in self.body if isinstance(item, Node)]

    def steps(self) -> list[Step]:
        return [item for item in self.body if isinstance(item, Step)]

    def holds(self, item: Item) -> bool:
        parent = item.parent
        while parent is not None and parent is not self:
            parent = parent.parent
        return parent is self


def path_to(item: Item) -> list[Node]:
    """The loops around an item, from the outermost."""
    path: list[Node] = []
    node = item.parent
    while node is not None:
        path.append(node)
        node = node.parent
    path.reverse()
    return path


def flattened(items: list[Item]) -> list[Item]:
    """All items at any depth, in order. A loop is followed by its phis, and then by its body."""
    found: list[Item] = []
    for item in items:
        found.append(item)
        if isinstance(item, Node):
            found.extend(item.carried)
            found.extend(flattened(item.body))
    return found


@final
class Tree:
    def __init__(self) -> None:
        self.body: list[Item] = []
        # What the phis after the nest get from it.
        self.results: dict[Instruction, Step] = {}
        # Booleans of which any, when true, ends the one loop early.
        self.stops: list[Step] = []
        # Whether the original loop could take over after any trip of the one outermost node.
        self.can_resume = True
        # Whether it is only to be looked at, so that loads stay even if nothing in it needs them.
        self.keeps_loads = False
        self.nodes: list[Node] = []
        self.accesses: list[Step] = []

    def refresh(self) -> None:
        """After a change: drop the steps that nothing needs, and work out places and variation anew."""
        _adopt(self.body, None)
        self._prune()
        items = flattened(self.body)
        self.nodes = [item for item in items if isinstance(item, Node)]
        steps = [item for item in items if isinstance(item, Step)]
        self.accesses = [step for step in steps if step.is_access]
        for position, item in enumerate(items):
            item.position = position
        for node in self.nodes:
            node.enclosing = node.trip.mask | (0 if node.parent is None else node.parent.enclosing)
            node.results = []
        _find_variation(steps)
        for step in steps:
            for used in step.inputs():
                _note_use(used, step.parent)
            if step.kind == CARRIED and step.parent is not None:
                _note_use(step.operands[0], step.parent.parent)
        for node in self.nodes:
            node.control = 0 if node.trip.last is None else trip_mask(node.trip.last)
            if node.repeat is not None:
                node.control |= node.repeat.varies & node.enclosing & ~node.trip.mask
                _note_use(node.repeat, node)
            if node.guard is not None:
                node.control |= node.guard.varies & node.enclosing
                _note_use(node.guard, node.parent)
            if node.diverges:
                node.control = 0
        for result in self.results.values():
            _note_use(result, None)

    def _prune(self) -> None:
        pending: list[Item] = [*self.results.values(), *self.stops]
        for item in flattened(self.body):
            if isinstance(item, Step) and (item.kind == STORE or (item.kind == LOAD and self.keeps_loads)):
                pending.append(item)
        needed: set[Item] = set()
        while pending:
            item = pending.pop()
            if item not in needed:
                needed.add(item)
                if isinstance(item, Step):
                    pending.extend(item.operands)
                elif isinstance(item, Node) and item.repeat is not None:
                    pending.append(item.repeat)
                if item.guard is not None:
                    pending.append(item.guard)
                if item.parent is not None:
                    pending.append(item.parent)
        self.body = _kept(self.body, needed)

    def copy(self) -> Tree:
        """A tree to change. Each step's `earlier` is its twin here."""
        twins: dict[Step, Step] = {}
        tree = Tree()
        tree.body = copy_items(self.body, twins)
        tree.results = {phi: twins.get(step, step) for phi, step in self.results.items()}
        tree.stops = [twins.get(step, step) for step in self.stops]
        tree.can_resume = self.can_resume
        tree.refresh()
        return tree


def copy_items(items: list[Item], twins: dict[Step, Step]) -> list[Item]:
    for item in flattened(items):
        if isinstance(item, Step):
            twin = twins[item] = Step(item.kind, item.value, item.operands)
            twin.type, twin.form, twin.size, twin.may_trap = item.type, item.form, item.size, item.may_trap
            twin.is_speculated = item.is_speculated
            twin.origin, twin.earlier, twin.guard = item.origin, item, item.guard
    copies = _copied(items, twins)
    replace_uses(copies, twins)
    return copies


def _copied(items: list[Item], twins: dict[Step, Step]) -> list[Item]:
    copies: list[Item] = []
    for item in items:
        if isinstance(item, Step):
            copies.append(twins[item])
        elif isinstance(item, Node):
            node = Node(item.loop, item.trip)
            node.identity, node.location, node.guard, node.repeat = (
                item.identity,
                item.location,
                item.guard,
                item.repeat,
            )
            node.lanes, node.copies, node.tile = item.lanes, item.copies, item.tile
            node.is_lockstep, node.diverges = item.is_lockstep, item.diverges
            node.carried = [twins[phi] for phi in item.carried]
            node.body = _copied(item.body, twins)
            copies.append(node)
    return copies


def replace_uses(items: list[Item], mapping: dict[Step, Step]) -> None:
    for item in flattened(items):
        if item.guard is not None:
            item.guard = mapping.get(item.guard, item.guard)
        if isinstance(item, Step):
            item.operands = [mapping.get(operand, operand) for operand in item.operands]
        elif isinstance(item, Node) and item.repeat is not None:
            item.repeat = mapping.get(item.repeat, item.repeat)


def _adopt(items: list[Item], parent: Node | None) -> None:
    for item in items:
        item.parent = parent
        if isinstance(item, Node):
            for phi in item.carried:
                phi.parent = item
            _adopt(item.body, item)


def _kept(items: list[Item], needed: set[Item]) -> list[Item]:
    kept = [item for item in items if item in needed]
    for item in kept:
        if isinstance(item, Node):
            item.carried = [phi for phi in item.carried if phi in needed]
            item.body = _kept(item.body, needed)
    return kept


def _find_variation(steps: list[Step]) -> None:
    for step in steps:
        step.varies = 0
    changed = True
    while changed:
        changed = False
        for step in steps:
            node = step.parent
            if node is not None:
                # Each trip makes its own store, even if all store the same.
                varies = node.enclosing if step.kind == STORE else trip_mask(step.form)
                if step.kind == CARRIED:
                    varies = node.trip.mask
                for used in step.inputs():
                    varies |= used.varies & node.enclosing
                if varies != step.varies:
                    step.varies = varies
                    changed = True


def _note_use(step: Step, where: Node | None) -> None:
    node = step.parent
    while node is not None and node is not where and (where is None or not node.holds(where)):
        if step not in node.results:
            node.results.append(step)
        node = node.parent
