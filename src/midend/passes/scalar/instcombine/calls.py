"""Calls of intrinsics and of the C library."""

from __future__ import annotations

from typing import Final

from midend.analysis.library import library_function, maths_stem
from midend.analysis.pointers import allocator_kinds, known_alignment
from midend.analysis.value_facts.float_classes import as_float
from midend.analysis.value_facts.intervals import range_of
from midend.analysis.value_facts.non_zero import never_zero
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import FALSE, TRUE, ConstantInt, aggregate, const_int, is_zero, poison, zero
from midend.ir.flags import NSW
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.metadata import Metadata, MetadataNode, MetadataValue
from midend.ir.stated_facts import keep_metadata
from midend.ir.types import I8, element_type, int_type
from midend.ir.value import Value
from midend.passes.scalar.instcombine.allocations import remove_if_unread
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.rewrite.folding.memory import constant_bytes, constant_string
from midend.semantics.arithmetic import format_of
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS

_WORD_SIZES: Final = (1, 2, 4, 8)
_SCOPE_METADATA: Final = ["alias.scope", "noalias", "llvm.access.group"]
# These never set `errno`, so they are the intrinsic of this name.
_PURE_MATHS: Final = frozenset("fabs floor ceil trunc round roundeven rint nearbyint copysign".split())


def combine_call(call: Call, combiner: Combiner) -> Value | None:
    if call.opcode != op.CALL or call.tail == "musttail" or call.bundles:
        return None
    name = call.intrinsic
    if name:
        return _intrinsic(name, call, combiner)
    if call.type.is_pointer and "alloc" in allocator_kinds(call):
        return remove_if_unread(call, combiner)
    name = library_function(call)
    previous = call.previous
    found = _library_call(name, call, combiner) if name else None
    if found is None or found is call:
        return found
    # The call may not say that it has no effects, but its meaning is known.
    combiner.replace_uses(call, found)
    combiner.push_between(previous, call)
    return combiner.erase(call)


def _intrinsic(name: str, call: Call, combiner: Combiner) -> Value | None:
    operands = call.operands
    if name == "memcpy" or name == "memmove" or name == "memset":
        return _block_operation(name, call, combiner) if is_zero(operands[3]) else None
    if name == "lifetime.end":
        start = call.previous
        if (
            start is not None
            and intrinsic_of(start) == "lifetime.start"
            and start.operands[:-1] == operands[:-1]
        ):
            combiner.erase(start)
            return combiner.erase(call)
    elif name == "experimental.noalias.scope.decl":
        return None if _declares_useful_scope(call, combiner) else combiner.erase(call)
    elif name == "ctlz" or name == "cttz":
        if operands[1] is FALSE and never_zero(operands[0], combiner.query):
            return combiner.set_operand(call, 1, TRUE)
    elif name in OVERFLOW_INTRINSICS and operands[0].type.is_int:
        return _without_overflow_check(name, call, combiner)
    return None


def _declares_useful_scope(declaration: Call, combiner: Combiner) -> bool:
    """A scope tells something only if one access is in it and another is said not to alias it."""
    operand = declaration.operands[0]
    scopes = operand.metadata if isinstance(operand, MetadataValue) else None
    if not isinstance(scopes, MetadataNode) or len(scopes.operands) != 1:
        return True
    if combiner.scope_roles is None:
        combiner.scope_roles = _scope_roles(combiner.function)
    return combiner.scope_roles.get(scopes.operands[0], 0) == 3


def _scope_roles(function: Function) -> dict[Metadata | None, int]:
    """For each scope: 1 if some `!alias.scope` names it, plus 2 if some `!noalias` does."""
    lists: dict[MetadataNode, int] = {}
    for instruction in function.instructions:
        if instruction.metadata is not None:
            for name, role in (("alias.scope", 1), ("noalias", 2)):
                node = instruction.get_metadata(name)
                if node is not None:
                    lists[node] = lists.get(node, 0) | role
    roles: dict[Metadata | None, int] = {}
    for node, role in lists.items():
        for scope in node.operands:
            roles[scope] = roles.get(scope, 0) | role
    return roles


def _stated_alignment(call: Call, index: int, combiner: Combiner) -> int:
    stated = call.attributes.parameter(index).number("align")
    return max(stated, min(known_alignment(call.operands[index], combiner.layout), 8))


def _block_operation(name: str, call: Call, combiner: Combiner) -> Value | None:
    destination = call.operands[0]
    source = call.operands[1]
    size = call.operands[2]
    if is_zero(size) or source is destination or source.opcode == op.POISON:
        return combiner.erase(call)
    if not isinstance(size, ConstantInt) or size.value not in _WORD_SIZES:
        return None
    word = int_type(8 * size.value)
    builder = Builder(before=call)
    accesses: list[Instruction] = []
    if name != "memset":
        load = builder.load(word, source, _stated_alignment(call, 1, combiner))
        accesses.append(load)
        source = load
    elif isinstance(source, ConstantInt):
        source = const_int(word, source.value * (word.mask // 255))
    else:
        return None
    accesses.append(builder.store(source, destination, _stated_alignment(call, 0, combiner)))
    for access in reversed(accesses):
        access.metadata = call.metadata
        keep_metadata(access, _SCOPE_METADATA)
        combiner.push(access)
    return combiner.erase(call)


def _without_overflow_check(name: str, call: Call, combiner: Combiner) -> Value | None:
    opcode, flag = OVERFLOW_INTRINSICS[name]
    left = call.operands[0]
    right = call.operands[1]
    overflows = range_of(left, combiner.query).overflows(
        op.NAMES[opcode], range_of(right, combiner.query), flag == NSW
    )
    if overflows is None:
        return None
    builder = Builder(before=call)
    pair = aggregate(call.type, [poison(left.type), const_int(element_type(call.type, 1), int(overflows))])
    return builder.insert_value(pair, builder.binary(opcode, left, right, 0 if overflows else flag), [0])


def _library_call(name: str, call: Call, combiner: Combiner) -> Value | None:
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
            result = builder.binary(op.FMUL, arguments[0], arguments[0])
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
