"""Paths that are never taken, since they end in undefined behaviour."""

from __future__ import annotations

from typing import Final

from midend.edit.switch_pruning import remove_cases
from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.cfg_edit import CfgEdit, invoke_to_call, make_unreachable
from midend.ir.constants import FALSE, is_undef_or_poison, is_zero, poison
from midend.ir.effects import MAY_LEAVE, OBSERVABLE, effects
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess, Phi, Switch, unreachable
from midend.ir.types import VOID, address_space_of
from midend.ir.value import Value
from midend.passes.scalar.simplifycfg.context import decide, is_two_way, replace_choice
from midend.passes.scalar.simplifycfg.unwinding import cannot_unwind, stop_unwinding_to
from midend.support.budget import Budget

_LONGEST_SCAN: Final = Budget("simplifycfg.dead_ends: longest scan", 12)


def _is_bad_address(pointer: Value, function: Function) -> bool:
    if is_undef_or_poison(pointer):
        return True
    if pointer.opcode != op.ZERO or address_space_of(pointer.type) != 0:
        return False
    return not function.stated.null_pointer_is_valid


def _is_undefined_with(instruction: Instruction, index: int, value: Value) -> bool:
    """Whether the instruction has undefined behaviour when one of its operands is this constant."""
    function = instruction.function
    undefined = is_undef_or_poison(value)
    if isinstance(instruction, MemoryAccess):
        addresses = index == (1 if instruction.opcode == op.STORE else 0)
        return addresses and not instruction.volatile and _is_bad_address(value, function)
    if isinstance(instruction, Call):
        if index == len(instruction.operands) - 1:
            return _is_bad_address(value, function)
        if instruction.intrinsic == "assume":
            return index == 0 and (undefined or value is FALSE)
        if index >= instruction.argument_count or not instruction.parameter(index).noundef:
            return False
        return undefined or (is_zero(value) and instruction.parameter(index).nonnull)
    if instruction.opcode == op.RET:
        stated = function.attributes.result
        return stated.noundef and (undefined or (is_zero(value) and stated.nonnull))
    return instruction.row.is_division and index == 1 and (undefined or is_zero(value))


def cut_at_certain_end(block: Block) -> None:
    """End the block where control cannot go on, and drop an unwind edge that cannot be taken."""
    instruction = block.first
    while instruction is not None:
        following = instruction.next
        if instruction.opcode == op.STORE:
            address = instruction.operands[1]
            if not address.tracked and _is_undefined_with(instruction, 1, address):
                make_unreachable(instruction)
                return
        elif isinstance(instruction, Call) and instruction.tail != "musttail":
            last = len(instruction.operands) - 1
            if (
                not instruction.callee.tracked and _is_undefined_with(instruction, last, instruction.callee)
            ) or (
                instruction.intrinsic == "assume"
                and _is_undefined_with(instruction, 0, instruction.operands[0])
            ):
                make_unreachable(instruction)
                return
            if instruction.opcode == op.INVOKE and cannot_unwind(instruction):
                instruction = invoke_to_call(instruction)
                following = instruction.next
            if following is not None and following.opcode != op.UNREACHABLE:
                if instruction.stated.noreturn and instruction.intrinsic != "experimental.deoptimize":
                    make_unreachable(following)
                    return
        instruction = following


def _avoid_edge(source: Block, block: Block, assume: bool) -> bool:
    """Remove the edges from `source` to a block that is certain to have undefined behaviour."""
    terminator = source.terminator
    if isinstance(terminator, Switch):
        indices = [index for index in source.edges_to(block) if index > 0]
        remove_cases(terminator, indices)
        return bool(indices)
    if terminator.opcode != op.BR:
        return False
    if not is_two_way(terminator) or source.unique_successor() is not None:
        replace_choice(source, unreachable())
        return True
    stays = 1 if source.successors[0] is block else 0
    if assume:
        builder = Builder(terminator)
        condition = terminator.operands[0]
        builder.intrinsic("assume", [], VOID, [builder.not_(condition) if stays else condition])
    decide(source, source.successors[stays])
    return True


def avoid_unreachable(block: Block) -> bool:
    end = block.terminator
    changed = False
    while True:
        previous = end.previous
        if previous is None or previous.row.is_pad or effects(previous) & (MAY_LEAVE | OBSERVABLE):
            break
        if previous.has_uses():
            previous.replace_all_uses_with(poison(previous.type))
        previous.erase()
        changed = True
    start = block.first_non_phi()
    if start.opcode == op.LANDINGPAD and start.next is end:
        stop_unwinding_to(block)
        return True
    if start is end:
        with CfgEdit(block.function):
            for source in distinct_blocks(block.predecessors):
                changed = _avoid_edge(source, block, True) or changed
    return changed


def cut_undefined_edges(block: Block) -> bool:
    """Remove the edges on which a phi gets a constant that the block is certain to misuse."""
    instruction: Instruction | None = block.first_non_phi()
    for _ in range(_LONGEST_SCAN.size):
        if instruction is None:
            break
        for index, phi in enumerate(instruction.operands):
            if isinstance(phi, Phi) and phi.parent is block:
                sources: list[Block] = []
                for entry, value in enumerate(phi.operands):
                    if not value.tracked and _is_undefined_with(instruction, index, value):
                        sources.append(phi.blocks[entry])
                if sources and _avoid_edges(distinct_blocks(sources), block):
                    return True
        if effects(instruction) & (MAY_LEAVE | OBSERVABLE):
            break
        instruction = instruction.next
    else:
        _LONGEST_SCAN.run_out()
    return False


def _avoid_edges(sources: list[Block], block: Block) -> bool:
    changed = False
    with CfgEdit(block.function):
        for source in sources:
            changed = _avoid_edge(source, block, True) or changed
    return changed
