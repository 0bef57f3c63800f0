"""Finding the first rule of a set that applies.

A pattern becomes one `Variant` for each order of its commutative operands, so matching never backtracks. Variants
are indexed by the operation at the root and those of its operands, so an instruction meets only the few that can
fit it. All of this is built when first needed: a rule costs nothing until its root operation is seen.
"""

from __future__ import annotations

import os
from typing import Final, final

from midend.analysis.value_facts.query import Query
from midend.ir import opcodes as op
from midend.ir.constants import TRUE, as_int
from midend.ir.predicates import swapped
from midend.ir.types import Type
from midend.ir.value import Value
from midend.rewrite.rules.cost import count_of, price
from midend.rewrite.rules.match import Match, code_of
from midend.rewrite.rules.replacement import fits
from midend.rewrite.rules.syntax import parse_rule, rule_lines
from midend.rewrite.rules.terms import (
    BOOLEAN,
    CONSTANT,
    NUMBER,
    OPERATION,
    PREDICATE,
    VARIABLE,
    WILDCARD,
    Rule,
    Term,
    commutes,
    operation_code,
)
from midend.support.errors import MidendError

_CODE_LIMIT: Final = 128
_MOST_VARIANTS: Final = 4096
# In the index, an operand is known by its operation, or as one of these.
_ANY: Final = -1
_ANY_CONSTANT: Final = 0
_MINUS_ONE: Final = 1
_ZERO: Final = 2
_ONE: Final = 3
_TRUE: Final = 4


@final
class Variant:
    """A rule, with one order chosen for the operands of each commutative operation in its source."""

    def __init__(self, rule: Rule, source: Term, cost: int, kept: list[int]) -> None:
        self.rule = rule
        self.source = source
        self.price = cost
        self.kept = kept
        self.shape = [_required_code(operand) for operand in source.operands]
        wanted = source.predicate
        self.predicate = wanted.code if wanted is not None and wanted.kind == NUMBER else _ANY
        if source.swapped:
            self.shape.reverse()
            if self.predicate != _ANY:
                self.predicate = swapped(self.predicate)

    def admits(self, codes: list[int], predicate: int) -> bool:
        """Whether it can match a root with this predicate, whose operands have these codes."""
        for index in range(len(self.shape)):
            required = self.shape[index]
            code = codes[index]
            if required != _ANY and required != code:
                is_true = code == _TRUE and (required == _ONE or required == _MINUS_ONE)
                if not is_true and (required != _ANY_CONSTANT or code > _TRUE):
                    return False
        return self.predicate == _ANY or self.predicate == predicate


def _required_code(term: Term) -> int:
    if term.kind == VARIABLE or term.kind == WILDCARD:
        return _ANY
    if term.kind == BOOLEAN:
        return _TRUE if term.code else _ZERO
    if term.kind == NUMBER and -1 <= term.code <= 1:
        return _ZERO + term.code
    return term.code if term.kind == OPERATION else _ANY_CONSTANT


def _operand_code(value: Value) -> int:
    if value.opcode > op.AGGREGATE:
        return code_of(value) if value.opcode >= op.ADD else op.ARGUMENT
    constant = as_int(value)
    if constant is None or not -1 <= constant.signed <= 1:
        return _ANY_CONSTANT
    return _TRUE if constant is TRUE else _ZERO + constant.signed


def _may_swap(term: Term, any_order: bool) -> bool:
    if term.kind != OPERATION or not (commutes(term.code) or term.predicate is not None):
        return False
    return any_order or not _ANY_CONSTANT <= _required_code(term.operands[1]) <= _TRUE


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
        if _may_swap(term, any_order):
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
class RuleSet:
    """Rules in order of priority."""

    def __init__(self) -> None:
        self.is_empty = True
        self._slot_count = 0
        self._unread: list[list[str]] = [[] for _ in range(_CODE_LIMIT)]
        self._variants: list[list[Variant]] = [[] for _ in range(_CODE_LIMIT)]
        self._by_shape: dict[int, list[Variant]] = {}

    def add(self, lines: list[str]) -> None:
        for line in lines:
            word = line.partition(" ")[0]
            code = operation_code("xor" if word == "not" else "sub" if word == "neg" else word)
            self._unread[parse_rule(line).source.code if code < 0 else code].append(line)
        self._by_shape.clear()
        self.is_empty = False

    def _candidates(self, code: int, operands: list[Value], predicate: int) -> list[Variant]:
        key = predicate
        for index in range(min(len(operands), 3)):
            key = key * _CODE_LIMIT + _operand_code(operands[index])
        key = key * _CODE_LIMIT + code
        found = self._by_shape.get(key)
        if found is None:
            for line in self._unread[code]:
                rule = parse_rule(line)
                self._slot_count = max(self._slot_count, len(rule.names))
                self._variants[code].extend(variants_of(rule, False))
            self._unread[code] = []
            codes = [_operand_code(operand) for operand in operands]
            found = [variant for variant in self._variants[code] if variant.admits(codes, predicate)]
            self._by_shape[key] = found
        return found

    def find(
        self, code: int, type: Type, operands: list[Value], flags: int, predicate: int, query: Query
    ) -> Found | None:
        """The first rule that matches this operation, holds, is well typed and decreases the cost."""
        candidates = self._candidates(code, operands, predicate)
        if not candidates:
            return None
        match = Match(query, type, self._slot_count)
        for variant in candidates:
            if not match.root(variant.source, operands, flags, predicate):
                continue
            if variant.price > count_of(code):
                if match.dying_count(variant.source, operands, variant.kept) < variant.price:
                    continue
            target = variant.rule.target
            if target is not None and match.holds(variant.rule.condition) and fits(target, type, match):
                return Found(variant.rule, target, match)
        return None
