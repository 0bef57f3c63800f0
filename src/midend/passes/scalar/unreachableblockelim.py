"""`unreachableblockelim`: deletes the blocks that the entry does not reach, as is done before any pass."""

from __future__ import annotations

from midend.ir.function import Function
from midend.ir.reachability import remove_unreachable_blocks


def run(function: Function) -> None:
    remove_unreachable_blocks(function)
