"""Branches that compare one value with constants, seen as switches: pruning them, and joining them into one."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.idioms import conjunct, disjunct
from midend.edit.freezing import frozen
from midend.edit.switch_pruning import remove_cases
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block, distinct_blocks
from midend.ir.cfg_edit import CfgEdit, copy_phi_entries, split_block
from midend.ir.constants import ConstantInt, const_bool, const_int
from midend.ir.instruction import Instruction, as_instruction
from midend.ir.instructions import Compare, Phi, Switch, branch, conditional_branch
from midend.ir.loop_identity import (
    joint_loop_identity,
    set_loop_identity,
)
from midend.ir.schema import metadata as md
from midend.ir.value import Value
from midend.passes.scalar.simplifycfg.context import Context, decide, is_two_way, phis_agree, replace_choice
from midend.support.budget import Budget
from midend.support.ranges import Range

_WIDEST_RANGE: Final = 8
_MOST_COMPARISONS: Final = Budget("simplifycfg.cases: most comparisons", 64)
# Reading a wider switch for each of its successors would take quadratic time.
_WIDEST_JOINED_SWITCH: Final = Budget("simplifycfg.cases: widest joined switch", 256)


@final
class _Cases:
    def __init__(self, terminator: Instruction) -> None:
        self.targets: dict[Value, Block] = {}
        successors = terminator.successors
        if isinstance(terminator, Switch):
            self.default = successors[0]
            for index in range(1, len(successors)):
                self.targets[terminator.operands[index]] = successors[index]
        else:
            test = terminator.operands[0]
            assert isinstance(test, Compare)
            equal = 0 if test.predicate == predicates.EQ else 1
            self.default = successors[1 - equal]
            self.targets[test.operands[1]] = successors[equal]


def _tested_value(terminator: Instruction) -> Value | None:
    if terminator.opcode == op.SWITCH:
        return _before_freeze(terminator.operands[0], terminator)
    if is_two_way(terminator):
        test = terminator.operands[0]
        if isinstance(test, Compare) and predicates.is_equality(test.predicate) and test.has_one_use():
            if test.operands[1].opcode == op.CONSTANT_INT:
                return _before_freeze(test.operands[0], terminator)
    return None


def _before_freeze(value: Value, terminator: Instruction) -> Value:
    """A freeze that serves one test alone may be taken to choose what any other test of its operand has found."""
    if (
        value.opcode == op.FREEZE
        and value.has_one_use()
        and as_instruction(value).parent is terminator.parent
    ):
        return value.operands[0]
    return value


def use_predecessor_test(block: Block, context: Context) -> bool:
    """Simplify a test of a value that a predecessor has just tested."""
    terminator = block.terminator
    value = _tested_value(terminator)
    if value is None or (isinstance(value, Instruction) and value.parent is block):
        return False
    source = block.unique_predecessor()
    if source is not None and _tested_value(source.terminator) is value and _prune(block, source):
        return True
    first = block.first
    if block in context.headers or block.edge_count(block) or first is None:
        return False
    if first is not terminator and not (first is terminator.operands[0] and first.next is terminator):
        return False
    for source in distinct_blocks(block.predecessors):
        if _tested_value(source.terminator) is value and _join(source, block, value):
            return True
    return False


def _prune(block: Block, source: Block) -> bool:
    earlier = source.terminator
    edges = source.edges_to(block)
    if isinstance(earlier, Switch) and 0 not in edges:
        possible = [earlier.operands[index] for index in edges]
    elif isinstance(earlier, Switch) and len(edges) == 1 and block.terminator.opcode == op.BR:
        key = block.terminator.operands[0].operands[1]
        return earlier.index_for(key) > 0 and _drop_cases(block, [key])
    else:
        cases = _Cases(earlier)
        if cases.default is block:
            return _drop_cases(block, [key for key, target in cases.targets.items() if target is not block])
        possible = list(cases.targets)
    later = _Cases(block.terminator)
    targets = distinct_blocks([later.targets.get(key, later.default) for key in possible])
    if len(targets) == 1:
        decide(block, targets[0])
        return True
    for key in possible:
        later.targets.pop(key, None)
    return _drop_cases(block, list(later.targets))


def _drop_cases(block: Block, impossible: list[Value]) -> bool:
    terminator = block.terminator
    keys = set(impossible)
    if isinstance(terminator, Switch):
        indices = [
            index for index in range(1, len(terminator.operands)) if terminator.operands[index] in keys
        ]
        remove_cases(terminator, indices)
        return bool(indices)
    if terminator.operands[0].operands[1] not in keys:
        return False
    decide(block, _Cases(terminator).default)
    return True


def _join(source: Block, block: Block, value: Value) -> bool:
    """Make one switch of a predecessor's test and that of a block which does nothing else."""
    if not _WIDEST_JOINED_SWITCH.allows(len(source.successors) + len(block.successors)):
        return False
    for target in block.successors:
        if target.has_phis() and source.edge_count(target) and not phis_agree(target, source, block):
            return False
    later = _Cases(block.terminator)
    switch = source.terminator
    if joint_loop_identity(source, block) is None:
        set_loop_identity(switch, None)
    if isinstance(switch, Switch) and source.edges_to(block) == [0]:
        _extend_switch(switch, block, later)
        return True
    earlier = _Cases(switch)
    targets = {
        key: later.targets.get(key, later.default) if target is block else target
        for key, target in earlier.targets.items()
    }
    default = earlier.default
    if default is block:
        default = later.default
        for key, target in later.targets.items():
            targets.setdefault(key, target)
    tested = switch.operands[0]
    if not isinstance(switch, Switch):
        # With any undef bit, the value could pass the comparison only as unequal, and so come to a switch on itself.
        is_defined = earlier.default is block and tested.operands[0] is value is block.terminator.operands[0]
        tested = value if is_defined and block.terminator.opcode == op.SWITCH else _switchable(value, switch)
    _install_switch(source, block, tested, default, targets)
    return True


def _switchable(value: Value, terminator: Instruction) -> Value:
    """A value with some undef bits may still decide its comparisons, where a switch on it is undefined."""
    return frozen(value, terminator)


def _extend_switch(switch: Switch, default: Block, later: _Cases) -> None:
    """Take over the cases of the default block, at a cost that follows their number, as a ladder needs."""
    source = switch.block
    with CfgEdit(source.function):
        for key, target in later.targets.items():
            if switch.index_for(key) == 0:
                switch.add_case(key, target)
                copy_phi_entries(target, default, source)
        switch.set_metadata(md.PROFILE, None)
        switch.set_successor(0, later.default)
        copy_phi_entries(later.default, default, source)


def _install_switch(
    source: Block, like: Block, value: Value, default: Block, targets: dict[Value, Block]
) -> None:
    """End `source` with a switch. Its new edges bring to phis what those from `like` do."""
    successors = [default, *targets.values()]
    with CfgEdit(source.function):
        for target in distinct_blocks(successors):
            missing = successors.count(target) - source.edge_count(target)
            if missing > 0:
                copy_phi_entries(target, source if source.edge_count(target) else like, source, missing)
        replace_choice(source, Switch([value, *targets], successors))


def _values_passing(test: Value, wanted: bool) -> tuple[Value, list[int]] | None:
    """The few values of an integer for which a comparison of it has the wanted outcome."""
    if not isinstance(test, Compare) or not isinstance(test.operands[1], ConstantInt):
        return None
    value, bound = test.operands
    assert isinstance(bound, ConstantInt)
    predicate = test.predicate if wanted else predicates.inverse(test.predicate)
    passing = Range.allowed(predicates.name_of(predicate), Range.single(bound.value, value.type.width))
    if not 0 < passing.size <= _WIDEST_RANGE:
        return None
    first = passing.lower
    if value.opcode == op.ADD and passing.size > 1:
        offset = value.operands[1]
        if isinstance(offset, ConstantInt):
            value, first = value.operands[0], first - offset.value
    return value, [first + step for step in range(passing.size)]


def switch_from_comparisons(block: Block) -> bool:
    """`br (x == 1 || x == 5 || x == 9)` is a switch."""
    terminator = block.terminator
    condition = terminator.operands[0]
    any_of = disjunct(condition) is not None
    if not any_of and conjunct(condition) is None:
        return False
    tested: Value | None = None
    keys: list[int] = []
    extras: list[Value] = []
    comparisons = 0
    pending = [condition]
    for _ in range(_MOST_COMPARISONS.size):
        test = pending.pop()
        second = disjunct(test) if any_of else conjunct(test)
        if second is not None:
            pending += [second, test.operands[0]]
            continue
        found = _values_passing(test, any_of)
        if found is None or (tested is not None and found[0] is not tested):
            extras.append(test)
        else:
            tested = found[0]
            keys += found[1]
            comparisons += 1
        if not pending or len(extras) > 1:
            break
    else:
        _MOST_COMPARISONS.run_out()
    if pending or tested is None or len(extras) > 1 or (extras and comparisons < 3):
        return False
    target, default = block.successors if any_of else block.successors[::-1]
    if extras:
        block = _test_first(block, extras[0], any_of, target)
    tested = _switchable(tested, terminator)
    _install_switch(block, block, tested, default, {const_int(tested.type, key): target for key in keys})
    return True


def _test_first(block: Block, test: Value, outcome: bool, target: Block) -> Block:
    """Branch to a successor early if a test has this outcome, and give the block that holds the old branch."""
    terminator = block.terminator
    test = frozen(test, terminator)
    with CfgEdit(block.function):
        rest = split_block(terminator, "switch.early.test")
        replace_choice(
            block,
            conditional_branch(test, target, rest) if outcome else conditional_branch(test, rest, target),
        )
        copy_phi_entries(target, rest, block)
    return rest


def absorb_default_test(block: Block) -> bool:
    """A block of a switch that only compares the switch's value with a constant knows the answer, or is a case."""
    test = block.first
    source = block.single_predecessor()
    if source is None or not isinstance(test, Compare) or test.next is not block.last:
        return False
    switch = source.terminator
    value, key = test.operands
    if not isinstance(switch, Switch) or _tested_value(switch) is not value or key.opcode != op.CONSTANT_INT:
        return False
    if not predicates.is_equality(test.predicate):
        return False
    when_equal = test.predicate == predicates.EQ
    edge = block.edge_indices[0]
    if edge or switch.index_for(key):
        test.replace_with(const_bool((edge > 0 and switch.operands[edge] is key) == when_equal))
        return True
    target = block.successors[0]
    phi = None if test.first_use is None else test.first_use.user
    if not test.has_one_use() or not isinstance(phi, Phi) or phi.parent is not target:
        return False
    if phi.value_from(block) is not test:
        return False
    with CfgEdit(block.function):
        case = block.function.add_block("switch.edge", source)
        case.append(branch(target))
        switch.add_case(key, case)
        copy_phi_entries(target, block, case)
        phi.set_value_from(case, const_bool(when_equal))
        test.replace_with(const_bool(not when_equal))
    return True
