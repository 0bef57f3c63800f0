"""`loop-simplify`: gives each loop a preheader, one back edge and exit blocks of its own."""

from __future__ import annotations

from midend.ir.function import Function
from midend.rewrite.loop_form import SIMPLIFIED, establish


def run(function: Function) -> None:
    establish(function, SIMPLIFIED)
