"""The base of views. It stays interpreted, as the public classes do, so that they keep their docstrings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn


class ReadOnly:
    """The base of the objects that the API hands out."""

    __slots__ = ("__weakref__", "_core")
    _core: Any

    def __init__(self) -> None:
        raise TypeError(
            f"{type(self).__name__} objects are not made directly; see help(midend.{type(self).__name__})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"{self!r} cannot be copied or pickled apart from its module; copy the module")

    # Hidden, or a type checker would allow any assignment.
    if not TYPE_CHECKING:

        def __setattr__(self, name, value):
            if not name.startswith("_") and getattr(getattr(type(self), name, None), "fset", None) is None:
                _refuse_assignment(self, name)
            object.__setattr__(self, name, value)


def _refuse_assignment(subject: object, name: str) -> NoReturn:
    kind = type(subject).__name__
    if hasattr(type(subject), name):
        raise AttributeError(f"`{name}` cannot be assigned; help(midend.{kind}) lists the methods that edit")
    raise AttributeError(
        f"this {kind} has no field `{name}`; keep your own data in a dictionary, with it as key"
    )
