"""Moving to the preheader what gives the same result, or has the same effect, on every trip."""

from __future__ import annotations

from midend.analysis.memory.alias import Location, argument_access, argument_location
from midend.cfg.dominators import dominators
from midend.edit.motion import advance, done, speculate, why_not_speculate
from midend.ir import opcodes as op
from midend.ir.attributes import WRITE_ARGUMENTS
from midend.ir.call import Call
from midend.ir.debug_info import line_zero
from midend.ir.effects import MAY_LEAVE, MAY_TRAP, OBSERVABLE, READS, WRITES, effects, why_immovable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, Phi, Store
from midend.ir.reporting import MISSED, PASSED, count, remark, wants_remarks
from midend.passes.loop.licm.regrouping import regroup
from midend.passes.loop.licm.survey import Survey


def hoist(survey: Survey, speculates: bool) -> None:
    """Visit the blocks in reverse post-order, so that operands leave before their users are asked."""
    loop = survey.loop
    for block in loop.own_blocks():
        instruction = block.first
        while instruction is not None and instruction is not block.last:
            following = instruction.next
            if isinstance(instruction, Phi):
                _fold_invariant_phi(survey, instruction)
            elif _has_invariant_operands(survey, instruction):
                _try_to_hoist(survey, instruction, speculates)
            elif speculates:
                regroup(loop, instruction, survey.preheader.terminator)
            instruction = following


def _fold_invariant_phi(survey: Survey, phi: Phi) -> None:
    """A value from outside that reaches a phi on all its edges dominates the whole loop."""
    value = phi.unique_value()
    if value is not None and survey.loop.is_invariant(value):
        phi.replace_all_uses_with(value)
        phi.erase()


def _has_invariant_operands(survey: Survey, instruction: Instruction) -> bool:
    for operand in instruction.operands:
        if not survey.loop.is_invariant(operand):
            return False
    return True


def _try_to_hoist(survey: Survey, instruction: Instruction, speculates: bool) -> None:
    end = survey.preheader.terminator
    found = effects(instruction)
    if why_immovable(instruction):
        return
    if not _is_repetition(survey, instruction, found):
        if isinstance(instruction, Load):
            why = (
                "the loop may write what it reads" if instruction.is_unordered else "it is volatile or atomic"
            )
            remark(MISSED, "LoadWithLoopInvariantAddressInvalidated", instruction, f"load not hoisted: {why}")
        return
    is_harmless = found & MAY_TRAP == 0 and instruction.metadata is None and instruction.opcode != op.CALL
    is_certain = not (is_harmless and speculates) and survey.is_certain(instruction)
    if not is_certain and (not speculates or why_not_speculate(instruction, end)):
        if isinstance(instruction, Load):
            message = "load not hoisted: it may not run, and its address may be invalid"
            remark(MISSED, "LoadWithLoopInvariantAddressCondExecuted", instruction, message)
        return
    if wants_remarks():
        remark(PASSED, "Hoisted", instruction, f"hoisting {instruction.opname}")
    count("Number of instructions hoisted out of loop")
    passed = survey.declared_scopes() if is_certain and instruction.metadata is not None else set()
    done(advance(instruction, end, passed) if is_certain else speculate(instruction, end))
    # A debugger should not stop at a line of the body before the loop begins.
    instruction.location = line_zero(instruction.location) if instruction.opcode == op.CALL else None
    survey.note_hoisted(instruction)


def _is_repetition(survey: Survey, instruction: Instruction, found: int) -> bool:
    """Whether running it once before the loop does all that its runs in the loop do, given equal operands."""
    if instruction.row.is_computation:
        return True
    if isinstance(instruction, Load):
        return instruction.is_unordered and survey.reads_same_memory(instruction)
    if isinstance(instruction, Store):
        if not instruction.is_unordered or not survey.is_certain(instruction):
            return False
        return _is_only_writer(survey, instruction, survey.aliases.location(instruction))
    if instruction.opcode == op.FENCE:
        return _is_only_access(survey, instruction)
    return isinstance(instruction, Call) and _is_repeated_call(survey, instruction, found)


def _is_repeated_call(survey: Survey, call: Call, found: int) -> bool:
    if call.intrinsic == "assume":
        return not call.bundles
    if call.intrinsic == "experimental.guard":
        return survey.is_first_effect(call)
    if found & OBSERVABLE and found & WRITES == 0 or call.intrinsic_row.is_marker:
        return False
    if found & WRITES == 0:
        # One that may not come back must not overtake what would have happened before it.
        return (found & MAY_LEAVE == 0 or survey.is_first_effect(call)) and survey.reads_same_memory(call)
    if call.memory_access() != WRITE_ARGUMENTS or found & MAY_LEAVE or not survey.is_certain(call):
        return False
    for index in range(call.argument_count):
        if call.parameter(index).byval is not None:
            return False  # The copy is a read, perhaps of what the last call wrote.
        if call.operands[index].type.scalar.is_pointer and argument_access(call, index):
            if not _is_only_writer(survey, call, argument_location(call, index)):
                return False
    return True


def _is_only_writer(survey: Survey, writer: Instruction, location: Location) -> bool:
    """Whether nothing else writes the location, and whatever reads it does so after the writer."""
    location = location.untyped()
    for group in (survey.writers(), survey.readers()):
        for other in group:
            access = 0 if other is writer else survey.access_by(other, location)
            if access & WRITES:
                return False
            if access & READS and not dominators(writer.function).value_dominates(writer, other):
                return False
    return True


def _is_only_access(survey: Survey, fence: Instruction) -> bool:
    """Fences with no access between them order nothing that the first does not."""
    for group in (survey.writers(), survey.readers()):
        for other in group:
            if other is not fence and survey.holds(other):
                return False
    return True
