"""`lcssa`: sends each value that is used after its loop through a phi in an exit block."""

from __future__ import annotations

from midend.edit.loops.form import CLOSED, establish
from midend.ir.function import Function


def run(function: Function) -> None:
    establish(function, CLOSED)
