"""Reading a `!DILocation` that is spelled as LLVM prints it, without making tokens or strings.

Locations are three in four of the nodes of a `-g` module. Any other spelling, and any mistake, is left to the
general reader of debug nodes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from midend.ir.metadata import PLAIN_LOCATION, MetadataNode
from midend.text.reading import lexer as token
from midend.text.reading.lexer import Lexer
from midend.text.reading.parser import Parser

if TYPE_CHECKING:
    from mypy_extensions import i64


def _number_after(parser: Parser, position: i64, lead: bytes) -> i64:
    """If `lead` and digits stand here, put their value in `parser.number` and say where they end; else -1."""
    data = parser.data
    count: i64 = len(lead)
    index: i64 = 0
    while index < count:
        if data[position + index] != lead[index]:
            return -1
        index += 1
    end = parser.scan_digits(position + count)
    return end if 0 < end - position - count < 10 else -1


def read_usual_location(parser: Parser, node: MetadataNode) -> bool:
    """At `!DILocation`: fill in the node and step over it, or else say no and stay."""
    position = _number_after(parser, parser.end, b"(line: ")
    if position < 0:
        return False
    line = parser.number
    position = _number_after(parser, position, b", column: ")
    column = parser.number
    if position < 0 or column >> 16:
        return False
    position = _number_after(parser, position, b", scope: !")
    if position < 0:
        return False
    scope = parser.number
    scope_end = position
    site_end = _number_after(parser, position, b", inlinedAt: !")
    if site_end >= 0:
        position = site_end
    pieces = PLAIN_LOCATION
    if parser.data[position] != token.CLOSE_PARENTHESIS:
        end: i64 = parser.text.find(")", position)
        checked = parser.location_pieces.get(parser.text[position:end])
        if checked is None or end < 0:
            return False
        pieces = checked
        position = end
    scope_node = parser.numbered_node(scope, scope_end)
    if site_end >= 0:
        node.operands = [scope_node, parser.numbered_node(parser.number, site_end)]
    else:
        if parser.last_scope[0] is not scope_node:
            parser.last_scope = [scope_node]
        node.operands = parser.last_scope
    node.kind = "DILocation"
    node.line = line
    node.column = column
    node.pieces = pieces
    parser.seek(position + 1)
    return True


def settle_location(parser: Parser, node: MetadataNode) -> None:
    """Give a location that was read like any other debug node the form that all locations have."""
    fields = node.text_and_operands()
    node.line = _number(fields.pop("line", "0"))
    node.column = _number(fields.pop("column", "0"))
    places = [fields.pop("scope"), fields.pop("inlinedAt", None)]
    node.operands = [each for each in places if each is not None and not isinstance(each, str)]
    rest = "".join([f", {name}: {text}" for name, text in fields.items()])
    node.pieces = parser.location_pieces.setdefault(rest, [rest])


def _number(text: object) -> int:
    lexer = Lexer(str(text).encode(), "")
    lexer.advance()
    return lexer.take_integer()
