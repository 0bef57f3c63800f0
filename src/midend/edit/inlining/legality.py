"""When a call can be inlined, and what that does to the caller's attributes."""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.call_graph import calls_in
from midend.edit.inlining.bundles import INLINABLE_BUNDLES, funclet_of
from midend.ir import opcodes as op
from midend.ir.attributes import AttributeSet
from midend.ir.call import Call
from midend.ir.convergence import controls_convergence, precedes_placed_token
from midend.ir.function import Function
from midend.ir.types import ArrayType, StructType, Type, address_space_of
from midend.ir.value import InlineAsm
from midend.target.features import has_features_of, passes_vectors_alike

_UNINLINABLE_INTRINSICS: Final = frozenset(
    """va_start localescape icall.branch.funnel experimental.deoptimize experimental.guard gcroot
    experimental.gc.statepoint""".split()
)
_MUST_MATCH: Final = """sanitize_address sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_thread
    sanitize_type safestack shadowcallstack strictfp "denormal-fp-math" "denormal-fp-math-f32" "use-soft-float"
    "sign-return-address" "aarch64_pstate_sm_enabled" "aarch64_pstate_sm_body" "aarch64_new_za" """.split()
# The caller keeps one of these only if the callee has it too, and gains one of those if the callee has it.
_PROMISES: Final = """ "no-infs-fp-math" "no-nans-fp-math" "no-signed-zeros-fp-math" "unsafe-fp-math"
    "approx-func-fp-math" "less-precise-fpmad" """.split()
_DEMANDS: Final = """noimplicitfloat null_pointer_is_valid speculative_load_hardening "no-jump-tables"
    "probe-stack" "stack-probe-size" """.split()
_PROTECTORS: Final = ["ssp", "sspstrong", "sspreq"]
_STRUCTURED_PERSONALITIES: Final = ("_except_handler3", "_except_handler4", "__C_specific_handler")
_FEATURES: Final = '"target-features"'
_VECTOR_WIDTH: Final = '"min-legal-vector-width"'


def _text(attributes: AttributeSet, name: str) -> str:
    found = attributes.get(name)
    return "" if found is None else found.argument.strip('"') or name


def _are_compatible(caller: AttributeSet, callee: AttributeSet, triple: str) -> bool:
    for name in _MUST_MATCH:
        if _text(caller, name) != _text(callee, name):
            return False
    for attribute in callee.attributes:
        if attribute.name.startswith('"no-builtin') and not (
            caller.has(attribute.name) or caller.has('"no-builtins"')
        ):
            return False
    mine = _text(caller, '"target-cpu"'), _text(caller, _FEATURES)
    theirs = _text(callee, '"target-cpu"'), _text(callee, _FEATURES)
    return mine == theirs or has_features_of(triple, mine[0], mine[1], theirs[0], theirs[1])


def _passes_vectors(function: Function, features: str) -> bool:
    """Whether it makes a call whose convention may change under these features."""
    own = _text(function.stated, _FEATURES)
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
    if callee.is_interposable:
        return "its definition may be replaced at link time"
    if callee is caller:
        return "it is recursive"
    if call.opcode == op.CALLBR or call.convention != callee.convention:
        return "the call is of a special kind"
    for tag, _ in call.bundles:
        if tag not in INLINABLE_BUNDLES:
            return f"the call has a `{tag}` bundle"
    if precedes_placed_token(call):
        return "it comes before a convergence token that must lead its block"
    if controls_convergence(caller) and any(each.has_attribute("convergent") for each in calls_in(callee)):
        return "its convergent calls would have no token"
    if callee.has_attribute("naked") or callee.has_attribute("presplitcoroutine"):
        return "it is naked, or a coroutine"
    if callee.garbage_collector != caller.garbage_collector:
        return "it has another garbage collector"
    personality = callee.personality
    if personality is not None and caller.personality is not None and caller.personality is not personality:
        return "it has another personality"
    if personality is not None and not _can_nest_handlers(call, callee, personality.name):
        return "its exception handlers cannot nest in the caller's"
    mine, theirs = caller.attributes.function, callee.attributes.function
    if mine is not theirs:
        # An `alwaysinline` function often has no other definition, and its front end has judged the target.
        is_forced = call.has_attribute("alwaysinline") and mine.has("strictfp") == theirs.has("strictfp")
        if not is_forced and not _are_compatible(mine, theirs, caller.module.triple):
            return "its attributes conflict with the caller's"
        if not is_forced and _passes_vectors(callee, _text(mine, _FEATURES)):
            return "its calls would pass vectors in other registers"
    for argument in callee.arguments:
        stated = argument.attributes
        if stated.has("inalloca") or stated.has("preallocated") or stated.has("swifterror"):
            return "an argument is passed in a special way"
        if stated.has("byval") != (call.parameter_attribute(argument.index, "byval") is not None):
            return "the call and the callee disagree on an argument"
        if stated.has("byval") and call.tail == "musttail":
            return "its copy of an argument would not outlive a tail call"
        if stated.has("byval") and address_space_of(argument.type) != caller.layout.alloca_address_space:
            return "an argument is passed in another address space"
    return ""


def obstacle_in_body(callee: Function) -> str:
    """Why no call of this function can be inlined; empty if one can."""
    for block in callee.blocks:
        if block.has_address_taken():
            return "the address of one of its blocks is taken"
        instruction = block.first
        while instruction is not None:
            opcode = instruction.opcode
            if opcode == op.INDIRECTBR or opcode == op.CALLBR:
                return f"it holds a `{instruction.opname}`"
            if isinstance(instruction, Call):
                if instruction.callee is callee:
                    return "it is recursive"
                forwards_arguments = instruction.tail == "musttail" and callee.signature.variadic
                if forwards_arguments or instruction.intrinsic in _UNINLINABLE_INTRINSICS:
                    return "it makes a call that depends on its frame"
                if instruction.has_attribute("returns_twice") or instruction.has_attribute("noduplicate"):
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
    lost = [name for name in _PROMISES if mine.has(name) and _text(mine, name) != _text(theirs, name)]
    # The caller's promise to make progress would otherwise come to cover loops that never made it.
    if not theirs.has("mustprogress") and not theirs.willreturn:
        lost.append("mustprogress")
    width, needed = _text(mine, _VECTOR_WIDTH), _text(theirs, _VECTOR_WIDTH)
    if width != needed and width.isdigit():
        if not needed.isdigit():
            lost.append(_VECTOR_WIDTH)
        elif int(needed) > int(width):
            mine = mine.adding(_VECTOR_WIDTH, f'"{needed}"')
    mine = mine.without(lost)
    for name in _DEMANDS:
        demand = theirs.get(name)
        if demand is not None and not mine.has(name):
            mine = mine.adding(name, demand.argument)
    protectors = [name for name in _PROTECTORS if mine.has(name) or theirs.has(name)]
    # A caller that has no protector gets none: it may be what sets the canary.
    if any(mine.has(name) for name in protectors) and not mine.has(protectors[-1]):
        mine = mine.without(_PROTECTORS).adding(protectors[-1])
    caller.set_attributes(caller.attributes.with_function(mine))
