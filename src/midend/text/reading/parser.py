"""What the reader knows so far: the module, and the tables that give names their meaning."""

from __future__ import annotations

from typing import final

from midend.ir.attributes import Attribute, AttributeSet
from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.globals import Comdat, Global
from midend.ir.metadata import Metadata, MetadataNode, MetadataString, ValueMetadata
from midend.ir.module import Module
from midend.ir.spelling import spell_name
from midend.ir.types import LABEL, Type
from midend.ir.value import Placeholder, Value
from midend.text.diagnostics import NodeFaults
from midend.text.limits import DEEPEST_NESTING
from midend.text.reading import lexer as token
from midend.text.reading.debug_schema import Field
from midend.text.reading.lexer import Lexer
from midend.text.tuples import TupleTable


@final
class Scope:
    """The local names of one function. It exists before the body is read if a `blockaddress` needs it."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.named: dict[str, Value] = {}
        self.numbered: dict[int, Value] = {}
        self.next_number = 0
        # Placeholders and blocks that are used but not yet defined, with where each was first used.
        self.undefined: dict[Value, int] = {}
        self.finished = False


@final
class Parser(Lexer):
    def __init__(self, data: bytes, filename: str, module: Module | None = None) -> None:
        super().__init__(data, filename)
        self.module = Module(filename) if module is None else module
        # What the command line says in place of the module.
        self.fixed_triple = ""
        self.fixed_layout = ""
        self.stated_layout = ""
        self.depth = 0
        self.after_comma = False
        self.keyword_types: dict[str, Type] = {}
        self.named_types: dict[str, Type] = {}
        self.type_positions: dict[Type, int] = {}
        self.globals: dict[str, Global] = {}
        self.next_global_number = 0
        # While the top level is read, globals are unknown. A constant that mentions one is read again later.
        self.skimming = True
        self.skimmed_a_global = False
        self.scope: Scope | None = None
        self.scopes: dict[Function, Scope] = {}
        self.groups: dict[int, list[Attribute]] = {}
        # Attribute sets by their text, for parameters, results and calls.
        self.parameter_sets: dict[str, AttributeSet] = {}
        self.result_sets: dict[str, AttributeSet] = {}
        self.call_sets: dict[str, AttributeSet] = {}
        # Nodes by their numbers. A number that would make the list longer than the text gets a place in it from here.
        self.nodes: list[MetadataNode | None] = []
        self._far_nodes: dict[int, int] = {}
        self._near: int = self.size // 16 + 64
        # Locations share their pieces, and with their neighbours the list that holds their scope.
        self.location_pieces: dict[str, list[str]] = {}
        self.last_scope: list[Metadata | None] = [None]
        self.strings: dict[str, MetadataString] = {}
        self.wrapped_constants: dict[Value, ValueMetadata] = {}
        # Tuples of the top level wait to be merged with their equals until their operands are known.
        self.new_tuples: list[MetadataNode] = []
        self.tuples = TupleTable()
        self.node_faults: NodeFaults = {}
        # Fields to look at again when all nodes are known, each with its node, its operand and its position.
        self.doubtful_fields: list[tuple[Field, MetadataNode, Metadata, int]] = []
        self.expressions: dict[str, MetadataNode] = {}
        self.inline_nodes: list[MetadataNode] = []
        # Constants in metadata that were skimmed, with where each starts.
        self.skimmed_metadata: dict[ValueMetadata, int] = {}
        self.lone_attachments: dict[MetadataNode, dict[str, MetadataNode]] = {}
        # Types, comdats and metadata that are used but not yet defined, with where each was first used.
        self.undefined: dict[Type | Comdat | MetadataNode, int] = {}
        # Declarations for intrinsics that are called without one, by name and signature, the latest last.
        self.implicit_intrinsics: dict[tuple[str, Type], Function] = {}
        self.calls_debug_intrinsics = False
        self.has_debug_records = False
        # Where each instruction, global and node starts. It is kept only to explain a verifier's error.
        self.positions: dict[object, int] | None = None

    def note(self, subject: object, position: int) -> None:
        if self.positions is not None:
            self.positions[subject] = position

    def take_as_defined(self, nodes: list[MetadataNode]) -> None:
        """These have the first numbers, though the text does not define them."""
        self.nodes.extend(nodes)
        self._near += len(nodes)
        for node in nodes:
            self.tuples.first_equal(node)

    def node_place(self, number: int) -> int:
        """The index in `nodes` of the node with this number."""
        near = self._near
        if number >= near:
            number = self._far_nodes.setdefault(number, near + len(self._far_nodes))
        if number >= len(self.nodes):
            self.nodes.extend([None] * (number + 1024 - len(self.nodes)))
        return number

    def numbered_node(self, number: int, end: int) -> MetadataNode:
        """The node that the `!N` which ends here stands for. It is empty until it is defined."""
        place = self.node_place(number)
        node = self.nodes[place]
        if node is None:
            node = self.nodes[place] = MetadataNode([])
            start = end - 1
            while self.data[start] != token.EXCLAMATION:
                start -= 1
            self.undefined[node] = start
        return node

    def enter(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST_NESTING:
            raise self.error(f"types, constants and metadata may be nested at most {DEEPEST_NESTING} deep")

    def leave(self) -> None:
        self.depth -= 1

    def key(self) -> str:
        """The current name, or a NUL and the current number."""
        return self.word or f"\0{self.number}"

    def spelling(self) -> str:
        """The current token as it is written."""
        return self.data[self.start : self.end].decode("utf-8", "replace")

    def spelling_at(self, position: int) -> str:
        self.seek(position)
        return self.spelling()

    def more_operands(self) -> bool:
        """Step over a comma, and say whether what follows it is other than a metadata attachment."""
        if self.kind != token.COMMA:
            return False
        self.advance()
        self.after_comma = self.kind == token.METADATA_NAME
        return not self.after_comma

    def scope_of(self, function: Function) -> Scope:
        scope = self.scopes.get(function)
        if scope is None:
            scope = self.scopes[function] = Scope(function)
            if function.first is not None:
                scope.finished = True
                for block in function.blocks:
                    scope.named[block.name] = block
        return scope

    def take_local(self, scope: Scope, type: Type) -> Value:
        """The value that the current `%name` stands for."""
        name = self.word
        value = scope.named.get(name) if name else scope.numbered.get(self.number)
        if value is None:
            if scope.finished:
                raise self.error(f"{scope.function.label()} has no block named '{self.spelling()}'")
            value = Block(scope.function, name) if type is LABEL else Placeholder(type)
            scope.undefined[value] = self.start
            if name:
                scope.named[name] = value
            else:
                scope.numbered[self.number] = value
        elif value.type is not type:
            raise self.error(f"'{self.spelling()}' defined with type '{value.type}' but expected '{type}'")
        self.advance()
        return value

    def take_block(self, scope: Scope) -> Block:
        if self.kind != token.LOCAL:
            raise self.error("expected a basic block")
        position = self.start
        block = self.take_local(scope, LABEL)
        if not isinstance(block, Block):
            raise self.error("expected a basic block", position)
        return block

    def claim_number(self, scope: Scope, number: int, position: int) -> int:
        """The number of the next unnamed value: the one written, or if that is negative the next free one."""
        if number < 0:
            number = scope.next_number
        elif number < scope.next_number:
            raise self.error(f"value expected to be numbered '%{scope.next_number}' or greater", position)
        scope.next_number = number + 1
        return number

    def define(self, scope: Scope, value: Value, name: str, number: int, position: int) -> None:
        if name:
            value.name = name
            earlier = scope.named.setdefault(name, value)
        else:
            number = self.claim_number(scope, number, position)
            earlier = scope.numbered.setdefault(number, value)
        if earlier is value:
            return
        if earlier not in scope.undefined:
            raise self.error(f"multiple definition of local value named '%{spell_name(name)}'", position)
        use = scope.undefined.pop(earlier)
        if earlier.type is not value.type:
            spelling = self.spelling_at(use)
            raise self.error(f"'{spelling}' defined with type '{value.type}' but expected '{earlier.type}'")
        earlier.replace_all_uses_with(value)
        if name:
            scope.named[name] = value
        else:
            scope.numbered[number] = value
