"""What the branches and assumptions that dominate each operand say about it, by comparing it with constants.

One walk down the dominator tree keeps the facts that are in scope. The result describes the moment of the call.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.constraints import Constraints
from midend.analysis.facts.lattice import ANYTHING, Fact, of_constant
from midend.analysis.facts.stated import null_is_invalid
from midend.analysis.memory.pointers import is_fresh_call
from midend.cfg.dominators import dominators
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import Constant, is_zero
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.types import I1
from midend.ir.value import Value
from midend.support.budget import Budget

_MOST_SUBJECTS: Final = Budget("facts.guarded_operands: most subjects", 12)


def guarded_operands(function: Function) -> dict[Instruction, list[Fact]]:
    """A fact for each operand of those instructions that have a guarded one. A phi's hold on its edges."""
    walk = _Walk(function)
    tree = dominators(function)
    # How long the undo list was when each block on the path from the entry began.
    scopes: list[int] = []
    for block in tree.preorder():
        depth = tree.depth(block)
        if depth < len(scopes):
            walk.undo(scopes[depth])
            del scopes[depth:]
        scopes.append(len(walk.undone))
        walk.visit(block)
    return walk.result


def _subjects(condition: Value) -> list[Value]:
    """The values that a test may say something about, and that have another use to gain from it."""
    found = [condition]
    for value in found:
        if _MOST_SUBJECTS.has_room(len(found)) and value.row.is_elementary:
            if value.type is I1 or value.operands[-1].row.is_constant:
                found.extend([operand for operand in value.operands if not operand.row.is_constant])
    return [value for value in found if not value.row.is_constant and not value.has_one_use()]


@final
class _Walk(Constraints):
    def __init__(self, function: Function) -> None:
        super().__init__(function.memo)
        self.known: dict[Value, Fact] = {}
        self.undone: list[tuple[Value, Fact]] = []
        self.result: dict[Instruction, list[Fact]] = {}

    def need(self, value: Value, block: Block) -> Fact:
        return of_constant(value) if isinstance(value, Constant) else self.known.get(value, ANYTHING)

    def undo(self, length: int) -> None:
        while len(self.undone) > length:
            value, fact = self.undone.pop()
            if fact is ANYTHING:
                del self.known[value]
            else:
                self.known[value] = fact

    def learn(self, value: Value, fact: Fact) -> None:
        # A pointer that equals another need not have its provenance.
        if fact is not ANYTHING and (fact.constant is None or is_zero(fact.constant)):
            old = self.known.get(value, ANYTHING)
            self.undone.append((value, old))
            self.known[value] = old.meet(fact)

    def visit(self, block: Block) -> None:
        source = block.single_predecessor()
        if (
            source is not None
            and source.terminator.opcode in (op.BR, op.SWITCH)
            and source.terminator.operands
        ):
            for value in _subjects(source.terminator.operands[0]):
                self.learn(value, self.from_edge(value, source, block))
        instruction = block.first
        while instruction is not None:
            if self.known and instruction.opcode != op.PHI:
                for index in range(len(instruction.operands)):
                    self.note(instruction, index)
            if isinstance(instruction, Call) and instruction.intrinsic == "assume":
                for value in _subjects(instruction.operands[0]):
                    self.learn(value, self.from_condition(value, instruction.operands[0], True, block))
            instruction = instruction.next
        if self.known and len(block.successors) <= 2:
            for successor in block.successors:
                phi = successor.first
                while isinstance(phi, Phi):
                    for index in phi.indices_of(block):
                        self.note(phi, index)
                    phi = phi.next

    def note(self, instruction: Instruction, index: int) -> None:
        value = instruction.operands[index]
        fact = self.known.get(value)
        if fact is not None:
            if fact.constant is not None and value.type.is_pointer and instruction.opcode != op.ICMP:
                # A pointer at address 0 may still lead to its object, unless it is an allocation that failed.
                if not (is_fresh_call(value) and null_is_invalid(value)):
                    return
            facts = self.result.get(instruction)
            if facts is None:
                facts = self.result[instruction] = [ANYTHING] * len(instruction.operands)
            facts[index] = fact
