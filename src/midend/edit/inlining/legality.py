"""When a call can be inlined, and what that does to the caller's attributes."""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.call_graph import calls_in
from midend.edit.inlining.bundles import funclet_of
from midend.ir import opcodes as op
from midend.ir.attributes import AttributeSet
from midend.ir.call import Call
from midend.ir.convergence import controls_convergence, precedes_placed_token
from midend.ir.effects import is_convergent
from midend.ir.function import Function
from midend.ir.schema import attributes as attr
from midend.ir.schema import metadata as md
from midend.ir.types import ArrayType, StructType, Type, address_space_of
from midend.ir.value import InlineAsm
from midend.target.features import has_features_of, passes_vectors_alike

_STRUCTURED_PERSONALITIES: Final = ("_except_handler3", "_except_handler4", "__C_specific_handler")


def _are_compatible(caller: AttributeSet, callee: AttributeSet, triple: str) -> bool:
    for each in caller.with_trait(attr.MUST_MATCH) + callee.with_trait(attr.MUST_MATCH):
        if caller.text_of(each.name) != callee.text_of(each.name):
            return False
    if callee.limits_builtins and not caller.no_builtins:
        for each in callee.attributes:
            if each.name.startswith('"no-builtin') and each.name not in caller.by_name:
                return False
    mine = caller.target_cpu, caller.target_features
    theirs = callee.target_cpu, callee.target_features
    return mine == theirs or has_features_of(triple, mine[0], mine[1], theirs[0], theirs[1])


def _passes_vectors(function: Function, features: str) -> bool:
    """Whether it makes a call whose convention may change under these features."""
    own = function.stated.target_features
    if own == features:
        return False
    for call in calls_in(function):
        if not call.intrinsic and not isinstance(call.callee, InlineAsm):
            types = [call.type, *[argument.type for argument in call.arguments]]
            for type in types:
                if type.is_vector:
                    if not passes_vectors_alike(
                        function.module.triple, own, features, function.layout.bits(type)
                    ):
                        return True
                elif isinstance(type, StructType):
                    types.extend([member for member in type.elements if member not in types])
                elif isinstance(type, ArrayType):
                    types.append(type.element)
    return False


def _landing_type(function: Function) -> Type | None:
    """The one type that all its landing pads have. They tend to stand last."""
    block = function.last
    while block is not None:
        pad = block.first_non_phi()
        if pad.opcode == op.LANDINGPAD:
            return pad.type
        block = block.previous
    return None


def _can_nest_handlers(call: Call, callee: Function, personality: str) -> bool:
    caught = _landing_type(callee)
    if caught is not None and (_landing_type(call.function) or caught) is not caught:
        return False
    funclet = funclet_of(call)
    if funclet is None and call.opcode != op.INVOKE:
        return True
    lands = call.opcode == op.INVOKE and call.successors[1].first_non_phi().opcode == op.LANDINGPAD
    for block in callee.blocks:
        opcode = block.first_non_phi().opcode
        if block.terminator.opcode == op.RESUME:
            opcode = op.LANDINGPAD
        if op.is_pad(opcode) and lands != (opcode == op.LANDINGPAD):
            return False
        if op.is_pad(opcode) and funclet is not None:
            # The tables of SEH cannot nest funclets, and those of MSVC's C++ cannot put a `try` in a cleanup.
            if personality in _STRUCTURED_PERSONALITIES:
                return False
            in_cleanup = funclet.opcode == op.CLEANUPPAD
            if opcode == op.CATCHSWITCH and in_cleanup and personality == "__CxxFrameHandler3":
                return False
    return True


def obstacle_at_call(call: Call, callee: Function) -> str:
    """Why this call cannot be inlined, whatever the callee's body holds; empty if it can."""
    caller = call.function
    if callee.is_declaration:
        return "its definition is not available"
    # An `alwaysinline` function often has no other definition, and its front end has judged the target.
    is_forced = call.stated.alwaysinline
    if callee.is_interposable and not is_forced:
        return "its definition may be replaced at link time"
    if callee is caller:
        return "it is recursive"
    if call.opcode == op.CALLBR or call.convention != callee.convention:
        return "the call is of a special kind"
    for tag, _ in call.bundles:
        if not md.bundle_row(tag).inlinable:
            return f"the call has a `{tag}` bundle"
    if precedes_placed_token(call):
        return "it comes before a convergence token that must lead its block"
    if controls_convergence(caller) and any(is_convergent(each) for each in calls_in(callee)):
        return "its convergent calls would have no token"
    if callee.stated.traits & (attr.HIDES_BODY | attr.OWNS_STATE):
        return "it is naked or a coroutine, or sets up state of its own"
    if callee.stated.traits & attr.UNKNOWN and not is_forced:
        for each in callee.stated.with_trait(attr.UNKNOWN):
            if caller.stated.text_of(each.name) != callee.stated.text_of(each.name):
                return f"{each.name} is an unknown attribute, which the caller lacks"
    if callee.garbage_collector != caller.garbage_collector:
        return "it has another garbage collector"
    personality = callee.personality
    if personality is not None and caller.personality is not None and caller.personality is not personality:
        return "it has another personality"
    if personality is not None and not _can_nest_handlers(call, callee, personality.name):
        return "its exception handlers cannot nest in the caller's"
    mine, theirs = caller.attributes.function, callee.attributes.function
    if mine is not theirs:
        if not is_forced and not _are_compatible(mine, theirs, caller.module.triple):
            return "its attributes conflict with the caller's"
        if not is_forced and _passes_vectors(callee, mine.target_features):
            return "its calls would pass vectors in other registers"
    for argument in callee.arguments:
        stated = argument.attributes
        if stated.traits & attr.BINDS_ARGUMENT:
            return "an argument is passed in a special way"
        if (stated.byval is not None) != (call.parameter(argument.index).byval is not None):
            return "the call and the callee disagree on an argument"
        if stated.byval is not None and call.tail == "musttail":
            return "its copy of an argument would not outlive a tail call"
        if stated.byval is not None and address_space_of(argument.type) != caller.layout.alloca_address_space:
            return "an argument is passed in another address space"
    return ""


def obstacle_in_body(callee: Function, is_forced: bool) -> str:
    """Why no call of this function can be inlined; empty if one can."""
    for block in callee.blocks:
        if block.has_address_taken():
            return "the address of one of its blocks is taken"
        instruction = block.first
        while instruction is not None:
            opcode = instruction.opcode
            if opcode == op.INDIRECTBR or (opcode == op.CALLBR and not is_forced):
                return f"it holds a `{instruction.opname}`"
            if isinstance(instruction, Call):
                if instruction.callee is callee:
                    return "it is recursive"
                forwards_arguments = instruction.tail == "musttail" and callee.signature.variadic
                if forwards_arguments or instruction.intrinsic_row.needs_own_frame:
                    return "it makes a call that depends on its frame"
                if instruction.returns_twice or (instruction.stated.noduplicate and not is_forced):
                    return "it makes a call that returns twice or must not be duplicated"
                if instruction.intrinsic.startswith("experimental.convergence"):
                    return "it holds convergence tokens"
            instruction = instruction.next
    return ""


def merge_attributes(caller: Function, callee: Function) -> None:
    mine, theirs = caller.attributes.function, callee.attributes.function
    if caller.personality is None and callee.personality is not None:
        caller.set_role("personality", callee.personality)
    if mine is theirs:
        return
    promises = mine.with_trait(attr.BOTH_MUST_PROMISE)
    lost = [each.name for each in promises if mine.text_of(each.name) != theirs.text_of(each.name)]
    # The caller's promise to make progress would otherwise come to cover loops that never made it.
    if not theirs.mustprogress and not theirs.willreturn:
        lost.append(attr.MUSTPROGRESS)
    width, needed = mine.text_of(attr.VECTOR_WIDTH), theirs.text_of(attr.VECTOR_WIDTH)
    if width != needed and width.isdigit():
        if not needed.isdigit():
            lost.append(attr.VECTOR_WIDTH)
        elif int(needed) > int(width):
            mine = mine.adding(attr.VECTOR_WIDTH, f'"{needed}"')
    mine = mine.without(lost)
    for demand in theirs.with_trait(attr.SPREADS_TO_CALLER):
        if not mine.has(demand.name):
            mine = mine.adding(demand.name, demand.argument)
    protectors = [name for name in attr.STACK_PROTECTORS if mine.has(name) or theirs.has(name)]
    # A caller that has no protector gets none: it may be what sets the canary.
    if any(mine.has(name) for name in protectors) and not mine.has(protectors[-1]):
        mine = mine.without(attr.STACK_PROTECTORS).adding(protectors[-1])
    caller.set_attributes(caller.attributes.with_function(mine))
