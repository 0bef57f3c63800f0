"""Verifies and prints each function when the last pass is done with it, while it is in the cache or in a worker."""

from __future__ import annotations

from typing import Final

from midend.ir.function import Function, PrintedBody
from midend.ir.module import Module
from midend.pipeline.plan import Group, Step
from midend.pipeline.table import FUNCTION
from midend.support.errors import MidendError
from midend.text.holes import print_with_holes
from midend.verify.verifier import Checked, verify_function

# All that these ask of a body is which globals it mentions.
_BLIND_PASSES: Final = ("globaldce", "constmerge")


def last_to_see_bodies(plan: Group) -> Group | None:
    """The group of function passes after which no pass looks at an instruction, if there is one."""
    for item in reversed(plan.items):
        if isinstance(item, Group):
            return item if item.kind == FUNCTION else None
        if isinstance(item, Step) and item.info.name not in _BLIND_PASSES:
            break
    return None


class Sealer:
    def __init__(self, module: Module) -> None:
        self._checked = Checked(module)

    def print(self, function: Function) -> PrintedBody | None:
        """None if the body must stay.

        A later pass may remove unreachable blocks, a constant may name a block, or the verifier may have to report.
        """
        if not function.ranked or any(block.address is not None for block in function.blocks):
            return None
        try:
            verify_function(function, self._checked)
        except MidendError:
            return None
        return print_with_holes(function)

    def seal(self, function: Function) -> None:
        printed = self.print(function)
        if printed is not None:
            function.keep_as_text(printed)
