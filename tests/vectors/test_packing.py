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


TWO_LOOPS = SOURCE.replace(
    "      c[i",
    "      for (long k = 0; k < depth; k++) sum += b[i * depth + k] * a[j * depth + k];\n      c[i",
)
RECURSIVE = "void again(void);" + SOURCE.replace("  for (long i", "  again();\n  for (long i")
MOVING_ROW = """
void product(long *restrict shifts, double *restrict c, const double *a, const double *b, long n) {
  for (long j = 0; j < 64; j++)
    for (long i = 0; i < n; i++) {
      const double *row = b + shifts[j + 5 * 64] + j * n;
      double sum = 0;
      for (long k = 0; k < n; k++) sum += a[i * n + k] * row[k];
      shifts[i * 64 + j] = i;
      c[i * 64 + j] = sum;
    }
}
"""


def before_and_after(source, tool):
    if platform.machine() != "x86_64":
        pytest.skip("the plan is that for x86")
    flags = "-O2 -ffp-contract=off -Xclang -disable-llvm-passes -S -emit-llvm -xc - -o -".split()
    text = subprocess.check_output([tool("clang-22"), *flags], input=source, text=True)
    plain, planned = midend.parse(text), midend.parse(text)
    midend.optimize(planned, "default<O3>")
    return plain, planned


def test_no_buffer_where_the_stack_could_hold_many(tool):
    assert "%packed = alloca" not in str(before_and_after(RECURSIVE, tool)[1])


def test_a_row_that_moves_through_memory(tool):
    a, b = np.random.default_rng(0).random((2, 4000))
    results = [np.zeros(4000), np.zeros(4000)]
    for module, c in zip(before_and_after(MOVING_ROW, tool), results):
        midend.jit(module).product(np.zeros(4000, np.int64), c, a, b, 30)
    assert results[0].tobytes() == results[1].tobytes()


@pytest.mark.parametrize("source", [SOURCE, TWO_LOOPS], ids=["one loop", "two loops"])
def test_the_result_is_the_same_to_the_bit(source, tool):
    plain, planned = before_and_after(source, tool)
    assert "%packed = alloca" in str(planned)
    programs = [midend.jit(plain), midend.jit(planned)]
    numbers = np.random.default_rng(0)
    for rows, columns, depth, overlaps in itertools.product(
        [1, 5, 13], [3, 17], [0, 1, 511, 513, 2049], [False, True]
    ):
        start = numbers.random((3, 20 * max(depth, 20)))
        results = [start.copy(), start.copy()]
        for program, (c, a, b) in zip(programs, results):
            program.product(b if overlaps else c, a, b, rows, columns, depth)
        assert results[0].tobytes() == results[1].tobytes()


def test_a_copy_of_an_outer_loop_does_not_pack_what_an_earlier_copy_writes(tool):
    source = """
        unsigned cells[160][8][64];
        void fill(void) {
          for (long t = 0; t < 4; t++)
            for (long j = 0; j < 8; j++)
              for (long i = 0; i < 20; i++)
                for (long k = 0; k < 60; k++) cells[t + 1 + i * 8][j][k] = cells[t][j][k] * 3 + i + 1;
        }
        unsigned last(void) { fill(); return cells[4][0][0]; }"""
    flags = "-O2 -Xclang -disable-llvm-passes -S -emit-llvm -xc - -o -".split()
    module = midend.parse(subprocess.check_output([tool("clang-22"), *flags], input=source, text=True))
    midend.optimize(module, "function(sroa,simplifycfg,loop-rotate,instcombine,simplifycfg,loop-simplify)")
    outermost, second, *_ = midend.loops(module.functions["fill"])
    midend.vectorize(second, 4)
    midend.unroll_and_jam(outermost, 2)
    assert midend.jit(module).last() == 40
