"""How funclets nest, and where they unwind to. Each pad has been checked by itself before."""

from __future__ import annotations

from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import CatchSwitch
from midend.ir.value import Value
from midend.verify.faults import VerifyError


def verify_funclets(function: Function) -> None:
    # For each pad that an exception leaves: the pad that it reaches, or the function for its caller.
    destinations: dict[Value, Value] = {}
    for block in function.blocks:
        fault = _edge_fault(block.terminator, destinations)
        if fault:
            raise VerifyError(fault, block.terminator, function)
    # Following destinations goes outwards or sideways, so a cycle is one of siblings.
    walks: dict[Value, Value] = {}
    for start in destinations:
        pad = start
        while pad in destinations and pad not in walks:
            walks[pad] = start
            pad = destinations[pad]
        if walks.get(pad) is start:
            raise VerifyError("pads cannot handle each other's exceptions", pad, function)


def _enclosing_pad(call: Call) -> Value | None:
    for tag, operands in call.bundle_operands():
        if tag == "funclet":
            return operands[0]
    return None


def _parent(pad: Value) -> Value | None:
    return pad.operands[0] if pad.operands[0].row.is_instruction else None


def _edge_fault(end: Instruction, destinations: dict[Value, Value]) -> str:
    """Note each pad that the terminator's unwind edge leaves."""
    pad: Value | None
    if isinstance(end, CatchSwitch):
        pad, to_caller = end, end.unwinds_to_caller
    elif end.opcode == op.CLEANUPRET:
        pad, to_caller = end.operands[0], not end.successors
    elif isinstance(end, Call) and end.opcode == op.INVOKE and not end.intrinsic:
        pad, to_caller = _enclosing_pad(end), False
    else:
        return ""
    target: Value = end.function if to_caller else end.successors[-1].first_non_phi()
    if target.opcode == op.LANDINGPAD:
        return ""
    outer = None if to_caller else _parent(target)
    if pad is outer and end.opcode == op.CLEANUPRET:
        return "a cleanupret must leave its cleanup"
    left: set[Value] = set()
    while pad is not outer:
        if pad is None:
            return "an unwind edge may enter only one pad"
        if pad is target:
            return "a pad cannot handle the exceptions that are raised within it"
        if pad in left:
            return "a pad cannot be nested within itself"
        if destinations.setdefault(pad, target) is not target:
            return "all the unwind edges that leave a funclet must have one destination"
        # A catchswitch has no other way to say that it never unwinds, so this tells nothing of its parents.
        if to_caller and pad is end:
            break
        left.add(pad)
        pad = _parent(pad)
    return ""
