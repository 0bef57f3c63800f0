"""What running an instruction may do, other than give its value: guarantee 5. The default is the worst."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.attributes import ANY_READ, ANY_WRITE, ARGUMENT_MEMORY, WRITE_OTHER
from midend.ir.call import Call
from midend.ir.constants import as_int, is_zero
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import LandingPad, MemoryAccess
from midend.ir.schema import attributes as attr
from midend.ir.schema import metadata as md
from midend.ir.schema.kinds import ALL_EFFECTS as ALL_EFFECTS
from midend.ir.schema.kinds import MAY_NOT_RETURN as MAY_NOT_RETURN
from midend.ir.schema.kinds import MAY_TRAP as MAY_TRAP
from midend.ir.schema.kinds import MAY_UNWIND as MAY_UNWIND
from midend.ir.schema.kinds import OBSERVABLE as OBSERVABLE
from midend.ir.schema.kinds import READS as READS
from midend.ir.schema.kinds import WRITES as WRITES
from midend.ir.types import TOKEN, element_count
from midend.ir.value import InlineAsm

ACCESSES_MEMORY: Final = READS | WRITES
# Control may not reach the next instruction, though nothing undefined has happened.
MAY_LEAVE: Final = MAY_UNWIND | MAY_NOT_RETURN
# It must stay even if its value is unused.
SIDE_EFFECTS: Final = WRITES | MAY_LEAVE | OBSERVABLE


def effects(instruction: Instruction) -> int:
    row = instruction.row
    if row.is_pure:
        return MAY_TRAP if row.is_division and _division_may_trap(instruction) else 0
    if isinstance(instruction, MemoryAccess) and not instruction.volatile:
        if instruction.is_unordered:
            return MAY_TRAP | (READS if instruction.opcode == op.LOAD else WRITES)
        return READS | WRITES | MAY_TRAP | OBSERVABLE
    return _call_effects(instruction) if isinstance(instruction, Call) else row.effects


def _division_may_trap(division: Instruction) -> bool:
    divisor = as_int(division.operands[1])
    if divisor is None or divisor.value == 0:
        return True
    return divisor.signed == -1 and (division.opcode == op.SDIV or division.opcode == op.SREM)


def _call_effects(call: Call) -> int:
    own = call.attributes.function
    callee = call.called_function
    declared = own if callee is None else callee.attributes.function
    access = call.memory_access()
    result = 0
    if access & ANY_READ:
        result |= READS
    if access & ANY_WRITE:
        result |= WRITES
    if not (own.nounwind or declared.nounwind):
        result |= MAY_UNWIND
    if not (own.willreturn or declared.willreturn):
        result |= MAY_NOT_RETURN
    if result or not declared.speculatable or _states_undefined_behaviour(call):
        result |= MAY_TRAP
    intrinsic = call.intrinsic_row
    if intrinsic.is_plain_block_operation:
        return result if is_zero(call.operands[3]) else ALL_EFFECTS & ~MAY_UNWIND
    if intrinsic.is_marker:
        return result
    target = call.callee
    if isinstance(target, InlineAsm) and "sideeffect" in target.keywords:
        return result | OBSERVABLE
    # A call that writes only through its arguments and does not synchronize cannot do I/O.
    quiet = own.nosync or declared.nosync
    if access & ANY_WRITE & ~(ARGUMENT_MEMORY if quiet else 0):
        result |= OBSERVABLE
    return result


def _states_undefined_behaviour(call: Call) -> bool:
    """Whether an attribute turns a bad argument or result into undefined behaviour, or copies what one points to."""
    for index in range(call.argument_count):
        if call.attributes.parameter(index).traits & attr.DEMANDS_VALUE:
            return True
        if call.parameter(index).traits & attr.PASSES_MEMORY:
            return True
    return call.attributes.result.traits & attr.DEMANDS_VALUE != 0


def why_pinned(instruction: Instruction) -> str:
    """What it has that the schema lacks, so that it is not moved, merged, copied or looked through; else empty."""
    if instruction.metadata is not None:
        for name in instruction.metadata:
            if md.metadata_row(name).traits & md.PINS:
                return f"it has `!{name}`, which pins it"
    if isinstance(instruction, Call):
        callee = instruction.operands[-1]
        if isinstance(callee, Function) and callee.intrinsic_row.is_pinned(callee.attributes.function):
            return f"{callee.label()} is an unknown intrinsic"
        stated = instruction.stated
        if stated.traits & attr.UNKNOWN:
            for attribute in stated.attributes:
                if attribute.row is attr.NO_ROW:
                    return f"{attribute.name} is an unknown attribute"
    return ""


def is_convergent(instruction: Instruction) -> bool:
    """Whether it may care which threads run it together, so that it must not come to depend on more conditions."""
    if not isinstance(instruction, Call):
        return False
    stated = instruction.stated
    return stated.convergent or instruction.intrinsic_row.is_pinned(stated)


def has_side_effects(instruction: Instruction) -> bool:
    return effects(instruction) & SIDE_EFFECTS != 0


def may_leave(instruction: Instruction) -> bool:
    """Whether it may unwind or never return."""
    return effects(instruction) & MAY_LEAVE != 0


def may_escape_to_caller(instruction: Instruction) -> bool:
    """Whether a caller may go on with no `ret` having run: by an exception, or by `longjmp`."""
    found = effects(instruction)
    if found & MAY_UNWIND and exception_may_escape(instruction):
        return True
    return found & MAY_NOT_RETURN != 0 and isinstance(instruction, Call) and _may_jump(instruction)


def _may_jump(call: Call) -> bool:
    """`longjmp` may write any memory, and so may whatever calls it."""
    if call.intrinsic:
        return "longjmp" in call.intrinsic
    return call.memory_access() & WRITE_OTHER != 0


def exception_may_escape(instruction: Instruction) -> bool:
    """For one that may unwind: whether that may leave the function along no edge.

    An exception passes an `invoke` by when the landing pad neither cleans up nor has a clause for it.
    """
    if instruction.opcode != op.INVOKE:
        return True
    pad = instruction.successors[1].first_non_phi()
    if not isinstance(pad, LandingPad) or pad.cleanup:
        return False
    for clause in pad.operands:
        if is_zero(clause) if clause.type.is_pointer else element_count(clause.type) == 0:
            return False
    return True


def why_immovable(instruction: Instruction) -> str:
    """Why its place matters, whatever it does to memory; empty if it does not."""
    row = instruction.row
    if row.is_computation and instruction.metadata is None:
        return ""
    if row.is_terminator or row.is_pad or instruction.opcode == op.PHI or instruction.opcode == op.ALLOCA:
        return f"a `{instruction.opname}` belongs to its block"
    if isinstance(instruction, Call):
        stated = instruction.stated
        if instruction.type is TOKEN or instruction.tail == "musttail" or instruction.returns_twice:
            return "the call is of a special kind"
        if stated.traits & attr.FORBIDS_COPIES:
            return "the call is `convergent` or `noduplicate`"
        callee = instruction.callee
        if isinstance(callee, InlineAsm) and "sideeffect" in callee.keywords:
            return "it is assembly code with side effects"
        if instruction.function.stated.presplitcoroutine and not instruction.intrinsic_row.is_lane_wise:
            return "a coroutine may wake on another thread, where the call gives another answer"
    return why_pinned(instruction)


def why_not_duplicate(instruction: Instruction) -> str:
    """Why it may not be copied onto paths that branch apart before it, with a phi to join the results."""
    if isinstance(instruction, Call):
        if instruction.stated.traits & attr.FORBIDS_COPIES:
            return "the call is `convergent` or `noduplicate`"
    elif instruction.opcode == op.ALLOCA:
        return "a lifetime marker must name the slot itself"
    if instruction.type is TOKEN and instruction.has_uses():
        return "no phi may stand for a token"
    return why_pinned(instruction)


def can_duplicate(instruction: Instruction) -> bool:
    return not why_not_duplicate(instruction)
