"""Bitcode, which llvmlite converts to and from text. It is slow to import, so that waits until it is needed."""

from __future__ import annotations

from midend.support.errors import MidendError
from midend.text.diagnostics import SourceError


def is_bitcode(data: bytes) -> bool:
    """Whether it starts as bitcode does, bare or in Apple's wrapper."""
    return data.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))


def bitcode_to_text(data: bytes, filename: str) -> bytes:
    from llvmlite import binding

    try:
        text: str = str(binding.parse_bitcode(data, binding.create_context()))
    except RuntimeError as error:
        reason = str(error).strip().splitlines()[-1]
        raise SourceError(
            f"{filename}: error: the bitcode is truncated, damaged, or from an LLVM newer than 22 ({reason})"
        ) from None
    return text.encode("utf-8", "surrogateescape")


def text_to_bitcode(text: str) -> bytes:
    from llvmlite import binding

    try:
        data: bytes = binding.parse_assembly(text, binding.create_context()).as_bitcode()
    except RuntimeError as error:
        raise MidendError(f"error: cannot write bitcode, since LLVM refuses the module: {error}") from None
    return data
