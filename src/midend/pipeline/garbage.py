"""Collects the cycles that analyses leave behind, in a command that has turned Python's collector off."""

from __future__ import annotations

import gc
from typing import Final

# About 50 MB of objects. Most modules never make so many, and pay nothing.
_MOST_LEAKED: Final = 500_000
# So few are still in the cache, where collecting them costs a third of what it would later.
_MOST_UNCOLLECTED: Final = 2000


class Collector:
    def __init__(self, is_needed: bool) -> None:
        self._is_needed = is_needed
        self._has_leaked = False

    def skip_survivors(self) -> None:
        """Between groups, where nearly all that there is is live, so that no collection need look at it."""
        if self._is_needed:
            gc.freeze()

    def tidy(self) -> None:
        """Between functions."""
        count = gc.get_count()[0] if self._is_needed else 0
        if self._has_leaked and count > _MOST_UNCOLLECTED:
            gc.collect(0)
        elif count > _MOST_LEAKED:
            self._has_leaked = True
            gc.freeze()
