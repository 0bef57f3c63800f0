"""A strided operand goes through a buffer, for sizes on both sides of what that holds."""

import itertools
import platform
import subprocess

import numpy as np
import pytest

import midend

SOURCE = """
void product(double *c, const double *a, const double *b, long rows, long columns, long depth) {
  for (long i = 0; i < rows; i++)
    for (long j = 0; j < columns; j++) {
      double sum = 0;
      for (long k = 0; k < depth; k++) sum += a[i * depth + k] * b[j * depth + k];
      c[i * columns + j] = sum;
    }
}
"""


def test_the_result_is_the_same_to_the_bit(tool):
    if platform.machine() != "x86_64":
        pytest.skip("the plan is that for x86")
    flags = "-O2 -ffp-contract=off -Xclang -disable-llvm-passes -S -emit-llvm -xc - -o -".split()
    text = subprocess.check_output([tool("clang-22"), *flags], input=SOURCE, text=True)
    plain, planned = midend.parse(text), midend.parse(text)
    midend.optimize(planned, "default<O3>")
    assert "%packed = alloca" in str(planned)
    programs = [midend.jit(plain), midend.jit(planned)]
    source = np.random.default_rng(0)
    for rows, columns, depth, overlaps in itertools.product(
        [1, 5, 13], [3, 17], [0, 1, 511, 513, 2049], [False, True]
    ):
        start = source.random((3, 20 * max(depth, 20)))
        results = [start.copy(), start.copy()]
        for program, (c, a, b) in zip(programs, results):
            program.product(b if overlaps else c, a, b, rows, columns, depth)
        assert results[0].tobytes() == results[1].tobytes()
