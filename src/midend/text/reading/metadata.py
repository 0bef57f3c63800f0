"""Reading metadata.

Debug nodes are most of a `-g` module and passes look at few of them, so their fields are checked but stay text.
Tuples with equal operands become one node, as in LLVM: alias analysis compares them by identity.
"""

from __future__ import annotations

from midend.ir.constants import Constant, scalar_int
from midend.ir.metadata import Metadata, MetadataNode, MetadataString, ValueMetadata
from midend.ir.spelling import quote_bytes
from midend.ir.types import I64, METADATA
from midend.ir.value import Placeholder
from midend.text.reading import debug_schema as schemas
from midend.text.reading import lexer as token
from midend.text.reading.debug_schema import Field, Schema, find_schema
from midend.text.reading.lexer import Lexer
from midend.text.reading.locations import read_usual_location, settle_location
from midend.text.reading.parser import Parser
from midend.text.reading.types import read_type
from midend.text.reading.values import read_constant, read_typed_constant, read_value


def read_node_definition(parser: Parser) -> None:
    """`!N = ...`."""
    start = parser.start
    place = parser.node_place(parser.number)
    node = parser.nodes[place]
    if node is None:
        node = parser.nodes[place] = MetadataNode([])
    elif parser.undefined.pop(node, -1) < 0:
        raise parser.error("metadata id is already used")
    parser.note(node, start)
    parser.advance()
    parser.expect(token.EQUALS)
    node.distinct = parser.accept_word("distinct")
    if parser.kind == token.METADATA_NAME:
        _read_specialized(parser, node)
        return
    if parser.kind != token.EXCLAMATION:
        raise parser.error("expected '!' and a metadata node")
    parser.advance()
    _read_tuple(parser, node)
    if node in node.operands:
        node.distinct = True
    if not node.distinct:
        parser.new_tuples.append(node)


def read_named_metadata(parser: Parser) -> None:
    nodes = parser.module.named_metadata.setdefault(parser.word, [])
    parser.advance()
    parser.expect(token.EQUALS)
    parser.expect(token.EXCLAMATION)
    parser.expect(token.OPEN_BRACE)
    more = not parser.accept(token.CLOSE_BRACE)
    while more:
        nodes.append(read_node(parser))
        more = parser.continues(token.CLOSE_BRACE)


def read_node(parser: Parser) -> MetadataNode:
    """A node, by its number or written in place."""
    if parser.kind == token.METADATA_NUMBER:
        node = parser.numbered_node(parser.number, parser.end)
        parser.advance()
        return node
    if parser.kind == token.METADATA_NAME and parser.word == "DIExpression":
        start = parser.start
        items = _read_expression_items(parser)
        expression = parser.expressions.get(items)
        if expression is None:
            expression = parser.expressions[items] = MetadataNode([], False, "DIExpression", [items])
            parser.note(expression, start)
        return expression
    node = MetadataNode([])
    parser.note(node, parser.start)
    parser.enter()
    if parser.kind == token.METADATA_NAME:
        _read_specialized(parser, node)
    elif parser.accept(token.EXCLAMATION):
        _read_tuple(parser, node)
        node = _unique_tuple(parser, node)
    else:
        raise parser.error("expected a metadata node")
    parser.leave()
    if parser.skimming:
        parser.inline_nodes.append(node)
    return node


def _unique_tuple(parser: Parser, node: MetadataNode) -> MetadataNode:
    if parser.skimming:
        parser.new_tuples.append(node)
        return node
    return parser.tuples.first_equal(node)


def read_metadata(parser: Parser, may_be_local: bool = False) -> Metadata:
    if parser.kind == token.METADATA_NUMBER:
        return read_node(parser)
    if parser.kind == token.METADATA_NAME:
        return (
            _read_argument_list(parser) if may_be_local and parser.word == "DIArgList" else read_node(parser)
        )
    if parser.kind != token.EXCLAMATION:
        return _read_wrapped_value(parser, may_be_local)
    start = parser.start
    parser.advance()
    if parser.kind != token.STRING:
        parser.seek(start)
        return read_node(parser)
    text = parser.take_string()
    string = parser.strings.get(text)
    if string is None:
        string = parser.strings[text] = MetadataString(text)
    return string


def _read_wrapped_value(parser: Parser, may_be_local: bool) -> ValueMetadata:
    start = parser.start
    type = read_type(parser)
    if type is METADATA:
        raise parser.error("metadata cannot hold a value of type 'metadata'", start)
    if may_be_local and parser.kind == token.LOCAL:
        return ValueMetadata(read_value(parser, type))
    parser.skimmed_a_global = False
    constant = read_constant(parser, type)
    if parser.skimmed_a_global:
        wrapped = ValueMetadata(Placeholder(type))
        parser.skimmed_metadata[wrapped] = start
        return wrapped
    return _wrap(parser, constant) if may_be_local else _wrap(parser, constant).pinned()


def _wrap(parser: Parser, constant: Constant) -> ValueMetadata:
    wrapped = parser.wrapped_constants.get(constant)
    if wrapped is None:
        wrapped = parser.wrapped_constants[constant] = ValueMetadata(constant)
    return wrapped


def _read_argument_list(parser: Parser) -> MetadataNode:
    parser.advance()
    parser.expect(token.OPEN_PARENTHESIS)
    operands: list[Metadata | None] = []
    more = not parser.accept(token.CLOSE_PARENTHESIS)
    while more:
        operands.append(_read_wrapped_value(parser, True))
        more = parser.continues(token.CLOSE_PARENTHESIS)
    return MetadataNode(operands, False, "DIArgList")


def _read_tuple(parser: Parser, node: MetadataNode) -> None:
    parser.expect(token.OPEN_BRACE)
    more = not parser.accept(token.CLOSE_BRACE)
    while more:
        node.operands.append(None if parser.accept_word("null") else read_metadata(parser))
        more = parser.continues(token.CLOSE_BRACE)


def _read_specialized(parser: Parser, node: MetadataNode) -> None:
    start = parser.start
    if parser.word == "DILocation" and read_usual_location(parser, node):
        return
    if parser.word == "DIExpression":
        node.kind = "DIExpression"
        node.pieces = [_read_expression_items(parser)]
        return
    schema = find_schema(parser.word)
    if schema is None:
        raise parser.error(f"'!{parser.word}' is not a kind of metadata node that may stand here")
    node.kind = schema.kind
    parser.advance()
    parser.expect(token.OPEN_PARENTHESIS)
    _read_fields(parser, node, schema)
    if schema.kind == "DILocation":
        settle_location(parser, node)
    elif not node.distinct and _must_be_distinct(node):
        raise parser.error(f"missing 'distinct', required for this !{schema.kind}", start)
    if schema.kind == "DICompileUnit" and not (
        node.text_field("language") or node.text_field("sourceLanguageName")
    ):
        raise parser.error("missing required field 'language'", start)


def _must_be_distinct(node: MetadataNode) -> bool:
    if node.kind != "DISubprogram":
        return node.kind == "DICompileUnit" or node.kind == "DIAssignID"
    for piece in node.pieces or []:
        if "Definition" in piece:
            return (
                "DISPFlagDefinition" in node.text_field("spFlags")
                or node.text_field("isDefinition") == "true"
            )
    return False


def _read_expression_items(parser: Parser) -> str:
    parser.advance()
    parser.expect(token.OPEN_PARENTHESIS)
    items: list[str] = []
    more = not parser.accept(token.CLOSE_PARENTHESIS)
    while more:
        if parser.kind == token.WORD and parser.word.startswith(("DW_OP_", "DW_ATE_")):
            items.append(parser.take_word("a DWARF operation"))
        else:
            items.append(str(parser.take_unsigned(64)))
        more = parser.continues(token.CLOSE_PARENTHESIS)
    return ", ".join(items)


def _read_fields(parser: Parser, node: MetadataNode, schema: Schema) -> None:
    """Check the fields, and cut their text into pieces around the metadata that they refer to."""
    pieces: list[str] = []
    cut: int = parser.start
    seen = 0
    more = parser.kind != token.CLOSE_PARENTHESIS
    while more:
        if parser.kind != token.LABEL or parser.data[parser.start] == ord('"'):
            raise parser.error("expected field label here")
        field = schema.fields.get(parser.word)
        if field is None:
            raise parser.error(f"invalid field '{parser.word}' for LLVM 22's !{schema.kind}")
        if seen & field.bit:
            raise parser.error(f"field '{field.name}' cannot be specified more than once")
        seen |= field.bit
        parser.advance()
        listed = field.form == schemas.ANY and parser.accept(token.OPEN_BRACE)
        inner = not (listed and parser.accept(token.CLOSE_BRACE))
        while inner:
            if not _skip_plain_value(parser, field):
                piece = _piece(parser, cut, parser.start)
                pieces.append(piece if listed or piece.endswith(": ") else piece.rstrip() + " ")
                position: int = parser.start
                operand = read_metadata(parser)
                node.operands.append(operand)
                if field.is_checked and (field.is_tuple or not field.admits(operand)):
                    parser.doubtful_fields.append((field, node, operand, position))
                cut = parser.previous_end
            inner = listed and parser.continues(token.CLOSE_BRACE)
        more = parser.accept(token.COMMA)
    if schema.required & ~seen and parser.kind == token.CLOSE_PARENTHESIS:
        missing = [name for name, each in schema.fields.items() if each.bit & schema.required & ~seen]
        raise parser.error(f"missing required field '{missing[0]}'")
    pieces.append(_piece(parser, cut, parser.start))
    parser.expect(token.CLOSE_PARENTHESIS)
    node.pieces = pieces
    if seen & schema.tied_to_tags:
        _check_tag(parser, node, [each for each in schema.fields.values() if each.tags and each.bit & seen])


def _check_tag(parser: Parser, node: MetadataNode, fields: list[Field]) -> None:
    tag = node.text_field("tag")
    for field in fields:
        if tag.startswith("DW_TAG_") and tag not in field.tags:
            parser.node_faults[node] = (
                parser.previous_end - 1,
                f"a {tag} cannot have the field '{field.name}'",
            )


def check_references(parser: Parser) -> None:
    """Once every node is defined: note those with a field that refers to the wrong kind of node."""
    for field, node, operand, position in parser.doubtful_fields:
        if not field.admits(operand):
            message = f"the field '{field.name}' of this !{node.kind} refers to the wrong kind of metadata"
            parser.node_faults[node] = (position, message)


def _skip_plain_value(parser: Parser, field: Field) -> bool:
    """Check and step over a field's value, unless it is metadata."""
    kind = parser.kind
    form = field.form
    if kind == token.METADATA_NUMBER and field.takes_metadata:
        return False
    if form == schemas.NAMED:
        _skip_named_constants(parser, field)
    elif form == schemas.NUMBER and parser.at_integer():
        _skip_number(parser, field)
    elif kind == token.STRING and form == schemas.STRING:
        parser.advance()
    elif form == schemas.BOOLEAN and (parser.at_word("true") or parser.at_word("false")):
        parser.advance()
    elif not field.takes_metadata:
        raise parser.error(f"invalid value for the field '{field.name}'")
    elif form == schemas.NOT_NULL and parser.at_word("null"):
        raise parser.error(f"'{field.name}' cannot be null")
    elif parser.at_word("null") or (form == schemas.ANY and (kind == token.WORD or kind == token.INTEGER)):
        parser.advance()
    else:
        return False
    return True


def _skip_number(parser: Parser, field: Field) -> None:
    start = parser.start
    if not field.lowest <= parser.take_integer() <= field.highest:
        raise parser.error(f"value for '{field.name}' must be from {field.lowest} to {field.highest}", start)


def _skip_named_constants(parser: Parser, field: Field) -> None:
    while True:
        if parser.kind == token.INTEGER:
            _skip_number(parser, field)
        elif parser.kind == token.WORD and parser.word.startswith(field.prefix):
            parser.advance()
        else:
            raise parser.error(f"expected a number or a {field.prefix} name for the field '{field.name}'")
        if not parser.accept(token.BAR):
            return


def _piece(parser: Parser, start: int, end: int) -> str:
    """A stretch of the text, rid of line breaks, comments and bytes outside ASCII."""
    text = parser.text[start:end]
    if text.isascii() and "\n" not in text and ("*" not in text or "/*" not in text):
        if not parser.has_returns or "\r" not in text:
            return text
    lexer = Lexer(parser.data[start:end], parser.filename)
    lexer.advance()
    words: list[str] = []
    while lexer.kind != token.END:
        if lexer.kind == token.STRING:
            words.append(quote_bytes(lexer.take_bytes()))
        else:
            spaced = lexer.kind == token.COMMA or lexer.kind == token.LABEL
            words.append(lexer.text[lexer.start : lexer.end] + (" " if spaced else ""))
            lexer.advance()
    return "".join(words)


def upgrade_access_tag(parser: Parser, node: MetadataNode) -> MetadataNode:
    """Turn a `!tbaa` tag of the old form, a bare type, into one with a base type and an offset."""
    if not node.operands or (node.node(0) is not None and len(node.operands) >= 3):
        return node
    rest = node.operands[2:] if len(node.operands) == 3 else []
    if rest:
        node = _unique_tuple(parser, MetadataNode(node.operands[:2]))
    return _unique_tuple(parser, MetadataNode([node, node, _wrap(parser, scalar_int(I64, 0)), *rest]))


def settle_metadata(parser: Parser) -> None:
    """Once the top level is read: read the constants that were skimmed, and merge equal tuples."""
    for wrapped, position in parser.skimmed_metadata.items():
        parser.seek(position)
        wrapped.value.replace_all_uses_with(read_typed_constant(parser))
        wrapped.pinned()
    tuples = parser.tuples
    if not [node for node in parser.new_tuples if tuples.first_equal(node) is not node]:
        return
    for holder in [*parser.nodes, *parser.inline_nodes]:
        if holder is not None:
            for index, operand in enumerate(holder.operands):
                if isinstance(operand, MetadataNode):
                    holder.operands[index] = tuples.first_equal(operand)
    parser.nodes = [None if each is None else tuples.first_equal(each) for each in parser.nodes]
    for nodes in parser.module.named_metadata.values():
        nodes[:] = [tuples.first_equal(node) for node in nodes]
    for value in parser.module.globals():
        value.metadata = [(name, tuples.first_equal(node)) for name, node in value.metadata]
