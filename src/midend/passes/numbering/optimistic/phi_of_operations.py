"""Turning an operation after a join into a phi of its values on the ways in.

On each edge the operands are translated through the join's phis, and the result is looked for: as a
simplification, or as a twin that dominates the edge. If every edge has one, this is phi-of-ops. If all but one
have, partial redundancy elimination computes it on that edge. Each instruction is tried once, within a budget.
"""

from __future__ import annotations

from typing import Final, final

from midend.cfg.dominators import dominators
from midend.cfg.order import reverse_postorder
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.debug_info import line_zero
from midend.ir.deletion import erase_if_dead
from midend.ir.effects import effects, may_leave
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.reporting import count
from midend.ir.stated_facts import intersect_facts
from midend.ir.value import Value
from midend.passes.numbering.edge_code import EdgeCode
from midend.passes.numbering.expression_keys import expression_key
from midend.simplify.simplifier import Query, simplify_with
from midend.support.budget import Budget

_WIDEST_JOIN: Final = Budget("optimistic.phi_of_operations: widest join", 16)
_MOST_USERS: Final = Budget("optimistic.phi_of_operations: most users", 24)


def make_phis_of_operations(function: Function, partial: bool) -> None:
    """With `partial`, an operation may be added on one edge."""
    _Joins(function, partial).run()


@final
class _Joins:
    def __init__(self, function: Function, partial: bool) -> None:
        self.function = function
        self.partial = partial
        self.tree = dominators(function)
        self.code = EdgeCode(function)
        self.query = Query(function.layout, False, True, None)

    def run(self) -> None:
        loose: list[Value] = []
        for block in reverse_postorder(self.function):
            # Whether all that enters the block gets this far.
            certain = True
            is_join = self.partial and len(block.predecessors) > 1
            instruction = block.first
            while instruction is not None:
                following = instruction.next
                if instruction.row.is_arithmetic:
                    join = self.join_for(instruction, is_join)
                    if join is not None and self.replace(instruction, join, certain and join is block):
                        loose.extend(instruction.operands)
                        instruction.erase()
                elif is_join and certain:
                    certain = not may_leave(instruction)
                instruction = following
        self.code.finish()
        for value in loose:
            erase_if_dead(value)

    def join_for(self, instruction: Instruction, in_join: bool) -> Block | None:
        """A join of whose phis, and of earlier values, the instruction is a function."""
        if instruction.first_use is None or self.code.is_waiting(instruction):
            return None
        join = instruction.parent if in_join else None
        found = join is not None
        for operand in instruction.operands:
            if isinstance(operand, Phi) and not found:
                if join is None or self.tree.dominates(join, operand.block):
                    join = operand.block
        if join is None or not (1 < len(join.predecessors) and _WIDEST_JOIN.allows(len(join.predecessors))):
            return None
        for operand in instruction.operands:
            if isinstance(operand, Instruction) and not (operand.opcode == op.PHI and operand.parent is join):
                if not self.tree.value_dominates_block(operand, join):
                    return None
        return join

    def replace(self, instruction: Instruction, join: Block, certain: bool) -> bool:
        found: dict[Block, Value] = {}
        twins: list[Instruction] = []
        missing: Block | None = None
        for source in join.predecessors:
            if source in found:
                continue
            operands = _translated(instruction, join, source)
            value = self.simplified(instruction, operands, source)
            if value is None:
                value = self.twin(instruction, operands, source)
                if value is not None:
                    twins.append(value)
            if value is None:
                if missing is not None or not self.may_add(instruction, source, join, certain):
                    return False
                missing = source
            elif self.hides_recurrence(instruction, value, source, join):
                return False
            else:
                found[source] = value
        if missing is not None:
            if not twins:
                return False
            copy = instruction.clone(_translated(instruction, join, missing))
            copy.name = instruction.name and instruction.name + ".pre"
            copy.location = line_zero(instruction.location)
            self.code.add(copy, missing, join)
            found[missing] = copy
        for twin in twins:
            intersect_facts(twin, instruction)
        phi = Phi(instruction.type)
        phi.name = instruction.name
        phi.location = instruction.location
        for source in join.predecessors:
            phi.add_incoming(found[source], source)
        join.insert_phi(phi)
        instruction.replace_all_uses_with(phi)
        count("Number of phis of operations made" if missing is None else "Number of instructions PRE'd")
        return True

    def simplified(self, instruction: Instruction, operands: list[Value], source: Block) -> Value | None:
        if operands == instruction.operands:
            return None
        value = simplify_with(instruction, operands, self.query)
        return value if value is not None and self.reaches_end(value, source) else None

    def twin(self, instruction: Instruction, operands: list[Value], source: Block) -> Instruction | None:
        """An instruction that computes the same from these operands, on every way through `source`."""
        for operand in operands:
            if not operand.row.is_constant:
                key: object = None
                use = operand.first_use
                for _ in range(_MOST_USERS.size):
                    if use is None:
                        break
                    user = use.user
                    if user.opcode == instruction.opcode and isinstance(user, Instruction):
                        key = key or expression_key(instruction, operands)
                        if expression_key(user, user.operands) == key and self.reaches_end(user, source):
                            return user
                    use = use.next
                else:
                    _MOST_USERS.run_out()
                break
        return None

    def reaches_end(self, value: Value, source: Block) -> bool:
        return not self.code.is_waiting(value) and self.tree.value_dominates(value, source.terminator)

    def may_add(self, instruction: Instruction, source: Block, join: Block, certain: bool) -> bool:
        if not self.partial or instruction.parent is not join or (effects(instruction) and not certain):
            return False
        # A comparison or an address costs nothing next to its user, and a register if it comes through a phi.
        if instruction.opcode in (op.ICMP, op.FCMP, op.GETELEMENTPTR) or self.tree.dominates(join, source):
            return False
        for operand in _translated(instruction, join, source):
            if operand is source.last:
                return False
        return self.code.accepts(source, join)

    def hides_recurrence(self, instruction: Instruction, value: Value, source: Block, join: Block) -> bool:
        """Whether a phi would carry round a loop what scalar evolution reads better as a function of its counter."""
        if value.row.is_constant:
            return False
        for operand in instruction.operands:
            if isinstance(operand, Phi) and operand.parent is join:
                step = operand.value_from(source)
                if step.opcode in (op.ADD, op.SUB, op.GETELEMENTPTR) and operand in step.operands:
                    return True
        return False


def _translated(instruction: Instruction, join: Block, source: Block) -> list[Value]:
    return [
        operand.value_from(source) if isinstance(operand, Phi) and operand.parent is join else operand
        for operand in instruction.operands
    ]
