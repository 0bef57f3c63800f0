"""Times the kernels in `kernels/` with midend and with LLVM, and checks that their results agree to the bit.

    python benchmarks/kernels.py {loops,nests,numba} [--peers] [NAME...]

It needs `midend-opt` and clang 22, or numba. `--peers` adds Polly and gcc.
"""

import argparse
import hashlib
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().with_suffix("")
AVX2 = "-march=x86-64-v3"
SETTINGS = {"loops": [["-O2"], ["-O2", AVX2]], "nests": [["-O3", AVX2]]}
COMPILERS = {"LLVM": ["clang-22"], "midend": ["midend", "cc"]}
PEERS = {"Polly": ["clang-22", "-mllvm", "-polly", "-mllvm", "-polly-vectorizer=stripmine"], "gcc": ["gcc"]}


def output(*command, **variables):
    return subprocess.check_output(command, text=True, env=os.environ | variables)


def is_chosen(name, names):
    return not names or any(part in name for part in names)


def build(compiler, source, flags, program):
    output(*compiler, "-w", "-fno-math-errno", *flags, "-c", source, "-o", f"{program}.o")
    output("clang-22", "-O2", "-rdynamic", HERE / "harness.c", f"{program}.o", "-o", program, "-lm")
    return program


def time_c(source, flags, options, folder):
    """For each case, each compiler's time over LLVM's: the least of five runs, taken in turn."""
    compilers = COMPILERS | (PEERS if options.peers else {})
    programs = {
        who: build(command, source, [*flags, *["-O3"] * (who == "gcc")], Path(folder, who))
        for who, command in compilers.items()
    }
    for name in re.findall(r"^CASE\((\w+)\)", source.read_text(), re.MULTILINE):
        if is_chosen(name, options.names):
            rounds = [{who: output(each, name).split() for who, each in programs.items()} for _ in range(5)]
            if any(found["midend"][0] != found["LLVM"][0] for found in rounds):
                sys.exit(f"{name}: the results differ")
            least = {who: min(float(found[who][1]) for found in rounds) for who in programs}
            yield name, {who: least[who] / least["LLVM"] for who in programs if who != "LLVM"}


def seconds(function, arguments, repeats):
    start = time.process_time()
    for _ in range(repeats):
        function(*arguments)
    return time.process_time() - start


def run_numba_cases(names):
    """Each case's checksum, compile time and run time, under the switch as this process has it."""
    import numba
    import numpy as np

    numba.njit(lambda x: x + 1)(1)  # numba's own start-up belongs to no case.
    for name, (function, repeats, make) in runpy.run_path(HERE / "jit.py")["CASES"].items():
        arguments = make()
        if is_chosen(name, names):
            compiling = seconds(function.compile, [tuple(map(numba.typeof, arguments))], 1)
            values = [np.asarray(each) for each in (function(*arguments), *arguments) if each is not None]
            checksum = hashlib.sha1(b"".join(each.tobytes() for each in values)).hexdigest()
            yield name, (checksum, compiling, min(seconds(function, arguments, repeats) for _ in range(3)))


def time_numba(names):
    command = [sys.executable, __file__, "numba", *names, "--one-side"]
    ours, theirs = zip(
        *[[json.loads(output(*command, MIDEND_NUMBA=each)) for each in "10"] for _ in range(3)]
    )
    for name in ours[0]:
        if len({found[name][0] for found in ours + theirs}) > 1:
            sys.exit(f"{name}: the results differ")
        least = [[min(found[name][column] for found in side) for column in (1, 2)] for side in (ours, theirs)]
        yield name, {"run": least[0][1] / least[1][1], "compile": least[0][0] / least[1][0]}


def show(rows):
    columns = defaultdict(list)
    for name, row in rows:
        print(f"{name:26}", ", ".join(f"{who} {ratio:.2f}x" for who, ratio in row.items()), flush=True)
        for who, ratio in row.items():
            columns[who].append(ratio)
    for who, ratios in columns.items():
        print(f"{who}: geometric mean {geometric_mean(ratios):.2f}x, worst {max(ratios):.2f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=[*SETTINGS, "numba"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--one-side", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if options.one_side:
        print(json.dumps(dict(run_numba_cases(options.names))))
    elif options.kind == "numba":
        show(time_numba(options.names))
    else:
        with tempfile.TemporaryDirectory() as folder:
            source = HERE / f"{options.kind}.c"
            show(row for flags in SETTINGS[options.kind] for row in time_c(source, flags, options, folder))


if __name__ == "__main__":
    main()
