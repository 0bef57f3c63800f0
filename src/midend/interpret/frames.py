"""The state of one running call, and what its attributes promise for as long as it runs."""

from __future__ import annotations

from typing import final

from midend.interpret.claims import Claim, ScopeHistory
from midend.interpret.code import Code, Step
from midend.interpret.memory import Memory, Restriction
from midend.interpret.promises import Promises
from midend.interpret.values import NOTHING, Allocation, Loan, Pointer
from midend.ir.schema.payloads import ARGUMENT_MEMORY as ARGUMENT_MEMORY
from midend.ir.value import Value


@final
class Frame:
    def __init__(self, code: Code, registers: list[object], memory: Memory) -> None:
        self.code = code
        self.registers = registers
        # The step that is running. In a caller, that is the call.
        self.step: Step = code.entry.target
        self.allocations: list[Allocation] = []
        self.stack_top = memory.stack_top
        self.restriction_count = len(memory.restrictions)
        self.loans: list[Loan] = []
        self.claim_count = len(memory.claims)
        self._scopes: ScopeHistory | None = None
        self.variadic: Pointer | None = None
        # The counter of each hardware loop, by the call that set it.
        self.counters: dict[Value, int] | None = None

    def scope_history(self) -> ScopeHistory:
        if self._scopes is None:
            self._scopes = ScopeHistory()
        return self._scopes

    def begin_claim(self, claim: Claim, memory: Memory) -> None:
        memory.claims.append((self.scope_history(), claim))

    def end_claim(self, memory: Memory) -> None:
        while len(memory.claims) > self.claim_count:
            memory.claims.pop()

    def lend(self, pointer: Pointer, promises: Promises) -> Pointer:
        """The pointer that the callee sees for a parameter that is `noalias`, `readonly` or the like."""
        parent = pointer.loan
        while parent is not None and not parent.active:
            parent = parent.parent
        loan = Loan(parent, promises.may_read, promises.may_write)
        self.loans.append(loan)
        target = pointer.target
        if promises.noalias and target is not None and target is not NOTHING:
            loan.target = target
            if target.exclusive is None:
                target.exclusive = []
            target.exclusive.append(loan)
        return Pointer(target, pointer.address, loan)

    def restrict(self, access: int, arguments: list[object], memory: Memory) -> None:
        targets = [memory.target_of(each) for each in arguments if isinstance(each, Pointer)]
        # The copies for `byval` parameters are the callee's own.
        serial = memory.serial - len(self.allocations)
        restriction = Restriction(access, targets, serial, self.code.function.label())
        memory.restrictions.append(restriction)
        if access & ARGUMENT_MEMORY and len(arguments) == len(self.code.parameters):
            restriction.loans = []
            for index in range(len(arguments)):
                value = self.registers[index]
                if isinstance(value, Pointer):
                    self.registers[index] = self.lend(value, Promises())
                    restriction.loans.append(self.loans[-1])

    def release_allocations(self, kept: int, memory: Memory) -> None:
        while len(self.allocations) > kept:
            memory.release(self.allocations.pop())

    def close(self, memory: Memory) -> None:
        self.release_allocations(0, memory)
        self.end_claim(memory)
        memory.stack_top = self.stack_top
        while len(memory.restrictions) > self.restriction_count:
            memory.restrictions.pop()
        for loan in self.loans:
            loan.active = False
            target = loan.target
            if target is not None and target.exclusive is not None:
                loan.history = {}
                target.exclusive.pop()
                if not target.exclusive:
                    target.exclusive = None
