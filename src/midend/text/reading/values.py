"""Reading operands: local names, globals and constants."""

from __future__ import annotations

from typing import Final

from midend.ir import constants, flags
from midend.ir import opcodes as op
from midend.ir.constants import Constant
from midend.ir.function import Function
from midend.ir.globals import Global
from midend.ir.instructions import address_type
from midend.ir.type_rules import address_fault, is_first_class, is_sized, is_storable, is_valid_cast
from midend.ir.types import (
    I1,
    I32,
    I64,
    LABEL,
    METADATA,
    PTR,
    TOKEN,
    ArrayType,
    IntType,
    StructType,
    TargetType,
    Type,
    VectorType,
    element_count,
    element_type,
    with_scalar,
)
from midend.ir.value import Value
from midend.text.floats import parse_float
from midend.text.reading import lexer as token
from midend.text.reading.parser import Parser
from midend.text.reading.types import read_type

_CASTS: Final = ("trunc", "bitcast", "ptrtoint", "ptrtoaddr", "inttoptr", "addrspacecast")
_BINARY: Final = ("add", "sub", "xor")
_VECTOR_OPERATIONS: Final = ("extractelement", "insertelement", "shufflevector")
_TARGETS_WITH_ZERO: Final = ("spirv.", "aarch64.svcount", "riscv.vector.tuple")


def read_typed_value(parser: Parser) -> Value:
    return read_value(parser, read_type(parser))


def read_value(parser: Parser, type: Type) -> Value:
    if parser.kind == token.LOCAL:
        scope = parser.scope
        if scope is not None:
            return parser.take_local(scope, type)
    return read_constant(parser, type)


def read_typed_constant(parser: Parser) -> Constant:
    return read_constant(parser, read_type(parser))


def read_constant(parser: Parser, type: Type) -> Constant:
    kind = parser.kind
    if kind == token.INTEGER and isinstance(type, IntType):
        integer = constants.scalar_int(type, parser.number)
        parser.advance()
        return integer
    start = parser.start
    if kind == token.GLOBAL:
        constant = _read_global(parser, type)
    elif kind == token.WORD and not parser.at_integer():
        constant = _read_keyword(parser, type)
    elif kind == token.OPEN_BRACKET or kind == token.OPEN_BRACE or kind == token.LESS:
        parser.enter()
        constant = _read_aggregate(parser, type)
        parser.leave()
    else:
        constant = _read_number(parser, type)
    if constant.type is not type:
        if isinstance(constant, Global):
            problem = f"'{constant.label()}' defined with type '{constant.type}' but expected '{type}'"
        else:
            problem = f"constant type mismatch: got type '{constant.type}' but expected '{type}'"
        raise parser.error(problem, start)
    return constant


def _read_number(parser: Parser, type: Type) -> Constant:
    if parser.at_integer():
        if not isinstance(type, IntType):
            raise parser.error(f"integer constant must have integer type, not '{type}'")
        return constants.scalar_int(type, parser.take_integer())
    if parser.kind == token.LOCAL:
        raise parser.error("invalid use of function-local name")
    if parser.kind != token.FLOAT:
        raise parser.error("expected value token")
    bits = parse_float(parser.word, type) if type.is_float else None
    if bits is None:
        raise parser.error(f"floating point constant invalid for type '{type}'")
    parser.advance()
    return constants.const_float(type, bits)


def _read_global(parser: Parser, type: Type) -> Constant:
    if parser.kind != token.GLOBAL:
        raise parser.error("expected the name of a global")
    if parser.skimming:
        parser.skimmed_a_global = True
        parser.advance()
        return constants.poison(type)
    found = parser.globals.get(parser.key())
    if found is None:
        raise parser.error(f"use of undefined value '{parser.spelling()}'")
    parser.advance()
    return found


def _read_keyword(parser: Parser, type: Type) -> Constant:
    word = parser.word
    if word == "null":
        valid = type.is_pointer
        constant = constants.zero(type)
    elif word == "false" or word == "true":
        valid = type is I1
        constant = constants.const_bool(word == "true")
    elif word == "poison" or word == "undef":
        valid = is_first_class(type) and type is not LABEL and type is not METADATA
        constant = constants.poison(type) if word == "poison" else constants.undef(type)
    elif word == "zeroinitializer":
        valid = (
            type.name.startswith(_TARGETS_WITH_ZERO)
            if isinstance(type, TargetType)
            else is_storable(type) or type is TOKEN
        )
        constant = constants.zero(type)
    elif word == "none":
        valid = type is TOKEN
        constant = constants.zero(type)
    elif word == "c":
        parser.advance()
        return constants.const_bytes(parser.take_bytes())
    else:
        parser.enter()
        constant = read_expression(parser, type)
        parser.leave()
        return constant
    if not valid:
        raise parser.error(f"'{word}' is not a constant of type '{type}'")
    parser.advance()
    return constant


def _read_aggregate(parser: Parser, type: Type) -> Constant:
    start = parser.start
    opening = parser.kind
    parser.advance()
    packed = opening == token.LESS and parser.accept(token.OPEN_BRACE)
    if packed or opening == token.OPEN_BRACE:
        closing = token.CLOSE_BRACE
        fits = isinstance(type, StructType) and type.packed == packed
    elif opening == token.LESS:
        closing = token.GREATER
        fits = isinstance(type, VectorType) and not type.scalable
    else:
        closing = token.CLOSE_BRACKET
        fits = isinstance(type, ArrayType)
    if not fits:
        raise parser.error(f"these brackets do not make a constant of type '{type}'", start)
    count = element_count(type)
    members: list[Constant] = []
    more = not parser.accept(closing)
    while more:
        position = parser.start
        member_type = read_type(parser)
        if len(members) < count and member_type is not element_type(type, len(members)):
            expected = element_type(type, len(members))
            raise parser.error(f"element {len(members)} of '{type}' must have type '{expected}'", position)
        members.append(read_constant(parser, member_type))
        more = parser.continues(closing)
    if packed:
        parser.expect(token.GREATER)
    if len(members) != count:
        raise parser.error(f"'{type}' has {count} elements, but this constant has {len(members)}", start)
    if count == 0 and opening == token.OPEN_BRACKET:
        return constants.poison(type)  # As LLVM reads `[]`.
    return constants.aggregate(type, members)


def read_flags(parser: Parser, allowed: int) -> int:
    found = 0
    while parser.kind == token.WORD:
        bits = flags.BY_NAME.get(parser.word)
        if bits is None or bits & ~allowed:
            break
        found |= bits
        parser.advance()
    return found


def read_expression(parser: Parser, type: Type) -> Constant:
    """A constant that starts with an operation. It may turn out to have a type other than the one expected."""
    start = parser.start
    word = parser.word
    parser.advance()
    if word == "getelementptr":
        return _read_address(parser, start)
    if word == "blockaddress":
        return _read_block_address(parser, type)
    if word == "dso_local_equivalent" or word == "no_cfi":
        target = _read_global(parser, type)
        return constants.expression(op.NAMES.index(word), target.type, [target])
    if word in _CASTS:
        return _read_cast(parser, op.BY_NAME[word], start)
    if word not in _BINARY and word not in _VECTOR_OPERATIONS and word != "splat" and word != "ptrauth":
        if word in op.BY_NAME and op.is_arithmetic(op.BY_NAME[word]):
            raise parser.error(f"{word} constant expressions are no longer supported", start)
        raise parser.error(f"expected value token, found '{word}'", start)
    bits = read_flags(parser, flags.NUW | flags.NSW) if word == "add" or word == "sub" else 0
    parser.expect(token.OPEN_PARENTHESIS)
    operands = [read_constant(parser, read_type(parser))]
    while parser.continues(token.CLOSE_PARENTHESIS):
        operands.append(read_constant(parser, read_type(parser)))
    if not _operands_fit(word, type, [operand.type for operand in operands]):
        raise parser.error(f"invalid operands for a constant {word} of type '{type}'", start)
    if word == "splat":
        return constants.splat(type, operands[0])
    return constants.expression(op.NAMES.index(word), type, operands, bits)


def _operands_fit(word: str, type: Type, operands: list[Type]) -> bool:
    first = operands[0]
    if word == "splat":
        return type.is_vector and operands == [type.scalar]
    if word == "ptrauth":
        expected = [type, I32, I64, PTR, PTR]
        return (
            type.is_pointer
            and len(operands) >= 2
            and all(
                index < 5 and (each is expected[index] or (index > 2 and each.is_pointer))
                for index, each in enumerate(operands)
            )
        )
    if word == "extractelement":
        return len(operands) == 2 and first.is_vector and first.scalar is type and operands[1].is_int
    if word == "insertelement":
        return (
            len(operands) == 3
            and type.is_vector
            and operands[:2] == [type, type.scalar]
            and operands[2].is_int
        )
    if word == "shufflevector":
        return (
            type.is_vector
            and first.is_vector
            and first.scalar is type.scalar
            and operands[1:] == [first, with_scalar(type, I32)]
        )
    return type.scalar.is_int and operands == [type, type]


def _read_cast(parser: Parser, opcode: int, start: int) -> Constant:
    parser.expect(token.OPEN_PARENTHESIS)
    operand = read_constant(parser, read_type(parser))
    parser.expect_word("to")
    type = read_type(parser)
    parser.expect(token.CLOSE_PARENTHESIS)
    if not is_valid_cast(opcode, operand.type, type):
        raise parser.error(f"invalid cast opcode for cast from '{operand.type}' to '{type}'", start)
    # Typed pointers leave casts that do nothing.
    return operand if operand.type is type else constants.expression(opcode, type, [operand])


def _read_address(parser: Parser, start: int) -> Constant:
    bits = read_flags(parser, flags.INBOUNDS | flags.NUSW | flags.NUW)
    inrange = ""
    if parser.accept_word("inrange"):
        parser.expect(token.OPEN_PARENTHESIS)
        lower = parser.take_integer()
        parser.expect(token.COMMA)
        upper = parser.take_integer()
        if not -(1 << 63) <= lower < upper < 1 << 63:
            raise parser.error("expected the end of inrange to be larger than its start", start)
        parser.expect(token.CLOSE_PARENTHESIS)
        inrange = f"{lower}, {upper}"
    parser.expect(token.OPEN_PARENTHESIS)
    source_type = read_type(parser)
    parser.expect(token.COMMA)
    operands = [read_constant(parser, read_type(parser))]
    while parser.continues(token.CLOSE_PARENTHESIS):
        # Older LLVM put `inrange` on an index. It is only a promise, so it may be dropped.
        parser.accept_word("inrange")
        operands.append(read_constant(parser, read_type(parser)))
    values: list[Value] = list(operands)
    if parser.skimming:
        # Structs may lack their bodies yet.
        parser.skimmed_a_global = True
        return constants.poison(address_type(values))
    fault = address_fault(source_type, values)
    if not fault and len(operands) > 1 and not is_sized(source_type):
        fault = "base element of getelementptr must be sized"
    if fault:
        raise parser.error(fault, start)
    type = address_type(values)
    if type is operands[0].type and not inrange and all(constants.is_zero(index) for index in operands[1:]):
        return operands[0]
    return constants.expression(op.GETELEMENTPTR, type, operands, bits, source_type, inrange)


def _read_block_address(parser: Parser, type: Type) -> Constant:
    parser.expect(token.OPEN_PARENTHESIS)
    start = parser.start
    function = _read_global(parser, type)
    parser.expect(token.COMMA)
    if parser.skimming:
        parser.advance()
        address = function
    elif isinstance(function, Function):
        address = parser.take_block(parser.scope_of(function)).take_address()
    else:
        raise parser.error("expected function name in blockaddress", start)
    parser.expect(token.CLOSE_PARENTHESIS)
    return address
