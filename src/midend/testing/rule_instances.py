"""The instances of a rule: each choice of types, predicates and optional flags under which it can apply."""

from __future__ import annotations

import importlib.util
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.flags import AFN, ARCP, CONTRACT, REASSOC
from midend.ir.types import DOUBLE, FLOAT, HALF, I1, Type, int_type
from midend.simplify.rules import terms
from midend.simplify.rules.terms import Rule, Term

# Only Bitwuzla decides rounding in half floats, and it is not there for every Python.
FLOAT_TYPES = (HALF, FLOAT, DOUBLE) if importlib.util.find_spec("bitwuzla") else (FLOAT, DOUBLE)


@dataclass(frozen=True)
class Instance:
    types: dict[Term, Type]
    # By slot: the value of each predicate, and of each constant of type `i1`.
    numbers: dict[int, int]
    # Those of the flags written with `?` that are set.
    flags: int


class _Typing:
    """Sorts the terms that stand for values into classes of one type."""

    def __init__(self, rule: Rule) -> None:
        assert rule.target is not None
        self.leaders: dict[Term, Term] = {}
        self.kinds: list[tuple[Term, str]] = []
        self.casts: list[tuple[Term, bool]] = []
        self._named: dict[int, Term] = {}
        self._visit(rule.source, True)
        self._visit(rule.target, False)
        self._join(rule.source, rule.target)

    def leader(self, term: Term) -> Term:
        while self.leaders[term] is not term:
            term = self.leaders[term]
        return term

    def _join(self, first: Term, second: Term) -> None:
        self.leaders[self.leader(first)] = self.leader(second)

    def _visit(self, term: Term, in_source: bool) -> None:
        self.leaders[term] = term
        if term.slot >= 0 and (in_source or term.kind == terms.VARIABLE):
            # A constant's name may recur at another width: only its number must agree.
            if term.kind != terms.CONSTANT:
                self._join(term, self._named.setdefault(term.slot, term))
        if term.kind == terms.OPERATION:
            for operand in term.operands:
                self._visit(operand, in_source)
            self._relate(term, in_source)
        elif term.kind not in (terms.VARIABLE, terms.WILDCARD):
            self.kinds.append((term, {terms.FLOAT: "float", terms.BOOLEAN: "bool"}.get(term.kind, "int")))

    def _relate(self, term: Term, in_source: bool) -> None:
        code = term.code
        operands = term.operands
        if op.is_cast(code):
            self.casts.append((term, in_source))
            self.kinds.append(
                (operands[0], "float" if code in (op.FPTRUNC, op.FPEXT, op.FPTOUI, op.FPTOSI) else "int")
            )
            self.kinds.append(
                (term, "float" if code in (op.FPTRUNC, op.FPEXT, op.UITOFP, op.SITOFP) else "int")
            )
        elif term.predicate is not None:
            self._join(operands[0], operands[1])
            self.kinds += [(term, "bool"), (operands[0], "float" if code == op.FCMP else "int")]
        else:
            flag = 0 if code == op.SELECT else 1 if term.name in terms.INTRINSICS_WITH_OPTION else -1
            for index, operand in enumerate(operands):
                if index == flag:
                    self.kinds.append((operand, "bool"))
                else:
                    self._join(operand, term)
            if op.ROWS[code].is_float_binary or code == op.FNEG or term.name in terms.FLOAT_INTRINSICS:
                self.kinds.append((term, "float"))
            elif code != op.SELECT:
                self.kinds.append((term, "halfwords" if term.name == "bswap" else "int"))

    def choices(self, leader: Term, widths: Sequence[int], floats: Sequence[Type]) -> Sequence[Type]:
        kinds = {kind for term, kind in self.kinds if self.leader(term) is leader}
        if "float" in kinds:
            return () if len(kinds) > 1 else floats
        if "halfwords" in kinds:
            return (int_type(16), int_type(32))
        return (I1,) if "bool" in kinds else [int_type(width) for width in widths]

    def casts_fit(self, types: dict[Term, Type]) -> bool:
        for cast, in_source in self.casts:
            growth = types[cast].width - types[cast.operands[0]].width
            if cast.code in (op.TRUNC, op.FPTRUNC):
                growth = -growth
            # In a target, a cast to the same type is left out.
            if op.changes_width(cast.code) and growth < int(in_source):
                return False
        return True


def _flag_choices(rule: Rule) -> list[int]:
    optional = 0
    for term in rule.source.walk():
        optional |= term.optional
    # The validator has no meaning for the flags that allow inexact rewriting; a rule must be exact without them.
    optional &= ~(REASSOC | ARCP | CONTRACT | AFN)
    return [flags for flags in range(optional + 1) if flags & optional == flags]


def instances(rule: Rule, widths: Sequence[int], floats: Sequence[Type] = FLOAT_TYPES) -> Iterator[Instance]:
    typing = _Typing(rule)
    leaders = list(dict.fromkeys(typing.leader(term) for term in typing.leaders))
    for chosen in itertools.product(*[typing.choices(leader, widths, floats) for leader in leaders]):
        types = {term: chosen[leaders.index(typing.leader(term))] for term in typing.leaders}
        if not typing.casts_fit(types):
            continue
        ranges: dict[int, range] = {}
        for term in rule.source.walk():
            if term.predicate is not None and term.predicate.kind == terms.PREDICATE:
                ranges[term.predicate.slot] = (
                    range(16) if term.code == op.FCMP else range(predicates.EQ, predicates.SLE + 1)
                )
            elif term.kind == terms.CONSTANT and types.get(term) is I1:
                ranges[term.slot] = range(2)
        for numbers in itertools.product(*ranges.values()):
            for flags in _flag_choices(rule):
                yield Instance(types, dict(zip(ranges, numbers)), flags)
