"""Reading one instruction. Types are checked as far as building it needs; the verifier does the rest."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.constants import ConstantInt, aggregate, as_constant, poison, scalar_int
from midend.ir.instruction import Instruction
from midend.ir.instructions import (
    Alloca,
    Atomic,
    CatchSwitch,
    Compare,
    Fence,
    GetElementPtr,
    LandingPad,
    Load,
    MemberAccess,
    MemoryAccess,
    Phi,
    Store,
    Switch,
    branch,
    conditional_branch,
    unreachable,
)
from midend.ir.type_rules import allowed_flags, is_first_class, is_storable, member_type
from midend.ir.types import I1, I32, TOKEN, VOID, ArrayType, Type, struct_type, with_scalar
from midend.ir.value import Value
from midend.text.reading import lexer as token
from midend.text.reading.attributes import read_alignment
from midend.text.reading.calls import read_call, read_label, read_labels, read_operand
from midend.text.reading.parser import Parser, Scope
from midend.text.reading.types import read_address_space, read_result_type, read_type
from midend.text.reading.values import read_flags, read_typed_constant, read_typed_value, read_value

_ORDERINGS: Final = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_ATOMIC_OPERATIONS: Final = (
    "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin fmaximum fminimum "
    "uinc_wrap udec_wrap usub_cond usub_sat"
).split()


def read_instruction(parser: Parser, scope: Scope) -> Instruction:
    if parser.kind != token.WORD:
        raise parser.error("expected instruction opcode")
    opcode = op.BY_NAME.get(parser.word)
    if opcode is None:
        tail = parser.word
        if tail != "tail" and tail != "musttail" and tail != "notail":
            raise parser.error(f"expected instruction opcode, found '{tail}'")
        parser.advance()
        parser.expect_word("call")
        return read_call(parser, scope, op.CALL, tail)
    parser.advance()
    if opcode == op.LOAD or opcode == op.STORE:
        return _read_load_or_store(parser, opcode)
    if opcode == op.CALL or opcode == op.INVOKE or opcode == op.CALLBR:
        return read_call(parser, scope, opcode, "")
    if op.is_terminator(opcode):
        return _read_terminator(parser, scope, opcode)
    if opcode == op.ALLOCA:
        return _read_alloca(parser)
    if not op.ROWS[opcode].is_pure:
        return _read_rare(parser, opcode)
    bits = read_flags(parser, allowed_flags(opcode))
    instruction = _read_phi(parser, scope) if opcode == op.PHI else _read_computation(parser, opcode)
    instruction.flags = bits
    return instruction


def _next_operand(parser: Parser) -> Value:
    parser.expect(token.COMMA)
    return read_typed_value(parser)


def _read_computation(parser: Parser, opcode: int) -> Instruction:
    if opcode == op.GETELEMENTPTR:
        source_type = read_type(parser)
        operands = [_next_operand(parser)]
        if not operands[0].type.scalar.is_pointer:
            raise parser.error("base of getelementptr must be a pointer", parser.previous_end - 1)
        while parser.more_operands():
            operands.append(read_typed_value(parser))
        return GetElementPtr(source_type, operands)
    if opcode == op.ICMP or opcode == op.FCMP:
        names = predicates.INTEGER_BY_NAME if opcode == op.ICMP else predicates.FLOAT_BY_NAME
        predicate = names.get(parser.word) if parser.kind == token.WORD else None
        if predicate is None:
            raise parser.error(f"expected {op.NAMES[opcode]} predicate: one of {', '.join(names)}")
        parser.advance()
        left = read_typed_value(parser)
        parser.expect(token.COMMA)
        return Compare(predicate, left, read_value(parser, left.type))
    first = read_typed_value(parser)
    if op.is_binary(opcode):
        parser.expect(token.COMMA)
        return Instruction(opcode, first.type, [first, read_value(parser, first.type)])
    if op.is_cast(opcode):
        parser.expect_word("to")
        return Instruction(opcode, read_type(parser), [first])
    if opcode == op.FNEG or opcode == op.FREEZE:
        return Instruction(opcode, first.type, [first])
    if opcode == op.EXTRACTVALUE:
        return _read_member_access(parser, [first])
    second = _next_operand(parser)
    if opcode == op.INSERTVALUE:
        return _read_member_access(parser, [first, second])
    if opcode == op.EXTRACTELEMENT:
        return Instruction(opcode, first.type.scalar, [first, second])
    third = _next_operand(parser)
    type = second.type if opcode == op.SELECT else first.type
    if opcode == op.SHUFFLEVECTOR:
        type = with_scalar(third.type, type.scalar)
        third = _without_undef(third)
    return Instruction(opcode, type, [first, second, third])


def _without_undef(mask: Value) -> Value:
    """In a shuffle's mask, `undef` is an old spelling of `poison`."""
    if mask.opcode != op.AGGREGATE:
        return poison(mask.type) if mask.opcode == op.UNDEF else mask
    return aggregate(
        mask.type,
        [as_constant(poison(lane.type) if lane.opcode == op.UNDEF else lane) for lane in mask.operands],
    )


def _read_member_access(parser: Parser, operands: list[Value]) -> Instruction:
    start = parser.start
    indices: list[int] = []
    while parser.more_operands():
        indices.append(parser.take_unsigned(32))
    if member_type(operands[0].type, indices) is None:
        raise parser.error(f"expected indices of a member of '{operands[0].type}'", start)
    return MemberAccess(operands, indices)


def _read_phi(parser: Parser, scope: Scope) -> Instruction:
    start = parser.start
    type = read_type(parser)
    if not is_first_class(type):
        raise parser.error("phi node must have first class type", start)
    phi = Phi(type)
    more = parser.kind == token.OPEN_BRACKET
    while more:
        parser.expect(token.OPEN_BRACKET)
        value = read_value(parser, type)
        parser.expect(token.COMMA)
        phi.add_incoming(value, parser.take_block(scope))
        parser.expect(token.CLOSE_BRACKET)
        more = parser.more_operands()
    return phi


def _read_terminator(parser: Parser, scope: Scope, opcode: int) -> Instruction:
    if opcode == op.BR:
        if parser.accept_word("label"):
            return branch(parser.take_block(scope))
        condition = read_typed_value(parser)
        parser.expect(token.COMMA)
        if_true = read_label(parser, scope)
        parser.expect(token.COMMA)
        return conditional_branch(condition, if_true, read_label(parser, scope))
    if opcode == op.RET:
        type = read_result_type(parser)
        return Instruction(opcode, VOID, [] if type is VOID else [read_value(parser, type)])
    if opcode == op.UNREACHABLE:
        return unreachable()
    if opcode == op.SWITCH:
        return _read_switch(parser, scope)
    if opcode == op.RESUME:
        return Instruction(opcode, VOID, [read_typed_value(parser)])
    if opcode == op.INDIRECTBR:
        address = read_typed_value(parser)
        parser.expect(token.COMMA)
        return Instruction(opcode, VOID, [address], 0, read_labels(parser, scope))
    parser.expect_word("within" if opcode == op.CATCHSWITCH else "from")
    pad = read_value(parser, TOKEN)
    if opcode == op.CATCHRET:
        parser.expect_word("to")
        return Instruction(opcode, VOID, [pad], 0, [read_label(parser, scope)])
    if opcode == op.CLEANUPRET:
        return Instruction(opcode, VOID, [pad], 0, _read_unwind(parser, scope))
    handlers = read_labels(parser, scope)
    unwind = _read_unwind(parser, scope)
    return CatchSwitch(TOKEN, pad, handlers + unwind, not unwind)


def _read_unwind(parser: Parser, scope: Scope) -> list[Block]:
    parser.expect_word("unwind")
    if parser.accept_word("to"):
        parser.expect_word("caller")
        return []
    return [read_label(parser, scope)]


def _read_switch(parser: Parser, scope: Scope) -> Instruction:
    operands = [read_typed_value(parser)]
    parser.expect(token.COMMA)
    successors = [read_label(parser, scope)]
    parser.expect(token.OPEN_BRACKET)
    while not parser.accept(token.CLOSE_BRACKET):
        start = parser.start
        operands.append(read_typed_constant(parser))
        if not isinstance(operands[-1], ConstantInt):
            raise parser.error("case value is not a constant integer", start)
        parser.expect(token.COMMA)
        successors.append(read_label(parser, scope))
    return Switch(operands, successors)


def _read_alloca(parser: Parser) -> Instruction:
    inalloca = parser.accept_word("inalloca")
    swifterror = parser.accept_word("swifterror")
    start = parser.start
    type = read_type(parser)
    if not is_storable(type):
        raise parser.error("invalid type for alloca", start)
    count: Value = scalar_int(I32, 1)
    alignment = 0
    space = 0
    more = parser.more_operands()
    if more and not parser.at_word("align") and not parser.at_word("addrspace"):
        count = read_typed_value(parser)
        more = parser.more_operands()
    if more and parser.accept_word("align"):
        alignment = read_alignment(parser)
        more = parser.more_operands()
    if more:
        if not parser.at_word("addrspace"):
            raise parser.error("expected 'align', 'addrspace' or metadata")
        space = read_address_space(parser, 0)
    alloca = Alloca(type, count, alignment or parser.module.layout.preferred_alignment(type), space)
    alloca.inalloca = inalloca
    alloca.swifterror = swifterror
    return alloca


def _read_scope(parser: Parser) -> str:
    if not parser.accept_word("syncscope"):
        return ""
    parser.expect(token.OPEN_PARENTHESIS)
    name = parser.take_string()
    parser.expect(token.CLOSE_PARENTHESIS)
    return name


def _read_ordering(parser: Parser) -> str:
    if parser.word not in _ORDERINGS:
        raise parser.error("expected ordering on atomic instruction")
    return parser.take_word("ordering on atomic instruction")


def _read_optional_alignment(parser: Parser) -> int:
    if not parser.more_operands():
        return 0
    parser.expect_word("align")
    return read_alignment(parser)


def _read_load_or_store(parser: Parser, opcode: int) -> Instruction:
    atomic = parser.accept_word("atomic")
    volatile = parser.accept_word("volatile")
    type = read_type(parser)
    access: MemoryAccess
    if opcode == op.LOAD:
        if parser.kind != token.COMMA:
            raise parser.error("expected comma after load's type")
        access = Load(type, _next_operand(parser), 0)
    else:
        value = read_value(parser, type)
        access = Store(value, _next_operand(parser), 0)
    access.volatile = volatile
    if atomic:
        access.scope = _read_scope(parser)
        access.ordering = _read_ordering(parser)
    access.alignment = _read_optional_alignment(parser)
    if not access.alignment:
        if atomic:
            raise parser.error("an atomic load or store must state its alignment", parser.previous_end)
        access.alignment = parser.module.layout.alignment(type)
    return access


def _read_atomic(parser: Parser, opcode: int) -> Instruction:
    weak = opcode == op.CMPXCHG and parser.accept_word("weak")
    volatile = parser.accept_word("volatile")
    operation = ""
    if opcode == op.ATOMICRMW:
        if parser.word not in _ATOMIC_OPERATIONS:
            raise parser.error("expected binary operation in atomicrmw")
        operation = parser.take_word("binary operation in atomicrmw")
    operands = [read_typed_value(parser)]
    operands.append(_next_operand(parser))
    type: Type = operands[1].type
    size = parser.module.layout.store_size(type)
    if opcode == op.CMPXCHG:
        operands.append(_next_operand(parser))
        type = struct_type([type, I1])
    atomic = Atomic(opcode, type, operands, 0)
    atomic.weak = weak
    atomic.volatile = volatile
    atomic.operation = operation
    atomic.scope = _read_scope(parser)
    atomic.ordering = _read_ordering(parser)
    if opcode == op.CMPXCHG:
        atomic.failure_ordering = _read_ordering(parser)
    atomic.alignment = _read_optional_alignment(parser) or max(size, 1)
    return atomic


def _read_rare(parser: Parser, opcode: int) -> Instruction:
    if opcode == op.CMPXCHG or opcode == op.ATOMICRMW:
        return _read_atomic(parser, opcode)
    if opcode == op.FENCE:
        name = _read_scope(parser)
        return Fence(_read_ordering(parser), name)
    if opcode == op.VA_ARG:
        arguments = read_typed_value(parser)
        parser.expect(token.COMMA)
        return Instruction(opcode, read_type(parser), [arguments])
    if opcode == op.LANDINGPAD:
        return _read_landing_pad(parser)
    parser.expect_word("within")
    operands = [read_value(parser, TOKEN)]
    parser.expect(token.OPEN_BRACKET)
    more = not parser.accept(token.CLOSE_BRACKET)
    while more:
        operands.append(read_operand(parser, read_type(parser)))
        more = parser.continues(token.CLOSE_BRACKET)
    return Instruction(opcode, TOKEN, operands)


def _read_landing_pad(parser: Parser) -> Instruction:
    type = read_type(parser)
    cleanup = parser.accept_word("cleanup")
    clauses: list[Value] = []
    while parser.at_word("catch") or parser.at_word("filter"):
        start = parser.start
        keyword = parser.take_word("a clause")
        clauses.append(read_typed_constant(parser))
        if isinstance(clauses[-1].type, ArrayType) != (keyword == "filter"):
            raise parser.error(f"'{keyword}' clause has an invalid type", start)
    return LandingPad(type, clauses, cleanup)
