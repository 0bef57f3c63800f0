"""The rules for exception handling, with landing pads and with funclets."""

from __future__ import annotations

from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.instruction import Instruction
from midend.ir.instructions import CatchSwitch, LandingPad
from midend.ir.types import ArrayType
from midend.ir.value import Value


def exception_fault(instruction: Instruction) -> str:
    opcode = instruction.opcode
    if opcode == op.CALLBR:
        return ""
    if opcode == op.INVOKE:
        return "" if instruction.successors[1].is_pad() else "the unwind destination must start with a pad"
    if instruction.function.personality is None:
        return f"{instruction.opname} needs a function with a personality"
    if opcode == op.RESUME:
        return ""
    if opcode == op.CATCHRET:
        return "" if instruction.operands[0].opcode == op.CATCHPAD else "catchret needs a catchpad"
    if opcode == op.CLEANUPRET:
        if instruction.operands[0].opcode != op.CLEANUPPAD:
            return "cleanupret needs a cleanuppad"
        return _funclet_target_fault(instruction.successors)
    return _entry_fault(instruction) or _pad_fault(instruction)


def _unwinds_to(terminator: Instruction, index: int) -> bool:
    if isinstance(terminator, CatchSwitch):
        return not terminator.unwinds_to_caller and index == len(terminator.successors) - 1
    return terminator.opcode == op.CLEANUPRET or (terminator.opcode == op.INVOKE and index == 1)


def _entry_fault(pad: Instruction) -> str:
    block = pad.block
    if block.is_entry or block.first_non_phi() is not pad:
        return f"{pad.opname} must come first, after the phis, in a block other than the entry"
    for slot, source in enumerate(block.predecessors):
        terminator = source.terminator
        unwinds = _unwinds_to(terminator, block.edge_indices[slot])
        if pad.opcode == op.CATCHPAD:
            if terminator is not pad.operands[0] or unwinds:
                return "only its catchswitch may lead to a catchpad"
        elif not unwinds or (pad.opcode == op.LANDINGPAD and terminator.opcode != op.INVOKE):
            return f"only an unwind edge may lead to a {pad.opname}"
    return ""


def _pad_fault(pad: Instruction) -> str:
    if isinstance(pad, LandingPad):
        for clause in pad.operands:
            if not clause.row.is_constant or not (
                clause.type.is_pointer or isinstance(clause.type, ArrayType)
            ):
                return "the clauses of a landingpad must be constant pointers, or arrays of them"
            if clause.type.is_aggregate and clause.opcode != op.ZERO and clause.opcode != op.AGGREGATE:
                return "a filter must list its types"
        return "" if pad.operands or pad.cleanup else "a landingpad needs a clause, or 'cleanup'"
    if pad.opcode == op.CATCHPAD:
        return "" if pad.operands[0].opcode == op.CATCHSWITCH else "a catchpad must be within a catchswitch"
    if not _is_funclet_or_none(pad.operands[0]):
        return f"a {pad.opname} must be within a catchpad, a cleanuppad, or none"
    if not isinstance(pad, CatchSwitch):
        return ""
    count = len(pad.successors) - (not pad.unwinds_to_caller)
    if count == 0 or any(handler.first_non_phi().opcode != op.CATCHPAD for handler in pad.successors[:count]):
        return "a catchswitch needs handlers that start with a catchpad"
    return _funclet_target_fault(pad.successors[count:])


def _is_funclet_or_none(parent: Value) -> bool:
    return parent.opcode == op.ZERO or parent.opcode == op.CATCHPAD or parent.opcode == op.CLEANUPPAD


def _funclet_target_fault(targets: list[Block]) -> str:
    if targets and (not targets[0].is_pad() or targets[0].first_non_phi().opcode == op.LANDINGPAD):
        return "a funclet must unwind to a pad that is not a landingpad"
    return ""
