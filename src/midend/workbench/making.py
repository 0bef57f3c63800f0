"""The types, constants, names, flags and attributes of `ir`, from what users write for them."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import midend
from midend.ir import constants
from midend.ir import flags as flag_bits
from midend.ir.attributes import AttributeSet, attribute_set
from midend.ir.type_rules import is_first_class
from midend.ir.types import LABEL, METADATA, TOKEN, element_count, element_type
from midend.pipeline.options import suggestion
from midend.semantics.arithmetic import format_of
from midend.support.errors import IRError, MidendError
from midend.text.limits import DEEPEST_NESTING
from midend.text.reading.attributes import read_attributes
from midend.text.reading.parser import Parser
from midend.text.reading.types import read_result_type
from midend.workbench import core
from midend.workbench.editing import check_inside
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import expect, label_of, unwrap


def one_of(word: Any, known: Collection[str], role: str) -> str:
    if expect(word, str, role) not in known:
        words = list(known)
        raise IRError(f"'{word}' is not {role}{suggestion(word, words) or ': use ' + ', '.join(words)}")
    return str(word)


def as_name(name: object) -> str:
    text = expect(name, str, "a name")
    # The other surrogates stand for bytes that are not UTF-8.
    if any(each == "\0" or 0xD800 <= ord(each) < 0xDC80 or 0xDCFF < ord(each) <= 0xDFFF for each in text):
        raise IRError(f"{text!r} cannot be a name: it holds a NUL or a lone surrogate")
    return str(text)


def as_flags(words: Any) -> int:
    bits = 0
    for word in words.split() if isinstance(words, str) else words:
        bits |= flag_bits.BY_NAME[one_of(word, flag_bits.BY_NAME, "a flag")]
    return bits


def _parser(text: str, name: str, module: core.Module | None) -> Parser:
    parser = Parser(text.strip().encode(errors="replace"), name)
    if module is not None and "%" in text:
        parser.named_types.update(module.structs)
    parser.seek(0)
    return parser


def _check_read(parser: Parser, text: str, what: str, module: core.Module | None) -> None:
    if parser.previous_end != len(text.strip().encode(errors="replace")):
        raise parser.error(f"expected {what}")
    for name in parser.named_types if "%" in text else ():
        if module is None or name not in module.structs:
            advice = "; give `parse_type` the module that has it" if module is None else ""
            raise IRError(f"the module has no type named %{name.lstrip(chr(0))}{advice}")


def as_type(type: object, module: core.Module | None) -> core.Type:
    """From a type or its text. With a module, named structs must be that module's."""
    if isinstance(type, midend.Type):
        return _check_type(unwrap(type, core.Type, "a type"), module)
    text = expect(type, str, "a type")
    parser = _parser(text, "<type>", module)
    found = read_result_type(parser)
    _check_read(parser, text, "the end of the type", module)
    return found


def _check_type(type: core.Type, module: core.Module | None) -> core.Type:
    if module is not None and "%" in type.text and as_type(type.text, module) is not type:
        raise IRError(f"{type} is a type of another module; name it by its text")
    return type


def with_attributes(old: AttributeSet, text: Any, place: int, module: core.Module) -> AttributeSet:
    parser, groups = _parser(expect(text, str, "an attribute"), "<attribute>", module), list[int]()
    added = read_attributes(parser, place, groups)
    _check_read(parser, text, "an attribute", module)
    if groups:
        raise IRError("write attributes out; the numbers of groups mean nothing here")
    return attribute_set([*old.attributes, *added])


def as_constant(type: core.Type, value: object) -> core.Constant:
    made = _constant(type, value)
    if not made.operands:
        return made
    level: set[core.Value] = {made}
    for _ in range(DEEPEST_NESTING):
        level = {each for part in level if isinstance(part, constants.Composite) for each in part.operands}
        if not level:
            return made
    raise IRError(f"constants may be nested at most {DEEPEST_NESTING} deep")


def _constant(type: core.Type, value: object) -> core.Constant:
    if not is_first_class(type) or type is LABEL or type is METADATA:
        raise IRError(f"there are no constants of type {type}")
    made: core.Constant | None = None
    if isinstance(value, ReadOnly):
        made = unwrap(value, core.Constant, "a constant")
    elif value is None:
        made = constants.zero(type)
    elif isinstance(value, str):
        if type is not TOKEN:
            made = {"undef": constants.undef(type), "poison": constants.poison(type)}.get(value)
    elif isinstance(value, bytes):
        made = constants.const_bytes(bytes(value))
    elif isinstance(value, list | tuple):
        if (type.is_aggregate or type.is_vector) and len(value) == element_count(type):
            members = [_constant(element_type(type, index), each) for index, each in enumerate(value)]
            made = constants.aggregate(type, members)
    elif hasattr(value, "__index__"):
        number, scalar = int(value.__index__()), type.scalar
        if scalar.is_int and -(1 << scalar.width - 1) <= number < 1 << scalar.width:
            made = constants.const_int(type, number)
        elif (form := format_of(scalar)) is not None:
            made = constants.const_float(type, form.from_integer(number))
    elif hasattr(value, "__float__") and (form := format_of(type.scalar)) is not None:
        made = constants.const_float(type, form.from_float(float(value)))
    if made is None or made.type is not type:
        raise IRError(f"{value!r} is not a constant of type {type}")
    return made


def check_module_of(value: core.Value, module: core.Module) -> None:
    """A constant may mention only this module's globals and named types."""
    _check_type(value.type, module)
    if not value.tracked:
        return
    pending, seen = [value], {value}
    while pending:
        part = pending.pop()
        part.check_alive()
        if isinstance(part, core.Global):
            if part.module is not module:
                raise IRError(f"{part.label()} belongs to another module; declare it in this one")
        elif part.tracked:
            fresh = [each for each in dict.fromkeys(part.operands) if each not in seen]
            seen.update(fresh)
            pending += fresh


def as_operand(operand: object, type: core.Type | None, function: core.Function) -> core.Value:
    """A live value that this function may use, and of the type if there is one."""
    value: core.Value
    if isinstance(operand, ReadOnly):
        value = unwrap(operand, core.Value, "an operand")
    elif type is None:
        raise IRError(f"the type of {operand!r} is not known here; use midend.constant(type, value)")
    else:
        value = as_constant(type, operand)
    if isinstance(value, core.Instruction | core.Argument):
        check_inside(value, function)
        if value.type.text == "void":
            raise IRError(f"{label_of(value)} gives no value, and cannot be an operand")
    else:
        check_module_of(value, function.module)
    if type is not None and value.type is not type:
        raise IRError(f"{label_of(value)} has type {value.type}, where {type} is needed; cast it first")
    return value


def as_seconds(timeout: object) -> float:
    if not isinstance(timeout, int | float) or not timeout > 0:
        raise MidendError(f"the timeout must be a positive number of seconds, not {timeout!r}")
    return float(timeout)
