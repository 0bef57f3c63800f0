"""Exceptions, as the Itanium ABI has them: which landing pad takes one, and with what selector."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from midend.interpret.handlers import received
from midend.interpret.stops import Unwind, misuse
from midend.interpret.values import Pointer, leaves
from midend.ir.instructions import LandingPad
from midend.ir.types import I32, PTR, StructType

if TYPE_CHECKING:
    from midend.interpret.machine import Machine


@final
class Exceptions:
    def __init__(self) -> None:
        # By the address of the exception object.
        self.thrown: dict[int, Unwind] = {}
        self.destructors: dict[int, Pointer] = {}
        # What the handler of the clause that took it is given.
        self.received: dict[int, Pointer] = {}
        # The exceptions whose handlers are running, and those among them that were thrown again.
        self.caught: list[Pointer] = []
        self.rethrown: list[int] = []
        self._type_ids: dict[int, int] = {}

    def type_id(self, type_info: Pointer) -> int:
        return self._type_ids.setdefault(type_info.address, len(self._type_ids) + 1)

    def land(self, machine: Machine, pad: LandingPad, clauses: list[object], thrown: Unwind) -> object:
        """The value of a landing pad, or None if the exception passes it by."""
        self.thrown[thrown.exception.address] = thrown
        selector = 0
        for clause in clauses:
            if isinstance(clause, list):
                if not any(self._catches(machine, each, thrown) for each in clause):
                    selector = I32.mask
                    break
            elif isinstance(clause, Pointer) and self._catches(machine, clause, thrown):
                selector = self.type_id(clause)
                break
        if selector == 0 and not pad.cleanup:
            return None
        type = pad.type
        if isinstance(type, StructType) and type.elements == [PTR, I32]:
            return [thrown.exception, selector]
        return thrown.exception if type.is_pointer else machine.zero(type)

    def resumed(self, value: object) -> Unwind:
        """The exception that a `resume` of this value sends on."""
        parts = leaves(value)
        if not parts or isinstance(parts[0], int):
            return Unwind()
        exception = parts[0]
        if not isinstance(exception, Pointer):
            raise misuse("'resume' of", exception)
        known = self.thrown.get(exception.address)
        return Unwind(exception) if known is None else Unwind(exception, known.type_info)

    def _catches(self, machine: Machine, clause: object, thrown: Unwind) -> bool:
        given = received(machine.memory, thrown, clause) if isinstance(clause, Pointer) else None
        if given is not None:
            self.received[thrown.exception.address] = given
        return given is not None
