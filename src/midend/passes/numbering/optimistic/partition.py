"""Congruence classes that can only split, and the sweeps that refine them: guarantee 3.

A sweep visits the touched nodes in reverse post-order. A node that is visited for the first time may join any
class. After that it either stays, or leaves for a class that this sweep has split off from its own; nodes that
leave one class with one key leave together. The first node of a class, its leader, never leaves.

So the nodes that have been visited are never merged, and every move adds a class or fills one that was just
added. Only a move, a first visit or a newly reached edge can touch a node for the next sweep. Hence there are at
most `2 * nodes + edges + 1` sweeps, whatever keys the nodes are given. Nothing here knows what a key means.
"""

from __future__ import annotations

from heapq import heapify, heappop, heappush
from typing import Final, final

from midend.analysis.memory.memory_ssa import Access
from midend.ir.block import Block
from midend.ir.instruction import Instruction
from midend.ir.value import Placeholder, Value

_NEVER: Final = -1


@final
class Node:
    """The value of an instruction, or a state of memory."""

    def __init__(
        self, position: int, block: Block, instruction: Instruction | None, state: Access | None
    ) -> None:
        self.position = position
        self.block = block
        self.instruction = instruction
        self.state = state
        # None until the first visit: optimistically, it equals everything.
        self.congruence: Congruence | None = None
        # Its class before the sweep in which it last moved.
        self.former: Congruence | None = None
        self.moved_in = _NEVER
        # It is in its class since it is the same as a member, and not for having the class's key.
        self.derived = False
        self.queued = False
        self.has_named_class = False
        # The nodes that looked at its class since it last moved, other than through their operands.
        self.watchers: list[Node] | None = None


@final
class Congruence:
    """Nodes with one value. A class with a `fixed` value, a constant or an argument, has no leader."""

    def __init__(self, leader: Node | None, name: Value, key: object, born_in: int) -> None:
        self.leader = leader
        self.fixed = name if leader is None else None
        # What stands for the class in keys. No other class has this name at any time.
        self.name = name
        self.key = key
        self.born_in = born_in
        self.parent: Congruence | None = None
        self.size = 0
        # May still list nodes that have left.
        self.members: list[Node] = []

    def present_members(self) -> list[Node]:
        if len(self.members) != self.size:
            self.members = [member for member in self.members if member.congruence is self]
        return self.members


def _new_name(node: Node) -> Value:
    value = node.block if node.instruction is None else node.instruction
    if node.has_named_class:
        # An earlier node has taken the lead of its first class, which keeps that name.
        return Placeholder(value.type)
    node.has_named_class = True
    return value


@final
class Partition:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.sweep = 0
        self._position = -1
        self._queue: list[int] = []
        self._next_queue: list[int] = []
        self._by_key: dict[object, Congruence] = {}
        self._splits: dict[object, Congruence] = {}
        self._fixed: dict[Value, Congruence] = {}

    def add(self, block: Block, instruction: Instruction | None, state: Access | None) -> Node:
        """Add nodes in reverse post-order."""
        node = Node(len(self.nodes), block, instruction, state)
        self.nodes.append(node)
        return node

    def fixed(self, value: Value) -> Congruence:
        found = self._fixed.get(value)
        if found is None:
            found = Congruence(None, value, None, _NEVER)
            self._fixed[value] = found
        return found

    def touch(self, node: Node) -> None:
        """Have a node visited: in this sweep if that has not passed it yet."""
        if not node.queued:
            node.queued = True
            if node.position <= self._position:
                self._next_queue.append(node.position)
            elif self.sweep:
                heappush(self._queue, node.position)

    def next(self) -> Node | None:
        """The node to visit; None at the fixed point."""
        # The first sweep touches nearly every node, so it looks at each and keeps no queue.
        while self.sweep == 0 and self._position + 1 < len(self.nodes):
            self._position += 1
            node = self.nodes[self._position]
            if node.queued:
                node.queued = False
                return node
        if not self._queue:
            if not self._next_queue:
                return None
            self._queue = self._next_queue
            self._next_queue = []
            heapify(self._queue)
            self._splits = {}
            self.sweep += 1
        self._position = heappop(self._queue)
        node = self.nodes[self._position]
        node.queued = False
        return node

    def dissolve(self) -> None:
        """Part nodes from classes, so that counting references frees both."""
        for node in self.nodes:
            if node.congruence is not None:
                node.congruence.key = None
            node.congruence = None
            node.former = None
            node.watchers = None

    def join(self, node: Node, wanted: Congruence) -> bool:
        """Put a node in a class that has its value for certain, if descent allows that."""
        old = node.congruence
        leader = wanted.leader
        if leader is not None and leader.position >= node.position:
            return False
        if old is not wanted:
            if old is not None and (old.leader is node or not self._descends(wanted, old)):
                return False
            self._move(node, wanted)
        node.derived = True
        return True

    def place(self, node: Node, key: object) -> None:
        """Put a node with those of its class that have this key. A key of None equals no other."""
        old = node.congruence
        node.derived = False
        if old is not None:
            if old.leader is node:
                if old.key != key:
                    self._rekey(old, key)
                return
            if key is not None and old.key == key:
                return
        found: Congruence | None = None
        if key is not None:
            found = None if old is None else self._splits.get((old, key))
            if found is None:
                found = self._by_key.get(key)
                if found is not None and (
                    found.key != key or not (old is None or self._descends(found, old))
                ):
                    found = None
        if found is None:
            found = Congruence(node, _new_name(node), key, self.sweep)
            found.parent = old
            if key is not None:
                self._by_key[key] = found
                if old is not None:
                    self._splits[(old, key)] = found
        elif found.leader is not None and found.leader.position > node.position:
            found.leader = node
        self._move(node, found)

    def _descends(self, candidate: Congruence, old: Congruence) -> bool:
        """Whether this sweep has split the class off from `old`. One of first visits alone may count as such."""
        if candidate.born_in != self.sweep:
            return False
        if candidate.parent is None:
            candidate.parent = old
        return candidate.parent is old

    def _rekey(self, congruence: Congruence, key: object) -> None:
        congruence.key = key
        if key is not None:
            self._by_key[key] = congruence
        # The other members come later in this sweep, and stay only if they follow suit.
        for member in congruence.present_members():
            if member is not congruence.leader:
                self.touch(member)
            self._wake_watchers(member, True)

    def _move(self, node: Node, congruence: Congruence) -> None:
        old = node.congruence
        if old is not None:
            old.size -= 1
        node.former = old
        node.moved_in = self.sweep
        node.congruence = congruence
        congruence.size += 1
        congruence.members.append(node)
        self._wake_watchers(node, False)

    def _wake_watchers(self, node: Node, only_later: bool) -> None:
        watchers = node.watchers
        if watchers is not None:
            if not only_later:
                node.watchers = None
            for watcher in watchers:
                if not only_later or watcher.position > self._position:
                    self.touch(watcher)
