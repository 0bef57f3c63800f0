"""Text files as editors and shells save them."""

from __future__ import annotations

import json


def as_utf8(data: bytes) -> bytes | None:
    """The text without its byte-order mark; None if it is not in the UTF-16 or UTF-32 that it starts in."""
    encoding = json.detect_encoding(data)
    try:
        # Bytes that are not UTF-8 pass through, as names and strings in IR may hold any.
        errors = "surrogateescape" if encoding == "utf-8-sig" else "strict"
        return data if encoding == "utf-8" else data.decode(encoding, errors).encode("utf-8", errors)
    except UnicodeError:
        return None
