"""`refcount-pairs`: removes an increment of one of numba's reference counts, with the decrements that undo it.

Without the pair the count is one less in between. That shows only if it then falls to zero while the object is still
in use: so nothing may be released in between, unless no memory is touched after that, or the caller holds the object.
"""

from __future__ import annotations

from typing import Final, final

from midend.cfg.order import reverse_postorder
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import is_zero
from midend.ir.effects import WRITES, effects
from midend.ir.function import Argument, Function
from midend.ir.instruction import Instruction
from midend.ir.reporting import count
from midend.ir.value import Value
from midend.support.budget import Budget

_RETAIN: Final = "NRT_incref"
_RELEASE: Final = "NRT_decref"
_STEPS: Final = Budget("refcount-pairs: instructions between a pair", 3000)
# What has happened on a path since the increment.
_RELEASED: Final = 1
_CALLED: Final = 2
_RAISED: Final = 4


def _name(instruction: Instruction) -> str:
    is_plain = (
        isinstance(instruction, Call) and instruction.opcode == op.CALL and len(instruction.operands) == 2
    )
    return instruction.operands[1].name if is_plain and instruction.operands[1].opcode == op.FUNCTION else ""


def run(function: Function) -> None:
    if _RELEASE not in function.module.functions or function.name.startswith("NRT_"):
        return
    calls = [
        each
        for block in reverse_postorder(function)
        for each in block.instructions
        if _name(each) in (_RETAIN, _RELEASE)
    ]
    for call in calls:
        if is_zero(call.operands[0]):
            call.erase()
    # Inner pairs first, since their decrements stand in the way of the outer ones.
    for call in reversed(calls):
        if not call.erased and _name(call) == _RETAIN:
            for each in _Pairing(call).find():
                count("Number of changes of reference counts removed")
                each.erase()


@final
class _Pairing:
    def __init__(self, retain: Instruction) -> None:
        self.retain = retain
        self.pointer: Value = retain.operands[0]
        self.releases: dict[Instruction, None] = {}
        self.steps = 0
        # The blocks whose start, and those whose end, some path reaches before its decrement.
        self.entered: dict[Block, set[int]] = {}
        self.left: set[Block] = set()

    def find(self) -> list[Instruction]:
        pending: list[tuple[Instruction | None, int]] = [(self.retain.next, 0)]
        while pending:
            start, state = pending.pop()
            if not self._follow(start, state, pending):
                return []
        # No path may come to a decrement but through the increment.
        before = {release.block for release in self.releases if release.block in self.entered}
        blocks = list(before)
        for block in blocks:
            for source in block.predecessors:
                if source not in self.left:
                    return []
                if source is not self.retain.block and source not in before:
                    before.add(source)
                    blocks.append(source)
        return [self.retain, *self.releases] if self.releases else []

    def _follow(
        self, instruction: Instruction | None, state: int, pending: list[tuple[Instruction | None, int]]
    ) -> bool:
        while instruction is not None:
            self.steps += 1
            if instruction is self.retain or not _STEPS.allows(self.steps):
                return False
            if _name(instruction) == _RELEASE and instruction.operands[0] is self.pointer:
                self.releases[instruction] = None
                return True
            if instruction.is_terminator and not isinstance(instruction, Call):
                return self._leave(instruction, state, pending)
            if not instruction.row.is_pure:
                state = self._passed(instruction, state)
                if state < 0:
                    return False
            instruction = instruction.next
        return False

    def _passed(self, instruction: Instruction, state: int) -> int:
        """The state after it; -1 if it might need the object."""
        name = _name(instruction)
        is_held = isinstance(self.pointer, Argument)
        if name == _RELEASE:
            return state if is_held else state | _RELEASED
        if state & _RELEASED and effects(instruction):
            return -1
        if isinstance(instruction, Call) and name != _RETAIN and not instruction.intrinsic:
            # A call might release anything, or keep the reference for an exception that it makes.
            return state | _CALLED if is_held or not effects(instruction) & WRITES else -1
        is_raising = instruction.get_metadata("numba_exception_output") is not None
        return state | _RAISED if is_raising and isinstance(instruction.operands[-1], Argument) else state

    def _leave(self, end: Instruction, state: int, pending: list[tuple[Instruction | None, int]]) -> bool:
        if not end.successors:
            # numba leaks its references when it raises, so that path has no decrement.
            return end.opcode == op.UNREACHABLE or state & (_RAISED | _CALLED) == _RAISED
        self.left.add(end.block)
        for block in end.successors:
            states = self.entered.setdefault(block, set())
            if state not in states:
                states.add(state)
                pending.append((block.first, state))
        return True
