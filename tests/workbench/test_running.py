"""The interpreter and the JIT, from Python."""

import numpy
import pytest

import midend


def test_externals_of_the_interpreter(module):
    def throw(number):
        raise midend.Unwind

    assert midend.run(module, "g", [4], externals={"outside": lambda number: "poison"}).value == "poison"
    with pytest.raises(midend.RunError, match="nothing catches it"):
        midend.run(module, "g", [4], externals={"outside": throw})
    with pytest.raises(midend.IRError, match="while it runs"):
        midend.run(
            module, "g", [numpy.int32(4)], externals={"outside": module.functions["g"]["z"].replace_with}
        )
    text = "declare ptr @h(ptr)\ndefine ptr @f(ptr %p) {\n %q = call ptr @h(ptr %p)\n ret ptr %q\n}"
    result = midend.run(midend.parse(text), "f", ["text"], externals={"h": lambda pointer: pointer + 1})
    assert result.value.string() == b"ext"


def test_jit_externals_and_misuse(module):
    with pytest.raises(midend.MidendError, match="nothing defines @outside"):
        midend.jit(module)
    compiled = midend.jit(module, {"outside": lambda number: 100 // number})
    assert (compiled.f(2, True), compiled["g"](-5)) == (128, -20)
    with pytest.raises(ZeroDivisionError):
        compiled.g(0)
    for arguments in [(1,), (1.5, 0), (1 << 32, 0)]:
        with pytest.raises(TypeError):
            compiled.f(*arguments)


@pytest.mark.parametrize(
    "line", ['call void asm "no such instruction", ""()', "call void @llvm.amdgcn.s.barrier()"]
)
def test_what_llvm_cannot_compile_is_an_error(line):
    text = f"declare void @llvm.amdgcn.s.barrier()\ndefine void @f() {{\n {line}\n ret void\n}}"
    with pytest.raises(midend.MidendError, match="LLVM cannot compile"):
        midend.jit(midend.parse(text))


def test_jit_runs_what_numba_emits():
    numba = pytest.importorskip("numba")

    @numba.cfunc("float64(CPointer(float64), int64)")
    def total(values, count):
        result = 0.0
        for index in range(count):
            result += values[index] * index
        return result

    module = midend.parse(total.inspect_llvm())
    midend.optimize(module)
    assert midend.jit(module)[total.native_name](numpy.arange(4.0), 4) == 14.0
