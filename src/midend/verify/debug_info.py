"""The rules of debug information that a pass can break: locations, scopes, records and expressions.

Types and other nodes that passes never touch are left to `debug_nodes`, which keeps `-g` cheap. As in LLVM, debug
information counts only in a module that states its version.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.call import Call, intrinsic_of
from midend.ir.debug_info import expression_items, split_fragment, variable_bits
from midend.ir.function import Argument, Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.metadata import DebugRecord, Metadata, MetadataNode, ValueMetadata
from midend.ir.module import Module
from midend.verify.faults import DebugInfoError

_VERSION: Final = 3
_ARGUMENT_COUNTS: Final = {
    "DW_OP_LLVM_fragment": 2,
    "DW_OP_LLVM_convert": 2,
    "DW_OP_LLVM_extract_bits_sext": 2,
    "DW_OP_LLVM_extract_bits_zext": 2,
    "DW_OP_LLVM_arg": 1,
    "DW_OP_LLVM_entry_value": 1,
    "DW_OP_constu": 1,
    "DW_OP_consts": 1,
    "DW_OP_plus_uconst": 1,
    "DW_OP_deref_size": 1,
}


def has_debug_version(module: Module) -> bool:
    return module.flag("Debug Info Version") == _VERSION


def verify_debug_info(module: Module, functions: list[Function]) -> None:
    if not has_debug_version(module):
        return
    scopes = _Scopes()
    owners: dict[MetadataNode, Function] = {}
    for function in functions:
        subprogram = function.get_metadata("dbg")
        if subprogram is not None:
            if subprogram.kind != "DISubprogram" or subprogram.distinct == function.is_declaration:
                rule = "!dbg must be a DISubprogram, and distinct for a definition alone"
                raise DebugInfoError(rule, function, function)
            if subprogram.distinct and owners.setdefault(subprogram, function) is not function:
                raise DebugInfoError("two functions have the same DISubprogram", function, function)
            retained = subprogram.node_field("retainedNodes")
            for node in [] if retained is None else retained.operands:
                if isinstance(node, MetadataNode) and scopes.subprogram(node) is not subprogram:
                    raise DebugInfoError("a retained node belongs to another subprogram", function, function)
        block = function.first
        while block is not None:
            instruction = block.first
            while instruction is not None:
                fault = _instruction_fault(instruction, subprogram, scopes)
                if fault:
                    raise DebugInfoError(fault, instruction, function)
                instruction = instruction.next
            block = block.next


@final
class _Scopes:
    """Follows chains of scopes and of inlining, each once."""

    def __init__(self) -> None:
        self._subprograms: dict[MetadataNode, MetadataNode | None] = {}
        self._outermost: dict[MetadataNode, MetadataNode | None] = {}
        # Valid expressions, each with where its fragment starts and ends; zeros if it has none.
        self.fragments: dict[MetadataNode, tuple[int, int]] = {}
        self._bits: dict[MetadataNode | None, int] = {}

    def bits(self, variable: MetadataNode) -> int:
        type = variable.node_field("type")
        if type not in self._bits:
            self._bits[type] = variable_bits(variable)
        return self._bits[type]

    def subprogram(self, scope: MetadataNode | None) -> MetadataNode | None:
        """The subprogram in whose source a scope, a variable or a label stands."""
        if scope is None or scope.kind == "DISubprogram":
            return scope
        known = self._subprograms
        found = known.get(scope)
        if found is not None:
            return found
        path: list[MetadataNode] = []
        inner: MetadataNode | None = scope
        while inner is not None and inner.kind != "DISubprogram":
            if inner in known:
                inner = known[inner]
                break
            # Should the chain be a cycle, this ends it.
            known[inner] = None
            path.append(inner)
            inner = inner.node_field("scope")
        for each in path:
            known[each] = inner
        return inner

    def host(self, location: MetadataNode) -> MetadataNode | None:
        """The subprogram into which a location has been inlined, or else its own."""
        site = location.node(1)
        if site is None:
            return self.subprogram(location.node(0))
        known = self._outermost
        found = known.get(site)
        if found is not None:
            return found
        path: list[MetadataNode] = []
        while site is not None and site not in known:
            known[site] = None
            path.append(site)
            site = site.node_field("inlinedAt")
        found = self.subprogram(path[-1]) if site is None else known[site]
        for each in path:
            known[each] = found
        return found


def _instruction_fault(instruction: Instruction, subprogram: MetadataNode | None, scopes: _Scopes) -> str:
    if instruction.records is not None:
        if isinstance(instruction, Phi):
            return "a debug record cannot stand before a phi"
        for record in instruction.records:
            fault = _record_fault(record, instruction.function, scopes) or _location_fault(
                record.operands[-1], subprogram, scopes
            )
            if fault:
                return f"in a #dbg_{record.kind} before this: {fault}"
    if instruction.metadata is not None and instruction.opcode != op.STORE:
        fault = _attachment_fault(instruction, subprogram, scopes)
        if fault:
            return fault
    if instruction.location is not None:
        return _location_fault(instruction.location, subprogram, scopes)
    if subprogram is not None and isinstance(instruction, Call):
        callee = instruction.called_function
        if (
            callee is not None
            and not callee.is_declaration
            and callee.get_metadata("dbg") is not None
            and not callee.is_interposable
        ):
            return "an inlinable call in a function with debug info must have a !dbg location"
    return ""


def _attachment_fault(instruction: Instruction, subprogram: MetadataNode | None, scopes: _Scopes) -> str:
    loop = instruction.get_metadata("llvm.loop") if instruction.row.is_terminator else None
    if loop is not None:
        for operand in loop.operands:
            if isinstance(operand, MetadataNode) and operand.kind == "DILocation":
                fault = _location_fault(operand, subprogram, scopes)
                if fault:
                    return "in !llvm.loop: " + fault
    if instruction.get_metadata("DIAssignID") is not None:
        if instruction.opcode != op.ALLOCA and not intrinsic_of(instruction):
            return "!DIAssignID is only for stores, allocas and calls of intrinsics"
    return ""


def _location_fault(location: Metadata, subprogram: MetadataNode | None, scopes: _Scopes) -> str:
    if not isinstance(location, MetadataNode) or location.kind != "DILocation":
        return "a location must be a DILocation"
    if subprogram is not None and scopes.host(location) is not subprogram:
        return "the location's scope is not in this function's DISubprogram"
    return ""


def _record_fault(record: DebugRecord, function: Function, scopes: _Scopes) -> str:
    is_label = record.kind == "label"
    subject = record.operands[0 if is_label else 1]
    expected = "DILabel" if is_label else "DILocalVariable"
    if not isinstance(subject, MetadataNode) or subject.kind != expected:
        return f"expected a {expected}"
    location = record.operands[-1]
    scope = location.node_field("scope") if isinstance(location, MetadataNode) else None
    if scope is not None and scopes.subprogram(scope) is not scopes.subprogram(subject):
        return f"the {expected} and the location are in different subprograms"
    if is_label:
        return ""
    held = record.operands[0]
    if isinstance(held, ValueMetadata):
        value = held.value
        if isinstance(value, Argument) and value.function is not function:
            return "the value is another function's"
        if isinstance(value, Instruction) and (value.parent is None or value.parent.function is not function):
            return "the value is not in this function"
        if record.kind == "declare" and not (value.type.is_pointer or value.type.is_int):
            return "the address must be a pointer or an integer"
    elif not isinstance(held, MetadataNode):
        return "expected a value, a DIArgList or an empty node"
    expression = record.operands[2]
    if not isinstance(expression, MetadataNode) or expression.kind != "DIExpression":
        return "expected a DIExpression"
    if record.kind == "assign" and not _is_kind(record.operands[3], "DIAssignID"):
        return "expected a DIAssignID"
    if expression not in scopes.fragments:
        items = expression_items(expression)
        if not _is_valid_expression(items):
            return "invalid DIExpression"
        fragment = [int(item) for item in split_fragment(items)[1][1:]]
        scopes.fragments[expression] = (fragment[0], sum(fragment)) if fragment else (0, 0)
    start, end = scopes.fragments[expression]
    bits = scopes.bits(subject) if end else 0
    if bits and (end > bits or end - start == bits) and "DIFlagArtificial" not in subject.text_field("flags"):
        return "a fragment must lie within its variable, and be less than all of it"
    return ""


def _is_kind(metadata: Metadata, kind: str) -> bool:
    return isinstance(metadata, MetadataNode) and metadata.kind == kind


def _is_valid_expression(items: list[str]) -> bool:
    index = 0
    while index < len(items):
        operation = items[index]
        index += 1 + _ARGUMENT_COUNTS.get(operation, 0)
        if index > len(items) or (operation == "DW_OP_swap" and len(items) == 1):
            return False
        if operation == "DW_OP_LLVM_fragment":
            return (
                index == len(items)
                and items[-1].isdigit()
                and items[-2].isdigit()
                and items.count(operation) == 1
            )
        if operation == "DW_OP_stack_value" and index < len(items) and items[index] != "DW_OP_LLVM_fragment":
            return False
    return "DW_OP_LLVM_fragment" not in items
