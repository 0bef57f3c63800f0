"""The table of all that a packed body mentions: types, constants, attributes, metadata and new globals.

A row is a tag, some plain data, and the numbers of earlier rows. What may close a cycle (the operands of metadata,
a new variable's initializer) comes later, as contents. What has no row raises `IRError`.
"""

from __future__ import annotations

from typing import Final, cast, final

from midend.ir import constants as c
from midend.ir import opcodes as op
from midend.ir import types as t
from midend.ir.attributes import Attribute, AttributeList, AttributeSet, attribute_set
from midend.ir.function import Function
from midend.ir.globals import Global, GlobalVariable
from midend.ir.metadata import (
    DebugRecord,
    Metadata,
    MetadataNode,
    MetadataString,
    MetadataValue,
    ValueMetadata,
)
from midend.ir.packing.heritage import OPEN_KINDS, Heritage, identity
from midend.ir.value import Handle, Value
from midend.support.errors import IRError

Row = tuple[int, list[object], list[int]]
Contents = tuple[int, list[int]]
# A row, with objects for its numbers.
_Parts = tuple[int, list[object], list[object]]

_INHERITED: Final = 0
_NULL: Final = 1
_PLAIN_TYPE: Final = 2
_INT_TYPE: Final = 3
_POINTER_TYPE: Final = 4
_VECTOR_TYPE: Final = 5
_ARRAY_TYPE: Final = 6
_STRUCT_TYPE: Final = 7
_FUNCTION_TYPE: Final = 8
_TARGET_TYPE: Final = 9
_INT: Final = 10
_FLOAT: Final = 11
_SPECIAL: Final = 12
_BYTES: Final = 13
_COMPOSITE: Final = 14
_EXPRESSION: Final = 15
_GLOBAL: Final = 16
_NEW_FUNCTION: Final = 17
_NEW_VARIABLE: Final = 18
_METADATA_VALUE: Final = 19
_ATTRIBUTE: Final = 20
_ATTRIBUTE_SET: Final = 21
_ATTRIBUTE_LIST: Final = 22
_ATTACHMENTS: Final = 23
_STRING: Final = 24
_NODE: Final = 25
_HELD_CONSTANT: Final = 26
_HELD_LOCAL: Final = 27
_RECORD: Final = 28

_ERASED: Final = -1
_PLAIN_TYPES: Final[list[t.Type]] = [
    *(t.VOID, t.LABEL, t.METADATA, t.TOKEN, t.X86_AMX),
    *(t.HALF, t.BFLOAT, t.FLOAT, t.DOUBLE, t.X86_FP80, t.FP128, t.PPC_FP128),
]


@final
class TableWriter:
    """The `mark` of each local value is `first_mark` plus its number. `added` are the new globals."""

    def __init__(self, heritage: Heritage, added: list[Global], first_mark: int) -> None:
        self.rows: list[Row] = []
        self._heritage = heritage
        self._added = added
        self._first_mark = first_mark
        self._numbers: dict[object, int] = {}
        self._unfilled: list[tuple[object, list[object]]] = []

    def number(self, thing: object) -> int:
        found = self._numbers.get(identity(thing))
        return self._add(thing) if found is None else found

    def contents(self) -> list[Contents]:
        """Call this last: it may add rows."""
        contents: list[Contents] = []
        while self._unfilled:
            holder, members = self._unfilled.pop()
            contents.append((self.number(holder), [self.number(member) for member in members]))
        return contents

    def _add(self, thing: object) -> int:
        numbers = self._numbers
        pending = [thing]
        while pending:
            key = identity(pending[-1])
            if key in numbers:
                pending.pop()
                continue
            tag, plain, parts = self._parts(pending[-1])
            missing = [part for part in parts if part not in numbers]
            if missing:
                pending += missing
            else:
                numbers[key] = len(self.rows)
                self.rows.append((tag, plain, [numbers[part] for part in parts]))
        return numbers[identity(thing)]

    def _parts(self, thing: object) -> _Parts:
        inherited = self._heritage.numbers.get(identity(thing))
        if inherited is not None:
            return _INHERITED, [inherited], []
        if isinstance(thing, Value):
            return self._value_parts(thing)
        if isinstance(thing, t.Type):
            return _type_parts(thing)
        if isinstance(thing, Metadata):
            return self._metadata_parts(thing)
        if isinstance(thing, DebugRecord):
            self._unfilled.append((thing, list(thing.operands)))
            return _RECORD, [thing.kind], []
        if isinstance(thing, dict):
            return _ATTACHMENTS, list(thing), list(thing.values())
        if isinstance(thing, AttributeList):
            return _ATTRIBUTE_LIST, [], [thing.function, thing.result, *thing.parameters]
        if isinstance(thing, AttributeSet):
            return _ATTRIBUTE_SET, [], list(thing.attributes)
        if isinstance(thing, Attribute):
            return _ATTRIBUTE, [thing.name, thing.argument], [thing.type]
        assert thing is None
        return _NULL, [], []

    def _value_parts(self, value: Value) -> _Parts:
        if isinstance(value, c.ConstantInt):
            return _INT, [value.value], [value.type]
        if isinstance(value, c.ConstantFloat):
            return _FLOAT, [value.bits], [value.type]
        if value.opcode in (op.ZERO, op.UNDEF, op.POISON):
            return _SPECIAL, [value.opcode], [value.type]
        if isinstance(value, Global):
            return self._new_global_parts(value) if value in self._added else (_GLOBAL, [value.name], [])
        if isinstance(value, c.ConstantExpression):
            plain: list[object] = [value.operation, value.flags, value.inrange]
            return _EXPRESSION, plain, [value.type, value.source_type, *value.operands]
        # Of a constant that is not interned, only a new one may be copied.
        is_new = value.serial > self._heritage.last_serial
        if isinstance(value, c.Composite) and (is_new or value.key is not None):
            return _COMPOSITE, [value.opcode], [value.type, *value.operands]
        if isinstance(value, c.ConstantBytes) and is_new:
            return _BYTES, [value.data], []
        if isinstance(value, MetadataValue):
            return _METADATA_VALUE, [], [value.metadata]
        raise IRError(f"cannot pack {value.label()}")

    def _new_global_parts(self, value: Global) -> _Parts:
        plain: list[object] = [value.name, t.address_space_of(value.type), value.linkage, value.dso_local]
        plain += [value.unnamed_addr, value.alignment]
        placed = value.section or value.partition or value.visibility or value.dll_storage
        if not (placed or value.thread_local or value.metadata) and value.comdat is None:
            if isinstance(value, Function) and value.is_declaration:
                return _NEW_FUNCTION, [*plain, value.convention], [value.signature, value.attributes]
            if isinstance(value, GlobalVariable):
                self._unfilled.append((value, [value.initializer]))
                return _NEW_VARIABLE, [*plain, value.is_constant], [value.value_type]
        raise IRError(f"cannot pack {value.label()}")

    def _metadata_parts(self, metadata: Metadata) -> _Parts:
        if isinstance(metadata, MetadataString):
            return _STRING, [metadata.text], []
        if isinstance(metadata, ValueMetadata):
            value = metadata.handle.get()
            if value is None:
                return _HELD_LOCAL, [_ERASED], [metadata.type]
            if value.mark >= self._first_mark:
                return _HELD_LOCAL, [value.mark - self._first_mark], [metadata.type]
            return _HELD_CONSTANT, [], [value]
        if isinstance(metadata, MetadataNode) and metadata.kind in OPEN_KINDS:
            self._unfilled.append((metadata, list(metadata.operands)))
            plain: list[object] = [metadata.distinct, metadata.kind, metadata.pieces]
            return _NODE, [*plain, metadata.line, metadata.column], []
        raise IRError("cannot pack a node that describes the source")


def _type_parts(type: t.Type) -> _Parts:
    if isinstance(type, t.IntType):
        return _INT_TYPE, [type.width], []
    if isinstance(type, t.PointerType):
        return _POINTER_TYPE, [type.address_space], []
    if isinstance(type, t.VectorType):
        return _VECTOR_TYPE, [type.count, type.scalable], [type.element]
    if isinstance(type, t.ArrayType):
        return _ARRAY_TYPE, [type.count], [type.element]
    if isinstance(type, t.StructType) and type.name is None:
        return _STRUCT_TYPE, [type.packed], list(type.elements)
    if isinstance(type, t.FunctionType):
        return _FUNCTION_TYPE, [type.variadic], [type.result, *type.parameters]
    if isinstance(type, t.TargetType):
        return _TARGET_TYPE, [type.name, type.integers], list(type.types)
    if type in _PLAIN_TYPES:
        return _PLAIN_TYPE, [_PLAIN_TYPES.index(type)], []
    raise IRError(f"cannot pack the type {type}")


@final
class TableReader:
    """`things` holds an object for each row. Metadata mentions its local values only after `bind`."""

    def __init__(self, heritage: Heritage, rows: list[Row], contents: list[Contents]) -> None:
        self._heritage = heritage
        self._unbound: list[tuple[ValueMetadata, int]] = []
        things: list[object] = []
        self.things = things
        for tag, plain, numbers in rows:
            things.append(self._make(tag, plain, [things[number] for number in numbers]))
        for number, members in contents:
            holder = things[number]
            if isinstance(holder, MetadataNode):
                holder.operands.extend([cast("Metadata | None", things[member]) for member in members])
            elif isinstance(holder, DebugRecord):
                holder.operands.extend([cast(Metadata, things[member]) for member in members])
            else:
                cast(GlobalVariable, holder).set_initializer(cast("c.Constant | None", things[members[0]]))

    def bind(self, local_values: list[Value]) -> None:
        for metadata, number in self._unbound:
            metadata.handle = Handle(None) if number == _ERASED else local_values[number].track()

    def _make(self, tag: int, plain: list[object], parts: list[object]) -> object:
        if tag == _INHERITED:
            return self._heritage.objects[cast(int, plain[0])]
        if tag == _NULL:
            return None
        if tag <= _TARGET_TYPE:
            return _make_type(tag, plain, [cast(t.Type, part) for part in parts])
        if tag <= _EXPRESSION:
            return _make_constant(tag, plain, parts)
        if tag == _GLOBAL:
            return self._heritage.module.lookup(cast(str, plain[0]))
        if tag <= _NEW_VARIABLE:
            return self._make_global(tag, plain, parts)
        if tag == _METADATA_VALUE:
            return MetadataValue(cast(Metadata, parts[0]))
        if tag == _ATTRIBUTE:
            return Attribute(cast(str, plain[0]), cast(str, plain[1]), cast("t.Type | None", parts[0]))
        if tag == _ATTRIBUTE_SET:
            return attribute_set([cast(Attribute, part) for part in parts])
        if tag == _ATTRIBUTE_LIST:
            sets = [cast(AttributeSet, part) for part in parts]
            return AttributeList(sets[0], sets[1], sets[2:])
        if tag == _ATTACHMENTS:
            return dict(zip(plain, parts))
        if tag == _STRING:
            return MetadataString(cast(str, plain[0]))
        if tag == _NODE:
            pieces = cast("list[str] | None", plain[2])
            node = MetadataNode([], cast(bool, plain[0]), cast(str, plain[1]), pieces)
            node.line = cast(int, plain[3])
            node.column = cast(int, plain[4])
            return node
        if tag == _HELD_CONSTANT:
            return ValueMetadata(cast(Value, parts[0]))
        if tag == _HELD_LOCAL:
            metadata = ValueMetadata(c.poison(cast(t.Type, parts[0])))
            self._unbound.append((metadata, cast(int, plain[0])))
            return metadata
        return DebugRecord(cast(str, plain[0]), [])

    def _make_global(self, tag: int, plain: list[object], parts: list[object]) -> Global:
        module = self._heritage.module
        name, address_space = cast(str, plain[0]), cast(int, plain[1])
        value: Global
        if tag == _NEW_FUNCTION:
            function = Function(module, name, cast(t.FunctionType, parts[0]), address_space)
            function.convention = cast(str, plain[6])
            function.attributes = cast(AttributeList, parts[1])
            value = function
        else:
            variable = GlobalVariable(module, name, cast(t.Type, parts[0]), address_space)
            variable.is_constant = cast(bool, plain[6])
            value = variable
        value.linkage = cast(str, plain[2])
        value.dso_local = cast(bool, plain[3])
        value.unnamed_addr = cast(str, plain[4])
        value.alignment = cast(int, plain[5])
        return value


def _make_type(tag: int, plain: list[object], parts: list[t.Type]) -> t.Type:
    if tag == _STRUCT_TYPE:
        return t.struct_type(parts, cast(bool, plain[0]))
    if tag == _FUNCTION_TYPE:
        return t.function_type(parts[0], parts[1:], cast(bool, plain[0]))
    if tag == _TARGET_TYPE:
        return t.target_type(cast(str, plain[0]), parts, cast("list[int]", plain[1]))
    number = cast(int, plain[0])
    if tag == _INT_TYPE:
        return t.int_type(number)
    if tag == _POINTER_TYPE:
        return t.pointer_type(number)
    if tag == _VECTOR_TYPE:
        return t.vector_type(parts[0], number, cast(bool, plain[1]))
    return t.array_type(parts[0], number) if tag == _ARRAY_TYPE else _PLAIN_TYPES[number]


def _make_constant(tag: int, plain: list[object], parts: list[object]) -> c.Constant:
    if tag == _BYTES:
        return c.ConstantBytes(cast(bytes, plain[0]))
    type = cast(t.Type, parts[0])
    number = cast(int, plain[0])
    if tag == _INT:
        return c.const_int(type, number)
    if tag == _FLOAT:
        return c.const_float(type, number)
    if tag == _SPECIAL:
        return c.zero(type) if number == op.ZERO else c.undef(type) if number == op.UNDEF else c.poison(type)
    if tag == _COMPOSITE:
        members = [cast(c.Constant, part) for part in parts[1:]]
        return c.splat(type, members[0]) if number == op.SPLAT else c.aggregate(type, members)
    operands = [cast(c.Constant, part) for part in parts[2:]]
    source_type = cast("t.Type | None", parts[1])
    return c.expression(number, type, operands, cast(int, plain[1]), source_type, cast(str, plain[2]))
