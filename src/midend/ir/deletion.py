"""Deleting instructions that nothing needs."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.allocation import allocator_kinds
from midend.ir.call import Call
from midend.ir.constants import TRUE, is_undef_or_poison, is_zero, poison
from midend.ir.effects import SIDE_EFFECTS, effects
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load
from midend.ir.schema.payloads import ALLOCATES, FREES
from midend.ir.value import Handle, Value

_LONGEST_DEAD_CYCLE: Final = 16


def is_removable(instruction: Instruction) -> bool:
    """Whether it could be deleted if its value were unused."""
    opcode = instruction.opcode
    if op.ROWS[opcode].is_pure:
        return True
    if op.is_terminator(opcode):
        return False
    if isinstance(instruction, Call) and instruction.tail == "musttail":
        return False
    if effects(instruction) & SIDE_EFFECTS == 0:
        return True
    if isinstance(instruction, Load):
        return False
    return isinstance(instruction, Call) and _is_idle_call(instruction)


def _is_idle_call(call: Call) -> bool:
    intrinsic = call.intrinsic
    if intrinsic == "assume":
        return call.operands[0] is TRUE and not call.bundles
    if call.intrinsic_row.is_lifetime:
        return is_undef_or_poison(call.operands[call.argument_count - 1])
    if intrinsic:
        return call.intrinsic_row.is_deletable
    # LangRef lets an unused allocation be elided, and freeing null does nothing.
    kinds = allocator_kinds(call) if call.stated.allocator else 0
    return kinds & ALLOCATES != 0 or (
        kinds & FREES != 0 and call.argument_count == 1 and is_zero(call.operands[0])
    )


def is_dead(instruction: Instruction) -> bool:
    return instruction.first_use is None and is_removable(instruction)


def erase_with_operands(instruction: Instruction) -> None:
    """Erase an instruction that has no users, and every instruction that this leaves dead."""
    pending = instruction.operands.copy()
    instruction.erase()
    _erase_dead(pending)


def erase_if_dead(value: Value) -> bool:
    """Erase the value, with what that leaves dead, if it is a dead instruction. An erased one is ignored."""
    if isinstance(value, Instruction) and not value.erased and is_dead(value):
        erase_with_operands(value)
        return True
    return False


def _erase_dead(pending: list[Value]) -> None:
    while pending:
        value = pending.pop()
        if value.first_use is None and isinstance(value, Instruction):
            if not value.erased and is_removable(value):
                pending.extend(value.operands)
                value.erase()


def erase_dead(handles: list[Handle]) -> None:
    """Erase those of some possibly dead values that are dead, dead cycles through phis included."""
    for handle in handles:
        value = handle.get()
        if isinstance(value, Instruction) and not erase_if_dead(value):
            erase_if_dead_cycle(value)


def erase_if_dead_cycle(instruction: Instruction) -> bool:
    """Erase a small group of instructions, this among them, that only use one another."""
    group = [instruction]
    for member in group:
        if len(group) > _LONGEST_DEAD_CYCLE or not is_removable(member):
            return False
        use = member.first_use
        while use is not None:
            user = use.user
            if not isinstance(user, Instruction) or len(group) > _LONGEST_DEAD_CYCLE:
                return False
            if user not in group:
                group.append(user)
            use = use.next
    operands = [operand for member in group for operand in member.operands]
    erase_together(group)
    _erase_dead(operands)
    return True


def erase_together(instructions: list[Instruction]) -> None:
    """Erase instructions that may use one another. Any other user gets poison."""
    for instruction in reversed(instructions):
        use = instruction.first_use
        while use is not None:
            use.user.set_operand(use.index, poison(instruction.type))
            use = instruction.first_use
        instruction.erase()
