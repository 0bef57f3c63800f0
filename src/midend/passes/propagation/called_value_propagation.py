"""`called-value-propagation`: finds the few functions that a call through a pointer can reach.

It follows selects, phis, the arguments and results of local functions, and local variables that are only loaded and
stored. A call with one possible callee becomes direct; the others get `!callees`. A call of null or undef is undefined,
so those count for nothing.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.call_graph import all_calls_of, calls_in
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import is_undef_or_poison, is_zero
from midend.ir.function import Argument, Function
from midend.ir.globals import GlobalVariable
from midend.ir.instructions import Load, Store
from midend.ir.metadata import MetadataNode, ValueMetadata
from midend.ir.module import Module
from midend.ir.reporting import count
from midend.ir.schema import attributes as attr
from midend.ir.schema import metadata as md
from midend.ir.value import Value
from midend.support.budget import Budget

_MOST_CALLEES: Final = Budget("called-value-propagation: most callees", 4)
_MOST_VALUES: Final = Budget("called-value-propagation: most values", 64)


def run(module: Module) -> None:
    origins: dict[Value, list[Value] | None] = {}
    for function in module.definitions():
        for call in (
            [] if function.stated.optnone or function.stated.null_pointer_is_valid else calls_in(function)
        ):
            if call.callee.row.is_constant or call.callee.opcode == op.INLINE_ASM or call.bundles:
                continue
            callees = _callees(call.callee, origins)
            if len(callees) == 1 and callees[0].signature is call.signature and call.tail != "musttail":
                count("Number of calls made direct")
                call.set_operand(len(call.operands) - 1, callees[0])
            elif callees and call.get_metadata(md.CALLEES) is None:
                count("Number of calls given their callees")
                callees.sort(key=lambda callee: callee.name)
                call.set_metadata(md.CALLEES, MetadataNode([ValueMetadata(callee) for callee in callees]))


def _callees(pointer: Value, origins: dict[Value, list[Value] | None]) -> list[Function]:
    """None of them if there may be others."""
    callees: list[Function] = []
    values = [pointer]
    for value in values:
        if isinstance(value, Function):
            callees.append(value)
        elif not is_zero(value) and not is_undef_or_poison(value):
            key = (
                value.pointer
                if isinstance(value, Load) and isinstance(value.pointer, GlobalVariable)
                else value
            )
            if key is value and isinstance(value, GlobalVariable):
                return []
            if key not in origins:
                origins[key] = _origins(key)
            found = origins[key]
            if found is None or not _MOST_VALUES.allows(len(values) + len(found)):
                return []
            values.extend([each for each in dict.fromkeys(found) if each not in values])
    return callees if _MOST_CALLEES.allows(len(callees)) else []


def _origins(value: Value) -> list[Value] | None:
    """The values that it is one of; for a variable, those that it holds."""
    if value.opcode == op.PHI:
        return value.operands
    if value.opcode == op.SELECT:
        return value.operands[1:]
    if isinstance(value, Argument):
        calls = None if value.attributes.traits & attr.PASSES_MEMORY else all_calls_of(value.function)
        return None if calls is None else [call.operands[value.index] for call in calls]
    if isinstance(value, Call):
        callee = value.called_function
        if callee is None or not callee.has_exact_definition or callee.stated.traits & attr.HIDES_BODY:
            return None
        return [block.terminator.operands[0] for block in callee.blocks if block.terminator.opcode == op.RET]
    return _contents(value) if isinstance(value, GlobalVariable) else None


def _contents(variable: GlobalVariable) -> list[Value] | None:
    initial = variable.definitive_initializer()
    if initial is None or not variable.is_local or variable.section or not initial.type.is_pointer:
        return None
    values: list[Value] = [initial]
    for user in variable.users():
        if not isinstance(user, Load | Store) or user.volatile or user.accessed_type is not initial.type:
            return None
        if isinstance(user, Store):
            if user.value is variable:
                return None
            values.append(user.value)
    return values
