"""`bdce`: removes integer operations that affect no bit that is used.

An instruction none of whose bits is demanded becomes zero. A mask that only touches bits that are not demanded is
bypassed, and an extension whose high bits are not demanded becomes a `zext`.
"""

from __future__ import annotations

from midend.analysis.facts.demanded_bits import demanded_bits
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import as_int, zero
from midend.ir.deletion import erase_together
from midend.ir.function import Function
from midend.ir.instruction import Instruction, as_instruction, instruction_users
from midend.ir.reporting import count
from midend.ir.stated_facts import drop_poison_facts
from midend.ir.value import Value
from midend.support.integers import mask


def run(function: Function) -> None:
    demands = demanded_bits(function)
    weakened: set[Value] = set()
    dead: list[Instruction] = []
    for value, demanded in list(demands.items()):
        instruction = as_instruction(value)
        if demanded == 0:
            dead.append(instruction)
            _drop_flags_downstream(instruction, demands, weakened)
        elif demanded != mask(instruction.type.width):
            simpler = _simpler_value(instruction, demanded)
            if simpler is not None and simpler is not instruction:
                demands.setdefault(simpler, demanded)
                _drop_flags_downstream(instruction, demands, weakened)
                instruction.disown()
                instruction.replace_with(simpler)
                count("Number of instructions bypassed")
    for instruction in dead:
        # Not `replace_all_uses_with`: a debugger must not be told that the value was zero.
        for use in instruction.uses():
            if demands.get(use.user) != 0:
                use.user.set_operand(use.index, zero(instruction.type))
    erase_together(dead)
    count("Number of instructions removed", len(dead))


def _simpler_value(instruction: Instruction, demanded: int) -> Value | None:
    source = instruction.operands[0]
    if instruction.opcode == op.SEXT and demanded >> source.type.width == 0:
        return Builder(before=instruction).cast(op.ZEXT, source, instruction.type)
    constant = as_int(instruction.operands[1]) if instruction.row.is_bitwise else None
    if constant is None:
        return None
    touched = ~constant.value if instruction.opcode == op.AND else constant.value
    return source if touched & demanded == 0 else None


def _drop_flags_downstream(changed: Instruction, demands: dict[Value, int], weakened: set[Value]) -> None:
    """The change spreads through users until one has all its bits demanded, and so keeps its value."""
    pending = [changed]
    while pending:
        for user in instruction_users(pending.pop()):
            if user not in weakened and user in demands:
                weakened.add(user)
                drop_poison_facts(user)
                if demands[user] != mask(user.type.width):
                    user.disown()
                    pending.append(user)
