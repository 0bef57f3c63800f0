"""Calls: intrinsics here, allocations and the C library in their own modules."""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.library import library_function
from midend.analysis.facts.intervals import range_of
from midend.analysis.facts.non_zero import never_zero
from midend.analysis.memory.alias_tags import may_retype_in_place
from midend.analysis.memory.speculation import is_sanitized, known_alignment
from midend.ir import opcodes as op
from midend.ir.allocation import allocator_kinds
from midend.ir.builder import Builder
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import FALSE, TRUE, ConstantInt, aggregate, const_int, is_zero, poison
from midend.ir.flags import NSW
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.metadata import Metadata, MetadataNode, MetadataValue
from midend.ir.schema import metadata as md
from midend.ir.schema.payloads import ALLOCATES
from midend.ir.stated_facts import keep_metadata
from midend.ir.types import element_type, int_type
from midend.ir.value import Value
from midend.passes.scalar.instcombine.allocations import remove_if_unread
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.passes.scalar.instcombine.library.table import combine_library_call
from midend.passes.scalar.instcombine.processors import combine_processor_intrinsic
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS

_WORD_SIZES: Final = (1, 2, 4, 8)


def combine_call(call: Call, combiner: Combiner) -> Value | None:
    if call.opcode != op.CALL or call.tail == "musttail" or call.bundles:
        return None
    name = call.intrinsic
    if name and (name not in ("pow", "exp2") or call.stated.strictfp):
        return _intrinsic(name, call, combiner)
    if call.type.is_pointer and allocator_kinds(call) & ALLOCATES:
        return remove_if_unread(call, combiner)
    name = name or library_function(call)
    previous = call.previous
    found = combine_library_call(name, call) if name else None
    if found is None:
        return None
    # The call may not say that it has no effects, but its meaning is known.
    if call.type is found.type:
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
            and not is_sanitized(combiner.function)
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
    elif name.startswith(("x86.", "aarch64.")):
        previous = call.previous
        found = combine_processor_intrinsic(name, call)
        if found is not None:
            combiner.replace_uses(call, found)
            combiner.push_between(previous, call)
            return combiner.erase(call)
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
    return max(
        call.parameter_alignment(index), min(known_alignment(call.operands[index], combiner.layout), 8)
    )


def _block_operation(name: str, call: Call, combiner: Combiner) -> Value | None:
    destination = call.operands[0]
    source = call.operands[1]
    size = call.operands[2]
    if (
        is_zero(size)
        or (source is destination and not may_retype_in_place(call))
        or source.opcode == op.POISON
    ):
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
        keep_metadata(access, md.NARROWED)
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
