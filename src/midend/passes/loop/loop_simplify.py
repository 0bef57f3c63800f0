"""`loop-simplify`: gives each loop a preheader, one back edge and exit blocks of its own."""

from __future__ import annotations

from midend.edit.loops.form import SIMPLIFIED, establish
from midend.ir.function import Function


def run(function: Function) -> None:
    establish(function, SIMPLIFIED)
