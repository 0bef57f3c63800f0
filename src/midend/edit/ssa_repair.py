"""SSA repair: given the values that a variable has at the end of some blocks, find its value anywhere else.

A question searches backwards to the definitions, so it costs what the live range does and needs no dominator
tree; it may be asked inside a `CfgEdit`, once the edges and the old phis' entries are in place. Put a root above
the distinct values that the search met. A block that only the root dominates is reached by two of them and needs
a phi; any other block has the value of its outermost dominator. That gives minimal SSA, in irreducible flow too.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir.block import Block
from midend.ir.constants import poison
from midend.ir.instruction import Instruction, as_instruction
from midend.ir.instructions import Phi, block_of_use
from midend.ir.metadata import DebugRecord, ValueMetadata
from midend.ir.types import Type
from midend.ir.value import Use, Value
from midend.support.dominance import outermost_dominators

_PHIS_COMPARED: Final = 16


@final
class SsaRepair:
    """One variable. Make all definitions before the first question. Where none reaches, the value is poison."""

    def __init__(self, type: Type, name: str = "") -> None:
        self.type = type
        self.name = name
        # The phis that were made.
        self.phis: list[Phi] = []
        self._at_end: dict[Block, Value] = {}
        self._at_start: dict[Block, Value] = {}

    def define(self, block: Block, value: Value) -> None:
        """The variable has this value at the end of the block."""
        self._at_end[block] = value

    def value_at_end(self, block: Block) -> Value:
        value = self._at_end.get(block)
        return self.value_at_start(block) if value is None else value

    def value_at_start(self, block: Block) -> Value:
        """The value before any definition in the block itself."""
        value = self._at_start.get(block)
        if value is None:
            self._solve(block)
            value = self._at_start[block]
        return value

    def visited_blocks(self) -> list[Block]:
        """The blocks at whose start the value has been worked out."""
        return list(self._at_start)

    def rewrite_use(self, use: Use) -> None:
        """Give a use the variable's value. Unless it is a phi's, it must precede any definition in its block."""
        user = as_instruction(use.user)
        if isinstance(user, Phi):
            user.set_operand(use.index, self.value_at_end(user.blocks[use.index]))
        else:
            user.set_operand(use.index, self.value_at_start(user.block))

    def _solve(self, start: Block) -> None:
        # Node 0 is the root; any other is a known value, or the start of a block.
        items: list[Value] = [start, start]
        nodes: dict[Value, int] = {start: 1}
        sources: list[list[int]] = [[]]
        while len(sources) < len(items):
            item = items[len(sources)]
            incoming: list[int] = []
            sources.append(incoming)
            if not isinstance(item, Block) or not item.predecessors:
                incoming.append(0)
                continue
            for predecessor in item.predecessors:
                known = self._at_end.get(predecessor)
                source = self._at_start.get(predecessor, predecessor) if known is None else known
                node = nodes.get(source, 0)
                if node == 0:
                    node = nodes[source] = len(items)
                    items.append(source)
                incoming.append(node)
        if len(items) == 3 and not isinstance(items[2], Block):
            self._at_start[start] = items[2]
            return
        owners = outermost_dominators(sources)
        values = items.copy()
        values[0] = poison(self.type)
        joins: list[tuple[Phi, Block]] = []
        for node in range(1, len(items)):
            item = items[node]
            if isinstance(item, Block) and owners[node] == node:
                values[node] = values[0]
                if item.predecessors:
                    phi = Phi(self.type)
                    values[node] = phi
                    joins.append((phi, item))
        for node in range(1, len(items)):
            item = items[node]
            if isinstance(item, Block):
                self._at_start[item] = values[owners[node]]
        self._place(joins, items)

    def _place(self, joins: list[tuple[Phi, Block]], items: list[Value]) -> None:
        for phi, block in joins:
            for predecessor in block.predecessors:
                phi.add_incoming(self.value_at_end(predecessor), predecessor)
        twins: dict[Value, Value] = {}
        # The search ran backwards, so this order tends to meet a phi before those that use it.
        for phi, block in reversed(joins):
            twin = _equal_phi(phi, block)
            if twin is None:
                phi.name = self.name
                block.insert_phi(phi)
                self.phis.append(phi)
            else:
                twins[phi] = twin
                phi.replace_all_uses_with(twin)
                phi.erase()
        if twins:
            for item in items:
                if isinstance(item, Block):
                    self._at_start[item] = twins.get(self._at_start[item], self._at_start[item])


def _equal_phi(phi: Phi, block: Block) -> Phi | None:
    other = block.first
    for _ in range(_PHIS_COMPARED):
        if not isinstance(other, Phi):
            break
        if other.type is phi.type and other.flags == 0 and len(other.operands) == len(phi.operands):
            for index in range(len(phi.operands)):
                position = other.index_of(phi.blocks[index])
                mine = phi.operands[index]
                if position < 0 or other.operands[position] is not (other if mine is phi else mine):
                    break
            else:
                return other
        other = other.next
    return None


def uses_outside(instruction: Instruction) -> list[Use]:
    """The uses that take place in another block."""
    uses: list[Use] = []
    use = instruction.first_use
    while use is not None:
        if block_of_use(use) is not instruction.parent:
            uses.append(use)
        use = use.next
    return uses


def repair_uses(original: Instruction, copies: list[tuple[Block, Value]]) -> SsaRepair:
    """Other blocks now end with other values for `original`: give each use the one that reaches it.

    Debug records follow where that takes no phi, and are otherwise marked as unknown.
    """
    repair = SsaRepair(original.type, original.name)
    repair.define(original.block, original)
    for block, value in copies:
        repair.define(block, value)
    for use in uses_outside(original):
        repair.rewrite_use(use)
    if original.handle is not None and original.handle.records:
        repair_records(original, repair, records_in([original.block]))
    return repair


def records_in(blocks: list[Block]) -> set[DebugRecord]:
    records: set[DebugRecord] = set()
    for block in blocks:
        instruction = block.first
        while instruction is not None:
            if instruction.records is not None:
                records.update(instruction.records)
            instruction = instruction.next
    return records


def repair_records(original: Instruction, repair: SsaRepair, unchanged: set[DebugRecord]) -> None:
    """Make the debug records of `original` name the variable's value, but for those that are still right."""
    pending: set[DebugRecord] = set()
    for record in original.track().records:
        held = record.operands[0]
        if isinstance(held, ValueMetadata) and held.value is original and record not in unchanged:
            pending.add(record)
    # A record does not know its place, so look for it where the value is known.
    for block in repair.visited_blocks():
        if not pending:
            break
        value = repair.value_at_start(block)
        for record in records_in([block]) & pending:
            pending.remove(record)
            if value is not original:
                record.set_operand(0, ValueMetadata(value))
    for record in pending:
        record.set_operand(0, ValueMetadata(poison(original.type)))
