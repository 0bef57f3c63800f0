"""What is known on a path that both functions take together."""

from dataclasses import dataclass, field, replace

from midend.validate import terms as t
from midend.validate.terms import FALSE, TRUE, Term


@dataclass
class Path:
    # These change at each event that may free memory, and that may write what we cannot see.
    epoch: Term
    era: Term
    # This changes at each that may synchronize with another thread.
    stretch: Term
    # The branches taken, and that the source has had no undefined behaviour.
    facts: dict[Term, None] = field(default_factory=dict)
    decisions: tuple[Term, ...] = ()
    # What the target needs to have been defined so far. The source may show it any time before its next event.
    debts: dict[Term, None] = field(default_factory=dict)
    forks: int = 0
    is_impossible: bool = False

    def copy(self) -> "Path":
        return replace(self, facts=self.facts.copy(), debts=self.debts.copy())

    def assume(self, fact: Term) -> None:
        for part in t.conjuncts(fact):
            for simpler in t.conjuncts(self.simplify(part)):
                self.facts[simpler] = None
                self.is_impossible |= simpler is FALSE
            self.facts[part] = None

    def decide(self, condition: Term) -> None:
        self.assume(condition)
        self.decisions += (condition,)
        self.forks += 1

    def owe(self, condition: Term) -> None:
        for part in t.conjuncts(condition):
            if part not in self.facts:
                self.debts[part] = None

    def drop_paid_debts(self) -> None:
        self.debts = {debt: None for debt in self.debts if self.simplify(debt) is not TRUE}

    def simplify(self, term: Term, depth: int = 6) -> Term:
        """Put the known facts into the Boolean structure at the top of a term."""
        if term in self.facts:
            return TRUE
        if term.operator == "not":
            return t.negate(self.simplify(term.arguments[0], depth))
        if t.negate(term) in self.facts:
            return FALSE
        if depth and term.operator in ("all", "choose"):
            return t.rebuild(term, [self.simplify(argument, depth - 1) for argument in term.arguments])
        return term


def merge_paths(first: Path, second: Path) -> tuple[Term, Path]:
    """Join two paths that exclude each other. Gives the condition that tells the first, and the joined path."""
    shared = 0
    for mine, theirs in zip(first.decisions, second.decisions):
        if mine is not theirs:
            break
        shared += 1
    own, other = first.decisions[shared:], second.decisions[shared:]
    guard = own[0] if own and other and own[0] is t.negate(other[0]) else t.all_of(*own)
    either = t.any_of(t.all_of(*own), t.all_of(*other))

    def join(mine: dict[Term, None], theirs: dict[Term, None]) -> dict[Term, None]:
        joined = {fact: None for fact in mine if fact in theirs}
        for premise, one, another in ((guard, mine, theirs), (t.negate(guard), theirs, mine)):
            joined.update({t.implies(premise, fact): None for fact in one if fact not in another})
        joined.pop(TRUE, None)
        return joined

    path = Path(
        t.choose(guard, first.epoch, second.epoch),
        t.choose(guard, first.era, second.era),
        t.choose(guard, first.stretch, second.stretch),
        join(first.facts, second.facts),
        first.decisions[:shared] + (() if either is TRUE else (either,)),
        join(first.debts, second.debts),
        max(first.forks, second.forks),
    )
    return guard, path
