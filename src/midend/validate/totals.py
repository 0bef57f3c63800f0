"""Totals in a normal form, so that the order in which they were gathered does not matter.

No solver sees soon that 32 numbers have the same sum or minimum in two orders. Here each chain of one associative and
commutative operation becomes its operands, sorted. That is exact for integers; for floats it is what `reassoc` allows.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import reduce
from typing import Final

from midend.support.integers import mask
from midend.validate import terms as t
from midend.validate.floats import Reassociable
from midend.validate.integers import extreme
from midend.validate.terms import TRUE, Term

REGROUPED: Final = (
    "reassoc: sums and products of floats under this flag are equal if their operands are, in any order"
)
_LONGEST: Final = 4096


def _link(term: Term) -> tuple[Hashable, tuple[Term, ...]]:
    """The associative operation that the term is, if any, and its operands."""
    if term.operator in ("and", "or", "xor", "product"):
        return term.operator, term.arguments
    if isinstance(term.data, Reassociable):
        return term.data, term.arguments
    if term.operator == "choose" and term.arguments[0].operator == "less":
        test, then, otherwise = term.arguments
        if test.arguments in ((then, otherwise), (otherwise, then)):
            return (test.arguments[0] is otherwise, test.data), test.arguments
    return None, ()


@dataclass(frozen=True)
class _Chain:
    """The symbol of an associative operation on all its operands."""

    kind: Hashable


def _members(form: Term) -> tuple[Hashable, Counter[tuple[Term, int]]]:
    """What kind of total a form is, if any, and each operand with its coefficient."""
    if form.operator == "sum":
        return form.data[0], Counter(zip(form.arguments, form.data[1]))
    return form.data if isinstance(form.data, _Chain) else None, Counter(
        [(each, 1) for each in form.arguments]
    )


def _highest(term: Term) -> int:
    if term.is_constant:
        return int(term.data)
    if term.operator == "choose" and all(each.is_constant for each in term.arguments[1:]):
        return max(map(_highest, term.arguments[1:]))
    return mask(term.arguments[0].width if term.operator == "zero_extend" else term.width)


def _flat_sum(width: int, offset: int, parts: list[tuple[Term, int]]) -> Term:
    atoms: list[tuple[Term, int]] = []
    for part, scale in parts:
        if part.operator == "sum":
            offset += scale * part.data[0]
            atoms += [(atom, scale * each) for atom, each in zip(part.arguments, part.data[1])]
        else:
            atoms.append((part, scale))
    return t.linear(width, atoms, offset)


def _widened(narrow: Term, width: int) -> Term:
    """A sum that cannot wrap, such as a count of bits, is the sum of its widened parts."""
    if narrow.operator == "sum":
        offset, scales = narrow.data
        parts = list(zip(narrow.arguments, scales))
        if offset + sum([_highest(atom) * scale for atom, scale in parts]) <= mask(narrow.width):
            return _flat_sum(width, offset, [(t.extend(atom, width), scale) for atom, scale in parts])
    return t.extend(narrow, width)


class Totals:
    """`is_valid` compares single operands, and `assume` is told when two floats are taken to be equal."""

    def __init__(self, is_valid: Callable[[Term], bool], assume: Callable[[str], None]) -> None:
        self._is_valid = is_valid
        # A term of each form, which a solver can read.
        self._examples: dict[Term, Term] = {}
        self._assume = assume
        self._forms: dict[Term, Term] = {}
        # The terms whose form has moved floats.
        self._inexact: set[Term] = set()
        self._settled: dict[Term, Term] = {}

    def settled(self, goal: Term) -> Term:
        """The goal with one term for all conditions that differ by regrouping. The rest is as the facts have it."""
        for term in t.walk((goal,), lambda term: term.width != t.BOOLEAN or term in self._settled):
            if term.operator in ("not", "all", "choose"):
                self._settled[term] = t.rebuild(term, [self._settled[each] for each in term.arguments])
                continue
            form = self._form(term)
            agrees = term.operator == "equal" and self._agree(*map(self._form, term.arguments))
            same = self._settled[term] = (
                TRUE if agrees else form if form.is_constant else self._examples[form]
            )
            if same is not term and not self._inexact.isdisjoint((term, same)):
                self._assume(REGROUPED)
        return self._settled[goal]

    def _agree(self, left: Term, right: Term) -> bool:
        """Operands that are written differently, as in narrower lanes, are paired by the unknowns in them."""
        if left is right:
            return True
        (kind, mine), (other_kind, theirs) = _members(left), _members(right)
        if kind is None or kind != other_kind or mine.total() != theirs.total():
            return False
        rest = list((theirs - mine).elements())
        for member, scale in (mine - theirs).elements():
            own = self._examples.get(member, member)
            for each in rest:
                other = self._examples.get(each[0], each[0])
                if (
                    each[1] == scale
                    and t.leaves(own) == t.leaves(other)
                    and self._is_valid(t.equal(own, other))
                ):
                    rest.remove(each)
                    break
            else:
                return False
        return True

    def _form(self, root: Term) -> Term:
        for term in t.walk((root,), self._forms.__contains__):
            self._forms[term] = self._normal(term)
            self._examples.setdefault(self._forms[term], term)
            if isinstance(term.data, Reassociable) or not self._inexact.isdisjoint(term.arguments):
                self._inexact.add(term)
        return self._forms[root]

    def _normal(self, term: Term) -> Term:
        arguments = tuple([self._forms[each] for each in term.arguments])
        kind, operands = _link(term)
        if kind is not None:
            return self._chain(kind, [self._forms[each] for each in operands], term.width)
        if term.operator == "sum":
            return _flat_sum(term.width, term.data[0], list(zip(arguments, term.data[1])))
        if term.operator == "zero_extend":
            return _widened(arguments[0], term.width)
        return term if arguments == term.arguments else t.rebuild(term, arguments)

    def _chain(self, kind: Hashable, operands: list[Term], width: int) -> Term:
        members: list[Term] = []
        for each in operands:
            is_inner = each.data == _Chain(kind) and len(each.arguments) < _LONGEST
            members += each.arguments if is_inner else (each,)
        if isinstance(kind, Reassociable):
            members = [each for each in members if each is not kind.neutral] or [kind.neutral]
        else:
            combine, neutral = _integer_operation(kind, width)
            folded = reduce(combine, [each for each in members if each.is_constant], neutral)
            members = [each for each in members if not each.is_constant]
            members = members if kind in ("xor", "product") else list(set(members))
            members += [] if members and folded is neutral else [folded]
        members.sort(key=lambda each: each.number)
        return members[0] if len(members) == 1 else t.apply(_Chain(kind), width, *members)


def _integer_operation(kind: Hashable, width: int) -> tuple[Callable[[Term, Term], Term], Term]:
    """With its neutral element."""
    if isinstance(kind, tuple):
        largest, signed = kind
        lowest = 1 << (width - 1) if signed else 0
        return lambda a, b: extreme(a, b, largest, signed).bits, t.constant(lowest - (not largest), width)
    if kind == "product":
        return t.multiply, t.constant(1, width)
    return lambda a, b: t.binary(str(kind), a, b), t.constant(-1 if kind == "and" else 0, width)
