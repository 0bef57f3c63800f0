"""Atomic edits of the CFG.

Inside `with CfgEdit(function):` make blocks, replace terminators and redirect edges in any order, and add the
phi entries of new edges. When the outermost scope ends, the phi entries of cut edges go, and so do the blocks
that died. Phis left with one entry stay. Each function below is such a scope by itself. An edit may erase blocks
and instructions that the caller holds: test `erased`.
"""

from __future__ import annotations

from typing import final

from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.call import Call
from midend.ir.constants import ConstantInt, poison
from midend.ir.convergence import precedes_placed_token
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi, Switch, branch, unreachable
from midend.ir.loop_identity import (
    leave_loop_identity,
    loop_identity,
    pass_loop_identity,
)
from midend.ir.value import Value
from midend.support.errors import IRError


@final
class CfgEdit:
    def __init__(self, function: Function) -> None:
        self.function = function

    def __enter__(self) -> None:
        self.function.edit_depth += 1

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.function.edit_depth -= 1
        if kind is None:
            self.function.settle()


def replace_terminator(block: Block, terminator: Instruction) -> None:
    """Put a new terminator, with the old one's location and loop metadata, in place of one with no users."""
    old = block.terminator
    if terminator.location is None:
        terminator.location = old.location
    if terminator.successors and loop_identity(terminator) is None:
        leave_loop_identity(old, terminator.successors)
        pass_loop_identity(old, terminator)
    with CfgEdit(block.function):
        old.erase()
        block.append(terminator)


def decided_successor(terminator: Instruction, condition: Value) -> Block | None:
    """Where a conditional branch or a switch goes if its operand is `condition`; None unless that is an integer."""
    if not isinstance(condition, ConstantInt):
        return None
    if isinstance(terminator, Switch):
        return terminator.successors[terminator.index_for(condition)]
    return terminator.successors[0 if condition.value else 1] if terminator.opcode == op.BR else None


def branch_always(block: Block, target: Block) -> None:
    """End the block with a plain branch. If `target` was not a successor, the caller adds its phi entries."""
    replace_terminator(block, branch(target))


def redirect_edges(source: Block, old: Block, new: Block) -> int:
    """Send all edges from `source` to `old` to `new`, and count them. The caller adds as many phi entries."""
    indices = source.edges_to(old)
    with CfgEdit(source.function):
        for index in indices:
            source.terminator.set_successor(index, new)
    return len(indices)


def copy_phi_entries(block: Block, like: Block, new: Block, count: int = 1) -> None:
    """Give the phis of `block` entries for `count` edges from `new`, with the values that `like` brings."""
    for phi in block.phis():
        value = phi.value_from(like)
        for _ in range(count):
            phi.add_incoming(value, new)


def can_redirect(source: Block) -> bool:
    """Whether the block's edges may be sent elsewhere; those that follow an address may not."""
    opcode = source.terminator.opcode
    return opcode != op.INDIRECTBR and opcode != op.CALLBR


def can_split_edge(source: Block, target: Block) -> bool:
    return can_redirect(source) and not target.is_pad()


def split_edge(source: Block, target: Block, name: str = "") -> Block:
    """Put one new block on all the edges from `source` to `target`."""
    if not name and source.name and target.name:
        name = f"{source.name}.{target.name}_crit_edge"
    return split_predecessors(target, [source], name, source)


def split_predecessors(
    block: Block, predecessors: list[Block], name: str = "", after: Block | None = None
) -> Block:
    """Make some predecessors go through a new block. It gets phis only for values that differ among them."""
    predecessors = distinct_blocks(predecessors)
    for predecessor in predecessors:
        if not can_split_edge(predecessor, block) or predecessor.edge_count(block) == 0:
            raise IRError(f"cannot split an edge from {predecessor.label()} to {block.label()}")
    function = block.function
    with CfgEdit(function):
        middle = function.add_block(name, block.previous if after is None else after)
        for predecessor in predecessors:
            redirect_edges(predecessor, block, middle)
        for phi in block.phis():
            value = phi.value_from(predecessors[0])
            differs = False
            for predecessor in predecessors:
                differs = differs or phi.value_from(predecessor) is not value
            if differs:
                merged = Phi(phi.type)
                merged.name = phi.name and phi.name + ".ph"
                for predecessor in middle.predecessors:
                    merged.add_incoming(phi.value_from(predecessor), predecessor)
                middle.append(merged)
                value = merged
            # In place of an old entry, so that the phi's entries keep their order.
            index = phi.index_of(predecessors[0])
            phi.set_block(index, middle)
            phi.set_operand(index, value)
        jump = branch(block)
        jump.location = predecessors[0].terminator.location
        middle.append(jump)
    return middle


def _move_tail(first: Instruction, destination: Block) -> None:
    source = first.block
    instruction: Instruction | None = first
    while instruction is not None:
        following = instruction.next
        source.remove(instruction, True)
        destination.append(instruction)
        instruction = following
    for successor in distinct_blocks(destination.successors):
        for phi in successor.phis():
            phi.replace_block(source, destination)


def split_block(position: Instruction, name: str = "") -> Block:
    """Move `position` and all after it to a new block, which the old one branches to. Costs what it moves."""
    if position.opcode == op.PHI or position.row.is_pad:
        raise IRError(f"cannot split a block before {position.label()}")
    block = position.block
    with CfgEdit(block.function):
        tail = block.function.add_block(name, block)
        _move_tail(position, tail)
        jump = branch(tail)
        jump.location = position.location
        block.append(jump)
    return tail


def fold_single_entry_phis(block: Block) -> None:
    """Replace the phis of a block with one predecessor by their values."""
    source = block.unique_predecessor()
    if source is not None and source is not block:
        for phi in block.phis():
            value = phi.value_from(source)
            phi.replace_all_uses_with(poison(phi.type) if value is phi else value)
            phi.erase()


def can_merge_into_predecessor(block: Block) -> bool:
    source = block.single_predecessor()
    if source is None or source is block or block.has_address_taken():
        return False
    if len(source.successors) != 1 or source.terminator.opcode != op.BR:
        return False
    return block.first is None or not precedes_placed_token(block.first)


def merge_into_predecessor(block: Block) -> None:
    """Append a block to the one that always goes to it. Costs what it moves, so merge chains from the top."""
    if not can_merge_into_predecessor(block):
        raise IRError(f"cannot merge {block.label()} into its predecessor")
    source = block.predecessors[0]
    with CfgEdit(block.function):
        fold_single_entry_phis(block)
        source.terminator.erase()
        _move_tail(block.first_non_phi(), source)
        block.append(unreachable())
        if not source.name:
            source.name = block.name
        if not block.function.ranked:
            block.terminator.erase()
            block.function.unplace(block)
            block.mark_erased()


def make_unreachable(position: Instruction) -> None:
    """Replace `position` and all after it in its block by `unreachable`."""
    block = position.block
    end = unreachable()
    end.location = position.location
    with CfgEdit(block.function):
        while not position.erased:
            last = block.last
            assert last is not None
            if last.has_uses():
                last.replace_all_uses_with(poison(last.type))
            last.erase()
        block.append(end)


def invoke_to_call(invoke: Call) -> Call:
    """Turn an `invoke` that does not unwind into a call and a branch."""
    call = invoke.recast(op.CALL)
    call.insert_before(invoke)
    call.records, invoke.records = invoke.records, None
    invoke.replace_all_uses_with(call)
    branch_always(invoke.block, invoke.successors[0])
    return call
