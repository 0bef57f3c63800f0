"""Bitcode, which llvmlite converts to and from text.

LLVM crashes on some damaged bitcode and aborts on some modules, so it runs in a process of its own.
"""

from __future__ import annotations

import sys
from typing import Final

from midend.support.errors import MidendError
from midend.text.diagnostics import SourceError

_PRELUDE: Final = "import sys; from llvmlite import binding; data = sys.stdin.buffer.read(); "
_DISASSEMBLE: Final = "sys.stdout.buffer.write(str(binding.parse_bitcode(data)).encode())"
_ASSEMBLE: Final = (
    "sys.stdout.buffer.write(binding.parse_assembly(data.decode(errors='replace')).as_bitcode())"
)
# LLVM's reason follows, with no traceback.
_HOOK: Final = "import sys; sys.excepthook = lambda kind, error, _: sys.exit(f'{kind.__name__}: {error}'); "


def is_bitcode(data: bytes) -> bool:
    """Whether it starts as bitcode does, bare or in Apple's wrapper."""
    return data.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))


def _convert(program: str, data: bytes) -> tuple[bytes, str]:
    """The result, and what went wrong, if anything did."""
    import subprocess

    words = [sys.executable, "-P", "-c", _HOOK + _PRELUDE + program]
    child = subprocess.run(words, input=data, capture_output=True)
    if child.returncode == 0:
        return child.stdout, ""
    reason = child.stderr.decode("utf-8", "replace").strip().removeprefix("RuntimeError: ")
    return b"", reason[:1000] or "LLVM crashed on it"


def bitcode_to_text(data: bytes, filename: str) -> bytes:
    text, reason = _convert(_DISASSEMBLE, data)
    if not reason:
        return text
    if reason.startswith(("ModuleNotFoundError", "ImportError")):
        raise SourceError(f"{filename}: error: reading bitcode needs llvmlite ({reason})")
    reason = reason.splitlines()[-1][:200]
    raise SourceError(
        f"{filename}: error: the bitcode is truncated, damaged, or from an LLVM newer than 22 ({reason})"
    )


def text_to_bitcode(text: str) -> bytes:
    data, reason = _convert(_ASSEMBLE, text.encode("utf-8", "surrogateescape"))
    if not reason:
        return data
    if reason.startswith(("ModuleNotFoundError", "ImportError")):
        raise MidendError(f"error: writing bitcode needs llvmlite ({reason})")
    raise MidendError(f"error: cannot write bitcode, since LLVM refuses the module: {reason}")
