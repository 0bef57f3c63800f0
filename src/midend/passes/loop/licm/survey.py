"""What a loop does to memory, and which of its instructions are certain to run."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.memory.alias import AliasAnalysis, Location
from midend.cfg.loops import Loop
from midend.edit.scopes import scopes_declared_by
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call, intrinsic_row_of
from midend.ir.effects import (
    ACCESSES_MEMORY,
    MAY_LEAVE,
    READS,
    SIDE_EFFECTS,
    WRITES,
    effects,
    may_escape_to_caller,
)
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load
from midend.ir.metadata import Metadata
from midend.ir.schema import metadata as md
from midend.simplify.loop_trips import first_trip

# Alias queries allowed for a loop: so many, and so many more for each instruction that touches memory.
_BASE_QUERIES: Final = 2000
_QUERIES_PER_ACCESS: Final = 16


@final
class Survey:
    """One loop with a preheader. Instructions may be moved out of it or erased while this is kept."""

    def __init__(self, loop: Loop, preheader: Block, aliases: AliasAnalysis) -> None:
        self.loop = loop
        self.header = loop.header
        self.preheader = preheader
        self.aliases = aliases
        self._scanned = False
        self._writers: list[Instruction] = []
        self._readers: list[Instruction] = []
        self._may_escape = False
        self._scopes: set[Metadata | None] = set()
        self._queries = _BASE_QUERIES
        # The instructions that run whenever the loop is entered, in the order of running.
        self._certain: dict[Instruction, None] | None = None
        self._effects_so_far: list[Instruction] = []

    def holds(self, instruction: Instruction) -> bool:
        block = instruction.parent
        return block is not None and self.loop.contains(block)

    def _scan(self) -> None:
        if self._scanned:
            return
        self._scanned = True
        for block in self.loop.blocks:
            instruction = block.first
            while instruction is not None:
                found = effects(instruction)
                if found & MAY_LEAVE and may_escape_to_caller(instruction):
                    self._may_escape = True
                if instruction.opcode == op.CALL:
                    self._scopes.update(scopes_declared_by(instruction))
                if found & ACCESSES_MEMORY and not intrinsic_row_of(instruction).is_note:
                    (self._writers if found & WRITES else self._readers).append(instruction)
                    self._queries += _QUERIES_PER_ACCESS
                instruction = instruction.next

    def may_escape(self) -> bool:
        """Whether an exception or a `longjmp` may leave the function from inside the loop."""
        self._scan()
        return self._may_escape

    def declared_scopes(self) -> set[Metadata | None]:
        self._scan()
        return self._scopes

    def suspends(self) -> bool:
        """Whether a coroutine may be suspended inside the loop."""
        return self.loop.function.stated.presplitcoroutine and any(
            intrinsic_row_of(writer).suspends for writer in self.writers()
        )

    def writers(self) -> list[Instruction]:
        """The instructions that may write, some of which may have left the loop since."""
        self._scan()
        return self._writers

    def readers(self) -> list[Instruction]:
        """Those that only read."""
        self._scan()
        return self._readers

    def access_by(self, instruction: Instruction, location: Location, upward: bool = False) -> int:
        """What one of them may do to a location on any trip. The worst, once the budget is spent."""
        if not self.holds(instruction):
            return 0
        self._queries -= 1
        if self._queries < 0:
            return ACCESSES_MEMORY
        return self.aliases.mod_ref(instruction, location, self.header, upward)

    def reads_same_memory(self, reader: Instruction, sinks: bool = False) -> bool:
        """Whether nothing in the loop changes what a load or a call reads."""
        if not effects(reader) & READS or reader.get_metadata(md.INVARIANT_LOAD) is not None:
            return True
        writers = self.writers()
        if not writers:
            return True
        location = self.aliases.location(reader) if isinstance(reader, Load) else None
        if location is not None and self.aliases.is_constant(location):
            return True
        if location is not None and sinks:
            location = location.untyped()
        for index in range(len(writers)):
            writer = writers[index]
            if location is not None:
                interferes = self.access_by(writer, location, not sinks) & WRITES != 0
            elif sinks and reader.get_metadata(md.TBAA) is not None:
                interferes = True
            else:
                interferes = writer is not reader and self._may_change_result(writer, reader)
            if interferes:
                # What stops one read tends to stop the next, so it is asked first.
                writers[index] = writers[0]
                writers[0] = writer
                return False
        return True

    def _may_change_result(self, writer: Instruction, reader: Instruction) -> bool:
        if not self.holds(writer):
            return False
        self._queries -= 1
        if self._queries < 0 or not isinstance(reader, Call):
            return True
        return self.aliases.may_change_result(writer, reader, self.header)

    def is_certain(self, instruction: Instruction) -> bool:
        """Whether it runs on the first trip, however that goes."""
        certain = self._certain
        if certain is None:
            certain = self._certain = self._find_certain()
        return instruction in certain

    def is_first_effect(self, instruction: Instruction) -> bool:
        """Whether it is certain to run, and before any other side effect that is still in the loop."""
        if not self.is_certain(instruction):
            return False
        earlier = self._effects_so_far
        while earlier and not self.holds(earlier[-1]):
            earlier.pop()
        return bool(earlier) and earlier[-1] is instruction

    def note_hoisted(self, instruction: Instruction) -> None:
        """An instruction that may not come back has left the loop, so more may be certain."""
        if effects(instruction) & MAY_LEAVE and self._queries > 0:
            self._queries -= _QUERIES_PER_ACCESS + len(self._certain or ())
            self._certain = None

    def _find_certain(self) -> dict[Instruction, None]:
        """Follow the first trip in reverse post-order, up to the first way in which it may stop or leave.

        A block is passed on every path if no edge from an earlier block jumps over it.
        """
        certain: dict[Instruction, None] = {}
        loop = self.loop
        trip = first_trip(loop)
        ahead = {self.header}
        side_effects: list[Instruction] = []
        for block in [self.header] if loop.has_irreducible_cycle else loop.blocks:
            if block not in ahead:
                continue
            ahead.remove(block)
            if not self._note_block(block, not ahead, certain, side_effects):
                break
            if not self._step(block, trip.visit(block), ahead):
                break
        self._effects_so_far = side_effects[::-1]
        return certain

    def _note_block(
        self, block: Block, is_passed: bool, certain: dict[Instruction, None], side_effects: list[Instruction]
    ) -> bool:
        """Record a block of the first trip, and say whether control is sure to reach its end."""
        instruction = block.first
        while instruction is not None:
            if is_passed:
                certain[instruction] = None
            found = effects(instruction)
            if found & SIDE_EFFECTS:
                side_effects.append(instruction)
                if found & MAY_LEAVE:
                    return False
            instruction = instruction.next
        return True

    def _step(self, block: Block, targets: list[Block], ahead: set[Block]) -> bool:
        """Follow the edges of a block, and say whether all of them lead on within this trip."""
        loop = self.loop
        for target in targets:
            if target is self.header or not loop.contains(target):
                return False
            inner = loop.forest.loop_of(target)
            if inner is None or inner.header is not target or not inner.contains(block):
                ahead.add(target)
            elif not scalar_evolution(loop.function).is_known_to_end(inner):
                return False
        return True
