"""Bringing intrinsics to the form that LLVM 22 gives them, so that passes meet only that form.

As in LLVM, a declaration that changes its name or its signature moves to the end of the module.
"""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.attributes import NO_ATTRIBUTES, AttributeList
from midend.ir.call import Call
from midend.ir.constants import FALSE, ConstantInt, is_zero, zero
from midend.ir.debug_info import debug_expression, expression_items, split_fragment
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.intrinsic_table import Intrinsic, find_intrinsic
from midend.ir.metadata import DebugRecord, Metadata, MetadataNode, MetadataValue
from midend.ir.module import Module
from midend.ir.types import I1, TOKEN, VOID, FunctionType, Type, address_space_of, function_type
from midend.ir.value import Value
from midend.support.errors import MidendError

_DEBUG_ARGUMENTS: Final = {"dbg.value": 3, "dbg.declare": 3, "dbg.addr": 3, "dbg.assign": 6, "dbg.label": 1}

# By name and old number of parameters: the one that is gone, and those that take it as their alignment.
_DROPPED: Final[dict[tuple[str, int], tuple[int, list[int]]]] = {
    ("lifetime.start", 2): (0, []),
    ("lifetime.end", 2): (0, []),
    ("memcpy", 5): (3, [0, 1]),
    ("memmove", 5): (3, [0, 1]),
    ("memset", 5): (3, [0]),
    ("masked.load", 4): (1, [0]),
    ("masked.gather", 4): (1, [0]),
    ("masked.store", 4): (2, [1]),
    ("masked.scatter", 4): (2, [1]),
}
# By name and old number of parameters: how many flags have been added. They start as false.
_ADDED: Final = {("ctlz", 1): 1, ("cttz", 1): 1, ("objectsize", 2): 2, ("objectsize", 3): 1}


def record_for_call(call: Call) -> DebugRecord | None:
    """The debug record that a call of `llvm.dbg.*` stands for. Malformed operands become empty nodes."""
    arguments = call.arguments
    if call.intrinsic == "dbg.value" and len(arguments) == 4:
        offset = arguments.pop(1)
        if not is_zero(offset):
            arguments[0] = offset
    if call.opcode != op.CALL or len(arguments) != _DEBUG_ARGUMENTS.get(call.intrinsic):
        return None
    operands: list[Metadata] = []
    for index, argument in enumerate(arguments):
        operand = argument.metadata if isinstance(argument, MetadataValue) else None
        holds_value = index == 4 or (index == 0 and len(arguments) > 1)
        if operand is None or not (holds_value or isinstance(operand, MetadataNode)):
            operand = MetadataNode([])
        operands.append(operand)
    operands.append(call.location or MetadataNode([]))
    if call.intrinsic != "dbg.addr":
        return DebugRecord(call.intrinsic[4:], operands)
    body, fragment = split_fragment(expression_items(operands[2]))
    operands[2] = debug_expression([*body, "DW_OP_deref", *fragment])
    return DebugRecord("value", operands)


def upgrade_intrinsics(module: Module, undeclared: list[Function]) -> None:
    """Upgrade the module's intrinsics, and add those that were called without a declaration."""
    # LLVM takes them by name, and those of one name by their last call, backwards.
    for function in sorted(undeclared, key=_name, reverse=True)[::-1]:
        if not _upgrade(module, function, False):
            function.name = module.unused_name(function.name)
            module.add(function)
    for function in list(module.functions.values()):
        if function.intrinsic and function.is_declaration and not function.erased:
            _upgrade(module, function, True)


def _name(function: Function) -> str:
    return function.name


def _upgrade(module: Module, function: Function, listed: bool) -> bool:
    """Give an intrinsic its attributes, or replace it with another declaration and say so."""
    if function.intrinsic in _DEBUG_ARGUMENTS and not function.has_uses():
        module.erase([function])
        return True
    if function.intrinsic == "coro.end" and len(function.signature.parameters) == 2 and listed:
        return _upgrade_coroutine_end(module, function)
    intrinsic = find_intrinsic(function.intrinsic)
    if intrinsic is None:
        return False
    signature = _new_signature(function)
    overloads = intrinsic.overloads(signature)
    if overloads is None:
        return False
    if signature is function.signature:
        function.attributes = intrinsic.attributes
        # The suffix for a struct depends on more than the type, so such a name stays as it is.
        spellable = all(type.scalar.width or type.scalar.is_pointer for type in overloads)
        if not spellable or (listed and function.name == intrinsic.full_name(overloads)):
            return False
        function.replace_all_uses_with(_declare(module, intrinsic, signature, function.type))
    else:
        calls = [
            user for user in function.users() if isinstance(user, Call) and _is_plain_call(user, function)
        ]
        if len(calls) != len(function.uses()):
            return False
        if listed:
            module.rename(function, module.unused_name(function.name + ".old"))
        if intrinsic.stem.startswith("lifetime."):
            _upgrade_markers(module, intrinsic, function, calls)
        else:
            callee = _declare(module, intrinsic, signature, function.type)
            for call in calls:
                _upgrade_call(call, callee)
    module.erase([function])
    return True


def _is_plain_call(call: Call, callee: Function) -> bool:
    types = [argument.type for argument in call.arguments]
    return call.opcode == op.CALL and call.called_function is callee and types == callee.signature.parameters


def _declare(module: Module, intrinsic: Intrinsic, signature: FunctionType, pointer: Type) -> Function:
    """The declaration under the name that the signature gives. A global that has that name by mistake yields it."""
    name = intrinsic.full_name(intrinsic.overloads(signature) or [])
    found = module.lookup(name)
    if not (isinstance(found, Function) and found.signature is signature and found.type is pointer):
        if found is not None:
            module.rename(found, module.unused_name(name + ".old"))
        found = Function(module, name, signature, address_space_of(pointer))
        module.add(found)
    found.attributes = intrinsic.attributes
    return found


def _new_signature(function: Function) -> FunctionType:
    old = function.signature
    key = (function.intrinsic, len(old.parameters))
    parameters = old.parameters + [I1] * _ADDED.get(key, 0)
    if key in _DROPPED:
        del parameters[_DROPPED[key][0]]
    return function_type(old.result, parameters, old.variadic)


def _upgrade_markers(module: Module, intrinsic: Intrinsic, old: Function, calls: list[Call]) -> None:
    """Lifetime markers have lost their size, and apply to nothing but a whole `alloca`."""
    # LLVM 22 leaves this unused declaration behind. Without it, it would not see the same module in our output.
    size = old.signature.parameters[:1]
    if module.lookup(intrinsic.full_name(size)) is None:
        module.add_function(intrinsic.full_name(size), function_type(VOID, size))
    for call in calls:
        pointer = _without_casts(call.operands[1])
        if pointer.opcode == op.ALLOCA:
            callee = _declare(module, intrinsic, function_type(VOID, [pointer.type]), old.type)
            marker = Call(callee.signature, [pointer, callee])
            marker.location = call.location
            marker.insert_after(call)
        call.erase()


def _upgrade_coroutine_end(module: Module, old: Function) -> bool:
    """It has gained a token, and lost its result."""
    calls = [user for user in old.users() if isinstance(user, Call) and _is_plain_call(user, old)]
    if len(calls) != len(old.uses()) or any(call.has_uses() for call in calls):
        return False
    name = old.name
    module.rename(old, module.unused_name(name + ".old"))
    callee = module.add_function(name, function_type(VOID, [*old.signature.parameters, TOKEN]))
    for call in calls:
        new = Call(callee.signature, [*call.arguments, zero(TOKEN), callee])
        new.location = call.location
        new.insert_after(call)
        call.erase()
    module.erase([old])
    return True


def _upgrade_call(call: Call, callee: Function) -> None:
    key = (callee.intrinsic, call.argument_count)
    arguments = call.arguments + [FALSE] * _ADDED.get(key, 0)
    keeps_attributes = callee.intrinsic.startswith("mem")
    attributes = call.attributes if keeps_attributes else NO_ATTRIBUTES
    if key in _DROPPED:
        index, aligned = _DROPPED[key]
        attributes = _with_alignment(attributes, arguments.pop(index), aligned, index)
    new = Call(callee.signature, [*arguments, callee], attributes)
    new.location = call.location
    if keeps_attributes:
        new.tail = call.tail
    if key in _DROPPED:
        new.metadata = call.metadata
    new.insert_after(call)
    call.replace_with(new)


def _with_alignment(
    attributes: AttributeList, alignment: Value, aligned: list[int], gone: int
) -> AttributeList:
    parameters = attributes.parameters
    attributes = AttributeList(
        attributes.function, attributes.result, parameters[:gone] + parameters[gone + 1 :]
    )
    if isinstance(alignment, ConstantInt) and alignment.value:
        for index in aligned:
            if alignment.value & (alignment.value - 1) or alignment.value > 1 << 32:
                raise MidendError("the alignment argument of an intrinsic is not a power of two")
            attributes = attributes.with_parameter(
                index, attributes.parameter(index).adding("align", str(alignment.value))
            )
    return attributes


def _without_casts(pointer: Value) -> Value:
    seen: set[Value] = set()
    while isinstance(pointer, Instruction) and pointer not in seen:
        seen.add(pointer)
        offsetless = pointer.opcode == op.GETELEMENTPTR and all(
            is_zero(each) for each in pointer.operands[1:]
        )
        if pointer.opcode not in (op.BITCAST, op.ADDRSPACECAST) and not offsetless:
            break
        pointer = pointer.operands[0]
    return pointer
