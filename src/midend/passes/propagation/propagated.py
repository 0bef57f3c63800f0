"""Rewriting a function by what sparse propagation has found."""

from __future__ import annotations

from midend.edit.switch_pruning import prune_switch
from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.call import Call
from midend.ir.cfg_edit import CfgEdit, branch_always, replace_terminator
from midend.ir.constants import const_int
from midend.ir.deletion import is_dead
from midend.ir.flags import NUW
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Switch, unreachable
from midend.ir.reporting import count
from midend.ir.types import VOID
from midend.ir.value import Value
from midend.passes.propagation.range_rewrites import may_gain_unsigned_flag, ranges_wanted, strengthen
from midend.passes.propagation.solver import Solver
from midend.support.ranges import Range


def put_constants(function: Function, solver: Solver) -> None:
    """The first step, for all functions that run: a fact may name the address of a block that the second erases."""
    for argument in function.arguments:
        if argument.has_uses():
            count("Number of arguments constant propagated", int(_put_constant(argument, solver)))
    for block in function.blocks:
        for instruction in block.instructions if solver.runs(block) else []:
            if solver.is_guarded(instruction):
                _put_guarded_constants(instruction, solver)
            if (
                instruction.type is not VOID
                and _may_replace(instruction)
                and _put_constant(instruction, solver)
            ):
                if is_dead(instruction):
                    count("Number of instructions removed")
                    instruction.erase()


def prune_and_strengthen(function: Function, solver: Solver) -> None:
    """The second step: cut the edges that are never taken, and use the ranges."""
    with CfgEdit(function):
        for block in function.blocks:
            if solver.runs(block):
                _cut_edges(block, solver)
    for instruction in function.instructions:
        if not instruction.erased:
            _use_ranges(instruction, solver)


def _may_replace(instruction: Value) -> bool:
    if instruction.opcode == op.BITCAST:
        # One cast may stand between a `musttail` call and its `ret`.
        instruction = instruction.operands[0]
    if not isinstance(instruction, Call):
        return True
    return instruction.tail != "musttail" and "clang.arc.attachedcall" not in [
        tag for tag, _ in instruction.bundles
    ]


def _put_constant(value: Value, solver: Solver) -> bool:
    constant = solver.fact(value).as_constant(value.type)
    if constant is not None:
        value.replace_all_uses_with(constant)
    return constant is not None


def _put_guarded_constants(instruction: Instruction, solver: Solver) -> None:
    for index, operand in enumerate(instruction.operands):
        possible = solver.operand(instruction, index).range
        if possible is not None and possible.size == 1 and operand.type.is_int and _may_replace(operand):
            instruction.set_operand(index, const_int(operand.type, possible.lower))


def _use_ranges(instruction: Instruction, solver: Solver) -> None:
    if may_gain_unsigned_flag(instruction):
        for index in range(1, len(instruction.operands)):
            if not _range(instruction, index, solver).is_non_negative:
                return
        instruction.set_flags(instruction.flags | NUW)
    wanted = ranges_wanted(instruction)
    # Divisions are expanded and narrowed later, where branches have told more.
    if wanted and instruction.opcode != op.UDIV and instruction.opcode != op.UREM:
        better = strengthen(instruction, [_range(instruction, index, solver) for index in range(wanted)])
        if better is not None:
            solver.assign(better, solver.fact(instruction))
            instruction.replace_with(better)


def _range(instruction: Instruction, index: int, solver: Solver) -> Range:
    return solver.operand(instruction, index).certain_range(instruction.operands[index].type)


def _cut_edges(block: Block, solver: Solver) -> None:
    terminator = block.terminator
    if not terminator.row.is_branch or not terminator.operands:
        return
    taken = [target for target in distinct_blocks(block.successors) if solver.is_taken(block, target)]
    possible = solver.operand(terminator, 0).range
    if not taken:
        replace_terminator(block, unreachable())
    elif len(taken) == 1:
        branch_always(block, taken[0])
    elif isinstance(terminator, Switch) and possible is not None:
        prune_switch(terminator, [possible])
