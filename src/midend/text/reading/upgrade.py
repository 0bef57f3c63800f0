"""Bringing intrinsics to the form that LLVM 22 gives them, so that passes meet only that form.

As in LLVM, a declaration that changes its name or its signature moves to the end of the module.
"""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.attributes import NO_ATTRIBUTES, AttributeList
from midend.ir.call import Call
from midend.ir.constants import FALSE, ConstantInt, is_zero
from midend.ir.debug_info import debug_expression, expression_items, split_fragment
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.intrinsic_table import find_intrinsic
from midend.ir.metadata import DebugRecord, Metadata, MetadataNode, MetadataValue
from midend.ir.module import Module
from midend.ir.types import I1, FunctionType, function_type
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
    for function in sorted(undeclared, key=_name, reverse=True)[::-1]:
        if not _upgrade(module, function):
            earlier = module.functions.get(function.name)
            if earlier is not None:
                function.name = module.unused_name(function.name)
            module.add(function)
    for function in list(module.functions.values()):
        if function.intrinsic and function.is_declaration and not function.erased:
            _upgrade(module, function)


def _name(function: Function) -> str:
    return function.name


def _upgrade(module: Module, function: Function) -> bool:
    """Give an intrinsic its attributes, or replace it with another declaration and say so."""
    if function.intrinsic in _DEBUG_ARGUMENTS and not function.has_uses():
        module.erase([function])
        return True
    intrinsic = find_intrinsic(function.intrinsic)
    if intrinsic is None:
        return False
    signature = _new_signature(function)
    overloads = intrinsic.overloads(signature)
    if overloads is None:
        return False
    name = intrinsic.full_name(overloads)
    spellable = all(type.scalar.width or type.scalar.is_pointer for type in overloads)
    if signature is function.signature and (name == function.name or not spellable):
        function.attributes = intrinsic.attributes
        return False
    if name == function.name and module.lookup(name) is function:
        module.rename(function, module.unused_name(name + ".old"))
    new = module.lookup(name)
    if new is None:
        new = module.add_function(name, signature)
    if not isinstance(new, Function) or new.signature is not signature or new.type is not function.type:
        return False
    new.attributes = intrinsic.attributes
    if signature is not function.signature:
        for user in function.users():
            if isinstance(user, Call) and user.opcode == op.CALL and user.called_function is function:
                _upgrade_call(user, new)
    function.replace_all_uses_with(new)
    module.erase([function])
    return True


def _new_signature(function: Function) -> FunctionType:
    old = function.signature
    key = (function.intrinsic, len(old.parameters))
    parameters = old.parameters + [I1] * _ADDED.get(key, 0)
    if key in _DROPPED:
        del parameters[_DROPPED[key][0]]
    return function_type(old.result, parameters, old.variadic)


def _upgrade_call(call: Call, callee: Function) -> None:
    arguments = call.arguments
    if len(arguments) != len(call.signature.parameters):
        return
    key = (callee.intrinsic, len(arguments))
    arguments += [FALSE] * _ADDED.get(key, 0)
    keeps_attributes = callee.intrinsic.startswith("mem")
    attributes = call.attributes if keeps_attributes else NO_ATTRIBUTES
    if key in _DROPPED:
        index, aligned = _DROPPED[key]
        attributes = _with_alignment(attributes, arguments.pop(index), aligned, index)
    if callee.intrinsic.startswith("lifetime."):
        arguments[0] = _without_casts(arguments[0])
        # The markers now apply to nothing but a whole `alloca`.
        if arguments[0].opcode != op.ALLOCA or arguments[0].type is not callee.signature.parameters[0]:
            call.erase()
            return
    new = Call(callee.signature, [*arguments, callee], attributes)
    new.location = call.location
    if keeps_attributes:
        new.tail = call.tail
    if callee.intrinsic.startswith(("mem", "masked.")):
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
        if pointer.opcode != op.BITCAST and not offsetless:
            break
        pointer = pointer.operands[0]
    return pointer
