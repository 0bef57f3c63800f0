"""Calls of the C library that are constants, intrinsics or a few instructions."""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.library import maths_stem
from midend.analysis.facts.float_classes import as_float
from midend.edit.freezing import frozen
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import TRUE, ConstantInt, const_int, is_zero, zero
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.types import I8
from midend.ir.value import Value
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.semantics.arithmetic import format_of
from midend.simplify.folding.memory import constant_bytes, constant_string

# These never set `errno`, so they are the intrinsic of this name.
_PURE_MATHS: Final = frozenset("fabs floor ceil trunc round roundeven rint nearbyint copysign".split())


def combine_library_call(name: str, call: Call, combiner: Combiner) -> Value | None:
    """The value of the call, which may then be erased; or the call itself, if it has been."""
    arguments = call.arguments
    first = arguments[0]
    builder = Builder(before=call)
    if maths_stem(name):
        return _maths(maths_stem(name), call, builder)
    if name == "free":
        return combiner.erase(call) if is_zero(first) else None
    if name == "abs" or name == "labs" or name == "llabs":
        return builder.intrinsic("abs", [call.type], call.type, [first, TRUE])
    if name == "isdigit" or name == "isascii":
        offset, limit = (-48, 10) if name == "isdigit" else (0, 128)
        return builder.resize(builder.compare(predicates.ULT, builder.add(first, offset), limit), call.type)
    if name == "memcpy" or name == "memmove":
        builder.memcpy(first, arguments[1], arguments[2], (1, 1), name)
        return first
    if name == "memset":
        builder.memset(first, builder.resize(arguments[1], I8), arguments[2])
        return first
    if name == "memcmp" or name == "bcmp" or name == "strcmp" or name == "strncmp":
        return _comparison(name, call, builder, combiner)
    return _string_function(name, call, builder, combiner)


def _maths(stem: str, call: Call, builder: Builder) -> Value | None:
    arguments = call.arguments
    # With no access to memory, a function that could set `errno` is known not to.
    quiet = call.memory_access() == 0
    result: Instruction | None = None
    if stem in _PURE_MATHS or (stem == "sqrt" and quiet):
        result = builder.intrinsic(stem, [call.type], call.type, arguments)
    elif stem == "pow" and quiet:
        exponent = as_float(arguments[1])
        format = format_of(call.type)
        if exponent is not None and format is not None and exponent.bits == format.from_integer(2):
            base = frozen(arguments[0], call)  # A square is never negative, even that of undef.
            result = builder.binary(op.FMUL, base, base)
    if result is not None:
        result.set_flags(call.flags)
    return result


def _is_only_tested_for_zero(call: Call) -> bool:
    for user in call.users():
        if not (
            isinstance(user, Compare) and predicates.is_equality(user.predicate) and is_zero(user.operands[1])
        ):
            return False
    return True


def _byte_at(pointer: Value, call: Call, builder: Builder) -> Value:
    return builder.resize(builder.load(I8, pointer, 1), call.type)


def _comparison(name: str, call: Call, builder: Builder, combiner: Combiner) -> Value | None:
    left = call.operands[0]
    right = call.operands[1]
    size = None if name == "strcmp" else call.operands[2]
    if left is right or (size is not None and is_zero(size)):
        return zero(call.type)
    if size is not None and not isinstance(size, ConstantInt):
        return None
    length = size.value if isinstance(size, ConstantInt) else None
    is_string = name.startswith("str")
    first = constant_string(left, combiner.layout) if is_string else constant_bytes(left, combiner.layout)
    second = constant_string(right, combiner.layout) if is_string else constant_bytes(right, combiner.layout)
    if first is not None and second is not None:
        if is_string or (length is not None and length <= min(len(first), len(second))):
            first = first[:length]
            second = second[:length]
            return const_int(call.type, int(first > second) - int(first < second))
    if length == 1:
        return builder.sub(_byte_at(left, call, builder), _byte_at(right, call, builder))
    return _byte_at(left, call, builder) if is_string and second == b"" else None


def _string_function(name: str, call: Call, builder: Builder, combiner: Combiner) -> Value | None:
    layout = combiner.layout
    subject = call.operands[0]
    if name == "strlen":
        text = constant_string(subject, layout)
        if text is not None:
            return const_int(call.type, len(text))
        return _byte_at(subject, call, builder) if _is_only_tested_for_zero(call) else None
    if name == "strcpy":
        text = constant_string(call.operands[1], layout)
        if text is None:
            return None
        builder.memcpy(
            subject, call.operands[1], const_int(layout.index_type(subject.type), len(text) + 1), (1, 1)
        )
        return subject
    if name == "strchr" or name == "strrchr":
        text = constant_string(subject, layout)
        wanted = call.operands[1]
        if text is not None and isinstance(wanted, ConstantInt):
            text += b"\0"
            found = text.find(wanted.value & 255) if name == "strchr" else text.rfind(wanted.value & 255)
            return zero(call.type) if found < 0 else builder.offset(subject, found)
    return None
