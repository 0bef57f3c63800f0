"""`deadargelim`: removes the unused arguments and results of functions whose calls are all in sight."""

from __future__ import annotations

from midend.analysis.calls.call_graph import all_calls_of, bottom_up_components, calls_in, is_bound_to_return
from midend.ir import opcodes as op
from midend.ir.attributes import EMPTY_SET, AttributeList
from midend.ir.call import Call
from midend.ir.cfg_edit import replace_terminator
from midend.ir.constants import poison
from midend.ir.deletion import erase_if_dead
from midend.ir.function import Argument, Function
from midend.ir.instruction import Instruction
from midend.ir.module import Module
from midend.ir.reporting import count
from midend.ir.schema import attributes as attr
from midend.ir.schema import metadata as md
from midend.ir.types import VOID


def run(module: Module) -> None:
    # Callees first, so that an argument which is only passed on is unused by its turn.
    for component in bottom_up_components(module):
        for function in component:
            calls = all_calls_of(function)
            if calls and not function.signature.variadic:
                _narrow(function, calls)


def _is_needed(argument: Argument) -> bool:
    stated = argument.attributes
    if stated.swifterror or stated.returned or stated.sret:
        return True
    use = argument.first_use
    while use is not None:
        user = use.user
        if not isinstance(user, Call) or user.callee is not argument.function or use.index != argument.index:
            return True
        use = use.next
    return False


def _is_fixed(function: Function, calls: list[Call]) -> bool:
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


def _narrowed(attributes: AttributeList, kept: list[int], returns: bool) -> AttributeList:
    parameters = [attributes.parameter(index) for index in kept]
    if returns:
        return AttributeList(attributes.function, attributes.result, parameters)
    return AttributeList(
        attributes.function, EMPTY_SET, [each.without([attr.RETURNED]) for each in parameters]
    )


def _narrow(function: Function, calls: list[Call]) -> None:
    kept = [argument.index for argument in function.arguments if _is_needed(argument)]
    old_result = function.signature.result
    returns = old_result is VOID or any(call.has_uses() for call in calls)
    if (returns and len(kept) == len(function.arguments)) or _is_fixed(function, calls):
        return
    count("Number of unread arguments removed", len(function.arguments) - len(kept))
    count("Number of unused return values removed", int(not returns))
    staying = set(kept)
    for argument in function.arguments:
        if argument.index not in staying:
            argument.replace_all_uses_with(poison(argument.type))
    function.narrow_signature(
        old_result if returns else VOID, kept, _narrowed(function.attributes, kept, returns)
    )
    dropped = [operand for call in calls for operand in call.operands]
    for call in calls:
        _rewrite_call(call, function, kept, returns)
    for block in [] if returns else function.blocks:
        if block.terminator.opcode == op.RET:
            dropped += block.terminator.operands
            replace_terminator(block, Instruction(op.RET, VOID, []))
    for value in dropped:
        erase_if_dead(value)


def _rewrite_call(call: Call, function: Function, kept: list[int], returns: bool) -> None:
    operands = [call.operands[index] for index in kept] + call.operands[call.argument_count :]
    attributes = _narrowed(call.attributes, kept, returns)
    successors = call.successors.copy() if call.is_terminator else None
    new = Call(function.signature, operands, attributes, call.opcode, successors, call.bundles)
    new.convention = call.convention
    new.tail = call.tail
    new.location = call.location
    new.set_metadata(md.PROFILE, call.get_metadata(md.PROFILE))
    if returns and call.type is not VOID:
        new.name = call.name
        new.set_flags(call.flags)
        call.replace_all_uses_with(new)
    if call.is_terminator:
        replace_terminator(call.block, new)
    else:
        new.insert_before(call)
        call.erase()
