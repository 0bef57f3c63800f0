"""A limit on the effort of a search, which says under `-stats` how often it cut one short.

    _USES: Final = Budget("uses of an alloca", 256)
    ...
    seen += 1
    if not _USES.allows(seen):
        return None

A budget is a constant, and the search counts for itself, so nothing is allocated and searches may nest. Running out
must cost precision only. A threshold of profit, such as the most that is worth copying, is no budget.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, TypeVar, final

_Item = TypeVar("_Item")
_LISTENERS: Final[list[Callable[[str], None]]] = []


@final
class Budget:
    def __init__(self, what: str, size: int) -> None:
        self.size = size
        self._statistic = f"Number of times out of budget: {what} ({size})"

    def allows(self, amount: int) -> bool:
        """Whether this much work in all is within the budget. If not, that is counted."""
        if amount <= self.size:
            return True
        self.run_out()
        return False

    def has_room(self, used: int) -> bool:
        """Whether one more step is within the budget."""
        return self.allows(used + 1)

    def first(self, items: list[_Item]) -> list[_Item]:
        return items if self.allows(len(items)) else items[: self.size]

    def last(self, items: list[_Item]) -> list[_Item]:
        return items if self.allows(len(items)) else items[-self.size :]

    def run_out(self) -> None:
        """Count an exhaustion that the search found by itself, as after `for _ in range(budget.size)`."""
        for listener in _LISTENERS:
            listener(self._statistic)


def on_exhaustion(listener: Callable[[str], None]) -> None:
    if listener not in _LISTENERS:
        _LISTENERS.append(listener)
