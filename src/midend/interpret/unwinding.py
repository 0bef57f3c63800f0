"""Exceptions, as the Itanium ABI has them: which landing pad takes one, and with what selector."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from midend.interpret.stops import Unwind, misuse
from midend.interpret.values import Allocation, Pointer, leaves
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
        # The offset, in the thrown object, of the class that the clause which took it named.
        self.base_offsets: dict[int, int] = {}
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
        if not isinstance(clause, Pointer):
            return False
        pending = [(thrown.type_info, 0)]
        seen: set[int] = set()
        while pending:
            type_info, offset = pending.pop()
            if clause.address == 0 or clause.address == type_info.address:
                self.base_offsets[thrown.exception.address] = offset
                return True
            if type_info.address not in seen and type_info.target is not None:
                seen.add(type_info.address)
                pending += [
                    (base, offset + extra) for base, extra in _base_classes(machine, type_info.target)
                ]
        return False


def _base_classes(machine: Machine, type_info: Allocation) -> list[tuple[Pointer, int]]:
    """The public, non-virtual bases that a C++ `type_info` lists, each with its offset."""
    memory = machine.memory
    word = memory.pointer_size
    if not type_info.accessible or type_info.size < 3 * word:
        return []
    table = memory.stored_pointer(type_info, 0, word)
    owner = None if table is None or table.target is None else table.target.owner
    kind = "" if owner is None else owner.name
    bases: list[tuple[Pointer, int]] = []
    if "__si_class_type_info" in kind:
        base = memory.stored_pointer(type_info, 2 * word, word)
        if base is not None:
            bases.append((base, 0))
    elif "__vmi_class_type_info" in kind:
        for offset in range(2 * word + 8, type_info.size - 2 * word + 1, 2 * word):
            base = memory.stored_pointer(type_info, offset, word)
            flags = memory.read_bits(type_info, offset + word, word, 8 * word)
            if base is not None and isinstance(flags, int) and flags & 3 == 2:
                bases.append((base, flags >> 8))
    return bases
