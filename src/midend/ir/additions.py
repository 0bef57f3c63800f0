"""Lets functions be optimized in any order, and still add their globals to the module in one order.

A function pass adds only declarations, which go by their name, and local variables, whose name is any unused one.
"""

from __future__ import annotations

from itertools import islice
from typing import final

from midend.ir.globals import Global
from midend.ir.instruction import Instruction
from midend.ir.module import Module


@final
class Additions:
    """Watches what is added to a module from now on."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._function_count = len(module.functions)
        self._variable_count = len(module.variables)
        self._suffix = module.name_suffix

    def so_far(self) -> list[Global]:
        module = self._module
        added: list[Global] = []
        added.extend(
            islice(reversed(module.variables.values()), len(module.variables) - self._variable_count)
        )
        added.extend(
            islice(reversed(module.functions.values()), len(module.functions) - self._function_count)
        )
        added.reverse()
        return added

    def withdraw(self) -> list[Global]:
        """Take the new globals out of the module, and give them the names that were first asked for."""
        module = self._module
        added = self.so_far()
        for value in added:
            module.unlist(value)
            value.name = module.wanted_names.pop(value.name, value.name)
        module.name_suffix = self._suffix
        return added


def admit(module: Module, added: list[Global]) -> None:
    """Add withdrawn globals as if they were made just now: a declaration that is there already is used."""
    for value in added:
        if value.is_local:
            value.name = module.unused_name(value.name)
        twin = module.lookup(value.name)
        if twin is None:
            module.add(value)
            continue
        for use in value.uses():
            user = use.user
            if isinstance(user, Instruction):
                # Out of its block for the moment, since later passes must not take this for a change.
                block = user.parent
                user.parent = None
                user.set_operand(use.index, twin)
                user.parent = block
        value.replace_all_uses_with(twin)
