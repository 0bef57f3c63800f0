"""`print<memoryssa>`: the function's instructions with their memory accesses. A use names its clobber."""

from __future__ import annotations

from midend.analysis.memory.memory_ssa import LIVE_ON_ENTRY, USE, Access, MemorySSA
from midend.ir.function import Function
from midend.text.printer import Names, print_instruction


def _name(state: Access) -> str:
    return "liveOnEntry" if state.kind == LIVE_ON_ENTRY else str(state.number)


def describe(function: Function) -> str:
    memory = MemorySSA(function)
    names = Names(function)
    lines = [f"MemorySSA for function: {function.name}"]
    for block in function.blocks:
        lines.append(names.of(block)[1:] + ":")
        merge = memory.merge(block)
        if merge is not None and merge.incoming is not None:
            entries = [
                f"{{{names.of(source)[1:]},{_name(state)}}}" for source, state in merge.incoming.items()
            ]
            lines.append(f"; {merge.number} = MemoryPhi({','.join(entries)})")
        for instruction in block.instructions:
            access = memory.access(instruction)
            if access is not None and access.kind == USE:
                lines.append(f"; MemoryUse({_name(memory.clobber(instruction))})")
            elif access is not None:
                lines.append(f"; {access.number} = MemoryDef({_name(access.previous)})")
            lines.append("  " + print_instruction(instruction, names).strip())
    return "\n".join(lines) + "\n"
