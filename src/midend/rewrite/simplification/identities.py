"""The identities of `identities.rules`: rules whose target is a value that exists already, or a constant."""

from __future__ import annotations

from midend.analysis.value_facts.query import Query
from midend.ir.types import Type
from midend.ir.value import Value
from midend.rewrite.rules.replacement import leaf_value
from midend.rewrite.simplification.rule_files import RULES


def by_identity(
    code: int, type: Type, operands: list[Value], flags: int, predicate: int, query: Query
) -> Value | None:
    found = RULES.find(code, type, operands, flags, predicate, query)
    return None if found is None else leaf_value(found.target, type, found.match)
