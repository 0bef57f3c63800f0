"""The worklist, and the edits that keep it complete."""

from __future__ import annotations

from typing import Final, final

from midend.cfg.order import reverse_postorder
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.metadata import Metadata
from midend.ir.types import Type
from midend.ir.value import Value, fresh_mark
from midend.simplify.simplifier import Query

_COMMON_WIDTHS: Final = (1, 8, 16, 32)
_REWRITES_PER_INSTRUCTION: Final = 64


def _is_near_change(instruction: Instruction, block_changed: bool, since: int) -> bool:
    if instruction.changed_at > since:
        return True
    if instruction.first_use is None and instruction.row.gives_value:
        return block_changed or instruction.opcode != op.CALL
    if instruction.opcode == op.ALLOCA or (
        block_changed and instruction.opcode in (op.PHI, op.CALL, op.LOAD, op.STORE)
    ):
        return True
    for operand in instruction.operands:
        if isinstance(operand, Instruction) and operand.changed_at > since:
            return True
    return False


@final
class Combiner:
    """Each instruction that is near a change since the last run is visited in reverse post-order, and again
    when something near it changes.

    A transformation gives None if it did nothing, the instruction itself if it changed or erased that, and
    otherwise the value to replace it with. What it inserts just before the instruction is queued for it.
    """

    def __init__(self, function: Function) -> None:
        self.function = function
        self.layout = function.layout
        # `query` is about the instruction being visited; `anywhere` uses no dominating condition, and is cheaper.
        self.query = Query(self.layout)
        self.anywhere = Query(self.layout)
        # Found when first needed. The pass names no new scopes, so it stays an upper bound.
        self.scope_roles: dict[Metadata | None, int] | None = None
        # How many more rewrites the run may make.
        self.allowance = 0
        self._queued = fresh_mark()
        self._stack: list[Instruction] = []
        # A phi waits for the end of the sweep, or a wide one would be visited once for each input.
        self._phis: list[Instruction] = []
        self._positions = [0] * function.index_limit
        since = function.finished_at.get("instcombine", -1)
        for position, block in enumerate(reversed(reverse_postorder(function))):
            self._positions[block.index] = position
            instruction = block.last
            while instruction is not None:
                if _is_near_change(instruction, block.changed_at > since, since):
                    instruction.mark = self._queued
                    self._stack.append(instruction)
                self.allowance += _REWRITES_PER_INSTRUCTION
                instruction = instruction.previous

    def comes_earlier(self, first: Block, second: Block) -> bool:
        """Whether `first` stands before `second` in reverse post-order."""
        return self._positions[first.index] > self._positions[second.index]

    def may_retype(self, old: Type, new: Type) -> bool:
        """Whether computing in the new integer type suits the target no worse than in the old."""
        if new.width in _COMMON_WIDTHS or self.layout.is_native_width(new.width):
            return True
        return (
            new.width < old.width
            and old.width not in _COMMON_WIDTHS
            and not self.layout.is_native_width(old.width)
        )

    def take(self) -> Instruction | None:
        while self._stack or self._phis:
            instruction = self._stack.pop() if self._stack else self._phis.pop()
            instruction.mark = 0
            if instruction.parent is not None:
                self.query.at = instruction
                return instruction
        return None

    def push(self, value: Value) -> None:
        if value.mark != self._queued and isinstance(value, Instruction):
            value.mark = self._queued
            (self._phis if value.opcode == op.PHI else self._stack).append(value)

    def push_users(self, value: Value) -> None:
        use = value.first_use
        while use is not None:
            self.push(use.user)
            use = use.next

    def push_between(self, previous: Instruction | None, instruction: Instruction) -> None:
        """Queue what has been inserted before the instruction since `previous` stood there."""
        if previous is None or previous.parent is instruction.parent:
            created = instruction.previous
            while created is not previous and created is not None and created.opcode != op.PHI:
                self.push(created)
                created = created.previous

    def lost_use(self, value: Value) -> None:
        """A value that lost a use may be dead now, or worth folding into its last user."""
        if value.row.is_instruction:
            use = value.first_use
            if use is not None and use.next is None:
                self.push(use.user)
            if use is None or use.next is None or value.opcode == op.ALLOCA:
                self.push(value)

    def set_operand(self, instruction: Instruction, index: int, value: Value) -> Instruction:
        old = instruction.operands[index]
        instruction.set_operand(index, value)
        self.push(instruction)
        self.lost_use(old)
        return instruction

    def replace_uses(self, instruction: Instruction, value: Value) -> None:
        self.push_users(instruction)
        instruction.replace_all_uses_with(value)
        if isinstance(value, Instruction) and not value.name:
            value.name = instruction.name

    def erase(self, instruction: Instruction) -> Instruction:
        operands = instruction.operands
        instruction.erase()
        for operand in operands:
            self.lost_use(operand)
        return instruction
