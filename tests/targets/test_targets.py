import pytest

import midend
from midend.target.description import NARROW, VECTOR, WIDE, Access, AddressingMode, HardwareLoop, Target
from midend.target.machines import CAUTIOUS, find_target, register_target

LOOP = """
define void @f(ptr noundef %p, i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %a = getelementptr [3 x i32], ptr %p, i64 %i
  store i32 0, ptr %a
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}
"""


@pytest.mark.parametrize(
    ("triple", "cpu", "kind", "size", "scale", "offset", "legal"),
    [
        ("x86_64-pc-linux", "", WIDE, 8, 4, 1 << 20, True),
        ("x86_64-pc-linux", "", WIDE, 8, 3, 0, False),
        ("arm64-apple-macos", "", WIDE, 8, 8, 0, True),
        ("aarch64", "", WIDE, 8, 4, 0, False),
        ("aarch64", "", WIDE, 8, 8, 8, False),
        ("aarch64", "", WIDE, 8, 0, 32760, True),
        ("aarch64", "", WIDE, 8, 0, 257, False),
        ("powerpc64le", "pwr9", WIDE, 8, 0, 6, False),
        ("powerpc64le", "pwr9", NARROW, 2, 0, 7, True),
        ("powerpc64le", "pwr9", VECTOR, 16, 0, 32, True),
        ("powerpc64le", "pwr8", VECTOR, 16, 0, 32, False),
        ("powerpc64le", "pwr10", WIDE, 8, 0, 6, True),
        ("mystery", "", WIDE, 8, 0, 8, False),
    ],
)
def test_addressing_modes(triple, cpu, kind, size, scale, offset, legal):
    assert find_target(triple, cpu).is_legal_address(Access(kind, size), scale, offset) == legal


def test_an_unknown_triple_is_cautious():
    assert find_target("mystery-unknown-none") is find_target("") is CAUTIOUS
    assert CAUTIOUS.hardware_loop is None


def test_a_new_target_steers_the_passes():
    modes = [AddressingMode(scales=[0, 1, 12])]
    register_target(
        Target("toy", addressing=modes, hardware_loop=HardwareLoop(16, in_register=True)), ["toy"]
    )
    toy = midend.optimize(midend.parse('target triple = "toy"' + LOOP), "loop-reduce,hardware-loops").after
    assert "@llvm.start.loop.iterations.i16(i16 100)" in toy
    other = midend.optimize(midend.parse(LOOP), "loop-reduce,hardware-loops").after
    assert "phi ptr" in other and "loop.iterations" not in other


@pytest.mark.parametrize(
    "make",
    [
        lambda: AddressingMode(multiple=0),
        lambda: AddressingMode(kinds=["huge"]),
        lambda: HardwareLoop(0),
        lambda: Target("empty", native_widths=[]),
        lambda: register_target(CAUTIOUS, "toy"),
    ],
)
def test_a_bad_description_is_refused(make):
    with pytest.raises(midend.MidendError):
        make()
