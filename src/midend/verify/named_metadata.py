"""The rules for module flags, and for other named metadata with a meaning."""

from __future__ import annotations

from typing import Final

from midend.ir.metadata import MetadataNode
from midend.ir.module import Module
from midend.verify.faults import VerifyError

# How flags of two modules are merged.
_REQUIRE: Final = 3
_APPEND: Final = 5
_APPEND_UNIQUE: Final = 6
_MAXIMUM: Final = 7
_MINIMUM: Final = 8
_INTEGER_FLAGS: Final = ("wchar_size", "SemanticInterposition")


def verify_named_metadata(module: Module) -> None:
    for name in ("llvm.ident", "llvm.commandline"):
        for node in module.named_metadata.get(name, []):
            if len(node.operands) != 1 or node.string(0) is None:
                raise VerifyError(f"an entry of !{name} must hold one string", node)
    seen: set[str] = set()
    for node in module.named_metadata.get("llvm.module.flags", []):
        fault = _flag_fault(node, seen)
        if fault:
            raise VerifyError(fault, node)


def _flag_fault(flag: MetadataNode, seen: set[str]) -> str:
    behaviour = flag.integer(0) or 0
    name = flag.string(1)
    if len(flag.operands) != 3 or not 1 <= behaviour <= _MINIMUM or name is None:
        return f"a module flag must hold a behaviour from 1 to {_MINIMUM}, a name and a value"
    if (behaviour >= _MAXIMUM or name in _INTEGER_FLAGS) and flag.integer(2) is None:
        return f"the module flag '{name}' needs an integer"
    if behaviour in (_REQUIRE, _APPEND, _APPEND_UNIQUE) and flag.node(2) is None:
        return f"the module flag '{name}' needs a node"
    edges = flag.node(2) if name == "CG Profile" else None
    for edge in [] if edges is None else edges.operands:
        if not isinstance(edge, MetadataNode) or len(edge.operands) != 3 or edge.integer(2) is None:
            return "each entry of the module flag 'CG Profile' must hold a caller, a callee and a count"
    if behaviour != _REQUIRE:
        if name in seen:
            return f"the module flag '{name}' is given twice"
        seen.add(name)
    return ""
