"""Inlines one call: arguments passed by value, stack slots, returns and unwinding."""

from __future__ import annotations

from midend.edit.inlining.body import Body
from midend.edit.inlining.legality import merge_attributes
from midend.edit.inlining.noalias import keep_noalias_arguments
from midend.edit.inlining.strictness import make_strict
from midend.edit.inlining.unwinding import close_cleanups, forward_unwinding
from midend.edit.motion import move_slot_to_entry
from midend.edit.scopes import renew_all_scopes
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.call import Call, intrinsic_of
from midend.ir.cfg_edit import CfgEdit, branch_always, copy_phi_entries, split_block
from midend.ir.constants import const_int, poison
from midend.ir.effects import MAY_UNWIND, effects
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Phi
from midend.ir.schema import attributes as attr
from midend.ir.types import I64, VOID, pointer_type
from midend.ir.value import Value


def inline_call(call: Call, callee: Function) -> list[tuple[Call, Call]]:
    """Inline a call that `legality` allows. Gives each call of the callee that was copied, with its copy."""
    caller = call.function
    if callee.stated.strictfp and not caller.stated.strictfp:
        make_strict(caller.instructions)
    merge_attributes(caller, callee)
    mapping = _bind_arguments(call, callee)
    # A `tail` call promises not to touch its caller's frame, and our frame is now its caller's too.
    may_stay_tail = (
        call.tail in ("tail", "musttail") and list(mapping.values()) == call.arguments[: len(mapping)]
    )
    body = Body(call, callee, mapping)
    if call.opcode == op.CALL and callee.block_count == 1 and callee.entry.terminator.opcode == op.RET:
        start = call.previous
        result = body.copy_straight_line()
        first = call.block.first if start is None else start.next
        assert first is not None
        _adopt(body, may_stay_tail, first, [call])
        if result is not None:
            call.replace_all_uses_with(result)
        call.erase()
    else:
        with CfgEdit(caller):
            _inline_blocks(body, may_stay_tail)
    if caller.stated.strictfp and not callee.stated.strictfp:
        make_strict([copy for _, copy in body.pairs])
    calls: list[tuple[Call, Call]] = []
    for original, _ in body.pairs:
        current = mapping[original]
        if isinstance(original, Call) and isinstance(current, Call) and not current.erased:
            calls.append((original, current))
    return calls


def _bind_arguments(call: Call, callee: Function) -> dict[Value, Value]:
    mapping: dict[Value, Value] = {}
    for argument in callee.arguments:
        value = call.operands[argument.index]
        type = argument.attributes.byval
        if type is not None:
            layout = callee.layout
            alignment = max(argument.attributes.alignment, layout.preferred_alignment(type))
            slots = Builder(call.function.entry.first_non_phi())
            slots.location = None
            slot = slots.alloca(type, alignment, value.name)
            Builder(call).memcpy(slot, value, const_int(I64, layout.size(type)), (alignment, 1))
            value = slot
        mapping[argument] = value
    return mapping


def _musttail_before(end: Instruction) -> Instruction | None:
    """Nothing may come between such a call and its return."""
    call = end.previous
    return call if isinstance(call, Call) and call.tail == "musttail" else None


def _adopt(body: Body, may_stay_tail: bool, first: Instruction, ends: list[Instruction]) -> None:
    """Fit the copied instructions to their new function. They begin at `first`, and return at `ends`."""
    call = body.call
    nounwind = call.opcode == op.CALL and not effects(call) & MAY_UNWIND
    slots: list[Alloca] = []
    dynamic = False
    for original, copy in body.pairs:
        if isinstance(copy, Call):
            # Under any other call our frame stays anyway, so the stack grows by no more than it did.
            if copy.tail == "musttail" and call.tail != "musttail":
                copy.set_tail("tail")
            if copy.tail == "tail" and not may_stay_tail:
                copy.set_tail("")
            if nounwind and copy.opcode == op.CALL and effects(copy) & MAY_UNWIND:
                copy.set_attributes(
                    copy.attributes.with_function(copy.attributes.function.adding(attr.NOUNWIND))
                )
        elif isinstance(copy, Alloca):
            if isinstance(original, Alloca) and original.is_static():
                slots.append(copy)
            else:
                dynamic = True
    renew_all_scopes([copy for _, copy in body.pairs], first)
    if body.callee.block_count > 1:
        keep_noalias_arguments(call, body.callee, body.pairs)
    if not slots and not dynamic:
        return
    while first in slots:
        assert first.next is not None
        first = first.next
    ends = [_musttail_before(end) or end for end in ends]
    opening = Builder(first)
    opening.location = call.location
    if dynamic:
        pointer = pointer_type(body.layout.alloca_address_space)
        saved = opening.intrinsic("stacksave", [pointer], pointer, [], "savedstack")
        for end in ends:
            Builder(end).intrinsic("stackrestore", [pointer], VOID, [saved])
    for slot in reversed(slots):
        # Markers let the slots of calls that never overlap share their place in the frame.
        if (
            not [user for user in slot.users() if intrinsic_of(user) == "lifetime.start"]
            and not slot.swifterror
        ):
            opening.intrinsic("lifetime.start", [slot.type], VOID, [slot])
            for end in ends:
                Builder(end).intrinsic("lifetime.end", [slot.type], VOID, [slot])
        move_slot_to_entry(slot)
        slot.location = None


def _inline_blocks(body: Body, may_stay_tail: bool) -> None:
    call = body.call
    block = call.block
    name = body.callee.name.replace("\0", "") + ".exit" if block.name else ""
    if call.opcode == op.INVOKE:
        rest = block.function.add_block(name, block)
        Builder(at_end=rest).branch(call.successors[0]).location = call.location
        copy_phi_entries(call.successors[0], block, rest)
    else:
        assert call.next is not None
        rest = split_block(call.next, name)
    entry = body.copy_blocks(block)
    returns = [copy for _, copy in body.pairs if copy.opcode == op.RET]
    _adopt(body, may_stay_tail, entry.first_non_phi(), returns)
    if call.opcode == op.INVOKE:
        forward_unwinding(body)
    elif body.funclet is not None:
        close_cleanups(body)
    returns = [end for end in returns if _musttail_before(end) is None]
    if call.has_uses() or call.handle is not None:
        call.replace_all_uses_with(_returned_value(call, returns, rest))
    for end in returns:
        branch_always(end.block, rest)
    branch_always(block, entry)
    if not call.erased:
        call.erase()


def _returned_value(call: Call, returns: list[Instruction], rest: Block) -> Value:
    if len(returns) <= 1 or call.type is VOID:
        return returns[0].operands[0] if returns and returns[0].operands else poison(call.type)
    phi = Phi(call.type)
    phi.name = call.name
    for end in returns:
        phi.add_incoming(end.operands[0], end.block)
    rest.insert_phi(phi)
    return phi
