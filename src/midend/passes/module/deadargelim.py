"""`deadargelim`: removes the unused arguments and results of functions whose calls are all in sight."""

from __future__ import annotations

from midend.analysis.calls.call_graph import all_calls_of, bottom_up_components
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
from midend.ir.types import VOID
from midend.passes.module.signatures import is_fixed, replace_call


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
    if (returns and len(kept) == len(function.arguments)) or is_fixed(function, calls):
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
        arguments = [call.operands[index] for index in kept]
        replace_call(call, function, arguments, _narrowed(call.attributes, kept, returns))
    for block in [] if returns else function.blocks:
        if block.terminator.opcode == op.RET:
            dropped += block.terminator.operands
            replace_terminator(block, Instruction(op.RET, VOID, []))
    for value in dropped:
        erase_if_dead(value)
