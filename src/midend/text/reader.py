"""Reading a module from its text.

The text is read in two rounds. The first takes the top level and steps over function bodies; the second takes
the bodies, and the constants that mention globals. So every global, type, attribute group and metadata node is
known when it is used, and only local values need placeholders. The result is not verified.
"""

from __future__ import annotations

from midend.ir.constants import forget_unused_constants
from midend.ir.function import Function
from midend.ir.globals import Comdat
from midend.ir.layout import DataLayout
from midend.ir.module import Module
from midend.ir.triples import implied_layout
from midend.ir.types import Type
from midend.support.errors import MidendError
from midend.text.diagnostics import NodeFaults, SourceError
from midend.text.reading import lexer as token
from midend.text.reading.attributes import read_group
from midend.text.reading.bodies import check_defined, read_body, read_use_list_order, skip_permutation
from midend.text.reading.globals import (
    Unfinished,
    finish_head,
    read_comdat,
    read_function_head,
    read_variable_or_alias,
)
from midend.text.reading.metadata import (
    check_references,
    read_named_metadata,
    read_node_definition,
    settle_metadata,
)
from midend.text.reading.parser import Parser
from midend.text.reading.types import find_recursive_struct, read_type_definition
from midend.text.reading.upgrade import upgrade_intrinsics


def parse_module(text: str, filename: str = "<string>") -> Module:
    """The module that the text describes. Raises `SourceError`."""
    return parse_bytes(text.removeprefix("\ufeff").encode("utf-8", "surrogateescape"), filename)


def parse_bytes(
    data: bytes,
    filename: str,
    triple: str = "",
    layout: str = "",
    positions: dict[object, int] | None = None,
    node_faults: NodeFaults | None = None,
) -> Module:
    """Read UTF-8 text. A triple or a data layout overrides the module's own.

    A dictionary of `positions` is filled with where each global, block, instruction and node starts, and one of
    `node_faults` with the debug nodes that the verifier may object to.
    """
    forget_unused_constants()
    parser = Parser(data, filename)
    parser.positions = positions
    parser.fixed_triple = triple
    parser.fixed_layout = layout
    _set_target(parser)
    parser.advance()
    heads = read_declarations(parser)
    for head in heads:
        if head.body >= 0:
            _read_definition(parser, head)
    for scope in parser.scopes.values():
        check_defined(parser, scope)
    _check_defined(parser)
    if node_faults is not None:
        check_references(parser)
        node_faults.update(parser.node_faults)
    try:
        upgrade_intrinsics(parser.module, list(parser.implicit_intrinsics.values()))
    except MidendError as error:
        raise SourceError(f"{filename}: error: {error}") from None
    return parser.module


def read_declarations(parser: Parser) -> list[Unfinished]:
    """The first round, and the constants of the second."""
    heads: list[Unfinished] = []
    while parser.kind != token.END:
        _read_entity(parser, heads)
    _check_top_level(parser)
    parser.skimming = False
    parser.skimmed_a_global = False
    settle_metadata(parser)
    for head in heads:
        finish_head(parser, head)
    return heads


def _read_entity(parser: Parser, heads: list[Unfinished]) -> None:
    kind = parser.kind
    if kind == token.METADATA_NUMBER:
        read_node_definition(parser)
    elif kind == token.GLOBAL:
        heads.append(read_variable_or_alias(parser))
    elif parser.at_word("define") or parser.at_word("declare"):
        heads.append(read_function_head(parser))
    elif kind == token.LOCAL:
        read_type_definition(parser)
    elif kind == token.COMDAT_NAME:
        read_comdat(parser)
    elif kind == token.METADATA_NAME:
        read_named_metadata(parser)
    elif parser.at_word("attributes"):
        read_group(parser)
    elif parser.accept_word("target"):
        _read_target(parser)
    elif parser.accept_word("source_filename"):
        parser.expect(token.EQUALS)
        parser.module.source_filename = parser.take_string()
    elif parser.accept_word("module"):
        parser.expect_word("asm")
        parser.module.assembly += parser.take_string().removesuffix("\n").split("\n")
    else:
        _skip_directive(parser)


def _skip_directive(parser: Parser) -> None:
    """Step over what has no bearing on the module: use-list orders and ThinLTO summaries."""
    if parser.accept_word("uselistorder"):
        read_use_list_order(parser)
    elif parser.accept_word("uselistorder_bb"):
        if not (parser.accept(token.GLOBAL) and parser.accept(token.COMMA) and parser.accept(token.LOCAL)):
            raise parser.error("expected a function and one of its blocks")
        skip_permutation(parser)
    elif parser.accept(token.CARET):
        parser.take_integer()
        parser.expect(token.EQUALS)
        if parser.kind != token.LABEL:
            raise parser.error("expected the kind of a summary entry")
        parser.advance()
        if parser.kind == token.OPEN_PARENTHESIS:
            parser.skip_parentheses()
        else:
            parser.take_integer()
    else:
        raise parser.error("expected top-level entity")


def _read_target(parser: Parser) -> None:
    is_triple = parser.accept_word("triple")
    if not is_triple and not parser.accept_word("datalayout"):
        raise parser.error("expected 'triple' or 'datalayout'")
    parser.expect(token.EQUALS)
    start = parser.start
    text = parser.take_string()
    if is_triple:
        parser.module.triple = text
    else:
        parser.stated_layout = text
    try:
        _set_target(parser)
    except MidendError as error:
        raise parser.error(str(error), start) from None


def _set_target(parser: Parser) -> None:
    module = parser.module
    module.triple = parser.fixed_triple or module.triple
    layout = parser.fixed_layout or parser.stated_layout
    module.layout = DataLayout(layout) if layout else implied_layout(module.triple)


def _check_top_level(parser: Parser) -> None:
    _check_defined(parser)
    recursive = find_recursive_struct(list(parser.type_positions))
    if recursive is not None:
        raise parser.error(f"the type '{recursive}' contains itself", parser.type_positions.get(recursive, 0))


def _check_defined(parser: Parser) -> None:
    for subject, position in parser.undefined.items():
        if isinstance(subject, Comdat):
            raise parser.error(f"use of undefined comdat '${subject.name}'", position)
        what = "type" if isinstance(subject, Type) else "metadata"
        raise parser.error(f"use of undefined {what} '{parser.spelling_at(position)}'")


def _read_definition(parser: Parser, head: Unfinished) -> None:
    function = head.value
    assert isinstance(function, Function)
    scope = parser.scope_of(function)
    for index, (name, number, position) in enumerate(head.parameters):
        parser.define(scope, function.arguments[index], name, number, position)
    parser.seek(head.body)
    read_body(parser, scope)
