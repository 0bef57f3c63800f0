"""The identities of `identities.rules`: rules whose target is a value that exists already, or a constant."""

from __future__ import annotations

from midend.analysis.facts.query import Query
from midend.ir.types import Type
from midend.ir.value import Value
from midend.simplify.operations.rule_files import RULES
from midend.simplify.rules.replacement import leaf_value


def by_identity(
    code: int, type: Type, operands: list[Value], flags: int, predicate: int, query: Query
) -> Value | None:
    found = RULES.find(code, type, operands, flags, predicate, query)
    return None if found is None else leaf_value(found.target, type, found.match)
