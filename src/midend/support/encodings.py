"""Text files as editors and shells save them."""

from __future__ import annotations

from typing import Final

_BYTE_ORDER_MARKS: Final[list[tuple[bytes, str]]] = [
    (b"\xff\xfe\0\0", "utf-32"),
    (b"\0\0\xfe\xff", "utf-32"),
    (b"\xff\xfe", "utf-16"),
    (b"\xfe\xff", "utf-16"),
]


def as_utf8(data: bytes) -> bytes | None:
    """The text without its byte-order mark; None if it is not in the encoding that the mark names."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            try:
                return data.decode(encoding).encode("utf-8")
            except UnicodeError:
                return None
    return data.removeprefix(b"\xef\xbb\xbf")
