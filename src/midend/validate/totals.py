"""Totals in a normal form, so that the order in which they were gathered does not matter.

No solver sees soon that 32 numbers have the same sum or minimum in two orders. Here each chain of one associative and
commutative operation becomes its operands, sorted. That is exact for integers; for floats it is what `reassoc` allows.
"""

from collections.abc import Callable, Hashable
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
    """`assume` is told when two floats are taken to be equal."""

    def __init__(self, assume: Callable[[str], None]) -> None:
        self._assume = assume
        self._forms: dict[Term, Term] = {}
        # The terms whose form has moved floats.
        self._inexact: set[Term] = set()
        self._settled: dict[Term, Term] = {}

    def settled(self, goal: Term) -> Term:
        """The goal without the equations that hold by regrouping. The rest keeps its form, which the facts share."""
        for term in t.walk((goal,), lambda term: term.width != t.BOOLEAN or term in self._settled):
            if term.operator in ("not", "all", "choose"):
                self._settled[term] = t.rebuild(term, [self._settled[each] for each in term.arguments])
            elif term.operator == "equal" and len(set(map(self._form, term.arguments))) == 1:
                self._settled[term] = TRUE
                if not self._inexact.isdisjoint(term.arguments):
                    self._assume(REGROUPED)
            else:
                self._settled[term] = term
        return self._settled[goal]

    def _form(self, root: Term) -> Term:
        for term in t.walk((root,), self._forms.__contains__):
            self._forms[term] = self._normal(term)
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
        """An application of `kind` to all the operands of the chain; it is only ever compared with others."""
        members: list[Term] = []
        for each in operands:
            is_inner = each.operator == "chain" and each.data == kind and len(each.arguments) < _LONGEST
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
        return members[0] if len(members) == 1 else t.make("chain", width, tuple(members), kind)


def _integer_operation(kind: Hashable, width: int) -> tuple[Callable[[Term, Term], Term], Term]:
    """With its neutral element."""
    if isinstance(kind, tuple):
        largest, signed = kind
        lowest = 1 << (width - 1) if signed else 0
        return lambda a, b: extreme(a, b, largest, signed).bits, t.constant(lowest - (not largest), width)
    if kind == "product":
        return t.multiply, t.constant(1, width)
    return lambda a, b: t.binary(str(kind), a, b), t.constant(-1 if kind == "and" else 0, width)
