"""Loops whose facts hold for the scalar code, and not for a lane's share of it."""

import subprocess
from pathlib import Path

import pytest

import midend


@pytest.mark.parametrize(
    ("name", "pipeline", "entry", "expected"),
    [
        ("poison-parameter", "loop-vectorize<width=8>", "main", 0),
        ("count-beyond-signed", "loop-vectorize<width=8>", "main", 7),
        ("narrowed-trunc", "loop-nest", "f", -5),
        ("range-of-total", "loop-vectorize<width=1;interleave=2>", "f", 10),
    ],
)
def test_the_result_stays(name, pipeline, entry, expected):
    module = midend.load(Path(__file__).parent / "faults" / f"{name}.ll")
    module.functions["f"].add_attribute('"target-cpu"="x86-64-v3"')
    assert midend.optimize(module, pipeline).diff()
    assert midend.run(module, entry).value == expected
    assert name != "poison-parameter" or "llvm.masked." in str(module)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("wrapping", {"count": 0, "stride": 32, "private_array": 96}),
        ("wrapping", {"rounded_offset": 25, "rounded_stride": 448, "rounded_count": 33}),
        ("guarded", {"uniform_division": 39, "wrapping_stride": 2}),
    ],
)
def test_the_results_of_c_stay(tool, name, expected):
    flags = "-O2 -march=x86-64-v3 --target=x86_64-linux-gnu -fopenmp-simd"
    flags += " -Xclang -disable-llvm-passes -S -emit-llvm -o -"
    source = Path(__file__).parent / "faults" / f"{name}.c"
    module = midend.parse(subprocess.check_output([tool("clang-22"), *flags.split(), source], text=True))
    midend.optimize(module, "default<O2>")
    assert {entry: midend.run(module, entry).value for entry in expected} == expected
