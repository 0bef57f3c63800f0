"""The data layout that a target triple implies, for a module that names no layout of its own."""

from typing import Final

from midend.ir.layout import DataLayout

_X86_SPACES: Final = "p270:32:32-p271:32:32-p272:64:64"

# By how the architecture's name starts; the first that fits counts.
_LAYOUTS: Final[list[tuple[str, str]]] = [
    ("x86_64 amd64", f"e-{_X86_SPACES}-i64:64-i128:128-f80:128-n8:16:32:64-S128"),
    ("i386 i486 i586 i686", f"e-p:32:32-{_X86_SPACES}-i128:128-f64:32:64-f80:32-n8:16:32-S128"),
    ("aarch64_be", "E-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"),
    ("aarch64_32 arm64_32", "e-p:32:32-i64:64-i128:128-n32:64-S128"),
    ("aarch64 arm64", "e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"),
    ("armeb thumbeb", "E-p:32:32-i64:64-v128:64:128-a:0:32-n32-S64"),
    ("arm thumb", "e-p:32:32-i64:64-v128:64:128-a:0:32-n32-S64"),
    ("powerpc64le ppc64le", "e-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512"),
    ("powerpc64 ppc64", "E-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512"),
    ("powerpcle ppc32le ppcle", "e-p:32:32-i64:64-n32"),
    ("powerpc ppc", "E-p:32:32-i64:64-n32"),
    ("riscv64 loongarch64 wasm64 mips64el bpfel", "e-i64:64-i128:128-n32:64-S128"),
    ("riscv32 loongarch32 mipsel hexagon", "e-p:32:32-i64:64-n32-S128"),
    ("wasm32", "e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"),
    ("s390x systemz", "E-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"),
    ("mips64 sparcv9 sparc64 bpfeb", "E-i64:64-i128:128-n32:64-S128"),
    ("mips sparc", "E-p:32:32-i64:64-n32-S64"),
    ("nvptx64", "e-p6:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"),
    ("nvptx", "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"),
    (
        "amdgcn",
        "e-p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32"
        "-i64:64-n32:64-S32-A5-G1-ni:7:8:9",
    ),
    ("avr", "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8"),
    ("msp430", "e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16"),
]

# What an operating system or an ABI changes: the architectures, words of the triple, and the items to add.
_AMENDMENTS: Final[list[tuple[str, str, str]]] = [
    ("x86_64", "x32", "p:32:32"),
    ("i386 i486 i586 i686", "windows win32 mingw cygwin", "i64:64-f64:64-S32"),
    ("i386 i486 i586 i686", "darwin macos ios msvc", "f80:128"),
    ("armv thumbv", "darwin ios", "i64:32:64-f64:32:64-v64:32:64-v128:32:128-S32"),
    ("powerpc ppc", "aix", "f64:32:64"),
]


def implied_layout(triple: str) -> DataLayout:
    """The layout that LLVM would assume. Its text is empty, so the module is printed without one too."""
    text = ""
    for architectures, items in _LAYOUTS:
        if triple.startswith(tuple(architectures.split())):
            text = items
            break
    for architectures, words, items in _AMENDMENTS:
        if triple.startswith(tuple(architectures.split())) and any(word in triple for word in words.split()):
            text += "-" + items
    layout = DataLayout(text)
    layout.text = ""
    return layout
