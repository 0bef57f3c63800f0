"""Modules as the bytes of a file: text in the encodings that people save it in, or bitcode."""

from __future__ import annotations

import re
from typing import Final

from midend.ir.module import Module
from midend.support.encodings import as_utf8
from midend.text.bitcode import bitcode_to_text, is_bitcode, text_to_bitcode
from midend.text.diagnostics import NodeFaults, SourceError
from midend.text.limits import LARGEST_FILE
from midend.text.printer import print_module
from midend.text.reader import parse_bytes

_NEWEST_VERSION: Final = 22
_EMIT: Final = "make IR with 'clang -S -emit-llvm' or 'rustc --emit=llvm-ir'"
_OTHER_LANGUAGES: Final[list[tuple[bytes, str]]] = [
    (rb"^\s*\.(text|file|section|globl)\b", f"assembly code; {_EMIT}"),
    (rb"^(pub )?fn \w+|^use \w+::", "Rust source; make IR with 'rustc --emit=llvm-ir'"),
    (
        rb"^\s*#\s*(include|define|pragma|if)|^(static|int|void|typedef|struct|unsigned|extern|char|long|double)\b.*[;{)]",
        "C or C++ source; make IR with 'clang -O2 -Xclang -disable-llvm-passes -S -emit-llvm'",
    ),
]


def module_text(data: bytes, filename: str) -> bytes:
    """The UTF-8 text of the module in a file."""
    if len(data) > LARGEST_FILE:
        raise SourceError(f"{filename}: error: the file is larger than the limit of {LARGEST_FILE >> 20} MiB")
    if is_bitcode(data):
        return bitcode_to_text(data, filename)
    text = as_utf8(data)
    if text is None:
        raise SourceError(f"{filename}: error: the file starts as UTF-16 or UTF-32 but is damaged")
    return text if b"\n" in text else text.replace(b"\r", b"\n")


def read_module(
    data: bytes, filename: str, triple: str = "", layout: str = "", node_faults: NodeFaults | None = None
) -> Module:
    """The module in a file, not yet verified. A triple or a data layout overrides the module's own."""
    text = module_text(data, filename)
    try:
        return parse_bytes(text, filename, triple, layout, None, node_faults)
    except SourceError as error:
        cause = _likely_cause(text)
        if not cause:
            raise
        raise SourceError(f"{error}\n{filename}: note: {cause}") from None


def _likely_cause(text: bytes) -> str:
    """Why a file might not be IR that we can read; empty if it just has a mistake."""
    producer = re.search(rb'!"[^"\n]*clang version (\d{1,3})\.', text)
    if producer is not None and int(producer[1]) > _NEWEST_VERSION:
        return f"this IR comes from LLVM {int(producer[1])}, and midend reads that of LLVM {_NEWEST_VERSION} and older"
    head = text[:4096]
    if b"\0" in head or head.startswith(b"!<arch>"):
        return f"this is not LLVM IR but a binary file{_kind_of(head)}; unpack it, or {_EMIT}"
    if re.search(rb"^(define |declare |target |source_filename|; ModuleID)", head, re.MULTILINE) is None:
        for pattern, description in _OTHER_LANGUAGES:
            if re.search(pattern, head, re.MULTILINE) is not None:
                return f"this is not LLVM IR but looks like {description}"
    return ""


def _kind_of(head: bytes) -> str:
    import puremagic

    try:
        return f" ({puremagic.magic_string(head)[0].name})"
    except puremagic.PureError:
        return ""


def encode_module(module: Module, bitcode: bool) -> bytes:
    text = print_module(module)
    return text_to_bitcode(text) if bitcode else text.encode("utf-8", "surrogateescape")
