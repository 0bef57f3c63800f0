"""Times the loop nests in `nests/` with midend and with LLVM, for AVX2, and checks that their results agree to the bit.

    python benchmarks/nests.py [--plans] [NAME...]

Each nest takes four arrays and two sizes. A comment `TIME name type n m` gives the arrays' type and the sizes.
It needs `midend-opt`, clang 22, rustc and NumPy.
"""

import argparse
import ctypes
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

CLANG = ["clang-22", "-w", "-O3", "-march=x86-64-v3", "-fno-math-errno", "-fPIC"]
RUSTC = [
    "rustc",
    "-Copt-level=3",
    "-Ctarget-cpu=x86-64-v3",
    "-Ccodegen-units=1",
    "--crate-type=lib",
    "--emit=llvm-ir",
]
NO_PASSES = ["-Xclang", "-disable-llvm-passes"]
ELEMENTS = 1 << 21


def libraries(source, folder, remarks):
    raw, ours, theirs = (folder / f"{source.name}.{name}.ll" for name in ("raw", "ours", "theirs"))
    linked = ["-lm", "-lstdc++"]
    if source.suffix == ".rs":
        lines = ["-Cdebuginfo=line-tables-only"] if remarks else []
        subprocess.check_call([*RUSTC, *lines, "-Cno-prepopulate-passes", source, "-o", raw])
        subprocess.check_call([*RUSTC, source, "-o", theirs])
        place = Path(subprocess.check_output(["rustc", "--print", "target-libdir"], text=True).strip())
        linked += [*place.glob("libstd-*.so"), f"-Wl,-rpath,{place}"]
    else:
        subprocess.check_call(
            [*CLANG, "-gline-tables-only", *NO_PASSES, "-S", "-emit-llvm", source, "-o", raw]
        )
        subprocess.check_call([*CLANG, "-S", "-emit-llvm", source, "-o", theirs])
    subprocess.check_call(["midend-opt", "-O3", "-S", raw, "-o", ours, *remarks])
    for each in (ours, theirs):
        subprocess.check_call([*CLANG, *NO_PASSES, "-shared", each, *linked, "-o", each.with_suffix(".so")])
    return [ctypes.CDLL(each.with_suffix(".so")) for each in (ours, theirs)]


def timed(function, type, sizes):
    """The least time of some calls, and the arrays after them."""
    random = np.random.default_rng(1)
    arrays = [
        (random.random(ELEMENTS) + 0.5 if "float" in type else random.integers(0, 100, ELEMENTS))
        for _ in "abcd"
    ]
    arrays = [each.astype(type) for each in arrays]
    times = []
    for _ in range(9):
        start = time.perf_counter()
        function(*[ctypes.c_void_p(each.ctypes.data) for each in arrays], *map(ctypes.c_long, sizes))
        times.append(time.perf_counter() - start)
    return min(times), b"".join(each.tobytes() for each in arrays)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--plans", action="store_true", help="print the remarks too")
    options = parser.parse_args()
    remarks = [f"-pass-remarks{kind}=loop-(nest|vectorize)" for kind in ("", "-missed") if options.plans]
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for source in sorted(Path(__file__).with_suffix("").iterdir()):
            cases = re.findall(r"TIME (\w+) (\w+) (\d+) (\d+)", source.read_text())
            cases = [case for case in cases if case[0] in options.names or not options.names]
            built = libraries(source, Path(folder), remarks) if cases else []
            for name, type, *sizes in cases:
                ours, theirs = (timed(each[name], type, [int(size) for size in sizes]) for each in built)
                if ours[1] != theirs[1]:
                    sys.exit(f"{name}: the results differ")
                ratios.append(ours[0] / theirs[0])
                print(f"{name:22} LLVM {1000 * theirs[0]:7.2f} ms; midend {ratios[-1]:.2f}x", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {max(ratios):.2f}x")


if __name__ == "__main__":
    main()
