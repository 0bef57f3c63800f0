"""`float2int`: float arithmetic that begins and ends with integers, and never rounds, is done on integers.

Only a conversion or a comparison ends such a tree, and neither sees the sign of a zero.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.values import value_range
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.constants import ConstantFloat, const_int
from midend.ir.deletion import erase_with_operands
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.reporting import count
from midend.ir.types import I32, I64, Type
from midend.ir.value import Value
from midend.semantics.arithmetic import format_of
from midend.support.budget import Budget
from midend.support.floats import FloatFormat

_DEEPEST: Final = Budget("float2int: deepest tree", 8)
_OPERATIONS: Final = {op.FADD: op.ADD, op.FSUB: op.SUB, op.FMUL: op.MUL}
# By the outcomes equal, greater and less that a float predicate accepts.
_PREDICATES: Final = [
    0,
    predicates.EQ,
    predicates.SGT,
    predicates.SGE,
    predicates.SLT,
    predicates.SLE,
    predicates.NE,
    0,
]


def run(function: Function) -> None:
    for root in function.instructions:
        if root.opcode in (op.FPTOSI, op.FPTOUI, op.FCMP) and not root.erased and root.type.is_int:
            _convert(root)


def _convert(root: Instruction) -> None:
    form = format_of(root.operands[0].type)
    if form is None or root.operands[0].row.is_constant or root.function.stated.strictfp:
        return
    bounds = [_magnitude(operand, form, 0) for operand in root.operands]
    predicate = _PREDICATES[root.predicate & 7] if isinstance(root, Compare) else -1
    if min(bounds) < 0 or predicate == 0:
        return
    count("Number of float trees made integer")
    builder = Builder(root)
    type = I32 if max(bounds) < 1 << 31 else I64
    values = [_as_integer(operand, form, type, builder) for operand in root.operands]
    if predicate > 0:
        root.replace_all_uses_with(builder.compare(predicate, values[0], values[1]))
    else:
        root.replace_all_uses_with(builder.resize(values[0], root.type, True))
    erase_with_operands(root)


def _magnitude(value: Value, form: FloatFormat, depth: int) -> int:
    """A bound on it and on all that it is made of, if those are integers that the format holds; else -1."""
    bound = -1
    opcode = value.opcode
    if isinstance(value, ConstantFloat):
        number = form.exact_integer(value.bits)
        bound = -1 if number is None else abs(number)
    elif opcode == op.SITOFP:
        known = value_range(value.operands[0])
        bound = max(abs(known.signed_min), abs(known.signed_max))
    elif opcode == op.UITOFP:
        bound = value_range(value.operands[0]).unsigned_max
    elif (opcode in _OPERATIONS or opcode == op.FNEG) and value.has_one_use() and _DEEPEST.has_room(depth):
        parts = [_magnitude(operand, form, depth + 1) for operand in value.operands]
        if min(parts) >= 0:
            bound = max(parts[0] * parts[1], parts[0], parts[1]) if opcode == op.FMUL else sum(parts)
    return bound if bound <= 1 << min(form.precision, 62) else -1


def _as_integer(value: Value, form: FloatFormat, type: Type, builder: Builder) -> Value:
    if isinstance(value, ConstantFloat):
        return const_int(type, form.exact_integer(value.bits) or 0)
    if value.opcode == op.SITOFP or value.opcode == op.UITOFP:
        return builder.resize(value.operands[0], type, value.opcode == op.SITOFP)
    parts = [_as_integer(operand, form, type, builder) for operand in value.operands]
    if value.opcode == op.FNEG:
        return builder.neg(parts[0])
    return builder.binary(_OPERATIONS[value.opcode], parts[0], parts[1])
