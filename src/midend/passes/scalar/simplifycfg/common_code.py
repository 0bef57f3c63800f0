"""Hoists what all successors begin with, and sinks what all predecessors end with."""

from __future__ import annotations

from typing import Final

from midend.edit.motion import done, merge, why_not_merge
from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.cfg_edit import CfgEdit, copy_phi_entries, split_predecessors
from midend.ir.debug_info import merged_location
from midend.ir.deletion import erase_if_dead
from midend.ir.function import Argument
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, GetElementPtr, MemoryAccess, Phi
from midend.ir.stated_facts import intersect_facts
from midend.ir.types import TOKEN
from midend.ir.value import Value
from midend.passes.scalar.simplifycfg.context import Context, is_two_way, jump_target, replace_choice
from midend.support.budget import Budget

_MOST_ARMS: Final = Budget("simplifycfg.common_code: most arms", 16)
_LONGEST_COMPARISON: Final = Budget("simplifycfg.common_code: longest comparison", 32)


def _are_twins(first: Instruction, second: Instruction, mapping: dict[Value, Value]) -> bool:
    if first.opcode != second.opcode or why_not_merge(first, second) or first.successors != second.successors:
        return False
    operands = [mapping.get(operand, operand) for operand in second.operands]
    return first.operands == operands or (first.row.is_commutative and first.operands == operands[::-1])


def _common_prefix(arms: list[Block]) -> list[list[Instruction]]:
    """The rows of twins that the arms begin with."""
    rows: list[list[Instruction]] = []
    mapping: dict[Value, Value] = {}
    row = [arm.first_non_phi() for arm in arms]
    while len(row) == len(arms) and _LONGEST_COMPARISON.has_room(len(rows)):
        for twin in row[1:]:
            if not _are_twins(row[0], twin, mapping):
                return rows
            mapping[twin] = row[0]
        rows.append(row)
        row = [instruction.next for instruction in row if instruction.next is not None]
    return rows


def hoist(block: Block, context: Context) -> bool:
    if not (2 <= len(block.successors) and _MOST_ARMS.allows(len(block.successors))):
        return False
    opcode = block.successors[0].first_non_phi().opcode
    for arm in block.successors:
        if len(arm.predecessors) != 1 or arm.has_phis() or arm.has_address_taken():
            return False
        if arm.first_non_phi().opcode != opcode:
            return False
    arms = block.successors.copy()
    rows = _common_prefix(arms)
    whole = bool(rows) and rows[-1][0].is_terminator
    if not whole and not context.options.hoist_common_insts:
        return False
    if whole:
        rows.pop()
    for row in rows:
        done(merge(row, block.terminator))
    return (whole and _hoist_terminator(block, arms)) or bool(rows)


def _hoist_terminator(block: Block, arms: list[Block]) -> bool:
    """The arms hold only equal terminators, and may differ in what they bring to phis."""
    choice = block.terminator
    ends = [arm.terminator for arm in arms]
    targets = distinct_blocks(ends[0].successors)
    if ends[0].opcode == op.BR and len(targets) == 1 or ends[0].opcode == op.CALLBR or not is_two_way(choice):
        return False
    for target in targets:
        for phi in target.phis():
            values = [phi.value_from(arm) for arm in arms]
            if values[0] is not values[1] and (values[0] is ends[0]) != (values[1] is ends[1]):
                return False
    with CfgEdit(block.function):
        merged = ends[0].clone()
        for end in ends:
            intersect_facts(merged, end, True)
            merged.location = merged_location(merged.location, end.location)
            end.replace_all_uses_with(merged)
        for target in targets:
            for phi in target.phis():
                if_true, if_false = phi.value_from(arms[0]), phi.value_from(arms[1])
                if if_true is not if_false:
                    phi.set_value_from(arms[0], Builder(choice).select(choice.operands[0], if_true, if_false))
            copy_phi_entries(target, arms[0], block, arms[0].edge_count(target))
        replace_choice(block, merged)
    return True


def _may_vary(instruction: Instruction, index: int, values: list[Value]) -> bool:
    """Whether an operand may become a phi, without harm to validity or to later passes."""
    if isinstance(instruction, Call):
        if index >= instruction.argument_count or instruction.intrinsic or not instruction.callee.tracked:
            return False
    is_address = isinstance(instruction, MemoryAccess) and values[0] is instruction.pointer
    for value in values:
        if value.type is not values[0].type or value.type is TOKEN or isinstance(value, Alloca):
            return False
        if isinstance(value, Argument) and value.attributes.swifterror:
            return False
        if value.row.is_constant and index > 0:
            if instruction.opcode in (op.GETELEMENTPTR, op.SHUFFLEVECTOR) or instruction.row.is_division:
                return False
        if is_address and value.opcode == op.GETELEMENTPTR and not value.has_one_use():
            return False
    return True


def _result_phi(row: list[Instruction], block: Block) -> Phi | None:
    """The phi that is the only user of every instruction of the row."""
    use = row[0].first_use
    phi = None if use is None else use.user
    if not isinstance(phi, Phi) or phi.parent is not block:
        return None
    for instruction in row:
        if not instruction.has_one_use() or phi.value_from(instruction.block) is not instruction:
            return None
    return phi


def _varying_operand(row: list[Instruction], block: Block) -> int | None:
    """The one operand in which a row that can be sunk differs, or -1 for none; None if it cannot be sunk."""
    first = row[0]
    used = False
    for instruction in row:
        if why_not_merge(first, instruction):
            return None
        used = used or instruction.has_uses()
    if used and _result_phi(row, block) is None:
        return None
    varying = -1
    for index in range(len(first.operands)):
        values = [instruction.operands[index] for instruction in row]
        if values.count(values[0]) == len(values):
            value = values[0]
            # At the top of the block, a value of the block itself is that of the next trip, or not made yet.
            if isinstance(value, Instruction) and value.parent is block:
                return None
        elif first.opcode == op.STORE and index == 1 and _twin_addresses(row, block):
            continue
        elif varying >= 0 or not _may_vary(first, index, values):
            return None
        else:
            varying = index
    return varying


def _twin_addresses(row: list[Instruction], block: Block) -> list[Instruction]:
    """Those of a row of stores, if the arms each compute the same one. The join can then compute it again."""
    found: list[Instruction] = []
    for store in row:
        address = store.operands[1]
        if not isinstance(address, GetElementPtr):
            return []
        if found and (address.operands != found[0].operands or why_not_merge(found[0], address)):
            return []
        found.append(address)
    is_stale = any(isinstance(each, Instruction) and each.parent is block for each in found[0].operands)
    return [] if is_stale or found.count(found[0]) == len(found) else found


def _last_row(sources: list[Block]) -> list[Instruction] | None:
    row = [source.terminator.previous for source in sources]
    present = [instruction for instruction in row if instruction is not None]
    return present if len(present) == len(row) else None


def sink(block: Block, context: Context) -> bool:
    if (
        not (2 <= len(block.predecessors) and _MOST_ARMS.allows(len(block.predecessors)))
        or block in context.headers
    ):
        return False
    sources = [source for source in block.predecessors if jump_target(source) is block]
    if len(sources) < 2:
        return False
    changed = False
    while True:
        row = _last_row(sources)
        varying = None if row is None else _varying_operand(row, block)
        if row is None or varying is None:
            return changed
        addresses = _twin_addresses(row, block) if row[0].opcode == op.STORE else []
        if len(sources) < len(block.predecessors):
            # A block of their own pays only for what cannot be speculated instead.
            if not isinstance(row[0], MemoryAccess | Call):
                return False
            block = split_predecessors(block, sources, block.name and block.name + ".sink.split")
        _sink_row(row, varying, addresses, block)
        changed = True


def _sink_row(row: list[Instruction], varying: int, addresses: list[Instruction], block: Block) -> None:
    survivor = row[0]
    result = _result_phi(row, block)
    position = block.first_non_phi()
    if varying >= 0:
        phi = Builder(position).phi(survivor.operands[varying].type)
        for instruction in row:
            phi.add_incoming(instruction.operands[varying], instruction.block)
        survivor.set_operand(varying, phi)
    if addresses:
        copies = [Builder(store).insert(address.clone()) for store, address in zip(row, addresses)]
        for store, copy in zip(row, copies):
            store.set_operand(1, copy)
        done(merge(copies, position))
        for address in addresses:
            if not address.erased:
                erase_if_dead(address)
    done(merge(row, position))
    if result is not None:
        result.replace_with(survivor)
