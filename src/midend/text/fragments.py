"""One function's body as text, for a forked process to hand to its parent.

Both know the module as it was at the fork. So a fragment defines only what is new: globals, metadata and the body.
A body that is printed for good is not read again. In its place stands the list of what fills its holes.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir.attributes import AttributeSet
from midend.ir.function import Function, PrintedBody
from midend.ir.globals import Global, GlobalVariable
from midend.ir.metadata import Metadata, MetadataNode, MetadataValue
from midend.ir.module import Module
from midend.ir.reachability import remove_unreachable_blocks
from midend.ir.types import Type
from midend.text.printer import group_definitions
from midend.text.printing.globals import function_text, variable_text, write_body
from midend.text.printing.names import ModuleNames, Names
from midend.text.reader import read_declarations
from midend.text.reading import lexer as token
from midend.text.reading.attributes import function_set
from midend.text.reading.bodies import read_body
from midend.text.reading.metadata import read_metadata
from midend.text.reading.parser import Parser

# Function passes take apart and make only these kinds of node. Any other they pass around whole.
_OPEN_KINDS: Final = ("", "DILocation", "DIAssignID")

# The text, with the body before what is new at the top level; the names of the arguments; and the `text` and `used` of
# a printed body.
Fragment = tuple[bytes, list[str], tuple[str, list[int]] | None]


def _known_nodes(function: Function) -> list[MetadataNode]:
    """Those that a pass can reach from the function. Both processes list them alike, from the body at the fork."""
    found: dict[MetadataNode, None] = {}
    for _, node in function.metadata:
        _reach(node, found)
    for instruction in function.instructions:
        _reach(instruction.location, found)
        if instruction.metadata is not None:
            for node in instruction.metadata.values():
                _reach(node, found)
        if instruction.records is not None:
            for record in instruction.records:
                for held in record.operands:
                    _reach(held, found)
        for operand in instruction.operands:
            if isinstance(operand, MetadataValue):
                _reach(operand.metadata, found)
    return list(found)


def _reach(root: Metadata | None, found: dict[MetadataNode, None]) -> None:
    if isinstance(root, MetadataNode) and root not in found:
        pending = [root]
        while pending:
            node = pending.pop()
            # The two kinds are written in place.
            if node not in found and node.kind != "DIExpression" and node.kind != "DIArgList":
                found[node] = None
                if node.kind in _OPEN_KINDS:
                    for operand in node.operands:
                        if isinstance(operand, MetadataNode):
                            pending.append(operand)


@final
class FragmentWriter:
    """Make it before the function is changed."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._known = _known_nodes(function)

    def write(self, added: list[Global], printed: PrintedBody | None) -> Fragment | None:
        """None if the body has come to mention a node that the parent would take for a new one."""
        function = self._function
        module_names = ModuleNames()
        module_names.take_as_defined(self._known)
        body: list[str] = []
        if printed is None:
            write_body(body, function, Names(function, module_names))
        else:
            body = ["{", *[_filler_text(each, module_names) + " " for each in printed.fillers], "}"]
        lines: list[str] = []
        for value in added:
            if isinstance(value, GlobalVariable):
                lines.append(variable_text(value, module_names))
            elif isinstance(value, Function):
                lines.append(function_text(value, module_names))
        for node in module_names.nodes[len(self._known) :]:
            if node.kind not in _OPEN_KINDS:
                return None
        lines += group_definitions(module_names) + module_names.node_definitions(len(self._known))
        text = "\n".join(["".join(body), *lines])
        names = [each.name for each in function.arguments]
        return text.encode("utf-8", "surrogateescape"), names, printed and (printed.text, printed.used)


def _filler_text(filler: Metadata | AttributeSet, names: ModuleNames) -> str:
    return names.group(filler) if isinstance(filler, AttributeSet) else names.metadata(filler)


def _read_fillers(parser: Parser) -> list[Metadata | AttributeSet]:
    fillers: list[Metadata | AttributeSet] = []
    parser.expect(token.OPEN_BRACE)
    while parser.kind != token.CLOSE_BRACE:
        if parser.kind == token.GROUP_NUMBER:
            fillers.append(function_set(parser, [], [parser.number]))
            parser.advance()
        else:
            fillers.append(read_metadata(parser, True))
    return fillers


@final
class FragmentReader:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._types: dict[str, Type] = dict(module.structs)
        self._globals: dict[str, Global] = {}
        unnamed = 0
        for value in module.globals():
            # The printer numbers those that have no name afresh.
            if value.name.startswith("\0"):
                self._globals[f"\0{unnamed}"] = value
                unnamed += 1
            else:
                self._globals[value.name] = value

    def read(self, function: Function, fragment: Fragment) -> None:
        """Replace its body. The new globals are added to the module, and later fragments do not know them."""
        text, argument_names, printed = fragment
        parser = Parser(text, "<worker>", self._module)
        parser.named_types = self._types
        parser.globals = self._globals
        parser.take_as_defined(_known_nodes(function))
        parser.advance()
        parser.skip_braces()
        added = read_declarations(parser)
        parser.seek(0)
        for argument, name in zip(function.arguments, argument_names):
            argument.name = name
        if printed is None:
            function.delete_body()
            scope = parser.scope_of(function)
            for argument in function.arguments:
                parser.define(scope, argument, argument.name, -1, 0)
            read_body(parser, scope)
            remove_unreachable_blocks(function)
        else:
            function.keep_as_text(PrintedBody(printed[0], _read_fillers(parser), printed[1]))
        for head in added:
            del self._globals[head.value.name]
