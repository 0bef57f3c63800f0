"""Where convergence control tokens are made and used. Each call has been checked by itself before."""

from __future__ import annotations

from midend.cfg.dominators import DominatorTree
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.instruction import as_instruction
from midend.support.components import strong_components
from midend.verify.faults import VerifyError


def verify_convergence(function: Function, tree: DominatorTree) -> None:
    controlled: bool | None = None
    # By the block that makes a token, its users in other blocks.
    distant: dict[Block, list[Call]] = {}
    for block in function.blocks:
        preceded = False
        for call in block.instructions:
            if not isinstance(call, Call):
                continue
            home = _token_block(call)
            fault = _call_fault(call, preceded)
            if fault:
                raise VerifyError(fault, call, function)
            if call.has_attribute("convergent"):
                preceded = True
                has_token = home is not None or _kind(call) != ""
                if controlled is not None and controlled != has_token:
                    raise VerifyError(
                        "a function cannot mix controlled and uncontrolled convergence", call, function
                    )
                controlled = has_token
            if home is not None and home is not block and tree.is_reachable(block):
                distant.setdefault(home, []).append(call)
    for home, users in distant.items():
        _check_cycles(home, users, tree)


def _kind(call: Call) -> str:
    """`entry`, `loop` or `anchor` for a call that makes a token; else empty."""
    stem, _, kind = call.intrinsic.rpartition(".")
    return kind if stem == "experimental.convergence" else ""


def _token_block(call: Call) -> Block | None:
    for tag, operands in call.bundle_operands():
        if tag == "convergencectrl":
            return as_instruction(operands[0]).block
    return None


def _call_fault(call: Call, preceded: bool) -> str:
    kind = _kind(call)
    if kind == "entry" and not call.function.has_attribute("convergent"):
        return "this intrinsic must be in a convergent function"
    if preceded and (kind == "entry" or kind == "loop"):
        return "this intrinsic must be the first convergent call of its block"
    return ""


def _check_cycles(home: Block, users: list[Call], tree: DominatorTree) -> None:
    """A cycle that avoids the token's block may use the token only to make its own, in its header."""
    # The block dominates the users, so such a cycle lies among the blocks that it dominates.
    blocks = [home]
    numbers = {home: 0}
    successors: list[list[int]] = []
    for block in blocks:
        targets: list[int] = []
        for successor in block.successors:
            if successor is not home and tree.dominates(home, successor):
                if successor not in numbers:
                    numbers[successor] = len(blocks)
                    blocks.append(successor)
                targets.append(numbers[successor])
        successors.append(targets)
    cycles: dict[Block, list[int]] = {}
    for component in strong_components(successors):
        if len(component) > 1 or component[0] in successors[component[0]]:
            for number in component:
                cycles[blocks[number]] = component
    for user in users:
        for number in cycles.get(user.block, []):
            if _kind(user) != "loop":
                fault = "only the loop intrinsic can use a token from outside its cycle"
                raise VerifyError(fault, user, home.function)
            if not tree.dominates(user.block, blocks[number]):
                fault = "this intrinsic must be in the header of the outermost cycle that its token enters"
                raise VerifyError(fault, user, home.function)
