"""Moving to the exit blocks what only the code after the loop needs, so that it runs once and not on each trip."""

from __future__ import annotations

from typing import final

from midend.analysis.memory.alias_tags import is_immutable
from midend.cfg.loops import LoopForest
from midend.edit.motion import why_not_sink
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.deletion import is_dead
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, Phi, Store
from midend.ir.reporting import PASSED, count, remark, wants_remarks
from midend.ir.schema import metadata as md
from midend.ir.value import Value
from midend.passes.loop.licm.survey import Survey


def sink(survey: Survey) -> None:
    """Visit users before their operands, so that a whole expression goes. Dead code is erased on the way."""
    closing = ExitValues(survey.loop.forest)
    for block in reversed(survey.loop.own_blocks()):
        instruction = block.terminator.previous
        while instruction is not None:
            earlier = instruction.previous
            if is_dead(instruction):
                instruction.erase()
            elif _is_used_only_after(survey, instruction) and _can_sink(survey, instruction):
                _move_to_exits(instruction, closing)
            instruction = earlier


@final
class ExitValues:
    """Keeps loops closed when code in an exit block is given a new operand."""

    def __init__(self, forest: LoopForest) -> None:
        self.forest = forest
        self._phis: dict[tuple[Value, Block], Phi] = {}

    def seen_in(self, value: Value, exit: Block) -> Value:
        """A value that is there on all edges into the exit block; through a phi if it is made in a loop they leave."""
        home = self.forest.loop_of(value.block) if isinstance(value, Instruction) else None
        if home is None or home.contains(exit):
            return value
        phi = self._phis.get((value, exit))
        if phi is None or phi.erased:
            phi = self._phis[value, exit] = Phi(value.type)
            phi.name = value.name and value.name + ".lcssa"
            for source in exit.predecessors:
                phi.add_incoming(value, source)
            exit.insert_phi(phi)
        return phi


def _is_used_only_after(survey: Survey, instruction: Instruction) -> bool:
    """Whether each user is an exit phi that takes nothing else."""
    use = instruction.first_use
    if use is None:
        return False
    while use is not None:
        user = use.user
        if (
            not isinstance(user, Phi)
            or survey.holds(user)
            or not survey.loop.contains(user.blocks[use.index])
        ):
            return False
        if use.index == 0 and (
            user.unique_value() is not instruction or user.block.insertion_point() is None
        ):
            return False
        if user.operands[0] is not instruction:
            return False
        use = use.next
    return True


def _can_sink(survey: Survey, instruction: Instruction) -> bool:
    """The last trip computed it before leaving, so it is no new risk; but it must give the same value later."""
    if why_not_sink(instruction):
        return False
    if instruction.row.is_computation:
        # Copies of a freeze in one exit block might differ, so they are made only for a lone user.
        return instruction.opcode != op.FREEZE or instruction.has_one_use()
    if isinstance(instruction, Load) and not instruction.is_simple:
        return False
    return _can_read_later(survey, instruction)


def _can_read_later(survey: Survey, reader: Instruction) -> bool:
    """Metadata that calls memory constant does not say that it lasts: anything but a plain store may free it."""
    if reader.get_metadata(md.INVARIANT_LOAD) is not None or is_immutable(reader.get_metadata(md.TBAA)):
        for writer in survey.writers():
            if survey.holds(writer) and not (isinstance(writer, Store) and writer.is_unordered):
                return False
    return survey.reads_same_memory(reader, True)


def _move_to_exits(instruction: Instruction, closing: ExitValues) -> None:
    if wants_remarks():
        remark(PASSED, "InstSunk", instruction, f"sinking {instruction.opname}")
    count("Number of instructions sunk out of loop")
    copies: dict[Block, Instruction] = {}
    for phi in dict.fromkeys(instruction.users()):
        assert isinstance(phi, Phi)
        exit = phi.block
        copy = copies.get(exit)
        if copy is None:
            copy = instruction.clone([closing.seen_in(operand, exit) for operand in instruction.operands])
            copy.name = instruction.name and instruction.name + ".le"
            exit.insert(copy, exit.insertion_point())
            copies[exit] = copy
        phi.replace_all_uses_with(copy)
        phi.erase()
    instruction.erase()
