"""Sparse conditional propagation of constants and ranges, after Wegman and Zadeck, in one function or across many.

Values start at `NOTHING` and edges as not taken. A new fact is always joined with the old one, and a value whose
fact has grown too often goes to `ANYTHING`, so the solver ends whatever the folder returns. An instruction with an
undef or poison operand waits until all else is done, since that operand may yet turn out to be a constant.

An operand is also bounded by the tests against constants that dominate it.

Across functions there are three more kinds of cell: the arguments of a function all of whose calls are seen, the
result of one whose body is the one that runs, and the content of a variable that is only loaded and stored.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.guarded_operands import guarded_operands
from midend.analysis.facts.lattice import ANYTHING, NOTHING, UNDEF, Fact, of_constant
from midend.analysis.facts.query import Query
from midend.analysis.facts.stated import returned_argument
from midend.analysis.facts.transfer import input_count, stated_fact, transfer
from midend.analysis.facts.values import is_never_undef_or_poison
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import BlockAddress, Constant
from midend.ir.deletion import is_removable
from midend.ir.function import Function
from midend.ir.globals import GlobalVariable, depends_on_thread
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, Phi, Store, Switch
from midend.ir.schema import attributes as attr
from midend.ir.types import TOKEN, VOID
from midend.ir.value import Value
from midend.simplify.fold import fold_facts
from midend.simplify.simplifier import simplify_with

# How often a fact may grow: where a cycle can close, and elsewhere.
_GROWTHS_AT_A_JOIN: Final = 6
_GROWTHS: Final = 24


@final
class _Cell:
    def __init__(self, value: Value, growths: int) -> None:
        self.value = value
        self.fact = NOTHING
        self.growths = growths
        self.queued = False


@final
class Solver:
    """Say what to track and which functions are entered, then `solve`, then ask."""

    def __init__(self) -> None:
        # The cell of a function is its result, and that of a variable its content.
        self._cells: dict[Value, _Cell] = {}
        self._constants: dict[Value, Fact] = {}
        self._with_arguments: set[Function] = set()
        self._guards: dict[Instruction, list[Fact]] = {}
        self._running: set[Block] = set()
        self._edges: set[tuple[Block, Block]] = set()
        self._new_blocks: list[Block] = []
        self._grown: list[_Cell] = []
        self._waiting: dict[Instruction, None] = {}

    def track_result(self, function: Function) -> None:
        self._cells[function] = _Cell(function, _GROWTHS_AT_A_JOIN)

    def track_arguments(self, function: Function) -> None:
        """The function runs only when a direct call that the solver sees does."""
        self._with_arguments.add(function)

    def track_variable(self, variable: GlobalVariable, initial: Constant) -> None:
        cell = self._cells[variable] = _Cell(variable, _GROWTHS_AT_A_JOIN)
        cell.fact = of_constant(initial)

    def enter(self, function: Function) -> None:
        """The function may be called with any arguments."""
        for argument in function.arguments:
            self._grow(argument, stated_fact(argument))
        self._reach(function.entry)

    def runs(self, block: Block) -> bool:
        return block in self._running

    def is_taken(self, source: Block, target: Block) -> bool:
        return (source, target) in self._edges

    def fact(self, value: Value) -> Fact:
        if isinstance(value, Constant):
            fact = self._constants.get(value)
            if fact is None:
                fact = self._constants[value] = of_constant(value)
            return fact
        cell = self._cells.get(value)
        if cell is not None:
            return cell.fact
        return NOTHING if value.tracked else ANYTHING

    def operand(self, instruction: Instruction, index: int) -> Fact:
        """The fact of an operand where it is used. A phi's may be asked for only while its entries stay in place."""
        fact = self.fact(instruction.operands[index])
        guards = self._guards.get(instruction)
        return fact if guards is None or fact is UNDEF else fact.meet(guards[index])

    def is_guarded(self, instruction: Instruction) -> bool:
        return instruction in self._guards

    def content(self, variable: GlobalVariable) -> Fact:
        return self._cells[variable].fact

    def assign(self, value: Value, fact: Fact) -> None:
        """Give a fact to a value that has none: one that was made after solving, or `ANYTHING` beforehand."""
        if value not in self._cells and not isinstance(value, Constant):
            cell = self._cells[value] = _Cell(value, 0)
            cell.fact = fact

    def solve(self) -> None:
        while self._new_blocks or self._grown or self._waiting:
            if self._new_blocks:
                instruction = self._new_blocks.pop().first
                while instruction is not None:
                    if isinstance(instruction, Call):
                        self._pass_arguments(instruction, 0, instruction.argument_count)
                    self._visit(instruction, False)
                    instruction = instruction.next
            elif self._grown:
                grown, self._grown = self._grown, []
                for cell in grown:
                    self._tell_users(cell)
            else:
                waiting, self._waiting = self._waiting, {}
                for instruction in waiting:
                    self._visit(instruction, True)

    def _grow(self, value: Value, fact: Fact) -> None:
        if fact is NOTHING:
            return
        cell = self._cells.get(value)
        if cell is None:
            joins = value.opcode == op.PHI or value.opcode == op.ARGUMENT
            cell = self._cells[value] = _Cell(value, _GROWTHS_AT_A_JOIN if joins else _GROWTHS)
        joined = cell.fact.join(fact)
        if joined is not cell.fact:
            cell.fact = joined
            if not cell.queued:
                cell.queued = True
                self._grown.append(cell)

    def _tell_users(self, cell: _Cell) -> None:
        cell.queued = False
        cell.growths -= 1
        if cell.growths < 0:
            cell.fact = ANYTHING
        use = cell.value.first_use
        while use is not None:
            user = use.user
            if isinstance(user, Instruction) and user.parent in self._running:
                if isinstance(user, Call):
                    self._pass_arguments(user, use.index, use.index + 1)
                if not isinstance(user, Phi):
                    self._visit(user, False)
                elif not cell.value.row.is_constant and (user.blocks[use.index], user.block) in self._edges:
                    self._grow(user, self.operand(user, use.index))
            use = use.next

    def _reach(self, block: Block) -> None:
        if block not in self._running:
            self._running.add(block)
            self._new_blocks.append(block)
            if block.is_entry and (
                block.next is not None or "llvm.assume" in block.function.module.functions
            ):
                self._guards.update(guarded_operands(block.function))

    def _take(self, source: Block, target: Block) -> None:
        edge = (source, target)
        if edge not in self._edges:
            self._edges.add(edge)
            self._reach(target)
            phi = target.first
            while isinstance(phi, Phi):
                self._grow(phi, self.operand(phi, phi.index_of(source)))
                phi = phi.next

    def _visit(self, instruction: Instruction, forced: bool) -> None:
        opcode = instruction.opcode
        if opcode == op.PHI:
            return
        if op.is_terminator(opcode):
            self._visit_terminator(instruction)
        if isinstance(instruction, Store) and instruction.pointer.opcode == op.VARIABLE:
            if instruction.pointer in self._cells:
                stored = self.operand(instruction, 0)
                # Another thread may load it, to which such a constant would mean another address.
                local = stored.constant is not None and depends_on_thread(stored.constant)
                self._grow(instruction.pointer, ANYTHING if local else stored)
        if instruction.type is not VOID and self.fact(instruction) is not ANYTHING:
            self._grow(instruction, self._evaluate(instruction, forced))

    def _pass_arguments(self, call: Call, first: int, end: int) -> None:
        callee = call.called_function
        if callee is None or callee not in self._with_arguments:
            return
        self._reach(callee.entry)
        for argument in callee.arguments[first:end]:
            if self.fact(argument) is not ANYTHING:
                fact = self.operand(call, argument.index)
                if argument.attributes.traits & (attr.PASSES_MEMORY | attr.BINDS_ARGUMENT):
                    fact = ANYTHING
                self._grow(argument, fact.meet(stated_fact(argument)))

    def _visit_terminator(self, terminator: Instruction) -> None:
        block = terminator.block
        opcode = terminator.opcode
        if opcode == op.RET:
            if terminator.operands and block.function in self._cells:
                self._grow(block.function, self.operand(terminator, 0))
            return
        fact = self.operand(terminator, 0) if op.ROWS[opcode].is_branch and terminator.operands else ANYTHING
        if fact is NOTHING or fact is UNDEF:
            return  # To branch on either is undefined behaviour.
        successors = terminator.successors
        possible, address = fact.range, fact.constant
        if possible is not None and isinstance(terminator, Switch):
            covered = 0
            for index in range(1, len(successors)):
                if possible.contains(terminator.case_value(index).value):
                    covered += 1
                    self._take(block, successors[index])
            if covered < possible.size:
                self._take(block, successors[0])
        elif possible is not None:
            self._take(block, successors[0 if possible.lower else 1])
        elif isinstance(address, BlockAddress) and address.block.function is block.function:
            if address.block in successors:
                self._take(block, address.block)
        else:
            for successor in successors:
                self._take(block, successor)

    def _evaluate(self, instruction: Instruction, forced: bool) -> Fact:
        opcode = instruction.opcode
        operands = instruction.operands
        if instruction.type is TOKEN:
            return ANYTHING
        count = len(operands)
        if isinstance(instruction, Call):
            callee = instruction.called_function
            if callee is not None and callee in self._cells:
                return self._cells[callee].fact.meet(stated_fact(instruction))
            returned = returned_argument(instruction)
            if returned is not None:
                return self.fact(returned).meet(stated_fact(instruction))
            if (
                callee is None
                or not callee.is_declaration
                or opcode != op.CALL
                or not is_removable(instruction)
            ):
                return stated_fact(instruction)
        elif isinstance(instruction, Load):
            if operands[0].opcode == op.VARIABLE and operands[0] in self._cells:
                return self._cells[operands[0]].fact
            if instruction.volatile:
                return stated_fact(instruction)
        elif not op.ROWS[opcode].is_computation:
            return stated_fact(instruction)
        inputs = [self.operand(instruction, index) for index in range(count)]
        ruled = input_count(instruction)
        if ruled and (opcode == op.SELECT or opcode == op.INSERTVALUE or opcode == op.EXTRACTVALUE):
            if inputs[0] is not UNDEF or opcode != op.SELECT:
                return self._select_or_member(instruction, inputs)
        decided = 0
        for fact in inputs:
            if (fact is NOTHING or fact is UNDEF) and not forced:
                self._waiting[instruction] = None
                return NOTHING
            decided += fact.is_decided or fact.members is not None
        if opcode == op.FREEZE:
            # Whatever the operand was, the constant that replaces it is a value that the freeze could give.
            constant = inputs[0].as_constant(instruction.type)
            return (
                of_constant(constant)
                if constant is not None and is_never_undef_or_poison(constant)
                else ANYTHING
            )
        if decided == count and (forced or not ruled or not operands[0].type.is_int):
            folded = fold_facts(instruction, inputs)
            if folded is not None:
                return folded
        fact = transfer(instruction, inputs[:ruled]) if ruled else ANYTHING
        if opcode == op.CALL or opcode == op.LOAD:
            return fact if fact.members is not None else fact.meet(stated_fact(instruction))
        if fact is ANYTHING and opcode == op.ICMP and operands[0] is operands[1]:
            same = simplify_with(instruction, operands, Query(instruction.function.layout, False, False))
            return self.fact(same) if isinstance(same, Constant) else ANYTHING
        return fact

    def _select_or_member(self, instruction: Instruction, inputs: list[Fact]) -> Fact:
        if instruction.opcode == op.SELECT and inputs[0].constant is not None:
            folded = fold_facts(instruction, inputs)
            if folded is not None:
                return folded
        return transfer(instruction, inputs)
