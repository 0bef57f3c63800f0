"""Keys under which instructions that compute the same value compare equal, whatever their flags."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.poison import has_poison_attributes
from midend.ir import opcodes as op
from midend.ir.addressing import forward_offset
from midend.ir.call import Call
from midend.ir.effects import OBSERVABLE, WRITES, effects
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, GetElementPtr, MemberAccess
from midend.ir.predicates import swapped
from midend.ir.types import TOKEN, VOID
from midend.ir.value import Value

_COMMUTATIVE_INTRINSICS: Final = frozenset(
    "smin smax umin umax sadd.sat uadd.sat sadd.with.overflow uadd.with.overflow smul.with.overflow "
    "umul.with.overflow smul.fix umul.fix smul.fix.sat umul.fix.sat minnum maxnum minimum maximum "
    "minimumnum maximumnum fma fmuladd".split()
)
_CHECKED_OPERATIONS: Final = {
    f"{sign}{name}.with.overflow": op.BY_NAME[name] for sign in "su" for name in ("add", "sub", "mul")
}
# Two calls may differ in these, since the survivor can do without them.
_VALUE_FACTS: Final = "align dereferenceable dereferenceable_or_null nofpclass nonnull noundef range".split()


def is_repeatable_call(call: Call) -> bool:
    """Whether a second such call, on the same memory, gives the same value and may be left out."""
    if call.opcode != op.CALL or call.type is VOID or call.type is TOKEN or call.tail == "musttail":
        return False
    if effects(call) & (WRITES | OBSERVABLE) or call.has_attribute("nomerge"):
        return False
    if call.has_attribute("strictfp") or call.has_attribute("returns_twice"):
        return False
    # A coroutine may resume on another thread, which changes even what reads no memory.
    return call.result_attribute("noalias") is None and not call.function.has_attribute("presplitcoroutine")


def _binary_key(opcode: int, left: Value, right: Value) -> object:
    if left.serial > right.serial and op.is_commutative(opcode):
        return opcode, right, left
    return opcode, left, right


def expression_key(instruction: Instruction, operands: list[Value]) -> object:
    """The key of an arithmetic instruction, a freeze or a repeatable call, if it had these operands."""
    opcode = instruction.opcode
    if op.ADD <= opcode <= op.FREM:
        return _binary_key(opcode, operands[0], operands[1])
    if op.TRUNC <= opcode <= op.FNEG:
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
    manner: list[object] = [call.detail(), attributes.function, attributes.result.without(_VALUE_FACTS)]
    if call.intrinsic in _COMMUTATIVE_INTRINSICS:
        # Attributes are intersected by position, so arguments with different ones cannot trade places.
        if attributes.parameter(0) is not attributes.parameter(1):
            manner.append(None)
        elif operands[0].serial > operands[1].serial:
            operands = [operands[1], operands[0], *operands[2:]]
    for index in range(call.argument_count):
        parameter = attributes.parameter(index)
        manner.append(parameter if parameter.has("byval") else parameter.without(_VALUE_FACTS))
    if call.has_attribute("convergent"):
        # Its value depends on which threads run it together.
        manner.append(call.parent)
    return op.CALL, tuple(manner), tuple(operands)
