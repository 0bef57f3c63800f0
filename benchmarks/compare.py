"""Prints midend beside LLVM's opt: the time and memory to compile each workload, and the time to run the result.

    python benchmarks/compare.py [--passes PIPELINE] [--debug-info] [--no-run] [-j N] [WORKLOAD...]

With `-j N` it prints instead the wall time of midend on one core and on N, and checks that the outputs agree.
It needs a compiled `midend-opt` on the path, LLVM 22, and the libraries that docs/performance.md lists.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORKLOADS = sorted((Path(__file__).parent / "workloads").iterdir())
# These get a second row, built with -g.
ALSO_WITH_DEBUG_INFO = ("image", "json")
FRONT_END = "-w -O2 -ffp-contract=off -I/usr/share/duktape -Xclang -disable-llvm-passes -S -emit-llvm".split()


def measure(command, repeats):
    """The least CPU seconds of some runs, the peak megabytes, and what it printed."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile() as output:
            child = subprocess.Popen(command, stdout=output)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            if child.returncode:
                sys.exit(f"failed: {' '.join(map(str, command))}")
            output.seek(0)
            runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read()))
    return min(runs)


def compare_jobs(name, raw, options):
    """Runs alternate, so that a change in the machine's load falls on both sides."""
    seconds, outputs = {1: [], options.jobs: []}, set()
    for _ in range(options.repeats):
        for jobs, times in seconds.items():
            optimized = raw.with_name("optimized.ll")
            start = time.perf_counter()
            measure(["midend-opt", "-S", f"-passes={options.passes}", f"-j={jobs}", raw, "-o", optimized], 1)
            times.append(time.perf_counter() - start)
            outputs.add(optimized.read_bytes())
    if len(outputs) > 1:
        sys.exit(f"{name}: the output depends on the run or on the number of jobs")
    alone, shared = min(seconds[1]), min(seconds[options.jobs])
    print(f"{name:12} {alone:8.2f} {shared:8.2f} {alone / shared:7.2f}x", flush=True)


def compare(name, raw, options):
    folder = raw.parent
    compiling, running = [], []
    for tool in ("midend-opt", "opt-22"):
        optimized, program = folder / "optimized.ll", folder / "program"
        compiling.append(
            measure([tool, "-S", f"-passes={options.passes}", raw, "-o", optimized], options.repeats)
        )
        if not options.no_run:
            code = folder / "program.o"
            subprocess.run(
                ["llc-22", "-relocation-model=pic", "-filetype=obj", optimized, "-o", code], check=True
            )
            subprocess.run(["clang-22", code, "-o", program, "-lm", "-lstdc++"], check=True)
            running.append(measure([program], options.repeats))
    if running and running[0][2] != running[1][2]:
        sys.exit(f"{name}: the two programs print different results")
    row = f"{name:12}"
    for ours, theirs in [compiling, running] if running else [compiling]:
        row += f" {ours[0]:8.2f} {theirs[0]:6.2f} {ours[0] / theirs[0]:5.2f}x"
        row += f" {ours[1]:7.0f} {theirs[1]:5.0f}" if ours is compiling[0] else ""
    print(row, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="WORKLOAD")
    parser.add_argument("--passes", default="default<O2>")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--debug-info", action="store_true", help="compile every workload with -g")
    parser.add_argument("--no-run", action="store_true", help="time the optimizer alone")
    parser.add_argument("-j", dest="jobs", type=int, metavar="N", help="compare N cores with one")
    options = parser.parse_args()
    for tool in ("midend-opt", "opt-22", "llc-22", "clang-22"):
        if shutil.which(tool) is None:
            sys.exit(f"{tool} is not installed")
    subprocess.run(["midend-opt", "--version"], check=True)
    if options.jobs:
        print(f"{'wall, s':12} {'-j 1':>8} {f'-j {options.jobs}':>8} speed-up")
    else:
        print(
            f"{'':13}{'compile, s':^22} {'memory, MB':^13}" + ("" if options.no_run else f" {'run, s':^22}")
        )
        print(
            f"{'':12}   midend    opt         midend   opt" + ("" if options.no_run else "   midend    opt")
        )
    for source in WORKLOADS:
        if not options.names or source.stem in options.names or source.name in options.names:
            builds = (
                [["-g"]] if options.debug_info else [[]] + [["-g"]] * (source.stem in ALSO_WITH_DEBUG_INFO)
            )
            for flags in builds:
                with tempfile.TemporaryDirectory() as folder:
                    raw = Path(folder, "raw.ll")
                    subprocess.run(["clang-22", *FRONT_END, *flags, source, "-o", raw], check=True)
                    (compare_jobs if options.jobs else compare)(" ".join([source.name, *flags]), raw, options)


if __name__ == "__main__":
    main()
