"""Finding the first rule of a set that applies.

A decision tree for the root operation (`trees`) names the few rules that may apply, and `Match` confirms them in
order. A pattern has one `Variant` for each order of its commutative operands, so matching never backtracks.
"""

from __future__ import annotations

import os
from typing import Final, final

from midend.analysis.facts.query import Query
from midend.ir import opcodes as op
from midend.ir.predicates import swapped
from midend.ir.types import Type
from midend.ir.value import Value
from midend.simplify.rules.cost import count_of, price
from midend.simplify.rules.match import Match
from midend.simplify.rules.probes import Tree
from midend.simplify.rules.replacement import fits
from midend.simplify.rules.syntax import parse_line, rule_lines
from midend.simplify.rules.terms import (
    CONSTANT,
    OPERATION,
    PREDICATE,
    VARIABLE,
    Rule,
    Term,
    commutes,
    may_swap,
    operation_code,
)
from midend.support.errors import MidendError

_MOST_VARIANTS: Final = 4096


@final
class Variant:
    """A rule, with one order chosen for the operands of each commutative operation in its source."""

    def __init__(self, rule: Rule, source: Term, cost: int, kept: list[int]) -> None:
        self.rule = rule
        self.source = source
        self.price = cost
        self.kept = kept


def _reordered(term: Term, chosen: list[Term]) -> Term:
    if term.kind != OPERATION:
        return term
    copy = Term(OPERATION, term.name, term.code, [_reordered(operand, chosen) for operand in term.operands])
    copy.slot = term.slot
    copy.flags = term.flags
    copy.optional = term.optional
    copy.predicate = term.predicate
    copy.swapped = term in chosen
    return copy


def variants_of(rule: Rule, any_order: bool) -> list[Variant]:
    """Unless `any_order`, a constant is looked for only on the right, where canonical code has it."""
    terms = rule.source.walk()
    first_mentions: dict[int, Term] = {}
    for term in terms:
        if term.slot >= 0:
            first = first_mentions.setdefault(term.slot, term)
            term.binds = first is term and term.kind in (VARIABLE, CONSTANT, PREDICATE)
    choices: list[list[Term]] = [[]]
    for term in terms:
        if may_swap(term, rule, any_order):
            choices += [choice + [term] for choice in choices]
            if len(choices) > _MOST_VARIANTS:
                raise MidendError(f"the pattern '{rule.text}' has too many commutative operations")
    kept = [] if rule.target is None else [term.slot for term in rule.target.walk() if term.kind == VARIABLE]
    cost = price(rule)
    return [
        Variant(rule, _reordered(rule.source, choice) if choice else rule.source, cost, kept)
        for choice in choices
    ]


def read_rules(beside: str, names: list[str]) -> list[str]:
    """The rules in the files `NAME.rules` that lie in the folder of the file `beside`."""
    lines: list[str] = []
    for name in names:
        with open(os.path.join(os.path.dirname(beside), name + ".rules"), encoding="utf-8") as file:
            lines.extend(rule_lines(file.read()))
    return lines


@final
class Found:
    def __init__(self, rule: Rule, target: Term, match: Match) -> None:
        self.rule = rule
        self.target = target
        self.match = match


@final
class _Group:
    """The rules with one root operation. Each is parsed when a tree first names it."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.variants: list[list[Variant] | None] = []
        self.tree: Tree | None = None


class RuleSet:
    """Rules in order of priority. This class grows each tree at first use; a build's subclass has them ready."""

    def __init__(self, lines: list[str], any_order: bool = False) -> None:
        self.lines = lines
        self._any_order = any_order
        self._groups: dict[int, _Group] = {}

    def _group(self, code: int) -> _Group | None:
        if not self._groups:
            groups: dict[int, _Group] = {}
            for line in self.lines:
                word = line.partition(" ")[0]
                root = operation_code("xor" if word == "not" else "sub" if word == "neg" else word)
                root = parse_line(line).source.code if root < 0 else root
                if root not in groups:
                    groups[root] = _Group()
                groups[root].lines.append(line)
                groups[root].variants.append(None)
            self._groups = groups
        return self._groups.get(code)

    def candidates(
        self, code: int, a: Value, b: Value, c: Value, width: int, flags: int, predicate: int
    ) -> int:
        """A bit for each rule of this root operation that may match its operands in this order."""
        group = self._group(code)
        if group is None:
            return 0
        tree = group.tree
        if tree is None:
            from midend.simplify.rules import trees

            tree = group.tree = trees.grow_tree([parse_line(line) for line in group.lines], self._any_order)
        return tree(a, b, c, width, flags, predicate)

    def _hits(self, code: int, type: Type, operands: list[Value], flags: int, predicate: int) -> int:
        count = len(operands)
        if count == 0:
            return 0
        a = operands[0]
        b = operands[1] if count > 1 else a
        compares = code == op.ICMP or code == op.FCMP
        width = (a.type.width if compares else type.width) or 1
        hits = self.candidates(code, a, b, operands[2] if count > 2 else a, width, flags, predicate)
        if compares or commutes(code):
            hits |= self.candidates(code, b, a, a, width, flags, swapped(predicate))
        return hits

    def _named(self, code: int, hits: int) -> list[Variant]:
        group = self._group(code)
        assert group is not None
        named: list[Variant] = []
        while hits != 0:
            number = (hits & -hits).bit_length() - 1
            hits &= hits - 1
            variants = group.variants[number]
            if variants is None:
                variants = variants_of(parse_line(group.lines[number]), self._any_order)
                group.variants[number] = variants
            if hits == 0 and not named:
                return variants
            named.extend(variants)
        return named

    def variants_for(
        self, code: int, type: Type, operands: list[Value], flags: int, predicate: int
    ) -> list[Variant]:
        """Those that may match this operation, in order."""
        hits = self._hits(code, type, operands, flags, predicate)
        return [] if hits == 0 else self._named(code, hits)

    def find(
        self, code: int, type: Type, operands: list[Value], flags: int, predicate: int, query: Query
    ) -> Found | None:
        """The first rule that matches this operation, holds, is well typed and decreases the cost."""
        hits = self._hits(code, type, operands, flags, predicate)
        if hits == 0:
            return None
        for variant in self._named(code, hits):
            match = Match(query, type, len(variant.rule.names))
            if not match.root(variant.source, operands, flags, predicate):
                continue
            if variant.price > count_of(code):
                if match.dying_count(variant.source, operands, variant.kept) < variant.price:
                    continue
            target = variant.rule.target
            if target is not None and match.holds(variant.rule.condition) and fits(target, type, match):
                return Found(variant.rule, target, match)
        return None
