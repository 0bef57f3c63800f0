"""A `MidendError` is the user's to fix. Anything else that escapes is a fault of ours."""

from __future__ import annotations

from typing import Any


class MidendError(Exception):
    """Bad input or misuse. The message is complete, and the command line prints it as it is."""

    def __reduce__(self) -> tuple[Any, ...]:
        """It crosses to another process with its class, its message and its plain fields, but without IR."""
        fields = {name: _portable(value) for name, value in vars(self).items()}
        return BaseException.__new__, (type(self), str(self)), fields


def _portable(value: object) -> object:
    if isinstance(value, list):
        return [each for each in value if isinstance(each, str)]
    return value if isinstance(value, str | bytes | int | float) else None


class PatternError(MidendError):
    """A rule or a pattern that cannot be read. The fault lies `offset` characters into its text."""

    offset = 0


class IRError(MidendError):
    """An edit that would corrupt the IR. It is refused before anything changes."""


class ErasedValueError(IRError):
    """An erased value was used or edited."""


class StaleAnalysisError(MidendError):
    """A result was kept across a change and cannot refresh itself, or contradicts a fresh one."""


class PassFault(Exception):
    """A built-in pass raised, or left the IR or an analysis wrong. It is our fault; see `__cause__`."""
