"""Unwind edges that are never taken, or that lead to a cleanup which does nothing."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.call import Call, intrinsic_of
from midend.ir.cfg_edit import CfgEdit, invoke_to_call
from midend.ir.effects import MAY_UNWIND, effects
from midend.ir.instructions import Phi
from midend.ir.value import Value

# With these a hardware fault unwinds, even out of a `nounwind` call.
_ASYNCHRONOUS_PERSONALITIES: Final = ("__C_specific_handler", "_except_handler3", "_except_handler4")


def cannot_unwind(invoke: Call) -> bool:
    if effects(invoke) & MAY_UNWIND:
        return False
    personality = invoke.function.personality
    if personality is not None and personality.name in _ASYNCHRONOUS_PERSONALITIES:
        return False
    return not invoke.function.module.flag("eh-asynch")


def stop_unwinding_to(pad: Block) -> None:
    with CfgEdit(pad.function):
        for source in distinct_blocks(pad.predecessors):
            invoke = source.terminator
            assert isinstance(invoke, Call)
            invoke_to_call(invoke)


def _does_nothing(block: Block) -> bool:
    """Whether it only ends lifetimes, which leaving the function does anyway."""
    instruction = block.insertion_point()
    while instruction is not None and intrinsic_of(instruction) == "lifetime.end":
        instruction = instruction.next
    return instruction is block.last


def _is_bare_cleanup(pad: Value, block: Block) -> bool:
    return pad.opcode == op.LANDINGPAD and block.first_non_phi() is pad and _does_nothing(block)


def remove_empty_cleanups(block: Block) -> bool:
    """An `invoke` whose handler only resumes is a call."""
    exception = block.terminator.operands[0]
    pads: list[Block] = []
    if _is_bare_cleanup(exception, block):
        pads.append(block)
    elif isinstance(exception, Phi) and exception.parent is block and _does_nothing(block):
        for value, source in zip(exception.operands, exception.blocks):
            if (
                len(source.successors) == 1
                and source.terminator.opcode == op.BR
                and _is_bare_cleanup(value, source)
            ):
                pads.append(source)
    with CfgEdit(block.function):
        for pad in pads:
            stop_unwinding_to(pad)
    return bool(pads)
