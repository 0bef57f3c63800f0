"""Changing the signature of a function whose calls are all known."""

from __future__ import annotations

from midend.analysis.calls.call_graph import calls_in, is_bound_to_return
from midend.ir import opcodes as op
from midend.ir.attributes import AttributeList
from midend.ir.call import Call
from midend.ir.cfg_edit import replace_terminator
from midend.ir.function import Function
from midend.ir.schema import attributes as attr
from midend.ir.schema import metadata as md
from midend.ir.types import VOID
from midend.ir.value import Value


def is_fixed(function: Function, calls: list[Call]) -> bool:
    """Whether something depends on the signature as it is."""
    if function.stated.optnone or function.stated.traits & (attr.HIDES_BODY | attr.NAMES_PARAMETERS):
        return True
    if function.get_metadata(md.CALLBACK) is not None:
        return True
    for argument in function.arguments:
        # The other arguments use up the registers, which this one must not be given.
        if argument.attributes.traits & attr.PASSES_MEMORY and argument.attributes.byval is None:
            return True
    for call in calls:
        if (
            call.opcode == op.CALLBR
            or call.stated.allocsize
            or any(tag == "clang.arc.attachedcall" for tag, _ in call.bundles)
            or call.function.stated.optnone
        ):
            return True
    return any(is_bound_to_return(call) for call in calls + calls_in(function))


def replace_call(call: Call, callee: Function, arguments: list[Value], attributes: AttributeList) -> None:
    """The callee gives the same result, or none if it was unused."""
    operands = [*arguments, *call.operands[call.argument_count : -1], callee]
    successors = call.successors.copy() if call.is_terminator else None
    new = Call(callee.signature, operands, attributes, call.opcode, successors, call.bundles)
    new.convention = call.convention
    new.tail = call.tail
    new.location = call.location
    new.set_metadata(md.PROFILE, call.get_metadata(md.PROFILE))
    if new.type is not VOID:
        new.name = call.name
        new.set_flags(call.flags)
        call.replace_all_uses_with(new)
    if call.is_terminator:
        replace_terminator(call.block, new)
    else:
        new.insert_before(call)
        call.erase()
