"""How much code inlining a call would add, in fifths of a simple instruction as LLVM counts it.

The callee is walked with what the call knows: constant arguments fold, branches that they decide hide the
other way, and accesses to a stack slot of the caller are free, since the slot will likely be promoted.
"""

from __future__ import annotations

from typing import Final

from midend.edit.inlining.body import decided_target, folded
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import Constant, const_bool
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Compare, MemoryAccess, Phi
from midend.ir.value import Value

INSTRUCTION: Final = 5
CALL_PENALTY: Final = 25
# The cost of a callee that must not be inlined for the sake of the caller's stack.
PROHIBITIVE: Final = 1 << 30
_FREE: Final = frozenset(
    [op.BITCAST, op.TRUNC, op.PTRTOINT, op.INTTOPTR, op.FREEZE, op.EXTRACTVALUE, op.UNREACHABLE, op.RET]
)


def has_constant_indices(address: Value) -> bool:
    for index in range(1, len(address.operands)):
        if address.operands[index].opcode != op.CONSTANT_INT:
            return False
    return True


def points_to_slot(value: Value) -> bool:
    if value.opcode == op.GETELEMENTPTR and has_constant_indices(value):
        value = value.operands[0]
    return value.opcode == op.ALLOCA


def inlining_cost(call: Call, callee: Function, limit: int, stack_limit: int) -> int:
    """The cost; or some number above the limit."""
    known: dict[Value, Value] = {}
    slots: set[Value] = set()
    for argument in callee.arguments:
        value = call.operands[argument.index]
        if isinstance(value, Constant):
            known[argument] = value
        elif points_to_slot(value):
            slots.add(argument)
    total = -(INSTRUCTION * (call.argument_count + 1) + CALL_PENALTY)
    layout = callee.layout
    pending = [callee.entry]
    seen: set[Block] = {callee.entry}
    for block in pending:
        instruction = block.first
        while instruction is not None:
            constant = (folded(instruction, known, layout) if known else None) or _slot_test(
                instruction, slots
            )
            if constant is not None:
                known[instruction] = constant
            elif isinstance(instruction, Alloca):
                size = instruction.size()
                stack_limit -= size
                if not instruction.is_static() or size < 0 or stack_limit < 0:
                    return PROHIBITIVE
            elif not isinstance(instruction, Phi):
                total += _cost(instruction, known, slots)
                if total > limit:
                    return total
            instruction = instruction.next
        target = decided_target(block.terminator, known)
        for successor in block.successors if target is None else [target]:
            if successor not in seen:
                seen.add(successor)
                pending.append(successor)
    return total


def _slot_test(instruction: Instruction, slots: set[Value]) -> Constant | None:
    if isinstance(instruction, Compare) and predicates.is_equality(instruction.predicate):
        if instruction.operands[1].opcode == op.ZERO and instruction.operands[0] in slots:
            return const_bool(instruction.predicate == predicates.NE)
    return None


def _cost(instruction: Instruction, known: dict[Value, Value], slots: set[Value]) -> int:
    opcode = instruction.opcode
    if isinstance(instruction, MemoryAccess):
        return 0 if instruction.is_simple and instruction.pointer in slots else INSTRUCTION
    if opcode == op.GETELEMENTPTR:
        if not has_constant_indices(instruction):
            # One index fits an addressing mode, if the address is used just once.
            return 0 if len(instruction.operands) == 2 and instruction.has_one_use() else INSTRUCTION
        if instruction.operands[0] in slots:
            slots.add(instruction)
        return 0
    if isinstance(instruction, Call):
        intrinsic = instruction.intrinsic
        if intrinsic and not instruction.intrinsic_row.is_plain_block_operation:
            return 0 if instruction.intrinsic_row.is_marker else INSTRUCTION
        # A call through a pointer that becomes direct may be inlined in its turn.
        penalty = 0 if intrinsic or instruction.callee in known else CALL_PENALTY
        return INSTRUCTION * (instruction.argument_count + 1) + penalty
    if opcode == op.BR or opcode == op.SWITCH:
        if not instruction.operands or decided_target(instruction, known) is not None:
            return 0
        cases = len(instruction.operands) - 1
        return INSTRUCTION * max(min(2 * cases, cases + 4), 1)
    if opcode == op.ZEXT and instruction.operands[0].type.width == 32:
        return 0
    return 0 if opcode in _FREE else INSTRUCTION
