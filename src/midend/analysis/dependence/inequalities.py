"""Whether some linear inequalities have a solution in integers, by Fourier and Motzkin's elimination.

Each inequality is divided by the divisor of its coefficients and rounded, which finds most of what only integers
show. "No solution" is always right; when in doubt the answer is that there may be one.
"""

from __future__ import annotations

from math import gcd
from typing import Final

from midend.support.budget import Budget

# `sum(row[variable] * variable) + row[0] >= 0`, for variables numbered from 1.
Row = dict[int, int]

_ROWS: Final = Budget("dependence: inequalities at once", 200)


def combined(first: Row, left: int, second: Row, right: int) -> Row:
    row = {variable: each * left for variable, each in first.items()}
    for variable, each in second.items():
        total = row.get(variable, 0) + each * right
        if total:
            row[variable] = total
        else:
            row.pop(variable, None)
    return row


def may_be_solved(rows: list[Row]) -> bool:
    while True:
        tight = _tightened(rows)
        if tight is None:
            return False
        if not tight or not _ROWS.allows(len(tight)):
            return True
        variable = _cheapest(tight)
        rows = [row for row in tight if variable not in row]
        for lower in tight:
            if lower.get(variable, 0) > 0:
                for upper in tight:
                    if upper.get(variable, 0) < 0:
                        rows.append(combined(lower, -upper[variable], upper, lower[variable]))


def _tightened(rows: list[Row]) -> list[Row] | None:
    """The strongest row in each direction; None if one is false by itself."""
    best: dict[object, Row] = {}
    for row in rows:
        divisor = 0
        for variable, each in row.items():
            if variable:
                divisor = gcd(divisor, each)
        if divisor == 0:
            if row.get(0, 0) < 0:
                return None
            continue
        if divisor > 1:
            row = {variable: each // divisor for variable, each in row.items()}
        key = frozenset([item for item in row.items() if item[0]])
        old = best.get(key)
        if old is None or row.get(0, 0) < old.get(0, 0):
            best[key] = row
    return list(best.values())


def _cheapest(rows: list[Row]) -> int:
    """The variable whose elimination makes the fewest rows. With coefficients of 1 it loses nothing."""
    counts: dict[int, list[int]] = {}
    for row in rows:
        for variable, each in row.items():
            if variable:
                entry = counts.setdefault(variable, [0, 0, 0])
                entry[int(each > 0)] += 1
                entry[2] |= int(abs(each) > 1)
    return min([(entry[0] * entry[1] * (1 + 8 * entry[2]), variable) for variable, entry in counts.items()])[
        1
    ]
