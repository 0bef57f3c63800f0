"""How values and metadata are spelled as operands."""

from __future__ import annotations

from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.attributes import AttributeSet
from midend.ir.constants import (
    BlockAddress,
    Composite,
    ConstantBytes,
    ConstantExpression,
    ConstantFloat,
    ConstantInt,
)
from midend.ir.flags import flag_names
from midend.ir.function import Function
from midend.ir.globals import Global
from midend.ir.history import suffixed_names
from midend.ir.metadata import Metadata, MetadataNode, MetadataString, MetadataValue, ValueMetadata
from midend.ir.spelling import quote, quote_bytes, spell_name
from midend.ir.types import VOID, ArrayType, StructType
from midend.ir.value import InlineAsm, Value
from midend.support.integers import to_decimal
from midend.text.floats import spell_float
from midend.text.tuples import TupleTable

_NUMBERED: Final[list[str]] = []
_DECIMALS: Final[list[str]] = []
_KEPT_DECIMALS: Final = 1 << 17


def _decimal(number: int) -> str:
    """Lines and columns repeat, so each is spelled once."""
    if number >= _KEPT_DECIMALS:
        return str(number)
    if number >= len(_DECIMALS):
        _DECIMALS.extend([""] * (number + 1024 - len(_DECIMALS)))
    if not _DECIMALS[number]:
        _DECIMALS[number] = str(number)
    return _DECIMALS[number]


def _is_plain_location(node: MetadataNode) -> bool:
    """Such a node means the same under two numbers, so no table need hold it."""
    return not node.distinct and node.kind == "DILocation"


class ModuleNames:
    """The spelling of constants, and the numbers of metadata nodes and attribute groups, given on first use."""

    def __init__(self) -> None:
        self.constants: dict[Value, str] = {}
        # The nodes in the order of their numbers, and those numbers as they are spelled.
        self.nodes: list[MetadataNode] = []
        self._node_names: list[str] = []
        self._numbers: dict[MetadataNode, int] = {}
        self._tuples = TupleTable()
        self.groups: dict[AttributeSet, str] = {}
        # The names in functions whose blocks have their address taken.
        self._addressed: dict[Function, Names] = {}

    def group(self, attributes: AttributeSet) -> str:
        found = self.groups.get(attributes)
        if found is None:
            found = self.groups[attributes] = f"#{len(self.groups)}"
        return found

    def node(self, node: MetadataNode) -> str:
        if self._is_listed(node):
            return self._node_names[node.number]
        if node.kind == "DIExpression":
            return self._body(node)
        # Passes make equal tuples afresh, and these share a number.
        node = self._tuples.first_equal(node)
        pending: list[MetadataNode] | None = None
        top = node
        while True:
            if not self._is_listed(top):
                self._list(top)
                index = len(top.operands)
                while index:
                    index -= 1
                    operand = top.operands[index]
                    if isinstance(operand, MetadataNode) and not self._is_listed(operand):
                        if operand.kind != "DIExpression":
                            pending = pending or []
                            pending.append(operand)
            if not pending:
                return self._node_names[node.number]
            top = self._tuples.first_equal(pending.pop())

    def _is_listed(self, node: MetadataNode) -> bool:
        """Whether it has a number. If so, that is `node.number`, which another printer may have overwritten."""
        if node.number < len(self.nodes) and self.nodes[node.number] is node:
            return True
        number = None if _is_plain_location(node) else self._numbers.get(node)
        if number is not None:
            node.number = number
        return number is not None

    def _list(self, node: MetadataNode) -> None:
        node.number = len(self.nodes)
        self._node_names.append(f"!{node.number}")
        self.nodes.append(node)
        if not _is_plain_location(node):
            self._numbers[node] = node.number

    def take_as_defined(self, nodes: list[MetadataNode]) -> None:
        """Give these the first numbers, and none to what they refer to."""
        for node in nodes:
            self._list(node)
            self._tuples.first_equal(node)

    def node_definitions(self, first: int = 0) -> list[str]:
        """A line for each node that has been given a number."""
        lines: list[str] = []
        for number in range(first, len(self.nodes)):
            node = self.nodes[number]
            name = self._node_names[number]
            equals = " = distinct " if node.distinct else " = "
            if node.kind != "DILocation":
                lines.append(f"{name}{equals}{self._body(node)}")
                continue
            operands = node.operands
            column = ", column: " if node.column else ""
            site = ", inlinedAt: " if len(operands) > 1 else ""
            lines.append(
                f"{name}{equals}!DILocation(line: {_decimal(node.line)}{column}{column and _decimal(node.column)}"
                f", scope: {self.metadata(operands[0])}{site}{site and self.metadata(operands[1])}"
                f"{node.pieces[0] if node.pieces else ''})"
            )
        return lines

    def metadata(self, metadata: Metadata | None) -> str:
        if isinstance(metadata, MetadataNode):
            return self.node(metadata)
        if isinstance(metadata, ValueMetadata):
            return self.typed(metadata.value)
        return "!" + quote(metadata.text) if isinstance(metadata, MetadataString) else "null"

    def filler(self, filler: Metadata | AttributeSet) -> str:
        """What goes in a hole of a `PrintedBody`."""
        if isinstance(filler, AttributeSet):
            return self.group(filler)
        return self.constant(filler.value) if isinstance(filler, ValueMetadata) else self.metadata(filler)

    def _body(self, node: MetadataNode) -> str:
        pieces = node.pieces
        if pieces is None:
            return "!{" + ", ".join([self.metadata(operand) for operand in node.operands]) + "}"
        if len(pieces) == 1:
            return f"!{node.kind}({pieces[0]})"
        parts = ["!", node.kind, "(", pieces[0]]
        for index in range(len(node.operands)):
            parts.append(self.metadata(node.operands[index]))
            parts.append(pieces[index + 1])
        parts.append(")")
        return "".join(parts)

    def typed(self, value: Value) -> str:
        return f"{value.type.text} {self.constant(value)}"

    def constant(self, value: Value) -> str:
        known = self.constants
        found = known.get(value)
        if found is not None:
            return found
        # Folding can nest constants to any depth, so members are spelled from a worklist.
        pending = [value]
        while pending:
            top = pending[-1]
            before = len(pending)
            if isinstance(top, Composite) and top not in known:
                for operand in top.operands:
                    if isinstance(operand, Composite) and operand not in known:
                        pending.append(operand)
            if len(pending) == before:
                pending.pop()
                if top not in known:
                    known[top] = self._spell(top)
        return known[value]

    def _spell(self, value: Value) -> str:
        if isinstance(value, ConstantInt):
            return value.label() if value.type.width <= 4096 else to_decimal(value.signed)
        if isinstance(value, Global):
            return (
                self._unnamed_global(value) if value.name.startswith("\0") else "@" + spell_name(value.name)
            )
        if isinstance(value, ConstantFloat):
            return spell_float(value.bits, value.type)
        if isinstance(value, ConstantBytes):
            return "c" + quote_bytes(value.data)
        if isinstance(value, ConstantExpression):
            return self._expression(value)
        if isinstance(value, Composite):
            return self._aggregate(value)
        if isinstance(value, BlockAddress):
            function = value.block.function
            if function not in self._addressed:
                self._addressed[function] = Names(function, self)
            return f"blockaddress({self.constant(function)}, {self._addressed[function].of(value.block)})"
        if isinstance(value, InlineAsm):
            return " ".join(["asm", *value.keywords, f"{quote(value.text)}, {quote(value.constraints)}"])
        if value.row.is_constant:
            return value.label()
        return "%" + spell_name(value.name) if value.name else "<badref>"

    def _unnamed_global(self, value: Global) -> str:
        unnamed = [each for each in value.module.globals() if each.name.startswith("\0")]
        for number, each in enumerate(unnamed):
            self.constants[each] = f"@{number}"
        return self.constants.get(value, value.label())

    def _aggregate(self, value: Composite) -> str:
        members = ", ".join([self.typed(member) for member in value.operands])
        type = value.type
        if value.opcode == op.SPLAT:
            return f"splat ({members})"
        if isinstance(type, StructType):
            return f"<{{ {members} }}>" if type.packed else f"{{ {members} }}"
        return f"[{members}]" if isinstance(type, ArrayType) else f"<{members}>"

    def _expression(self, value: ConstantExpression) -> str:
        words = [op.NAMES[value.operation], *flag_names(value.flags)]
        if value.operation == op.DSO_LOCAL_EQUIVALENT or value.operation == op.NO_CFI:
            return f"{words[0]} {self.constant(value.operands[0])}"
        operands = [self.typed(operand) for operand in value.operands]
        if value.inrange:
            words.append(f"inrange({value.inrange})")
        if value.source_type is not None:
            operands.insert(0, value.source_type.text)
        if op.is_cast(value.operation):
            operands[0] += " to " + value.type.text
        return f"{' '.join(words)} ({', '.join(operands)})"


@final
class Names:
    """The spelling of each value of a function as it is now: `%x`, `%x1` for a second `x`, or `%7`."""

    def __init__(self, function: Function | None, module: ModuleNames | None = None) -> None:
        self.module = ModuleNames() if module is None else module
        self._locals: dict[Value, str] = {}
        self._taken: set[str] = set()
        self._namesakes: list[Value] = []
        self._unnamed = 0
        if function is not None:
            self._name_all(function)

    def _name_all(self, function: Function) -> None:
        for argument in function.arguments:
            self._name(argument)
        block = function.first
        while block is not None:
            self._name(block)
            instruction = block.first
            while instruction is not None:
                if instruction.type is not VOID:
                    self._name(instruction)
                instruction = instruction.next
            block = block.next
        for value, name in zip(self._namesakes, suffixed_names(self._namesakes, self._taken)):
            self._locals[value] = "%" + spell_name(name)

    def _name(self, value: Value) -> None:
        name = value.name
        if not name:
            if self._unnamed == len(_NUMBERED):
                _NUMBERED.append(f"%{self._unnamed}")
            self._locals[value] = _NUMBERED[self._unnamed]
            self._unnamed += 1
        elif name in self._taken:
            self._namesakes.append(value)
        else:
            self._taken.add(name)
            self._locals[value] = "%" + spell_name(name)

    def of(self, value: Value) -> str:
        """The value as an operand, without its type. It may be a block, a global or a constant."""
        if not value.row.is_constant:
            found = self._locals.get(value)
            if found is not None:
                return found
            if isinstance(value, MetadataValue):
                return self.metadata(value.metadata)
        return self.module.constant(value)

    def typed(self, value: Value) -> str:
        return f"{value.type.text} {self.of(value)}"

    def metadata(self, metadata: Metadata | None) -> str:
        """Metadata where it may hold local values."""
        if isinstance(metadata, ValueMetadata):
            return self.typed(metadata.value)
        if isinstance(metadata, MetadataNode) and metadata.kind == "DIArgList":
            return "!DIArgList(" + ", ".join([self.metadata(each) for each in metadata.operands]) + ")"
        return self.module.metadata(metadata)
