"""`constmerge`: keeps one of the local constants with the same contents, where nothing looks at their addresses."""

from __future__ import annotations

from midend.ir import opcodes as op
from midend.ir.constants import ConstantBytes
from midend.ir.globals import GlobalVariable
from midend.ir.module import Module
from midend.ir.reporting import count


def run(module: Module) -> None:
    kept = {each for name in ("llvm.used", "llvm.compiler.used") for each in _listed(module, name)}
    first: dict[object, GlobalVariable] = {}
    merged: list[GlobalVariable] = []
    for variable in list(module.variables.values()):
        contents = variable.definitive_initializer()
        if contents is None or not variable.is_constant or not variable.is_local or not variable.unnamed_addr:
            continue
        if (
            variable in kept
            or variable.section
            or variable.comdat
            or variable.thread_local
            or variable.metadata
        ):
            continue
        key = (
            contents.data if isinstance(contents, ConstantBytes) else contents,
            variable.type,
            variable.alignment,
            variable.attributes.text,
            variable.partition,
            str(variable.extras),
        )
        twin = first.setdefault(key, variable)
        if twin is not variable:
            variable.replace_all_uses_with(twin)
            merged.append(variable)
    count("Number of constants merged", len(merged))
    module.erase(list(merged))


def _listed(module: Module, name: str) -> list[object]:
    variable = module.variables.get(name)
    entries = [] if variable is None or variable.initializer is None else variable.initializer.operands
    return [each.operands[0] if each.opcode == op.EXPRESSION else each for each in entries]
