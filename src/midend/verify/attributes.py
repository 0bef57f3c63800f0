"""Which attributes fit which types, and one another."""

from __future__ import annotations

import re
from typing import Final, final

from midend.ir.attributes import EMPTY_SET, WRITE_ARGUMENTS, Attribute, AttributeList, AttributeSet
from midend.ir.layout import DataLayout
from midend.ir.schema import attributes as attr
from midend.ir.type_rules import is_sized, takes_fast_math
from midend.ir.types import TOKEN, VOID, FunctionType, Type

_AT_MOST_ONCE: Final = [name for name, row in attr.ROWS.items() if row.traits & attr.AT_MOST_ONCE]
# No two names of a line may stand together.
_EXCLUSIVE_ON_VALUES: Final = [
    "byval inalloca preallocated nest byref sret",
    "byval inalloca preallocated nest byref inreg",
    "readnone readonly writeonly",
    "writable readnone readonly",
    "inalloca readonly",
    "sret returned",
    "signext zeroext",
]
_EXCLUSIVE_ON_FUNCTIONS: Final = [
    "noinline alwaysinline",
    "optnone optsize",
    "optnone minsize",
    "optdebug optnone",
    "optdebug optsize",
    "optdebug minsize",
    "sanitize_realtime sanitize_realtime_blocking",
    '"aarch64_pstate_sm_enabled" "aarch64_pstate_sm_compatible"',
]
_BOOLEAN: Final = '("true"|"false")?'
_UNSIGNED: Final = r'"\d{1,10}"'
_DENORMAL: Final = "(ieee|preserve-sign|positive-zero|dynamic)?"
_STRING_VALUES: Final = {
    '"frame-pointer"': '"(all|non-leaf|none|reserved|non-leaf-no-reserve)"',
    '"denormal-fp-math"': f'("{_DENORMAL}(,{_DENORMAL})?")?',
    '"denormal-fp-math-f32"': f'("{_DENORMAL}(,{_DENORMAL})?")?',
    '"sign-return-address"': '"(none|all|non-leaf)"',
    '"sign-return-address-key"': '"[ab]_key"',
    '"warn-stack-size"': _UNSIGNED,
    '"patchable-function-prefix"': _UNSIGNED,
    '"patchable-function-entry"': _UNSIGNED,
    '"alloc-variant-zeroed"': '".+"',
    '"no-jump-tables"': _BOOLEAN,
    '"no-inline-line-tables"': _BOOLEAN,
    '"less-precise-fpmad"': _BOOLEAN,
    '"no-infs-fp-math"': _BOOLEAN,
    '"no-nans-fp-math"': _BOOLEAN,
    '"no-signed-zeros-fp-math"': _BOOLEAN,
}


@final
class AttributeRules:
    """Checks attributes, and remembers those that were fine: a module repeats a few sets very often."""

    def __init__(self, layout: DataLayout) -> None:
        self._layout = layout
        self._fitting_types: dict[AttributeSet, set[Type]] = {}
        self._fine_on_functions: set[AttributeSet] = set()
        # Sets with an attribute whose rule looks beyond its own parameter.
        self._special: set[AttributeSet] = set()

    def list_fault(self, attributes: AttributeList, signature: FunctionType, types: list[Type]) -> str:
        """`types` are those of the arguments, of which a variadic call has more than its signature."""
        parameters = attributes.parameters
        special = attributes.function.has("allocsize")
        for index in range(len(parameters)):
            if parameters[index] is not EMPTY_SET:
                if index >= len(types):
                    return "an attribute stands after the last parameter"
                fault = self._value_fault(parameters[index], types[index])
                if fault:
                    return fault
                special = special or parameters[index] in self._special
        fault = (
            "" if attributes.result is EMPTY_SET else self._value_fault(attributes.result, signature.result)
        )
        if not fault and attributes.function not in self._fine_on_functions:
            fault = _function_set_fault(attributes.function)
            self._fine_on_functions.add(attributes.function)
        return _position_fault(attributes, signature, types) if special and not fault else fault

    def is_special(self, attributes: AttributeSet) -> bool:
        return attributes in self._special

    def _value_fault(self, attributes: AttributeSet, type: Type) -> str:
        fitting = self._fitting_types.get(attributes)
        if fitting is None:
            fitting = self._fitting_types[attributes] = set()
            if any(
                attributes.has(name)
                for name in (*_AT_MOST_ONCE, "inalloca", "writable", "elementtype", "immarg")
            ):
                self._special.add(attributes)
        elif type in fitting:
            return ""
        fitting.add(type)
        for attribute in attributes.attributes:
            name = attribute.name
            if not _fits(attribute, type):
                return f"attribute '{attribute.text}' applied to incompatible type '{type}'"
            pointee = attribute.type
            if pointee is not None and attribute.row.traits & (attr.SIZES_POINTEE | attr.PASSES_MEMORY):
                if not is_sized(pointee) and name != "sret":
                    return f"attribute '{name}' does not support unsized types"
                if name != "sret" and self._layout.size(pointee) >= 1 << 32:
                    return f"huge '{name}' arguments are unsupported"
        if attributes.initializes != sorted(set(attributes.initializes)):
            return "the ranges of 'initializes' must be in order, apart, and not empty"
        if attributes.has("immarg") and len(attributes.attributes) > 1 + attributes.has("range"):
            return "attribute 'immarg' is incompatible with other attributes except 'range'"
        return _exclusion_fault(attributes, _EXCLUSIVE_ON_VALUES)


def _fits(attribute: Attribute, type: Type) -> bool:
    name = attribute.name
    if attribute.row.traits & attr.NEEDS_INTEGER:
        return type.is_int
    if attribute.row.traits & attr.NEEDS_POINTER:
        return type.is_pointer
    if name == "align" or name == "nonnull":
        return type.scalar.is_pointer
    if name == "range":
        return attribute.argument.startswith(type.scalar.text + " ")
    if name == "nofpclass":
        return takes_fast_math(type)
    return name != "noundef" or type is not VOID


def _exclusion_fault(attributes: AttributeSet, lines: list[str]) -> str:
    for line in lines if len(attributes.attributes) > 1 else []:
        present = [name for name in line.split() if attributes.has(name)]
        if len(present) > 1:
            return f"attributes '{present[0]}' and '{present[1]}' are incompatible"
    return ""


def _function_set_fault(attributes: AttributeSet) -> str:
    if attributes.has("optnone") and not attributes.has("noinline"):
        return "attribute 'optnone' requires 'noinline'"
    for attribute in attributes.attributes:
        pattern = _STRING_VALUES.get(attribute.name)
        if pattern is not None and re.fullmatch(pattern, attribute.argument) is None:
            return (
                f"invalid value for the attribute {attribute.name}: {attribute.argument or 'none is given'}"
            )
        if attribute.name == "vscale_range":
            bounds = attributes.vscale_range
            if bounds[0] == 0 or 0 < bounds[-1] < bounds[0] or any(bound & (bound - 1) for bound in bounds):
                return "the bounds of 'vscale_range' must be powers of two, in order"
    return _exclusion_fault(attributes, _EXCLUSIVE_ON_FUNCTIONS)


def _position_fault(attributes: AttributeList, signature: FunctionType, types: list[Type]) -> str:
    parameters = attributes.parameters
    for name in _AT_MOST_ONCE:
        if sum(parameter.has(name) for parameter in parameters) > 1:
            return f"more than one parameter has the attribute '{name}'"
    for index, parameter in enumerate(parameters):
        # A statepoint, which returns a token, passes its variadic arguments on as fixed ones.
        if (
            parameter.has("sret")
            and index >= min(len(signature.parameters), 2)
            and signature.result is not TOKEN
        ):
            return "attribute 'sret' must be on the first or second fixed parameter"
        if parameter.has("inalloca") and index != len(types) - 1:
            return "attribute 'inalloca' must be on the last parameter"
        if parameter.has("returned") and types[index] is not signature.result:
            if not (types[index].is_vector and signature.result.is_vector):
                return "a 'returned' parameter must have the type of the result"
        if parameter.has("writable") and not attributes.function.memory & WRITE_ARGUMENTS:
            return "attribute 'writable' needs 'memory' to allow writing to arguments"
    for index in attributes.function.allocsize:
        if index >= len(signature.parameters) or not types[index].is_int:
            return "'allocsize' must refer to integer parameters"
    return ""
