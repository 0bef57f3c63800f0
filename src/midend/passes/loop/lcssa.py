"""`lcssa`: sends each value that is used after its loop through a phi in an exit block."""

from __future__ import annotations

from midend.ir.function import Function
from midend.rewrite.loop_form import CLOSED, establish


def run(function: Function) -> None:
    establish(function, CLOSED)
