"""Undoing edits to a module. The editor says what it is about to change, so an edit costs what it touches.

Adding a global needs no notice. Erasing one only hides it until `commit`, since what it takes along, its body
and the constants that are built on it, could not be brought back.
"""

from __future__ import annotations

from typing import final

from midend.ir.constants import as_constant
from midend.ir.copying import Snapshot
from midend.ir.function import Function
from midend.ir.globals import Global
from midend.ir.instruction import Instruction
from midend.ir.module import Module
from midend.ir.value import ACTIVITY, Value
from midend.support.errors import IRError


@final
class _Heading:
    """What a global is, apart from a function's body and attributes."""

    def __init__(self, value: Global) -> None:
        self.value = value
        self.linkage = value.linkage
        self.roles = value.roles.copy()
        self.operands = value.operands.copy()

    def restore(self) -> None:
        value = self.value
        value.linkage = self.linkage
        for role in value.roles.copy():
            value.set_role(role, None)
        for role, operand in zip(self.roles, self.operands):
            value.set_role(role, as_constant(operand))
        value.record_change()


@final
class Checkpoint:
    """It ends with `commit` or `roll_back`. No block whose address is taken may be erased meanwhile."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.bodies: dict[Function, Snapshot] = {}
        self._headings: dict[Global, _Heading] = {}
        # New globals go to the end of their dictionaries, so until one moves, counts tell the old from the new.
        self._alias_count = len(module.aliases)
        self._variable_count = len(module.variables)
        self._function_count = len(module.functions)
        self._names: dict[Global, str] | None = None
        self._hidden: list[Global] = []
        self._triple = module.triple
        self._structs = module.structs.copy()
        self._layout = module.layout

    def keep_body(self, function: Function) -> None:
        if function not in self.bodies:
            self.bodies[function] = Snapshot(function)

    def keep_heading(self, value: Global) -> None:
        if value not in self._headings:
            self._headings[value] = _Heading(value)

    def keep_names(self) -> dict[Global, str]:
        """Call this before renaming a global."""
        names = self._names
        if names is None:
            module = self.module
            old: list[Global] = list(module.aliases.values())
            del old[self._alias_count :]
            old.extend(list(module.variables.values())[: self._variable_count])
            old.extend(list(module.functions.values())[: self._function_count])
            names = self._names = {value: value.name for value in old}
        return names

    def erase(self, values: list[Global]) -> None:
        """Erase globals that nothing uses but one another, or refuse before any change."""
        doomed = set(values)
        for value in values:
            value.check_alive()
            user = _user_outside(value, doomed)
            if user is not None:
                raise IRError(
                    f"cannot erase {value.label()}: {user.label()} still uses it; erase both at once"
                )
        self.keep_names()
        for value in dict.fromkeys(values):
            self.module.unlist(value)
            value.erased = True
            value.erased_by = ACTIVITY.pass_name
            self._hidden.append(value)
        self.module.epoch += 1

    def commit(self) -> None:
        self._reveal()
        self.module.erase(self._hidden)

    def roll_back(self) -> None:
        module = self.module
        names = self.keep_names()
        self._reveal()
        for snapshot in self.bodies.values():
            snapshot.restore()
        for heading in self._headings.values():
            heading.restore()
        module.erase([value for value in module.globals() + self._hidden if value not in names])
        for value in module.globals():
            module.unlist(value)
        for value, name in names.items():
            value.name = name
            module.add(value)
        module.triple = self._triple
        module.structs = self._structs
        module.layout = self._layout

    def _reveal(self) -> None:
        for value in self._hidden:
            value.erased = False


def _user_outside(value: Global, doomed: set[Global]) -> Global | None:
    """A global that stays and that uses the value, be it through constants."""
    pending: list[Value] = [value]
    seen: set[Value] = set()
    while pending:
        for user in pending.pop().users():
            owner = user.function if isinstance(user, Instruction) else user
            if isinstance(owner, Global):
                if owner not in doomed and not owner.erased:
                    return owner
            elif user not in seen:
                seen.add(user)
                pending.append(user)
    return None
