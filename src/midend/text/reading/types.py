"""Reading types. A typed pointer, `i8*`, reads as `ptr`."""

from __future__ import annotations

import re
from typing import Final

from midend.ir import types
from midend.ir.type_rules import is_first_class, is_storable
from midend.ir.types import ArrayType, StructType, TargetType, Type
from midend.text.limits import LONGEST_ALIASED_TYPE, LONGEST_VECTOR, WIDEST_INTEGER
from midend.text.reading import lexer as token
from midend.text.reading.parser import Parser

_KEYWORDS: Final[dict[str, Type]] = {
    type.text: type
    for type in [
        types.VOID,
        types.LABEL,
        types.METADATA,
        types.TOKEN,
        types.X86_AMX,
        types.PTR,
        types.HALF,
        types.BFLOAT,
        types.FLOAT,
        types.DOUBLE,
        types.X86_FP80,
        types.FP128,
        types.PPC_FP128,
    ]
}


def read_type(parser: Parser) -> Type:
    start = parser.start
    type = read_result_type(parser)
    if type is types.VOID:
        raise parser.error("void type only allowed for function results", start)
    return type


def read_result_type(parser: Parser) -> Type:
    """A type that may be `void`."""
    if parser.kind == token.WORD:
        type = parser.keyword_types.get(parser.word)
        if type is None:
            type = _read_new_keyword(parser)
        else:
            parser.advance()
        if type is types.PTR and parser.kind == token.WORD and parser.word == "addrspace":
            type = types.pointer_type(read_address_space(parser, 0))
        if parser.kind == token.STAR and type.is_pointer:
            raise parser.error("ptr* is invalid - use ptr instead")
    elif parser.kind == token.LOCAL:
        type = _read_named(parser)
    else:
        parser.enter()
        type = _read_bracketed(parser)
        parser.leave()
    kind = parser.kind
    if kind == token.STAR or kind == token.OPEN_PARENTHESIS or parser.at_word("addrspace"):
        return _read_suffixes(parser, type)
    return type


def _read_new_keyword(parser: Parser) -> Type:
    word = parser.word
    if word == "target":
        return _read_target(parser)
    if word in _KEYWORDS:
        type = _KEYWORDS[word]
    elif word == "x86_mmx":
        type = types.vector_type(types.I64, 1)
    elif word[0] == "i" and word[1:].isdigit():
        if len(word) > 10 or not 1 <= int(word[1:]) <= WIDEST_INTEGER:
            raise parser.error(f"an integer type must have 1 to {WIDEST_INTEGER} bits")
        type = types.int_type(int(word[1:]))
    else:
        raise parser.error(f"expected type, found '{word}'")
    parser.keyword_types[word] = type
    parser.advance()
    return type


def _read_named(parser: Parser) -> Type:
    key = parser.key()
    type = parser.named_types.get(key)
    if type is None:
        type = parser.named_types[key] = _new_struct(key)
        parser.undefined[type] = parser.start
    parser.advance()
    return type


def _new_struct(key: str) -> StructType:
    return types.named_struct_type(key.removeprefix("\0"), key.startswith("\0"))


def _read_bracketed(parser: Parser) -> Type:
    if parser.kind == token.OPEN_BRACE:
        return types.struct_type(_read_fields(parser))
    if parser.accept(token.OPEN_BRACKET):
        count = parser.take_unsigned(64)
        parser.expect_word("x")
        start = parser.start
        element = read_type(parser)
        if not is_storable(element) or element is types.X86_AMX:
            raise parser.error("invalid array element type", start)
        parser.expect(token.CLOSE_BRACKET)
        return types.array_type(element, count)
    if not parser.accept(token.LESS):
        raise parser.error("expected type")
    type = (
        types.struct_type(_read_fields(parser), True)
        if parser.kind == token.OPEN_BRACE
        else _read_lanes(parser)
    )
    parser.expect(token.GREATER)
    return type


def _read_lanes(parser: Parser) -> Type:
    scalable = parser.accept_word("vscale")
    if scalable:
        parser.expect_word("x")
    start = parser.start
    count = parser.take_integer()
    if not 1 <= count <= LONGEST_VECTOR:
        raise parser.error(f"a vector must have 1 to {LONGEST_VECTOR} elements", start)
    parser.expect_word("x")
    start = parser.start
    lane = read_type(parser)
    opaque_lane = isinstance(lane, TargetType) and lane.name.startswith(("llvm.test.vectorelement", "spirv."))
    if not (lane.is_int or lane.is_float or lane.is_pointer or opaque_lane):
        raise parser.error("invalid vector element type", start)
    return types.vector_type(lane, count, scalable)


def _read_fields(parser: Parser) -> list[Type]:
    parser.expect(token.OPEN_BRACE)
    fields: list[Type] = []
    more = not parser.accept(token.CLOSE_BRACE)
    while more:
        start = parser.start
        fields.append(read_type(parser))
        if not is_storable(fields[-1]):
            raise parser.error("invalid element type for struct", start)
        more = parser.continues(token.CLOSE_BRACE)
    return fields


def _read_target(parser: Parser) -> Type:
    parser.enter()
    parser.advance()
    parser.expect(token.OPEN_PARENTHESIS)
    name = parser.take_string()
    parameters: list[Type] = []
    integers: list[int] = []
    while parser.continues(token.CLOSE_PARENTHESIS):
        if integers or parser.kind == token.INTEGER:
            integers.append(parser.take_unsigned(32))
        else:
            parameters.append(read_result_type(parser))
    parser.leave()
    return types.target_type(name, parameters, integers)


def _read_suffixes(parser: Parser, type: Type) -> Type:
    while True:
        if parser.kind == token.OPEN_PARENTHESIS:
            parser.enter()
            type = _read_signature(parser, type)
            parser.leave()
        elif parser.kind == token.STAR or parser.at_word("addrspace"):
            if type is types.VOID or type is types.LABEL or type is types.METADATA or type is types.TOKEN:
                raise parser.error(f"pointers to {type} are invalid - use ptr instead")
            type = types.pointer_type(read_address_space(parser, 0))
            parser.expect(token.STAR)
        else:
            return type


def check_result_type(parser: Parser, type: Type, position: int) -> None:
    if isinstance(type, types.FunctionType) or type is types.LABEL or type is types.METADATA:
        raise parser.error("invalid function return type", position)


def read_parameter_type(parser: Parser) -> Type:
    start = parser.start
    type = read_type(parser)
    if not is_first_class(type) or type is types.LABEL:
        raise parser.error("invalid type for function argument", start)
    return type


def _read_signature(parser: Parser, result: Type) -> Type:
    check_result_type(parser, result, parser.start)
    parser.advance()
    parameters: list[Type] = []
    more = not parser.accept(token.CLOSE_PARENTHESIS)
    while more:
        if parser.accept(token.ELLIPSIS):
            parser.expect(token.CLOSE_PARENTHESIS)
            return types.function_type(result, parameters, True)
        parameters.append(read_parameter_type(parser))
        more = parser.continues(token.CLOSE_PARENTHESIS)
    return types.function_type(result, parameters)


def read_address_space(parser: Parser, default: int) -> int:
    """An optional `addrspace(N)`."""
    if not parser.accept_word("addrspace"):
        return default
    parser.expect(token.OPEN_PARENTHESIS)
    if parser.kind == token.STRING:
        layout = parser.module.layout
        spaces = {
            "A": layout.alloca_address_space,
            "G": layout.global_address_space,
            "P": layout.program_address_space,
        }
        for number, name in re.findall(r"-p[ue]*(\d+)\((\w+)\)", "-" + layout.text):
            spaces[name] = int(number)
        start = parser.start
        space = spaces.get(parser.take_string(), -1)
        if space < 0:
            raise parser.error("invalid symbolic address space", start)
    else:
        space = parser.take_unsigned(24)
    parser.expect(token.CLOSE_PARENTHESIS)
    return space


def read_type_definition(parser: Parser) -> None:
    """`%name = type ...`. What is no struct becomes another name for that type."""
    start = parser.start
    key = parser.key()
    known = parser.named_types.get(key)
    if known is not None and parser.undefined.pop(known, -1) < 0:
        raise parser.error("redefinition of type")
    parser.advance()
    parser.expect(token.EQUALS)
    parser.expect_word("type")
    body = parser.start
    packed = parser.accept(token.LESS)
    if parser.kind != token.OPEN_BRACE and (packed or not parser.at_word("opaque")):
        parser.seek(body)
        type = read_type(parser)
        if key in parser.named_types:
            raise parser.error("forward references to non-struct type", start)
        if len(type.text) > LONGEST_ALIASED_TYPE:
            raise parser.error(
                f"this type is longer than {LONGEST_ALIASED_TYPE} characters; make it a struct", start
            )
        parser.named_types[key] = type
        return
    struct = known if isinstance(known, StructType) else _new_struct(key)
    parser.named_types[key] = parser.module.structs[key] = struct
    if not parser.accept_word("opaque"):
        struct.set_body(_read_fields(parser), packed)
        if packed:
            parser.expect(token.GREATER)
    parser.type_positions[struct] = start


def find_recursive_struct(structs: list[Type]) -> Type | None:
    """A struct that contains itself, if there is one."""
    finished: dict[Type, bool] = {}
    pending: list[Type] = list(structs)
    while pending:
        top = pending[-1]
        if top in finished:
            finished[pending.pop()] = True
            continue
        finished[top] = False
        members = top.elements if isinstance(top, StructType) else []
        for member in [top.element] if isinstance(top, ArrayType) else members:
            if member.is_aggregate:
                if member not in finished:
                    pending.append(member)
                elif not finished[member]:
                    return member if isinstance(member, StructType) and member.name is not None else top
    return None
