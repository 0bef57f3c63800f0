"""Each rewrite lowers the function's price, so the worklist empties."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.values import is_never_undef_or_poison, value_range
from midend.analysis.memory.alias import AliasAnalysis, location_of
from midend.analysis.memory.alias_tags import keeps_type
from midend.cfg.dominators import dominators
from midend.cfg.order import reverse_postorder
from midend.edit.lanes import reshaped, share_part_facts, shuffle, works_by_lane
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import Call, intrinsic_row_of
from midend.ir.constants import ConstantInt, is_undef_or_poison
from midend.ir.deletion import erase_if_dead, erase_with_operands
from midend.ir.effects import WRITES, effects, why_pinned
from midend.ir.flags import REASSOC
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Load, MemoryAccess, Store
from midend.ir.reporting import count
from midend.ir.types import element_count
from midend.ir.value import Value
from midend.passes.vector.vector_combine.picking import (
    Picker,
    is_packed,
    lane_address,
    price_of,
    requested_lanes,
    weigh,
)
from midend.simplify.folding.aggregates import shuffle_indices
from midend.support.budget import Budget
from midend.target.costs import reshaped_cost
from midend.target.description import Target
from midend.target.machines import target_of

_LEAST_GAIN: Final = 0.01
_DISTANCE: Final = Budget("instructions between a vector's load and its store", 32)
_ROUNDS: Final = Budget("rewrites for each lane move", 16)


def run(function: Function) -> None:
    pending: list[Instruction] = []
    for block in reversed(reverse_postorder(function)):
        instruction = block.last
        while instruction is not None:
            if instruction.row.moves_lanes:
                pending.append(instruction)
            instruction = instruction.previous
    if not pending:
        return
    target = target_of(function)
    moves, rewrites = len(pending), 0
    while pending and _ROUNDS.allows(rewrites // moves):
        move = pending.pop()
        if move.erased or erase_if_dead(move):
            continue
        for rewritten, replacement in _rewrite(move, target):
            rewrites += 1
            count("Number of vector operations combined")
            if replacement is not None:
                pending += [user for user in instruction_users(rewritten) if user.row.moves_lanes]
                rewritten.replace_all_uses_with(replacement)
                if isinstance(replacement, Instruction):
                    replacement.name = replacement.name or rewritten.name
                    if replacement.row.moves_lanes:
                        pending.append(replacement)
            erase_with_operands(rewritten)


def _rewrite(move: Instruction, target: Target) -> list[tuple[Instruction, Value | None]]:
    """The instructions that are to go, this one or users of it, each with what takes its place."""
    users = instruction_users(move)
    if move.opcode == op.INSERTELEMENT and len(users) == 1:
        user = users[0]
        if user.opcode == op.INSERTELEMENT and isinstance(user.operands[2], ConstantInt):
            return []  # The last of a chain speaks for all of it.
        if isinstance(user, Store) and _store_one_lane(user, move):
            return [(user, None)]
    lanes = requested_lanes(move)
    if lanes is not None:
        picker = Picker(move, target, move.opcode == op.EXTRACTELEMENT)
        recipe = picker.plan(lanes, move)
        if recipe is not None and recipe.price < price_of(move, target) - _LEAST_GAIN:
            return [(move, picker.build(recipe))]
    if move.opcode == op.EXTRACTELEMENT:
        loaded = _load_lanes(move.operands[0], target)
        if loaded:
            return loaded
    if len(users) == 1 or (len(users) == 2 and users[0] is users[1]):
        found = _ignore_order(users[0], move) or _move_afterwards(users[0], move, target)
        if found is not None:
            return [(users[0], found)]
    return []


def _ignore_order(reduction: Instruction, move: Instruction) -> Value | None:
    """A reduction that may take its lanes in any order does not need them permuted."""
    name = intrinsic_row_of(reduction).reduces
    if not name or move.opcode != op.SHUFFLEVECTOR or move.operands[0].type is not move.type:
        return None
    if move.type.scalar.is_float and not reduction.flags & REASSOC:
        return None
    if sorted(shuffle_indices(move.operands[2]) or [-1]) != list(range(element_count(move.type))):
        return None
    operands = [move.operands[0] if operand is move else operand for operand in reduction.operands]
    return Builder(before=reduction).insert(reduction.clone(operands))


def _move_afterwards(user: Instruction, move: Instruction, target: Target) -> Value | None:
    """Operands that are all shuffled or extracted alike: operate first, and move the result.

    The operation then runs on lanes that nobody asked for, so it must not trap.
    """
    if move.opcode == op.INSERTELEMENT or not works_by_lane(user) or effects(user):
        return None
    operands = user.arguments if isinstance(user, Call) else user.operands
    type, choice = move.operands[0].type, move.operands[-1]
    width = element_count(type)
    if not width or intrinsic_row_of(user).scalar_operands or user.opcode == op.BITCAST:
        return None
    saved = price_of(user, target)
    for operand in dict.fromkeys(operands):
        if not isinstance(operand, Instruction) or operand.opcode != move.opcode:
            return None
        if operand.operands[-1] is not choice or element_count(operand.operands[0].type) != width:
            return None
        if move.opcode == op.SHUFFLEVECTOR and operand.operands[1].opcode != op.POISON:
            return None
        if operand.parent is user.parent and all(each is user for each in operand.users()):
            saved += price_of(operand, target)
    if user.type.scalar is not type.scalar or is_undef_or_poison(choice):
        return None
    if weigh(reshaped_cost(target, user, width)) + price_of(move, target) >= saved - _LEAST_GAIN:
        return None
    builder = Builder(before=user)
    whole = reshaped(builder, user, [operand.operands[0] for operand in operands], width, user.flags)
    if move.opcode == op.EXTRACTELEMENT:
        return builder.extract_element(whole, choice)
    return shuffle(builder, whole, None, shuffle_indices(choice) or [])


def _names_a_lane(index: Value, access: MemoryAccess) -> bool:
    """Whether the index can be part of an address at the access, where a bad one would be more than poison."""
    width = element_count(access.accessed_type)
    if isinstance(index, ConstantInt):
        return index.value < width
    if not dominators(access.function).value_dominates(index, access):
        return False
    return is_never_undef_or_poison(index, access) and value_range(index, access).unsigned_max < width


def _has_addressable_lanes(access: MemoryAccess) -> bool:
    return access.is_simple and not why_pinned(access) and is_packed(access.accessed_type.scalar, access)


def _load_lanes(load: Value, target: Target) -> list[tuple[Instruction, Value | None]]:
    """A vector that is loaded only to be taken apart."""
    if not isinstance(load, Load) or not _has_addressable_lanes(load):
        return []
    users = instruction_users(load)
    saved = price_of(load, target)
    for user in users:
        if user.opcode != op.EXTRACTELEMENT or not _names_a_lane(user.operands[1], load):
            return []
        saved += price_of(user, target) - weigh(reshaped_cost(target, load, 1))
    if saved < _LEAST_GAIN:
        return []
    builder = Builder(before=load)
    loaded: list[tuple[Instruction, Value | None]] = []
    for user in users:
        pointer, alignment = lane_address(builder, load, user.operands[1])
        lane = builder.load(user.type, pointer, alignment)
        share_part_facts(lane, load)
        loaded.append((user, lane))
    return loaded


def _store_one_lane(store: Store, insertion: Instruction) -> bool:
    """A vector that is loaded, changed in one lane and stored back."""
    load, element, index = insertion.operands
    if not isinstance(load, Load) or load.parent is not store.parent or load.pointer is not store.pointer:
        return False
    if not load.is_simple or not _has_addressable_lanes(store) or not _names_a_lane(index, store):
        return False
    if not keeps_type(load, store):
        return False
    aliases = AliasAnalysis(store.function)
    location = location_of(load).untyped()
    between = load.next
    steps = 0
    while between is not store:
        steps += 1
        if between is None or not _DISTANCE.allows(steps) or aliases.mod_ref(between, location) & WRITES:
            return False
        between = between.next
    builder = Builder(before=store)
    pointer, alignment = lane_address(builder, store, index)
    share_part_facts(builder.store(element, pointer, alignment), store)
    return True
