"""Reading the files that commands are given."""

from __future__ import annotations

import os
from typing import Final

from midend.support.errors import MidendError
from midend.text.limits import LARGEST_FILE

_CHUNK: Final = 1 << 20
# In the process of a folder run's task: where the contents of each input lie.
STAND_INS: Final[dict[str, str]] = {}


def read_bytes(path: str) -> bytes:
    """The contents of a file, or for `-` of standard input."""
    try:
        with open(0 if path == "-" else STAND_INS.get(path, path), "rb", closefd=path != "-") as file:
            size = os.fstat(file.fileno()).st_size
            chunks: list[bytes] = []
            while size <= LARGEST_FILE:
                # A plain file comes in one piece, which is then not copied.
                chunk = file.read(_CHUNK if chunks else max(size, _CHUNK))
                if not chunk:
                    return b"".join(chunks)
                size = len(chunk) + (size if chunks else 0)
                chunks.append(chunk)
    except OSError as error:
        raise MidendError(f"{path}: error: could not open input file: {error.strerror}") from None
    raise MidendError(
        f"{display_name(path)}: error: the file is larger than the limit of {LARGEST_FILE >> 20} MiB"
    )


def display_name(path: str) -> str:
    return "<stdin>" if path == "-" else path
