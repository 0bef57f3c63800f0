"""Writes whose bytes nothing can read.

From each write, follow all paths forward with the set of its bytes that are still in memory. A later write takes
bytes out of the set, and a path ends when the set is empty or the object dies. A read, or leaving the function
while the caller can see the object, makes bytes needed. A write with no needed byte goes; a block operation is cut
down to those that are.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.memory.alias import (
    AROUND,
    NO_ALIAS,
    AliasAnalysis,
    Location,
    argument_access,
    argument_location,
    is_block_operation,
)
from midend.analysis.memory.memory_ssa import memory_effects
from midend.analysis.memory.pointers import is_fresh_call, object_size, underlying_object
from midend.cfg.dominators import dominators
from midend.cfg.order import reverse_postorder
from midend.ir import opcodes as op
from midend.ir.allocation import released_pointer
from midend.ir.attributes import ANY_READ, ANY_WRITE, READ_ARGUMENTS, WRITE_ARGUMENTS
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import const_int, is_zero
from midend.ir.deletion import erase_with_operands
from midend.ir.effects import (
    MAY_LEAVE,
    MAY_UNWIND,
    READS,
    WRITES,
    effects,
    may_escape_to_caller,
)
from midend.ir.function import Argument
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess, Store
from midend.ir.reporting import count
from midend.ir.schema import attributes as attr
from midend.ir.schema import metadata as md
from midend.ir.stated_facts import keep_metadata
from midend.ir.value import InlineAsm, Value
from midend.support.budget import Budget

_BUDGET: Final = Budget("dse.unread: steps", 160)
# A longer write is followed as a whole, and not byte by byte.
_MOST_BYTES: Final = 4096
_ENDLESS: Final = 1 << 62


@final
class _Write:
    def __init__(self, instruction: Instruction, location: Location, index: int, removable: bool) -> None:
        self.instruction = instruction
        self.location = location
        self.object = underlying_object(location.pointer)
        # Its place among its block's events.
        self.index = index
        self.removable = removable
        self.overlapped = False
        self.all_bytes = (1 << location.size) - 1 if 0 < location.size <= _MOST_BYTES else 1
        self.dead = False


def remove_unread_writes(aliases: AliasAnalysis) -> None:
    _Search(aliases).run()


@final
class _Search:
    def __init__(self, aliases: AliasAnalysis) -> None:
        self.aliases = aliases
        self.function = aliases.function
        self.tree = dominators(self.function)
        # By block, the instructions that access memory or may leave.
        self.events: dict[Block, list[Instruction]] = {}
        self.writes: dict[Instruction, _Write] = {}
        # Objects that something ends or overwrites whole, and the calls that end one.
        self.mortal: set[Value] = set()
        self.endings: dict[Instruction, Value] = {}
        self.write_only: dict[Value, bool] = {}
        self.needed = 0

    def run(self) -> None:
        self.collect()
        self.mark_overlaps()
        dead: list[Instruction] = []
        trims: list[tuple[Call, int]] = []
        # Last first, so that a dead copy does not keep its source alive.
        for write in reversed(list(self.writes.values())):
            if write.removable:
                needed = self.needed_bytes(write)
                instruction = write.instruction
                if needed == 0:
                    write.dead = True
                    dead.append(instruction)
                elif needed != write.all_bytes and isinstance(instruction, Call):
                    trims.append((instruction, needed))
        for call, needed in trims:
            _trim(call, needed)
        for instruction in dead:
            erase_with_operands(instruction)
        count("Number of stores deleted", len(dead))

    def collect(self) -> None:
        for block in reverse_postorder(self.function):
            events: list[Instruction] = []
            self.events[block] = events
            instruction = block.first
            while instruction is not None:
                if isinstance(instruction, Store):
                    location = self.aliases.location(instruction)
                    self.writes[instruction] = _Write(
                        instruction, location, len(events), instruction.is_unordered
                    )
                elif isinstance(instruction, Call):
                    self.collect_call(instruction, len(events))
                if memory_effects(instruction) or effects(instruction) & MAY_UNWIND:
                    events.append(instruction)
                instruction = instruction.next

    def collect_call(self, call: Call, index: int) -> None:
        intrinsic = call.intrinsic
        ended: Value | None = None
        if call.intrinsic_row.is_lifetime:
            ended = call.operands[call.argument_count - 1]
        elif not intrinsic and call.stated.allocator:
            ended = released_pointer(call)
        if ended is not None:
            self.endings[call] = self.aliases.address(ended).base
            self.mortal.add(underlying_object(ended))
        elif is_block_operation(call):
            removable = not call.intrinsic_row.is_plain_block_operation or is_zero(call.operands[3])
            self.writes[call] = _Write(call, argument_location(call, 0), index, removable)
        else:
            written = _only_written_argument(call)
            if written is not None:
                self.writes[call] = _Write(call, Location(written, AROUND, call), index, True)
            for position in range(0 if intrinsic else call.argument_count):
                if call.parameter(position).initializes:
                    self.mortal.add(underlying_object(call.operands[position]))

    def mark_overlaps(self) -> None:
        """Find the writes that another may overwrite. For the others a search is rarely worth its cost."""
        groups: dict[object, list[tuple[int, int, int]]] = {}
        writes = list(self.writes.values())
        for number, write in enumerate(writes):
            address = self.aliases.address(write.location.pointer)
            size = write.location.size
            end = address.offset + size if size >= 0 else _ENDLESS
            groups.setdefault(address.origin(), []).append((address.offset, end, number))
            if size > 0 and size == object_size(write.object, self.aliases.layout):
                self.mortal.add(write.object)
        for extents in groups.values():
            extents.sort()
            reach, furthest = -_ENDLESS, 0
            for start, end, number in extents:
                if start < reach:
                    writes[number].overlapped = writes[furthest].overlapped = True
                if end > reach:
                    reach, furthest = end, number

    def is_seen_by_caller(self, target: Value, unwinding_at: Instruction | None) -> bool:
        """Whether the object can be read once the function has returned, or has unwound at this instruction."""
        if isinstance(target, Argument):
            attributes = target.attributes
            dies = attributes.dead_on_return if unwinding_at is None else attributes.dead_on_unwind
            return not (dies or attributes.byval is not None or attributes.inalloca)
        if is_fresh_call(target):
            escapes = self.aliases.escapes(target)
            return escapes.is_ever_published if unwinding_at is None else escapes.before(unwinding_at)
        return target.opcode != op.ALLOCA

    def is_write_only(self, target: Value) -> bool:
        answer = self.write_only.get(target)
        if answer is None:
            escapes = self.aliases.escapes(target)
            answer = not escapes.anywhere
            for user in escapes.users:
                if answer and user.opcode != op.STORE and user not in self.endings:
                    answer = isinstance(user, Call) and user.intrinsic == "memset"
            self.write_only[target] = answer
        return answer

    def needed_bytes(self, write: _Write) -> int:
        outlives = self.is_seen_by_caller(write.object, None)
        if outlives and not write.overlapped and write.object not in self.mortal:
            return write.all_bytes
        if write.object.opcode == op.ALLOCA and self.is_write_only(write.object):
            return 0
        home = write.instruction.block
        self.needed = 0
        budget = _BUDGET.size
        # A write before a loop that never ends stays, though nothing within our sight reads it.
        ends = not outlives
        followed: dict[tuple[Block, Block | None], int] = {}
        pending: list[tuple[Block, int, int, Block | None]] = [(home, write.index + 1, write.all_bytes, None)]
        while pending:
            block, index, live, across = pending.pop()
            events = self.events[block]
            while live and index < len(events):
                budget -= 1
                live = self.step(write, events[index], live, across)
                index += 1
                if budget < 0 or (self.needed and write.instruction.opcode == op.STORE):
                    return write.all_bytes
            if not live:
                ends = ends or events[index - 1] is not write.instruction
                continue
            ends = ends or not block.successors
            if block.terminator.opcode == op.RET and outlives:
                self.needed |= live
            budget -= len(block.successors)
            if not _BUDGET.allows(_BUDGET.size - budget) or self.needed == write.all_bytes:
                return write.all_bytes
            for successor in block.successors:
                # From here on, what that block dominates may have other values than the write saw.
                header = across
                if self.tree.dominates(successor, home if across is None else across):
                    header = successor
                before = followed.get((successor, header), 0)
                if live & ~before:
                    followed[(successor, header)] = before | live
                    pending.append((successor, 0, live & ~before, header))
        return self.needed if ends else write.all_bytes

    def step(self, write: _Write, event: Instruction, live: int, across: Block | None) -> int:
        """Note which live bytes an event needs, and give those that are still in question after it."""
        aliases = self.aliases
        later = self.writes.get(event)
        if later is not None and later.dead:
            return live
        ended = self.endings.get(event)
        if ended is not None:
            steady = across is None or aliases.is_steady(aliases.address(write.object), across)
            if ended is write.object and steady:
                return 0
            if isinstance(event, Call) and event.intrinsic:
                return live
        if not isinstance(event, MemoryAccess):
            if may_escape_to_caller(event):
                if self.is_seen_by_caller(write.object, event):
                    self.needed |= live
                    return 0
            if isinstance(event, Call) and not event.intrinsic:
                live &= ~self.initialized_bytes(write, event, across)
        if (event.opcode != op.STORE or not _is_plain(event)) and aliases.mod_ref(
            event, write.location, across
        ) & READS:
            read = live
            if isinstance(event, MemoryAccess) and event.is_unordered:
                source = aliases.location(event)
                offset = aliases.distance(write.location.pointer, source.pointer, across)
                if offset is not None and source.size > 0 and write.all_bytes > 1:
                    read &= _bytes_within(write, offset, source.size)
            self.needed |= read
            live &= ~read
        return live if later is None else live & ~self.overwritten_bytes(write, later, across)

    def overwritten_bytes(self, write: _Write, later: _Write, across: Block | None) -> int:
        size = later.location.size
        if later.object is not write.object or size == AROUND:
            return 0
        # The promise is broken if the first write is volatile or atomic.
        target, store = write.object, later.instruction
        if (
            isinstance(target, Argument)
            and target.attributes.initializes
            and isinstance(store, Store)
            and not store.is_simple
        ):
            return 0
        aliases = self.aliases
        if size > 0 and size == object_size(write.object, aliases.layout):
            steady = across is None or aliases.is_steady(aliases.address(write.object), across)
            return write.all_bytes if steady else 0
        offset = aliases.distance(write.location.pointer, later.location.pointer, across)
        if offset is None:
            return 0
        if size >= 0:
            return _bytes_within(write, offset, size)
        first, second = write.instruction, later.instruction
        if offset or write.location.size == AROUND or first.opcode != second.opcode:
            return 0
        if first.opcode == op.STORE:
            return write.all_bytes if first.operands[0].type is second.operands[0].type else 0
        return write.all_bytes if across is None and first.operands[2] is second.operands[2] else 0

    def initialized_bytes(self, write: _Write, call: Call, across: Block | None) -> int:
        """The bytes that a call states it writes before it reads them."""
        found = 0
        for index in range(call.argument_count):
            argument = call.operands[index]
            if not argument.type.scalar.is_pointer:
                continue
            written = 0 if found else self.initialized_through(write, call, index, across)
            if not written and self.aliases.alias(Location(argument), write.location, across) != NO_ALIAS:
                return 0
            found |= written
        # The promise is for a normal return, and says nothing of reads through other pointers.
        if not found or call.opcode != op.CALL or call.bundles:
            return 0
        reads_elsewhere = call.memory_access() & ANY_READ & ~READ_ARGUMENTS
        return 0 if reads_elsewhere and not self.aliases.is_private(write.location.pointer, call) else found

    def initialized_through(self, write: _Write, call: Call, index: int, across: Block | None) -> int:
        numbers = call.parameter(index).initializes
        if not numbers or call.parameter(index).byval is not None:
            return 0
        offset = self.aliases.distance(write.location.pointer, call.operands[index], across)
        if offset is None:
            return 0
        found = 0
        for position in range(0, len(numbers) - 1, 2):
            start = numbers[position]
            found |= _bytes_within(write, offset + start, numbers[position + 1] - start)
        return found


def _is_plain(event: Instruction) -> bool:
    return isinstance(event, MemoryAccess) and event.is_unordered


def _bytes_within(write: _Write, offset: int, size: int) -> int:
    """The bytes of the write that lie in an extent, which is counted from the write's start."""
    whole = write.location.size
    if whole < 0:
        return 0
    if whole > _MOST_BYTES:
        return 1 if offset <= 0 and offset + size >= whole else 0
    start = max(offset, 0)
    end = min(offset + size, whole)
    return (1 << end) - (1 << start) if start < end else 0


def _only_written_argument(call: Call) -> Value | None:
    """For a call that has no other effect than to write through one pointer, that pointer."""
    if call.opcode != op.CALL or call.first_use is not None or call.bundles or call.tail == "musttail":
        return None
    if call.memory_access() & ANY_WRITE != WRITE_ARGUMENTS or effects(call) & MAY_LEAVE:
        return None
    if isinstance(call.callee, InlineAsm):
        return None
    if call.intrinsic and call.intrinsic != "masked.store" and call.intrinsic != "init.trampoline":
        return None
    written: Value | None = None
    for index in range(call.argument_count):
        argument = call.operands[index]
        if argument.type.scalar.is_pointer and argument_access(call, index) & WRITES:
            if argument.type.is_vector or (written is not None and written is not argument):
                return None
            written = argument
    return written


def _trim(call: Call, needed: int) -> None:
    """Cut the unneeded ends off a `memset` or a `memcpy`, in steps that keep its alignment."""
    if call.intrinsic != "memset" and call.intrinsic != "memcpy":
        return
    attributes = call.attributes
    step = max(call.parameter_alignment(0), call.parameter_alignment(1))
    size = argument_location(call, 0).size
    start = ((needed & -needed).bit_length() - 1) // step * step
    end = min(-(-needed.bit_length() // step) * step, size)
    if end - start == size:
        return
    builder = Builder(before=call)
    for index in range(1 if call.intrinsic == "memset" else 2):
        call.set_operand(index, builder.offset(call.operands[index], start))
        kept = attributes.parameter(index).without_trait(attr.ABOUT_EXTENT)
        attributes = attributes.with_parameter(index, kept)
    call.set_operand(2, const_int(call.operands[2].type, end - start))
    call.set_attributes(attributes)
    keep_metadata(call, md.NARROWED)
    count("Number of block operations shortened")
