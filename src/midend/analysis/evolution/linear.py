"""Linear inequalities over the mathematical integers, and a bounded search for what follows from them.

A `Form` is a constant plus multiples of atoms. Each atom has an interval, and knows the facts (forms that are not
negative) that mention it. The least value of a form is sought by Fourier-Motzkin elimination, led by the goal:
subtracting a fact that cancels one of its atoms leaves a form that is no greater. The simplest forms are tried
first. A maximum or a minimum is split into cases.
"""

from __future__ import annotations

from math import gcd
from typing import Final, final

from midend.analysis.evolution.expression import Expression
from midend.cfg.loops import Loop
from midend.support.budget import Budget

_STEPS: Final = 14
_LONGEST_CHAIN: Final = Budget("evolution.linear: longest chain", 4)
_NESTED_CASES: Final = 2
_MOST_TERMS: Final = Budget("evolution.linear: most terms", 8)


@final
class Atom:
    """An integer that is not analysed further. It is one of three things.

    The signed or unsigned reading of an `expression`; the number of back edges that a `loop` has taken; or the
    product of two other atoms, its `factors`.
    """

    def __init__(self, number: int, low: int, high: int) -> None:
        self.number = number
        self.low = low
        self.high = high
        self.multiple = 1
        self.expression: Expression | None = None
        self.signed = False
        self.loop: Loop | None = None
        self.factors: list[Atom] = []
        # The facts in which its coefficient is positive, and negative.
        self.below: list[Form] = []
        self.above: list[Form] = []
        # If there are any, it equals the greatest or the least of these.
        self.cases: list[Form] = []
        self.is_maximum = False

    def narrow(self, low: int, high: int) -> None:
        low = -(-max(low, self.low) // self.multiple) * self.multiple
        high = min(high, self.high) // self.multiple * self.multiple
        # Facts contradict each other only where control never comes, and any answer will do there.
        if low <= high:
            self.low = low
            self.high = high


@final
class Form:
    """Immutable. The atoms are in order of number, and no coefficient is zero."""

    def __init__(self, constant: int, atoms: list[Atom], coefficients: list[int]) -> None:
        self.constant = constant
        self.atoms = atoms
        self.coefficients = coefficients

    def plus(self, amount: int) -> Form:
        return Form(self.constant + amount, self.atoms, self.coefficients)

    def times(self, factor: int) -> Form:
        if factor == 0:
            return constant_form(0)
        return Form(self.constant * factor, self.atoms, [each * factor for each in self.coefficients])

    def minus(self, other: Form) -> Form:
        return self.combine(1, other, -1)

    def combine(self, own_factor: int, other: Form, other_factor: int) -> Form:
        """`own_factor * self + other_factor * other`."""
        atoms: list[Atom] = []
        coefficients: list[int] = []
        mine = 0
        theirs = 0
        while mine < len(self.atoms) or theirs < len(other.atoms):
            if theirs == len(other.atoms) or (
                mine < len(self.atoms) and self.atoms[mine].number <= other.atoms[theirs].number
            ):
                atom = self.atoms[mine]
                coefficient = self.coefficients[mine] * own_factor
                mine += 1
            else:
                atom = other.atoms[theirs]
                coefficient = 0
            if theirs < len(other.atoms) and other.atoms[theirs] is atom:
                coefficient += other.coefficients[theirs] * other_factor
                theirs += 1
            if coefficient:
                atoms.append(atom)
                coefficients.append(coefficient)
        return Form(
            _added(_added(0, own_factor, self.constant), other_factor, other.constant), atoms, coefficients
        )

    def coefficient(self, atom: Atom) -> int:
        for index in range(len(self.atoms)):
            if self.atoms[index] is atom:
                return self.coefficients[index]
        return 0

    def same_terms(self, other: Form) -> bool:
        if len(self.atoms) != len(other.atoms):
            return False
        for index in range(len(self.atoms)):
            if (
                self.atoms[index] is not other.atoms[index]
                or self.coefficients[index] != other.coefficients[index]
            ):
                return False
        return True

    def low(self) -> int:
        """The least value that the atoms' intervals allow."""
        total = self.constant
        for index in range(len(self.atoms)):
            coefficient = self.coefficients[index]
            atom = self.atoms[index]
            total = _added(total, coefficient, atom.low if coefficient > 0 else atom.high)
        return total

    def high(self) -> int:
        total = self.constant
        for index in range(len(self.atoms)):
            coefficient = self.coefficients[index]
            atom = self.atoms[index]
            total = _added(total, coefficient, atom.high if coefficient > 0 else atom.low)
        return total

    def promise(self) -> int:
        """The most that a search could show of its least value. An atom that no fact bounds stays at its worst."""
        total = self.constant
        for index in range(len(self.atoms)):
            atom = self.atoms[index]
            coefficient = self.coefficients[index]
            if atom.cases:
                return self.high()
            if coefficient > 0:
                total = _added(total, coefficient, atom.high if atom.below else atom.low)
            else:
                total = _added(total, coefficient, atom.low if atom.above else atom.high)
        return total

    def stride(self) -> int:
        """A number that divides all but the constant; 0 if there is nothing else."""
        result = 0
        for index in range(len(self.atoms)):
            step = abs(self.coefficients[index] * self.atoms[index].multiple)
            if step == 1:
                return 1
            result = gcd(result, step)
        return result


def _added(total: int, coefficient: int, bound: int) -> int:
    """Most bounds are too large for a machine word, so each operation that is spared saves an allocation."""
    if bound == 0:
        return total
    if coefficient == 1:
        return bound if total == 0 else total + bound
    return total - bound if coefficient == -1 else total + coefficient * bound


def constant_form(number: int) -> Form:
    return Form(number, [], [])


def atom_form(atom: Atom) -> Form:
    return Form(0, [atom], [1])


def state(fact: Form) -> None:
    """Record that a form is not negative."""
    if not fact.atoms or fact.low() >= 0:
        return
    stride = fact.stride()
    if stride > 1:
        fact = fact.plus(-(fact.constant % stride))
    slack = fact.high()
    for index in range(len(fact.atoms)):
        atom = fact.atoms[index]
        coefficient = fact.coefficients[index]
        if coefficient > 0:
            atom.narrow(atom.high - slack // coefficient, atom.high)
        else:
            atom.narrow(atom.low, atom.low + slack // -coefficient)
        if len(fact.atoms) > 1:
            _remember(atom.below if coefficient > 0 else atom.above, fact)


def _remember(facts: list[Form], fact: Form) -> None:
    for index in range(len(facts)):
        if facts[index].same_terms(fact):
            if fact.constant < facts[index].constant:
                facts[index] = fact
            return
    facts.append(fact)


def state_equal(left: Form, right: Form) -> None:
    difference = left.minus(right)
    state(difference)
    state(difference.times(-1))


@final
class _Goal:
    """The form under study, times `scale`, is at least this `form`."""

    def __init__(self, form: Form, scale: int, depth: int, last_fact: Form | None) -> None:
        self.form = form
        self.scale = scale
        self.depth = depth
        self.last_fact = last_fact
        self.bound: int = form.low() if scale == 1 else -(-form.low() // scale)


def at_least(form: Form, number: int) -> bool:
    if form.low() >= number:
        return True
    return form.promise() >= number and least(form, number, True) >= number


def at_most(form: Form, number: int) -> bool:
    return form.high() <= number or at_least(form.times(-1), -number)


def greatest(form: Form, enough: int) -> int:
    return -least(form.times(-1), -enough)


def least(form: Form, enough: int, or_nothing: bool = False, splits: int = _NESTED_CASES) -> int:
    """A number that the form is never below. The search stops at `enough`; `or_nothing`, it seeks no less."""
    stride = form.stride()
    if stride == 0:
        return form.constant
    # The form moves in strides, so any bound above the stop before `enough` will do.
    if stride > 1:
        enough -= (enough - 1 - form.constant) % stride
    first = _Goal(form, 1, 0, None)
    best = first.bound
    pending = [first]
    seen = [first]
    steps = _STEPS if splits == _NESTED_CASES else _STEPS // 3
    may_split = splits > 0
    while pending and best < enough and steps > 0:
        steps -= 1
        goal = _take_simplest(pending)
        for rest, scale, fact in _eliminations(goal):
            hopeless = enough - 1 if or_nothing else best
            if not _is_covered(rest, scale, seen) and rest.promise() > (
                hopeless if scale == 1 else hopeless * scale
            ):
                child = _Goal(rest, scale, goal.depth + 1, fact)
                best = max(best, child.bound)
                seen.append(child)
                if _LONGEST_CHAIN.has_room(child.depth):
                    pending.append(child)
        if may_split and best < enough:
            index = _case_position(goal.form)
            if index >= 0:
                may_split = steps > _STEPS - 4
                best = max(best, _least_over_cases(goal, index, enough, or_nothing, splits - 1))
    return best if stride == 1 else best + (form.constant - best) % stride


def _take_simplest(pending: list[_Goal]) -> _Goal:
    chosen = 0
    for index in range(1, len(pending)):
        size = len(pending[index].form.atoms) - len(pending[chosen].form.atoms)
        if size < 0 or (size == 0 and pending[index].bound > pending[chosen].bound):
            chosen = index
    return pending.pop(chosen)


def _eliminations(goal: _Goal) -> list[tuple[Form, int, Form]]:
    """What is left, its scale, and the fact that was subtracted."""
    children: list[tuple[Form, int, Form]] = []
    form = goal.form
    for index in range(len(form.atoms)):
        atom = form.atoms[index]
        wanted = abs(form.coefficients[index])
        for fact in atom.below if form.coefficients[index] > 0 else atom.above:
            if fact is not goal.last_fact:
                offered = abs(fact.coefficient(atom))
                common = wanted if wanted == offered else gcd(wanted, offered)
                rest = form.combine(offered // common, fact, -(wanted // common))
                if _MOST_TERMS.allows(len(rest.atoms)):
                    children.append((rest, goal.scale * (offered // common), fact))
    return children


def _is_covered(form: Form, scale: int, seen: list[_Goal]) -> bool:
    for other in seen:
        if other.scale == scale and other.form.same_terms(form) and other.form.constant >= form.constant:
            return True
    return False


def _case_position(form: Form) -> int:
    """Where a maximum is subtracted or a minimum is added, which no single fact can bound; or -1."""
    for index in range(len(form.atoms) - 1, -1, -1):
        atom = form.atoms[index]
        if atom.cases and atom.is_maximum == (form.coefficients[index] < 0):
            return index
    return -1


def _least_over_cases(goal: _Goal, index: int, enough: int, or_nothing: bool, splits: int) -> int:
    atom = goal.form.atoms[index]
    bounds: list[int] = []
    for case in atom.cases:
        form = goal.form.combine(1, case.minus(atom_form(atom)), goal.form.coefficients[index])
        bound = -(-least(form, (enough - 1) * goal.scale + 1, or_nothing, splits) // goal.scale)
        if bound <= goal.bound or (or_nothing and bound < enough):
            return goal.bound
        bounds.append(bound)
    return min(bounds)
