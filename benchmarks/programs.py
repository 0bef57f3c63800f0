"""Builds real programs from Debian's source packages with midend and with LLVM, tests them, and times them.

    python benchmarks/programs.py [--work FOLDER] [--level O2] [NAME...]

The programs are in programs/table.toml. FOLDER keeps the sources and LLVM's builds for the next run. It needs apt,
clang-22, cargo, zlib1g-dev and a compiled `midend` on the path.
"""

import argparse
import os
import re
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent / "programs"
COMPILERS = {"midend": ["midend", "cc"], "llvm": ["clang-22"]}
TEXT_BYTES = 6_000_000
RUNS = 7
RUST_FLAGS = "-Cno-prepopulate-passes -Cpasses=name-anon-globals -Clinker-plugin-lto -Clinker=midend-link"


def run(command, folder, **variables):
    """What it prints, and the CPU seconds that it takes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(
        command, cwd=folder, env=environment, shell=isinstance(command, str), capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if result.returncode:
        sys.exit(f"failed: {command}\n{(result.stdout + result.stderr)[-2000:].decode(errors='replace')}")
    return result.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def source_of(package, work):
    """apt gets a list of sources of its own, so that the machine's set-up stays as it is."""
    folder, state = work / "sources" / package, work / "apt"
    if not any(folder.glob("*/debian")):
        options = {
            "Etc::SourceList": "/dev/null",
            "Etc::SourceParts": state / "parts",
            "State::Lists": state,
            "Cache": state,
        }
        apt = ["apt-get", "-qq", *[f"-oDir::{name}={value}" for name, value in options.items()]]
        if not any(state.glob("*Sources*")):
            for name in ("partial", "parts"):
                (state / name).mkdir(parents=True, exist_ok=True)
            listed = Path("/etc/apt/sources.list.d/debian.sources").read_text()
            (state / "parts/debian.sources").write_text(re.sub("(?m)^Types: .*", "Types: deb-src", listed))
            run([*apt, "update"], work)
        folder.mkdir(parents=True, exist_ok=True)
        run([*apt, "source", package], folder)
    return next(folder.glob("*/debian")).parent


def sample_text(work):
    path = work / "text"
    if not path.exists():
        files = [
            file for name in ("libwebp", "lz4") for file in sorted(source_of(name, work).rglob("*.[ch]"))
        ]
        path.write_bytes((b"".join(file.read_bytes() for file in files) * 3)[:TEXT_BYTES])
    return path


def build_c(entry, parts, who, root, folder, level):
    objects = []
    for pattern in [pattern for part in parts for pattern in entry.get(part, [])]:
        found = [HERE / pattern[6:]] if pattern.startswith("$HERE/") else sorted(root.glob(pattern))
        for source in [source for source in found if source.name not in entry.get("leave_out", [])]:
            objects.append(folder / f"{source.parent.name}-{source.stem}.o")
            if not objects[-1].exists():
                flags = ["-w", f"-{level}", f"-I{HERE}", *shlex.split(entry.get("flags", ""))]
                _, seconds = run([*COMPILERS[who], *flags, "-c", source, "-o", objects[-1]], root)
                objects[-1].with_suffix(".seconds").write_text(str(seconds))
    program = folder / parts[-1]
    run(["clang-22", *objects, "-o", program, "-lm", "-lstdc++", *entry.get("link", "").split()], root)
    return program


def build_rust(entry, who, work, folder):
    lines = ["[package]", 'name = "main"', 'version = "1.0.0"', 'edition = "2021"']
    lines += ["[[bin]]", 'name = "main"', f'path = "{HERE / entry["main"][0][6:]}"', "[dependencies]"]
    lines += [f'{name[5:]} = {{ path = "{source_of(name, work)}" }}' for name in entry["crates"]]
    (folder / "Cargo.toml").write_text("\n".join([*lines, "[profile.release]", "codegen-units = 1", ""]))
    run("cargo build --release --offline", folder, RUSTFLAGS=RUST_FLAGS if who == "midend" else "")
    return folder / "target/release/main"


def build_seconds(folder):
    """The times lie beside the objects, since those may be kept from an earlier run."""
    return sum(float(path.read_text()) for path in folder.glob("*.seconds"))


def compare(name, entry, work, fresh, level):
    root = source_of(entry["package"], work) if "package" in entry else work
    places = {"HERE": HERE, "TEXT": sample_text(work), "OUT": fresh / "out"}
    programs = {}
    for who, parent in (("midend", fresh), ("llvm", work / level)):
        folder = parent / name
        folder.mkdir(parents=True, exist_ok=True)
        if "crates" in entry:
            programs[who] = build_rust(entry, who, work, folder)
        else:
            programs[who] = build_c(entry, ["library", "main"], who, root, folder, level)
    spent = [build_seconds(each.parent) for each in programs.values()]
    building = f"{spent[0] / spent[1]:.2f}x" if spent[1] else ""
    if "test" in entry:
        parts = ["library", "test_main" if "test_main" in entry else "main"]
        run(entry["test"], root, PROGRAM=build_c(entry, parts, "midend", root, fresh / name, level), **places)
    pairs = [
        [run(entry["run"], root, PROGRAM=each, **places) for each in programs.values()] for _ in range(RUNS)
    ]
    if any(not ours[0] or ours[0] != theirs[0] for ours, theirs in pairs):
        sys.exit(f"{name} prints {pairs[0][0][0]!r}, and with LLVM {pairs[0][1][0]!r}")
    ours, theirs = (min(seconds for _, seconds in side) for side in zip(*pairs))
    sizes = [int(run(["size", program], root)[0].splitlines()[1].split()[0]) for program in programs.values()]
    tested = "pass" if "test" in entry else "none"
    print(
        f"| {name} | {theirs:.2f} s | {ours / theirs:.2f}x | {sizes[0] / sizes[1]:.2f}x | {building} | {tested} |",
        flush=True,
    )
    return ours / theirs


def main():
    table = tomllib.loads((HERE / "table.toml").read_text())
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(table))
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "midend-programs"))
    parser.add_argument("--level", default="O2")
    parser.add_argument(
        "--keep", type=Path, help="a folder in which to keep midend's objects, and reuse them"
    )
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    print("| Program | With LLVM | Run time | Size | Build time | Its own tests |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        fresh = Path(options.keep or temporary).resolve()
        ratios = [compare(name, table[name], work, fresh, options.level) for name in options.names or table]
    print(f"Geometric mean: {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
