"""The instruction, and the primitives that place, move, change and erase it.

This class itself serves every opcode that needs only operands: binary operations, casts, `select`, `freeze`,
`fneg`, the vector operations, `va_arg`, `ret`, `br`, `indirectbr`, `resume`, `unreachable` and the funclet
instructions (whose first operand is the parent pad). `instructions.py` has the rest.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from midend.ir import opcodes as op
from midend.ir.debug_info import salvage_debug_values
from midend.ir.types import Type
from midend.ir.value import Value
from midend.support.errors import IRError

if TYPE_CHECKING:
    from midend.ir.block import Block
    from midend.ir.function import Function
    from midend.ir.metadata import DebugRecord, MetadataNode

NO_SUCCESSORS: Final[list[Block]] = []


class Instruction(Value):
    """An instruction. It takes over the lists that it is given, and is in no block until it is inserted."""

    def __init__(
        self,
        opcode: int,
        type: Type,
        operands: list[Value],
        flags: int = 0,
        successors: list[Block] | None = None,
    ) -> None:
        super().__init__(opcode, type, operands)
        self.flags = flags
        # Blocks are not operands. An `invoke` has [normal, unwind]; a `catchswitch` has its handlers, then
        # its unwind block, if any.
        self.successors = NO_SUCCESSORS if successors is None else successors
        self.parent: Block | None = None
        self.previous: Instruction | None = None
        self.next: Instruction | None = None
        self.order = 0
        # The function's epoch when this instruction last changed or moved.
        self.changed_at = 0
        # `!dbg`. It cannot affect any analysis, so it may be written directly.
        self.location: MetadataNode | None = None
        # Other attachments, by name. The dictionary may be shared, and is never changed in place.
        self.metadata: dict[str, MetadataNode] | None = None
        self.records: list[DebugRecord] | None = None

    @property
    def block(self) -> Block:
        block = self.parent
        if block is None:
            self.check_alive()
            raise IRError(f"{self.label()} is in no block; insert it first")
        return block

    @property
    def function(self) -> Function:
        return self.block.function

    @property
    def opname(self) -> str:
        """The opcode as it is written: `add`, `br`."""
        return op.NAMES[self.opcode]

    @property
    def is_terminator(self) -> bool:
        return self.row.is_terminator

    def comes_before(self, other: Instruction) -> bool:
        """Whether this stands before another instruction of its block. Amortized constant time."""
        self.block.ensure_ordered()
        return self.order < other.order

    def get_metadata(self, name: str) -> MetadataNode | None:
        metadata = self.metadata
        return None if metadata is None else metadata.get(name)

    def detail(self) -> object:
        """What sets the operation apart, beyond opcode, type, operands and facts. It is hashable."""
        return None

    def same_operation(self, other: Instruction) -> bool:
        """Whether the two would do the same to the same operands, their stated facts aside."""
        return (
            self.opcode == other.opcode
            and self.type is other.type
            and len(self.operands) == len(other.operands)
            and self.detail() == other.detail()
        )

    def clone(
        self, operands: list[Value] | None = None, successors: list[Block] | None = None
    ) -> Instruction:
        """A copy in no block, without the debug records; with other operands or successors if given."""
        self.check_alive()
        copy = self.bare_copy(self.operands.copy() if operands is None else operands)
        if self.successors is not NO_SUCCESSORS:
            copy.successors = self.successors.copy() if successors is None else successors
        copy.flags = self.flags
        copy.name = self.name
        copy.location = self.location
        copy.metadata = self.metadata
        return copy

    def bare_copy(self, operands: list[Value]) -> Instruction:
        return Instruction(self.opcode, self.type, operands)

    def set_flags(self, flags: int) -> None:
        self.check_alive()
        if flags != self.flags:
            self.flags = flags
            self.record_change()

    def set_metadata(self, name: str, node: MetadataNode | None) -> None:
        """Attach a node, or with None remove one."""
        self.check_alive()
        if self.get_metadata(name) is node:
            return
        metadata = {} if self.metadata is None else self.metadata.copy()
        if node is None:
            del metadata[name]
        else:
            metadata[name] = node
            if name == "tbaa" and self.parent is not None:
                self.parent.function.module.has_type_tags = True
        self.metadata = metadata or None
        self.record_change()

    def swap_operands(self, first: int = 0, second: int = 1) -> None:
        value = self.operands[first]
        self.set_operand(first, self.operands[second])
        self.set_operand(second, value)

    def add_record(self, record: DebugRecord) -> None:
        """Put a debug record just before this instruction, which must not be a phi or a pad."""
        if self.records is None:
            self.records = [record]
        else:
            self.records.append(record)

    def set_successor(self, index: int, target: Block) -> None:
        """Send an edge elsewhere. The old target's phis lose their entry; the caller adds the new target's."""
        self.check_alive()
        target.check_alive()
        block = self.parent
        if block is None:
            self.successors[index] = target
        elif self.successors[index] is not target:
            block.check_can_branch_to(target)
            block.unlink_edge(index)
            self.successors[index] = target
            block.link_edge(index)
            self.record_change()
            block.function.settle()

    def insert_before(self, position: Instruction) -> None:
        position.block.insert(self, position)

    def insert_after(self, position: Instruction) -> None:
        position.block.insert(self, position.next)

    def move_before(self, position: Instruction) -> None:
        """Move within the function. The debug records before it stay where they are."""
        if position is not self:
            block = position.block
            if block.function is not self.function:
                raise IRError(f"cannot move {self.label()} to another function; clone it")
            self.block.remove(self)
            block.insert(self, position)

    def erase(self) -> None:
        """Remove for good an instruction that has no users. A terminator needs a `CfgEdit` around this."""
        self.check_alive()
        use = self.first_use
        while use is not None:
            if use.user is not self:
                raise IRError(
                    f"cannot erase {self.label()}: {use.user.label()} still uses it; replace its uses first"
                )
            use = use.next
        if self.parent is not None:
            self.parent.remove(self)
        handle = self.handle
        if handle is not None and handle.records:
            salvage_debug_values(self, handle.records)
        self.drop_operands()
        self.mark_erased()

    def replace_with(self, value: Value) -> None:
        """Replace all uses and erase. An instruction that has no name or location takes over this one's."""
        self.replace_all_uses_with(value)
        if isinstance(value, Instruction):
            if not value.name:
                value.name = self.name
            if value.location is None and value.parent is self.parent:
                value.location = self.location
        self.erase()

    def record_change(self) -> None:
        block = self.parent
        if block is not None:
            function = block.function
            function.epoch += 1
            self.changed_at = function.epoch
            block.changed_at = function.epoch
            if self.readers is not None:
                function.memo.journal.extend(self.readers)
                self.readers = None
            if block.effect_readers is not None and not self.row.is_pure:
                function.memo.journal.extend(block.effect_readers)
                block.effect_readers = None


def as_instruction(value: Value) -> Instruction:
    if not isinstance(value, Instruction):
        raise IRError(f"{value.label()} is not an instruction")
    return value


def instruction_users(value: Value) -> list[Instruction]:
    """The user of each use, if it is an instruction in a block."""
    users: list[Instruction] = []
    use = value.first_use
    while use is not None:
        user = use.user
        if isinstance(user, Instruction) and user.parent is not None:
            users.append(user)
        use = use.next
    return users
