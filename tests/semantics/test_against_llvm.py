"""Every operation, on all small operands or a sample of them, gives what LLVM's constant folder gives."""

import itertools
import random
import subprocess

from midend.interpret.running import run
from midend.interpret.stops import UndefinedBehaviour
from midend.text.reader import parse_module

BINARY = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor".split()
PREDICATES = "eq ne ult ule ugt uge slt sle sgt sge".split()
INTRINSICS = "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat".split()
FLOATS = ["0.0", "-0.0", "1.5", "-2.5", "300.0", "0x7FF0000000000000", "0x7FF8000000000000"]


def cases():
    for x, y in itertools.product(range(-8, 8), repeat=2):
        yield from (("i4", f"{name} i4 {x}, {y}") for name in BINARY)
        yield from (("i1", f"icmp {name} i4 {x}, {y}") for name in PREDICATES)
        yield from (("i4", f"call i4 @llvm.{name}.i4(i4 {x}, i4 {y})") for name in INTRINSICS)
        yield from (("i4", f"call i4 @llvm.{name}.i4(i4 {x}, i4 5, i4 {y})") for name in ("fshl", "fshr"))
        yield from (
            ("i4", f"call i4 @llvm.{name}.i4(i4 {x}, i1 {y & 1})") for name in ("abs", "ctlz", "cttz")
        )
        yield from (("i2", f"call i2 @llvm.{name}.i2.i4(i4 {x}, i4 {y})") for name in ("scmp", "ucmp"))
        for name in ("sadd", "uadd", "ssub", "usub", "smul", "umul"):
            yield "{ i4, i1 }", f"call {{ i4, i1 }} @llvm.{name}.with.overflow.i4(i4 {x}, i4 {y})"
    for x, y in itertools.product(FLOATS, repeat=2):
        yield from (("half", f"{name} half {x}, {y}") for name in ("fadd", "fsub", "fmul", "fdiv", "frem"))
        yield from (("i1", f"fcmp {name} float {x}, {y}") for name in ("olt", "uge", "one", "ueq", "uno"))
        for name in ("minimum", "maximum", "minimumnum", "copysign"):
            yield "float", f"call float @llvm.{name}.f32(float {x}, float {y})"
    for x in FLOATS:
        yield from (("i8", f"{name} double {x} to i8") for name in ("fptosi", "fptoui"))
        yield from (("i8", f"call i8 @llvm.{name}.sat.i8.f64(double {x})") for name in ("fptosi", "fptoui"))
        for name in ("floor", "ceil", "round", "roundeven", "trunc"):
            yield "double", f"call double @llvm.{name}.f64(double {x})"


def test_values_match_the_constant_folder(tool, long_profile):
    chosen = list(cases()) if long_profile else random.Random(0).sample(list(cases()), 600)
    text = "".join(
        f"define {type} @f{at}() {{\n%r = {line}\nret {type} %r\n}}\n"
        for at, (type, line) in enumerate(chosen)
    )
    command = [tool("opt-22"), "-S", "-passes=instsimplify"]
    folded = parse_module(
        subprocess.run(command, input=text, capture_output=True, text=True, check=True, timeout=60).stdout
    )
    original = parse_module(text)
    for index, (_, line) in enumerate(chosen):
        try:
            ours = str(run(original, f"f{index}").value)
        except UndefinedBehaviour:
            ours = "poison"  # Which is what LLVM folds it to.
        assert ours == str(run(folded, f"f{index}").value), line
