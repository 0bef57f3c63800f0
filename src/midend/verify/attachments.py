"""The rules for the metadata that is attached to instructions. Kinds that we do not know may hold anything."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.constants import ConstantInt
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.metadata import Metadata, MetadataNode, ValueMetadata
from midend.ir.type_rules import takes_fast_math
from midend.ir.types import I32, I64, Type

_MEMORY_OPCODES: Final = (op.LOAD, op.STORE, op.CALL, op.VA_ARG, op.ATOMICRMW, op.CMPXCHG)


def attachment_fault(
    instruction: Instruction, attachments: dict[str, MetadataNode], checked: dict[MetadataNode, str]
) -> str:
    """`checked` has the nodes that were fine as a kind whose rule is the same for all accesses to memory."""
    accesses = isinstance(instruction, MemoryAccess)
    for kind, node in attachments.items():
        if accesses and checked.get(node, "") == kind:
            continue
        fault = _fault(instruction, kind, node)
        if fault:
            return f"!{kind} {fault}"
        if kind == "tbaa" or kind == "alias.scope" or kind == "noalias":
            checked[node] = kind
    return ""


def _fault(instruction: Instruction, kind: str, node: MetadataNode) -> str:
    opcode = instruction.opcode
    if kind == "tbaa":
        return _access_tag_fault(node) if opcode in _MEMORY_OPCODES else "is only for accesses to memory"
    if kind == "prof":
        return _profile_fault(instruction, node)
    if kind == "alias.scope" or kind == "noalias":
        return scope_list_fault(node)
    if kind == "range":
        if opcode != op.LOAD and opcode != op.CALL and opcode != op.INVOKE:
            return "is only for loads, calls and invokes"
        return _ranges_fault(node, instruction.type.scalar)
    if kind == "noalias.addrspace":
        return _ranges_fault(node, I32)
    if kind == "nonnull" or kind == "align":
        if opcode != op.LOAD or not instruction.type.is_pointer:
            return "is only for loads of pointers"
        if kind == "nonnull":
            return "must be empty" if node.operands else ""
        alignment = node.integer(0) or 3
        return "must be a power of two" if alignment & (alignment - 1) else _size_fault(node)
    if kind == "dereferenceable" or kind == "dereferenceable_or_null":
        if (opcode != op.LOAD and opcode != op.INTTOPTR) or not instruction.type.is_pointer:
            return "is only for loads of pointers, and inttoptr"
        return _size_fault(node)
    if kind == "invariant.group" and opcode != op.LOAD and opcode != op.STORE:
        return "is only for loads and stores"
    if kind == "fpmath" and not (takes_fast_math(instruction.type) and len(node.operands) == 1):
        return "needs a floating-point result, and holds one accuracy"
    if kind == "llvm.access.group" and not _is_access_group(node):
        if not all(_is_access_group(operand) for operand in node.operands):
            return "must be an empty distinct node, or a list of them"
    return "must have an operand" if kind == "annotation" and not node.operands else ""


def _is_access_group(node: Metadata | None) -> bool:
    return isinstance(node, MetadataNode) and node.distinct and not node.operands


def _integer(node: MetadataNode, index: int, type: Type) -> ConstantInt | None:
    operand = node.operands[index]
    value = operand.value if isinstance(operand, ValueMetadata) else None
    return value if isinstance(value, ConstantInt) and value.type is type else None


def _size_fault(node: MetadataNode) -> str:
    return "" if len(node.operands) == 1 and _integer(node, 0, I64) is not None else "must hold one i64"


def _access_tag_fault(tag: MetadataNode) -> str:
    base = tag.node(0)
    if base is None or tag.node(1) is None or tag.integer(2) is None:
        return "must hold a base type, an access type and an offset"
    # In the newer format a type starts with its parent, and a tag has a size too.
    extra = int(base.node(0) is not None)
    if not 3 <= len(tag.operands) - extra <= 4:
        return f"must have {3 + extra} or {4 + extra} operands"
    if len(tag.operands) == 4 + extra and tag.integer(3 + extra) not in (0, 1):
        return "must say 0 or 1 for whether the memory is constant"
    return ""


def _profile_fault(instruction: Instruction, node: MetadataNode) -> str:
    name = node.string(0)
    if name is None:
        return "must start with a string"
    if name != "branch_weights":
        return ""
    first = 1 if node.string(1) is None else 2
    count = len(node.operands) - first
    opcode = instruction.opcode
    if opcode == op.INVOKE:
        expected = 1 if count == 1 else 2
    elif opcode == op.CALL or opcode == op.SELECT:
        expected = 1 if opcode == op.CALL else 2
    elif op.ROWS[opcode].is_branch or opcode in (op.INVOKE, op.CALLBR):
        expected = len(instruction.successors)
    else:
        return "cannot give branch weights to this instruction"
    if count != expected:
        return f"must have {expected} branch weights, not {count}"
    for index in range(first, len(node.operands)):
        if node.integer(index) is None:
            return "must have integers for branch weights"
    return ""


def _is_identified(node: MetadataNode, most: int) -> bool:
    """Whether a scope or a domain starts with itself or a string, and ends with its description, if any."""
    count = len(node.operands)
    if count != most - 1 and (count != most or node.string(most - 1) is None):
        return False
    return node.operands[0] is node or node.string(0) is not None


def scope_list_fault(scopes: MetadataNode) -> str:
    for scope in scopes.operands:
        if not isinstance(scope, MetadataNode) or not _is_identified(scope, 3):
            return "must list scopes, each with an identity, a domain and perhaps a name"
        domain = scope.node(1)
        if domain is None or not _is_identified(domain, 2):
            return "must list scopes whose domain has an identity and perhaps a name"
    return ""


def _ranges_fault(node: MetadataNode, type: Type) -> str:
    if not node.operands or len(node.operands) % 2:
        return "must hold at least one pair of bounds"
    previous: ConstantInt | None = None
    for index in range(0, len(node.operands), 2):
        lower = _integer(node, index, type)
        upper = _integer(node, index + 1, type)
        if lower is None or upper is None:
            return f"must have bounds of type '{type}'"
        if lower is upper:
            return "must not have an empty range"
        if previous is not None and lower.signed <= previous.signed:
            return "must have its ranges in order, and apart"
        previous = upper
    return ""
