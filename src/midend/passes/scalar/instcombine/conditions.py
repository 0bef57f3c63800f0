"""Comparisons, the logic that joins them, and the branches that test them."""

from __future__ import annotations

from midend.analysis.facts.comparisons import orders_of, predicate_of, region_of, tested_region
from midend.analysis.facts.idioms import conjunct, constant_operand, disjunct, not_operand
from midend.analysis.facts.intervals import interval_of
from midend.analysis.facts.poison import poison_implies
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.branch_weights import swap_branch_weights
from midend.ir.builder import Builder
from midend.ir.cfg_edit import replace_terminator
from midend.ir.constants import ConstantInt, as_int, const_int
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Switch, conditional_branch
from midend.ir.predicates import EQ, NE, SGT, SLT, UGT, ULT
from midend.ir.value import Value
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.support.integers import is_power_of_two, mask, sign_bit
from midend.support.ranges import Range


def canonicalize_compare(compare: Compare) -> bool:
    """Put a constant on the right, and make its predicate strict."""
    if compare.operands[0].row.is_constant and not compare.operands[1].row.is_constant:
        compare.swap_operands()
        compare.set_predicate(predicates.swapped(compare.predicate))
        return True
    bound = as_int(compare.operands[1])
    predicate = compare.predicate
    if bound is None or predicate < UGT:
        return False
    width = bound.type.width
    if predicates.is_strict(predicate):
        if predicate == ULT and bound.value == sign_bit(width):
            return _restate(compare, SGT, -1)
        return predicate == UGT and bound.value == mask(width - 1) and _restate(compare, SLT, 0)
    if region_of(predicate, bound.value, width).is_full:
        return False
    return _restate(
        compare, predicates.to_strict(predicate), bound.value + (1 if predicates.is_less(predicate) else -1)
    )


def _restate(compare: Compare, predicate: int, bound: int) -> bool:
    compare.set_flags(0)
    compare.set_predicate(predicate)
    compare.set_operand(1, const_int(compare.operands[1].type, bound))
    return True


def _as_one_test(region: Range) -> tuple[int, int]:
    """The predicate and bound that select just this range; a predicate of -1 if there are none."""
    if region.size == 1:
        return EQ, region.lower
    if region.size == region.modulus - 1:
        return NE, region.upper
    end = (region.lower + region.size) % region.modulus
    half = region.modulus >> 1
    if region.lower == 0 or region.lower == half:
        return (ULT if region.lower == 0 else SLT), end
    return (UGT if end == 0 else SGT if end == half else -1), region.lower - 1


def _test_range(subject: Value, region: Range, builder: Builder) -> Value:
    predicate, bound = _as_one_test(region)
    if predicate >= 0:
        return builder.compare(predicate, subject, bound)
    return builder.compare(ULT, builder.add(subject, -region.lower), region.size)


def combine_compare(compare: Compare, combiner: Combiner) -> Value | None:
    bound = as_int(compare.operands[1])
    subject = compare.operands[0]
    if bound is None:
        return None
    predicate = compare.predicate
    if predicates.is_equality(predicate):
        bit = constant_operand(subject, op.AND)
        if (
            bit is bound
            and is_power_of_two(bound.value)
            and _restate(compare, predicates.inverse(predicate), 0)
        ):
            return compare
        return None
    tested = tested_region(compare, True)
    if tested is None or tested[1].is_full or tested[1].is_empty:
        return None
    if tested[0] is not subject:
        return (
            _test_range(tested[0], tested[1], Builder(before=compare))
            if _as_one_test(tested[1])[0] >= 0
            else None
        )
    if (
        subject.opcode == op.PHI
        or (bound.signed == 0 and predicate == SLT)
        or (bound.signed == -1 and predicate == SGT)
    ):
        return None
    # Of the values that the subject can have, only one may pass, or only one fail.
    possible = interval_of(subject, combiner.anywhere, 1)
    if possible.size < possible.modulus:
        for equal in (True, False):
            side = possible.intersect(tested[1] if equal else tested[1].inverse())
            if side.size == 1 and _restate(compare, EQ if equal else NE, side.lower):
                return compare
    return None


def combine_logic(logic: Instruction, combiner: Combiner) -> Value | None:
    """`and` and `or` of booleans, also in the form of a select."""
    second = conjunct(logic)
    is_and = second is not None
    if second is None:
        second = disjunct(logic)
    if second is None:
        return None
    first = logic.operands[0]
    if isinstance(first, Compare) and isinstance(second, Compare):
        found = _merge_tests(logic, is_and, first, second)
        if found is not None:
            return found
    elif isinstance(second, Compare) and first.has_one_use():
        # In `(a && b) && c`, c merges with b. Both look at one value, so the result is poison no sooner than b was.
        middle = conjunct(first) if is_and else disjunct(first)
        found = _merge_tests(logic, is_and, middle, second) if isinstance(middle, Compare) else None
        if found is not None:
            builder = Builder(before=logic)
            head = first.operands[0]
            return builder.logical_and(head, found) if is_and else builder.logical_or(head, found)
    if logic.opcode == op.SELECT and poison_implies(second, first, combiner.anywhere):
        return Builder(before=logic).binary(op.AND if is_and else op.OR, first, second)
    return None


def _merge_tests(logic: Instruction, is_and: bool, first: Compare, second: Compare) -> Value | None:
    left = first.operands[0]
    right = first.operands[1]
    other = second.predicate
    if second.operands[0] is right and second.operands[1] is left:
        other = predicates.swapped(other)
    elif second.operands[0] is not left or second.operands[1] is not right:
        return _merge_ranges(logic, is_and, first, second) or _merge_masks(logic, is_and, first, second)
    orders = (
        orders_of(first.predicate) & orders_of(other)
        if is_and
        else orders_of(first.predicate) | orders_of(other)
    )
    predicate = orders if first.opcode == op.FCMP else predicate_of(orders)
    return None if predicate < 0 else Builder(before=logic).compare(predicate, left, right)


def _merge_ranges(logic: Instruction, is_and: bool, first: Compare, second: Compare) -> Value | None:
    # By De Morgan's law, `and` is the union of the values that fail.
    one = tested_region(first, not is_and)
    other = None if one is None else tested_region(second, not is_and)
    if one is None or other is None or one[0] is not other[0]:
        return None
    subject = one[0]
    both_die = first.has_one_use() and second.has_one_use()
    union = one[1].exact_union(other[1])
    builder = Builder(before=logic)
    if union is None:
        # Two values that differ in one bit are told from the rest by a mask.
        difference = one[1].lower ^ other[1].lower
        if both_die and one[1].size == 1 and other[1].size == 1 and is_power_of_two(difference):
            masked = builder.and_(subject, ~difference)
            return builder.compare(NE if is_and else EQ, masked, one[1].lower & ~difference)
        return None
    region = union.inverse() if is_and else union
    if region.is_full or region.is_empty:
        return const_int(logic.type, int(region.is_full))
    if _as_one_test(region)[0] < 0 and not (first.has_one_use() or second.has_one_use()):
        return None
    return _test_range(subject, region, builder)


def _bit_test(compare: Compare, truth: bool) -> tuple[Value, int, int] | None:
    """The x, mask and bits such that the comparison has this outcome just when `x & mask == bits`."""
    selected = constant_operand(compare.operands[0], op.AND)
    bound = as_int(compare.operands[1])
    if (
        selected is None
        or bound is None
        or not predicates.is_equality(compare.predicate)
        or not compare.has_one_use()
    ):
        return None
    subject = compare.operands[0].operands[0]
    if bound.value & ~selected.value:
        return None
    if (compare.predicate == EQ) == truth:
        return subject, selected.value, bound.value
    return (
        (subject, selected.value, bound.value ^ selected.value) if is_power_of_two(selected.value) else None
    )


def _merge_masks(logic: Instruction, is_and: bool, first: Compare, second: Compare) -> Value | None:
    one = _bit_test(first, is_and)
    other = None if one is None else _bit_test(second, is_and)
    if one is None or other is None or one[0] is not other[0]:
        return None
    if (one[2] ^ other[2]) & one[1] & other[1]:
        return const_int(logic.type, int(not is_and))
    builder = Builder(before=logic)
    return builder.compare(EQ if is_and else NE, builder.and_(one[0], one[1] | other[1]), one[2] | other[2])


def combine_branch(branch: Instruction, combiner: Combiner) -> Value | None:
    """A branch on `not c` is a branch on `c` the other way round."""
    if not branch.operands:
        return None
    condition = branch.operands[0]
    inner = not_operand(condition)
    if inner is None:
        return None
    reversed_branch = conditional_branch(inner, branch.successors[1], branch.successors[0])
    reversed_branch.metadata = branch.metadata
    swap_branch_weights(reversed_branch)
    replace_terminator(branch.block, reversed_branch)
    combiner.push(reversed_branch)
    combiner.lost_use(condition)
    return branch


def combine_switch(switch: Switch, combiner: Combiner) -> Value | None:
    """Test the value that was offset or extended, with the cases changed to match."""
    tested = switch.operands[0]
    addend = constant_operand(tested, op.ADD)
    if addend is None and tested.opcode != op.ZEXT and tested.opcode != op.SEXT:
        return None
    source = tested.operands[0]
    cases: list[Value] = []
    for index in range(1, len(switch.operands)):
        old = switch.case_value(index)
        new = const_int(source.type, old.value - (0 if addend is None else addend.value))
        assert isinstance(new, ConstantInt)
        if addend is None and (
            new.value != old.value if tested.opcode == op.ZEXT else new.signed != old.signed
        ):
            return None
        cases.append(new)
    for index, case in enumerate(cases):
        switch.set_operand(index + 1, case)
    return combiner.set_operand(switch, 0, source)
