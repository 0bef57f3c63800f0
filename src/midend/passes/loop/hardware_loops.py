"""`hardware-loops`: let the machine's loop counter decide an exit.

The exit must have an exact count, the number of trips must fit the counter without being zero, and nothing in the
loop may clobber the counter. The loop may be left earlier in other ways: the count then never runs out. Inner
loops go first. All loops are planned, then all counts are computed, and only then are branches changed.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.counted_exits import CountedExit, clobbers_counter, hardware_exit
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import Expression
from midend.cfg.loops import Loop, loops
from midend.edit.loops.counters import entry_of, pinned
from midend.edit.loops.expander import Expander
from midend.edit.loops.form import SIMPLIFIED, establish, loops_to_optimize
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.branch_weights import branch_weights, set_branch_weights
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.cfg_edit import CfgEdit, replace_terminator
from midend.ir.constants import const_int, is_zero
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, conditional_branch
from midend.ir.reporting import MISSED, PASSED, count, remark
from midend.ir.types import I1, VOID, struct_type
from midend.ir.value import Value
from midend.target.description import HardwareLoop
from midend.target.machines import target_of

_FORCED_WIDTH: Final = 32
_HIGHEST_PRICE: Final = 40


class Options:
    force_hardware_loops: bool = False
    force_hardware_loop_phi: bool = False
    force_nested_hardware_loop: bool = False
    force_hardware_loop_guard: bool = False
    hardware_loop_decrement: int = 1
    # Zero stands for the target's width.
    hardware_loop_counter_bitwidth: int = 0

    def check(self) -> None:
        if self.hardware_loop_decrement < 1:
            raise ValueError("'hardware-loop-decrement' must be at least 1")


@final
class _Conversion:
    def __init__(self, loop: Loop, exit: CountedExit, initial: Expression, guard: Compare | None) -> None:
        self.loop = loop
        self.exit = exit
        self.initial = initial
        # The test that skips the loop just when the count would be zero.
        self.guard = guard
        # The branches whose new condition is the opposite of their old one.
        self.inverted: list[Instruction] = []


def run(function: Function, options: Options) -> None:
    counter = _counter_for(function, options)
    if counter is None or not loops(function).top_level:
        return
    establish(function, SIMPLIFIED)
    decrement = options.hardware_loop_decrement
    with Expander(function) as expander:
        plans = _plan(function, counter, decrement, expander)
        initials = [_initial_value(plan, expander) for plan in plans]
        for plan, initial in zip(plans, initials):
            _convert(plan, initial, counter, decrement, expander)
    with CfgEdit(function):
        for plan in plans:
            for branch in plan.inverted:
                _swap_successors(branch)


def _counter_for(function: Function, options: Options) -> HardwareLoop | None:
    native = target_of(function).hardware_loop
    if native is None:
        if not options.force_hardware_loops:
            return None
        native = HardwareLoop(_FORCED_WIDTH)
    return HardwareLoop(
        options.hardware_loop_counter_bitwidth or native.width,
        native.in_register or options.force_hardware_loop_phi,
        native.tests_entry or options.force_hardware_loop_guard,
        native.survives_calls,
        native.nests or options.force_nested_hardware_loop,
        native.register,
        1 if options.force_hardware_loops else native.fewest_trips,
    )


def _plan(function: Function, counter: HardwareLoop, decrement: int, expander: Expander) -> list[_Conversion]:
    evolution = scalar_evolution(function)
    algebra = evolution.algebra
    plans: list[_Conversion] = []
    occupied: dict[Loop, bool] = {}
    taken = {} if counter.nests else _inside_hardware_loops(function)
    for loop in loops_to_optimize(function):
        at = loop.header.terminator
        if loop in taken:
            occupied[loop] = True
            remark(MISSED, "NoHardwareLoop", at, "hardware loop not created: the counter is in use")
            continue
        occupied[loop] = not counter.nests and any(occupied[child] for child in loop.children)
        exit = "an inner loop has the counter" if occupied[loop] else hardware_exit(loop, counter, decrement)
        if isinstance(exit, str):
            remark(MISSED, "NoHardwareLoop", at, f"hardware loop not created: {exit}")
            continue
        entry = entry_of(loop)
        if exit.count.width < counter.width and exit.most + 1 < 1 << exit.count.width:
            trips = evolution.extend(algebra.offset(exit.count, 1), counter.width, False, entry)
        else:
            trips = algebra.offset(algebra.resize(exit.count, counter.width), 1)
        initial = algebra.scale(trips, decrement)
        if not expander.can_expand(initial, entry) or expander.price(initial, entry) > _HIGHEST_PRICE:
            remark(MISSED, "NoHardwareLoop", at, "hardware loop not created: the count is too costly")
            continue
        occupied[loop] = not counter.nests
        guard = _entry_test(loop, trips, counter) if counter.tests_entry and decrement == 1 else None
        plans.append(_Conversion(loop, exit, initial, guard))
        remark(PASSED, "HardwareLoop", at, "hardware loop created")
        count("Number of loops converted to hardware loops")
    return plans


def _inside_hardware_loops(function: Function) -> dict[Loop, bool]:
    """The loops that decrement the counter already, and all the loops inside them."""
    forest = loops(function)
    taken: dict[Loop, bool] = {}
    for block in function.blocks:
        loop = forest.loop_of(block)
        for instruction in block.instructions:
            if loop is not None and isinstance(instruction, Call):
                if instruction.intrinsic in ("loop.decrement", "loop.decrement.reg"):
                    taken[loop] = True
    for loop in forest.inner_first()[::-1]:
        if loop.parent is not None and loop.parent in taken:
            taken[loop] = True
    return taken


def _entry_test(loop: Loop, trips: Expression, counter: HardwareLoop) -> Compare | None:
    entry = entry_of(loop)
    block = entry.block.single_predecessor()
    if block is None or block.terminator.opcode != op.BR or len(block.successors) != 2:
        return None
    test = block.terminator.operands[0]
    if not isinstance(test, Compare) or not predicates.is_equality(test.predicate):
        return None
    tested = test.operands[0]
    if not is_zero(test.operands[1]) or not tested.type.is_int or tested.type.width > counter.width:
        return None
    if (block.successors[0] is entry.block) != (test.predicate == predicates.NE):
        return None
    # Setting the counter in an exiting block would disturb the loop that is being left.
    if loop.forest.loop_of(block) is not loop.parent or clobbers_counter(entry.block, counter):
        return None
    if loop.parent is not None and loop.parent.is_exiting(block) and counter.nests:
        return None
    evolution = scalar_evolution(loop.function)
    wide = evolution.extend(evolution.expression(tested, entry.block), counter.width, False, entry)
    return test if evolution.holds(predicates.EQ, wide, trips, entry) else None


def _initial_value(plan: _Conversion, expander: Expander) -> Value:
    entry = entry_of(plan.loop)
    if plan.guard is not None:
        branch = entry.block.predecessors[0].terminator
        return Builder(branch).resize(plan.guard.operands[0], plan.initial.type)
    # The count may be poison if the loop is left before its test is made.
    return pinned(expander.expand(plan.initial, entry), entry)


def _set_counter(plan: _Conversion, initial: Value, in_register: bool, expander: Expander) -> Value:
    """Set the counter, and give what a phi that carries it starts from."""
    entry = entry_of(plan.loop)
    type = initial.type
    stem = "start.loop.iterations" if in_register else "set.loop.iterations"
    if plan.guard is None:
        return Builder(entry).intrinsic(stem, [type], type if in_register else VOID, [initial])
    branch = entry.block.predecessors[0].terminator
    builder = Builder(branch)
    result = struct_type([type, I1]) if in_register else I1
    enters: Instruction = builder.intrinsic("test." + stem, [type], result, [initial])
    if in_register:
        initial = builder.extract_value(enters, [0])
        enters = builder.extract_value(enters, [1])
    expander.delete_later(plan.guard)
    branch.set_operand(0, enters)
    if branch.successors[0] is not entry.block:
        plan.inverted.append(branch)
    return initial


def _convert(
    plan: _Conversion, initial: Value, counter: HardwareLoop, decrement: int, expander: Expander
) -> None:
    loop, branch = plan.loop, plan.exit.branch
    type = initial.type
    start = _set_counter(plan, initial, counter.in_register, expander)
    builder = Builder(branch)
    amount = const_int(type, decrement)
    old_phis = loop.header.phis()
    stays: Instruction
    if counter.in_register:
        phi = Builder(loop.header.terminator).phi(type, "remaining")
        rest = builder.intrinsic("loop.decrement.reg", [type], type, [phi, amount], "remaining.next")
        for predecessor in loop.header.predecessors:
            phi.add_incoming(rest if loop.contains(predecessor) else start, predecessor)
        stays = builder.compare(predicates.NE, rest, 0)
    else:
        stays = builder.intrinsic("loop.decrement", [type], I1, [amount])
    expander.delete_later(branch.operands[0])
    for old in old_phis:
        expander.delete_later(old)
    branch.set_operand(0, stays)
    if not plan.exit.stays_if:
        plan.inverted.append(branch)


def _swap_successors(branch: Instruction) -> None:
    swapped = conditional_branch(branch.operands[0], branch.successors[1], branch.successors[0])
    weights = branch_weights(branch)
    replace_terminator(branch.block, swapped)
    set_branch_weights(swapped, None if weights is None else weights[::-1])
