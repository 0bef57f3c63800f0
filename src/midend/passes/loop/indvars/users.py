"""Simplifying what is computed from counters: comparisons, divisions, checked arithmetic, conversions and flags."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.evolution import ScalarEvolution
from midend.analysis.evolution.expression import Expression
from midend.analysis.evolution.points import carries_poison, has_expression
from midend.analysis.evolution.scope import Scope
from midend.cfg.loops import Loop, loops
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import FALSE, const_bool, const_int
from midend.ir.deletion import erase_if_dead
from midend.ir.flags import EXACT, NSW, NUW
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Compare, MemberAccess
from midend.ir.reporting import count
from midend.ir.value import Value
from midend.passes.loop.indvars.plan import Plan, Recipe, preheader_of
from midend.semantics.arithmetic import format_of
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS

_INVARIANT_BUDGET: Final = 4
_SATURATING: Final = {
    "sadd.sat": (op.ADD, NSW),
    "uadd.sat": (op.ADD, NUW),
    "ssub.sat": (op.SUB, NSW),
    "usub.sat": (op.SUB, NUW),
}
_EXTREMES: Final = {
    "smax": predicates.SGE,
    "smin": predicates.SLE,
    "umax": predicates.UGE,
    "umin": predicates.ULE,
}
_COMPARISONS: Final = "Number of IV comparisons eliminated"
_IDENTITIES: Final = "Number of IV identities eliminated"


def simplify_users(function: Function, nest: list[Loop]) -> None:
    cheaper: list[tuple[Instruction, int, int]] = []
    with Plan(function) as plan, plan.evolution as evolution:
        simplifier = _Simplifier(evolution, plan, cheaper)
        for loop in nest:
            for block in loop.own_blocks():
                for instruction in block.instructions:
                    if instruction.has_uses():
                        simplifier.visit(instruction, loop)
    for instruction, opcode, flags in cheaper:
        if not instruction.erased:
            _use_cheaper_operation(instruction, opcode, flags)


def _use_cheaper_operation(old: Instruction, opcode: int, flags: int) -> None:
    count("Number of IV operations replaced by simpler ones")
    new = Builder(old).binary(opcode, old.operands[0], old.operands[1], flags)
    if old.type is new.type:
        old.replace_with(new)
        return
    for user in instruction_users(old):
        if isinstance(user, MemberAccess) and user.opcode == op.EXTRACTVALUE:
            user.replace_with(FALSE if user.indices[0] else new)
    erase_if_dead(old)
    erase_if_dead(new)


@final
class _Simplifier:
    def __init__(
        self, evolution: ScalarEvolution, plan: Plan, cheaper: list[tuple[Instruction, int, int]]
    ) -> None:
        self.evolution = evolution
        self.plan = plan
        # Instructions that are to become a plain binary operation, with its opcode and flags.
        self.cheaper = cheaper
        # The values that derive from the phi of a loop's header by arithmetic.
        self.derived: dict[Value, bool] = {}
        self.only_compared: dict[Value, bool] = {}

    def operand(self, instruction: Instruction, index: int) -> Expression:
        return self.evolution.expression(instruction.operands[index], instruction.block)

    def visit(self, instruction: Instruction, loop: Loop) -> None:
        opcode = instruction.opcode
        if not (instruction.row.is_pure or instruction.row.is_terminator or opcode == op.CALL) or (
            isinstance(instruction, Call) and not instruction.intrinsic
        ):
            return
        is_counter = opcode == op.PHI and instruction.block is loop.header
        if not is_counter and not any(operand in self.derived for operand in instruction.operands):
            return
        if opcode == op.SITOFP or opcode == op.UITOFP:
            self._round_trips(instruction)
        elif isinstance(instruction, Compare):
            self._compare(instruction, loop)
        elif has_expression(instruction) and self._by_expression(instruction, loop):
            return
        elif isinstance(instruction, Call):
            self._intrinsic(instruction)
        elif (
            op.ROWS[opcode].is_division or op.ROWS[opcode].is_ring or op.ROWS[opcode].is_shift
        ) and instruction.type.is_int:
            self._arithmetic(instruction)

    def _by_expression(self, instruction: Instruction, loop: Loop) -> bool:
        """Replace what turns out to be invariant, or to equal something that it is computed from."""
        expression = self.evolution.expression(instruction)
        if (
            expression.value is not instruction
            or instruction.block is loop.header
            and instruction.opcode == op.PHI
        ):
            self.derived[instruction] = True
        if expression.is_invariant(loop):
            position = preheader_of(loop).terminator
            if self.plan.is_affordable(expression, position, _INVARIANT_BUDGET):
                self.plan.replace(instruction, Recipe(position, expression), "Number of IV users folded")
                return True
        if instruction.opcode == op.PHI or expression.value is instruction:
            return False
        for counter in self.evolution.computed_by(expression)[:1]:
            if counter.opcode == op.PHI and counter.block is loop.header:
                if self.plan.is_affordable(expression, instruction, 0):
                    self.plan.replace(instruction, Recipe(instruction, expression), _IDENTITIES)
                    return True
        source: Value = instruction
        for _ in range(3):
            if not isinstance(source, Instruction) or not source.operands or not carries_poison(source, 0):
                break
            source = source.operands[0]
            if (
                source.type is instruction.type
                and self.evolution.expression(source, instruction.block) is expression
            ):
                self.plan.replace(instruction, Recipe(instruction, source), _IDENTITIES)
                return True
        return False

    def _compare(self, test: Compare, loop: Loop) -> None:
        if not has_expression(test.operands[0]):
            return
        left, right = self.operand(test, 0), self.operand(test, 1)
        outcome = None
        if not self._is_counted(test, loop):
            outcome = self._scope_of_uses(test).decide(test.predicate, left, right)
        if outcome is not None:
            self.plan.replace(test, Recipe(test, const_bool(outcome)), _COMPARISONS)
        elif right.is_invariant(loop):
            self._compare_untruncated(test, test.predicate, test.operands[0], right)
        elif left.is_invariant(loop):
            self._compare_untruncated(test, predicates.swapped(test.predicate), test.operands[1], left)

    def _is_counted(self, test: Compare, loop: Loop) -> bool:
        """Whether it is the only exit test of a loop with a count. That says all there is to say of it."""
        edges = loop.exit_edges()
        if len(edges) != 1 or not test.has_one_use() or test.users()[0] is not edges[0][0].terminator:
            return False
        return isinstance(self.evolution.counts(loop).exact, Expression)

    def _scope_of_uses(self, test: Compare) -> Scope:
        """A comparison need be right only where it is used. An assumption of it is no reason to remove it."""
        use = test.first_use
        user = use.user if use is not None and use.next is None else None
        if isinstance(user, Call) and user.intrinsic == "assume":
            return self.evolution.scope_on_entry(test.block)
        if isinstance(user, Instruction) and user.opcode == op.BR:
            if loops(self.evolution.function).loop_of(user.block) is loops(self.evolution.function).loop_of(
                test.block
            ):
                return self.evolution.scope(user)
        return self.evolution.scope(test)

    def _compare_untruncated(self, test: Compare, predicate: int, narrow: Value, bound: Expression) -> None:
        """Compare a counter itself, if its truncation loses nothing and only comparisons need that."""
        if narrow.opcode != op.TRUNC:
            return
        if narrow not in self.only_compared:
            self.only_compared[narrow] = all(user.opcode == op.ICMP for user in narrow.users())
        if not self.only_compared[narrow]:
            return
        wide = self.evolution.expression(narrow.operands[0], test.block)
        if wide.loop is None:
            return
        scope = self.evolution.scope(test)
        for signed in (predicates.is_signed(predicate), True):
            if scope.fits(wide, bound.width, signed):
                extended = self.evolution.algebra.extend(bound, wide.width, signed)
                if self.plan.is_affordable(extended, test, _INVARIANT_BUDGET):
                    recipe = Recipe(test, narrow.operands[0], predicate, extended)
                    self.plan.replace(test, recipe, "Number of IV truncations eliminated")
                return

    def _round_trips(self, conversion: Instruction) -> None:
        """An integer that a float holds exactly comes back as it was."""
        form = format_of(conversion.type)
        source = conversion.operands[0]
        returns = [user for user in instruction_users(conversion) if user.opcode in (op.FPTOSI, op.FPTOUI)]
        if form is None or not returns or not source.type.is_int:
            return
        signed = conversion.opcode == op.SITOFP
        expression = self.operand(conversion, 0)
        low, high = self.evolution.scope(conversion).bounds(expression, signed)
        if max(-low, high) > 1 << form.precision:
            return
        for user in returns:
            # A number that the result cannot hold gives poison, so any value will do for it.
            resized = self.evolution.algebra.resize(
                self.evolution.algebra.unknown(source), user.type.width, signed
            )
            self.plan.replace(user, Recipe(user, resized), _IDENTITIES)

    def _intrinsic(self, call: Call) -> None:
        stem = call.intrinsic
        if not call.argument_count or not call.operands[0].type.is_int:
            return
        predicate = _EXTREMES.get(stem)
        checked = _SATURATING.get(stem) or OVERFLOW_INTRINSICS.get(stem)
        if stem == "abs" and self.evolution.scope(call).is_non_negative(self.operand(call, 0)):
            self.plan.replace(call, Recipe(call, call.operands[0]), _IDENTITIES)
        elif predicate is not None:
            for index in range(2):
                if self.evolution.scope(call).holds(
                    predicate, self.operand(call, index), self.operand(call, 1 - index)
                ):
                    self.plan.replace(call, Recipe(call, call.operands[index]), _IDENTITIES)
                    return
        elif checked is not None:
            left, right = self.operand(call, 0), self.operand(call, 1)
            if self.evolution.scope(call).stays_in_range(checked[0], left, right, checked[1] == NSW):
                self.cheaper.append((call, checked[0], checked[1]))

    def _arithmetic(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        left, right = self.operand(instruction, 0), self.operand(instruction, 1)
        if not left.has_recurrence and not right.has_recurrence:
            return
        if op.is_division(opcode):
            self._division(instruction, left, right)
        elif opcode == op.ASHR:
            if self.evolution.scope(instruction).is_non_negative(left):
                self.cheaper.append((instruction, op.LSHR, instruction.flags))
        elif (
            op.ROWS[opcode].is_ring
            and instruction.flags != NSW | NUW
            and self.evolution.expression(instruction).is_affine
        ):
            scope = self.evolution.scope(instruction)
            flags = instruction.flags
            for flag in (NSW, NUW):
                if not flags & flag and scope.stays_in_range(opcode, left, right, flag == NSW):
                    flags |= flag
            self.plan.set_flags(instruction, flags)

    def _division(self, division: Instruction, dividend: Expression, divisor: Expression) -> None:
        scope = self.evolution.scope(division)
        opcode = division.opcode
        signed = opcode == op.SDIV or opcode == op.SREM
        is_remainder = opcode == op.UREM or opcode == op.SREM
        if signed and not scope.is_non_negative(dividend):
            return
        if scope.holds(predicates.SLT if signed else predicates.ULT, dividend, divisor):
            result = division.operands[0] if is_remainder else const_int(division.type, 0)
            self.plan.replace(
                division, Recipe(division, result), "Number of IV remainder operations eliminated"
            )
        elif signed and scope.is_non_negative(divisor):
            self.cheaper.append((division, op.UREM if is_remainder else op.UDIV, division.flags & EXACT))
