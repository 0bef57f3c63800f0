"""Types, constants, functions and variables from plain Python values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeVar

from midend.ir import constants
from midend.ir.constants import Constant
from midend.ir.function import Function
from midend.ir.globals import GlobalVariable
from midend.ir.module import Module
from midend.ir.type_rules import is_first_class, is_sized
from midend.ir.types import VOID, Type, element_count, element_type, function_type
from midend.ir.value import Value
from midend.pipeline.options import suggestion
from midend.semantics.arithmetic import format_of
from midend.support.errors import IRError
from midend.text.reading.parser import Parser
from midend.text.reading.types import read_result_type

Kind = TypeVar("Kind")
_LINKAGES = ("external", "internal", "private", "weak", "weak_odr", "linkonce", "linkonce_odr")


def expect(value: object, kind: type[Kind], role: str) -> Kind:
    """The value, if it is of that class and has not been erased."""
    if not isinstance(value, kind):
        raise TypeError(f"{role} must be of class {kind.__name__}, not {type(value).__name__}")
    if isinstance(value, Value):
        value.check_alive()
    return value


def one_of(word: str, known: Iterable[str], role: str) -> str:
    words = list(known)
    if word not in words:
        raise IRError(f"'{word}' is not {role}{suggestion(str(word), words) or ': use ' + ', '.join(words)}")
    return word


def parse_type(text: Type | str, module: Module | None = None) -> Type:
    """The type that is written so, as in `"<4 x i32>"`. Named structs are looked up in `module`."""
    if isinstance(text, Type):
        return text
    data = expect(text, str, "a type").strip().encode()
    parser = Parser(data, "<type>")
    known = {} if module is None else module.structs
    parser.named_types.update(known)
    parser.seek(0)
    found = read_result_type(parser)
    if parser.previous_end != len(data):
        raise parser.error("expected the end of the type")
    for name in parser.named_types:
        if name not in known:
            raise IRError(f"the module has no type named %{name}")
    return found


def constant(type: Type | str, value: object) -> Constant:
    """A constant from a number, a list of members, bytes, None for all zeros, `"undef"` or `"poison"`.

    A number for a vector type fills every lane. An integer must fit its width, as signed or as unsigned.
    """
    type = parse_type(type)
    if not is_first_class(type):
        raise IRError(f"there are no constants of type {type}")
    made: Constant | None = None
    if isinstance(value, Constant):
        made = value
    elif value is None:
        made = constants.zero(type)
    elif isinstance(value, str):
        made = {"undef": constants.undef(type), "poison": constants.poison(type)}.get(value)
    elif isinstance(value, bytes):
        made = constants.const_bytes(value)
    elif isinstance(value, list | tuple):
        if (type.is_aggregate or type.is_vector) and len(value) == element_count(type):
            members = [constant(element_type(type, index), each) for index, each in enumerate(value)]
            made = constants.aggregate(type, members)
    elif isinstance(value, int) and type.scalar.is_int:
        if -(1 << type.scalar.width - 1) <= value < 1 << type.scalar.width:
            made = constants.const_int(type, int(value))
    elif isinstance(value, int | float) and (form := format_of(type.scalar)) is not None:
        bits = form.from_integer(value) if isinstance(value, int) else form.from_float(value)
        made = constants.const_float(type, bits)
    if made is None or made.type is not type:
        raise IRError(f"{value!r} is not a constant of type {type}")
    return made


def add_function(
    module: Module,
    name: str,
    result: Type | str = "void",
    parameters: Mapping[str, Type | str] | Iterable[Type | str] = (),
    *,
    variadic: bool = False,
    linkage: str = "external",
) -> Function:
    """Declare a function; `add_block` on it begins a body. `parameters` are types, or types by name."""
    expect(module, Module, "the module")
    one_of(linkage, _LINKAGES, "a linkage")
    written = parameters.values() if isinstance(parameters, Mapping) else parameters
    types = [parse_type(each, module) for each in written]
    if VOID in types:
        raise IRError("a parameter cannot have type void")
    function = module.add_function(name, function_type(parse_type(result, module), types, variadic))
    function.linkage = linkage
    if isinstance(parameters, Mapping):
        for argument, word in zip(function.arguments, parameters):
            argument.name = word
    return function


def add_variable(
    module: Module,
    name: str,
    type: Type | str,
    initializer: object = None,
    *,
    read_only: bool = False,
    linkage: str = "external",
) -> GlobalVariable:
    """Define a global variable. The initializer is as for `constant`, and all zeros by default."""
    type = parse_type(type, expect(module, Module, "the module"))
    if not is_sized(type):
        raise IRError(f"a variable cannot have type {type}, which has no size")
    value = constant(type, initializer)
    variable = GlobalVariable(module, name, type, module.layout.global_address_space)
    variable.linkage = one_of(linkage, _LINKAGES, "a linkage")
    variable.is_constant = read_only
    module.add(variable)
    variable.set_initializer(value)
    return variable
