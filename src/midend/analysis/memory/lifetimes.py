"""Whether an object that was there when a pointer to it was made is still there later."""

from __future__ import annotations

from typing import Final

from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.effects import OBSERVABLE, WRITES, effects
from midend.ir.function import Argument
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.value import Value
from midend.support.budget import Budget

_SEARCH: Final = Budget("lifetimes: instructions searched for one that frees", 600)


def may_free(instruction: Instruction) -> bool:
    """Whether it may free memory, or let another thread do so."""
    if isinstance(instruction, Call):
        stated = instruction.stated
        if stated.nofree and (stated.nosync or bool(instruction.intrinsic)):
            return instruction.intrinsic == "stackrestore"
        return effects(instruction) & WRITES != 0
    if isinstance(instruction, MemoryAccess):
        return not instruction.is_unordered and instruction.ordering not in ("", "unordered", "monotonic")
    return not instruction.row.is_pad and instruction.row.effects & OBSERVABLE != 0


def outlasts(pointer: Value, at: Instruction | None) -> bool:
    """Whether the object of an argument or an instruction lives until `at`; with no place, as long as the call."""
    if isinstance(pointer, Argument):
        function = pointer.function
        stated = pointer.attributes
        # Freeing counts as a write, which `noalias` keeps to the pointers that are based on this one.
        guarded = stated.noalias and (stated.nofree or stated.readonly)
        if stated.pointee is not None or (guarded and not function.stated.presplitcoroutine):
            return True
        # Such a function may still free what it has allocated itself.
        if function.stated.nofree and function.stated.nosync:
            return True
    elif not isinstance(pointer, Instruction) or pointer.parent is None:
        return False
    return at is not None and _nothing_frees_between(pointer, at)


def _nothing_frees_between(start: Value, end: Instruction) -> bool:
    pending: list[tuple[Block, Instruction | None]] = [(end.block, end.previous)]
    seen: set[Block] = set()
    steps = 0
    while pending:
        block, instruction = pending.pop()
        while instruction is not None and instruction is not start:
            steps += 1
            if not _SEARCH.allows(steps) or (not instruction.row.is_pure and may_free(instruction)):
                return False
            instruction = instruction.previous
        if instruction is None:
            for source in block.predecessors:
                if source not in seen:
                    seen.add(source)
                    pending.append((source, source.last))
    return True
