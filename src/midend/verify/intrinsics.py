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
from midend.ir.types import I1
from midend.verify.attachments import scope_list_fault

_INTEGER_REDUCTIONS: Final = "add mul and or xor smax smin umax umin".split()
_NEED_A_COLLECTOR: Final = ("gcroot", "gcread", "gcwrite", "experimental.gc.statepoint")


def intrinsic_declaration_fault(function: Function) -> str:
    """What is wrong with the way that an intrinsic is declared or mentioned."""
    if not function.is_declaration:
        return "an intrinsic cannot be defined"
    use = function.first_use
    while use is not None:
        user = use.user
        if not isinstance(user, Call) or use.index < user.argument_count:
            if op.is_instruction(user.opcode) or isinstance(user, Global):
                return "the address of an intrinsic cannot be taken"
        use = use.next
    intrinsic = find_intrinsic(function.intrinsic)
    if intrinsic is None or not function.has_uses() or intrinsic.overloads(function.signature) is not None:
        return ""
    return f"the intrinsic llvm.{function.intrinsic} cannot have the type '{function.signature}'"


def intrinsic_call_fault(call: Call, callee: Function) -> str:
    if call.signature is not callee.signature:
        return "an intrinsic must be called with the type of its declaration"
    for index, attributes in enumerate(callee.attributes.parameters):
        # A constant that mentions no global is untracked, and LLVM folds it to a number.
        argument = call.operands[index]
        if (argument.tracked or is_undef_or_poison(argument)) and attributes.has("immarg"):
            return f"argument {index + 1} of this intrinsic must be an immediate constant"
    stem = callee.intrinsic
    if stem in _NEED_A_COLLECTOR and not call.function.garbage_collector:
        return "this intrinsic needs a function that names a 'gc'"
    # The rules below rely on the signature, and only a declaration that fits it gets the table's attributes.
    intrinsic = find_intrinsic(stem)
    if intrinsic is None or callee.attributes is not intrinsic.attributes:
        return ""
    if call.opcode == op.INVOKE and stem != "donothing":
        return "this intrinsic cannot be invoked"
    return _argument_fault(call, stem)


def _argument_fault(call: Call, stem: str) -> str:
    first = call.operands[0]
    if stem.startswith("lifetime."):
        fits = first.opcode == op.ALLOCA or first.opcode == op.POISON
        return "" if fits else "a lifetime marker can only be used on an alloca or poison"
    if stem.startswith("vector.reduce."):
        fits = call.type.is_int if stem[14:] in _INTEGER_REDUCTIONS else call.type.is_float
        return "" if fits else "this reduction cannot take a vector of this type"
    if stem == "bswap" and call.type.width % 16:
        return "bswap needs an even number of bytes"
    if stem == "stepvector" and not (call.type.scalar.is_int and call.type.width >= 8):
        return "stepvector needs integers of at least 8 bits"
    if stem == "get.active.lane.mask" and call.type.scalar is not I1:
        return "get.active.lane.mask must give a vector of i1"
    if stem == "experimental.get.vector.length":
        factor = call.operands[1]
        return "" if isinstance(factor, ConstantInt) and factor.signed > 0 else "the factor must be positive"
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
