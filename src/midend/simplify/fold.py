"""Constant folding: the constant that an instruction gives for constant operands.

It is exact for integers and IEEE floats, since it computes with `semantics`. The result refines the instruction:
it may settle an undef operand, and undefined behaviour becomes poison. Nothing here changes the IR.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.float_classes import may_flush_subnormals
from midend.analysis.facts.lattice import Fact, of_constant
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import Constant, ConstantFloat, is_undef_or_poison, poison
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, GetElementPtr, Load, MemberAccess
from midend.ir.layout import DataLayout
from midend.ir.value import Value
from midend.semantics.arithmetic import format_of
from midend.simplify.folding import aggregates
from midend.simplify.folding.addresses import fold_address
from midend.simplify.folding.calls import fold_call
from midend.simplify.folding.memory import load_from_constant, load_through
from midend.simplify.folding.operations import fold_binary, fold_cast, fold_compare, fold_negation

__all__ = [
    "fold",
    "fold_binary",
    "fold_cast",
    "fold_compare",
    "fold_facts",
    "fold_values",
    "load_from_constant",
    "load_through",
]

_COMPUTES_WITH_FLOATS: Final = (
    op.FADD,
    op.FSUB,
    op.FMUL,
    op.FDIV,
    op.FREM,
    op.FCMP,
    op.FPEXT,
    op.FPTRUNC,
    op.CALL,
)


def fold(instruction: Instruction, operands: list[Constant], layout: DataLayout) -> Constant | None:
    """The instruction's value if its operands were these; a call's callee may be left out."""
    return fold_values(instruction, list(operands), layout)


def fold_values(instruction: Instruction, operands: list[Value], layout: DataLayout) -> Constant | None:
    """As `fold`, for a list of values that the caller knows to be constants."""
    result = _fold(instruction, operands, layout)
    if result is not None and instruction.opcode in _COMPUTES_WITH_FLOATS:
        # What a target that flushes subnormal numbers makes of one is its own affair.
        if (_has_subnormal(operands) or _has_subnormal([result])) and may_flush_subnormals(instruction):
            return None
    return result


def fold_facts(instruction: Instruction, inputs: list[Fact]) -> Fact | None:
    """The fact of the instruction's value, if those of its operands are all constants and it folds."""
    constants: list[Value] = []
    undef = False
    for index in range(len(inputs)):
        constant = inputs[index].as_constant(instruction.operands[index].type)
        if constant is None:
            return None
        constants.append(constant)
        undef = undef or inputs[index].undef
    result = fold_values(instruction, constants, instruction.function.layout)
    return None if result is None else of_constant(result).or_undef(undef)


def _has_subnormal(constants: list[Value]) -> bool:
    for constant in constants:
        format = format_of(constant.type)
        if format is not None:
            for lane in constant.operands or [constant]:
                if isinstance(lane, ConstantFloat) and format.is_subnormal(lane.bits):
                    return True
    return False


def _fold(instruction: Instruction, operands: list[Value], layout: DataLayout) -> Constant | None:
    opcode = instruction.opcode
    flags = instruction.flags
    if op.is_binary(opcode):
        return fold_binary(opcode, flags, operands[0], operands[1], layout)
    if op.is_cast(opcode):
        return fold_cast(opcode, flags, operands[0], instruction.type, layout)
    if isinstance(instruction, Compare):
        return fold_compare(instruction.predicate, flags, operands[0], operands[1], layout)
    if isinstance(instruction, GetElementPtr):
        return fold_address(instruction.source_type, flags, operands, layout)
    if isinstance(instruction, Load):
        if not instruction.is_unordered:
            return None
        if is_undef_or_poison(operands[0]):
            return poison(instruction.type)
        return load_through(operands[0], instruction.type, layout)
    if isinstance(instruction, Call):
        if opcode != op.CALL or instruction.called_function is None or instruction.tail == "musttail":
            return None
        return fold_call(instruction, operands[: instruction.argument_count])
    if isinstance(instruction, MemberAccess):
        if opcode == op.EXTRACTVALUE:
            return aggregates.fold_extract_value(operands[0], instruction.indices)
        return aggregates.fold_insert_value(operands[0], operands[1], instruction.indices)
    if opcode == op.SELECT:
        return aggregates.fold_select(operands[0], operands[1], operands[2])
    if opcode == op.FNEG:
        return fold_negation(flags, operands[0])
    if opcode == op.EXTRACTELEMENT:
        return aggregates.fold_extract_element(operands[0], operands[1])
    if opcode == op.INSERTELEMENT:
        return aggregates.fold_insert_element(operands[0], operands[1], operands[2])
    if opcode == op.SHUFFLEVECTOR:
        return aggregates.fold_shuffle(operands[0], operands[1], operands[2], instruction.type)
    return aggregates.fold_freeze(operands[0]) if opcode == op.FREEZE else None
