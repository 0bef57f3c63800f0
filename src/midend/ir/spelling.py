"""How names and strings are spelled in IR text.

Names are `str`; a byte that is not UTF-8 is held as a surrogate escape.
"""

from typing import Final

_PLAIN: Final = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"
_ESCAPES: Final[list[str]] = [
    "\\\\" if byte == 92 else chr(byte) if 32 <= byte < 127 and byte != 34 else f"\\{byte:02X}"
    for byte in range(256)
]


def quote_bytes(data: bytes) -> str:
    return '"' + data.decode("latin-1").translate(_ESCAPES) + '"'


def quote(text: str) -> str:
    return quote_bytes(text.encode("utf-8", "surrogateescape"))


def spell_name(name: str) -> str:
    """A name as it stands after its `%` or `@`: quoted only if it must be."""
    if name and not name.strip(_PLAIN) and not 48 <= ord(name[0]) <= 57:
        return name
    return quote(name)
