"""The rules for calls of intrinsics."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import ConstantInt, is_undef_or_poison
from midend.ir.function import Function
from midend.ir.globals import Global
from midend.ir.intrinsic_table import find_intrinsic
from midend.ir.metadata import MetadataNode, MetadataValue
from midend.ir.type_rules import is_sized, same_shape
from midend.ir.types import FunctionType, int_type, pointer_type
from midend.ir.value import Value
from midend.verify.arithmetic_intrinsics import arithmetic_fault
from midend.verify.attachments import scope_list_fault

_NEED_A_COLLECTOR: Final = ("gcroot", "gcread", "gcwrite", "experimental.gc.statepoint")


def intrinsic_declaration_fault(function: Function) -> str:
    """What is wrong with the way that an intrinsic is declared or mentioned."""
    if not function.is_declaration:
        return "an intrinsic cannot be defined"
    use = function.first_use
    while use is not None:
        user = use.user
        # An `unreachable` has operands only where it stands for a printed body.
        if use.index < user.argument_count if isinstance(user, Call) else user.opcode != op.UNREACHABLE:
            if user.row.is_instruction or isinstance(user, Global) or _is_used_by_code(user):
                return "the address of an intrinsic cannot be taken"
        use = use.next
    intrinsic = find_intrinsic(function.intrinsic)
    if intrinsic is None or not function.has_uses() or intrinsic.overloads(function.signature) is not None:
        return ""
    return f"the intrinsic llvm.{function.intrinsic} cannot have the type '{function.signature}'"


def _is_used_by_code(constant: Value) -> bool:
    return any(user.row.is_instruction for user in constant.users())


def intrinsic_call_fault(call: Call, callee: Function) -> str:
    if call.signature is not callee.signature:
        return "an intrinsic must be called with the type of its declaration"
    for index, attributes in enumerate(callee.attributes.parameters):
        # A constant that mentions no global is untracked, and LLVM folds it to a number.
        argument = call.operands[index]
        is_number = not argument.tracked and not is_undef_or_poison(argument) and not argument.type.is_vector
        if not is_number and attributes.has("immarg"):
            return f"argument {index + 1} of this intrinsic must be an immediate constant"
    stem = callee.intrinsic
    if stem in _NEED_A_COLLECTOR and not call.function.garbage_collector:
        return "this intrinsic needs a function that names a 'gc'"
    if stem == "experimental.gc.statepoint":
        return _statepoint_fault(call)
    # The rules below rely on the signature, and only a declaration that fits it gets the table's attributes.
    intrinsic = find_intrinsic(stem)
    if intrinsic is None or callee.attributes is not intrinsic.attributes:
        return ""
    if call.opcode == op.INVOKE and stem != "donothing":
        return "this intrinsic cannot be invoked"
    if stem.startswith("lifetime."):
        fits = call.operands[0].opcode == op.ALLOCA or call.operands[0].opcode == op.POISON
        return "" if fits else "a lifetime marker can only be used on an alloca or poison"
    return _argument_fault(call, stem) or arithmetic_fault(call, stem)


def _statepoint_fault(call: Call) -> str:
    target = call.attributes.parameter(2).get("elementtype")
    signature = None if target is None else target.type
    if not isinstance(signature, FunctionType) or call.argument_count < 5:
        return "the callee of a statepoint needs a function type as its 'elementtype'"
    count = call.operands[3]
    fixed = len(signature.parameters)
    types = [argument.type for argument in call.arguments[5 : 5 + fixed]]
    if isinstance(count, ConstantInt) and types == signature.parameters:
        if count.signed == fixed or (signature.variadic and count.signed > fixed):
            return ""
    return "the arguments of a statepoint do not match the type of its callee"


def _argument_fault(call: Call, stem: str) -> str:
    first = call.operands[0]
    layout = call.function.layout
    if stem == "va_start" and not call.function.signature.variadic:
        return "llvm.va_start needs a variadic function"
    if stem == "ptrmask" and not (
        first.type.scalar.is_pointer
        and same_shape(first.type, call.operands[1].type)
        and call.operands[1].type.width == layout.index_bits(first.type)
    ):
        return "llvm.ptrmask needs a pointer, and a mask as wide as its index type"
    if stem == "get.dynamic.area.offset":
        bits = layout.pointer_bits(pointer_type(layout.alloca_address_space))
        return (
            "" if call.type is int_type(bits) else "this intrinsic must give an integer as wide as a pointer"
        )
    if stem == "experimental.memset.pattern" and not is_sized(call.operands[1].type):
        return "the pattern must have a sized type"
    if stem.startswith("experimental.convergence."):
        if ("convergencectrl" in [tag for tag, _ in call.bundles]) != stem.endswith(".loop"):
            return (
                "of the convergence intrinsics, the loop's has a 'convergencectrl' bundle and no other does"
            )
        if stem.endswith(".entry") and not call.block.is_entry:
            return "this intrinsic must be in the entry block"
    if stem == "threadlocal.address" and not (isinstance(first, Global) and first.thread_local):
        return "llvm.threadlocal.address needs a thread-local global"
    if stem == "experimental.noalias.scope.decl":
        scopes = first.metadata if isinstance(first, MetadataValue) else None
        if not isinstance(scopes, MetadataNode) or len(scopes.operands) != 1:
            return "this intrinsic needs a list of one scope"
        return scope_list_fault(scopes)
    if stem == "experimental.guard" or stem == "experimental.deoptimize":
        if [tag for tag, _ in call.bundles].count("deopt") != 1:
            return "this intrinsic needs exactly one 'deopt' operand bundle"
        if stem == "experimental.deoptimize" and not _is_returned(call):
            return "a call of llvm.experimental.deoptimize must be followed by a ret of its value"
    if stem == "localescape" and not call.block.is_entry:
        return "llvm.localescape must be in the entry block"
    return ""


def _is_returned(call: Call) -> bool:
    following = call.next
    return following is not None and following.opcode == op.RET and following.operands in ([], [call])
