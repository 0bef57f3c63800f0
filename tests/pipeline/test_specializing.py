"""A specialized copy of a function has debug information of its own."""

import subprocess

import midend

SOURCE = b"""
    namespace N { int z; }
    static int one(int x) { return x + 1; }
    static int other(int x) { return x * 3; }
    __attribute__((noinline)) static int run(int (*f)(int), int n) {
      using namespace N;
      struct Local { int total; } local = {0};
      for (int i = 0; i < n; i++) local.total += f(i) + z;
      return local.total;
    }
    int both(int n) { return run(one, n) + run(other, n + 1); }
"""


def test_llvm_keeps_the_debug_information(tool):
    flags = "-x c++ - -g -O2 -Xclang -disable-llvm-passes -S -emit-llvm -o -".split()
    text = subprocess.run([tool("clang-22"), *flags], input=SOURCE, capture_output=True, check=True).stdout
    module = midend.parse(text.decode())
    midend.optimize(module, "sroa,function-specialization")
    assert sum("run" in name for name in module.functions) > 1
    checked = subprocess.run(
        [tool("opt-22"), "-disable-output"], input=str(module).encode(), capture_output=True
    )
    assert (checked.returncode, checked.stderr) == (0, b"")
