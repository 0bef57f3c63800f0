"""Constants. Make them with the functions here, which give each value one form.

An aggregate of zeros is `ZERO` (as are `null` and `none`), one of undefs is `UNDEF`, a vector of equal lanes
is a `SPLAT`, and an array of plain `i8` is `BYTES`. Scalar zeros are ordinary integers and floats. All are
interned but bytes and long arrays, so `is` shows that two constants are equal, and for integers and floats
`is not` shows that their bits differ.
"""

from __future__ import annotations

import gc
import sys
from typing import TYPE_CHECKING, Any, Final, final

from midend.ir import opcodes as op
from midend.ir.types import (
    I1,
    I8,
    TOKEN,
    ArrayType,
    FloatType,
    IntType,
    Type,
    VectorType,
    array_type,
    constant_tables,
    element_count,
    element_type,
)
from midend.ir.value import NO_OPERANDS, Value
from midend.support.errors import IRError

if TYPE_CHECKING:
    from midend.ir.block import Block

_LONGEST_INTERNED_ARRAY: Final = 32


class Constant(Value):
    def __init__(self, opcode: int, type: Type, operands: list[Value], tracked: bool) -> None:
        super().__init__(opcode, type, operands, tracked)
        # Constants built on this one, if it mentions a global. Kept here, they die with their module.
        self.composites: dict[object, Composite] | None = None

    def label(self) -> str:
        if self.opcode == op.ZERO:
            return "null" if self.type.is_pointer else "none" if self.type is TOKEN else "zeroinitializer"
        return op.NAMES[self.opcode]

    def remove_dead_users(self, even_in_metadata: bool = False) -> None:
        """Erase the constants that are built on this one and that nothing uses."""
        pending: list[Value] = [self]
        reached: list[Composite] = []
        seen: set[Value] = set()
        while pending:
            for user in pending.pop().users():
                if isinstance(user, Composite) and user not in seen:
                    seen.add(user)
                    reached.append(user)
                    pending.append(user)
        # A constant is younger than its operands, so this order meets users first.
        reached.sort(key=_age)
        for composite in reached:
            if composite.first_use is None and (even_in_metadata or not composite.is_in_node):
                composite.destroy()


def _age(value: Value) -> int:
    return -value.serial


@final
class ConstantInt(Constant):
    """A scalar integer: `value` is its unsigned reading, and `signed` the other."""

    def __init__(self, type: IntType, value: int) -> None:
        super().__init__(op.CONSTANT_INT, type, NO_OPERANDS, False)
        self.value = value
        self.signed = value - type.mask - 1 if value >> (type.width - 1) else value

    def label(self) -> str:
        if self.type.width == 1:
            return "true" if self.value else "false"
        return str(self.signed) if self.type.width <= 4096 else "a wide integer"


@final
class ConstantFloat(Constant):
    """A scalar float, as the integer that `bitcast` would give."""

    def __init__(self, type: FloatType, bits: int) -> None:
        super().__init__(op.CONSTANT_FLOAT, type, NO_OPERANDS, False)
        self.bits = bits


@final
class ConstantBytes(Constant):
    def __init__(self, data: bytes) -> None:
        super().__init__(op.BYTES, array_type(I8, len(data)), NO_OPERANDS, False)
        self.data = data


class Composite(Constant):
    """A constant with operands: an `AGGREGATE` of its members, a `SPLAT` of one, or an expression."""

    def __init__(self, opcode: int, type: Type, operands: list[Value], key: object) -> None:
        super().__init__(opcode, type, operands, _anchor(operands) is not None)
        self.key = key
        # Whether a metadata node holds it. A debug record does not count: it must not change what a pass does.
        self.is_in_node = False

    def set_operand(self, index: int, value: Value) -> None:
        raise IRError("a constant cannot be edited; make a new one")

    def with_operands(self, operands: list[Constant]) -> Constant:
        if self.opcode == op.SPLAT:
            return splat(self.type, operands[0])
        return aggregate(self.type, operands)

    def operand_replaced(self, index: int, value: Value) -> None:
        old = self.operands[index]
        operands = [as_constant(value if operand is old else operand) for operand in self.operands]
        self.replace_all_uses_with(self.with_operands(operands))
        self.destroy()

    def destroy(self) -> None:
        _table_for(self.operands).pop(self.key, None)
        self.drop_operands()
        self.mark_erased()


@final
class ConstantExpression(Composite):
    """`operation` applied to constants. A GEP has a `source_type`, and may have the text of an `inrange`."""

    def __init__(
        self,
        operation: int,
        type: Type,
        operands: list[Value],
        key: object,
        flags: int,
        source_type: Type | None,
        inrange: str,
    ) -> None:
        super().__init__(op.EXPRESSION, type, operands, key)
        self.operation = operation
        self.flags = flags
        self.source_type = source_type
        self.inrange = inrange

    def with_operands(self, operands: list[Constant]) -> Constant:
        return expression(self.operation, self.type, operands, self.flags, self.source_type, self.inrange)


@final
class BlockAddress(Constant):
    """The address of a block; get it from `Block.take_address`. Its operand is the function."""

    def __init__(self, function: Constant, block: Block) -> None:
        super().__init__(op.BLOCK_ADDRESS, function.type, [function], True)
        self.block = block


_UNTRACKED: Final[dict[object, Composite]] = {}


def _anchor(operands: list[Value]) -> Constant | None:
    for operand in operands:
        if operand.tracked:
            return as_constant(operand)
    return None


def _table_for(operands: list[Value]) -> dict[object, Composite]:
    anchor = _anchor(operands)
    if anchor is None:
        return _UNTRACKED
    table = anchor.composites
    if table is None:
        table = {}
        anchor.composites = table
    return table


def _composite(opcode: int, type: Type, operands: list[Value]) -> Constant:
    if isinstance(type, ArrayType) and len(operands) > _LONGEST_INTERNED_ARRAY:
        return Composite(opcode, type, operands, None)
    table = _table_for(operands)
    key: object = (type, tuple(operands))
    found = table.get(key)
    if found is None:
        found = table[key] = Composite(opcode, type, operands, key)
    return found


def _special(type: Type, opcode: int) -> Constant:
    found = type.special_constants[opcode - op.ZERO]
    if found is None:
        found = type.special_constants[opcode - op.ZERO] = Constant(opcode, type, NO_OPERANDS, False)
    return found


def as_constant(value: Value) -> Constant:
    if not isinstance(value, Constant):
        raise IRError(f"{value.label()} is not a constant")
    return value


_SWEPT_AT: Final = [1 << 16]


def forget_unused_constants() -> None:
    """All modules share constants, so a process that reads ever more would keep them all. It sweeps as they double."""
    tables: list[dict[Any, Any]] = [_UNTRACKED, *constant_tables()]
    if sum([len(table) for table in tables]) < _SWEPT_AT[0] or len(sys._current_frames()) > 1:
        return
    gc.collect()
    for table in tables:
        table[None] = object()
        counts = {key: sys.getrefcount(table[key]) for key in table}
        for key, references in counts.items():
            if references == counts[None]:
                del table[key]
    _SWEPT_AT[0] = max(_SWEPT_AT[0], 2 * sum([len(table) for table in tables]))


def scalar_int(type: IntType, value: int) -> ConstantInt:
    found = type.constants.get(value)
    if found is None:
        value &= type.mask
        found = type.constants.get(value)
        if found is None:
            found = type.constants[value] = ConstantInt(type, value)
    return found


def const_int(type: Type, value: int) -> Constant:
    """An integer, wrapped to the type's width; a splat of it if the type is a vector."""
    if isinstance(type, IntType):
        return scalar_int(type, value)
    scalar = type.scalar
    if not isinstance(scalar, IntType):
        raise IRError(f"{type} is not an integer type")
    return splat(type, scalar_int(scalar, value))


def const_float(type: Type, bits: int) -> Constant:
    """A float from its bit pattern; a splat of it if the type is a vector."""
    scalar = type.scalar
    if not isinstance(scalar, FloatType):
        raise IRError(f"{type} is not a float type")
    found = scalar.constants.get(bits)
    if found is None:
        found = scalar.constants[bits] = ConstantFloat(scalar, bits)
    return found if scalar is type else splat(type, found)


def has_zero(type: Type) -> bool:
    """Whether `zero` is a valid constant of the type. It need not be of a target's own type."""
    return type.is_aggregate or type.scalar.is_pointer or type.width > 0


def zero(type: Type) -> Constant:
    """The constant whose bits are all zero: `0`, `0.0`, `null` or `zeroinitializer`."""
    if isinstance(type, IntType):
        return scalar_int(type, 0)
    return const_float(type, 0) if type.is_float else _special(type, op.ZERO)


def undef(type: Type) -> Constant:
    return _special(type, op.UNDEF)


def poison(type: Type) -> Constant:
    return _special(type, op.POISON)


def splat(type: Type, lane: Constant) -> Constant:
    if is_zero(lane):
        return zero(type)
    if is_undef_or_poison(lane):
        return _special(type, lane.opcode)
    return _composite(op.SPLAT, type, [lane])


def const_bytes(data: bytes) -> Constant:
    return ConstantBytes(data) if data.strip(b"\0") else zero(array_type(I8, len(data)))


def aggregate(type: Type, members: list[Constant]) -> Constant:
    """A struct, an array or a fixed vector."""
    zeros = undefs = poisons = integers = equals = 0
    for member in members:
        zeros += is_zero(member)
        undefs += member.opcode == op.UNDEF
        poisons += member.opcode == op.POISON
        integers += member.opcode == op.CONSTANT_INT
        equals += member is members[0]
    count = len(members)
    if zeros == count:
        return zero(type)
    if undefs == count or poisons == count:
        return _special(type, members[0].opcode)
    if equals == count and isinstance(type, VectorType):
        return splat(type, members[0])
    if integers == count and isinstance(type, ArrayType) and type.element is I8:
        return ConstantBytes(bytes([member.value for member in members if isinstance(member, ConstantInt)]))
    return _composite(op.AGGREGATE, type, list(members))


def expression(
    operation: int,
    type: Type,
    operands: list[Constant],
    flags: int = 0,
    source_type: Type | None = None,
    inrange: str = "",
) -> Constant:
    """A constant expression, as written: nothing is folded."""
    values: list[Value] = list(operands)
    table = _table_for(values)
    key: object = (operation, type, tuple(values), flags, source_type, inrange)
    found = table.get(key)
    if found is None:
        found = table[key] = ConstantExpression(operation, type, values, key, flags, source_type, inrange)
    return found


TRUE: Final = scalar_int(I1, 1)
FALSE: Final = scalar_int(I1, 0)


def const_bool(value: bool) -> ConstantInt:
    return TRUE if value else FALSE


def is_zero(value: Value) -> bool:
    """Whether it is a constant with all bits zero. Negative zero is not."""
    if isinstance(value, ConstantInt):
        return value.value == 0
    if isinstance(value, ConstantFloat):
        return value.bits == 0
    return value.opcode == op.ZERO


def is_undef_or_poison(value: Value) -> bool:
    return value.opcode == op.UNDEF or value.opcode == op.POISON


def as_int(value: Value) -> ConstantInt | None:
    """The integer that this value is, or that every lane of it is."""
    if isinstance(value, ConstantInt):
        return value
    if value.opcode == op.SPLAT or (value.opcode == op.ZERO and value.type.is_vector):
        lane = member_of(value, 0)
        if isinstance(lane, ConstantInt):
            return lane
    return None


def is_all_ones(value: Value) -> bool:
    constant = as_int(value)
    return constant is not None and constant.signed == -1


def member_of(value: Value, index: int) -> Constant | None:
    """A member of a constant struct, array or vector; None if it is out of range or not known."""
    type = value.type
    if not 0 <= index < (type.count if isinstance(type, VectorType) else element_count(type)):
        return None
    if value.opcode == op.AGGREGATE:
        return as_constant(value.operands[index])
    if value.opcode == op.SPLAT:
        return as_constant(value.operands[0])
    if value.opcode == op.ZERO:
        return zero(element_type(type, index))
    if is_undef_or_poison(value):
        return _special(element_type(type, index), value.opcode)
    if isinstance(value, ConstantBytes):
        return scalar_int(I8, value.data[index])
    return None
