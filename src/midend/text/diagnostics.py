"""Errors that point at a place in a module's text."""

from typing import Final

from midend.ir.metadata import MetadataNode
from midend.support.errors import MidendError

_CONTEXT: Final = 160  # How much of a very long line is shown on each side of the caret.
_LONGEST_MESSAGE: Final = 1000

# Debug nodes that are well written but make no sense, each with the position of its fault and a message.
NodeFaults = dict[MetadataNode, tuple[int, str]]


class SourceError(MidendError):
    """Its text is `file:line:column: error: message`, then the line, then a caret."""


def error_at(data: bytes, filename: str, position: int, message: str) -> SourceError:
    start = data.rfind(b"\n", 0, position) + 1
    end = data.find(b"\n", position)
    if end < 0:
        end = len(data)
    line = data.count(b"\n", 0, start) + 1
    before = _readable(data[max(start, position - _CONTEXT) : position])
    after = _readable(data[position : min(end, position + _CONTEXT)].rstrip(b"\r"))
    if len(message) > _LONGEST_MESSAGE:
        message = message[: _LONGEST_MESSAGE // 2] + " ... " + message[-_LONGEST_MESSAGE // 2 :]
    place = f"{filename}:{line}:{position - start + 1}"
    return SourceError(f"{place}: error: {message}\n{(before + after).expandtabs()}\n{_caret(before)}")


def _readable(data: bytes) -> str:
    text = data.decode("utf-8", "replace")
    return "".join([each if each.isprintable() or each == "\t" else "?" for each in text])


def _caret(before: str) -> str:
    return " " * len(before.expandtabs()) + "^"
