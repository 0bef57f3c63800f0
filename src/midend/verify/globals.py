"""The rules for variables, aliases and the heads of functions."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.constants import ConstantExpression, is_zero
from midend.ir.function import Function
from midend.ir.globals import Global, GlobalAlias, GlobalVariable
from midend.ir.metadata import ValueMetadata
from midend.ir.type_rules import is_scalable, is_sized
from midend.ir.types import I32, PTR, VOID, ArrayType, StructType
from midend.ir.value import Value
from midend.verify.attributes import AttributeRules
from midend.verify.calls import is_for_intrinsics
from midend.verify.intrinsics import intrinsic_declaration_fault
from midend.verify.operations import swift_error_fault

_ALIAS_LINKAGES: Final = (
    "external private internal weak weak_odr linkonce linkonce_odr available_externally".split()
)
_NEVER_VARIADIC: Final = (
    "fastcc",
    "coldcc",
    "intel_ocl_bicc",
    "ptx_kernel",
    "ptx_device",
    "amdgpu_kernel",
    "spir_kernel",
)


def global_fault(value: Global, sound_aliases: set[Value]) -> str:
    """`sound_aliases` gathers those that are known to lead to a definition, so that a chain is followed once."""
    fault = _linkage_fault(value) or _attachment_fault(value)
    if not fault and isinstance(value, GlobalVariable):
        return _variable_fault(value)
    return _alias_fault(value, sound_aliases) if not fault and isinstance(value, GlobalAlias) else fault


def _linkage_fault(value: Global) -> str:
    linkage = value.linkage
    if value.is_declaration:
        if linkage != "external" and linkage != "extern_weak":
            return f"a declaration cannot have '{linkage}' linkage"
    elif linkage == "extern_weak":
        return "a definition cannot have 'extern_weak' linkage"
    elsewhere = value.is_declaration or linkage == "available_externally"
    if value.comdat is not None and (elsewhere or linkage == "common"):
        return "a declaration or a 'common' global may not be in a comdat"
    if value.is_local and (value.visibility or value.dll_storage):
        return "a symbol with local linkage must have default visibility, and no DLL storage class"
    if value.dll_storage == "dllexport" and value.visibility == "hidden":
        return "a dllexport symbol must have default or protected visibility"
    if value.dll_storage == "dllimport" and (value.dso_local or not elsewhere):
        return "a dllimport symbol must be a declaration with default visibility, and not dso_local"
    if (linkage == "appending" or linkage == "common") and not isinstance(value, GlobalVariable):
        return f"only a variable can have '{linkage}' linkage"
    for operand in value.operands:
        if operand.erased:
            return str(operand.erased_error())
    return ""


def _attachment_fault(value: Global) -> str:
    for kind, node in value.metadata:
        if kind == "associated":
            held = node.operands[0] if len(node.operands) == 1 else None
            if not isinstance(held, ValueMetadata) or not held.type.is_pointer or held.value is value:
                return "!associated must hold one pointer to another global"
        elif kind == "prof" and isinstance(value, Function):
            if value.is_declaration:
                return "a function declaration may not have a !prof attachment"
            if node.string(0) is None or len(node.operands) < 2:
                return "the !prof of a function must hold a name and a count"
    return ""


def _variable_fault(variable: GlobalVariable) -> str:
    type = variable.value_type
    initializer = variable.initializer
    if variable.module.layout.size(type) < 0:
        if is_scalable(type):
            return "globals cannot contain scalable types"
        if initializer is not None and not is_sized(type):
            return "the initializer of a global must be sized"
    if initializer is not None:
        if initializer.type is not type:
            return "the initializer does not have the variable's type"
        if variable.linkage == "common" and (variable.is_constant or not is_zero(initializer)):
            return "a 'common' global must start as zero, and not be constant"
    if variable.linkage == "appending" and not isinstance(type, ArrayType):
        return "only an array can have 'appending' linkage"
    lists_globals = variable.name == "llvm.used" or variable.name == "llvm.compiler.used"
    if not lists_globals and variable.name != "llvm.global_ctors" and variable.name != "llvm.global_dtors":
        return ""
    if variable.has_uses() or (initializer is not None and variable.linkage != "appending"):
        return "this special variable must have 'appending' linkage and no uses"
    if not isinstance(type, ArrayType):
        return ""
    if lists_globals:
        return _used_list_fault(type, initializer)
    fields = type.element.elements if isinstance(type.element, StructType) else []
    fits = len(fields) == 3 and fields[0] is I32 and fields[1].is_pointer and fields[2] is PTR
    return "" if fits else "the elements of this special variable must be { i32, ptr, ptr }"


def _used_list_fault(type: ArrayType, initializer: Value | None) -> str:
    if not type.element.is_pointer:
        return "this special variable must be an array of pointers"
    if initializer is None:
        return ""
    members = [_base_of(member) for member in initializer.operands]
    if initializer.opcode != op.AGGREGATE or not all(isinstance(member, Global) for member in members):
        return "this special variable must list globals"
    return ""


def _base_of(value: Value) -> Value:
    while isinstance(value, ConstantExpression):
        value = value.operands[0]
    return value


def _alias_fault(alias: GlobalAlias, sound: set[Value]) -> str:
    if alias.linkage not in _ALIAS_LINKAGES:
        return f"an alias cannot have '{alias.linkage}' linkage"
    if not isinstance(alias.aliasee, (Global, ConstantExpression)) or alias.aliasee.type is not alias.type:
        return "an aliasee must be a global or a constant expression, of the alias's type"
    target = _base_of(alias.aliasee)
    seen: set[Value] = {alias}
    while isinstance(target, GlobalAlias) and not target.is_ifunc:
        if target in seen:
            return "aliases cannot form a cycle"
        if target.is_interposable and not alias.is_ifunc:
            return "an alias cannot point to an interposable alias"
        if target in sound and not alias.is_ifunc:
            break
        seen.add(target)
        target = _base_of(target.aliasee)
    resolver = alias.aliasee
    if alias.is_ifunc and isinstance(resolver, ConstantExpression) and not op.is_cast(resolver.operation):
        return "the resolver of an ifunc must be a function, not an address within one"
    if alias.is_ifunc and not (isinstance(target, Function) and target.signature.result.is_pointer):
        return "the resolver of an ifunc must be a function that returns a pointer"
    if isinstance(target, Global) and target.is_declaration:
        return "an alias or an ifunc must point to a definition"
    if not alias.is_ifunc:
        sound.update(seen)
    return ""


def function_fault(function: Function, rules: AttributeRules) -> str:
    signature = function.signature
    fault = _linkage_fault(function) or _attachment_fault(function)
    fault = fault or rules.list_fault(function.attributes, signature, signature.parameters)
    if fault:
        return fault
    if function.intrinsic:
        return intrinsic_declaration_fault(function)
    if is_for_intrinsics(signature.result):
        return f"only an intrinsic can return a value of type '{signature.result}'"
    for argument in function.arguments:
        if is_for_intrinsics(argument.type):
            return f"only an intrinsic can take a value of type '{argument.type}'"
        if rules.is_special(argument.attributes):
            if argument.attributes.has("immarg") or argument.attributes.has("elementtype"):
                return "attributes 'immarg' and 'elementtype' are only for intrinsics"
            if argument.attributes.has("sret") and signature.result is not VOID:
                return "a function with an 'sret' parameter must return void"
            if argument.attributes.has("swifterror") and swift_error_fault(argument):
                return swift_error_fault(argument)
    if function.has_attribute("naked") and any(argument.has_uses() for argument in function.arguments):
        return "a naked function cannot use its arguments"
    if function.has_attribute("builtin"):
        return "attribute 'builtin' can only be applied to a call"
    if function.has_attribute("jumptable") and function.unnamed_addr != "unnamed_addr":
        return "attribute 'jumptable' requires 'unnamed_addr'"
    if function.is_declaration and function.personality is not None:
        return "a declaration cannot have a personality"
    return _convention_fault(function)


def _convention_fault(function: Function) -> str:
    convention = function.convention
    if function.signature.variadic and convention in _NEVER_VARIADIC:
        return f"the calling convention {convention} does not support varargs"
    if convention in ("amdgpu_kernel", "spir_kernel") and function.signature.result is not VOID:
        return f"the calling convention {convention} requires void return type"
    if (
        convention == "x86_intrcc"
        and function.arguments
        and not function.attributes.parameter(0).has("byval")
    ):
        return "the first parameter of an x86_intrcc function must be byval"
    return ""
