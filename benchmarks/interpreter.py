"""Prints the CPU time of `midend run` beside that of LLVM's interpreter, on one program."""

import resource
import subprocess
import tempfile
from pathlib import Path


def seconds(command):
    """The least of five runs, and the program's exit status."""
    runs = []
    for _ in range(5):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        status = subprocess.run(command).returncode
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        runs.append((after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, status))
    return min(runs)


with tempfile.NamedTemporaryFile(suffix=".ll") as program:
    source = Path(__file__).with_name("sieve.c")
    subprocess.run(["clang-22", "-O1", "-S", "-emit-llvm", source, "-o", program.name], check=True)
    ours, our_status = seconds(["midend", "run", program.name])
    theirs, their_status = seconds(["lli-22", "-force-interpreter", program.name])
if our_status != their_status:
    raise SystemExit(f"the results differ: {our_status} and {their_status}")
print(f"midend run {ours:.2f} s, lli -force-interpreter {theirs:.2f} s: {ours / theirs:.1f}x")
