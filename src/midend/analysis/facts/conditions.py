"""What branches and `llvm.assume` establish at a place.

The search starts from the value and follows its uses to the tests made of it, so its cost does not grow with the
depth of the dominator tree. An assumption counts only after it has run; so it never proves its own condition.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.edges import split
from midend.analysis.facts.query import Query
from midend.cfg.dominators import dominators
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import Call
from midend.ir.constants import as_int
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.value import Value
from midend.support.budget import Budget

USE_LIMIT: Final = 24
_LOGIC_DEPTH: Final = Budget("facts.conditions: logic depth", 4)


@final
class Relation:
    """`subject predicate other` holds. The subject is the value asked about, or an operation on it and a constant."""

    def __init__(self, subject: Value, predicate: int, other: Value, test: Compare, truth: bool) -> None:
        self.subject = subject
        self.predicate = predicate
        self.other = other
        self.test = test
        self.truth = truth


NO_RELATIONS: Final[list[Relation]] = []


def runs_before(instruction: Instruction, query: Query) -> bool:
    """Whether every path to the query's place runs the instruction first."""
    at = query.at
    block = instruction.parent
    if at is None or block is None or at.parent is None or at is instruction:
        return False
    if block is at.parent:
        found = instruction.comes_before(at)
    else:
        found = block.function is at.function and dominators(block.function).dominates(block, at.block)
    if found:
        _depend_on(instruction, query)
    return found


def _depend_on(witness: Instruction, query: Query) -> None:
    memo = query.memo
    if memo is not None and query.at is not None:
        memo.read(witness)
        memo.read(query.at)
        memo.read_cfg()


def _direction_taken(branch: Instruction, query: Query) -> bool | None:
    at = query.at
    source = branch.parent
    if at is None or source is None or at.parent is None or source is at.parent:
        return None
    if branch.successors[0] is branch.successors[1] or source.function is not at.function:
        return None
    tree = dominators(source.function)
    if tree.dominates(source, at.block):
        for index in range(2):
            if tree.edge_dominates(source, branch.successors[index], at.block):
                _depend_on(branch, query)
                return index == 0
    return None


def tested_truth(condition: Value, query: Query, depth: int = 0) -> bool | None:
    """The value of a boolean, if a branch or an assumption on the way to the query's place has tested it."""
    # A constant's uses are in other functions too, and would use up the budget.
    use = None if condition.row.is_constant else condition.first_use
    budget = USE_LIMIT >> depth
    while use is not None and budget > 0:
        user = use.user
        found: bool | None = None
        if user.opcode == op.BR and isinstance(user, Instruction):
            found = _direction_taken(user, query)
        elif isinstance(user, Call):
            if use.index == 0 and user.intrinsic == "assume" and runs_before(user, query):
                found = True
        elif _LOGIC_DEPTH.has_room(depth) and user.type is condition.type:
            found = _forced_by(user, query, depth + 1)
        if found is not None:
            query.read(user)
            return found
        use = use.next
        budget -= 1
    return None


def _forced_by(whole: Value, query: Query, depth: int) -> bool | None:
    """The value of each part of a compound condition, if what is known of the whole forces it."""
    truth = None if split(whole, True) is None else tested_truth(whole, query, depth)
    parts = None if truth is None else split(whole, truth)
    return parts.truth if parts is not None and parts.both else None


def relations_of(value: Value, query: Query, through_operations: bool = True) -> list[Relation]:
    """The comparisons of a value whose outcome is known at the query's place. Do not edit the list."""
    found = NO_RELATIONS
    if query.at is None or value.row.is_constant:
        return found
    use = value.first_use
    budget = USE_LIMIT
    while use is not None and budget > 0:
        user = use.user
        if isinstance(user, Compare):
            truth = None if user is query.at else tested_truth(user, query)
            if truth is not None:
                query.read(user)
                predicate = user.predicate if truth else predicates.inverse(user.predicate)
                if use.index == 1:
                    predicate = predicates.swapped(predicate)
                found = found + [Relation(value, predicate, user.operands[1 - use.index], user, truth)]
        elif through_operations and (user.opcode == op.AND or user.opcode == op.ADD):
            if as_int(user.operands[1]) is not None:
                indirect = relations_of(user, query, False)
                if indirect:
                    query.read(user)
                    found = found + indirect
        use = use.next
        budget -= 1
    return found


def assumed_bundle(value: Value, tag: str, query: Query) -> list[Value] | None:
    """The operands of an assumed bundle about the value, such as `"align"(ptr %value, i64 8)`."""
    if query.at is None or value.row.is_constant:
        return None
    use = value.first_use
    budget = USE_LIMIT
    while use is not None and budget > 0:
        user = use.user
        if isinstance(user, Call) and user.bundles and user.intrinsic == "assume":
            for name, operands in user.bundle_operands():
                if name == tag and operands and operands[0] is value and runs_before(user, query):
                    return operands
        use = use.next
        budget -= 1
    return None
