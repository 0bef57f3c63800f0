"""`simple-loop-unswitch`: moves tests whose outcome is the same on every trip in front of their loop.

A test is trivial if the loop reaches it before any side effect and one outcome leaves. It becomes a guard before
the loop, and nothing is copied. That also goes for the invariant parts of an `and` or an `or`, and for the cases
of a switch that leave. With `nontrivial`, any other invariant branch chooses between two copies of a small loop.

Branching on poison is undefined, so a condition that the loop was not certain to branch on is frozen first.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.idioms import conjunct, disjunct
from midend.analysis.facts.values import is_never_undef_or_poison
from midend.analysis.memory.speculation import is_sanitized
from midend.cfg.dominators import dominators
from midend.cfg.loop_metadata import derived_id, has_option
from midend.cfg.loops import Loop
from midend.edit.cloning import can_clone, clone_region
from midend.edit.loops.batches import (
    Leftovers,
    LoopBody,
    LoopChange,
    LoopPlanner,
    transform_loops,
)
from midend.edit.loops.form import CLOSED, SIMPLIFIED
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.branch_weights import branch_weights, set_branch_weights
from midend.ir.builder import Builder
from midend.ir.cfg_edit import branch_always, decided_successor, replace_terminator, split_edge
from midend.ir.constants import FALSE, TRUE, const_bool
from midend.ir.copying import mapped_block
from midend.ir.effects import has_side_effects, is_convergent
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Switch, conditional_branch
from midend.ir.loop_identity import (
    loop_identity,
    set_loop_identity,
)
from midend.ir.reporting import MISSED, PASSED, count, remark
from midend.ir.types import I1, TOKEN
from midend.ir.value import Value
from midend.support.budget import Budget
from midend.target.code_size import size_of_blocks, wants_small_code

FORM: Final = SIMPLIFIED | CLOSED

_MOST_PARTS: Final = Budget("loop.simple_loop_unswitch: most parts", 16)
_SMALLEST_LIMIT: Final = 8


class Options:
    trivial: bool = True
    nontrivial: bool = False
    # The largest loop to copy. Each further round of copying allows half as much.
    threshold: int = 100


def run(function: Function, options: Options) -> None:
    if options.trivial:
        transform_loops(function, _TrivialPlanner())
    if options.nontrivial and not wants_small_code(function) and not is_sanitized(function):
        limit = options.threshold
        epoch = -1
        while limit >= _SMALLEST_LIMIT and epoch != function.cfg_epoch:
            epoch = function.cfg_epoch
            transform_loops(function, _CopyPlanner(limit))
            limit //= 2


def _is_invariant_condition(loop: Loop, value: Value) -> bool:
    return not value.row.is_constant and loop.is_invariant(value)


def _deciding_parts(loop: Loop, condition: Value, outcome: bool) -> list[Value]:
    """The invariant conditions each of which, if it equals `outcome`, gives the whole that outcome."""
    parts: list[Value] = []
    pending = [condition]
    for _ in range(_MOST_PARTS.size):
        if not pending:
            break
        value = pending.pop()
        if loop.is_invariant(value):
            if not value.row.is_constant and value not in parts:
                parts.append(value)
        else:
            second = disjunct(value) if outcome else conjunct(value)
            if second is not None:
                pending.extend([second, value.operands[0]])
    else:
        _MOST_PARTS.run_out()
    return parts


def _assume(instructions: list[Instruction], known: dict[Value, Value], leftovers: Leftovers) -> None:
    """Replace conditions by their known values in these instructions."""
    for instruction in instructions:
        for index in range(len(instruction.operands)):
            value = known.get(instruction.operands[index])
            if value is not None:
                instruction.set_operand(index, value)
                leftovers.instructions.append(instruction)


@final
class _TrivialTest:
    """A terminator whose edges at `leaving` can be taken before the loop.

    A branch leaves if one of its `parts` says so; they are frozen unless they are the whole condition.
    """

    def __init__(self, terminator: Instruction, leaving: list[int], parts: list[Value]) -> None:
        self.terminator = terminator
        self.leaving = leaving
        self.parts = parts


@final
class _TrivialPlanner(LoopPlanner):
    def plan(self, loop: Loop) -> LoopChange | None:
        tests: list[_TrivialTest] = []
        seen: set[Block] = set()
        block: Block | None = loop.header
        while block is not None and block not in seen and loop.contains(block) and _is_quiet(block):
            seen.add(block)
            test = _trivial_test(loop, block.terminator)
            if test is not None:
                remark(
                    PASSED, "UnswitchedTrivially", test.terminator, "invariant exit test moved out of loop"
                )
                tests.append(test)
            block = _only_way_on(block.terminator, test)
        return _Guards(LoopBody(loop), tests) if tests else None


def _is_quiet(block: Block) -> bool:
    instruction = block.first
    while instruction is not None:
        # No phi closes a token, so the code after the loop may use it as it is.
        if has_side_effects(instruction) or instruction.type is TOKEN:
            return False
        # The threads that leave take part in it, so they change its result for those that stay.
        if is_convergent(instruction):
            return False
        instruction = instruction.next
    return block.terminator.opcode == op.BR or block.terminator.opcode == op.SWITCH


def _leaves_with_invariants(loop: Loop, source: Block, target: Block) -> bool:
    if loop.contains(target):
        return False
    for phi in target.phis():
        if not loop.is_invariant(phi.value_from(source)):
            return False
    return True


def _trivial_test(loop: Loop, terminator: Instruction) -> _TrivialTest | None:
    if not terminator.operands:
        return None
    block = terminator.block
    condition = terminator.operands[0]
    targets = terminator.successors
    leaving = [index for index in range(len(targets)) if _leaves_with_invariants(loop, block, targets[index])]
    if not leaving:
        return None
    if terminator.opcode == op.SWITCH:
        return _TrivialTest(terminator, leaving, []) if _is_invariant_condition(loop, condition) else None
    parts = _deciding_parts(loop, condition, leaving[0] == 0)
    return _TrivialTest(terminator, leaving, parts) if parts else None


def _only_way_on(terminator: Instruction, test: _TrivialTest | None) -> Block | None:
    """The block that always comes next once the test is made before the loop."""
    if not terminator.operands:
        return terminator.successors[0]
    if test is None:
        return decided_successor(terminator, terminator.operands[0])
    if test.parts and test.parts[0] is not terminator.operands[0]:
        return None
    leaving = set(test.leaving)
    staying = {target: None for index, target in enumerate(terminator.successors) if index not in leaving}
    return list(staying)[0] if len(staying) == 1 else None


@final
class _Guards(LoopChange):
    def __init__(self, body: LoopBody, tests: list[_TrivialTest]) -> None:
        self.body = body
        self.tests = tests

    def commit(self, leftovers: Leftovers) -> None:
        count("Number of trivial tests unswitched", len(self.tests))
        known: dict[Value, Value] = {}
        guard = self.body.preheader
        for test in self.tests:
            onward = split_edge(guard, self.body.header, guard.name and guard.name + ".split")
            source = test.terminator.block
            if isinstance(test.terminator, Switch):
                _guard_by_switch(test.terminator, test.leaving, guard, onward)
            else:
                _guard_by_branch(test, guard, onward)
                for part in test.parts:
                    known.setdefault(part, const_bool(test.leaving[0] != 0))
            for target in guard.successors:
                if target is not onward:
                    for phi in target.phis():
                        phi.add_incoming(phi.value_from(source), guard)
            guard = onward
        _assume(self.body.instructions(), known, leftovers)


def _guard_by_branch(test: _TrivialTest, guard: Block, onward: Block) -> None:
    original = test.terminator
    leaves_if_true = test.leaving[0] == 0
    builder = Builder(before=guard.terminator)
    builder.location = original.location
    condition = test.parts[0]
    if condition is not original.operands[0]:
        condition = builder.freeze(condition)
        for part in test.parts[1:]:
            condition = builder.binary(op.OR if leaves_if_true else op.AND, condition, builder.freeze(part))
    targets = [onward, onward]
    targets[test.leaving[0]] = original.successors[test.leaving[0]]
    decision = conditional_branch(condition, targets[0], targets[1])
    decision.location = original.location
    replace_terminator(guard, decision)


def _guard_by_switch(switch: Switch, leaving: list[int], guard: Block, onward: Block) -> None:
    gone = set(leaving)
    targets = [target if index in gone else onward for index, target in enumerate(switch.successors)]
    decision = switch.clone(None, targets)
    set_loop_identity(decision, None)
    replace_terminator(guard, decision)
    block = switch.block
    for index in reversed(leaving):
        if index > 0:
            switch.remove_case(index)
    if leaving[0] == 0:
        # No value is left for the default, so it can stand for the last case.
        last = len(switch.successors) - 1
        switch.set_successor(0, switch.successors[last])
        switch.remove_case(last)
    only = block.unique_successor()
    if only is not None:
        branch_always(block, only)


@final
class _CopyPlanner(LoopPlanner):
    def __init__(self, limit: int) -> None:
        self.limit = limit

    def plan(self, loop: Loop) -> LoopChange | None:
        if has_option(loop, "unswitch.nontrivial.disable") or has_option(loop, "disable_nonforced"):
            return None
        for block in loop.own_blocks():
            test = block.terminator
            if test.opcode != op.BR or not test.operands or block.unique_successor() is not None:
                continue
            parts = _deciding_parts(loop, test.operands[0], True) or _deciding_parts(
                loop, test.operands[0], False
            )
            if parts and not _only_skips_a_loop(loop, block):
                return self._plan_copy(loop, test, parts[0])
        for block in [] if loop.children else loop.blocks:
            for choice in block.instructions:
                is_scalar = choice.opcode == op.SELECT and choice.operands[0].type is I1
                if is_scalar and _is_invariant_condition(loop, choice.operands[0]):
                    # Only without the select can it be seen that the address has a stride.
                    if any(user.opcode == op.GETELEMENTPTR for user in instruction_users(choice)):
                        return self._plan_copy(loop, choice, choice.operands[0])
        return None

    def _plan_copy(self, loop: Loop, test: Instruction, condition: Value) -> LoopChange | None:
        if size_of_blocks(loop.blocks, self.limit) > self.limit or not can_clone(loop.blocks):
            remark(MISSED, "NotUnswitched", test, "loop not unswitched: it is too large or cannot be copied")
            return None
        remark(PASSED, "Unswitched", test, "loop copied for each outcome of an invariant test")
        body = LoopBody(loop)
        choice = condition
        if not is_never_undef_or_poison(condition, body.preheader.terminator):
            builder = Builder(before=body.preheader.terminator)
            choice = builder.freeze(condition, condition.name and condition.name + ".fr")
        return _TwoCopies(body, condition, choice)


def _only_skips_a_loop(loop: Loop, block: Block) -> bool:
    """Such a test costs nothing beside the inner loop, and a second copy of the nest would hardly ever run."""
    tree = dominators(loop.function)
    guarded = [
        target
        for target in block.successors
        if any(tree.edge_dominates(block, target, child.header) for child in loop.children)
    ]
    return len(guarded) == 1


@final
class _TwoCopies(LoopChange):
    def __init__(self, body: LoopBody, condition: Value, choice: Value) -> None:
        self.body = body
        self.condition = condition
        self.choice = choice

    def commit(self, leftovers: Leftovers) -> None:
        count("Number of loops copied to unswitch a test")
        body = self.body
        body.close_debug_records()
        body.close_scopes()
        mapping: dict[Value, Value] = {}
        clones = clone_region(body.blocks, mapping, ".us", body.preheader)
        decision = conditional_branch(self.choice, clones[0], body.header)
        for block in body.blocks:
            if block.terminator.opcode == op.BR and block.terminator.operands == [self.condition]:
                set_branch_weights(decision, branch_weights(block.terminator))
        replace_terminator(body.preheader, decision)
        latch = mapped_block(body.latch, mapping).terminator
        identity = loop_identity(latch)
        if identity is not None:
            set_loop_identity(latch, derived_id(identity, [], []))
        for clone in clones:
            _assume(clone.instructions, {self.condition: TRUE}, leftovers)
        _assume(body.instructions(), {self.condition: FALSE}, leftovers)
