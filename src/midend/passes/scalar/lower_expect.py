"""`lower-expect`: turns `llvm.expect` into branch weights, and removes it."""

from __future__ import annotations

import struct
from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.branch_weights import set_branch_weights
from midend.ir.call import Call
from midend.ir.constants import ConstantFloat, ConstantInt
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Compare, Switch
from midend.ir.value import Value

_LIKELY: Final = 2000
_SCALE: Final = (1 << 31) - 2


def run(function: Function) -> None:
    for call in function.instructions:
        if isinstance(call, Call) and call.intrinsic in ("expect", "expect.with.probability"):
            expected = call.operands[1]
            if isinstance(expected, ConstantInt):
                _weigh_users(call, expected)
                for user in instruction_users(call):
                    if isinstance(user, Compare) and predicates.is_equality(user.predicate):
                        other = user.operands[1]
                        if isinstance(other, ConstantInt):
                            _weigh_choices(
                                call, user, (other is expected) == (user.predicate == predicates.EQ)
                            )
            call.replace_all_uses_with(call.operands[0])
            call.erase()


def _weigh_users(call: Call, expected: ConstantInt) -> None:
    for user in instruction_users(call):
        if isinstance(user, Switch):
            _weigh(call, user, len(user.successors), user.index_for(expected))
    if call.type.width == 1:
        _weigh_choices(call, call, expected.value == 1)


def _weigh_choices(call: Call, condition: Value, expected: bool) -> None:
    for user in instruction_users(condition):
        if user.opcode in (op.BR, op.SELECT) and user.operands[0] is condition:
            _weigh(call, user, 2, 0 if expected else 1)


def _weigh(call: Call, choice: Instruction, count: int, likely: int) -> None:
    high, low = _LIKELY, 1
    stated = call.operands[2]
    if isinstance(stated, ConstantFloat) and count > 1:
        probability: float = struct.unpack("<d", stated.bits.to_bytes(8, "little"))[0]
        if not 0.0 <= probability <= 1.0:
            return
        high = int(probability * _SCALE) + 1
        low = int((1.0 - probability) / (count - 1) * _SCALE) + 1
    set_branch_weights(choice, [high if index == likely else low for index in range(count)], True)
