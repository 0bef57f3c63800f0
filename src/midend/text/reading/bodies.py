"""Reading the body of a function: its blocks, debug records and attachments."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.history import forget_history
from midend.ir.instruction import Instruction
from midend.ir.metadata import DebugRecord, Metadata
from midend.ir.types import VOID
from midend.text.reading import lexer as token
from midend.text.reading.instructions import read_instruction
from midend.text.reading.metadata import read_metadata, read_node, upgrade_access_tag
from midend.text.reading.parser import Parser, Scope
from midend.text.reading.upgrade import record_for_call
from midend.text.reading.values import read_typed_value

_RECORD_OPERANDS: Final = {
    "dbg_value": 4,
    "dbg_declare": 4,
    "dbg_declare_value": 4,
    "dbg_assign": 7,
    "dbg_label": 2,
}
_MIXED_DEBUG_INFO: Final = "a module cannot have both debug records and calls to llvm.dbg intrinsics"


def read_body(parser: Parser, scope: Scope) -> None:
    parser.scope = scope
    parser.expect(token.OPEN_BRACE)
    if parser.kind == token.CLOSE_BRACE:
        raise parser.error("function body requires at least one basic block")
    _read_block(parser, scope)
    while parser.kind != token.CLOSE_BRACE and not parser.at_word("uselistorder"):
        _read_block(parser, scope)
    while parser.accept_word("uselistorder"):
        read_use_list_order(parser)
    parser.expect(token.CLOSE_BRACE)
    check_defined(parser, scope)
    forget_history(scope.function)
    parser.scope = None
    del parser.scopes[scope.function]


def check_defined(parser: Parser, scope: Scope) -> None:
    if scope.undefined:
        raise parser.error(f"use of undefined value '{parser.spelling_at(min(scope.undefined.values()))}'")


def _define_block(parser: Parser, scope: Scope) -> Block:
    start = parser.start
    name = ""
    number = -1
    if parser.kind == token.LABEL:
        name = parser.word
        number = parser.number
        parser.advance()
    if not name:
        number = parser.claim_number(scope, number, start)
    block = scope.named.get(name) if name else scope.numbered.get(number)
    if block is None:
        block = Block(scope.function, name)
        if name:
            scope.named[name] = block
        else:
            scope.numbered[number] = block
    elif not isinstance(block, Block) or scope.undefined.pop(block, -1) < 0:
        raise parser.error(
            f"the name '{name or number}' is taken, or was used for something other than a block", start
        )
    scope.function.place(block)
    parser.note(block, start)
    return block


def _read_block(parser: Parser, scope: Scope) -> None:
    block = _define_block(parser, scope)
    records: list[DebugRecord] | None = None
    while True:
        start = parser.start
        if parser.kind == token.RECORD_NAME:
            records = _added(records, _read_record(parser))
            continue
        name = ""
        number = -1
        named = parser.kind == token.LOCAL
        if named:
            name = parser.word
            number = parser.number
            parser.advance()
            parser.expect(token.EQUALS)
        elif parser.kind == token.LABEL or parser.kind == token.CLOSE_BRACE:
            raise parser.error("expected instruction opcode: the block before this has no terminator")
        instruction = read_instruction(parser, scope)
        if parser.kind == token.COMMA or parser.after_comma:
            _read_attachments(parser, instruction)
        if instruction.type is not VOID:
            parser.define(scope, instruction, name, number, start)
        elif named:
            raise parser.error("instructions returning void cannot have a name", start)
        elif isinstance(instruction, Call) and instruction.intrinsic.startswith("dbg."):
            record = record_for_call(instruction)
            if record is not None:
                if parser.has_debug_records:
                    raise parser.error(_MIXED_DEBUG_INFO, start)
                parser.calls_debug_intrinsics = True
                instruction.erase()
                records = _added(records, record)
                continue
        if records is not None and instruction.opcode != op.PHI:
            instruction.records = records
            records = None
        block.insert(instruction, None)
        parser.note(instruction, start)
        if instruction.row.is_terminator:
            return


def _added(records: list[DebugRecord] | None, record: DebugRecord) -> list[DebugRecord]:
    if records is None:
        return [record]
    records.append(record)
    return records


def _read_attachments(parser: Parser, instruction: Instruction) -> None:
    if not parser.after_comma:
        parser.advance()
    parser.after_comma = False
    while True:
        if parser.kind != token.METADATA_NAME:
            raise parser.error("expected metadata after comma")
        name = parser.word
        parser.advance()
        node = read_node(parser)
        if name == "dbg":
            instruction.location = node
        else:
            if name == "tbaa":
                node = upgrade_access_tag(parser, node)
                parser.module.has_type_tags = True
            if instruction.metadata is not None:
                instruction.set_metadata(name, node)
            else:
                # Most instructions have one attachment, and many the same one.
                shared = parser.lone_attachments.get(node)
                if shared is None or name not in shared:
                    shared = parser.lone_attachments[node] = {name: node}
                instruction.metadata = shared
        if not parser.accept(token.COMMA):
            return


def _read_record(parser: Parser) -> DebugRecord:
    count = _RECORD_OPERANDS.get(parser.word)
    if count is None:
        raise parser.error("expected debug record type here")
    if parser.calls_debug_intrinsics:
        raise parser.error(_MIXED_DEBUG_INFO)
    parser.has_debug_records = True
    kind = parser.word[4:]
    parser.advance()
    parser.expect(token.OPEN_PARENTHESIS)
    operands: list[Metadata] = []
    for index in range(count):
        if index:
            parser.expect(token.COMMA)
        holds_value = (index == 0 and count > 2) or index == 4
        operands.append(read_metadata(parser, True) if holds_value else read_node(parser))
    parser.expect(token.CLOSE_PARENTHESIS)
    return DebugRecord(kind, operands)


def read_use_list_order(parser: Parser) -> None:
    """What follows `uselistorder`. The order of uses has no meaning, so it is checked and dropped."""
    read_typed_value(parser)
    skip_permutation(parser)


def skip_permutation(parser: Parser) -> None:
    parser.expect(token.COMMA)
    start = parser.start
    parser.expect(token.OPEN_BRACE)
    indices = [parser.take_unsigned(32)]
    while parser.continues(token.CLOSE_BRACE):
        indices.append(parser.take_unsigned(32))
    identity = list(range(len(indices)))
    if sorted(indices) != identity or indices == identity:
        raise parser.error(
            "expected distinct uselistorder indexes in range [0, size) that change the order", start
        )
