"""How often a loop takes its back edge. There are three kinds of answer, and they are different types.

A count is unsigned, is invariant in its loop, and may be wider or narrower than the loop's counters.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.expression import CONSTANT, Expression, NoAnswer
from midend.ir.block import Block
from midend.support.budget import Budget

NO_LIMIT: Final = -1
_MOST_LIMITS: Final = Budget("evolution.counts: most limits", 4)


@final
class ExitCount:
    """The count up to one exit, which is all that it speaks of: the loop may be left earlier in another way.

    Whenever the test in `exiting` is made, it leaves if and only if `exact` back edges have been taken. No back
    edge is taken beyond `maximum` or `constant_maximum`, where those are known.
    """

    def __init__(
        self,
        exiting: Block,
        exact: Expression | NoAnswer,
        maximum: Expression | None = None,
        constant_maximum: int = NO_LIMIT,
    ) -> None:
        self.exiting = exiting
        self.exact = exact
        self.maximum = exact if isinstance(exact, Expression) else maximum
        self.constant_maximum = constant_maximum
        if self.maximum is not None and self.maximum.kind == CONSTANT:
            self.constant_maximum = lesser_limit(constant_maximum, self.maximum.constant)
        self.is_never_taken = False


@final
class UpperBound:
    """The back edge is taken at most `expression` times, and at most `constant` times."""

    def __init__(self, expression: Expression, constant: int) -> None:
        self.expression = expression
        self.constant = constant


@final
class CertainCount:
    """Once entered, the loop takes its back edge just this often, and then leaves by a branch.

    Only this kind of count may justify running something early or removing it.
    """

    def __init__(self, expression: Expression) -> None:
        self.expression = expression


@final
class LoopCounts:
    """All that is known of one loop. `exact` holds on the condition that the loop is left by a branch."""

    def __init__(
        self, exits: list[ExitCount], exact: Expression | NoAnswer, maximum: Expression | None
    ) -> None:
        self.exits = exits
        self.exact = exact
        self.maximum = maximum
        self.constant_maximum = NO_LIMIT
        self.by_block = {each.exiting: each for each in exits}
        self._limits: list[Expression] = []
        for each in exits:
            self.constant_maximum = lesser_limit(self.constant_maximum, each.constant_maximum)
            if (
                each.maximum is not None
                and each.maximum.kind != CONSTANT
                and _MOST_LIMITS.has_room(len(self._limits))
            ):
                self._limits.append(each.maximum)

    def symbolic_limits(self) -> list[Expression]:
        return self._limits


def lesser_limit(first: int, second: int) -> int:
    return max(first, second) if first < 0 or second < 0 else min(first, second)
