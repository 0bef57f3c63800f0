"""What running an instruction may do, other than give its value: guarantee 5. The default is the worst."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.attributes import ANY_READ, ANY_WRITE, ARGUMENT_MEMORY
from midend.ir.call import Call
from midend.ir.constants import as_int, is_zero
from midend.ir.instruction import Instruction
from midend.ir.instructions import CatchSwitch, LandingPad, MemoryAccess
from midend.ir.types import TOKEN, element_count
from midend.ir.value import InlineAsm

READS: Final = 1
WRITES: Final = 2
# It may have undefined behaviour, so it may be deleted but not run where it did not run before.
MAY_TRAP: Final = 4
MAY_UNWIND: Final = 8
MAY_NOT_RETURN: Final = 16
# I/O, a volatile access or synchronization.
OBSERVABLE: Final = 32
ALL_EFFECTS: Final = 63

ACCESSES_MEMORY: Final = READS | WRITES
# Control may not reach the next instruction, though nothing undefined has happened.
MAY_LEAVE: Final = MAY_UNWIND | MAY_NOT_RETURN
# It must stay even if its value is unused.
SIDE_EFFECTS: Final = WRITES | MAY_LEAVE | OBSERVABLE

MEMORY_INTRINSICS: Final = frozenset(["memcpy", "memmove", "memset", "memcpy.inline", "memset.inline"])
# These only state facts. They write memory on paper, to keep their place, and may go with the code around them.
NOTES: Final = frozenset(["assume", "experimental.noalias.scope.decl", "pseudoprobe"])
# These make no machine code.
MARKERS: Final = NOTES | {"lifetime.start", "lifetime.end"}


def effects(instruction: Instruction) -> int:
    opcode = instruction.opcode
    if op.ADD <= opcode <= op.PHI:
        return MAY_TRAP if op.is_division(opcode) and _division_may_trap(instruction) else 0
    if isinstance(instruction, MemoryAccess):
        if instruction.volatile:
            return ALL_EFFECTS & ~MAY_UNWIND
        if instruction.is_unordered:
            return MAY_TRAP | (READS if opcode == op.LOAD else WRITES)
        return READS | WRITES | MAY_TRAP | OBSERVABLE
    if isinstance(instruction, Call):
        return _call_effects(instruction)
    if opcode == op.ALLOCA:
        return 0
    if opcode <= op.INDIRECTBR or opcode == op.UNREACHABLE:
        return MAY_TRAP
    if opcode == op.FENCE or opcode == op.CATCHPAD or opcode == op.CATCHRET:
        return READS | WRITES | MAY_TRAP | OBSERVABLE
    if opcode == op.VA_ARG:
        return READS | WRITES | MAY_TRAP
    if opcode == op.LANDINGPAD or opcode == op.CLEANUPPAD:
        return MAY_TRAP | OBSERVABLE
    if opcode == op.RESUME or opcode == op.CLEANUPRET or isinstance(instruction, CatchSwitch):
        return MAY_TRAP | MAY_UNWIND | OBSERVABLE
    return ALL_EFFECTS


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
    if result or not declared.has("speculatable") or _states_undefined_behaviour(call):
        result |= MAY_TRAP
    intrinsic = call.intrinsic
    if intrinsic in MEMORY_INTRINSICS:
        return result if is_zero(call.operands[3]) else ALL_EFFECTS & ~MAY_UNWIND
    if intrinsic in MARKERS:
        return result
    target = call.callee
    if isinstance(target, InlineAsm) and "sideeffect" in target.keywords:
        return result | OBSERVABLE
    # A call that writes only through its arguments and does not synchronize cannot do I/O.
    quiet = own.has("nosync") or declared.has("nosync")
    if access & ANY_WRITE & ~(ARGUMENT_MEMORY if quiet else 0):
        result |= OBSERVABLE
    return result


def _states_undefined_behaviour(call: Call) -> bool:
    """Whether an attribute turns a bad argument or result into undefined behaviour."""
    for attributes in [call.attributes.result, *call.attributes.parameters]:
        if attributes.has("noundef") or attributes.has("dereferenceable"):
            return True
    return False


def has_side_effects(instruction: Instruction) -> bool:
    return effects(instruction) & SIDE_EFFECTS != 0


def may_leave(instruction: Instruction) -> bool:
    """Whether it may unwind or never return."""
    return effects(instruction) & MAY_LEAVE != 0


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


def can_duplicate(instruction: Instruction) -> bool:
    """Whether it may be copied onto paths that branch apart before it, with a phi to join the results."""
    if isinstance(instruction, Call):
        if instruction.has_attribute("noduplicate") or instruction.has_attribute("convergent"):
            return False
    elif instruction.opcode == op.ALLOCA:
        return False  # A lifetime marker must name the slot itself.
    return instruction.type is not TOKEN or not instruction.has_uses()
