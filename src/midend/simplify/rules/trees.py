"""Turns rules into Python source: one decision tree for each root operation.

A tree looks at the root's operands and at theirs, and gives the rules that may apply as a bit set. Rules with a
test in common share it. Deeper operands, facts and types are left to `Match`, which confirms each candidate, so a
tree may name too many rules but never too few. It takes the root's operands in one order; the caller tries the other.

setup.py has mypyc compile `module_source`. Pure installs and users' rules run `grow_tree` at first use.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.simplify.rules import probes, terms
from midend.simplify.rules.syntax import parse_line
from midend.simplify.rules.terms import Rule, Term

_PARAMETERS: Final = "a: Value, b: Value, c: Value, width: int, flags: int, predicate: int"
_PRELUDE: Final = """from __future__ import annotations

from typing import Final, final

from midend.ir import predicates
from midend.ir.value import Value
from midend.simplify.rules.probes import is_number, predicate_of, shape_of, signed, unsigned
from midend.simplify.rules.rule_set import RuleSet
from midend.support import integers
"""
# The functions that always have a value and ask no analysis. `{w}` is the width that they refer to.
_NUMBERS: Final = {
    **{name: f"({{0}} {name} {{1}})" for name in "+ - * & | ^".split()},
    "~": "(~{0})",
    "negative": "(-{0})",
    "wrap": "integers.wrap({0}, {w})",
    "width": "{w}",
    "SMIN": "integers.sign_bit({w})",
    "SMAX": "integers.signed_maximum({w})",
    "UMAX": "integers.mask({w})",
    "signed": "signed({0})",
    "width_of": "{0}.type.width",
}
_CONDITIONS: Final = {
    **{name: f"{{0}} {name} {{1}}" for name in "== != < <= > >=".split()},
    **{name: f"predicates.{name}({{0}})" for name in "is_equality is_signed is_unsigned".split()},
    "is_power_of_two": "integers.is_power_of_two({0})",
    "is_mask": "integers.is_low_mask({0})",
    "one_use": "{0}.has_one_use()",
}
# These keep a huge pattern within what Python's parser can nest.
_LARGEST_EXPRESSION: Final = 16
_MOST_CONDITIONS: Final = 8


@dataclass(frozen=True)
class _Test:
    text: str
    # Tests of one subject exclude one another, and so form an `elif` chain.
    subject: str = ""
    # The assignments that must come first, as (variable, expression).
    loads: tuple[tuple[str, str], ...] = ()


@dataclass
class _Node:
    hits: list[int] = field(default_factory=list)
    children: dict[_Test, _Node] = field(default_factory=dict)


def _load(place: str) -> tuple[tuple[str, str], ...]:
    """A place is `a`, `b` or `c` for an operand of the root, and `a1` for the second operand of `a`."""
    return ((place, f"{place[0]}.operands[{place[1]}]"),) if len(place) > 1 else ()


class _Path:
    """The tests that lead to one rule, with the operands of the operations in `swapped` exchanged."""

    def __init__(self, rule: Rule, swapped: Iterable[Term]) -> None:
        self.tests: list[_Test] = []
        self.swapped = list(swapped)
        # By slot: where a name's value is, or the expression for its predicate.
        self.places: dict[int, str] = {}
        self.mentioned: list[str] = []
        root = rule.source
        self.slots = [term.slot for term in root.walk()]
        outer = list(zip("abc", root.operands))
        self._shapes(outer)
        self._operation(root, "flags", "predicate")
        self._names(outer)
        inner = [
            (f"{place}{index}", operand)
            for place, term in outer
            for index, operand in enumerate(term.operands[:: -1 if term in self.swapped else 1])
            if term.kind == terms.OPERATION
        ]
        for place, term in outer:
            if term.kind == terms.OPERATION:
                self._operation(term, f"{place}.flags", f"predicate_of({place})")
        self._shapes(inner)
        self._names(inner)
        for place, term in outer + inner:
            if term.kind in (terms.NUMBER, terms.BOOLEAN, terms.FUNCTION):
                self._add("is_number({}, {})", place, self._number(term, f"{place}.type.width"))
        for conjunct in itertools.islice(_conjuncts(rule.condition), _MOST_CONDITIONS):
            self._add("{}", self._condition(conjunct))

    def _add(self, form: str, *parts: str | None) -> None:
        if None not in parts:
            text = form.format(*parts)
            loads = [load for place in self.mentioned if place in text for load in _load(place)]
            self.tests.append(_Test(text, "", tuple(loads)))

    def _shapes(self, operands: list[tuple[str, Term]]) -> None:
        for place, term in operands:
            self.mentioned.append(place)
            if term.kind not in (terms.VARIABLE, terms.WILDCARD):
                constant = probes.FLOAT if term.kind == terms.FLOAT else probes.INTEGER
                shape = f"shape_{place}"
                wanted = term.code if term.kind == terms.OPERATION else constant
                loads = (*_load(place), (shape, f"shape_of({place})"))
                self.tests.append(_Test(f"{shape} == {wanted}", shape, loads))

    def _operation(self, term: Term, flags: str, predicate: str) -> None:
        wanted = term.predicate
        if wanted is not None and wanted.kind == terms.NUMBER:
            code = predicates.swapped(wanted.code) if term in self.swapped else wanted.code
            self.tests.append(_Test(f"{predicate} == {code}", predicate))
        elif wanted is not None and term not in self.swapped:
            self.places.setdefault(wanted.slot, predicate)
        if term.flags:
            self.tests.append(_Test(f"{flags} & {term.flags}"))

    def _names(self, operands: list[tuple[str, Term]]) -> None:
        for place, term in operands:
            first = place if term.slot < 0 else self.places.setdefault(term.slot, place)
            if first != place:
                form = "unsigned({}) == unsigned({})" if term.kind == terms.CONSTANT else "{} is {}"
                self._add(form, first, place)

    def _call(self, form: str | None, term: Term, width: str) -> str | None:
        if form is None or len(term.walk()) > _LARGEST_EXPRESSION:
            return None
        if term.name in ("signed", "width_of", "one_use"):
            # A constant's name may recur at another width, and then stands for its first mention.
            named = term.operands[0]
            recurs = named.kind == terms.CONSTANT and self.slots.count(named.slot) > 1
            arguments = [None if recurs else self.places.get(named.slot)]
        else:
            arguments = [self._number(operand, width) for operand in term.operands]
        return None if None in arguments else form.format(*arguments, w=width)

    def _number(self, term: Term, width: str) -> str | None:
        """Python for an expression; None if it is left to `Match`."""
        if term.kind in (terms.NUMBER, terms.BOOLEAN):
            return str(term.code) if abs(term.code) < 1 << 64 else None
        if term.kind == terms.FUNCTION:
            return self._call(_NUMBERS.get(term.name), term, width)
        place = self.places.get(term.slot)
        return f"unsigned({place})" if place is not None and term.kind == terms.CONSTANT else place

    def _condition(self, term: Term) -> str | None:
        if term.kind != terms.FUNCTION:
            return None
        if term.name == "not":
            inner = self._condition(term.operands[0]) if len(term.walk()) <= _LARGEST_EXPRESSION else None
            return inner and f"not {inner}"
        return self._call(_CONDITIONS.get(term.name), term, "width")


def _conjuncts(condition: Term | None) -> Iterator[Term]:
    pending = [] if condition is None else [condition]
    while pending:
        term = pending.pop()
        if term.kind == terms.FUNCTION and term.name == "and":
            pending += reversed(term.operands)
        else:
            yield term


def _tree(rules: list[Rule], any_order: bool) -> _Node:
    root = _Node()
    for number, rule in enumerate(rules):
        choices = [term for term in rule.source.operands if terms.may_swap(term, rule, any_order)]
        for chosen in itertools.product((False, True), repeat=len(choices)):
            node = root
            for test in _Path(rule, itertools.compress(choices, chosen)).tests:
                node = node.children.setdefault(test, _Node())
            if number not in node.hits:
                node.hits.append(number)
    return root


def _statements(node: _Node, loaded: dict[str, str], indent: str) -> Iterator[str]:
    if node.hits:
        yield f"{indent}hits |= {' | '.join(f'1 << {number}' for number in node.hits)}"
    loads = {name: value for test in node.children for name, value in test.loads if name not in loaded}
    yield from (f"{indent}{name} = {value}" for name, value in loads.items())
    loaded = loaded | loads
    subject = ""
    for test in sorted(node.children, key=lambda test: test.subject):
        texts, child = [test.text], node.children[test]
        while not child.hits and len(child.children) == 1 and not test.subject:
            [(following, grandchild)] = child.children.items()
            if any(name not in loaded for name, _ in following.loads):
                break
            texts, child = [*texts, following.text], grandchild
        yield f"{indent}{'elif' if subject and subject == test.subject else 'if'} {' and '.join(texts)}:"
        yield from _statements(child, loaded, indent + "    ")
        subject = test.subject


def _function_source(name: str, rules: list[Rule], any_order: bool) -> str:
    body = _statements(_tree(rules, any_order), {}, "    ")
    return "\n".join([f"def {name}({_PARAMETERS}) -> int:", "    hits = 0", *body, "    return hits\n"])


def grow_tree(rules: list[Rule], any_order: bool) -> probes.Tree:
    """The tree for rules with one root operation, as a function."""
    names: dict[str, probes.Tree] = {}
    exec(compile(_PRELUDE + _function_source("tree", rules, any_order), "<rules>", "exec"), names)
    return names["tree"]


def module_source(lines: list[str]) -> str:
    """A module whose `RULES` is the `RuleSet` of these rules, with every tree written out."""
    by_code: dict[int, list[Rule]] = {}
    for line in lines:
        rule = parse_line(line)
        by_code.setdefault(rule.source.code, []).append(rule)
    parts = [_PRELUDE]
    dispatch = [f"    def candidates(self, code: int, {_PARAMETERS}) -> int:"]
    # The commonest operations come first.
    for code in sorted(by_code, key=lambda code: (code not in (op.ICMP, op.ADD), code)):
        name = "_" + by_code[code][0].source.name.replace(".", "_")
        parts.append(_function_source(name, by_code[code], False))
        dispatch += [
            f"        if code == {code}:",
            f"            return {name}(a, b, c, width, flags, predicate)",
        ]
    parts.append("\n".join(["@final", "class _Built(RuleSet):", *dispatch, "        return 0\n"]))
    text = "\n".join(lines)
    parts.append(f"RULES: Final[RuleSet] = _Built({text!r}.splitlines())\n")
    return "\n\n".join(parts)
