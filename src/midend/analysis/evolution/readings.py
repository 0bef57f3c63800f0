"""Reading expressions as mathematical integers, at one point of the program.

Wrapping arithmetic agrees with a linear form modulo 2**width. The form is the expression's signed or unsigned
value if it provably stays in that range, or if a flag that counts at the point says so. An affine recurrence is
`start + step * k`, where the atom k is bounded by the loop's counts. Whatever may wrap becomes an atom itself.
So "does not wrap" is never stored on an expression: it is the outcome of reading it somewhere.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.expression import (
    CONSTANT,
    PRODUCT,
    QUOTIENT,
    SIGN_EXTEND,
    SMAX,
    SMIN,
    SUM,
    TRUNCATE,
    UMAX,
    VSCALE,
    ZERO_EXTEND,
    Expression,
    is_extreme,
)
from midend.analysis.evolution.knowledge import Knowledge
from midend.analysis.evolution.linear import (
    Atom,
    Form,
    at_least,
    at_most,
    atom_form,
    constant_form,
    greatest,
    least,
    state,
    state_equal,
)
from midend.analysis.evolution.points import Guard
from midend.analysis.evolution.promises import Terms, checked_call, promise_of
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.constants import FALSE, ConstantInt
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.support.budget import Budget

# A loop may run for ever. For recurrences up to this width, `_ENDLESS` trips are as good as that.
WIDEST_RECURRENCE: Final = 128
_ENDLESS: Final = 1 << 320
_DEEPEST: Final = Budget("evolution.readings: deepest", 12)
_MOST_MONOMIALS: Final = Budget("evolution.readings: most monomials", 6)
_MOST_RELATIVES: Final = Budget("evolution.readings: most relatives", 3)
_LONGEST_INCREMENT: Final = Budget("evolution.readings: longest increment", 32)


def lowest(width: int, signed: bool) -> int:
    return -(1 << (width - 1)) if signed else 0


def highest(width: int, signed: bool) -> int:
    return (1 << (width - 1 if signed else width)) - 1


def is_within(form: Form, width: int, signed: bool) -> bool:
    return at_least(form, lowest(width, signed)) and at_most(form, highest(width, signed))


def fit(form: Form, width: int, signed: bool) -> Form | None:
    """The form, give or take a multiple of 2**width, if that provably lies in the range of the type."""
    low = lowest(width, signed)
    high = highest(width, signed)
    window = (form.low() - low) >> width
    if window == (form.high() - low) >> width:
        return form.plus(-(window << width)) if window else form
    if at_least(form, low):
        if at_most(form, high):
            return form
        if signed and at_least(form, high + 1) and at_most(form, high + (1 << width)):
            return form.plus(-(1 << width))
    elif not signed and at_most(form, -1) and at_least(form, -(1 << width)):
        return form.plus(1 << width)
    return None


@final
class Readings:
    """The forms of integer expressions at the start or the end of a block."""

    def __init__(self, session: Knowledge, block: Block, at_end: bool, guards: list[Guard]) -> None:
        self.session = session
        self.block = block
        self.at_end = at_end
        self.guards = guards
        # These tables are indexed by `signed`.
        self.forms: list[dict[Expression, Form]] = [{}, {}]
        self._open: list[list[Expression]] = [[], []]
        self._relatives: list[dict[object, list[Expression]]] = [{}, {}]
        # Expressions whose two readings are not yet known to be the same.
        self._twins: list[Expression] = []
        self._counters: dict[Loop, Atom] = {}
        self._products: dict[tuple[int, int], Atom] = {}
        self._atoms = 0
        # Whether it had to do without the count of a loop, which was being worked out.
        self.is_provisional = False

    def read(self, expression: Expression, signed: bool) -> Form:
        if expression.kind == CONSTANT:
            return constant_form(expression.signed if signed else expression.constant)
        form = self.forms[signed].get(expression)
        if form is not None:
            return form
        if expression not in self._open[signed] and _DEEPEST.has_room(
            len(self._open[0]) + len(self._open[1])
        ):
            form = self._attempt(expression, signed)
            if form is None:
                form = self._from_other_reading(expression, signed)
        if form is None:
            form = self.forms[signed].get(expression) or self._opaque(expression, signed)
        return self._keep(expression, signed, form)

    def _keep(self, expression: Expression, signed: bool, form: Form) -> Form:
        # A cycle of definitions may have made an atom of it meanwhile.
        earlier = self.forms[signed].get(expression)
        if earlier is not None and earlier is not form:
            state_equal(earlier, form)
        self.forms[signed][expression] = form
        return form

    def _attempt(self, expression: Expression, signed: bool) -> Form | None:
        self._open[signed].append(expression)
        form = self._promised(expression, signed)
        if form is None:
            form = self._derived(expression, signed)
        self._open[signed].pop()
        return form

    def _from_other_reading(self, expression: Expression, signed: bool) -> Form | None:
        other = self.forms[not signed].get(expression)
        if other is None and expression not in self._open[not signed]:
            other = self._attempt(expression, not signed)
            if other is not None:
                self._keep(expression, not signed, other)
        return None if other is None else fit(other, expression.width, signed)

    def _derived(self, expression: Expression, signed: bool) -> Form | None:
        kind = expression.kind
        operands = expression.operands
        if kind == ZERO_EXTEND:
            return self.read(operands[0], False)
        if kind == SIGN_EXTEND:
            return self.read(operands[0], True) if signed else None
        if kind == QUOTIENT:
            return None if signed else self._quotient(expression)
        if is_extreme(kind):
            return self._extreme(expression, signed) if signed == (kind == SMAX or kind == SMIN) else None
        candidate: Form | None = None
        if kind == TRUNCATE:
            candidate = self._term(operands[0], signed)
        elif kind == SUM:
            form = self._sum(expression, signed)
            if form is not None:
                return form
        elif kind == PRODUCT:
            candidate = self._term(operands[0], signed)
            for operand in operands[1:]:
                candidate = (
                    None if candidate is None else self.multiply(candidate, self._term(operand, signed))
                )
        elif expression.loop is not None and len(operands) == 2 and expression.width <= WIDEST_RECURRENCE:
            travel = self.multiply(self._term(operands[1], True), atom_form(self.counter(expression.loop)))
            if travel is not None:
                candidate = self.read(operands[0], signed).combine(1, travel, 1)
        form = None if candidate is None else fit(candidate, expression.width, signed)
        return form or self._from_relative(expression, signed)

    def _sum(self, expression: Expression, signed: bool) -> Form | None:
        """Any reading of a term is right modulo 2**width, so try those that facts may have been stated about."""
        algebra = self.session.algebra
        for view in (signed, not signed):
            plain = shifted = constant_form(0)
            for operand in expression.operands:
                coefficient, rest = algebra.split_coefficient(operand)
                if view != signed and rest.kind != CONSTANT and rest not in self.forms[view]:
                    if rest not in self._relatives[view] and rest.kind != SMAX and rest.kind != SMIN:
                        return None
                term = self._term(rest, view)
                plain = plain.combine(1, term, coefficient)
                relatives = None if rest.loop is not None else self._relatives[view].get(rest)
                if relatives:
                    term = self.forms[view][relatives[0]].plus(algebra.subtract(rest, relatives[0]).signed)
                shifted = shifted.combine(1, term, coefficient)
            form = fit(plain, expression.width, signed)
            if form is None and not shifted.same_terms(plain):
                half = 1 << (expression.width - 1)
                constant = (shifted.constant + half) % (2 * half) - half
                form = fit(shifted.plus(constant - shifted.constant), expression.width, signed)
            if form is not None:
                return form
        return None

    def _term(self, expression: Expression, signed: bool) -> Form:
        """A form that is right modulo 2**width: the reading that is most likely to be the small one."""
        kind = expression.kind
        return self.read(expression, signed or kind == CONSTANT or kind == SIGN_EXTEND)

    def _family(self, expression: Expression) -> object:
        """What is common to the expressions that differ from this one by something invariant; or None."""
        if expression.loop is not None:
            return self.session.algebra.recurrence(
                [self.session.algebra.constant(expression.width, 0), *expression.operands[1:]],
                expression.loop,
            )
        if expression.kind == SUM:
            return self.session.algebra.offset(expression, -expression.operands[0].constant)
        return None

    def _from_relative(self, expression: Expression, signed: bool) -> Form | None:
        if self._relatives[signed]:
            for relative in _MOST_RELATIVES.first(self._relatives[signed].get(self._family(expression), [])):
                distance = self._term(self.session.algebra.subtract(expression, relative), True)
                form = fit(self.forms[signed][relative].combine(1, distance, 1), expression.width, signed)
                if form is not None:
                    return form
        return None

    def _new_atom(self, low: int, high: int) -> Atom:
        self._atoms += 1
        return Atom(self._atoms, low, high)

    def _atom_of(self, expression: Expression, signed: bool) -> Atom:
        atom = self._new_atom(lowest(expression.width, signed), highest(expression.width, signed))
        atom.expression = expression
        atom.signed = signed
        atom.multiple = 1 << min(self.session.trailing_zeros(expression), expression.width - 1)
        atom.narrow(atom.low, atom.high)
        return atom

    def _opaque(self, expression: Expression, signed: bool) -> Form:
        atom = self._atom_of(expression, signed)
        form = self.forms[signed][expression] = atom_form(atom)
        other = self.forms[not signed].get(expression)
        if other is not None:
            state(other.minus(form) if signed else form.minus(other))
            self._twins.append(expression)
        if expression.value is not None or expression.kind == VSCALE:
            known = self.session.leaf_range(expression)
            if not known.is_empty:
                atom.narrow(known.minimum(signed), known.maximum(signed))
            if isinstance(expression.value, Instruction):
                self._relate_to_operands(expression.value, form, signed)
        elif expression.kind == TRUNCATE and not signed:
            state(self.read(expression.operands[0], False).minus(form))
        family = self._family(expression)
        if family is not None:
            self._relatives[signed].setdefault(family, []).append(expression)
        for witness in self.session.witnesses(expression):
            if witness.opcode == op.UREM and self.session.points.is_certain(witness, self.block, self.at_end):
                self._relate_to_operands(witness, form, signed)
        return form

    def _operand(self, instruction: Instruction, index: int, signed: bool) -> Form:
        return self.read(self.session.seen_from(instruction.operands[index], instruction.block), signed)

    def _relate_to_operands(self, instruction: Instruction, result: Form, signed: bool) -> None:
        """State what is known of the operations that have no expression of their own."""
        opcode = instruction.opcode
        if not instruction.row.is_nonlinear or not self._may_read_operands():
            return
        divisor = instruction.operands[1]
        if signed:
            if opcode == op.SDIV and isinstance(divisor, ConstantInt) and divisor.signed > 0:
                rest = self._operand(instruction, 0, True).combine(1, result, -divisor.signed)
                state(rest.plus(divisor.signed - 1))
                state(rest.times(-1).plus(divisor.signed - 1))
            elif (
                opcode == op.ASHR and isinstance(divisor, ConstantInt) and divisor.value < divisor.type.width
            ):
                rest = self._operand(instruction, 0, True).combine(1, result, -(1 << divisor.value))
                state(rest)
                state(rest.times(-1).plus((1 << divisor.value) - 1))
            elif opcode == op.AND or opcode == op.LSHR or opcode == op.UREM:
                self.read(self.session.expression(instruction), False)
                self.join_twins()
        elif opcode == op.AND or opcode == op.OR:
            for index in range(2):
                state(
                    self._operand(instruction, index, False)
                    .minus(result)
                    .times(1 if opcode == op.AND else -1)
                )
        elif opcode == op.LSHR or opcode == op.UREM:
            state(self._operand(instruction, 0, False).minus(result))
            if opcode == op.UREM:
                state(self._operand(instruction, 1, False).minus(result).plus(-1))

    def _may_read_operands(self) -> bool:
        return len(self._open[0]) + len(self._open[1]) < _DEEPEST.size // 2 and self.session.may_go_deeper()

    def _quotient(self, expression: Expression) -> Form:
        dividend = self.read(expression.operands[0], False)
        divisor = self.read(expression.operands[1], False)
        size = divisor.constant
        if not divisor.atoms and size > 0 and all(each % size == 0 for each in dividend.coefficients):
            return Form(
                dividend.constant // size, dividend.atoms, [each // size for each in dividend.coefficients]
            )
        atom = self._atom_of(expression, False)
        atom.narrow(
            max(dividend.low(), 0) // max(divisor.high(), 1), dividend.high() // max(divisor.low(), 1)
        )
        form = atom_form(atom)
        rest = dividend.combine(1, form, -max(divisor.low(), 1))
        state(rest)
        if not divisor.atoms and size > 0:
            state(rest.times(-1).plus(size - 1))
        return form

    def _extreme(self, expression: Expression, signed: bool) -> Form:
        atom = self._atom_of(expression, signed)
        atom.is_maximum = expression.kind == SMAX or expression.kind == UMAX
        atom.cases = [self.read(operand, signed) for operand in expression.operands]
        atom.narrow(min(case.low() for case in atom.cases), max(case.high() for case in atom.cases))
        form = atom_form(atom)
        for case in atom.cases:
            state(form.minus(case) if atom.is_maximum else case.minus(form))
        return form

    def multiply(self, left: Form, right: Form) -> Form | None:
        if not _MOST_MONOMIALS.allows(len(left.atoms) * len(right.atoms)):
            return None
        result = left.times(right.constant)
        for index, atom in enumerate(right.atoms):
            scale = right.coefficients[index]
            result = result.combine(1, atom_form(atom), left.constant * scale)
            for position, other in enumerate(left.atoms):
                monomial = atom_form(self._product(atom, other))
                result = result.combine(1, monomial, left.coefficients[position] * scale)
        return result

    def _product(self, left: Atom, right: Atom) -> Atom:
        corners = [left.low * right.low, left.low * right.high, left.high * right.low, left.high * right.high]
        key = (min(left.number, right.number), max(left.number, right.number))
        atom = self._products.get(key)
        if atom is None:
            atom = self._products[key] = self._new_atom(min(corners), max(corners))
            atom.factors = [left, right]
            atom.multiple = left.multiple * right.multiple
        atom.narrow(min(corners), max(corners))
        return atom

    def counter(self, loop: Loop) -> Atom:
        """The number of back edges that the loop has taken in this run."""
        atom = self._counters.get(loop)
        if atom is None:
            atom = self._counters[loop] = self._new_atom(0, _ENDLESS)
            atom.loop = loop
            counts = self.session.counts_unless_busy(loop)
            if counts is None:
                self.is_provisional = True
            else:
                if counts.constant_maximum >= 0:
                    atom.narrow(0, counts.constant_maximum)
                for limit in counts.symbolic_limits():
                    state(self.read(limit, False).minus(atom_form(atom)))
        return atom

    def slope(self, form: Form, loop: Loop) -> Form | None:
        """What the form of a recurrence gains on each trip; None if it holds an atom that may wrap."""
        counter = self.counter(loop)
        slope = constant_form(0)
        for index, atom in enumerate(form.atoms):
            if atom is counter:
                slope = slope.plus(form.coefficients[index])
            elif not _is_invariant(atom, loop):
                if counter not in atom.factors:
                    return None
                other = atom.factors[1 if atom.factors[0] is counter else 0]
                if not _is_invariant(other, loop):
                    return None
                slope = slope.combine(1, atom_form(other), form.coefficients[index])
        return slope

    def _promised(self, expression: Expression, signed: bool) -> Form | None:
        for witness in self.session.witnesses(expression):
            form: Form | None = None
            if isinstance(witness, Phi):
                form = self._promised_recurrence(witness, expression, signed)
            else:
                terms = promise_of(witness, signed)
                if terms is not None and self._trusts(witness):
                    form = self._form_of(terms, witness.block, -1)
            if form is not None:
                state(form.plus(-lowest(expression.width, signed)))
                state(form.times(-1).plus(highest(expression.width, signed)))
                return form
        return None

    def _trusts(self, instruction: Instruction) -> bool:
        if instruction.opcode == op.EXTRACTVALUE:
            return _did_not_overflow(instruction, self.guards)
        return self.session.points.is_not_poison(instruction, self.block, self.at_end)

    def _form_of(self, terms: Terms, block: Block, skipped: int) -> Form | None:
        form = constant_form(terms.constant)
        for index, value in enumerate(terms.values):
            if index != skipped:
                operand = self.session.algebra.to_integer(self.session.seen_from(value, block))
                part = self.read(operand, terms.signs[index])
                if terms.is_product and index == 1:
                    return self.multiply(form, part)
                form = form.combine(1, part, terms.scales[index])
        return form

    def _promised_recurrence(self, phi: Phi, recurrence: Expression, signed: bool) -> Form | None:
        """The form of a counter if every increment so far has kept its promise."""
        loop = recurrence.loop
        latch = None if loop is None else loop.latch()
        if loop is None or latch is None or not recurrence.is_affine or recurrence.width > WIDEST_RECURRENCE:
            return None
        points = self.session.points
        step = constant_form(0)
        last = value = phi.value_from(latch)
        needs_sink = False
        for _ in range(_LONGEST_INCREMENT.size):
            if value is phi or not isinstance(value, Instruction):
                break
            terms = promise_of(value, signed)
            carried = -1 if terms is None else self._carried_operand(terms, loop, signed)
            if terms is None or carried < 0:
                return None
            if value.opcode != op.EXTRACTVALUE:
                needs_sink = True
            elif not _did_not_overflow(
                value, points.guards(latch, True) + points.guards_on_edge(latch, loop.header)
            ):
                return None
            part = self._form_of(terms, value.block, carried)
            assert part is not None
            step = step.combine(1, part, 1)
            value = terms.values[carried]
        else:
            _LONGEST_INCREMENT.run_out()
        if value is not phi or not isinstance(last, Instruction):
            return None
        if needs_sink and not points.is_not_poison(last, latch, True) and not self._trusts(phi):
            return None
        travel = self.multiply(step, atom_form(self.counter(loop)))
        return None if travel is None else self.read(recurrence.operands[0], signed).combine(1, travel, 1)

    def _carried_operand(self, terms: Terms, loop: Loop, signed: bool) -> int:
        """The position of the one term that varies in the loop, if it is added as it is; else -1."""
        found = -1
        for index, value in enumerate(terms.values):
            if not loop.is_invariant(value) and not self.session.seen_from(value, loop.header).is_invariant(
                loop
            ):
                if found >= 0 or terms.is_product or terms.scales[index] != 1 or terms.signs[index] != signed:
                    return -1
                found = index
        return found

    def join_twins(self) -> None:
        """After new facts, equate the two readings of what is now known not to be negative."""
        twins = self._twins
        self._twins = []
        for twin in twins:
            unsigned, signed = self.forms[0][twin], self.forms[1][twin]
            if at_least(signed, 0) or at_most(unsigned, highest(twin.width, True)):
                state(signed.minus(unsigned))
                state(signed)
            elif signed.high() < 0:
                state_equal(unsigned, signed.plus(1 << twin.width))
            else:
                self._twins.append(twin)

    def bounds(self, expression: Expression, signed: bool) -> tuple[int, int]:
        form = self.read(expression, signed)
        low = max(least(form, form.high()), lowest(expression.width, signed))
        high = min(greatest(form, low), highest(expression.width, signed))
        if low > high:
            return lowest(expression.width, signed), highest(expression.width, signed)
        return low, high


def _is_invariant(atom: Atom, loop: Loop) -> bool:
    if atom.expression is not None:
        return atom.expression.is_invariant(loop)
    if atom.loop is not None:
        return not loop.contains_loop(atom.loop)
    return _is_invariant(atom.factors[0], loop) and _is_invariant(atom.factors[1], loop)


def _did_not_overflow(result: Instruction, guards: list[Guard]) -> bool:
    for guard in guards:
        if guard.right is FALSE and guard.is_equation and checked_call(guard.left, 1) is result.operands[0]:
            return True
    return False
