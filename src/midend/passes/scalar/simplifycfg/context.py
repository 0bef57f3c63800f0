"""The options of `simplifycfg`, and what its parts share."""

from __future__ import annotations

from typing import Final, final

from midend.cfg.order import cycle_headers
from midend.edit.freezing import frozen
from midend.edit.motion import why_not_speculate
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.branch_weights import branch_weights
from midend.ir.call import Call
from midend.ir.cfg_edit import replace_terminator
from midend.ir.deletion import erase_if_dead
from midend.ir.effects import MAY_TRAP, effects
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi, branch, conditional_branch
from midend.ir.schema import metadata as md
from midend.ir.value import Value

_EXPENSIVE: Final = 4
_CHEAP_INTRINSICS: Final = frozenset(
    "abs bswap copysign ctlz ctpop cttz fabs fmuladd fshl fshr maxnum minnum smax smin umax umin".split()
)


class Options:
    bonus_inst_threshold: int = 1
    switch_range_to_icmp: bool = False
    switch_to_lookup: bool = False
    keep_loops: bool = True
    hoist_common_insts: bool = False
    sink_common_insts: bool = False
    speculate_blocks: bool = True
    simplify_cond_branch: bool = True


@final
class Context:
    def __init__(self, function: Function, options: Options) -> None:
        self.function = function
        self.options = options
        # Every cycle holds one of these. Nothing is copied out of one, so no loop is peeled without end.
        self.headers = cycle_headers(function)
        # The empty blocks that have been tried as links of a chain.
        self.chained: set[Block] = set()

    def hand_over(self, block: Block, heir: Block) -> None:
        """`block` is about to vanish into `heir`."""
        if block in self.headers:
            self.headers.add(heir)


def is_two_way(instruction: Instruction) -> bool:
    return instruction.opcode == op.BR and len(instruction.successors) == 2


def jump_target(block: Block) -> Block | None:
    """Where the block's plain branch goes, if it ends in one."""
    return block.successors[0] if len(block.successors) == 1 and block.terminator.opcode == op.BR else None


def replace_choice(block: Block, terminator: Instruction) -> None:
    """Replace the terminator, and delete its condition if nothing else needs it."""
    operands = block.terminator.operands[:1]
    replace_terminator(block, terminator)
    if operands:
        erase_if_dead(operands[0])


def decide(block: Block, target: Block) -> None:
    replace_choice(block, branch(target))


def branch_on_select(block: Block, select: Value, if_true: Block, if_false: Block) -> None:
    """Branch on the condition of a select whose arms choose two of the block's successors."""
    if if_true is if_false:
        decide(block, if_true)
        return
    # An undef condition picks either arm, but would make the branch undefined.
    condition = frozen(select.operands[0], block.terminator)
    replace_choice(block, conditional_branch(condition, if_true, if_false))


def phis_agree(target: Block, first: Block, second: Block) -> bool:
    phi = target.first
    while isinstance(phi, Phi):
        if phi.value_from(first) is not phi.value_from(second):
            return False
        phi = phi.next
    return True


def is_closed(instruction: Instruction) -> bool:
    """Whether it is used only later in its block, or by phis on the edges out of it."""
    block = instruction.parent
    use = instruction.first_use
    while use is not None:
        user = use.user
        if isinstance(user, Phi):
            if user.blocks[use.index] is not block:
                return False
        elif not isinstance(user, Instruction) or user.parent is not block:
            return False
        use = use.next
    return True


def can_run_early(instruction: Instruction) -> bool:
    """Whether it may run before the branch to its block, together with what precedes it there."""
    if why_not_speculate(instruction):
        return False
    # Its safety must not rest on what those state, such as `!dereferenceable`: that holds only in the block.
    inputs = [instruction] if effects(instruction) & MAY_TRAP else []
    for user in inputs:
        for operand in user.operands:
            if isinstance(operand, Instruction) and operand.parent is instruction.parent:
                if isinstance(operand, Call) or (operand.opcode == op.LOAD and operand.metadata):
                    return False
                if operand.opcode != op.PHI and operand not in inputs:
                    inputs.append(operand)
    return True


def cost(instruction: Instruction) -> int:
    """Roughly, the cycles that it adds to a path."""
    opcode = instruction.opcode
    if opcode in (op.BITCAST, op.TRUNC, op.PTRTOINT, op.INTTOPTR, op.FREEZE, op.EXTRACTVALUE):
        return 0
    if opcode == op.GETELEMENTPTR:
        return 0 if instruction.operands[-1].opcode == op.CONSTANT_INT else 1
    if op.is_division(opcode) or opcode == op.FDIV or opcode == op.FREM:
        return _EXPENSIVE
    if isinstance(instruction, Call):
        return 1 if instruction.intrinsic in _CHEAP_INTRINSICS else _EXPENSIVE
    return 1


def is_rarely_taken(choice: Instruction, index: int) -> bool:
    """Whether the weights say that a branch almost never takes this edge, so the processor predicts it."""
    weights = branch_weights(choice) if choice.metadata is not None else None
    if weights is None or choice.get_metadata(md.UNPREDICTABLE) is not None:
        return False
    return weights[index] * 100 < sum(weights)
