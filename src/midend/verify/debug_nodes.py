"""Debug nodes whose fields refer to the wrong kind of thing, such as a variable whose type is a file.

Passes never edit types, so these are looked for once. The reader notes them as it passes, which costs valid input
no walk over its nodes. This module decides whether they matter.
"""

from __future__ import annotations

from midend.ir.metadata import Metadata, MetadataNode
from midend.ir.module import Module
from midend.text.diagnostics import NodeFaults


def lasting_fault(module: Module, faults: NodeFaults) -> tuple[int, str] | None:
    """A fault that would remain if the debug information were dropped."""
    roots: list[Metadata | None] = []
    for name, nodes in module.named_metadata.items():
        if not name.startswith("llvm.dbg."):
            roots.extend(nodes)
    return _first_fault(roots, faults)


def debug_info_fault(module: Module, faults: NodeFaults) -> tuple[int, str] | None:
    roots: list[Metadata | None] = []
    roots.extend(module.named_metadata.get("llvm.dbg.cu", []))
    for value in module.globals():
        roots.append(value.get_metadata("dbg"))
    for function in module.definitions():
        for instruction in function.instructions:
            roots.append(instruction.location)
            for record in instruction.records or []:
                roots.extend(record.operands)
    return _first_fault(roots, faults)


def _first_fault(pending: list[Metadata | None], faults: NodeFaults) -> tuple[int, str] | None:
    seen: set[MetadataNode] = set()
    while pending:
        node = pending.pop()
        if isinstance(node, MetadataNode) and node not in seen:
            if node in faults:
                return faults[node]
            seen.add(node)
            pending.extend(node.operands)
    return None
