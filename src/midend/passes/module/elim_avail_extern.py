"""`elim-avail-extern`: drops the definitions that were here only to be inlined or read."""

from __future__ import annotations

from midend.ir.function import Function
from midend.ir.module import Module


def run(module: Module) -> None:
    # An alias must name a definition.
    aliased = {alias.aliasee for alias in module.aliases.values()}
    for value in module.globals():
        if (
            value.linkage == "available_externally"
            and value.name not in module.aliases
            and value not in aliased
        ):
            if isinstance(value, Function):
                value.delete_body()
                value.metadata = []
            for role in value.roles.copy():
                value.set_role(role, None)
            value.linkage = "external"
            value.comdat = None
            value.record_change()
