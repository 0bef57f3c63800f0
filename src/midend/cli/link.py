"""`midend-link`: a linker for rustc that first optimizes and compiles the crates' bitcode with `midend cc`."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_USAGE = """A linker for rustc, which first optimizes and compiles the crates' bitcode. Give cargo these RUSTFLAGS:
-Cno-prepopulate-passes -Cpasses=name-anon-globals -Clinker-plugin-lto -Ccodegen-units=1 -Clinker=midend-link"""
_COMPILE = [
    str(Path(sys.argv[0]).with_name("midend")),
    "cc",
    "-w",
    "-fPIC",
    "-ffunction-sections",
    "-fdata-sections",
    "-c",
    "-xir",
]


def _is_bitcode(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"BC\xc0\xde"


def _compiled(word: str, folder: Path, level: str) -> str:
    """What to link in place of an object or a crate's archive. The standard library is machine code already."""
    path = Path(word)
    if path.suffix not in (".o", ".rlib") or not path.is_file() or "rustlib" in path.parts:
        return word
    folder.mkdir()
    if path.suffix == ".rlib":
        subprocess.run(["ar", "x", path.resolve()], cwd=folder, check=True)
    objects = sorted(folder.glob("*.o")) if path.suffix == ".rlib" else [path]
    for index, each in enumerate(objects):
        if _is_bitcode(each):
            objects[index] = folder / f"{index}.native"
            subprocess.run([*_COMPILE, level, str(each), "-o", str(objects[index])], check=True)
    if path.suffix == ".o":
        return str(objects[0])
    subprocess.run(["ar", "rcs", folder / path.name, *objects], check=True)
    return str(folder / path.name)


def _expanded(words: list[str]) -> list[str]:
    """rustc puts a long command line in a file."""
    if len(words) != 1 or not words[0].startswith("@"):
        return words
    lines = Path(words[0][1:]).read_text().splitlines()
    return [line.replace("\\ ", " ").replace("\\\\", "\\") for line in lines]


def main() -> int:
    if sys.argv[1:] in ([], ["--help"], ["-h"]):
        print(f"usage: midend-link [CC'S FLAGS] FILE...\n\n{_USAGE}")
        return 0
    try:
        words = _expanded(sys.argv[1:])
        level = "-O3" if any("-plugin-opt=O3" in word for word in words) else "-O2"
        words = [word for word in words if "-plugin-opt" not in word]
        with (
            tempfile.TemporaryDirectory(prefix="midend-link-") as folder,
            ThreadPoolExecutor(os.cpu_count()) as pool,
        ):
            folders = [Path(folder, str(index)) for index in range(len(words))]
            return subprocess.call(["cc", *pool.map(_compiled, words, folders, [level] * len(words))])
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"midend-link: error: {error}", file=sys.stderr)
        return 1
