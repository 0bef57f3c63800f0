"""Giving some predecessors of a block their own copy of it."""

from __future__ import annotations

from typing import Final, final

from midend.edit.cloning import add_entries_like, clone_body, clone_instruction
from midend.edit.ssa_repair import repair_uses
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.branch_weights import branch_weights, set_branch_weights
from midend.ir.cfg_edit import CfgEdit, redirect_edges
from midend.ir.constants import const_bool
from midend.ir.copying import copy_records
from midend.ir.deletion import erase_if_dead
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Phi, branch
from midend.ir.value import Value
from midend.passes.scalar.jump_threading.context import Context
from midend.simplify.simplifier import simplify

_CERTAIN: Final = 1 << 16
_SIMPLIFICATIONS: Final = 32


@final
class Group:
    """Predecessors that are to share a copy. With a `target`, the copy goes straight there."""

    def __init__(self, sources: list[Block], target: Block | None) -> None:
        self.sources = sources
        self.target = target
        # What the block's own values are in the copy. Values that are known there may be put in beforehand.
        self.known: dict[Value, Value] = {}


def duplicate(block: Block, groups: list[Group], context: Context) -> list[Block]:
    """Copy a block that is no loop header once for each group. It must keep a predecessor of its own."""
    terminator = block.terminator
    originals = block.instructions
    _shift_weights(block, groups)
    copies: list[Block] = []
    mappings: list[dict[Value, Value]] = []
    with CfgEdit(context.function):
        for group in groups:
            copy = context.function.add_block(block.name and block.name + ".thread", group.sources[0])
            for source in group.sources:
                redirect_edges(source, block, copy)
            mapping = _merge_inputs(block, copy)
            clone_body(block, mapping, copy, terminator)
            if group.target is None:
                copy.append(clone_instruction(terminator, mapping))
            else:
                jump = branch(group.target)
                jump.location = terminator.location
                copy_records(terminator, jump, mapping)
                copy.append(jump)
            for successor in copy.successors:
                add_entries_like(successor, block, copy, mapping)
            copies.append(copy)
            mappings.append(mapping)
    # The edges are settled first, so that the repair sees neither dead blocks nor the entries of cut edges.
    for original in originals:
        if original is not terminator and (original.first_use is not None or original.handle is not None):
            values = [(copies[index], mappings[index][original]) for index in range(len(copies))]
            repair = repair_uses(original, values)
            context.repair_budget -= len(repair.visited_blocks())
            for phi in repair.phis:
                context.touch(phi.block)
    for index in range(len(copies)):
        _tidy(copies[index], block, groups[index], mappings[index])
        context.touch(copies[index])
        context.touch_all(copies[index].successors)
    context.touch(block)
    return copies


def _merge_inputs(block: Block, copy: Block) -> dict[Value, Value]:
    mapping: dict[Value, Value] = {}
    for phi in block.phis():
        value = phi.value_from(copy.predecessors[0])
        for source in copy.predecessors:
            if phi.value_from(source) is not value:
                merged = Phi(phi.type)
                merged.name = phi.name
                for each in copy.predecessors:
                    merged.add_incoming(phi.value_from(each), each)
                copy.append(merged)
                value = merged
                break
        mapping[phi] = value
    return mapping


def _tidy(copy: Block, block: Block, group: Group, mapping: dict[Value, Value]) -> None:
    terminator = block.terminator
    known = group.known
    if group.target is not None and terminator.opcode == op.BR:
        known[terminator.operands[0]] = const_bool(group.target is block.successors[0])
    for original, constant in known.items():
        value = mapping.get(original, original)
        if isinstance(value, Instruction) and value.parent is copy:
            value.replace_all_uses_with(constant)
        elif value.tracked and not value.row.is_constant:
            for instruction in copy.instructions:
                if instruction.opcode != op.PHI and value in instruction.operands:
                    instruction.set_operand(instruction.operands.index(value), constant)
    for instruction in copy.instructions:
        if not instruction.erased and not erase_if_dead(instruction):
            _simplify(instruction)


def _simplify(instruction: Instruction) -> Value | None:
    if not instruction.row.is_computation:
        return None
    simpler = simplify(instruction)
    if simpler is not None:
        instruction.replace_all_uses_with(simpler)
        erase_if_dead(instruction)
    return simpler


def replace_and_simplify(instruction: Instruction, value: Value, context: Context) -> None:
    """Replace an instruction; if by a constant, go on to simplify what used it."""
    users = instruction_users(instruction)
    instruction.replace_all_uses_with(value)
    erase_if_dead(instruction)
    budget = len(users) + _SIMPLIFICATIONS if value.row.is_constant else 0
    while users:
        user = users.pop()
        if not user.erased:
            context.touch(user.block)
            budget -= 1
            if budget > 0:
                further = instruction_users(user)
                if _simplify(user) is not None:
                    users.extend(further)


def _shift_weights(block: Block, groups: list[Group]) -> None:
    """Take from the block's weights what now goes past it, supposing that its predecessors run equally often."""
    terminator = block.terminator
    weights = branch_weights(terminator) if terminator.metadata is not None else None
    if weights is None:
        return
    shares = {source: _chance(source, block) for source in block.predecessors}
    total, entering = sum(weights), max(sum(shares.values()), 1)
    for group in groups:
        if group.target is not None:
            leaving = total * sum([shares[source] for source in group.sources]) // entering
            for index in block.edges_to(group.target):
                taken = min(leaving, max(weights[index] - 1, 0))
                weights[index] -= taken
                leaving -= taken
    set_branch_weights(terminator, weights)


def _chance(source: Block, target: Block) -> int:
    edges = source.edges_to(target)
    weights = branch_weights(source.terminator) if len(source.successors) == 2 else None
    if weights is None or sum(weights) == 0:
        return _CERTAIN * len(edges) // len(source.successors)
    return _CERTAIN * sum([weights[index] for index in edges]) // sum(weights)
