"""The identities of `identities.rules`: rules whose target is a value that exists already, or a constant."""

from __future__ import annotations

from typing import Final

from midend.analysis.value_facts.query import Query
from midend.ir.types import Type
from midend.ir.value import Value
from midend.rewrite.rules.replacement import leaf_value
from midend.rewrite.rules.rule_set import RuleSet, read_rules

_IDENTITIES: Final = RuleSet()


def identity_rules() -> list[str]:
    return read_rules(__file__, ["identities"])


def by_identity(
    code: int, type: Type, operands: list[Value], flags: int, predicate: int, query: Query
) -> Value | None:
    if _IDENTITIES.is_empty:
        _IDENTITIES.add(identity_rules())
    found = _IDENTITIES.find(code, type, operands, flags, predicate, query)
    return None if found is None else leaf_value(found.target, type, found.match)
