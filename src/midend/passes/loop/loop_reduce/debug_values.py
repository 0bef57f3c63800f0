"""Describing the values of removed counters through a new one.

The number of trips so far is `(counter - start) / step`, and a derived value is its own start plus so many of its
steps. Only values that the code has anyway are named, so debug information changes no code.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.evolution.counter_uses import split_offset
from midend.analysis.evolution.expression import Expression
from midend.edit.loops.counters import Counter
from midend.ir.constants import ConstantInt
from midend.ir.debug_info import debug_expression, expression_items, split_fragment
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.metadata import DebugRecord, Metadata, MetadataNode, ValueMetadata
from midend.ir.value import Value
from midend.passes.loop.loop_reduce.demands import Survey

_STACK_BITS: Final = 64


def restate_debug_values(survey: Survey, counters: dict[Expression, Counter]) -> None:
    for value, recurrence in survey.derived.items():
        handle = value.handle
        if handle is None or not handle.records or not survey.loop.contains(value.block):
            continue
        for record in handle.records.copy():
            held = record.operands[0]
            if record.kind == "value" and isinstance(held, ValueMetadata) and held.value is value:
                _restate(survey, record, value, recurrence, counters)


def _restate(
    survey: Survey,
    record: DebugRecord,
    value: Instruction,
    recurrence: Expression,
    counters: dict[Expression, Counter],
) -> None:
    if recurrence in counters:
        record.set_operand(0, ValueMetadata(counters[recurrence].phi))
        return
    body, fragment = split_fragment(expression_items(record.operands[2]))
    start, offset = split_offset(recurrence.operands[0])
    origin = start.value
    if (
        isinstance(value, Phi)
        and value.block is survey.loop.header
        and origin is None
        and not start.equals(0)
    ):
        origin, offset = value.value_from(survey.entry.block), 0
    elif origin is None and not start.equals(0):
        return
    step = recurrence.operands[1]
    if not step.is_constant or "DW_OP_LLVM_arg" in body or "DW_OP_LLVM_entry_value" in body:
        return
    for other, counter in counters.items():
        unit = other.operands[1]
        # A division needs the whole distance, which a narrow counter may have lost.
        is_multiple = unit.is_constant and step.signed % unit.signed == 0
        if not unit.is_constant or other.width < (recurrence.width if is_multiple else _STACK_BITS):
            continue
        arguments: list[Value] = [counter.phi]
        items = ["DW_OP_LLVM_arg", "0"]
        items += _operation(counter.phi.value_from(survey.entry.block), "DW_OP_minus", arguments)
        if not is_multiple:
            items += _with_constant(unit.signed, "DW_OP_div")
        factor = step.signed // unit.signed if is_multiple else step.signed
        if factor != 1:
            items += _with_constant(factor, "DW_OP_mul")
        if origin is not None:
            items += _operation(origin, "DW_OP_plus", arguments)
        if offset:
            items += _with_constant(offset, "DW_OP_plus")
        operands: list[Metadata | None] = [ValueMetadata(each) for each in arguments]
        record.set_operand(0, MetadataNode(operands, False, "DIArgList"))
        record.set_operand(2, debug_expression(items + (body or ["DW_OP_stack_value"]) + fragment))
        return


def _operation(operand: Value, name: str, arguments: list[Value]) -> list[str]:
    if isinstance(operand, ConstantInt):
        return _with_constant(operand.signed, name) if operand.value else []
    arguments.append(operand)
    return ["DW_OP_LLVM_arg", str(len(arguments) - 1), name]


def _with_constant(number: int, name: str) -> list[str]:
    """The text of an expression has only unsigned numbers."""
    return ["DW_OP_consts", str(number % (1 << _STACK_BITS)), name]
