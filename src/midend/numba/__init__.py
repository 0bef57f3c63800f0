"""Lets midend optimize numba's functions in LLVM's place: `enable()`, `@njit`, or `MIDEND_NUMBA=1`.

numba imports this in every program once midend is installed, so it imports nothing until it is asked.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["disable", "enable", "explain", "njit"]


def enable(pipeline: str | None = None, *, validate: bool = False, timeout: float = 10.0) -> None:
    """Optimize all that numba compiles from now on, with `pipeline` or else the level of `NUMBA_OPT`.

    With `validate` each change is checked, for at most `timeout` seconds. One that is refuted is undone, with a
    warning.
    """
    from midend.numba.hooks import SWITCH, install
    from midend.numba.optimizing import Settings

    settings = Settings(pipeline, validate, timeout)
    install()
    SWITCH.turn(settings)


def disable() -> None:
    """Leave to numba all that it compiles from now on, but for the functions made by `njit`."""
    from midend.numba.hooks import SWITCH

    SWITCH.turn(None)


def njit(
    target: Any = None,
    *,
    pipeline: str | None = None,
    validate: bool = False,
    timeout: float = 10.0,
    **options: Any,
) -> Any:
    """`numba.njit`, with its signatures and options, for a function that midend optimizes whatever the switch says."""
    from midend.numba.hooks import marked
    from midend.numba.optimizing import Settings

    settings = Settings(pipeline, validate, timeout)
    is_function = hasattr(target, "__code__")

    def decorate(function: Any) -> Any:
        import numba

        return numba.njit(None if is_function else target, **options)(marked(function, settings))

    return decorate(target) if is_function else decorate


def explain(function: Any, *arguments: Any) -> Any:
    """What midend does to each loop of a function, or what stops it: for example `arguments`, or the calls so far.

    The result prints as text, and shows as a table in a notebook. The function itself is not compiled again.
    """
    from midend.numba.explaining import explanation

    return explanation(function, arguments)


def _start() -> None:
    """numba calls this, by its `numba_extensions` entry point, before it compiles anything."""
    if os.environ.get("MIDEND_NUMBA", "").strip().lower() not in ("", "0", "false", "no", "off"):
        from midend.numba.hooks import SWITCH

        if not SWITCH.was_turned:
            enable(os.environ.get("MIDEND_NUMBA_PASSES") or None)
