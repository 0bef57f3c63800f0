"""`globaldce`: deletes the globals that nothing outside the module can reach, directly or through others."""

from __future__ import annotations

from midend.ir.function import Function
from midend.ir.globals import Comdat, Global, GlobalAlias
from midend.ir.history import mentions_of
from midend.ir.module import Module
from midend.ir.reporting import count
from midend.ir.value import Value


def _comdat_of(value: Value, known: dict[Value, Comdat | None]) -> Comdat | None:
    """An alias is in the comdat of what it names. `known` keeps a chain of them from being followed twice."""
    path: list[Value] = []
    while value not in known:
        if isinstance(value, Global) and (not isinstance(value, GlobalAlias) or value.is_ifunc):
            known[value] = value.comdat
            break
        known[value] = None
        path.append(value)
        mentioned = [operand for operand in value.operands if operand.tracked]
        if mentioned:
            value = mentioned[0]
    for each in path:
        known[each] = known[value]
    return known[value]


def run(module: Module) -> None:
    everything = module.globals()
    # The linker keeps or drops a comdat whole.
    groups: dict[Comdat, list[Value]] = {}
    known: dict[Value, Comdat | None] = {}
    for value in everything:
        comdat = _comdat_of(value, known)
        if comdat is not None:
            groups.setdefault(comdat, []).append(value)
    pending: list[Value] = [
        value for value in everything if not value.is_discardable and not value.is_declaration
    ]
    live: set[Value] = set()
    while pending:
        reached = pending.pop()
        if reached in live:
            continue
        live.add(reached)
        pending += [operand for operand in reached.operands if operand.tracked]
        if isinstance(reached, Global) and reached.comdat is not None:
            pending += groups.pop(reached.comdat, [])
        if isinstance(reached, Function):
            for use in mentions_of(reached):
                pending.append(use.user.operands[use.index])
    dead = [value for value in everything if value not in live]
    module.erase(dead)
    count("Number of globals removed", len(dead))
