"""Writes of what memory holds already, and constant stores that can become part of a wider one before them."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.values import is_never_undef_or_poison
from midend.analysis.memory.alias import AliasAnalysis, Location, argument_location, is_block_operation
from midend.analysis.memory.alias_tags import keeps_type, may_retype_in_place
from midend.analysis.memory.memory_ssa import MemorySSA, memory_effects
from midend.analysis.memory.pointers import initial_value, underlying_object
from midend.cfg.dominators import dominators
from midend.cfg.order import reverse_postorder
from midend.edit.forwarding import available_from
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import Call
from midend.ir.constants import ConstantBytes, ConstantInt, const_int, is_zero
from midend.ir.deletion import erase_with_operands
from midend.ir.effects import OBSERVABLE, effects, may_leave
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Load, Store
from midend.ir.reporting import count
from midend.ir.value import Value
from midend.simplify.folding.memory import constant_contents
from midend.support.budget import Budget

_LONGEST_GAP: Final = Budget("dse.idle: longest gap", 16)
_FURTHEST_BYTE: Final = 512


@final
class _Written:
    """What earlier writes have put where. Most stores repeat none of it, and need no search for their clobber."""

    def __init__(self, aliases: AliasAnalysis) -> None:
        self.aliases = aliases
        self.values: set[object] = set()
        # By base, a bit for each offset at which a constant was stored; -1 for all, as after a block operation.
        self.constants: dict[Value, int] = {}

    def note_block_operation(self, call: Call) -> None:
        self.constants[self.aliases.address(call.operands[0]).base] = -1

    def note_store(self, store: Store) -> bool:
        """Take in a store, and say whether memory may hold its value, or a constant around it, already."""
        address = self.aliases.address(store.pointer)
        base = address.base
        value = store.value
        known = self.constants.get(base, 0)
        if not value.row.is_constant:
            key = (base, address.offset, value)
            repeated = key in self.values
            self.values.add(key)
            return repeated or (known == -1 and value.type.width == 8)
        size = self.aliases.location(store).size
        near = 0 <= address.offset <= _FURTHEST_BYTE and 0 < size <= _FURTHEST_BYTE
        extent = (1 << size) - 1 << address.offset if near else -1
        self.constants[base] = known | extent
        return known & extent != 0 or value.opcode == op.UNDEF or isinstance(underlying_object(base), Call)


def remove_idle_writes(memory: MemorySSA) -> None:
    idle: list[Instruction] = []
    merges: list[tuple[Store, Store, int]] = []
    written = _Written(memory.aliases)
    for block in reverse_postorder(memory.function):
        instruction = block.first
        while instruction is not None:
            if isinstance(instruction, Store):
                covered = written.note_store(instruction)
                if instruction.is_unordered and _is_idle_store(memory, instruction, covered):
                    idle.append(instruction)
                elif covered and isinstance(instruction.value, ConstantInt) and instruction.is_simple:
                    _plan_merge(memory, instruction, merges)
            elif isinstance(instruction, Call) and instruction.intrinsic_row.is_plain_block_operation:
                written.note_block_operation(instruction)
                if not effects(instruction) & OBSERVABLE and _is_idle_block_operation(memory, instruction):
                    idle.append(instruction)
            instruction = instruction.next
    for instruction in idle:
        erase_with_operands(instruction)
    count("Number of redundant stores deleted", len(idle))
    for wide, narrow, offset in merges:
        if not wide.erased:
            _merge(wide, narrow, offset)


def _is_idle_store(memory: MemorySSA, store: Store, covered: bool) -> bool:
    value = store.value
    if value.opcode == op.POISON:
        return True
    if _is_still_there(memory, value, store):
        return True
    earlier = memory.clobber(store).instruction if covered else None
    if earlier is not None and keeps_type(earlier, store):
        address = memory.aliases.address(store.pointer)
        available = available_from(memory.aliases, earlier, store, address)
        if available is not None and available.value() is value and _is_exact(earlier, value):
            return True
    # A branch may have found the location equal to the value. Equal pointers may still differ in provenance.
    tree = dominators(memory.function)
    above = tree.immediate(store.block)
    if above is None or above.terminator.opcode != op.BR or len(above.successors) != 2:
        return False
    test = above.terminator.operands[0]
    if not isinstance(test, Compare) or not predicates.is_equality(test.predicate):
        return False
    if test.operands[1] is not value or not (value.type.is_int or is_zero(value)):
        return False
    target = above.successors[0 if test.predicate == predicates.EQ else 1]
    return tree.edge_dominates(above, target, store.block) and _is_still_there(
        memory, test.operands[0], store
    )


def _is_exact(writer: Instruction, value: Value) -> bool:
    """Whether memory holds the value that a load is given. In part of a constant, undef and padding read as zero."""
    if isinstance(writer, Store):
        whole = writer.value
        return whole is value or (not whole.type.is_aggregate and is_never_undef_or_poison(whole))
    if isinstance(writer, Call) and is_block_operation(writer) and not writer.intrinsic.startswith("memset"):
        return isinstance(constant_contents(underlying_object(writer.operands[1])), ConstantBytes)
    return True


def _is_still_there(memory: MemorySSA, value: Value, store: Store) -> bool:
    """Whether the value was loaded from where the store points, after the last write there."""
    if not isinstance(value, Load) or memory.aliases.distance(value.pointer, store.pointer) != 0:
        return False
    clobber = memory.clobber(store)
    access = memory.access(value) if keeps_type(value, store) else None
    return access is not None and (clobber is access or memory.dominates(clobber, access.previous))


def _is_idle_block_operation(memory: MemorySSA, call: Call) -> bool:
    aliases = memory.aliases
    destination, source, length = call.operands[0], call.operands[1], call.operands[2]
    if is_zero(length):
        return True
    if not call.intrinsic.startswith("memset"):
        return aliases.distance(destination, source) == 0 and not may_retype_in_place(call)
    access = memory.access(call)
    if access is None:
        return False
    earlier = memory.clobber_of_location(access.previous, argument_location(call, 0), True).instruction
    if earlier is underlying_object(destination):
        return initial_value(earlier, source.type) is source
    if not isinstance(earlier, Call) or not is_block_operation(earlier) or earlier.operands[1] is not source:
        return False
    if not keeps_type(earlier, call):
        return False
    offset = aliases.distance(earlier.operands[0], destination)
    whole = earlier.operands[2]
    if offset is not None and isinstance(length, ConstantInt) and isinstance(whole, ConstantInt):
        return 0 <= offset <= whole.value - length.value
    return offset == 0 and whole is length


def _plan_merge(memory: MemorySSA, narrow: Store, merges: list[tuple[Store, Store, int]]) -> None:
    wide = memory.clobber(narrow).instruction
    if not isinstance(wide, Store) or not wide.is_simple or not isinstance(wide.value, ConstantInt):
        return
    offset = memory.aliases.distance(wide.pointer, narrow.pointer)
    bits = narrow.value.type.width
    if (
        offset is None
        or bits % 8
        or wide.value.type.width % 8
        or not 0 <= offset * 8 <= wide.value.type.width - bits
    ):
        return
    between = narrow.previous
    for _ in range(_LONGEST_GAP.size):
        if between is wide:
            merges.append((wide, narrow, offset))
        if between is None or between is wide or may_leave(between):
            return
        if memory_effects(between) and memory.aliases.mod_ref(between, Location(narrow.pointer, bits // 8)):
            return
        between = between.previous
    _LONGEST_GAP.run_out()


def _merge(wide: Store, narrow: Store, offset: int) -> None:
    whole = wide.value
    part = narrow.value
    assert isinstance(whole, ConstantInt) and isinstance(part, ConstantInt)
    bits = part.type.width
    shift = whole.type.width - bits - offset * 8 if wide.function.layout.big_endian else offset * 8
    kept = whole.value & ~((1 << bits) - 1 << shift)
    wide.set_operand(0, const_int(whole.type, kept | part.value << shift))
    for name in ("tbaa", "alias.scope", "noalias", "invariant.group"):
        wide.set_metadata(name, None)
    erase_with_operands(narrow)
    count("Number of stores merged")
