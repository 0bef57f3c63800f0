"""What the page shows of a function as it was written: its name and its lines."""

from __future__ import annotations

import linecache
import os
import re
import shutil
import subprocess

from midend.ir.debug_info import position_in_caller
from midend.ir.function import Function

_MOST_LINES = 600


def demangled(names: list[str]) -> list[str]:
    """C++, Rust and numba names, by binutils' or LLVM's `c++filt`. Without either they stay as they are."""
    program = shutil.which("llvm-cxxfilt-22") or shutil.which("llvm-cxxfilt") or shutil.which("c++filt")
    mangled = [name for name in names if re.fullmatch(r"_[ZR][\w.$]+", name, re.ASCII)]
    if program is None or not mangled:
        return names
    printed = subprocess.run(
        [program], input="\n".join(mangled), capture_output=True, text=True, errors="replace"
    )
    plain = dict(zip(mangled, printed.stdout.splitlines()))
    # numba's tags and Rust's hashes only tell versions apart.
    return [
        re.sub(r"\[abi:\w+\]|::h[0-9a-f]{16}$", "", plain[name]) if name in plain else name for name in names
    ]


def source_of(function: Function) -> tuple[str, int, list[str]]:
    """The file's name, the number of the first line, and the lines; none without debug information or the file."""
    subprogram = function.get_metadata("dbg")
    file = None if subprogram is None else subprogram.node_field("file")
    if subprogram is None or file is None:
        return "", 0, []
    name, folder = (file.text_field(field).strip('"') for field in ("filename", "directory"))
    first = subprogram.number_field("line") or 1
    positions = [position_in_caller(each.location) for each in function.instructions]
    last = min(max([line for each, line, _ in positions if each == name], default=first), first + _MOST_LINES)
    path = os.path.join(folder, name)
    # Only a file that is named like source is read, since the IR may come from anyone and the page may go to anyone.
    is_source = re.search(
        r"\.(c|cc|cpp|cxx|h|hh|hpp|inc|tcc|m|mm|rs|py|jl|swift|zig|f90)$", name
    ) and os.path.isfile(path)
    return (
        name,
        first,
        [each.rstrip() for each in linecache.getlines(path)[first - 1 : last]] if is_source else [],
    )
