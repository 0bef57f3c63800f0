"""`mldst-motion`: the two arms of a branch that store to one place store once, where they meet."""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.alias import AliasAnalysis, Location
from midend.edit.motion import done, merge, why_not_merge
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.call import intrinsic_row_of
from midend.ir.deletion import erase_if_dead
from midend.ir.effects import ACCESSES_MEMORY, effects, may_leave
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import GetElementPtr, Store
from midend.ir.reporting import count
from midend.ir.schema.kinds import OBSERVABLE
from midend.ir.stated_facts import intersect_facts
from midend.support.budget import Budget

_LONGEST_ARM: Final = Budget("mldst-motion: longest arm", 32)


def run(function: Function) -> None:
    aliases: AliasAnalysis | None = None
    for join in function.blocks:
        if not _ends_diamond(join):
            continue
        theirs = _last_stores(join.predecessors[1])
        for store in _last_stores(join.predecessors[0]) if theirs else []:
            twins = [each for each in theirs if not each.erased and _same_place(store, each)]
            if twins and not why_not_merge(store, twins[0]):
                aliases = aliases or AliasAnalysis(function)
                if _reaches_end(store, aliases) and _reaches_end(twins[0], aliases):
                    _merge(store, twins[0], join)


def _ends_diamond(join: Block) -> bool:
    arms = join.predecessors
    if len(arms) != 2 or any(arm.terminator.opcode != op.BR or len(arm.successors) != 1 for arm in arms):
        return False
    top = arms[0].single_predecessor()
    return top is not None and top is not join and top is arms[1].single_predecessor()


def _last_stores(block: Block) -> list[Store]:
    stores: list[Store] = []
    instruction = block.last
    for _ in range(_LONGEST_ARM.size):
        if instruction is None or may_leave(instruction):
            break
        if isinstance(instruction, Store) and instruction.is_simple:
            stores.append(instruction)
        instruction = instruction.previous
    return stores


def _same_place(first: Store, second: Store) -> bool:
    one, other = first.pointer, second.pointer
    if first.value.type is not second.value.type:
        return False
    if isinstance(one, GetElementPtr) and isinstance(other, GetElementPtr) and one is not other:
        return one.same_operation(other) and one.operands == other.operands and not why_not_merge(one, other)
    return one is other


def _reaches_end(store: Store, aliases: AliasAnalysis) -> bool:
    # Without its tags: a later store may change the type of the bytes.
    place = Location(store.pointer, aliases.location(store).size)
    instruction = store.next
    while instruction is not None:
        found = effects(instruction)
        if found & OBSERVABLE or (found & ACCESSES_MEMORY and aliases.mod_ref(instruction, place)):
            return False
        if intrinsic_row_of(instruction).is_marker:
            return False
        instruction = instruction.next
    return True


def _merge(store: Store, twin: Store, join: Block) -> None:
    count("Number of stores merged")
    position = join.first_non_phi()
    if store.value is not twin.value:
        phi = Builder(position).phi(store.value.type)
        phi.add_incoming(store.value, store.block)
        phi.add_incoming(twin.value, twin.block)
        store.set_operand(0, phi)
    one, other = store.pointer, twin.pointer
    if isinstance(one, Instruction) and isinstance(other, Instruction) and one is not other:
        address = one.clone()
        intersect_facts(address, other, True)
        address.insert_before(position)
        store.set_operand(1, address)
    done(merge([store, twin], position))
    erase_if_dead(one)
    erase_if_dead(other)
