"""How the trips of two loops line up: a guess at the pace, and names for unknowns that make both sides agree."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from midend.ir.instructions import Phi
from midend.support.integers import to_signed
from midend.validate import terms as t
from midend.validate.lanes import Lane
from midend.validate.loop_body import LoopBody
from midend.validate.product import TARGET, State
from midend.validate.prover import Prover
from midend.validate.terms import Term

_FASTEST: Final = 256


def _steps(body: LoopBody, of_pointers: bool) -> list[int]:
    strides = [body.stride(phi) for phi in body.phis if phi.type.is_pointer == of_pointers]
    found = [
        abs(to_signed(each.bits.data, each.bits.width)) for each in strides if each and each.bits.is_constant
    ]
    return [step for step in found if step]


def pace_of(source: LoopBody, target: LoopBody) -> int:
    """How many trips of the source one of the target's stands for."""
    for kinds in ((False, False), (True, True), (None, False)):
        mine, theirs = [1] if kinds[0] is None else _steps(source, kinds[0]), _steps(target, kinds[1])
        if mine and theirs:
            return max(1, min(min(theirs) // min(mine), _FASTEST))
    return 1


def depends_on_data(condition: Term, count: Term) -> bool:
    """Whether it looks at something that is loaded anew in each round."""
    return count in t.walk([leaf for leaf in t.leaves(condition) if leaf.arguments])


def _decided(prover: Prover, state: State, resumed: list[Phi]) -> Iterator[tuple[Term, Term]]:
    """Terms, each with a simpler one that the facts show to be equal."""
    path = state.path
    for fact in path.facts:
        if fact.operator == "equal" and fact.arguments[1].is_constant and t.is_leaf(fact.arguments[0]):
            yield fact.arguments[0], fact.arguments[1]
        elif fact.operator == "not" and t.is_leaf(fact.arguments[0]):
            yield fact.arguments[0], t.FALSE
    # After an early exit the target selects where to resume.
    for start in [state.runs[TARGET].values[phi][0].bits for phi in resumed]:
        for truth in (t.TRUE, t.FALSE) if start.operator == "choose" else ():
            if prover.plainly(path, t.equal(start.arguments[0], truth)):
                yield start.arguments[0], truth
    held = [lane.bits for run in state.runs for lanes in run.values.values() for lane in lanes]
    terms = dict.fromkeys(t.walk(held, t.is_leaf))
    for term in [each for each in terms if each.operator == "sign_extend"]:
        twin = t.extend(term.arguments[0], term.width)
        if twin in terms and prover.by_counting(path, t.negate(t.is_negative(term.arguments[0]))):
            yield term, twin


def pin_unknowns(prover: Prover, state: State, resumed: list[Phi]) -> None:
    """Put in what the facts decide, such as a stride of 1, so that both sides name an address by one term."""
    _pin(state, dict(_decided(prover, state, resumed)))


def pin_count(prover: Prover, state: State, count: Term, guesses: list[Term]) -> None:
    """Name the trips of a loop that has ended by its bound, where they are a factor. No solver sees through that."""
    held = [lane.bits for run in state.runs for lanes in run.values.values() for lane in lanes]
    factors = [
        each for term in t.walk(held, t.is_leaf) if term.operator == "product" for each in term.arguments
    ]
    pinned = {}
    for factor in dict.fromkeys([each for each in factors if each is t.extend(count, each.width)]):
        values = [t.extend(each, factor.width) for each in guesses]
        holds = prover.survivors(state.path, [t.equal(factor, each) for each in values])
        if any(holds):
            pinned[factor] = values[holds.index(True)]
    _pin(state, pinned)


def _pin(state: State, pinned: dict[Term, Term]) -> None:
    if not pinned:
        return
    for fact in list(state.path.facts):
        state.path.assume(t.substitute(fact, pinned))

    def rewritten(lane: Lane) -> Lane:
        if lane.varies is not t.FALSE:
            return lane
        return Lane._make([term and t.substitute(term, pinned) for term in lane])._replace(owner=lane.owner)

    for run in state.runs:
        run.operands = tuple(map(rewritten, run.operands))
        run.values = {key: tuple(map(rewritten, lanes)) for key, lanes in run.values.items()}
