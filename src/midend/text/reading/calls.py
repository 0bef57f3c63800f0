"""Reading `call`, `invoke` and `callbr`."""

from __future__ import annotations

from typing import Final

from midend.ir import flags
from midend.ir import opcodes as op
from midend.ir.attributes import EMPTY_SET, NO_ATTRIBUTES, AttributeList, AttributeSet
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import poison
from midend.ir.function import Function
from midend.ir.metadata import MetadataValue
from midend.ir.types import METADATA, FunctionType, Type, address_space_of, function_type, pointer_type
from midend.ir.value import InlineAsm, Value
from midend.text.reading import lexer as token
from midend.text.reading.attributes import FUNCTION, PARAMETER, RESULT, read_attribute_set, read_convention
from midend.text.reading.metadata import read_metadata
from midend.text.reading.parser import Parser, Scope
from midend.text.reading.types import check_result_type, read_address_space, read_result_type, read_type
from midend.text.reading.values import read_flags, read_value

_ASSEMBLY_KEYWORDS: Final = ("sideeffect", "alignstack", "inteldialect", "unwind")


def read_label(parser: Parser, scope: Scope) -> Block:
    parser.expect_word("label")
    return parser.take_block(scope)


def read_labels(parser: Parser, scope: Scope) -> list[Block]:
    """`[label %a, ...]`."""
    parser.expect(token.OPEN_BRACKET)
    blocks: list[Block] = []
    more = not parser.accept(token.CLOSE_BRACKET)
    while more:
        blocks.append(read_label(parser, scope))
        more = parser.continues(token.CLOSE_BRACKET)
    return blocks


def read_operand(parser: Parser, type: Type) -> Value:
    """An operand that may be metadata."""
    return MetadataValue(read_metadata(parser, True)) if type is METADATA else read_value(parser, type)


def read_call(parser: Parser, scope: Scope, opcode: int, tail: str) -> Call:
    bits = read_flags(parser, flags.FAST) if opcode == op.CALL else 0
    convention = read_convention(parser)
    result_attributes = read_attribute_set(parser, RESULT)
    pointer = pointer_type(read_address_space(parser, parser.module.layout.program_address_space))
    type_start = parser.start
    written = read_result_type(parser)
    callee_start = parser.start
    # An intrinsic needs no declaration, but to make one the arguments must be known.
    undeclared = (
        parser.kind == token.GLOBAL and parser.word.startswith("llvm.") and parser.word not in parser.globals
    )
    name = parser.word
    if undeclared:
        parser.advance()
    callee = poison(pointer) if undeclared else _read_callee(parser, pointer)
    operands: list[Value] = []
    parameters = _read_arguments(parser, operands, tail == "musttail" and scope.function.signature.variadic)
    if isinstance(written, FunctionType):
        signature = written
    else:
        check_result_type(parser, written, type_start)
        signature = _implied_signature(written, operands, callee)
    if undeclared:
        callee = _declare_intrinsic(parser, name, signature, pointer, callee_start)
    function_attributes = read_attribute_set(parser, FUNCTION)
    bundles = _read_bundles(parser, operands) if parser.kind == token.OPEN_BRACKET else None
    operands.append(callee)
    attributes = NO_ATTRIBUTES
    if parameters or function_attributes is not EMPTY_SET or result_attributes is not EMPTY_SET:
        attributes = AttributeList(function_attributes, result_attributes, parameters)
    successors = None if opcode == op.CALL else _read_destinations(parser, scope, opcode)
    call = Call(signature, operands, attributes, opcode, successors, bundles)
    call.flags = bits
    call.convention = convention
    call.tail = tail
    return call


def _read_callee(parser: Parser, pointer: Type) -> Value:
    if not parser.accept_word("asm"):
        return read_value(parser, pointer)
    keywords = [keyword for keyword in _ASSEMBLY_KEYWORDS if parser.accept_word(keyword)]
    text = parser.take_string()
    parser.expect(token.COMMA)
    return InlineAsm(pointer, text, parser.take_string(), keywords)


def _read_arguments(parser: Parser, arguments: list[Value], forwards_rest: bool) -> list[AttributeSet]:
    """Add the arguments to a list, and return their attributes up to the last that has any."""
    parser.expect(token.OPEN_PARENTHESIS)
    attributes: list[AttributeSet] = []
    more = not parser.accept(token.CLOSE_PARENTHESIS)
    while more:
        if parser.kind == token.ELLIPSIS:
            if not forwards_rest:
                raise parser.error("only a musttail call in a varargs function may pass on '...'")
            parser.advance()
            parser.expect(token.CLOSE_PARENTHESIS)
            return attributes
        type = read_type(parser)
        if parser.kind != token.LOCAL and type is not METADATA:
            found = read_attribute_set(parser, PARAMETER)
            if found is not EMPTY_SET:
                while len(attributes) < len(arguments):
                    attributes.append(EMPTY_SET)
                attributes.append(found)
        arguments.append(read_operand(parser, type))
        more = parser.continues(token.CLOSE_PARENTHESIS)
    if forwards_rest:
        raise parser.error(
            "expected '...' at the end of a musttail call in a varargs function", parser.previous_end - 1
        )
    return attributes


def _implied_signature(result: Type, arguments: list[Value], callee: Value) -> FunctionType:
    if isinstance(callee, Function):
        signature = callee.signature
        if (
            signature.result is result
            and not signature.variadic
            and len(signature.parameters) == len(arguments)
        ):
            index = 0
            while index < len(arguments) and arguments[index].type is signature.parameters[index]:
                index += 1
            if index == len(arguments):
                return signature
    return function_type(result, [argument.type for argument in arguments])


def _declare_intrinsic(
    parser: Parser, name: str, signature: FunctionType, pointer: Type, start: int
) -> Function:
    function = parser.implicit_intrinsics.pop((name, signature), None)
    if function is None:
        function = Function(parser.module, name, signature, address_space_of(pointer))
        parser.note(function, start)
    parser.implicit_intrinsics[name, signature] = function
    return function


def _read_bundles(parser: Parser, operands: list[Value]) -> list[tuple[str, int]]:
    parser.advance()
    bundles: list[tuple[str, int]] = []
    while not bundles or parser.continues(token.CLOSE_BRACKET):
        tag = parser.take_string()
        before = len(operands)
        parser.expect(token.OPEN_PARENTHESIS)
        more = not parser.accept(token.CLOSE_PARENTHESIS)
        while more:
            operands.append(read_operand(parser, read_type(parser)))
            more = parser.continues(token.CLOSE_PARENTHESIS)
        bundles.append((tag, len(operands) - before))
    return bundles


def _read_destinations(parser: Parser, scope: Scope, opcode: int) -> list[Block]:
    parser.expect_word("to")
    normal = read_label(parser, scope)
    if opcode == op.CALLBR:
        return [normal, *read_labels(parser, scope)]
    parser.expect_word("unwind")
    return [normal, read_label(parser, scope)]
