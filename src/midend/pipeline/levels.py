"""The standard pipelines, as one table."""

from __future__ import annotations

from typing import Final

LEVELS: Final = ("O0", "O1", "O2", "O3", "Os", "Oz")

# Each row is a pass and the levels that run it.
_EARLY: Final = [
    ("lower-expect", "123sz"),
    ("sroa", "123sz"),
    ("early-cse", "123sz"),
    ("simplifycfg", "123sz"),
    ("adce", "123sz"),
]


def _select(rows: list[tuple[str, str]], level: str) -> str:
    return ",".join(name for name, levels in rows if level[1] in levels)


def standard_pipeline(level: str) -> str:
    return f"function({_select(_EARLY, level)})"
