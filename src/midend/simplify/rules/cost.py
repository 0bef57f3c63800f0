"""The measure that every rule decreases, so that rewriting ends.

It is a pair, compared from the left:

1. The number of instructions in the function, with a division counted as four.
2. The weight of its expressions, each written out as a tree with no sharing.

A rule never raises the first: the matcher counts the matched instructions that would die, and declines if they
do not pay for the new ones. If they pay exactly, the rule must decrease the second whatever its variables stand
for, which is so when the target weighs less than the source and mentions no variable more often.
"""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.simplify.rules.terms import FIRST_INTRINSIC, NUMBER, OPERATION, VARIABLE, WILDCARD, Rule, Term

_LEAF_WEIGHT: Final = 3
_INTRINSIC_WEIGHT: Final = 7
_WEIGHTS: Final = {
    "trunc": 2, "zext": 3, "sext": 4, "and": 4, "or": 3, "xor": 4, "add": 5, "sub": 6, "shl": 6, "lshr": 6,
    "ashr": 7, "mul": 9, "udiv": 20, "urem": 20, "sdiv": 22, "srem": 22, "select": 9, "icmp": 5, "fcmp": 5,
    "fneg": 3, "fadd": 6, "fsub": 7, "fmul": 8, "fdiv": 20, "frem": 20, "smin": 8, "smax": 8, "sitofp": 4,
}  # fmt: skip


def count_of(code: int) -> int:
    """What one operation adds to the first part of the measure."""
    return 4 if op.is_division(code) else 1


def instruction_count(term: Term) -> int:
    return sum([count_of(each.code) for each in term.walk() if each.kind == OPERATION])


def _weigh(term: Term, rule: Rule, sign: int, mentions: list[int]) -> int:
    """The weight of a tree. Adds `sign` to `mentions` for each mention of a variable."""
    if term.kind == VARIABLE:
        for named in rule.source.walk():
            if named.kind == OPERATION and named.slot == term.slot:
                return _weigh(named, rule, sign, mentions)
        mentions[term.slot] += sign
    if term.kind != OPERATION:
        return _LEAF_WEIGHT if term.kind == VARIABLE or term.kind == WILDCARD else 0
    weight = _WEIGHTS.get(term.name, _INTRINSIC_WEIGHT if term.code >= FIRST_INTRINSIC else 3)
    predicate = term.predicate
    # Equality is the lighter comparison. One that is not spelled out is taken as that, to err on the safe side.
    if predicate is not None and term.code == op.ICMP:
        if predicate.kind == NUMBER and not predicates.is_equality(predicate.code):
            weight += 1
    for operand in term.operands:
        weight += _weigh(operand, rule, sign, mentions)
    return weight


def lightens(rule: Rule) -> bool:
    """Whether the rule decreases the second part of the measure."""
    assert rule.target is not None
    mentions = [0] * len(rule.names)
    saved = _weigh(rule.source, rule, 1, mentions) - _weigh(rule.target, rule, -1, mentions)
    return saved > 0 and all(count >= 0 for count in mentions)


def price(rule: Rule) -> int:
    """How many instructions must die for the rule to decrease the measure."""
    if rule.target is None or rule.target.kind != OPERATION:
        return 0
    return instruction_count(rule.target) + (0 if lightens(rule) else 1)
