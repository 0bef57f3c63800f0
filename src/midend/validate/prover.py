"""Asks whether facts imply a goal, by the smallest question that may do.

First loads, bounds and float operations stay uninterpreted and only the facts near the goal are given. Then the
definitions are unfolded, and at last every fact is given. Each step leaves out only premises, so "yes" is sound.
"""

import time
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from typing import Final

from midend.validate import terms as t
from midend.validate.knowledge import Path
from midend.validate.memory import is_loaded
from midend.validate.objects import Objects, lies_between
from midend.validate.products import abstracted, lemmas
from midend.validate.solver import Answer, Solver
from midend.validate.terms import FALSE, TRUE, Term
from midend.validate.totals import Totals

# For questions whose answer only guides the search.
_GLANCE: Final = 0.4
_COUNTING: Final = 3.0


class OutOfTime(Exception):
    """The time for one attempt is up."""


@cache
def _subjects(root: Term, depth: int) -> frozenset[Hashable]:
    """What a term speaks of, looking `depth` levels into the arguments of functions."""
    subjects: set[Hashable] = set(t.leaves(root))
    for leaf in t.leaves(root):
        if leaf.arguments:
            subjects.add((leaf.data, leaf.arguments[0]))
            if depth:
                subjects.update(*[_subjects(argument, depth - 1) for argument in leaf.arguments])
    return frozenset(subjects)


def _near(goal: Term, facts: Iterable[Term], depth: int, most: int) -> list[Term]:
    wanted = set(_subjects(goal, depth + 1))
    chosen: list[Term] = []
    rest = list(facts)[::-1]
    for _ in range(3):
        found = [fact for fact in rest if not wanted.isdisjoint(_subjects(fact, depth))]
        found.sort(key=lambda fact: len(_subjects(fact, depth) - wanted))
        del found[most - len(chosen) :]
        chosen += found
        wanted.update(*[_subjects(fact, 1) for fact in found])
        taken = set(found)
        rest = [fact for fact in rest if fact not in taken]
    return chosen


def _opaque(roots: Sequence[Term]) -> dict[Term, Term]:
    """A variable for each function that is applied only once: nothing can follow from its arguments."""
    reached = {leaf for root in roots for leaf in t.leaves(root) if leaf.arguments}
    while True:
        counts = Counter((leaf.data, leaf.width) for leaf in reached)
        entered = [leaf for leaf in reached if counts[leaf.data, leaf.width] > 1]
        more = {
            inner
            for leaf in entered
            for each in leaf.arguments
            for inner in t.leaves(each)
            if inner.arguments
        }
        if more <= reached:
            lone = sorted(reached.difference(entered), key=lambda leaf: leaf.number)
            return {leaf: t.variable(leaf, leaf.width) for leaf in lone}
        reached |= more


@cache
def _is_arithmetic(term: Term) -> bool:
    return all(map(_may_count, t.leaves(term)))


def _may_count(leaf: Term) -> bool:
    """A length or an address may come from memory."""
    return is_loaded(leaf) and leaf.width >= 32 if leaf.arguments else "probed" not in str(leaf.data)[:8]


@cache
def _skeleton(fact: Term) -> Term:
    """With a free variable for each of its parts that is about anything else."""
    if _is_arithmetic(fact):
        return fact
    if fact.operator in ("not", "all", "choose"):
        return t.rebuild(fact, list(map(_skeleton, fact.arguments)))
    return t.variable(fact, fact.width)


def _counting_facts(path: Path) -> list[Term]:
    return [each for each in map(_skeleton, path.facts) if _has_numbers(each)]


@cache
def _has_numbers(skeleton: Term) -> bool:
    return any(leaf.width != t.BOOLEAN for leaf in t.leaves(skeleton))


class Prover:
    def __init__(self, objects: Objects, solver: Solver, deadline: float) -> None:
        self._objects = objects
        self.solver = solver
        self._deadline = deadline
        self._answers: dict[frozenset[Term], Answer] = {}
        self._unfolded: dict[Term, Term] = {}
        # Set where a trip of the target stands for several, so that totals are regrouped and counters abound.
        self.totals: Totals | None = None
        # For goals about counters that have been shown: the facts that were enough.
        self._grounds: dict[Term, list[Term]] = {}

    def time_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise OutOfTime
        return left

    def _solve(self, assertions: list[Term], seconds: float, is_linear: bool = False) -> Answer:
        key = frozenset(assertions)
        answer = self._answers.get(key)
        if answer is None:
            solve = self.solver.solve_linear if is_linear else self.solver.solve
            answer = solve(assertions, min(seconds, self.time_left()))
            if answer.impossible or answer.model:
                self._answers[key] = answer
        return answer

    def _glance(self, path: Path, goals: Sequence[Term], seconds: float) -> tuple[Answer, list[Term]]:
        goal = t.all_of(*goals)
        # Goals that contradict one another must still be judged by a model of the facts about them.
        subject = t.make("all", t.BOOLEAN, tuple(goals)) if goal is FALSE else goal
        assertions = [t.negate(goal), *_near(subject, path.facts, 0, 60)]
        replacements = _opaque([*assertions, *goals])
        assertions, forms = (
            [abstracted(t.substitute(each, replacements)) for each in group] for group in (assertions, goals)
        )
        is_linear = self.totals is not None and _is_arithmetic(goal)
        return self._solve(assertions + lemmas(assertions), seconds, is_linear), forms

    def always(self, goal: Term) -> bool:
        """Whether it holds at a glance whatever the facts."""
        return self._solve([t.substitute(t.negate(goal), _opaque([goal]))], _GLANCE).impossible

    def _simplified(self, path: Path, goal: Term) -> Term:
        goal = path.simplify(goal)
        return self.totals.settled(goal) if self.totals else goal

    def plainly(self, path: Path, goal: Term) -> bool:
        """Whether the goal follows at a glance."""
        goal = self._simplified(path, goal)
        if goal.is_constant:
            return goal is TRUE
        return self._glance(path, (goal,), _GLANCE)[0].impossible

    def survivors(self, path: Path, candidates: Sequence[Term]) -> list[bool]:
        """Which candidates follow at a glance. One model rules out many."""
        goals = [path.simplify(candidate) for candidate in candidates]
        doubtful = list(dict.fromkeys(goal for goal in goals if not goal.is_constant))
        while doubtful:
            answer, forms = self._glance(path, doubtful, _GLANCE)
            if answer.impossible:
                break
            model = answer.model
            kept = [goal for goal, form in zip(doubtful, forms) if model is None or model.value(form)]
            if len(kept) == len(doubtful):
                doubtful = [goal for goal in doubtful if self.plainly(path, goal)]
                break
            doubtful = kept
        return [goal is TRUE or goal in doubtful for goal in goals]

    def unfolded(self, assertions: Iterable[Term]) -> list[Term]:
        """The assertions with their definitions, and the axioms that they need."""
        complete = [t.unfold(assertion, self._unfolded) for assertion in assertions]
        return complete + self._objects.axioms(complete)

    def by_counting(self, path: Path, goal: Term) -> bool:
        """Whether it follows from the facts about counters and sizes alone, which are few.

        Those that speak of nothing but the goal's own unknowns go first, as their answer serves again and again.
        """
        goal = path.simplify(goal)
        if goal is TRUE or (goal in self._grounds and all(map(path.facts.__contains__, self._grounds[goal]))):
            return True
        subjects = t.leaves(goal)
        facts = [fact for fact in path.facts if subjects.issuperset(t.leaves(fact))]
        if subjects and self._solve([t.negate(goal), *facts], _GLANCE, True).impossible:
            self._grounds[goal] = facts
            return True
        if (
            _is_arithmetic(goal)
            and self._solve([t.negate(goal), *_counting_facts(path)], _COUNTING, True).impossible
        ):
            self._grounds[goal] = list(path.facts)
            return True
        return False

    def counting_survivors(self, path: Path, candidates: Sequence[Term]) -> list[bool]:
        """As `survivors`, for candidates that are mostly about counters."""
        goals = [path.simplify(each) for each in candidates]
        doubtful = list(
            dict.fromkeys([goal for goal in goals if not goal.is_constant and _is_arithmetic(goal)])
        )
        while doubtful:
            answer = self._solve([t.negate(t.all_of(*doubtful)), *_counting_facts(path)], _COUNTING, True)
            if answer.impossible:
                break
            model = answer.model
            kept = [goal for goal in doubtful if model is None or model.value(goal)]
            if len(kept) == len(doubtful):
                doubtful = [goal for goal in doubtful if self.by_counting(path, goal)]
                break
            doubtful = kept
        others = [goal for goal in goals if not _is_arithmetic(goal)]
        doubtful += [goal for goal, holds in zip(others, self.survivors(path, others)) if holds]
        return [goal is TRUE or goal in doubtful for goal in goals]

    def proves(self, path: Path, goal: Term, seconds: float = 1e9) -> bool:
        goal = self._simplified(path, goal)
        if goal is TRUE:
            return True
        if goal is FALSE:
            # The path itself must be impossible, most likely by its last turns.
            goal = t.negate(t.all_of(*path.decisions[-3:]))
        parts = t.conjuncts(goal)
        if len(parts) > 1 and self._glance(path, (goal,), _GLANCE)[0].impossible:
            return True
        return all(self._proves_part(path, part, seconds) for part in parts)

    def _proves_part(self, path: Path, goal: Term, seconds: float) -> bool:
        if lies_between(goal, path.facts):
            return True
        if self._glance(path, (goal,), min(seconds, self.time_left() / 3))[0].impossible:
            return True
        for facts in (_near(goal, path.facts, 1, 24), _near(goal, path.facts, 2, 100), list(path.facts)):
            last = len(facts) == len(path.facts)
            allowed = min(seconds, self.time_left() / (1 if last else 2))
            if self._solve(
                self.unfolded([t.negate(goal), *facts]), allowed, self.totals is not None
            ).impossible:
                return True
            if last:
                break
        return False
