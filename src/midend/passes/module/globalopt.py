"""`globalopt`: makes use of knowing every access to a local variable.

One that is never read loses its stores. One that never gets a new value is a constant. A global whose address is
never compared or let out may share it with another.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import ConstantExpression, is_zero
from midend.ir.deletion import erase_with_operands
from midend.ir.globals import Global, GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, Store
from midend.ir.module import Module
from midend.ir.reporting import count
from midend.ir.value import Value
from midend.support.budget import Budget

# The limit keeps the time linear where each round frees only one more variable.
_MOST_ROUNDS: Final = Budget("module.globalopt: most rounds", 8)


@final
class _Accesses:
    def __init__(self, variable: GlobalVariable) -> None:
        self.escapes = False
        self.is_read = False
        self.writes: list[Instruction] = []
        variable.remove_dead_users()
        pointers: list[Value] = [variable]
        for pointer in pointers:
            for use in pointer.uses():
                user = use.user
                if isinstance(user, Instruction) and user.function.stated.optnone:
                    self.escapes = True
                elif user.opcode == op.GETELEMENTPTR and user.type.is_pointer:
                    pointers.append(user)
                elif (
                    isinstance(user, ConstantExpression)
                    and user.operation == op.GETELEMENTPTR
                    and use.index == 0
                ):
                    pointers.append(user)
                elif isinstance(user, Load) and user.is_simple:  # An atomic load may need writable memory.
                    self.is_read = True
                elif isinstance(user, Store) and user.is_unordered and use.index == 1:
                    self.writes.append(user)
                elif (
                    isinstance(user, Call)
                    and user.intrinsic_row.is_plain_block_operation
                    and is_zero(user.operands[3])
                ):
                    if use.index == 0:
                        self.writes.append(user)
                    else:
                        self.is_read = True
                else:
                    self.escapes = True
                if self.escapes:
                    return


def run(module: Module) -> None:
    # Removing the stores to one variable can leave another unread.
    pending = list(module.variables.values())
    for _ in range(_MOST_ROUNDS.size):
        epoch = module.epoch
        pending = [variable for variable in pending if variable.is_local and _optimize(variable)]
        if module.epoch == epoch:
            break
    else:
        _MOST_ROUNDS.run_out()
    dead: list[Global] = []
    for value in module.globals():
        if value.is_local and value.comdat is None:
            value.remove_dead_users()
            if not value.has_uses():
                dead.append(value)
    module.erase(dead)
    count("Number of globals deleted", len(dead))


def _optimize(variable: GlobalVariable) -> bool:
    """Whether there may be more to do to it."""
    initializer = variable.definitive_initializer()
    if initializer is None or variable.section or variable.is_constant:
        return False
    accesses = _Accesses(variable)
    if accesses.escapes:
        return False
    if accesses.is_read:
        for write in accesses.writes:
            if not (isinstance(write, Store) and write.pointer is variable and write.value is initializer):
                return True
    elif _may_hold_pointers(accesses.writes):
        return False
    for write in accesses.writes:
        if not write.erased:
            erase_with_operands(write)
    variable.is_constant = True
    variable.unnamed_addr = "unnamed_addr"
    variable.record_change()
    count("Number of globals marked constant")
    return False


def _may_hold_pointers(writes: list[Instruction]) -> bool:
    """A leak checker takes a global as a root, so a pointer that is stored there is kept."""
    for write in writes:
        if isinstance(write, Store) and write.value.type.is_pointer and not write.value.row.is_constant:
            return True
    return False
