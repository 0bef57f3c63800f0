"""The rules for calls: signatures, operand bundles, `musttail` and inline assembly."""

from __future__ import annotations

import re
from typing import Final

from midend.ir import opcodes as op
from midend.ir.attributes import NO_ATTRIBUTES, AttributeList
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import is_undef_or_poison
from midend.ir.function import Function
from midend.ir.instructions import Alloca
from midend.ir.types import I32, LABEL, METADATA, TOKEN, VOID, X86_AMX, StructType, Type
from midend.ir.value import InlineAsm
from midend.verify.attributes import AttributeRules
from midend.verify.intrinsics import intrinsic_call_fault
from midend.verify.operations import flags_fault

_SINGLE_BUNDLES: Final = (
    "deopt funclet gc-transition cfguardtarget ptrauth kcfi preallocated gc-live clang.arc.attachedcall convergencectrl"
).split()
_ABI_ATTRIBUTES: Final = (
    "sret byval inalloca inreg alignstack swiftself swiftasync swifterror preallocated byref".split()
)
_CONSTRAINT: Final = r"~\{[^}]*\}|[=!]?\*?[&%]*(\{[^}]*\}|[^{&%*#])(\{[^}]*\}|[^{])*"


def call_fault(call: Call, rules: AttributeRules) -> str:
    signature = call.signature
    expected = signature.parameters
    callee = call.callee
    if not callee.type.is_pointer:
        return "the callee must be a pointer"
    count = call.argument_count
    if count < len(expected) or (count > len(expected) and not signature.variadic):
        return f"the call passes {count} arguments, but its type '{signature}' takes {len(expected)}"
    intrinsic = call.intrinsic
    for index in range(len(expected)):
        type = call.operands[index].type
        if type is not expected[index]:
            return f"argument {index + 1} has type '{type}', but the call's type expects '{expected[index]}'"
        if not intrinsic and is_for_intrinsics(type):
            return f"only an intrinsic can take a value of type '{type}'"
    for index in range(len(expected), len(call.operands) - 1):
        if call.operands[index].type is VOID:
            return "an instruction that gives no value cannot be an argument"
    if not intrinsic and is_for_intrinsics(signature.result):
        return f"only an intrinsic can return a value of type '{signature.result}'"
    fault = flags_fault(call) if call.flags else ""
    if not fault and call.attributes is not NO_ATTRIBUTES:
        types = expected if count == len(expected) else [argument.type for argument in call.arguments]
        fault = rules.list_fault(call.attributes, signature, types) or _call_attribute_fault(call, rules)
    if not fault and call.bundles:
        fault = _bundle_fault(call)
    if not fault and call.tail == "musttail":
        fault = _tail_fault(call)
    if fault:
        return fault
    if isinstance(callee, InlineAsm):
        return _assembly_fault(call, callee)
    if intrinsic and isinstance(callee, Function):
        return intrinsic_call_fault(call, callee)
    return "callbr needs inline assembly or an intrinsic" if call.opcode == op.CALLBR else ""


def is_for_intrinsics(type: Type) -> bool:
    return type is METADATA or type is TOKEN or type is X86_AMX or type is LABEL


def _call_attribute_fault(call: Call, rules: AttributeRules) -> str:
    callee = call.callee
    if call.attributes.function.has("speculatable"):
        if not isinstance(callee, Function) or not callee.has_attribute("speculatable"):
            return "a call may only be 'speculatable' if its callee is"
    for index, attributes in enumerate(call.attributes.parameters):
        if not rules.is_special(attributes):
            continue
        argument = call.operands[index]
        if attributes.has("elementtype") and not call.intrinsic and not isinstance(callee, InlineAsm):
            return "attribute 'elementtype' can only be applied to intrinsics and inline assembly"
        if attributes.has("immarg") and not (
            isinstance(callee, Function)
            and (index >= len(call.signature.parameters) or callee.attributes.parameter(index).has("immarg"))
        ):
            return "attribute 'immarg' may not apply to a call alone"
        if isinstance(argument, Alloca):
            if attributes.has("inalloca") and not argument.inalloca:
                return "an inalloca argument needs an inalloca alloca"
            if attributes.has("swifterror") and not argument.swifterror:
                return "a swifterror argument needs a swifterror alloca"
    return ""


def _bundle_fault(call: Call) -> str:
    seen: list[str] = []
    for tag, operands in call.bundle_operands():
        if tag in _SINGLE_BUNDLES:
            if tag in seen:
                return f"a call may have only one '{tag}' operand bundle"
            seen.append(tag)
        if tag == "funclet" and (
            len(operands) != 1 or operands[0].opcode not in (op.CATCHPAD, op.CLEANUPPAD)
        ):
            return "a 'funclet' bundle must hold one catchpad or cleanuppad"
        if tag == "convergencectrl" and (
            len(operands) != 1 or not intrinsic_of(operands[0]).startswith("experimental.convergence.")
        ):
            return "a 'convergencectrl' bundle must hold the token of one convergence intrinsic"
        if tag == "align" and call.intrinsic == "assume":
            types = [operand.type for operand in operands]
            if not (2 <= len(types) <= 3 and types[0].is_pointer and types[1].is_int and types[-1].is_int):
                return "an 'align' assumption holds a pointer, an alignment and perhaps an offset"
        if tag == "kcfi" and (
            len(operands) != 1 or operands[0].opcode != op.CONSTANT_INT or operands[0].type is not I32
        ):
            return "a 'kcfi' bundle must hold one i32 constant"
    return ""


def _abi_text(attributes: AttributeList, index: int) -> list[str]:
    parameter = attributes.parameter(index)
    names = _ABI_ATTRIBUTES + (["align"] if parameter.has("byval") or parameter.has("byref") else [])
    return [each.text for each in parameter.attributes if each.name in names]


def _tail_fault(call: Call) -> str:
    caller = call.function
    if call.convention != caller.convention:
        return "cannot guarantee tail call due to mismatched calling conventions"
    following = call.next
    result = call if following is None or following.opcode != op.BITCAST else following
    if result is not call and result.operands[0] is not call:
        return "a bitcast after a musttail call must be of its result"
    following = result.next
    if following is None or following.opcode != op.RET:
        return "a musttail call must come just before a ret"
    if (
        following.operands
        and following.operands[0] is not result
        and not is_undef_or_poison(following.operands[0])
    ):
        return "the result of a musttail call must be returned"
    if call.convention == "tailcc" or call.convention == "swifttailcc":
        for attributes in caller.attributes.parameters + call.attributes.parameters:
            for name in ("inalloca", "inreg", "swifterror", "preallocated", "byref"):
                if attributes.has(name):
                    return f"attribute '{name}' is not allowed in a {call.convention} musttail call"
        return ""
    if call.signature is not caller.signature and not call.intrinsic:
        return "cannot guarantee tail call due to mismatched signatures"
    for index in range(len(caller.arguments)):
        if _abi_text(caller.attributes, index) != _abi_text(call.attributes, index):
            return "cannot guarantee tail call due to mismatched ABI attributes"
    return ""


def _assembly_fault(call: Call, assembly: InlineAsm) -> str:
    results = arguments = labels = 0
    for constraint in assembly.constraints.split(",") if assembly.constraints else []:
        if (
            re.fullmatch(_CONSTRAINT, constraint) is None
            or constraint == "="
            or (constraint[0] == "~" and constraint[1:2] != "{")
        ):
            return f"cannot parse the constraint '{constraint}'"
        indirect = constraint.startswith(("*", "=*"))
        if constraint[0] == "!":
            labels += 1
        elif constraint[0] == "=" and not indirect:
            results += 1
        elif constraint[0] != "~":
            if indirect != call.attributes.parameter(arguments).has("elementtype"):
                return "an operand needs 'elementtype' if its constraint is indirect, and only then"
            arguments += 1
    result = call.type
    if results != (len(result.elements) if isinstance(result, StructType) else int(result is not VOID)):
        return "the output constraints do not match the type of the result"
    if arguments != len(call.signature.parameters):
        return "the input constraints do not match the parameters"
    if labels != (len(call.successors) - 1 if call.opcode == op.CALLBR else 0):
        return "the label constraints do not match the destinations of a callbr"
    return ""
