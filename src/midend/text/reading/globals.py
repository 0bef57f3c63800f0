"""Reading the heads of globals: variables, aliases, functions and comdats."""

from __future__ import annotations

from typing import Final, final

from midend.ir.attributes import EMPTY_SET, Attribute, AttributeList, AttributeSet
from midend.ir.constants import Constant
from midend.ir.function import Function
from midend.ir.globals import Comdat, Global, GlobalAlias, GlobalVariable
from midend.ir.metadata import MetadataNode
from midend.ir.spelling import quote
from midend.ir.type_rules import is_storable
from midend.ir.types import PTR, X86_AMX, Type, address_space_of, function_type
from midend.text.reading import lexer as token
from midend.text.reading.attributes import (
    FUNCTION,
    PARAMETER,
    RESULT,
    function_set,
    read_alignment,
    read_attribute_set,
    read_attributes,
    read_convention,
)
from midend.text.reading.metadata import read_node
from midend.text.reading.parser import Parser
from midend.text.reading.types import (
    check_result_type,
    read_address_space,
    read_parameter_type,
    read_result_type,
    read_type,
)
from midend.text.reading.values import read_constant, read_expression

_LINKAGES: Final = frozenset(
    "private internal weak weak_odr linkonce linkonce_odr available_externally appending common extern_weak "
    "external".split()
)
_PREEMPTIONS: Final = frozenset(["dso_local", "dso_preemptable"])
_VISIBILITIES: Final = frozenset(["default", "hidden", "protected"])
_DLL_STORAGES: Final = frozenset(["dllimport", "dllexport"])
_UNNAMED_ADDRESSES: Final = frozenset(["unnamed_addr", "local_unnamed_addr"])
_THREAD_MODELS: Final = frozenset(["localdynamic", "initialexec", "localexec"])
_SELECTIONS: Final = frozenset(["any", "exactmatch", "largest", "nodeduplicate", "samesize"])
_SANITIZERS: Final = frozenset(
    ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_memtag", "sanitize_address_dyninit"]
)
_UNTYPED_ALIASEES: Final = ("bitcast", "getelementptr", "addrspacecast", "inttoptr")


@final
class Unfinished:
    """The parts of a global that must wait until the whole top level is known."""

    def __init__(self, value: Global) -> None:
        self.value = value
        # The role, type and position of each constant that was only skimmed.
        self.constants: list[tuple[str, Type, int]] = []
        self.attributes: list[Attribute] = []
        self.groups: list[int] = []
        # The name, number and position of each parameter.
        self.parameters: list[tuple[str, int, int]] = []
        self.body = -1


def _optional(parser: Parser, words: frozenset[str]) -> str:
    return parser.take_word("a keyword") if parser.kind == token.WORD and parser.word in words else ""


@final
class _Linking:
    """The keywords that start every global."""

    def __init__(self, parser: Parser) -> None:
        self.linkage = _optional(parser, _LINKAGES)
        self.dso_local = _optional(parser, _PREEMPTIONS) == "dso_local"
        self.visibility = _optional(parser, _VISIBILITIES).removeprefix("default")
        self.dll_storage = _optional(parser, _DLL_STORAGES)

    def apply(self, value: Global) -> None:
        value.linkage = self.linkage or "external"
        value.visibility = self.visibility
        value.dll_storage = self.dll_storage
        value.dso_local = self.dso_local or value.is_implicitly_dso_local


def _take_name(parser: Parser) -> str:
    """The name of a new global. One whose name is empty takes the next number."""
    name = parser.word
    if not name:
        number = parser.number if parser.number >= 0 else parser.next_global_number
        if number < parser.next_global_number:
            raise parser.error(f"global expected to be numbered '@{parser.next_global_number}' or greater")
        parser.next_global_number = number + 1
        name = f"\0{number}"
    if name in parser.globals:
        raise parser.error(f"redefinition of global '{parser.spelling()}'")
    parser.advance()
    return name


def _add(parser: Parser, value: Global, linking: _Linking, start: int) -> Unfinished:
    linking.apply(value)
    parser.globals[value.name] = value
    parser.module.add(value)
    parser.note(value, start)
    return Unfinished(value)


def _read_role(parser: Parser, unfinished: Unfinished, role: str, type: Type) -> None:
    start = parser.start
    parser.skimmed_a_global = False
    constant = read_constant(parser, type)
    if parser.skimmed_a_global:
        unfinished.constants.append((role, type, start))
    else:
        unfinished.value.set_role(role, constant)


def read_variable_or_alias(parser: Parser) -> Unfinished:
    start = parser.start
    name = _take_name(parser)
    parser.expect(token.EQUALS)
    linking = _Linking(parser)
    thread_local = _read_thread_local(parser)
    unnamed_addr = _optional(parser, _UNNAMED_ADDRESSES)
    if parser.at_word("alias") or parser.at_word("ifunc"):
        unfinished = _read_alias(parser, name, linking, start)
    else:
        unfinished = _read_variable(parser, name, linking, start)
    value = unfinished.value
    value.thread_local = thread_local
    value.unnamed_addr = unnamed_addr
    while parser.accept(token.COMMA):
        if parser.kind == token.METADATA_NAME:
            value.metadata.append(_read_attachment(parser))
        elif not _read_placement(parser, value):
            _read_extra(parser, value)
    if isinstance(value, GlobalVariable):
        unfinished.attributes = read_attributes(parser, FUNCTION, unfinished.groups)
    return unfinished


def _read_thread_local(parser: Parser) -> str:
    if not parser.accept_word("thread_local"):
        return ""
    if not parser.accept(token.OPEN_PARENTHESIS):
        return "thread_local"
    model = _optional(parser, _THREAD_MODELS)
    if not model:
        raise parser.error("expected localdynamic, initialexec or localexec")
    parser.expect(token.CLOSE_PARENTHESIS)
    return f"thread_local({model})"


def _read_variable(parser: Parser, name: str, linking: _Linking, start: int) -> Unfinished:
    space = read_address_space(parser, 0)
    externally_initialized = parser.accept_word("externally_initialized")
    is_constant = parser.accept_word("constant")
    if not is_constant and not parser.accept_word("global"):
        raise parser.error("expected 'global' or 'constant'")
    position = parser.start
    type = read_type(parser)
    if not is_storable(type) or type is X86_AMX:
        raise parser.error("invalid type for global variable", position)
    variable = GlobalVariable(parser.module, name, type, space)
    variable.is_constant = is_constant
    variable.externally_initialized = externally_initialized
    unfinished = _add(parser, variable, linking, start)
    if linking.linkage != "external" and linking.linkage != "extern_weak":
        _read_role(parser, unfinished, "initializer", type)
    return unfinished


def _read_alias(parser: Parser, name: str, linking: _Linking, start: int) -> Unfinished:
    is_ifunc = parser.take_word("alias") == "ifunc"
    value_type = read_type(parser)
    parser.expect(token.COMMA)
    untyped = parser.kind == token.WORD and parser.word in _UNTYPED_ALIASEES
    type = PTR if untyped else read_type(parser)
    position = parser.start
    aliasee: Constant = read_expression(parser, type) if untyped else read_constant(parser, type)
    if not aliasee.type.is_pointer:
        raise parser.error("an alias or ifunc must have pointer type", position)
    alias = GlobalAlias(parser.module, name, value_type, address_space_of(aliasee.type), is_ifunc)
    unfinished = _add(parser, alias, linking, start)
    unfinished.constants.append(("aliasee", aliasee.type, position))
    return unfinished


def _read_attachment(parser: Parser) -> tuple[str, MetadataNode]:
    name = parser.word
    parser.advance()
    return name, read_node(parser)


def _read_placement(parser: Parser, value: Global) -> bool:
    """Read a section, a partition, an alignment or a comdat, if one comes next."""
    start = parser.start
    if parser.accept_word("align"):
        value.alignment = read_alignment(parser)
    elif parser.accept_word("section"):
        value.section = parser.take_string()
    elif parser.accept_word("partition"):
        value.partition = parser.take_string()
    elif parser.accept_word("comdat"):
        name = value.name
        if parser.accept(token.OPEN_PARENTHESIS):
            if parser.kind != token.COMDAT_NAME:
                raise parser.error("expected comdat variable")
            name = parser.word
            parser.advance()
            parser.expect(token.CLOSE_PARENTHESIS)
        elif name.startswith("\0"):
            raise parser.error("comdat cannot be unnamed", start)
        value.comdat = parser.module.comdats.get(name)
        if value.comdat is None:
            comdat = value.comdat = parser.module.comdats[name] = Comdat(name)
            parser.undefined[comdat] = start
    else:
        return False
    return True


def _read_extra(parser: Parser, value: Global) -> None:
    if not isinstance(value, GlobalVariable):
        raise parser.error("unknown alias or ifunc property")
    if parser.accept_word("code_model"):
        value.extras.append("code_model " + quote(parser.take_string()))
    elif parser.word in _SANITIZERS:
        value.extras.append(parser.take_word("a property"))
    else:
        raise parser.error("unknown global variable property")


def read_comdat(parser: Parser) -> None:
    comdat = parser.module.comdats.get(parser.word)
    if comdat is None:
        comdat = parser.module.comdats[parser.word] = Comdat(parser.word)
    elif parser.undefined.pop(comdat, -1) < 0:
        raise parser.error(f"redefinition of comdat '{parser.spelling()}'")
    parser.advance()
    parser.expect(token.EQUALS)
    parser.expect_word("comdat")
    comdat.selection = _optional(parser, _SELECTIONS)
    if not comdat.selection:
        raise parser.error("unknown selection kind")


def read_function_head(parser: Parser) -> Unfinished:
    """A `declare`, or a `define` whose body is stepped over."""
    start = parser.start
    defines = parser.take_word("define") == "define"
    attachments: list[tuple[str, MetadataNode]] = []
    while not defines and parser.kind == token.METADATA_NAME:
        attachments.append(_read_attachment(parser))
    linking = _Linking(parser)
    convention = read_convention(parser)
    result_attributes = read_attribute_set(parser, RESULT)
    position = parser.start
    result = read_result_type(parser)
    check_result_type(parser, result, position)
    if parser.kind != token.GLOBAL:
        raise parser.error("expected function name")
    name = _take_name(parser)
    types: list[Type] = []
    attributes: list[AttributeSet] = []
    parameters: list[tuple[str, int, int]] = []
    variadic = _read_parameters(parser, types, attributes, parameters)
    unnamed_addr = _optional(parser, _UNNAMED_ADDRESSES)
    space = read_address_space(parser, parser.module.layout.program_address_space)
    function = Function(parser.module, name, function_type(result, types, variadic), space)
    function.convention = convention
    function.unnamed_addr = unnamed_addr
    function.attributes = AttributeList(EMPTY_SET, result_attributes, attributes)
    function.metadata = attachments
    unfinished = _add(parser, function, linking, start)
    unfinished.attributes = read_attributes(parser, FUNCTION, unfinished.groups)
    _read_function_properties(parser, function, unfinished)
    if defines:
        while parser.kind == token.METADATA_NAME:
            function.metadata.append(_read_attachment(parser))
        if parser.kind != token.OPEN_BRACE:
            raise parser.error("expected '{' in function body")
        unfinished.parameters = parameters
        unfinished.body = parser.start
        parser.skip_braces()
    return unfinished


def _read_parameters(
    parser: Parser, types: list[Type], attributes: list[AttributeSet], names: list[tuple[str, int, int]]
) -> bool:
    """Fill the lists, and say whether the function is variadic."""
    parser.expect(token.OPEN_PARENTHESIS)
    more = not parser.accept(token.CLOSE_PARENTHESIS)
    while more:
        if parser.accept(token.ELLIPSIS):
            parser.expect(token.CLOSE_PARENTHESIS)
            return True
        types.append(read_parameter_type(parser))
        attributes.append(read_attribute_set(parser, PARAMETER))
        start: int = parser.start
        names.append((parser.word, parser.number, start) if parser.kind == token.LOCAL else ("", -1, start))
        parser.accept(token.LOCAL)
        more = parser.continues(token.CLOSE_PARENTHESIS)
    return False


def _read_function_properties(parser: Parser, function: Function, unfinished: Unfinished) -> None:
    while _read_placement(parser, function):
        pass
    if parser.accept_word("gc"):
        function.garbage_collector = parser.take_string()
    for role in ("prefix", "prologue", "personality"):
        if parser.accept_word(role):
            _read_role(parser, unfinished, role, read_type(parser))


def finish_head(parser: Parser, unfinished: Unfinished) -> None:
    """Give a global the attributes of its groups, and the constants that were skimmed."""
    value = unfinished.value
    if unfinished.attributes or unfinished.groups:
        attributes = function_set(parser, unfinished.attributes, unfinished.groups)
        if isinstance(value, GlobalVariable):
            value.attributes = attributes
        elif isinstance(value, Function):
            if attributes.has("align"):
                value.alignment = attributes.number("align")
                attributes = attributes.without(["align"])
            value.attributes = value.attributes.with_function(attributes)
    for role, type, position in unfinished.constants:
        parser.seek(position)
        value.set_role(role, read_constant(parser, type))
