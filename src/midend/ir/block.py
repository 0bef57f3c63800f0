"""Basic blocks: their instructions, and the edges between them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from midend.ir import opcodes as op
from midend.ir.constants import BlockAddress
from midend.ir.instruction import NO_SUCCESSORS, Instruction
from midend.ir.instructions import Phi
from midend.ir.types import LABEL
from midend.ir.value import NO_OPERANDS, Value
from midend.support.errors import IRError

if TYPE_CHECKING:
    from collections.abc import Iterator

    from midend.ir.function import Function
    from midend.ir.memo import Entry
    from midend.ir.metadata import DebugRecord

UNRANKED: Final = -1
_ORDER_GAP: Final = 1 << 32
_ORDER_STEP: Final = 1 << 14
# Where both ends have more edges than this, those between them are found through a dictionary.
_MOST_EDGES_SCANNED: Final = 64


@final
class Block(Value):
    """A block of a function. `Function.add_block` makes and places one.

    `predecessors` and `successors` have one item for each edge. They are the live lists: copy one before
    editing edges while walking it. The order of predecessors means nothing.
    """

    def __init__(self, function: Function, name: str = "") -> None:
        super().__init__(op.BLOCK, LABEL, NO_OPERANDS)
        self.name = name
        self.function = function
        # Unique in the function and below its `index_limit`, for tables that are lists.
        self.index = function.index_limit
        function.index_limit += 1
        self.first: Instruction | None = None
        self.last: Instruction | None = None
        self.previous: Block | None = None
        self.next: Block | None = None
        self.placed = False
        self.successors = NO_SUCCESSORS
        self.predecessors: list[Block] = []
        # This block is `predecessors[i].successors[edge_indices[i]]`, and `successors[i].predecessors[slots[i]]`.
        self.edge_indices: list[int] = []
        self.slots: list[int] = []
        self._edges_by_target: dict[Block, set[int]] | None = None
        # Where the last search for the end of the phis stopped. It counts while it is in this block.
        self._late_phi: Phi | None = None
        self.rank = UNRANKED
        # The function's epoch when an instruction or an edge of this block last changed.
        self.changed_at = 0
        self.ordered = False
        self.address: BlockAddress | None = None
        self.effect_readers: list[Entry] | None = None
        # Debug records that wait for the next instruction to be appended.
        self.trailing_records: list[DebugRecord] | None = None

    @property
    def is_entry(self) -> bool:
        return self.function.first is self

    @property
    def terminator(self) -> Instruction:
        last = self.last
        if last is None or not last.row.is_terminator:
            self.check_alive()
            raise IRError(f"{self.label()} has no terminator yet")
        return last

    @property
    def is_terminated(self) -> bool:
        return self.last is not None and self.last.row.is_terminator

    @property
    def instructions(self) -> list[Instruction]:
        """A new list. In a hot loop, follow `first` and `next`."""
        instructions: list[Instruction] = []
        instruction = self.first
        while instruction is not None:
            instructions.append(instruction)
            instruction = instruction.next
        return instructions

    def __iter__(self) -> Iterator[Instruction]:
        """The instructions that are here now and still here at their turn, so edits do no harm."""
        for instruction in self.instructions:
            if instruction.parent is self:
                yield instruction

    def phis(self) -> list[Phi]:
        phis: list[Phi] = []
        instruction = self.first
        while isinstance(instruction, Phi):
            phis.append(instruction)
            instruction = instruction.next
        return phis

    def has_phis(self) -> bool:
        return isinstance(self.first, Phi)

    def after_phis(self) -> Instruction | None:
        """The first instruction that is no phi, if there is one yet."""
        late = self._late_phi
        instruction = late if late is not None and late.parent is self else self.first
        while isinstance(instruction, Phi):
            self._late_phi = instruction
            instruction = instruction.next
        return instruction

    def first_non_phi(self) -> Instruction:
        instruction = self.after_phis()
        return self.terminator if instruction is None else instruction

    def insertion_point(self) -> Instruction | None:
        """The first instruction that code may be put before; None in the block of a `catchswitch`."""
        instruction = self.first_non_phi()
        return instruction.next if instruction.row.is_pad else instruction

    def is_pad(self) -> bool:
        return self.first_non_phi().row.is_pad

    def single_predecessor(self) -> Block | None:
        """The source of the only edge that comes in."""
        return self.predecessors[0] if len(self.predecessors) == 1 else None

    def unique_predecessor(self) -> Block | None:
        """The block that all edges come from, however many."""
        return _unique(self.predecessors)

    def unique_successor(self) -> Block | None:
        return _unique(self.successors)

    def edge_count(self, target: Block) -> int:
        """How many edges lead from here to `target`."""
        if len(self.successors) > _MOST_EDGES_SCANNED and len(target.predecessors) > _MOST_EDGES_SCANNED:
            return len(self._indexed_edges(target))
        count = 0
        if len(self.successors) <= len(target.predecessors):
            for successor in self.successors:
                count += successor is target
        else:
            for predecessor in target.predecessors:
                count += predecessor is self
        return count

    def edges_to(self, target: Block) -> list[int]:
        """The indices in `successors` at which `target` stands."""
        if len(self.successors) > _MOST_EDGES_SCANNED and len(target.predecessors) > _MOST_EDGES_SCANNED:
            return sorted(self._indexed_edges(target))
        if len(self.successors) <= len(target.predecessors):
            return [index for index in range(len(self.successors)) if self.successors[index] is target]
        sources = target.predecessors
        return [target.edge_indices[slot] for slot in range(len(sources)) if sources[slot] is self]

    def has_address_taken(self) -> bool:
        return self.address is not None and self.address.has_uses()

    def take_address(self) -> BlockAddress:
        address = self.address
        if address is None:
            address = self.address = BlockAddress(self.function, self)
        return address

    def append(self, instruction: Instruction) -> None:
        self.insert(instruction, None)

    def insert_phi(self, phi: Phi) -> None:
        self.insert(phi, self.first)

    def insert(self, instruction: Instruction, before: Instruction | None) -> None:
        """Put an instruction that is in no block before another, or with None at the end."""
        if self.erased or instruction.erased:
            raise (self.erased_error() if self.erased else instruction.erased_error())
        if instruction.parent is not None:
            raise IRError(f"{instruction.label()} is in a block already; use `move_before`")
        previous = self.last if before is None else before.previous
        terminates = instruction.row.is_terminator
        if before is None:
            if previous is not None and previous.row.is_terminator:
                raise IRError(f"cannot put {instruction.label()} after the terminator of {self.label()}")
        elif terminates or before.parent is not self:
            raise IRError(f"cannot put {instruction.label()} before {before.label()} in {self.label()}")
        if terminates:
            for target in instruction.successors:
                self.check_can_branch_to(target)
        instruction.parent = self
        instruction.previous = previous
        instruction.next = before
        if previous is None:
            self.first = instruction
        else:
            previous.next = instruction
        if before is None:
            self.last = instruction
            if self.trailing_records is not None and instruction.opcode != op.PHI:
                instruction.records = _joined(self.trailing_records, instruction.records)
                self.trailing_records = None
        else:
            before.previous = instruction
        if self.ordered:
            self._give_order(instruction, previous, before)
        instruction.record_change()
        if terminates:
            self.successors = instruction.successors
            for index in range(len(self.successors)):
                self.link_edge(index)

    def remove(self, instruction: Instruction, with_records: bool = False) -> None:
        """Take an instruction out, to be inserted elsewhere. The debug records before it stay, unless asked."""
        if instruction.parent is not self:
            instruction.check_alive()
            raise IRError(f"{instruction.label()} is not in {self.label()}")
        if instruction.row.is_terminator:
            function = self.function
            if function.ranked and function.edit_depth == 0:
                raise IRError(
                    "remove a terminator inside `with CfgEdit(function):`, or use `replace_terminator`"
                )
            for index in range(len(self.successors)):
                self.unlink_edge(index)
            self.successors = NO_SUCCESSORS
        instruction.record_change()
        previous = instruction.previous
        following = instruction.next
        if previous is None:
            self.first = following
        else:
            previous.next = following
        if following is None:
            self.last = previous
        else:
            following.previous = previous
        records = instruction.records
        if records is not None and not with_records:
            instruction.records = None
            if following is None:
                self.trailing_records = _joined(records, self.trailing_records)
            else:
                following.records = _joined(records, following.records)
        instruction.parent = None
        instruction.previous = None
        instruction.next = None

    def move_after(self, position: Block) -> None:
        """Change where the block is printed."""
        if position is not self and position.next is not self:
            if self.is_entry:
                raise IRError("the entry block must stay first")
            self.function.unplace(self)
            self.function.place(self, position)

    # What follows is for this package alone.

    def ensure_ordered(self) -> None:
        if not self.ordered:
            order = 0
            instruction = self.first
            while instruction is not None:
                order += _ORDER_GAP
                instruction.order = order
                instruction = instruction.next
            self.ordered = True

    def _give_order(
        self, new: Instruction, previous: Instruction | None, following: Instruction | None
    ) -> None:
        if following is None:
            new.order = _ORDER_GAP + (0 if previous is None else previous.order)
        elif previous is None:
            new.order = following.order - _ORDER_GAP
        elif following.order - previous.order < 2:
            self.ordered = False
        else:
            # Most runs of insertions go before one instruction, so leave the room on that side.
            new.order = previous.order + min((following.order - previous.order) // 2, _ORDER_STEP)

    def _indexed_edges(self, target: Block) -> set[int]:
        edges = self._edges_by_target
        if edges is None:
            edges = {}
            for index, successor in enumerate(self.successors):
                edges.setdefault(successor, set()).add(index)
            self._edges_by_target = edges
        return edges.setdefault(target, set())

    def check_can_branch_to(self, target: Block) -> None:
        target.check_alive()
        if target.function is not self.function:
            raise IRError(f"cannot branch to {target.label()}, a block of another function")

    def link_edge(self, index: int) -> None:
        target = self.successors[index]
        if index == len(self.slots):
            self.slots.append(0)
        self.slots[index] = len(target.predecessors)
        target.predecessors.append(self)
        target.edge_indices.append(index)
        if self._edges_by_target is not None:
            self._indexed_edges(target).add(index)
        self.function.record_edge(self, target, True)

    def unlink_edge(self, index: int) -> None:
        target = self.successors[index]
        slot = self.slots[index]
        moved = target.predecessors.pop()
        moved_index = target.edge_indices.pop()
        if slot < len(target.predecessors):
            target.predecessors[slot] = moved
            target.edge_indices[slot] = moved_index
            moved.slots[moved_index] = slot
        if self._edges_by_target is not None:
            self._indexed_edges(target).remove(index)
        self.function.record_edge(self, target, False)

    def claim_next_slots(self) -> bool:
        """Make its edges the next among their targets' predecessors, whose `mark` counts. True if one has moved."""
        moved = False
        for index in range(len(self.successors)):
            target = self.successors[index]
            slot = target.mark
            target.mark = slot + 1
            if self.slots[index] != slot:
                moved = True
            self.slots[index] = slot
            target.predecessors[slot] = self
            target.edge_indices[slot] = index
        return moved

    def record_change(self) -> None:
        self.changed_at = self.function.epoch
        if self.readers is not None:
            self.function.memo.journal.extend(self.readers)
            self.readers = None


def _joined(earlier: list[DebugRecord], later: list[DebugRecord] | None) -> list[DebugRecord]:
    if later is not None:
        earlier.extend(later)
    return earlier


def _unique(blocks: list[Block]) -> Block | None:
    if not blocks:
        return None
    first = blocks[0]
    for block in blocks:
        if block is not first:
            return None
    return first


def distinct_blocks(blocks: list[Block]) -> list[Block]:
    """A new list without repeats, in the same order."""
    if len(blocks) > 8:
        return list(dict.fromkeys(blocks))
    result: list[Block] = []
    for block in blocks:
        for earlier in result:
            if earlier is block:
                break
        else:
            result.append(block)
    return result
