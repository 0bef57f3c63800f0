"""Address code that the expander has seen dies, and more is expanded afterwards: in one loop and in the next."""

from pathlib import Path

import pytest

import midend
from midend.testing.properties import Subject


def loop(this, before, after):
    accesses = "".join(
        f"""
  %{base}row{this} = getelementptr i8, ptr %{base}base{this}, i64 %offset{this}
  %{base}first{this} = getelementptr i8, ptr %{base}row{this}, i64 3
  %{base}second{this} = getelementptr i8, ptr %{base}row{this}, i64 11
  %{base}value{this} = load i64, ptr %{base}first{this}, align 1
  %{base}more{this} = add i64 %{base}value{this}, {this}
  store i64 %{base}more{this}, ptr %{base}second{this}, align 1"""
        for base in "ab"
    )
    return f"""
enter{this}:
  %abase{this} = getelementptr i8, ptr @a, i64 %skew
  %bbase{this} = getelementptr i8, ptr @b, i64 %skew
  br label %loop{this}
loop{this}:
  %i{this} = phi i32 [{before}, %enter{this}], [%next{this}, %loop{this}]
  %wide{this} = sext i32 %i{this} to i64
  %offset{this} = mul i64 %wide{this}, 24{accesses}
  %next{this} = add nsw i32 %i{this}, 1
  %go{this} = icmp slt i32 %next{this}, {5 * this}
  br i1 %go{this}, label %loop{this}, label %{after}"""


MODULE = f"""target triple = "powerpc64le-unknown-linux-gnu"
@a = global [512 x i8] zeroinitializer
@b = global [512 x i8] zeroinitializer
define i32 @f(i64 %x) {{
entry:
  %skew = and i64 %x, 7
  br label %enter1{loop(1, 0, "enter2")}{loop(2, "%next1", "enter3")}{loop(3, "%next2", "done")}
done:
  ret i32 %next3
}}"""


@pytest.mark.parametrize("name", ["ppc-loop-instr-form-prep", "hardware-loops", "loop-reduce", "indvars"])
def test_dead_address_code_is_deleted_and_never_reused(name):
    subject = Subject(MODULE, 0)
    assert subject.check(name) is None
    assert subject.check(f"{name},{name}") is None
    after = midend.optimize(midend.parse(MODULE), name).after
    gone = {"hardware-loops": "%go{} =", "indvars": "%wide{} = sext i32 %i"}.get(name, "%offset{} =")
    for number in (1, 2, 3):
        assert gone.format(number) not in after


def test_no_pass_clears_a_cache():
    passes = Path(midend.__file__).parent / "passes"
    patterns = ["powerpc/*/*.py", "loop/hardware_loops.py", "loop/loop_reduce/*.py", "loop/indvars/*.py"]
    sources = [path.read_text() for pattern in patterns for path in passes.glob(pattern)]
    assert sources
    for call in (".clear(", ".forget", ".invalidate", ".release_analyses("):
        assert not any(call in source for source in sources)
