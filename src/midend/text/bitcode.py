"""Bitcode, which llvmlite converts to and from text. It is slow to import, so that waits until it is needed."""

from __future__ import annotations

import sys
from typing import Final

from midend.support.errors import MidendError
from midend.text.diagnostics import SourceError

_DISASSEMBLE: Final = """
import sys
from llvmlite import binding
sys.stdout.buffer.write(str(binding.parse_bitcode(sys.stdin.buffer.read())).encode())
"""


def is_bitcode(data: bytes) -> bool:
    """Whether it starts as bitcode does, bare or in Apple's wrapper."""
    return data.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))


def bitcode_to_text(data: bytes, filename: str) -> bytes:
    import subprocess

    # LLVM crashes on some damaged bitcode, so it gets a process of its own.
    child = subprocess.run([sys.executable, "-P", "-c", _DISASSEMBLE], input=data, capture_output=True)
    if child.returncode == 0:
        return child.stdout
    lines = child.stderr.decode("utf-8", "replace").strip().splitlines()
    reason = lines[-1][:200] if lines else "LLVM crashed on it"
    if reason.startswith(("ModuleNotFoundError", "ImportError")):
        raise SourceError(f"{filename}: error: reading bitcode needs llvmlite ({reason})")
    raise SourceError(
        f"{filename}: error: the bitcode is truncated, damaged, or from an LLVM newer than 22 ({reason})"
    )


def text_to_bitcode(text: str) -> bytes:
    from llvmlite import binding

    try:
        data: bytes = binding.parse_assembly(text, binding.create_context()).as_bitcode()
    except RuntimeError as error:
        raise MidendError(f"error: cannot write bitcode, since LLVM refuses the module: {error}") from None
    return data
