"""Reading the files that commands are given."""

from __future__ import annotations

import sys

from midend.support.errors import MidendError


def read_bytes(path: str) -> bytes:
    """The contents of a file, or for `-` of standard input."""
    try:
        if path == "-":
            return sys.stdin.buffer.read()
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise MidendError(f"{path}: error: could not open input file: {error.strerror}") from None


def display_name(path: str) -> str:
    return "<stdin>" if path == "-" else path
