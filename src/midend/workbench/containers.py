"""Collections of views that follow edits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar, cast

from midend.pipeline.options import suggestion
from midend.workbench import core
from midend.workbench.views import not_erased, view, views

Kind = TypeVar("Kind")


class _Survivors(tuple[Any, ...]):
    """Iterating skips what has been erased by its turn."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return filter(not_erased, super().__iter__())


def survivors(values: Iterable[core.Value]) -> tuple[Any, ...]:
    return _Survivors(views(values))


class ByName(Mapping[str, Kind]):
    """Globals by name. It follows edits, also while it is iterated."""

    def __init__(self, table: Mapping[str, core.Global]) -> None:
        self._table = table

    def __getitem__(self, name: str) -> Kind:
        if name not in self._table:
            raise KeyError(f"there is no @{name}{suggestion(str(name).removeprefix('@'), self._table)}")
        return cast(Kind, view(self._table[name]))

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self._table else default

    def __contains__(self, name: object) -> bool:
        return name in self._table

    def __iter__(self) -> Iterator[str]:
        return (name for name in list(self._table) if name in self._table)

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return repr(dict(self))
