"""What a loop's metadata asks of the vectorizer."""

from __future__ import annotations

from typing import final

from midend.cfg.loop_metadata import has_option, option_number
from midend.cfg.loops import Loop
from midend.edit.loops.nests.plan import MOST_COPIES

_MOST_LANES = 64


def _power_of_two(number: int | None, most: int) -> int:
    return number if number is not None and 0 < number <= most and not number & (number - 1) else 0


@final
class Hints:
    """A count of 0 is the planner's to choose."""

    def __init__(self, loop: Loop) -> None:
        enabled = option_number(loop, "vectorize.enable")
        self.lanes = _power_of_two(option_number(loop, "vectorize.width"), _MOST_LANES)
        self.copies = _power_of_two(option_number(loop, "interleave.count"), MOST_COPIES)
        self.is_forced = bool(enabled) or self.lanes > 1
        self.is_done = has_option(loop, "isvectorized")
        self.is_forbidden = enabled == 0 or (self.lanes == 1 and self.copies <= 1)
        self.is_forbidden |= has_option(loop, "disable_nonforced") and not self.is_forced

    @property
    def says_anything(self) -> bool:
        return self.is_forced or self.is_forbidden or self.is_done or self.lanes > 0 or self.copies > 0
