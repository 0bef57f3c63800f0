"""The encoding of each operation gives what the interpreter does, poison included."""

import random

import pytest

from midend.interpret.running import run
from midend.interpret.values import Poison
from midend.text.reader import parse_module
from midend.validate.check import check_functions

LANES = 8
INTEGERS = [0, 1, 2, 3, 7, 8, 64, 127, 128, 129, 254, 255]
HALVES = [
    0,
    0x8000,
    1,
    0x3C00,
    0xBC00,
    0x3E00,
    0x4100,
    0x57F8,
    0x5800,
    0xD800,
    0x7BFF,
    0x7C00,
    0xFC00,
    0x7E00,
]


def widened(instruction, type="i1"):
    return f"%n = {instruction}\n%r = zext <8 x {type}> %n to T"


ON_INTEGERS = [
    *[
        f"%r = {name}{flags} T %a, %b"
        for name in ("add", "sub", "mul", "shl")
        for flags in ("", " nsw", " nuw")
    ],
    *[f"%r = {name}{flags} T %a, %b" for name in ("lshr", "ashr") for flags in ("", " exact")],
    *[f"%r = {name} T %a, %b" for name in ("and", "or", "or disjoint", "xor")],
    *[
        f"%d = call T @llvm.umax(T %b, T splat (i8 1))\n"
        f"%e = call T @llvm.smax(T %a, T splat (i8 -127))\n%r = {name} T %e, %d"
        for name in ("udiv", "sdiv", "urem", "srem", "udiv exact", "sdiv exact")
    ],
    *[widened(f"icmp {name} T %a, %b") for name in "eq ne ult ule ugt uge slt sle sgt sge".split()],
    widened("icmp samesign ult T %a, %b"),
    *[widened(f"trunc {flag} T %a to <8 x i3>", "i3") for flag in ("", "nsw", "nuw")],
    *[f"%n = trunc T %a to <8 x i2>\n%r = {name} <8 x i2> %n to T" for name in ("sext", "zext nneg")],
    *[
        f"%r = call T @llvm.{sign}{name}(T %a, T %b)"
        for sign in "su"
        for name in ("min", "max", "cmp", "add.sat", "sub.sat", "shl.sat")
    ],
    *[f"%r = call T @llvm.{name}(T %a, i1 {flag})" for name in ("abs", "ctlz", "cttz") for flag in (0, 1)],
    *[f"%r = call T @llvm.{name}(T %a)" for name in ("ctpop", "bitreverse")],
    *[f"%r = call T @llvm.{name}(T %a, T %b, T %b)" for name in ("fshl", "fshr")],
    *[
        f"%p = call {{T, <8 x i1>}} @llvm.{sign}{name}.with.overflow(T %a, T %b)\n"
        + widened("extractvalue {T, <8 x i1>} %p, 1")
        for sign in "su"
        for name in ("add", "sub", "mul")
    ],
    "%w = bitcast T %a to i64\n%s = call i64 @llvm.bswap(i64 %w)\n%r = bitcast i64 %s to T",
    "%r = shufflevector T %a, T %b, <8 x i32> <i32 9, i32 0, i32 poison, i32 3, i32 3, i32 15, i32 7, i32 1>",
    "%i = extractelement T %b, i8 0\n%e = call i8 @llvm.vector.reduce.smin(T %a)\n"
    "%r = insertelement T %a, i8 %e, i8 %i",
    "%p = alloca [2 x T]\n%q = getelementptr i8, ptr %p, i64 3\nstore T %a, ptr %p, align 1\n"
    "store T %b, ptr %q, align 1\n%r = load T, ptr %p, align 1",
]


def rounded(instruction):
    """NaN has many encodings, so it becomes zero."""
    select = "select <8 x i1> %u, F zeroinitializer, F %f"
    return f"%f = {instruction}\n%u = fcmp uno F %f, %f\n%s = {select}\n%r = bitcast F %s to T"


ON_FLOATS = [
    *[rounded(f"{name} F %x, %y") for name in ("fadd", "fsub", "fmul", "fdiv", "fadd nnan", "fmul ninf")],
    *[rounded(f"call F @llvm.{name}(F %x)") for name in "sqrt floor ceil trunc round roundeven fabs".split()],
    *[rounded(f"call F @llvm.{name}(F %x, F %y)") for name in "copysign minimum maximum minimumnum".split()],
    *[rounded(each) for each in ("fneg F %x", "sitofp T %a to F", "uitofp T %a to F")],
    *[widened(f"fcmp {name} F %x, %y") for name in "oeq ogt ole one ord ueq ult uge".split()],
    *[widened(f"{name} F %x to <8 x i8>", "i8") for name in ("fptosi", "fptoui")],
    *[widened(f"call <8 x i8> @llvm.{name}.sat(F %x)", "i8") for name in ("fptosi", "fptoui")],
    *[widened(f"call <8 x i1> @llvm.is.fpclass(F %x, i32 {mask})") for mask in (3, 0x99, 0x264)],
]


def vector(values, width):
    return (
        "<" + ", ".join(f"i{width} {'poison' if isinstance(each, Poison) else each}" for each in values) + ">"
    )


def module_of(body, width, first, second, result):
    """Both functions assume their arguments, which keeps the operation from being folded before it is solved."""
    lines = ["%x = bitcast T %a to F", "%y = bitcast T %b to F"] if width == 16 else []
    for name, values in (("a", first), ("b", second)):
        lines += [
            f"%is{name} = icmp eq T %{name}, {vector(values, width)}",
            f"%all{name} = call i1 @llvm.vector.reduce.and(<8 x i1> %is{name})",
            f"call void @llvm.assume(i1 %all{name})",
        ]
    start = "(T noundef %a, T noundef %b) {\n" + "\n".join(lines)
    text = f"define T @computed{start}\n{body}\nret T %r\n}}\ndefine T @known{start}\nret T {result}\n}}"
    return parse_module(text.replace("T", f"<8 x i{width}>").replace("F", "<8 x half>"))


@pytest.mark.parametrize("width, bodies, pool", [(8, ON_INTEGERS, INTEGERS), (16, ON_FLOATS, HALVES)])
def test_each_operation_agrees_with_the_interpreter(width, bodies, pool, long_profile):
    if width == 16:
        pytest.importorskip("bitwuzla", reason="cvc5 does not decide half floats")
    source = random.Random(width)
    for body in bodies * 5 if long_profile else source.sample(bodies, len(bodies) // 4):
        first, second = source.choices(pool, k=LANES), source.choices(pool, k=LANES)
        expected = run(module_of(body, width, first, second, "poison"), "computed", [first, second]).value
        expected = expected if isinstance(expected, list) else [expected] * LANES
        functions = module_of(body, width, first, second, vector(expected, width)).functions
        for one, other in (("computed", "known"), ("known", "computed")):
            result = check_functions(functions[one], functions[other], 120)
            assert result.verdict == "proved", (body, result.describe())
