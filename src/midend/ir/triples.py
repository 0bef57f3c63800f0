"""The data layout that a triple implies, for modules that state none."""

from __future__ import annotations

from typing import Final

from midend.ir.layout import DataLayout

_MIXED: Final = "p270:32:32-p271:32:32-p272:64:64"
_X86_64: Final = f"e-m:e-{_MIXED}-i64:64-i128:128-f80:128-n8:16:32:64-S128"
_X86: Final = f"e-m:e-p:32:32-{_MIXED}-i128:128-f64:32:64-f80:32-n8:16:32-S128"
_AARCH64: Final = f"e-m:e-{_MIXED}-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
_ARM: Final = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
_POWER: Final = "i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512"

# As on Linux. Other systems differ in name mangling and a few alignments.
_LAYOUTS: Final = {
    "x86_64": _X86_64,
    "amd64": _X86_64,
    "i386": _X86,
    "i486": _X86,
    "i586": _X86,
    "i686": _X86,
    "aarch64": _AARCH64,
    "arm64": _AARCH64,
    "arm": _ARM,
    "thumb": _ARM,
    "powerpc64le": f"e-m:e-Fn32-{_POWER}",
    "ppc64le": f"e-m:e-Fn32-{_POWER}",
    "powerpc64": f"E-m:e-Fi64-{_POWER}",
    "ppc64": f"E-m:e-Fi64-{_POWER}",
    "powerpc": "E-m:e-p:32:32-Fn32-i64:64-n32",
    "riscv64": "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    "riscv32": "e-m:e-p:32:32-i64:64-n32-S128",
    "wasm32": "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
    "s390x": "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
    "mips": "E-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
    "mips64el": "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
    "nvptx64": "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    "amdgcn": "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-"
    "p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-"
    "v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9",
    "avr": "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
    "msp430": "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
}
_PLAIN_SYSTEMS: Final = ("", "unknown", "pc", "none", "linux", "gnu", "elf", "eabi", "gnueabi", "gnueabihf")
# Where the other systems differ in more than mangling: the architecture, a word of the triple, the layout.
_VARIANTS: Final = [
    ("x86_64", "x32", _X86_64.replace("m:e", "m:e-p:32:32")),
    ("aarch64", "ilp32", _AARCH64.replace("m:e", "m:e-p:32:32")),
    ("i386", "apple", _X86.replace("f80:32", "f80:128")),
    ("i686", "apple", _X86.replace("f80:32", "f80:128")),
    ("i386", "win", f"e-p:32:32-{_MIXED}-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"),
    ("i686", "win", f"e-p:32:32-{_MIXED}-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"),
    ("powerpc64", "aix", f"E-Fi64-f64:32:64-{_POWER}"),
    ("powerpc", "aix", "E-p:32:32-Fi32-i64:64-n32-f64:32:64"),
]


def implied_layout(triple: str) -> DataLayout:
    """The triple's layout. It has a text, to be printed, only where it is sure to be the one that LLVM infers."""
    words = triple.split("-")
    architecture = words[0]
    if architecture.startswith(("armv", "thumbv")) and not architecture.endswith("eb"):
        architecture = "arm"
    text = _LAYOUTS.get(architecture, "")
    for name, word, variant in _VARIANTS:
        if name == architecture and word in triple.replace("darwin", "apple"):
            text = variant
    layout = DataLayout(text)
    for word in words[1:]:
        if word not in _PLAIN_SYSTEMS:
            layout.text = ""
    return layout
