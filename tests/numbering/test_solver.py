"""The solver against a naive one, and against a simplifier that answers at random."""

import random

from numbering.random_functions import random_module

from midend.analysis.memory.memory_ssa import MemorySSA
from midend.cfg.loops import loops
from midend.cfg.order import reverse_postorder
from midend.ir import opcodes as op
from midend.ir.constants import TRUE, ConstantInt, const_int
from midend.ir.instruction import Instruction
from midend.ir.predicates import EQ, NE
from midend.ir.types import VOID
from midend.passes.numbering.optimistic.solver import Solver
from midend.simplify.fold import fold
from midend.text.reader import parse_module


def fold_constants(instruction, operands):
    if all(isinstance(operand, ConstantInt) for operand in operands):
        return fold(instruction, operands, instruction.function.layout)
    return None


def meaning(instruction, numbers, edges):
    """The number that the instruction plainly has, given those of its operands; or else its expression."""
    block = instruction.block
    if instruction.opcode == op.PHI:
        values = [instruction.value_from(each) for each in block.predecessors if (each, block) in edges]
        operands = [numbers.get(each, each) for each in values]
        return operands[0] if len(set(operands)) == 1 else (block, *operands)
    operands = [numbers.get(each, each) for each in instruction.operands]
    unordered = op.is_commutative(instruction.opcode) or instruction.detail() in (EQ, NE)
    expression = (instruction.opcode, instruction.detail(), (frozenset if unordered else tuple)(operands))
    return fold_constants(instruction, operands) or expression


def open_edges(block, numbers):
    targets = block.successors
    if len(targets) == 2:
        condition = numbers.get(block.terminator.operands[0])
        if isinstance(condition, ConstantInt):
            targets = [targets[0 if condition is TRUE else 1]]
    return {(block, target) for target in targets}


def naive_numbering(function):
    """Simpson's algorithm: number everything anew in each sweep, until nothing changes. Folding is monotone."""
    numbers = {}
    edges = set()
    while True:
        before = (dict(numbers), len(edges))
        table = {}
        for block in reverse_postorder(function):
            if block.is_entry or any((source, block) in edges for source in block.predecessors):
                # The phis of a block choose at once.
                chosen = {phi: meaning(phi, numbers, edges) for phi in block.phis()}
                for instruction in block.instructions[:-1]:
                    found = chosen.get(instruction) or meaning(instruction, numbers, edges)
                    numbers[instruction] = (
                        table.setdefault(found, instruction) if type(found) is tuple else found
                    )
                edges |= open_edges(block, numbers)
        if before == (numbers, len(edges)):
            return numbers, edges


def solver_numbering(function, simplifier):
    solver = Solver(MemorySSA(function), simplifier)
    solver.solve()
    numbers = {
        value: node.congruence.fixed or node.congruence.leader.instruction
        for value, node in solver.values.items()
        if node.congruence is not None and value.type is not VOID
    }
    return solver, numbers


def check_fixed_point(function, numbers, edges):
    """Each class is justified by the partition itself, which is what makes it sound."""
    expressions = {}
    for instruction, number in numbers.items():
        found = meaning(instruction, numbers, edges)
        if number is not instruction and found is not number:
            assert found == expressions.setdefault(number, meaning(number, numbers, edges))
    for block in {function.entry} | {target for _, target in edges}:
        assert open_edges(block, numbers) <= edges


def test_partitions_against_the_naive_solver(long_profile):
    # In 3416 a phi follows its forward input to a new class, and its back edge stays behind.
    seeds = [*range(5000 if long_profile else 120), 3416]
    equal = 0
    for seed in seeds:
        function = random_module(seed, memory=False).functions["f"]
        expected, expected_edges = naive_numbering(function)
        solver, numbers = solver_numbering(function, fold_constants)
        edges = {(block, each) for block in function.blocks for each in block.successors}
        edges = {edge for edge in edges if solver.has_edge(*edge)}
        check_fixed_point(function, numbers, edges)
        equal += len(set(numbers.values())) == len(set(expected.values())) and edges == expected_edges
        # The naive solver can stall on a phi that feeds itself, so ours may find more. It may find less only in
        # an irreducible cycle, where a phi can come before the value that it copies.
        if not loops(function).irreducible_edges:
            assert edges <= expected_edges, seed
            for instruction, number in numbers.items():
                twin = expected[instruction]
                assert numbers.get(twin, twin) is number or (
                    isinstance(twin, Instruction) and twin not in numbers
                ), seed
    assert equal > 0.95 * len(seeds)


def test_it_ends_whatever_the_simplifier_answers(long_profile):
    longest = 0
    for seed in range(3000 if long_profile else 100):
        function = random_module(seed, memory=seed % 2 == 0).functions["f"]
        values = function.arguments + function.instructions
        choose = random.Random(seed)

        def answer(instruction, operands, values=values, choose=choose):
            if instruction.type.is_int and choose.random() < 0.4:
                return const_int(instruction.type, choose.randrange(3))
            return choose.choice([None] + [value for value in values if value.type is instruction.type])

        solver, _ = solver_numbering(function, answer)
        edges = sum(len(block.successors) for block in function.blocks)
        assert solver.partition.sweep <= 2 * len(solver.partition.nodes) + edges, seed
        longest = max(longest, solver.partition.sweep)
    assert longest > 3


def test_a_long_delay_line_does_not_take_a_sweep_for_each_phi():
    count = 150
    phis = "".join(f"%v{i + 1} = phi i32 [0, %entry], [%v{i}, %loop]\n" for i in range(count))
    sums = "".join(f"%s{i + 1} = add i32 %s{i}, %v{i + 1}\n" for i in range(count))
    function = parse_module(
        f"define i32 @f(i32 %v0, i32 %s0, i1 %more) {{\nentry:\nbr label %loop\nloop:\n{phis}{sums}"
        f"br i1 %more, label %loop, label %end\nend:\nret i32 %s{count}\n}}"
    ).functions["f"]
    solver, numbers = solver_numbering(function, None)
    assert solver.partition.sweep < count / 2
    assert all(value is number for value, number in numbers.items())
