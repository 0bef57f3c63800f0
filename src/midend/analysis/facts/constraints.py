"""What a branch, a switch, an assumption or an access says about one value, and where to look for those."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.edges import branch_truth, split
from midend.analysis.facts.lattice import ANYTHING, Fact, of_constant, of_range, of_truth, other_than
from midend.analysis.facts.stated import null_is_invalid
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import Constant, ConstantInt, is_undef_or_poison, is_zero, zero
from midend.ir.flags import INBOUNDS, NSW, NUW
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, MemberAccess, MemoryAccess, Switch
from midend.ir.memo import Analysis, Memo
from midend.ir.types import I1
from midend.ir.value import Value
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS
from midend.support.budget import Budget
from midend.support.ranges import SIGNED, UNSIGNED, Range

_LOGIC_DEPTH: Final = Budget("facts.constraints: logic depth", 6)
_OPERATION_DEPTH: Final = 2
_USES_SEARCHED: Final = Budget("facts.constraints: uses searched", 48)
_CASES_EXCLUDED: Final = 256
_ASSUMPTIONS: Final = ("assume", "experimental.guard")


class Constraints(Analysis):
    """Every answer records what it read in the memo."""

    def __init__(self, memo: Memo) -> None:
        self.memo = memo

    def need(self, value: Value, block: Block) -> Fact:
        """What is known in the block about the other side of a comparison."""
        raise NotImplementedError

    def from_edge(self, value: Value, source: Block, target: Block) -> Fact:
        """What taking an edge says."""
        terminator = source.last
        if terminator is None or len(source.successors) < 2:
            return ANYTHING
        fact = ANYTHING
        truth = branch_truth(source, target)
        if truth is not None:
            fact = self.from_condition(value, terminator.operands[0], truth, source)
        elif isinstance(terminator, Switch) and _is_made_from(terminator.operands[0], value):
            fact = self._pull_back(value, terminator.operands[0], _cases_to(terminator, target))
        if fact is not ANYTHING:
            self.memo.read(terminator)
        return fact

    def from_condition(
        self, value: Value, condition: Value, truth: bool, block: Block, depth: int = 0
    ) -> Fact:
        """What it says that a scalar boolean has the value `truth`."""
        if condition is value:
            return of_truth(truth)
        fact = ANYTHING
        if isinstance(condition, Compare):
            if condition.opcode == op.ICMP:
                predicate = condition.predicate if truth else predicates.inverse(condition.predicate)
                left, right = condition.operands[0], condition.operands[1]
                if _is_made_from(left, value):
                    fact = self._from_comparison(value, left, predicate, right, block)
                elif _is_made_from(right, value):
                    fact = self._from_comparison(value, right, predicates.swapped(predicate), left, block)
        elif isinstance(condition, MemberAccess):
            fact = self._from_overflow(value, condition, truth)
        elif condition.opcode == op.TRUNC:
            if _is_made_from(condition, value):
                fact = self._pull_back(value, condition, Range.single(int(truth), 1))
        elif _LOGIC_DEPTH.has_room(depth):
            fact = self._from_logic(value, condition, truth, block, depth + 1)
        if fact is not ANYTHING:
            self.memo.read(condition)
        return fact

    def from_witness(self, value: Value, witness: Instruction) -> Fact:
        """What it says that one of the value's `Tests.witnesses` has run."""
        self.memo.read(witness)
        if isinstance(witness, Call) and witness.intrinsic in _ASSUMPTIONS:
            for tag, operands in witness.bundle_operands():
                if tag == "nonnull" and operands and operands[0] is value and value.type.is_pointer:
                    return other_than(zero(value.type))
            return self.from_condition(value, witness.operands[0], True, witness.block)
        for operand in witness.operands:
            if operand.opcode == op.GETELEMENTPTR:
                self.memo.read(operand)
        return other_than(zero(value.type))

    def _from_logic(self, value: Value, condition: Value, truth: bool, block: Block, depth: int) -> Fact:
        parts = split(condition, truth)
        if parts is None:
            return ANYTHING
        fact = self.from_condition(value, parts.first, parts.truth, block, depth)
        if parts.second is None or (fact is ANYTHING and not parts.both):
            return fact
        other = self.from_condition(value, parts.second, parts.truth, block, depth)
        return fact.meet(other) if parts.both else fact.join(other)

    def _from_comparison(
        self, value: Value, subject: Value, predicate: int, other: Value, block: Block
    ) -> Fact:
        if subject.type.is_int:
            bound = self.need(other, block).certain_range(other.type)
            return self._pull_back(value, subject, Range.allowed(predicates.name_of(predicate), bound))
        if subject is not value or is_undef_or_poison(other):
            return ANYTHING
        if predicate == predicates.UGT:
            return other_than(zero(value.type))
        if isinstance(other, Constant) and predicates.is_equality(predicate):
            return of_constant(other) if predicate == predicates.EQ else other_than(other)
        return ANYTHING

    def _from_overflow(self, value: Value, flag: MemberAccess, truth: bool) -> Fact:
        call = flag.operands[0]
        if not isinstance(call, Call) or call.intrinsic not in OVERFLOW_INTRINSICS or flag.indices[0] != 1:
            return ANYTHING
        amount = call.operands[1]
        if call.operands[0] is not value or not isinstance(amount, ConstantInt):
            return ANYTHING
        self.memo.read(call)
        name = call.intrinsic
        region = Range.no_wrap_region(
            name[1:4], Range.single(amount.value, amount.type.width), name[0] == "s"
        )
        return of_range(region.inverse() if truth else region)

    def _pull_back(self, value: Value, subject: Value, region: Range) -> Fact:
        """The subject, which is made from the value, lies in the region."""
        while subject is not value:
            self.memo.read(subject)
            region = _preimage(subject, region)
            subject = subject.operands[0]
        return of_range(region)


def _is_invertible(value: Value) -> bool:
    """Whether a bound on it can say something about its first operand."""
    opcode = value.opcode
    if op.ROWS[opcode].is_resize or opcode == op.AND or opcode == op.OR:
        return True
    return op.ROWS[opcode].is_integer_binary and value.operands[1].opcode == op.CONSTANT_INT


def _is_made_from(subject: Value, value: Value) -> bool:
    for _ in range(_OPERATION_DEPTH):
        if subject is value or not _is_invertible(subject):
            break
        subject = subject.operands[0]
    return subject is value


def _preimage(operation: Value, region: Range) -> Range:
    """The first operands for which the result can lie in the region."""
    opcode = operation.opcode
    width = operation.operands[0].type.width
    if region.size == 0:
        return Range.empty(width)
    if opcode == op.ZEXT or opcode == op.SEXT:
        return region.truncate(width, opcode == op.SEXT, opcode == op.ZEXT)
    at_least = Range.between(region.unsigned_min, (1 << width) - 1, width)
    if opcode == op.TRUNC:
        if operation.flags & NUW:
            return region.zero_extend(width)
        return region.sign_extend(width) if operation.flags & NSW else at_least
    if opcode == op.OR:
        return Range.between(0, region.unsigned_max, width)
    constant = operation.operands[1]
    if not isinstance(constant, ConstantInt):
        return at_least
    amount = constant.value
    if opcode == op.ADD or opcode == op.SUB:
        return region.offset(-amount if opcode == op.ADD else amount)
    if opcode == op.XOR:
        return region.binary("xor", Range.single(amount, width))
    if opcode == op.AND:
        zeros, ones = region.known_bits()
        if not region.contains(0) and amount:
            at_least = at_least.intersect(Range.between(amount & -amount, (1 << width) - 1, width))
        return Range.from_known_bits(zeros & amount, ones & amount, width).intersect(at_least)
    if (opcode == op.LSHR or opcode == op.ASHR) and amount < width:
        signed = opcode == op.ASHR
        possible = Range.full(width).binary(op.NAMES[opcode], Range.single(amount, width))
        region = region.intersect(possible, SIGNED if signed else UNSIGNED)
        return Range(width, region.lower << amount, region.size << amount)
    return at_least if opcode == op.UREM or opcode == op.UDIV else Range.full(width)


def _cases_to(switch: Switch, target: Block) -> Range:
    width = switch.operands[0].type.width
    if switch.successors[0] is not target:
        region = Range.empty(width)
        for index in switch.block.edges_to(target):
            region = region.union(Range.single(switch.case_value(index).value, width))
        return region
    region = Range.full(width)
    if len(switch.operands) <= _CASES_EXCLUDED:
        others = [
            switch.case_value(index).value
            for index in range(1, len(switch.operands))
            if switch.successors[index] is not target
        ]
        # The best that one range can do is to leave out the longest run.
        others.sort()
        start = first = longest = 0
        for index in range(len(others)):
            if others[index] - others[start] != index - start:
                start = index
            if index - start >= longest:
                first, longest = others[start], index - start + 1
        if longest:
            region = Range.between(first, first + longest - 1, width).inverse()
    return region


@final
class Tests:
    """Where a value is tested, found from its uses. It guides a search, and may be incomplete."""

    def __init__(self, value: Value) -> None:
        # The lowest rank of a block that tests the value; -1 if that is not known, and None if none does.
        self.lowest_rank: int | None = None
        # The assumptions about it, and the accesses that show it not to be null.
        self.witnesses: list[Instruction] = []
        self._budget = _USES_SEARCHED.size
        self._value = value
        self._search(value, 0)
        if self._budget <= 0:
            _USES_SEARCHED.run_out()
            self.lowest_rank = -1

    def _found(self, test: Instruction) -> None:
        rank = test.block.rank
        if self.lowest_rank is None or rank < self.lowest_rank:
            self.lowest_rank = rank

    def _search(self, value: Value, depth: int) -> None:
        use = value.first_use
        while use is not None and self._budget > 0:
            self._budget -= 1
            user = use.user
            if isinstance(user, Instruction) and user.parent is not None:
                opcode = user.opcode
                if opcode == op.BR or opcode == op.SWITCH:
                    self._found(user)
                elif self._is_witness(user, value, use.index):
                    self._found(user)
                    self.witnesses.append(user)
                elif _LOGIC_DEPTH.has_room(depth) and self._passes_test_on(user, use.index, depth):
                    self._search(user, depth + 1)
            use = use.next

    def _passes_test_on(self, user: Instruction, index: int, depth: int) -> bool:
        opcode = user.opcode
        if user.type is I1:
            return user.row.is_arithmetic
        if index != 0 or depth >= _OPERATION_DEPTH:
            return False
        if opcode == op.GETELEMENTPTR:
            return depth == 0 and user.flags & INBOUNDS != 0
        return _is_invertible(user) or (isinstance(user, Call) and user.intrinsic in OVERFLOW_INTRINSICS)

    def _is_witness(self, user: Instruction, operand: Value, index: int) -> bool:
        if isinstance(user, Call) and user.intrinsic in _ASSUMPTIONS:
            return True
        if not operand.type.is_pointer or not self._value.type.is_pointer:
            return False
        accessed = False
        if isinstance(user, MemoryAccess):
            size = user.function.layout.store_size(user.accessed_type)
            accessed = user.pointer is operand and not user.volatile and size != 0
        elif isinstance(user, Call) and index < 2 and user.intrinsic_row.is_plain_block_operation:
            length = user.operands[2]
            accessed = isinstance(length, ConstantInt) and length.value != 0 and is_zero(user.operands[3])
        return accessed and null_is_invalid(operand)
