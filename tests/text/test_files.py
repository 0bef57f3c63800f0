"""Files as people save them, bad input, and the limits."""

from pathlib import Path

import pytest

from midend.pipeline.manager import run_pipeline
from midend.text.diagnostics import SourceError
from midend.text.files import encode_module, read_module
from midend.text.printer import print_module
from midend.verify.loading import load_module

TEXT = (Path(__file__).parent / "everything.ll").read_text() + '@"größe" = global i8 0 ; größe\n'


def error_of(data):
    with pytest.raises(SourceError) as caught:
        load_module(data.encode() if isinstance(data, str) else data, "in.ll")
    return str(caught.value)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace("\n", "\r", 40).encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        TEXT.replace("\n  ", "\n\t").rstrip().encode(),
    ],
    ids=["crlf", "cr", "mixed", "bom", "utf-16", "utf-16-be", "tabs-and-no-last-newline"],
)
def test_saved_forms_read_like_clean_text(data):
    assert print_module(read_module(data, "é.ll")) == print_module(read_module(TEXT.encode(), "é.ll"))


def test_bitcode_goes_out_and_in():
    module = read_module(TEXT.encode(), "in.ll")
    bitcode = encode_module(module, True)
    copy = read_module(bitcode, "in.ll")
    assert list(copy.variables) == list(module.variables)
    assert str(copy.functions["arithmetic"]) == str(module.functions["arithmetic"])
    assert "truncated" in error_of(bitcode[: len(bitcode) // 8 * 4])


def test_a_syntax_error_shows_its_place():
    assert error_of("define void @f() {\r\n\tret i8 %gone\r\n}") == (
        "in.ll:2:9: error: use of undefined value '%gone'\n        ret i8 %gone\n               ^"
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("#include <stdio.h>\nint main(void) {}", "C or C++ source"),
        ("declare\u00a0void @f()", "no-break space"),
        ("\x1b[1mdeclare void @f()", "colour codes"),
        ("fn main() {}", "Rust source"),
        ("\t.text\n\t.globl main\n", "assembly code"),
        (b"\x7fELF\x02\x01\x01\0", "ELF"),
        (b"\x1f\x8b\x08\0", "GZIP"),
        ("declare void @f()".encode("utf-16")[:-1], "UTF-16"),
        ('@g = global b8 0\n!0 = !{!"clang version 24.1.0"}', "comes from LLVM 24"),
        ("attributes #0 = { nounwind future_word }", "newer LLVM"),
        ("define void @f() {\n ret void\n", "never closed"),
        ("define void @f() {\n %x = add i8 1, 2\n}", "no terminator"),
        ("define void @f(i8 %x) {\n %x = add i8 1, 2\n ret void\n}", "multiple definition"),
        ("define void @f(i8 %x) {\n ret i32 %x\n}", "defined with type 'i8' but expected 'i32'"),
        ("@g = global ptr @missing", "undefined value '@missing'"),
        ("@g = global float 0.1", "invalid for type 'float'"),
        ("@g = global [2 x i8] [i8 1]", "has 2 elements"),
        ("%a = type { [1 x %b] }\n%b = type { %a }", "contains itself"),
        ("!0 = !{!1}", "undefined metadata '!1'"),
        ("!0 = !DILocation(line: 1)", "missing required field 'scope'"),
        (
            "%0 = type i8" + "".join(f" %{n + 1} = type [1 x {{%{n}, %{n}}}]" for n in range(60)),
            "longer than",
        ),
        ("define void @f() {" + "9" * 5000 + ": ret void }", "number is too large"),
        ("define void @f() {" + "/* " * 100_000, "never closed"),
        ("@g = global i65537 0", "1 to 65536 bits"),
        ("@g = global <4000000000 x i8> zeroinitializer", "1 to 1048576 elements"),
        ("@g = global i8 " + "9" * 500_000, "at most 20000 digits"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_its_cause(data, cause):
    assert cause in error_of(data)


@pytest.mark.parametrize(
    "text",
    [
        "@g = external global " + "[1 x " * 50_000,
        "@g = external global " + "{" * 50_000,
        "@g = external global " + "void (" * 50_000,
        "@g = external global " + 'target("t", ' * 50_000,
        "@g = global i8 " + "add (i8 " * 50_000,
        "@g = global ptr " + "getelementptr (i8, ptr " * 50_000,
        "!0 = " + "!{" * 50_000,
        "!0 = " + "!DILocation(scope: " * 50_000,
    ],
    ids=lambda text: text[-20:],
)
def test_deep_nesting_is_refused(text):
    assert "nested at most" in error_of(text)


def test_long_chains_by_name_need_no_stack():
    count = 5000
    lines = [f"%t{index} = type {{ %t{index + 1} }}\n!{index} = !{{!{index + 1}}}" for index in range(count)]
    text = (
        "\n".join(lines)
        + f"\n%t{count} = type {{ i8 }}\n!{count} = !{{}}\n!all = !{{!0}}\n@g = global %t0 undef"
    )
    assert f"!{count} = !{{}}" in print_module(load_module(text.encode(), "in.ll"))


def test_the_widest_integer_prints_in_decimal():
    line = "@g = global i65536 -" + "1234567890" * 1970
    assert line in print_module(load_module(line.encode(), "in.ll"))


def test_long_chains_of_aliases_and_of_sizes_are_cheap():
    count = 3000
    lines = [
        f"@a{index} = alias i8, ptr @a{index + 1}\n%t{index} = type {{ [{2**64 - 1} x %t{index + 1}] }}"
        for index in range(count)
    ]
    text = "\n".join([*lines, f"%t{count} = type {{ i8 }}", f"@a{count} = global %t0 undef"])
    module = load_module(text.encode(), "in.ll")
    run_pipeline(module, "default<O2>")
    assert len(module.aliases) == count and module.layout.size(module.structs["t0"]) < 0


HUGE_TYPES = ["[1152921504606846975 x i8]", "[65536 x [65536 x [65536 x i8]]]", "<1048576 x i32>", "i65536"]


@pytest.mark.parametrize("huge", HUGE_TYPES)
def test_huge_types_stay_small_through_the_optimizer(huge):
    text = f"""
        @zeros = internal constant {huge} zeroinitializer
        define <1048576 x i32> @f(ptr %p) {{
          %slot = alloca {huge}
          call void @llvm.memset.p0.i64(ptr %slot, i8 1, i64 1152921504606846975, i1 false)
          %filled = load {huge}, ptr %slot
          store volatile {huge} %filled, ptr %p
          %zeros = load {huge}, ptr @zeros
          store {huge} %zeros, ptr %p
          %sum = add <1048576 x i32> splat (i32 3), splat (i32 4)
          ret <1048576 x i32> %sum
        }}"""
    module = load_module(text.encode(), "in.ll")
    run_pipeline(module, "print<lazy-value-info>,print<scalar-evolution>,default<O2>")
    printed = print_module(module)
    assert "splat (i32 7)" in printed and len(printed) < 30_000


def test_folding_builds_no_constant_of_exponential_length():
    types = [f"%t{depth + 1} = type {{ %t{depth}, %t{depth} }}" for depth in range(40)]
    steps = [
        f"%half{depth} = insertvalue %t{depth + 1} undef, %t{depth} %v{depth}, 0\n"
        f"%v{depth + 1} = insertvalue %t{depth + 1} %half{depth}, %t{depth} %v{depth}, 1"
        for depth in range(40)
    ]
    start = ["%t0 = type { i8 }", "define %t40 @f() {", "%v0 = insertvalue %t0 undef, i8 1, 0"]
    module = load_module("\n".join([*types, *start, *steps, "ret %t40 %v40 }"]).encode(), "in.ll")
    run_pipeline(module, "instsimplify")
    assert len(print_module(module)) < 100_000


def test_a_huge_array_of_zeros_stays_small():
    line = "@g = global [1152921504606846976 x i8] zeroinitializer"
    assert line in print_module(load_module(line.encode(), "in.ll"))
