"""Reads the files in `costs/`: what each operation takes on one register of each type, on one machine.

An entry is the number of instructions, their latency, and the cycles for which they hold the busiest port. A dash
stands for a call or for code that branches. `benchmarks/costs.py` holds the files against llvm-mca.
"""

from __future__ import annotations

import os
from typing import Final

TYPES: Final = ("i8", "i16", "i32", "i64", "f32", "f64")
SCALAR_TABLES: Final = ("x86-64", "aarch64", "power9")
VECTOR_TABLES: Final = ("sse2", "sse4", "avx2", "avx512", "neon", "vsx")

Entry = tuple[int, int, float]
Table = dict[str, list[Entry | None]]

_READ: Final[dict[str, Table]] = {}


def read_table(name: str) -> Table:
    table = _READ.get(name)
    if table is None:
        with open(
            os.path.join(os.path.dirname(__file__), "costs", f"{name}.costs"), encoding="ascii"
        ) as file:
            rows = [line.split() for line in file.read().splitlines() if not line.startswith("#")]
        table = _READ[name] = {row[0]: [_entry(word) for word in row[1:]] for row in rows}
    return table


def _entry(word: str) -> Entry | None:
    if word == "-":
        return None
    instructions, latency, cycles = word.split("/")
    return int(instructions), int(latency), float(cycles)
