"""Where inlined code unwinds to, with landing pads and with funclets.

All the edges that leave one funclet by unwinding must go to one place. So in a funclet that has a handler already, what
seems to unwind to the caller never does, and gets no second one.
"""

from __future__ import annotations

from typing import Final

from midend.edit.inlining.body import Body
from midend.edit.inlining.bundles import funclet_of
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.cfg_edit import (
    branch_always,
    copy_phi_entries,
    make_unreachable,
    replace_terminator,
    split_block,
)
from midend.ir.effects import MAY_UNWIND, effects
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import CatchSwitch, LandingPad, Phi
from midend.ir.value import InlineAsm, Value

# These run other code, which may throw. No other intrinsic may be invoked.
_INVOKABLE_INTRINSICS: Final = (
    "coro.resume",
    "coro.destroy",
    "coro.await.suspend",
    "experimental.patchpoint",
    "wasm.throw",
    "wasm.rethrow",
)


def _may_unwind(call: Call) -> bool:
    target = call.callee
    if isinstance(target, InlineAsm):
        return "unwind" in target.keywords
    intrinsic = call.intrinsic
    return (not intrinsic or intrinsic.startswith(_INVOKABLE_INTRINSICS)) and effects(call) & MAY_UNWIND != 0


def _pad_left_by(instruction: Instruction) -> Value | None:
    """The innermost pad that unwinding from this instruction leaves."""
    if isinstance(instruction, Call):
        return funclet_of(instruction)
    if instruction.opcode == op.CLEANUPRET:
        return instruction.operands[0]
    return instruction if instruction.opcode == op.CATCHSWITCH else None


def _unwinds_to_caller(instruction: Instruction) -> bool:
    if isinstance(instruction, CatchSwitch):
        return instruction.unwinds_to_caller
    return instruction.opcode == op.CLEANUPRET and not instruction.successors


def _enclosing(pad: Value | None, outside: Value | None) -> list[Value]:
    """The pad and those that it is within, up to but without `outside`."""
    pads: list[Value] = []
    while pad is not None and pad is not outside and pad.row.is_pad and pad not in pads:
        pads.append(pad)
        pad = pad.operands[0]
    return pads


def _handled_pads(instructions: list[Instruction]) -> set[Value]:
    """The pads that one of these instructions leaves for a handler in the same function."""
    handled: set[Value] = set()
    for instruction in instructions:
        pad = _pad_left_by(instruction) if instruction.successors else None
        if pad is not None and instruction.opcode != op.CALLBR and not _unwinds_to_caller(instruction):
            handler = instruction.successors[-1].first_non_phi()
            handled.update(_enclosing(pad, handler.operands[0] if handler.operands else None))
    return handled


def _is_handled(pad: Value | None, handled: set[Value]) -> bool:
    return bool(handled) and not handled.isdisjoint(_enclosing(pad, None))


def close_cleanups(body: Body) -> None:
    """For a plain call in a funclet that has a handler: no cleanup of the callee can unwind past it."""
    exits = [copy for _, copy in body.pairs if copy.opcode == op.CLEANUPRET and not copy.successors]
    if not exits:
        return
    family: list[Instruction] = []
    pads = _enclosing(body.funclet, None)[-1:]
    for pad in pads:
        if isinstance(pad, Instruction):
            family.append(pad)
        for user in instruction_users(pad):
            if not user.row.is_pad:
                family.append(user)
            elif user.operands[0] is pad:
                pads.append(user)
    if _is_handled(body.funclet, _handled_pads(family)):
        for exit in exits:
            make_unreachable(exit)


def forward_unwinding(body: Body) -> None:
    """Make all that would have unwound out of the callee go to the handler of the `invoke`."""
    source = body.call.block
    handler = body.call.successors[1]
    outer = handler.first_non_phi()
    handled = _handled_pads([copy for _, copy in body.pairs])
    resumes: list[Instruction] = []
    # From the end, so that splitting a block moves each instruction once, and a pad is replaced after its contents.
    for original, copy in reversed(body.pairs):
        if isinstance(copy, LandingPad):
            assert isinstance(outer, LandingPad)
            # The inner pad must now also catch what the outer one does, to pass it on.
            pad = LandingPad(copy.type, copy.operands + outer.operands, copy.cleanup or outer.cleanup)
            pad.insert_before(copy)
            copy.replace_with(pad)
        elif copy.opcode == op.RESUME:
            resumes.append(copy)
        elif (copy.opcode == op.CALL and isinstance(copy, Call) and _may_unwind(copy)) or _unwinds_to_caller(
            copy
        ):
            if not _is_handled(_pad_left_by(copy), handled):
                block = copy.block
                body.mapping[original] = _give_handler(copy, handler)
                copy_phi_entries(handler, source, block)
    if resumes:
        assert isinstance(outer, LandingPad)
        _forward_resumes(resumes, outer, source)


def _give_handler(instruction: Instruction, handler: Block) -> Instruction:
    block = instruction.block
    if isinstance(instruction, Call):
        assert instruction.next is not None
        rest = split_block(instruction.next, instruction.name and instruction.name + ".noexc")
        invoke = instruction.recast(op.INVOKE, [rest, handler])
        replace_terminator(block, invoke)
        instruction.replace_with(invoke)
        return invoke
    end: Instruction
    if isinstance(instruction, CatchSwitch):
        end = CatchSwitch(
            instruction.type, instruction.operands[0], [*instruction.successors, handler], False
        )
        end.name = instruction.name
        instruction.replace_all_uses_with(end)
    else:
        end = Instruction(op.CLEANUPRET, instruction.type, instruction.operands.copy(), 0, [handler])
    replace_terminator(block, end)
    return end


def _forward_resumes(resumes: list[Instruction], pad: LandingPad, source: Block) -> None:
    handler = pad.block
    assert pad.next is not None
    rest = split_block(pad.next, handler.name and handler.name + ".body")
    values: list[Instruction] = [*handler.phis(), pad]
    joined = [Builder(at_end=rest).phi(value.type) for value in values]
    for value, merged in zip(values, joined):
        value.replace_all_uses_with(merged)
    for value, merged in zip(values, joined):
        merged.add_incoming(value, handler)
        for resume in resumes:
            incoming = value.value_from(source) if isinstance(value, Phi) else resume.operands[0]
            merged.add_incoming(incoming, resume.block)
    for resume in resumes:
        branch_always(resume.block, rest)
