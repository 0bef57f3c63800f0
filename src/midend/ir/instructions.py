"""The instructions that hold more than operands."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from midend.ir import opcodes as op
from midend.ir.constants import ConstantInt
from midend.ir.instruction import Instruction, as_instruction
from midend.ir.predicates import EQ
from midend.ir.types import (
    I1,
    VOID,
    Type,
    VectorType,
    element_type,
    pointer_type,
    with_scalar,
)
from midend.ir.value import Use, Value
from midend.support.errors import IRError

if TYPE_CHECKING:
    from midend.ir.block import Block

# Above this many entries, a phi finds a block's entry through a dictionary.
_WIDE_PHI: Final = 24


@final
class Compare(Instruction):
    """`icmp` or `fcmp`, by the predicate."""

    def __init__(self, predicate: int, left: Value, right: Value, flags: int = 0) -> None:
        opcode = op.ICMP if predicate >= EQ else op.FCMP
        super().__init__(opcode, with_scalar(left.type, I1), [left, right], flags)
        self.predicate = predicate

    def set_predicate(self, predicate: int) -> None:
        self.check_alive()
        self.predicate = predicate
        self.record_change()

    def detail(self) -> object:
        return self.predicate

    def bare_copy(self, operands: list[Value]) -> Instruction:
        return Compare(self.predicate, operands[0], operands[1])


@final
class Phi(Instruction):
    """`operands[i]` comes from `blocks[i]`. There is one entry for each edge, so a block may repeat."""

    def __init__(self, type: Type) -> None:
        super().__init__(op.PHI, type, [])
        self.blocks: list[Block] = []
        self._positions: dict[Block, list[int]] | None = None

    def index_of(self, block: Block) -> int:
        """The position of an entry for the block, or -1."""
        blocks = self.blocks
        if len(blocks) > _WIDE_PHI:
            found = self._index().get(block)
            return found[-1] if found else -1
        for index in range(len(blocks)):
            if blocks[index] is block:
                return index
        return -1

    def indices_of(self, block: Block) -> list[int]:
        blocks = self.blocks
        if len(blocks) > _WIDE_PHI:
            return list(self._index().get(block, []))
        return [index for index in range(len(blocks)) if blocks[index] is block]

    def value_from(self, block: Block) -> Value:
        index = self.index_of(block)
        if index < 0:
            self.check_alive()
            raise IRError(f"{self.label()} has no entry for {block.label()}")
        return self.operands[index]

    def add_incoming(self, value: Value, block: Block) -> None:
        block.check_alive()
        if value.type is not self.type:
            raise IRError(f"a phi of {self.type} cannot take {value.label()}, of type {value.type}")
        self.append_operand(value)
        if self._positions is not None:
            self._positions.setdefault(block, []).append(len(self.blocks))
        self.blocks.append(block)

    def set_value_from(self, block: Block, value: Value) -> None:
        for index in self.indices_of(block):
            self.set_operand(index, value)

    def set_block(self, index: int, block: Block) -> None:
        self.check_alive()
        block.check_alive()
        if self._positions is not None:
            _forget(self._positions[self.blocks[index]], index)
            self._positions.setdefault(block, []).append(index)
        self.blocks[index] = block
        self.record_change()

    def replace_block(self, old: Block, new: Block) -> None:
        for index in reversed(self.indices_of(old)):
            self.set_block(index, new)

    def remove_incoming(self, index: int) -> None:
        """Remove an entry; the last takes its place. Cutting an edge does this by itself."""
        self.check_alive()
        last = len(self.blocks) - 1
        positions = self._positions
        if positions is not None:
            _forget(positions[self.blocks[index]], index)
            if index != last:
                _forget(positions[self.blocks[last]], last)
                positions[self.blocks[last]].append(index)
        self.blocks[index] = self.blocks[last]
        self.blocks.pop()
        self.remove_operand(index)

    def unique_value(self) -> Value | None:
        """The one value that comes in, other than the phi itself, if there is just one."""
        found: Value | None = None
        for value in self.operands:
            if value is not self and value is not found:
                if found is not None:
                    return None
                found = value
        return found

    def drop_index(self) -> None:
        """The order of its dictionary decides which of a block's entries `index_of` finds."""
        self._positions = None

    def _index(self) -> dict[Block, list[int]]:
        positions = self._positions
        if positions is None:
            positions = {}
            for index, block in enumerate(self.blocks):
                positions.setdefault(block, []).append(index)
            self._positions = positions
        return positions

    def detail(self) -> object:
        return tuple(self.blocks)

    def bare_copy(self, operands: list[Value]) -> Instruction:
        copy = Phi(self.type)
        for index in range(len(operands)):
            copy.add_incoming(operands[index], self.blocks[index])
        return copy


def _forget(positions: list[int], index: int) -> None:
    if positions[-1] == index:
        positions.pop()
    else:
        positions.remove(index)


def block_of_use(use: Use) -> Block:
    """Where a use takes place: for a phi's operand, at the end of the block that it comes from."""
    user = use.user
    if isinstance(user, Phi):
        return user.blocks[use.index]
    return as_instruction(user).block


@final
class Switch(Instruction):
    """`operands[0]` is tested, `successors[0]` is the default, and case `operands[i]` goes to `successors[i]`."""

    def __init__(self, operands: list[Value], successors: list[Block]) -> None:
        super().__init__(op.SWITCH, VOID, operands, 0, successors)

    def case_value(self, index: int) -> ConstantInt:
        value = self.operands[index]
        assert isinstance(value, ConstantInt)
        return value

    def index_for(self, value: Value) -> int:
        """The index of the successor that an integer constant selects."""
        for index in range(1, len(self.operands)):
            if self.operands[index] is value:
                return index
        return 0

    def add_case(self, value: Value, target: Block) -> None:
        """Add a case, and drop the branch weights. The caller adds entries to the target's phis."""
        target.check_alive()
        self.append_operand(value)
        self.successors.append(target)
        self.set_metadata("prof", None)
        if self.parent is not None:
            self.parent.link_edge(len(self.successors) - 1)

    def remove_case(self, index: int) -> None:
        """Remove a case, and drop the branch weights; the last case takes its place."""
        block = self.block
        last = len(self.successors) - 1
        block.unlink_edge(index)
        if index != last:
            block.unlink_edge(last)
            self.successors[index] = self.successors[last]
            block.link_edge(index)
        self.successors.pop()
        self.remove_operand(index)
        self.set_metadata("prof", None)
        block.function.settle()

    def bare_copy(self, operands: list[Value]) -> Instruction:
        return Switch(operands, [])


@final
class GetElementPtr(Instruction):
    """`operands[0]` is the base, and the rest are the indices."""

    def __init__(self, source_type: Type, operands: list[Value], flags: int = 0) -> None:
        super().__init__(op.GETELEMENTPTR, address_type(operands), operands, flags)
        self.source_type = source_type

    def detail(self) -> object:
        return self.source_type

    def bare_copy(self, operands: list[Value]) -> Instruction:
        return GetElementPtr(self.source_type, operands)


def address_type(operands: list[Value]) -> Type:
    """The type of a GEP: that of its base, made a vector if an index is one."""
    for operand in operands:
        if isinstance(operand.type, VectorType):
            return with_scalar(operand.type, operands[0].type.scalar)
    return operands[0].type


@final
class MemberAccess(Instruction):
    """`extractvalue` of [aggregate], or `insertvalue` of [aggregate, member]."""

    def __init__(self, operands: list[Value], indices: list[int]) -> None:
        type = operands[0].type
        if len(operands) == 1:
            for index in indices:
                type = element_type(type, index)
        super().__init__(op.EXTRACTVALUE if len(operands) == 1 else op.INSERTVALUE, type, operands)
        self.indices = indices

    def detail(self) -> object:
        return tuple(self.indices)

    def bare_copy(self, operands: list[Value]) -> Instruction:
        return MemberAccess(operands, self.indices)


@final
class Alloca(Instruction):
    """`operands[0]` is the number of elements: `i32 1` if the text gives none."""

    def __init__(self, allocated_type: Type, count: Value, alignment: int, address_space: int = 0) -> None:
        super().__init__(op.ALLOCA, pointer_type(address_space), [count])
        self.allocated_type = allocated_type
        self.alignment = alignment
        self.inalloca = False
        self.swifterror = False

    def is_static(self) -> bool:
        """Whether it is a fixed part of the frame."""
        return self.operands[0].opcode == op.CONSTANT_INT and self.block.is_entry and not self.inalloca

    def size(self) -> int:
        """The size in bytes, or -1 if it is not a constant."""
        count = self.operands[0]
        size = self.function.layout.size(self.allocated_type)
        return size * count.value if isinstance(count, ConstantInt) and size >= 0 else -1

    def set_alignment(self, alignment: int) -> None:
        self.check_alive()
        self.alignment = alignment
        self.record_change()

    def detail(self) -> object:
        return (self.allocated_type, self.inalloca, self.swifterror)

    def bare_copy(self, operands: list[Value]) -> Instruction:
        copy = Alloca(self.allocated_type, operands[0], self.alignment)
        copy.type = self.type
        copy.inalloca = self.inalloca
        copy.swifterror = self.swifterror
        return copy


class MemoryAccess(Instruction):
    """A load, a store or an atomic operation. Set `volatile`, `ordering` and `scope` before inserting it."""

    def __init__(self, opcode: int, type: Type, operands: list[Value], alignment: int) -> None:
        super().__init__(opcode, type, operands)
        self.alignment = alignment
        self.volatile = False
        # Empty if it is not atomic, else `unordered`, `monotonic`, `acquire` and so on.
        self.ordering = ""
        self.scope = ""

    @property
    def pointer(self) -> Value:
        return self.operands[1 if self.opcode == op.STORE else 0]

    @property
    def accessed_type(self) -> Type:
        if self.opcode == op.LOAD:
            return self.type
        return self.operands[0 if self.opcode == op.STORE else 1].type

    @property
    def is_simple(self) -> bool:
        """Neither volatile nor atomic."""
        return not self.volatile and not self.ordering

    @property
    def is_unordered(self) -> bool:
        """Not volatile, and at most `unordered`."""
        return not self.volatile and (not self.ordering or self.ordering == "unordered")

    def set_alignment(self, alignment: int) -> None:
        self.check_alive()
        if alignment != self.alignment:
            self.alignment = alignment
            self.record_change()

    def detail(self) -> object:
        return (self.volatile, self.ordering, self.scope)

    def give_manner_to(self, copy: MemoryAccess) -> MemoryAccess:
        """Make a new access as volatile and as atomic as this one."""
        copy.volatile = self.volatile
        copy.ordering = self.ordering
        copy.scope = self.scope
        return copy


@final
class Load(MemoryAccess):
    def __init__(self, type: Type, pointer: Value, alignment: int) -> None:
        super().__init__(op.LOAD, type, [pointer], alignment)

    def bare_copy(self, operands: list[Value]) -> Instruction:
        return self.give_manner_to(Load(self.type, operands[0], self.alignment))


@final
class Store(MemoryAccess):
    """Its operands are [value, pointer]."""

    def __init__(self, value: Value, pointer: Value, alignment: int) -> None:
        super().__init__(op.STORE, VOID, [value, pointer], alignment)

    @property
    def value(self) -> Value:
        return self.operands[0]

    def bare_copy(self, operands: list[Value]) -> Instruction:
        return self.give_manner_to(Store(operands[0], operands[1], self.alignment))


@final
class Atomic(MemoryAccess):
    """`atomicrmw` of [pointer, value], or `cmpxchg` of [pointer, expected, new]."""

    def __init__(self, opcode: int, type: Type, operands: list[Value], alignment: int) -> None:
        super().__init__(opcode, type, operands, alignment)
        self.operation = ""
        self.failure_ordering = ""
        self.weak = False

    def detail(self) -> object:
        return (self.volatile, self.ordering, self.scope, self.operation, self.failure_ordering, self.weak)

    def bare_copy(self, operands: list[Value]) -> Instruction:
        copy = Atomic(self.opcode, self.type, operands, self.alignment)
        copy.operation = self.operation
        copy.failure_ordering = self.failure_ordering
        copy.weak = self.weak
        return self.give_manner_to(copy)


@final
class Fence(Instruction):
    def __init__(self, ordering: str, scope: str = "") -> None:
        super().__init__(op.FENCE, VOID, [])
        self.ordering = ordering
        self.scope = scope

    def detail(self) -> object:
        return (self.ordering, self.scope)

    def bare_copy(self, operands: list[Value]) -> Instruction:
        return Fence(self.ordering, self.scope)


@final
class LandingPad(Instruction):
    """Its operands are its clauses: one of array type is a `filter`, any other a `catch`."""

    def __init__(self, type: Type, clauses: list[Value], cleanup: bool) -> None:
        super().__init__(op.LANDINGPAD, type, clauses)
        self.cleanup = cleanup

    def detail(self) -> object:
        return self.cleanup

    def bare_copy(self, operands: list[Value]) -> Instruction:
        return LandingPad(self.type, operands, self.cleanup)


@final
class CatchSwitch(Instruction):
    """Its successors are its handlers, then its unwind block unless it unwinds to the caller."""

    def __init__(
        self, type: Type, parent_pad: Value, successors: list[Block], unwinds_to_caller: bool
    ) -> None:
        super().__init__(op.CATCHSWITCH, type, [parent_pad], 0, successors)
        self.unwinds_to_caller = unwinds_to_caller

    def detail(self) -> object:
        return self.unwinds_to_caller

    def bare_copy(self, operands: list[Value]) -> Instruction:
        return CatchSwitch(self.type, operands[0], [], self.unwinds_to_caller)


def branch(target: Block) -> Instruction:
    return Instruction(op.BR, VOID, [], 0, [target])


def conditional_branch(condition: Value, if_true: Block, if_false: Block) -> Instruction:
    return Instruction(op.BR, VOID, [condition], 0, [if_true, if_false])


def unreachable() -> Instruction:
    return Instruction(op.UNREACHABLE, VOID, [])
