"""On which trips two accesses of one function may touch the same byte."""

from collections.abc import Hashable, Sequence

from midend.ir.function import Function
from midend.support.monomials import quotient
from midend.validate import terms as t
from midend.validate.nests import whole
from midend.validate.nests.arithmetic import OFFSETS, address_of
from midend.validate.nests.facts import Facts
from midend.validate.nests.summary import Access
from midend.validate.nests.twins import offset_of
from midend.validate.nests.whole import Polynomial
from midend.validate.terms import FALSE, TRUE, Term

# The copy of the trips that the second access is on.
SECOND = 1


class Meetings:
    """One access of each pair must be a store."""

    def __init__(self, function: Function, facts: Facts) -> None:
        self._facts = facts
        self._alone = {
            ("argument", index) for index, each in enumerate(function.arguments) if each.attributes.noalias
        }

    def are_in_other_objects(self, first: Access, second: Access) -> bool:
        bases: set[Hashable] = {first.pointer.base, second.pointer.base}
        return len(bases) == 2 and (bool(bases & self._alone) or all(isinstance(each, str) for each in bases))

    def condition(self, first: Access, second: Access, shared: Sequence[Term] = ()) -> Term:
        """A linear condition that holds where they meet. They are on the same trip of the loops that they share."""
        if self.are_in_other_objects(first, second):
            return FALSE
        facts = self._facts
        mine, theirs = (
            t.add(address_of(each.pointer.base), offset_of(each, facts, each.pointer.needs))
            for each in (first, second)
        )
        gap = t.subtract(mine, whole.renamed(theirs, SECOND, shared))
        both = t.all_of(self._where(first), whole.renamed(self._where(second), SECOND, shared))
        meets = whole.between(whole.wrapped(gap, OFFSETS), 1 - first.size, second.size - 1)
        if first.pointer.base == second.pointer.base:
            if whole.is_linear(gap):
                return t.all_of(both, meets)
            aligned = _subscripts_agree(gap)
            if facts.proves(both, t.implies(meets, aligned)):
                return aligned
        return FALSE if facts.proves(both, t.negate(meets)) else TRUE

    def may_meet(self, first: Access, second: Access, shared: Sequence[Term]) -> bool:
        both = t.all_of(first.domain, whole.renamed(second.domain, SECOND, shared))
        return not self._facts.proves(both, t.negate(self.condition(first, second, shared)))

    def _where(self, access: Access) -> Term:
        """With the bounds that its flags put on its address."""
        bounds = t.conjuncts(self._facts.plain(access.pointer.needs, access.domain))
        return t.all_of(access.domain, *[each for each in bounds if not whole.wraps_in(each)])


def _subscripts_agree(gap: Term) -> Term:
    """Reads each product of sizes as the stride of one dimension."""
    subscripts: dict[tuple[Term, ...], Polynomial] = {}
    for factors, scale in whole.monomials(gap).items():
        sizes = tuple([each for each in factors if not whole.trips_in(each)])
        subscripts.setdefault(sizes, {})[quotient(factors, sizes) or ()] = scale
    return t.all_of(*[t.is_zero(whole.from_monomials(each)) for each in subscripts.values()])
