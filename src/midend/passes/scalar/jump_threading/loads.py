"""Removing a partly redundant load that a terminator tests, so that the stored values can decide it."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.memory.alias import MUST_ALIAS, AliasAnalysis, Location
from midend.edit.motion import copy_for_edge, why_not_speculate
from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.builder import Builder
from midend.ir.cfg_edit import can_split_edge, split_predecessors
from midend.ir.effects import WRITES, effects, may_leave, why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, MemoryAccess, Phi, Store
from midend.ir.reporting import count
from midend.ir.stated_facts import intersect_facts
from midend.ir.value import Value
from midend.passes.scalar.jump_threading.context import Context, ends_in_jump
from midend.passes.scalar.jump_threading.duplication import replace_and_simplify
from midend.support.budget import Budget

_INSTRUCTIONS_SEARCHED: Final = Budget("jump_threading.loads: instructions searched", 8)
_BLOCKS_SEARCHED: Final = Budget("jump_threading.loads: blocks searched", 4)


@final
class _Search:
    """A short search backwards for the value that a load would find at some address."""

    def __init__(self, load: Load, location: Location, aliases: AliasAnalysis) -> None:
        self.load = load
        self.location = location
        self.aliases = aliases
        self.found: MemoryAccess | None = None
        self._budget = _INSTRUCTIONS_SEARCHED.size

    def reaches_top(self, instruction: Instruction | None) -> bool:
        """Search from an instruction up. True if the start of the block is reached with nothing found."""
        while instruction is not None and instruction.opcode != op.PHI:
            if not instruction.row.is_computation and instruction.opcode != op.BR:
                self._budget -= 1
                if self._budget < 0:
                    return False
                if isinstance(instruction, Load | Store) and self._provides(instruction):
                    self.found = instruction
                    return False
                if (
                    effects(instruction) & WRITES
                    and self.aliases.mod_ref(instruction, self.location, None, True) & WRITES
                ):
                    return False
            instruction = instruction.previous
        return True

    def _provides(self, access: MemoryAccess) -> bool:
        if access.accessed_type is not self.load.type or not access.is_unordered:
            return False
        if self.load.ordering and not access.ordering:
            return False
        if access.pointer is self.location.pointer:
            return True
        return self.aliases.alias(self.aliases.location(access), self.location) == MUST_ALIAS


def _take_value(access: MemoryAccess, load: Load) -> Value:
    if isinstance(access, Store):
        return access.value
    if access is not load:
        intersect_facts(access, load)
    return access


def _tested_load(block: Block) -> Load | None:
    value = block.terminator.operands[0]
    if value.opcode == op.FREEZE:
        value = value.operands[0]
    if (value.opcode == op.ICMP or value.opcode == op.FCMP) and value.operands[1].row.is_constant:
        value = value.operands[0]
    elif value.opcode == op.TRUNC:
        value = value.operands[0]
    return value if isinstance(value, Load) and value.parent is block and value.is_unordered else None


def _pointer_from(load: Load, source: Block) -> Value:
    pointer = load.pointer
    return (
        pointer.value_from(source) if isinstance(pointer, Phi) and pointer.parent is load.parent else pointer
    )


def remove_redundant_load(block: Block, context: Context, aliases: AliasAnalysis) -> bool:
    load = _tested_load(block)
    if load is None or block.is_pad() or why_pinned(load):
        return False
    pointer = load.pointer
    if isinstance(pointer, Instruction) and pointer.parent is block and pointer.opcode != op.PHI:
        return False
    search = _Search(load, aliases.location(load), aliases)
    if not search.reaches_top(load.previous):
        if search.found is not None:
            replace_and_simplify(load, _take_value(search.found, load), context)
        return search.found is not None
    if block.unique_predecessor() is not None:
        return False
    available: dict[Block, MemoryAccess] = {}
    lacking: list[Block] = []
    for source in distinct_blocks(block.predecessors):
        found = _search_from(source, load, aliases)
        if found is None:
            lacking.append(source)
        else:
            available[source] = found
    if not available or (lacking and not _can_load_in(lacking, load)) or not context.spend(1):
        return False
    values = {source: _take_value(access, load) for source, access in available.items()}
    if lacking:
        place = lacking[0]
        if len(lacking) > 1 or not ends_in_jump(place):
            place = split_predecessors(block, lacking, "thread-pre-split")
        copy = copy_for_edge(load, _pointer_from(load, place), _always_runs(load))
        copy.name = load.name and load.name + ".pr"
        copy.insert_before(place.terminator)
        values[place] = copy
    merged = Builder(load).phi(load.type, load.name)
    for source in block.predecessors:
        merged.add_incoming(values[source], source)
    count("Number of loads removed")
    replace_and_simplify(load, merged, context)
    return True


def _search_from(source: Block, load: Load, aliases: AliasAnalysis) -> MemoryAccess | None:
    location = Location(_pointer_from(load, source), aliases.location(load).size, load)
    # A scope may be declared anew in the load's block, and then says nothing about what came before.
    location.scopes = location.noalias = None
    search = _Search(load, location, aliases)
    block: Block | None = source
    for _ in range(_BLOCKS_SEARCHED.size):
        if block is None or not search.reaches_top(block.last):
            break
        block = block.single_predecessor()
    else:
        _BLOCKS_SEARCHED.run_out()
    return search.found


def _always_runs(load: Load) -> bool:
    """Whether the load runs whenever its block is entered."""
    instruction = load.previous
    while instruction is not None:
        if may_leave(instruction):
            return False
        instruction = instruction.previous
    return True


def _can_load_in(sources: list[Block], load: Load) -> bool:
    for source in sources:
        if not can_split_edge(source, load.block):
            return False
    return _always_runs(load) or not why_not_speculate(load)
