"""`globaldce`: deletes the globals that nothing outside the module can reach, directly or through others."""

from __future__ import annotations

from midend.ir.constants import Constant
from midend.ir.function import Function
from midend.ir.globals import Comdat, Global, GlobalAlias
from midend.ir.module import Module
from midend.ir.reporting import count
from midend.ir.value import Value


def _comdat_of(value: Global) -> Comdat | None:
    """An alias is in the comdat of what it names."""
    reached: list[Value] = [value]
    for each in reached:
        if isinstance(each, Global) and (not isinstance(each, GlobalAlias) or each.is_ifunc):
            return each.comdat
        reached += [operand for operand in each.operands if operand not in reached]
    return None


def run(module: Module) -> None:
    everything = module.globals()
    # The linker keeps or drops a comdat whole.
    groups: dict[Comdat, list[Value]] = {}
    for value in everything:
        comdat = _comdat_of(value)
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
            for instruction in reached.instructions:
                for operand in instruction.operands:
                    if operand.tracked and isinstance(operand, Constant) and operand not in live:
                        pending.append(operand)
    dead = [value for value in everything if value not in live]
    module.erase(dead)
    count("Number of globals removed", len(dead))
