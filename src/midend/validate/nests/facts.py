"""What follows from conditions on whole numbers.

The solver is slow among wraps, and products of them are no polynomials. So each condition is first rid of the wraps
that do nothing, given those before it.
"""

from __future__ import annotations

from functools import cache
from typing import Final

from midend.validate import terms as t
from midend.validate.nests import whole
from midend.validate.nests.arithmetic import is_address
from midend.validate.nests.lemmas import product_lemmas
from midend.validate.nests.solving import Solver
from midend.validate.nests.whole import ZERO, Range
from midend.validate.terms import FALSE, TRUE, Term

# Seconds for a question that only simplifies a term, and for one that the proof needs.
_BRIEF: Final = 0.5
_PATIENT: Final = 3.0


class _Scope:
    """Some conditions, and what terms come to where they hold."""

    def __init__(self, solver: Solver, outer: _Scope | None) -> None:
        self._solver = solver
        self._outer = outer
        self._facts: list[Term] = [] if outer is None else list(outer._facts)
        self._plain: dict[Term, Term] = {}
        self._answers: dict[Term, bool] = {}
        self._inner: dict[Term, _Scope] = {}

    def within(self, condition: Term) -> _Scope:
        if condition not in self._inner:
            inner = self._inner[condition] = _Scope(self._solver, self)
            known = self.plain(condition)
            if _is_limit(known):
                # A test such as `x + c <u 2 * c` itself shows that its sum does not wrap.
                trial = _Scope(self._solver, self)
                trial._facts.append(known)
                idle = [
                    each for each in t.walk((known,)) if _is_wrap(each) and not _is_wrap(trial.plain(each))
                ]
                ranges = [whole.fits(trial.plain(each), each.data) for each in idle]
                known = t.all_of(trial.plain(known), *ranges)
            inner._facts.append(known)
        return self._inner[condition]

    def proves(self, goal: Term, seconds: float) -> bool:
        if goal not in self._answers:
            # A test for overlap has products even where the accesses differ by none.
            is_linear = whole.is_linear(goal) and not any(map(is_address, t.walk((goal,))))
            facts = [each for fact in self._facts for each in t.conjuncts(fact)]
            question = t.all_of(*filter(whole.is_linear, facts) if is_linear else facts, t.negate(goal))
            if not is_linear:
                question = t.all_of(question, *product_lemmas(question))
            self._answers[goal] = question is FALSE or self._solver.is_impossible(question, seconds)
        return self._answers[goal]

    def recalled(self, term: Term) -> Term | None:
        """What a wrap or a choice has come to here, or under fewer conditions."""
        scope: _Scope | None = self
        while scope is not None:
            known = scope._plain.get(term)
            if known is not None and known is not term:
                return known
            scope = scope._outer
        return None

    def plain(self, root: Term) -> Term:
        done = self._plain
        for term in t.walk((root,), done.__contains__):
            arguments = tuple([done[each] for each in term.arguments])
            new = term if arguments == term.arguments else whole.rebuilt(term, arguments)
            if new not in done and (_is_wrap(new) or (new.operator == "choose" and new.width)):
                done[new] = self.recalled(new) or self._settled(new)
            done[term] = done.get(new, new)
        return done[root]

    def _settled(self, term: Term) -> Term:
        if _is_wrap(term):
            if any(is_address(atom) for atom, _ in t.summands(term.arguments[0])[1]):
                return term
            return (
                term.arguments[0] if self.proves(whole.fits(term.arguments[0], term.data), _BRIEF) else term
            )
        condition, then, otherwise = term.arguments
        # Most choices are between ways round the remainders, and stay open.
        if then is ZERO and condition is t.is_negative(otherwise):
            return otherwise if self.proves(t.negate(condition), _BRIEF) else term
        is_freeze = isinstance(otherwise.data, whole.Unknown)
        return then if is_freeze and self.proves(condition, _BRIEF) else term


def _is_wrap(term: Term) -> bool:
    return isinstance(term.data, Range)


def _is_limit(condition: Term) -> bool:
    """Whether it compares one wrap with a constant."""
    test = condition.arguments[0] if condition.operator == "not" else condition
    atoms = [atom for atom, _ in t.summands(test.arguments[0])[1]] if test.operator == "less" else []
    return len(atoms) == 1 and _is_wrap(atoms[0])


@cache
def _difficulty(condition: Term) -> tuple[bool, int, int, int]:
    """The limits on sizes come before the sums that they keep from wrapping."""
    wrapped = [each.arguments[0] for each in whole.wraps_in(condition)]
    scales = [abs(scale) for each in wrapped for factors, scale in whole.monomials(each).items() if factors]
    return (
        not whole.is_linear(condition),
        len(whole.trips_in(condition)),
        max(scales, default=0),
        condition.number,
    )


class Facts:
    def __init__(self, end: float) -> None:
        self._always = _Scope(Solver(end), None)
        self._scopes: dict[Term, _Scope] = {}

    def assume(self, fact: Term) -> None:
        self._always = self._scope(fact)
        self._scopes = {}

    def _scope(self, given: Term) -> _Scope:
        if given not in self._scopes:
            scope = self._always
            for each in sorted(t.conjuncts(given), key=_difficulty):
                scope = scope.within(each)
            self._scopes[given] = scope
        return self._scopes[given]

    def proves(self, given: Term, goal: Term) -> bool:
        known = set(t.conjuncts(given))
        goal = t.all_of(*[each for each in t.conjuncts(goal) if each not in known])
        if t.implies(given, goal) is TRUE:
            return True
        scope = self._scope(given)
        return scope.proves(scope.plain(goal), _PATIENT)

    def excludes(self, condition: Term) -> bool:
        return self.proves(condition, FALSE)

    def plain(self, term: Term, given: Term) -> Term:
        """What a term is where `given` holds."""
        return self._scope(given).plain(term)
