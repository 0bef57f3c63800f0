"""`lower-constant-intrinsics`: gives `llvm.is.constant` and `llvm.objectsize` their final answers.

What an answer settles is folded at once, branches included: the arm of `__builtin_constant_p` that is not taken may
hold code that cannot be compiled.
"""

from __future__ import annotations

from midend.cfg.order import reverse_postorder
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.cfg_edit import branch_always, decided_successor
from midend.ir.constants import const_bool, const_int, is_zero
from midend.ir.deletion import erase_if_dead
from midend.ir.function import Function
from midend.ir.instruction import instruction_users
from midend.ir.layout import DataLayout
from midend.ir.reporting import count
from midend.ir.value import Value
from midend.passes.scalar.object_sizes import bytes_left, computed_bytes_left
from midend.simplify.folding.calls import is_manifest
from midend.simplify.simplifier import simplify


def run(function: Function) -> None:
    calls: list[Call] = []
    for block in reverse_postorder(function):
        for instruction in block.instructions:
            if isinstance(instruction, Call) and instruction.intrinsic in ("is.constant", "objectsize"):
                calls.append(instruction)
    for call in calls:
        if not call.erased and call.opcode == op.CALL:
            count(f"Number of '{call.intrinsic}' calls lowered")
            _propagate(call, _answer(call, function.layout))


def _answer(call: Call, layout: DataLayout) -> Value:
    if call.intrinsic == "is.constant":
        return const_bool(is_manifest(call.operands[0]))
    smallest = not is_zero(call.operands[1])
    size = bytes_left(call.operands[0], 0, smallest, is_zero(call.operands[2]), layout)
    may_compute = not is_zero(call.operands[3])
    if may_compute and (size < 0 or size != bytes_left(call.operands[0], 0, not smallest, False, layout)):
        computed = computed_bytes_left(call)
        if computed is not None:
            return computed
    if size < 0 or size >> call.type.width:
        size = 0 if smallest else -1
    return const_int(call.type, size)


def _propagate(call: Call, answer: Value) -> None:
    pending = instruction_users(call)
    call.replace_with(answer)
    while pending:
        user = pending.pop()
        if user.erased:
            continue
        if user.opcode == op.BR or user.opcode == op.SWITCH:
            target = decided_successor(user, user.operands[0])
            if target is not None:
                branch_always(user.block, target)
            continue
        value = simplify(user) if user.has_uses() else None
        if value is not None:
            pending.extend(instruction_users(user))
            user.replace_all_uses_with(value)
            erase_if_dead(user)
