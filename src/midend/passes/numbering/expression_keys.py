"""Keys under which instructions that compute the same value compare equal, whatever their flags."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.poison import has_poison_attributes
from midend.ir import opcodes as op
from midend.ir.addressing import forward_offset
from midend.ir.call import Call
from midend.ir.effects import OBSERVABLE, WRITES, effects, why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, GetElementPtr, MemberAccess
from midend.ir.predicates import swapped
from midend.ir.schema import attributes as attr
from midend.ir.types import TOKEN, VOID
from midend.ir.value import Value

_CHECKED_OPERATIONS: Final = {
    f"{sign}{name}.with.overflow": op.BY_NAME[name] for sign in "su" for name in ("add", "sub", "mul")
}


def is_repeatable_call(call: Call) -> bool:
    """Whether a second such call, on the same memory, gives the same value and may be left out."""
    if call.opcode != op.CALL or call.type is VOID or call.type is TOKEN or call.tail == "musttail":
        return False
    if effects(call) & (WRITES | OBSERVABLE) or call.stated.nomerge:
        return False
    if call.stated.strictfp or call.returns_twice or why_pinned(call):
        return False
    # A coroutine may resume on another thread, which changes even what reads no memory.
    return not call.result.noalias and not call.function.stated.presplitcoroutine


def _binary_key(opcode: int, left: Value, right: Value) -> object:
    if left.serial > right.serial and op.is_commutative(opcode):
        return opcode, right, left
    return opcode, left, right


def expression_key(instruction: Instruction, operands: list[Value]) -> object:
    """The key of an arithmetic instruction, a freeze or a repeatable call, if it had these operands."""
    opcode = instruction.opcode
    if op.ROWS[opcode].is_binary:
        return _binary_key(opcode, operands[0], operands[1])
    if op.ROWS[opcode].is_cast or opcode == op.FNEG:
        return opcode, instruction.type, operands[0]
    if isinstance(instruction, GetElementPtr):
        return _address_key(instruction, operands)
    if isinstance(instruction, Compare):
        if operands[0].serial > operands[1].serial:
            return opcode, swapped(instruction.predicate), operands[1], operands[0]
        return opcode, instruction.predicate, operands[0], operands[1]
    if isinstance(instruction, Call):
        return _call_key(instruction, operands)
    return opcode, instruction.detail(), tuple(operands)


def checked_operation(instruction: Instruction) -> Call | None:
    """The `with.overflow` call whose plain result this instruction extracts."""
    if isinstance(instruction, MemberAccess) and instruction.opcode == op.EXTRACTVALUE:
        source = instruction.operands[0]
        if isinstance(source, Call) and instruction.indices[0] == 0:
            if source.intrinsic in _CHECKED_OPERATIONS and not has_poison_attributes(source):
                return source
    return None


def checked_key(call: Call, left: Value, right: Value) -> object:
    """The key of the plain operation that a `with.overflow` call does."""
    return _binary_key(_CHECKED_OPERATIONS[call.intrinsic], left, right)


def _address_key(gep: GetElementPtr, operands: list[Value]) -> object:
    """Constant steps forward count by their sum: the flags mean the same however it is spelled."""
    offset = forward_offset(gep.source_type, operands, gep.function.layout)
    if offset is None:
        return op.GETELEMENTPTR, gep.source_type, tuple(operands)
    return op.GETELEMENTPTR, operands[0], offset


def _call_key(call: Call, operands: list[Value]) -> object:
    attributes = call.attributes
    manner: list[object] = [
        call.detail(),
        attributes.function,
        attributes.result.without_trait(attr.ABOUT_VALUE),
    ]
    if call.intrinsic_row.is_commutative:
        # Attributes are intersected by position, so arguments with different ones cannot trade places.
        if attributes.parameter(0) is not attributes.parameter(1):
            manner.append(None)
        elif operands[0].serial > operands[1].serial:
            operands = [operands[1], operands[0], *operands[2:]]
    for index in range(call.argument_count):
        parameter = attributes.parameter(index)
        manner.append(parameter if parameter.byval is not None else parameter.without_trait(attr.ABOUT_VALUE))
    if call.stated.convergent:
        # Its value depends on which threads run it together.
        manner.append(call.parent)
    return op.CALL, tuple(manner), tuple(operands)
