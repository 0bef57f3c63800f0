"""The exact encoding: loops are unrolled, and all obligations form one formula.

The target is wrong if, for some input and some choices of its own, an obligation fails *whatever* the source
chooses. That quantifier is handled by counterexample-guided instantiation: each time the source has an answer to a
candidate, the answer is restated as terms and the next candidate must defeat it too.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

from midend.semantics.type_tags import are_apart
from midend.validate import terms as t
from midend.validate.lanes import Lanes
from midend.validate.memory import PROBE, Area, Memory
from midend.validate.mode import Mode
from midend.validate.objects import NUMBERS_POINT
from midend.validate.product import BOTH, SOURCE, TARGET, Agenda, Obligation, Product, State
from midend.validate.prover import Prover
from midend.validate.run import Stop
from midend.validate.setting import Setting
from midend.validate.solver import Model
from midend.validate.terms import FALSE, Term
from midend.validate.undef import Choice

# Iterations in which nothing was left to chance cost no solver time, so they count for less.
_FREE_LAPS: Final = 64
_MOST_INSTANCES: Final = 24
_MOST_TAGGED_ACCESSES: Final = 64


class _Visit(NamedTuple):
    """A run as it was at a loop header."""

    values: Lanes
    memories: dict[Term, Memory]
    choices: dict[Term, int]


@dataclass
class Witness:
    """A model in which an obligation fails. `choices` are those of the source that are shown with it."""

    obligation: Obligation
    model: Model
    choices: dict[Term, Term]

    def value(self, term: Term) -> int:
        return self.model.value(t.substitute(t.unfold(term, {}), self.choices))


class Undecided(Exception):
    """The search can say neither yes nor no."""


def _is_source_choice(term: Term) -> bool:
    return isinstance(term.data, Choice) and term.data.by_source


def _is_target_choice(term: Term) -> bool:
    return isinstance(term.data, Choice) and not term.data.by_source


class Unrolling(Product):
    def __init__(self, setting: Setting, mode: Mode, prover: Prover, bound: int) -> None:
        super().__init__(setting, mode, prover)
        self._bound = bound
        # The paths that were given up at the bound.
        self.cut_off: list[State] = []
        self._memo: dict[Term, Term] = {}
        agenda = Agenda()
        self.schedule(agenda, self.start())
        for state in self.drain(agenda):
            for successor in self._step(state):
                self.schedule(agenda, successor)

    def rank(self, state: State) -> tuple[int, ...]:
        return (
            state.runs[SOURCE].laps,
            *super().rank(state)[:2],
            state.runs[TARGET].laps,
            *super().rank(state)[2:],
        )

    def _step(self, state: State) -> list[State]:
        if any(run.stop == Stop.BRANCH for run in state.runs):
            return self.fork(state)
        sides = [side for side in BOTH if state.runs[side].stop == Stop.HEADER]
        if not sides:
            return self.synchronize(state)
        for side in sides:
            # An outer loop may change what an inner one reads, so its earlier visits no longer count.
            for cycle in self.machines[side].flow.cycles.values():
                if state.runs[side].position.block not in cycle.blocks:
                    state.notes.pop((side, cycle.header), None)
        if len(sides) == 1 and self.machines[sides[0]].flow.is_reducible:
            self._look_for_spinning(state, sides[0])
        for side in sides:
            run = state.runs[side]
            if run.laps > state.counts.get((side, "laps"), 0):
                is_free = state.counts.get((side, "forks")) == state.path.forks
                state.counts[side, "cost"] = state.counts.get((side, "cost"), 0) + (
                    1 if is_free else _FREE_LAPS
                )
            state.counts[side, "laps"], state.counts[side, "forks"] = run.laps, state.path.forks
            if state.counts.get((side, "cost"), 0) > self._bound * _FREE_LAPS:
                self.cut_off.append(state)
                return []
            run.stop = Stop.NONE
        return [state]

    def _look_for_spinning(self, state: State, side: int) -> None:
        """One side waits at an event. It is a fault if the other is back at a header with nothing changed."""
        machine, run = self.machines[side], state.runs[side]
        header = run.position.block
        visit = _Visit(
            tuple([lane for phi in machine.flow.phis[header] for lane in run.values[phi]]),
            run.memories.copy(),
            run.choices,
        )
        earlier = state.notes.get((side, header))
        state.notes[side, header] = visit
        if not isinstance(earlier, _Visit) or earlier.memories != visit.memories:
            return
        pairs = zip(earlier.values, visit.values)
        repeats = t.all_of(
            *[t.equal(a, b) for old, new in pairs for a, b in zip(old[:3], new[:3]) if a and b]
        )
        if side == TARGET:
            self.oblige(state, t.negate(repeats), "the target spins for ever where the source does not")
        elif not machine.flow.cycles[header].must_end(True):
            self.oblige(state, t.negate(repeats), "the source spins for ever where the target does not")
        elif earlier.choices == visit.choices and not repeats.varies:
            # With no choice to make, it would go on just so.
            state.path.assume(t.negate(repeats))

    # Solving.

    def _reached(self, state: State, *more: Term) -> Term:
        return t.unfold(t.all_of(*state.path.facts, *more), self._memo)

    def _failing(self, obligation: Obligation) -> Term:
        return self._reached(obligation.state, t.negate(obligation.goal))

    def _solve(self, assertions: list[Term], share: float = 1.0) -> Model | None:
        complete = assertions + self.setting.objects.axioms(assertions)
        answer = self.prover.solver.solve(complete, self.prover.time_left() * share)
        if answer.model is None and not answer.impossible:
            raise Undecided("the time limit")
        return answer.model

    def is_exhaustive(self) -> bool:
        """Whether no path goes past the bound."""
        try:
            return self._solve([t.any_of(*map(self._reached, self.cut_off))], 0.2) is None
        except Undecided:
            return False

    def search(self) -> Witness | None:
        """A way for the target to go wrong within the bound; None if there is none."""
        failing = {index: self._failing(each) for index, each in enumerate(self.obligations)}
        witness = self._defeat(failing, [])
        if witness is None:
            return None
        decisive = {index: term for index, term in failing.items() if self.obligations[index].is_decisive}
        plausible = self._plausibility(list(decisive.values()))
        if witness.obligation.is_decisive and all(map(witness.value, plausible)):
            better: Witness | None = witness
        else:
            better = self._defeat(decisive, plausible)
        if better is None:
            raise Undecided(f"could not rule out that {witness.obligation.failure}")
        return self._smaller(decisive, plausible) or better

    def stands_whatever(self, witness: Witness, is_open: Callable[[Term], bool]) -> bool:
        """Whether the target fails on these inputs for all values of some terms that the source may choose."""
        formula = self._failing(witness.obligation)
        subterms = list(t.walk((formula,)))
        dependent = _dependents(
            subterms, [each for each in subterms if is_open(each) or _is_source_choice(each)]
        )
        values = {
            each: t.constant(witness.value(each), each.width) for each in subterms if each not in dependent
        }
        try:
            return self._solve([t.negate(t.substitute(formula, values))], 0.3) is None
        except Undecided:
            return False

    def _smaller(self, failing: dict[int, Term], plausible: list[Term]) -> Witness | None:
        """Prefer inputs that are defined and near zero."""
        inputs = [
            term
            for term in t.walk(failing.values())
            if term.operator == "variable" and type(term.data) is tuple
        ]
        flags = [t.negate(term) for term in inputs if not term.width and term.data[-1] in ("poison", "undef")]
        small = []
        source = self.machines[SOURCE]
        for argument, lanes in zip(source.function.arguments, source.inputs):
            for lane in lanes:
                bits = t.substitute(lane.bits, dict.fromkeys([t.negate(flag) for flag in flags], FALSE))
                if lane.owner is not None and not bits.varies:
                    bits = t.subtract(bits, self.setting.objects.base(lane.owner))
                if bits.width > 5 and not (bits.varies or argument.type.scalar.is_float):
                    small.append(t.less(t.add_constant(bits, 16), t.constant(32, bits.width)))
        for wishes in (flags + small, flags, small):
            try:
                witness = self._defeat(failing, plausible + wishes, 0.1) if wishes else None
            except Undecided:
                return None
            if witness is not None:
                return witness
        return None

    def _plausibility(self, formulas: list[Term]) -> list[Term]:
        """What a real program would respect: objects do not overlap, and nor do accesses of different types."""
        wishes = self.setting.objects.plausibility(formulas) + self.steady_loads
        source = self.machines[SOURCE]
        # Nor are pointers loaded as numbers, or constants reached by another name.
        wishes.append(t.negate(NUMBERS_POINT))
        wishes += [each for machine in self.machines for each in machine.storage.presumptions]
        wishes += [t.is_zero(owner) for owner in source.number_owners if not owner.is_constant]
        unnamed = {
            area.owner: None
            for area in source.accesses
            if area.owner and area.owner.operator == "zero_extend"
        }
        wishes += [t.negate(t.equal(owner, each)) for owner in unnamed for each in source.storage.read_only]
        tagged = [area for area in self.machines[SOURCE].accesses if area.tag]
        for index, first in enumerate(tagged):
            for second in tagged[:index]:
                if are_apart(first.tag, second.tag):
                    if index > _MOST_TAGGED_ACCESSES:
                        self.setting.approximate("!tbaa")
                        return wishes
                    wishes.append(t.unfold(t.negate(_overlap(first, second)), self._memo))
        return wishes

    def _defeat(self, failing: dict[int, Term], wishes: list[Term], share: float = 1.0) -> Witness | None:
        formula = t.any_of(*failing.values())
        subterms = list(t.walk((formula,)))
        choices = [term for term in subterms if _is_source_choice(term)]
        instances = [_mirror(choices, [term for term in subterms if _is_target_choice(term)])]
        # An instance may lose sight of an object that other choices lead to, so the model must place those too.
        given = wishes + (self.setting.objects.axioms([formula]) if choices else [])
        while len(instances) <= _MOST_INSTANCES:
            model = self._solve([t.substitute(formula, each.copy()) for each in instances] + given, share)
            if model is None:
                self._check_independence(instances)
                return None
            answer = self._answer(formula, subterms, choices, model, share) if choices else None
            if answer is None:
                shown = instances[0].copy()
                index = next(
                    index for index, term in failing.items() if model.value(t.substitute(term, shown))
                )
                return Witness(self.obligations[index], model, shown)
            instances.append(answer)
            if len(instances) == 4 and self._is_refuted_outright(formula, choices, wishes):
                return None
        raise Undecided("the choices of undef")

    def _is_refuted_outright(self, formula: Term, choices: list[Term], wishes: list[Term]) -> bool:
        """Let the solver's own treatment of quantifiers try; it can invert arithmetic."""
        if self._secrets() and any(choice.data.fixed for choice in choices):
            return False
        return self.prover.solver.solve([formula, *wishes], self.prover.time_left() / 4, choices).impossible

    def _secrets(self) -> set[Term]:
        """What is chosen only when the world looks at a value, and so after the source has fixed its choices."""
        return {
            term
            for term in t.walk([t.unfold(each, self._memo) for each in self.observed])
            if (term.operator == "undef" and _is_target_choice(term))
            or (term.operator == "variable" and isinstance(term.data, tuple) and term.data[0] == PROBE)
        }

    def _check_independence(self, instances: list[dict[Term, Term]]) -> None:
        fixed = [choice for choice in instances[0] if choice.data.fixed]
        secrets = self._secrets() if fixed else set()
        for choice in fixed if secrets else ():
            answers = {instance[choice] for instance in instances}
            if len(answers) > 1 or not secrets.isdisjoint(t.walk(answers)):
                raise _Foresight

    def _answer(
        self, formula: Term, subterms: list[Term], choices: list[Term], model: Model, share: float
    ) -> dict[Term, Term] | None:
        """Choices with which the source matches the target in this model, as terms; None if there are none."""
        dependent = _dependents(subterms, choices)
        frontier = [
            each for term in subterms if term in dependent for each in term.arguments if each not in dependent
        ]
        values = {term: t.constant(model.value(term), term.width) for term in frontier}
        # A function that the source applies to its choices keeps the values that the model has given it.
        applied = [term for term in subterms if term.operator == "apply"]
        open_symbols = {term.data for term in applied if term in dependent}
        pinned = [
            t.equal(
                t.rebuild(term, [t.constant(model.value(each), each.width) for each in term.arguments]),
                t.constant(model.value(term), term.width),
            )
            for term in applied
            if term.data in open_symbols and term not in dependent
        ]
        question = [t.negate(t.substitute(formula, values)), *pinned]
        theirs = [term for term in subterms if _is_target_choice(term)]
        copies = []
        for choice in choices:
            options = [
                each
                for each in theirs
                if each.width == choice.width and each.data.origin == choice.data.origin
            ]
            copies += (
                [t.any_of(*[t.equal(choice, t.constant(model.value(each), each.width)) for each in options])]
                if options
                else []
            )
        reply = (self._solve(question + copies, share) if copies else None) or self._solve(question, share)
        if reply is None:
            return None
        pool = (
            theirs
            + [term for term in reversed(subterms) if term not in dependent and not term.is_constant][:400]
        )
        return {choice: _restate(choice, reply.value(choice), pool, model) for choice in choices}


class _Foresight(Undecided):
    def __str__(self) -> str:
        return "whether a frozen value may stand for undef"


def _dependents(subterms: list[Term], roots: Iterable[Term]) -> set[Term]:
    """The roots, and the subterms that mention them. Arguments come before their users."""
    found = set(roots)
    for term in subterms:
        if not found.isdisjoint(term.arguments):
            found.add(term)
    return found


def _overlap(first: Area, second: Area) -> Term:
    return t.any_of(
        *[a.contains(b.owner or FALSE, b.address or FALSE) for a, b in ((first, second), (second, first))]
    )


def _mirror(choices: Sequence[Term], theirs: Sequence[Term]) -> dict[Term, Term]:
    """The first guess: the source's nth choice of each kind is the target's nth."""

    def kind(term: Term) -> tuple[object, ...]:
        return term.data.origin, term.width, term.operator, term.data.fixed

    queues: dict[tuple[object, ...], list[Term]] = {}
    for term in sorted(theirs, key=lambda term: -term.data.serial):
        queues.setdefault(kind(term), []).append(term)
    mirrored = {}
    for choice in sorted(choices, key=lambda term: term.data.serial):
        queue = queues.get(kind(choice), [t.constant(0, choice.width)])
        mirrored[choice] = queue.pop() if len(queue) > 1 else queue[0]
    return mirrored


def _restate(choice: Term, value: int, pool: list[Term], model: Model) -> Term:
    """A term that has this value in the model, and may serve in other models too."""
    same_origin = [
        each for each in pool if _is_target_choice(each) and each.data.origin == choice.data.origin
    ]
    for term in same_origin + (pool if value else []):
        if term.width == choice.width and model.value(term) == value:
            return term
    return t.constant(value, choice.width)
