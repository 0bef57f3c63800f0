"""Where the right to access a local object leaves the pointers that are plainly based on it.

Comparing a pointer gives away its address but not that right, so it is no escape.

A global's users are all over the module, and what a pass does to one function must not depend on how far the others
have got. So they are looked at once, before a group of function passes, by `hidden_variables`. That stays true of
what the others do, since passes only refine them. A function's own code may come to spell an access another way, as
with a table of addresses, so its own uses are always looked at afresh.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.memory.pointers import derived_from
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.effects import MAY_UNWIND, WRITES, effects
from midend.ir.function import Function
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.module import Module
from midend.ir.schema.payloads import CAPTURES_PROVENANCE
from midend.ir.types import VOID
from midend.ir.value import Value
from midend.support.budget import Budget

_MOST_USES: Final = Budget("memory.escapes: most uses", 600)
_MOST_BLOCKS: Final = Budget("memory.escapes: most blocks", 100)
_VARIABLES_PER_FUNCTION: Final = 4


def call_captures(call: Call, index: int) -> bool:
    """Whether the call may keep or return a way to access what its operand points to."""
    if index >= call.argument_count:
        return index < len(call.operands) - 1 and call.intrinsic != "assume"
    stated = call.parameter(index)
    if stated.byval is not None or not stated.any_captures & CAPTURES_PROVENANCE:
        return False
    return call.type is not VOID or effects(call) & (WRITES | MAY_UNWIND) != 0


def passes_pointer_on(value: Value) -> bool:
    """Whether `Escapes` follows a pointer through this value. Any other can yield only one that has escaped."""
    opcode = value.opcode
    return opcode == op.PHI or opcode == op.SELECT or opcode == op.FREEZE or derived_from(value) is not None


@final
class Escapes:
    """The escapes of one object, as the function stands now. `AliasAnalysis.escapes` keeps them up to date."""

    def __init__(self, pointer: Value, function: Function | None = None) -> None:
        self.sites: list[Instruction] = []
        self.returned = False
        # The search ran out of budget.
        self.unknown = False
        # The instructions that take a pointer to the object and do not merely pass it on.
        self.users: dict[Instruction, None] = {}
        # The blocks that can be entered after an escape, once asked for; None if there are too many.
        self._later: set[Block] | None = None
        self._searched = False
        # No function is even lent the pointer. For a global, whose users are all over the module, ask only this.
        self.only_accessed = True
        hidden = None if function is None else function.module.hidden_variables
        if hidden is None or not pointer.row.is_constant:
            self._follow(pointer, None)
        elif pointer in hidden:
            self._follow(pointer, function)
        else:
            self.unknown = True
        self.only_accessed = self.only_accessed and not self.anywhere and not self.returned

    @property
    def anywhere(self) -> bool:
        """Whether it may escape while the function runs."""
        return self.unknown or len(self.sites) > 0

    @property
    def is_ever_published(self) -> bool:
        """Whether other code may come by its address, if only after the function has returned."""
        return self.anywhere or self.returned

    def before(self, instruction: Instruction) -> bool:
        """Whether it may have escaped when the instruction has run."""
        if not self.sites or self.unknown:
            return self.unknown
        if not self._searched:
            self._searched = True
            self._later = self._later_blocks()
        block = instruction.block
        if self._later is None or block in self._later:
            return True
        for site in self.sites:
            if site.parent is block and not instruction.comes_before(site):
                return True
        return False

    def _later_blocks(self) -> set[Block] | None:
        later: set[Block] = set()
        pending = [site.block for site in self.sites]
        while pending:
            successors = pending.pop().successors
            if not _MOST_BLOCKS.allows(len(later) + len(successors)):
                return None
            for successor in successors:
                if successor not in later:
                    later.add(successor)
                    pending.append(successor)
        return later

    def _follow(self, start: Value, within: Function | None) -> None:
        budget = _MOST_USES.size
        pending = [start]
        seen = {start}
        while pending:
            pointer = pending.pop()
            use = pointer.first_use
            while use is not None:
                user = use.user
                if user.opcode == op.EXPRESSION and derived_from(user) is pointer:
                    follows = True
                    budget -= int(within is None)
                elif within is not None and not _is_used_in(user, within):
                    follows = False
                elif isinstance(user, Instruction):
                    follows = user.parent is not None and self._visit(user, use.index)
                    budget -= 1
                else:
                    follows = False
                    budget = -1
                if budget < 0:
                    _MOST_USES.run_out()
                    self.unknown = True
                    return
                if follows and user not in seen:
                    seen.add(user)
                    pending.append(user)
                use = use.next

    def _visit(self, user: Instruction, index: int) -> bool:
        """Note one use, and say whether the user's value points to the object too."""
        opcode = user.opcode
        if isinstance(user, Call):
            derived = derived_from(user) is user.operands[index]
            if derived and user.intrinsic:
                return True
            self.users[user] = None
            if not user.intrinsic_row.is_plain_block_operation:
                self.only_accessed = False
            if call_captures(user, index):
                self.sites.append(user)
            return derived
        if passes_pointer_on(user):
            return True
        self.users[user] = None
        if opcode == op.RET:
            self.returned = True
        elif opcode == op.STORE or opcode == op.CMPXCHG or opcode == op.ATOMICRMW:
            if index != (1 if opcode == op.STORE else 0):
                self.sites.append(user)
        elif opcode != op.LOAD and opcode != op.ICMP and opcode != op.VA_ARG and opcode != op.PTRTOADDR:
            self.sites.append(user)
        return False


def _is_used_in(value: Value, function: Function) -> bool:
    """Whether it is an instruction of the function, or a constant that leads to one."""
    if isinstance(value, Instruction):
        return value.parent is not None and value.parent.function is function
    reached = [value]
    seen = {value}
    for constant in reached:
        for user in constant.users():
            if isinstance(user, Instruction):
                if user.parent is not None and user.parent.function is function:
                    return True
            elif user not in seen:
                seen.add(user)
                reached.append(user)
    return False


def hidden_variables(module: Module, functions: list[Function]) -> set[Value]:
    """The local variables that are only accessed. It may leave out those that these functions do not mention."""
    # Either way gives the functions the same answers, and each is linear in their size.
    few = len(module.variables) <= _VARIABLES_PER_FUNCTION * len(functions)
    candidates: list[Value] = list(module.variables.values()) if few else _mentioned_constants(functions)
    return {
        each
        for each in candidates
        if isinstance(each, GlobalVariable) and each.is_local and Escapes(each).only_accessed
    }


def _mentioned_constants(functions: list[Function]) -> list[Value]:
    found: dict[Value, None] = {}
    pending: list[Value] = []
    for function in functions:
        pending.extend(function.instructions)
    while pending:
        for operand in pending.pop().operands:
            if operand.tracked and operand.row.is_constant and operand not in found:
                found[operand] = None
                if operand.opcode == op.EXPRESSION:
                    pending.append(operand)
    return list(found)
