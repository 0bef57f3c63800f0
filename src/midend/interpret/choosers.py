"""Where a run gets whatever LangRef leaves free.

A chooser is any callable that takes a `Choice` and returns an int, which is taken modulo `count`. The run is
a function of those answers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Final, final

from midend.ir.value import Value

# The reasons for a choice. The first two ask for the bits of one lane.
FREEZE: Final = "freeze"
UNDEF: Final = "undef"
# Which of the values of an expression over undef a use sees.
SAMPLE: Final = "sample"
# The sign and payload of a NaN, the sign of a zero under `nsz`, and whether `fmuladd` is fused.
FLOAT: Final = "float"
# Whether a weak `cmpxchg` fails for no reason.
WEAK: Final = "weak"


@final
class Choice:
    """A request for a number below `count`, by the instruction or constant expression `site`."""

    def __init__(self, reason: str, count: int, site: Value) -> None:
        self.reason = reason
        self.count = count
        self.site = site


Chooser = Callable[[Choice], int]


def choose_zero(choice: Choice) -> int:
    return 0


@final
class SeededChooser:
    """Random answers that favour the extremes. `answers` can be given to a `ReplayChooser`."""

    def __init__(self, seed: int) -> None:
        import random

        self._random = random.Random(seed)
        self.answers: list[int] = []

    def __call__(self, choice: Choice) -> int:
        count = choice.count
        if count > 8 and self._random.random() < 0.5:
            answer = self._random.choice([0, 1, count - 1, count // 2, count // 2 - 1])
        else:
            answer = self._random.randrange(count)
        self.answers.append(answer)
        return answer


@final
class ReplayChooser:
    """The given answers in order, and then zeros. Calling `advance` between runs tries every choice."""

    def __init__(self, answers: Iterable[int] = ()) -> None:
        self.answers = list(answers)
        self._counts: list[int] = []

    def __call__(self, choice: Choice) -> int:
        position = len(self._counts)
        self._counts.append(choice.count)
        if position == len(self.answers):
            self.answers.append(0)
        return self.answers[position]

    def breadth(self) -> int:
        """The number of runs that there would be, if all met the choices that this one did."""
        product = 1
        for count in self._counts:
            product *= count
        return product

    def advance(self) -> bool:
        """Get ready for the next run in depth-first order; False if there is none."""
        counts = self._counts
        self._counts = []
        del self.answers[len(counts) :]
        while self.answers:
            answer = self.answers.pop() + 1
            if answer < counts[len(self.answers)]:
                self.answers.append(answer)
                return True
        return False
