"""Keeping debug information true as code changes."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.constants import ConstantInt
from midend.ir.metadata import DebugRecord, Metadata, MetadataNode, ValueMetadata, location_node
from midend.ir.value import Value

_FRAGMENT: Final = "DW_OP_LLVM_fragment"
_LONGEST_EXPRESSION: Final = 64
_LONGEST_TYPEDEF_CHAIN: Final = 32
_DWARF_OPERATIONS: Final = {
    op.ADD: "DW_OP_plus",
    op.SUB: "DW_OP_minus",
    op.MUL: "DW_OP_mul",
    op.SHL: "DW_OP_shl",
    op.AND: "DW_OP_and",
    op.OR: "DW_OP_or",
    op.XOR: "DW_OP_xor",
}


def expression_items(expression: Metadata | None) -> list[str]:
    """The operations and numbers of a `DIExpression`."""
    if not isinstance(expression, MetadataNode) or not expression.pieces:
        return []
    return expression.pieces[0].replace(",", " ").split()


def debug_expression(items: list[str]) -> MetadataNode:
    return MetadataNode([], False, "DIExpression", [", ".join(items)])


def split_fragment(items: list[str]) -> tuple[list[str], list[str]]:
    """An expression's items before its fragment, and those of the fragment."""
    cut = items.index(_FRAGMENT) if _FRAGMENT in items else len(items)
    return items[:cut], items[cut:]


def _describe_through(record: DebugRecord, source: Value, operations: list[str]) -> None:
    """Make a value record say that its value is `source` put through these DWARF operations."""
    body, fragment = split_fragment(expression_items(record.operands[2]))
    if len(body) > _LONGEST_EXPRESSION or "DW_OP_LLVM_arg" in body or "DW_OP_LLVM_entry_value" in body:
        return
    if operations and not body:
        body = ["DW_OP_stack_value"]
    record.set_operand(0, ValueMetadata(source))
    record.set_operand(2, debug_expression(operations + body + fragment))


def salvage_debug_values(instruction: Value, records: list[DebugRecord]) -> None:
    """Before an instruction is erased, restate the records of its value in terms of its first operand."""
    operations = _as_dwarf(instruction)
    if operations is None or instruction.operands[0] is instruction:
        return
    for record in records.copy():
        held = record.operands[0]
        if record.kind == "value" and isinstance(held, ValueMetadata) and held.value is instruction:
            _describe_through(record, instruction.operands[0], operations)


def _as_dwarf(instruction: Value) -> list[str] | None:
    opcode = instruction.opcode
    if instruction.type.is_vector or instruction.type.width > 64:
        return None
    if opcode == op.BITCAST:
        return []
    if op.ROWS[opcode].is_resize:
        encoding = "DW_ATE_signed" if opcode == op.SEXT else "DW_ATE_unsigned"
        widths = [instruction.operands[0].type.width, instruction.type.width]
        return [item for width in widths for item in ("DW_OP_LLVM_convert", str(width), encoding)]
    if opcode in _DWARF_OPERATIONS:
        constant = instruction.operands[1]
        if isinstance(constant, ConstantInt):
            return ["DW_OP_constu", str(constant.signed % (1 << 64)), _DWARF_OPERATIONS[opcode]]
    return None


def line_zero(location: MetadataNode | None) -> MetadataNode | None:
    """A location in the same scope that claims no line."""
    if location is None or location.kind != "DILocation":
        return None
    return location_node(0, 0, location.operands)


def merged_location(first: MetadataNode | None, second: MetadataNode | None) -> MetadataNode | None:
    """The location of an instruction that stands for two."""
    return first if first is second else line_zero(second if first is None else first)


def source_position(location: MetadataNode | None) -> tuple[str, int, int]:
    """The file, line and column of a location; an empty name and zeros where they are not known."""
    if location is None:
        return "", 0, 0
    scope = location.node_field("scope")
    file = None if scope is None else scope.node_field("file")
    name = "" if file is None else file.text_field("filename").strip('"')
    return name, location.line, location.column


def position_in_caller(location: MetadataNode | None) -> tuple[str, int, int]:
    """As `source_position`, but what was inlined from another file, such as an iterator, counts as its call."""
    chain = [source_position(location)]
    while location is not None and (location := location.node_field("inlinedAt")) is not None:
        chain.append(source_position(location))
    return next(position for position in chain if position[0] == chain[-1][0])


def declarations_of(address: Value) -> list[DebugRecord]:
    """The `#dbg_declare` records that place a variable at this address."""
    found: list[DebugRecord] = []
    if address.handle is not None:
        for record in address.handle.records:
            held = record.operands[0]
            if record.kind == "declare" and isinstance(held, ValueMetadata) and held.value is address:
                if record not in found:
                    found.append(record)
    return found


def _described_bits(record: DebugRecord) -> int:
    """The size of the variable, or the part of it, that a record is about; 0 if it is not known."""
    fragment = split_fragment(expression_items(record.operands[2]))[1]
    if len(fragment) == 3:
        return int(fragment[2])
    return variable_bits(record.operands[1])


def variable_bits(variable: Metadata) -> int:
    """The size of a variable; 0 if it is not known."""
    type = variable.node_field("type") if isinstance(variable, MetadataNode) else None
    for _ in range(_LONGEST_TYPEDEF_CHAIN):
        if type is None:
            break
        bits = type.number_field("size")
        if bits:
            return bits
        type = type.node_field("baseType")
    return 0


def value_record(declaration: DebugRecord, value: Value) -> DebugRecord | None:
    """The record that says that the declared slot now holds `value`; None if that cannot be said."""
    body = split_fragment(expression_items(declaration.operands[2]))[0]
    if body and body != ["DW_OP_deref"]:
        return None
    return DebugRecord("value", [ValueMetadata(value), *declaration.operands[1:]])


def fragment_declaration(
    declaration: DebugRecord, address: Value, start: int, size: int
) -> DebugRecord | None:
    """The record for a new slot that holds some bytes of a declared one; None if they are not the variable's."""
    body, fragment = split_fragment(expression_items(declaration.operands[2]))
    whole = _described_bits(declaration)
    bits = min(size * 8, whole - start * 8)
    if body or bits <= 0:
        return None
    expression = declaration.operands[2]
    if bits != whole:
        offset = start * 8 + (int(fragment[1]) if fragment else 0)
        expression = debug_expression([_FRAGMENT, str(offset), str(bits)])
    return DebugRecord(
        "declare", [ValueMetadata(address), declaration.operands[1], expression, declaration.operands[3]]
    )
