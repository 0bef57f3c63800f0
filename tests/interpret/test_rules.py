"""Poison, undef, undefined behaviour, limits, and what the caller can supply."""

import pytest

from midend.interpret.choosers import ReplayChooser, SeededChooser
from midend.interpret.machine import Limits
from midend.interpret.running import run
from midend.interpret.stops import EndlessLoop, LimitExceeded, UndefinedBehaviour, Unsupported, Unwind
from midend.text.reader import parse_module

PRELUDE = """
@constant = constant i8 1
@cell = global i32 0
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @unknown(ptr)
declare i32 @printf(ptr, ...)
define ptr @dangling() { %p = alloca i8  ret ptr %p }
define void @sets(ptr readonly %p) { store i8 0, ptr %p  ret void }
define void @pure() memory(none) { store i32 0, ptr @cell  ret void }
define void @both(ptr noalias %p, ptr %q) { store i8 0, ptr %p  load i8, ptr %q  ret void }
define void @strict(i8 noundef range(i8 0, 2) %x) { ret void }
"""


def module(body):
    return parse_module(
        PRELUDE + "define i32 @main() personality ptr null {\n" + body.replace(";", "\n") + "\n}"
    )


def result_of(body, **options):
    return run(module(body), **options).value


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("sdiv i8 -128, -1", "overflows"),
        ("udiv i8 1, undef", "division by undef"),
        (
            "%p = alloca i8; %x = load i8, ptr %p; %c = icmp eq i8 %x, 77; br i1 %c, label %a, label %a; a:",
            "branch on undef",
        ),
        ("%x = shl i8 1, 8; switch i8 %x, label %a []; a:", "switch on poison"),
        ("load i8, ptr null", "null pointer"),
        ("load i64, ptr @cell, align 1", "out-of-bounds read of 8 bytes"),
        ("%p = alloca i64, align 4; load i64, ptr %p, align 8", "misaligned"),
        ("store i8 0, ptr @constant", "constant"),
        ("%p = call ptr @dangling(); load i8, ptr %p", "outside its lifetime"),
        (
            "%p = alloca i8; store i8 0, ptr %p; call void @llvm.lifetime.start.p0(ptr %p)",
            "outside its lifetime",
        ),
        ("%p = call ptr @malloc(i64 1); call void @free(ptr %p); store i8 0, ptr %p", "after it was freed"),
        ("%p = call ptr @malloc(i64 1); call void @free(ptr %p); call void @free(ptr %p)", "freed already"),
        (
            "%p = getelementptr inbounds i8, ptr @cell, i64 5;"
            "%q = getelementptr i8, ptr %p, i64 -5; load i8, ptr %q",
            "through poison",
        ),
        ("call void @sets(ptr @cell)", "parameter whose attributes"),
        ("call void @pure()", "'memory' attribute"),
        ("call void @both(ptr @cell, ptr @cell)", "noalias"),
        ("call void @strict(i8 2)", "'noundef' is poison"),
        ("call void @strict(i64 2)", "is called as"),
        ("call void @llvm.assume(i1 false)", "assumption"),
        ("call i32 @printf()", "too few arguments"),
        ("call i32 @llvm.loop.decrement.reg.i32(i32 0, i32 1)", "wraps"),
    ],
)
def test_undefined_behaviour(body, rule):
    with pytest.raises(UndefinedBehaviour, match=rule):
        result_of(body + "; ret i32 0")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%x = and i32 undef, 0; ret i32 %x", "0"),
        ("%x = and i32 poison, 0; ret i32 %x", "poison"),
        ("%x = select i1 true, i32 1, i32 poison; ret i32 %x", "1"),
        ("%x = xor i32 undef, undef; ret i32 %x", "undef"),
        ("%x = freeze i32 poison; %y = sub i32 %x, %x; ret i32 %y", "0"),
        ("%v = bitcast <2 x i16> <i16 1, i16 poison> to i32; ret i32 %v", "poison"),
        ("%v = bitcast <4 x i1> <i1 1, i1 0, i1 1, i1 1> to i4; %x = zext i4 %v to i32; ret i32 %x", "13"),
        # A copy through an integer spreads no poison, and keeps provenance.
        (
            "%p = alloca i64; store i32 5, ptr %p; %h = getelementptr i8, ptr %p, i64 4;"
            "store i32 poison, ptr %h;"
            "%x = load i64, ptr %p; store i64 %x, ptr %p; %y = load i32, ptr %p; ret i32 %y",
            "5",
        ),
        (
            "%p = alloca ptr; store ptr @cell, ptr %p; %x = load i64, ptr %p; store i64 %x, ptr %p;"
            "%q = load ptr, ptr %p; %y = load i32, ptr %q; ret i32 %y",
            "0",
        ),
        (
            "e: call void @llvm.set.loop.iterations.i32(i32 3); br label %l;"
            "l: %i = phi i32 [0, %e], [%j, %l]; %j = add i32 %i, 2;"
            "%c = call i1 @llvm.loop.decrement.i32(i32 1);"
            "br i1 %c, label %l, label %x; x: ret i32 %j",
            "6",
        ),
    ],
)
def test_values(body, expected):
    assert str(result_of(body)) == expected


def test_the_report_names_the_source_line_the_stack_and_the_origin_of_poison():
    text = """
    define void @inner(i1 %c) !dbg !3 {
      br i1 %c, label %a, label %a, !dbg !4
    a:
      ret void
    }
    define void @main() {
      %sum = add nsw i8 127, 1
      %c = icmp eq i8 %sum, 0
      call void @inner(i1 %c)
      ret void
    }
    !1 = !DIFile(filename: "a.c", directory: "")
    !3 = distinct !DISubprogram(name: "inner", file: !1)
    !4 = !DILocation(line: 12, column: 3, scope: !3)
    """
    with pytest.raises(UndefinedBehaviour) as caught:
        run(parse_module(text))
    for part in ("branch on poison", "br i1 %c", "a.c:12:3", "called from @main", "%sum = add nsw i8 127, 1"):
        assert part in str(caught.value)


def test_every_choice_can_be_tried_and_a_run_replayed():
    program = module(
        "%a = freeze i2 poison; %b = freeze i1 undef; %x = select i1 %b, i2 %a, i2 0;"
        "%y = zext i2 %x to i32; ret i32 %y"
    )
    chooser = ReplayChooser()
    results = [run(program, chooser=chooser).value]
    while chooser.advance():
        results.append(run(program, chooser=chooser).value)
    assert results == [0, 0, 0, 1, 0, 2, 0, 3]
    for seed in range(5):
        seeded = SeededChooser(seed)
        assert run(program, chooser=seeded).value == run(program, chooser=ReplayChooser(seeded.answers)).value


def test_limits():
    with pytest.raises(EndlessLoop):
        result_of("br label %l; l: br label %l")
    with pytest.raises(LimitExceeded, match="500 steps"):
        result_of("br label %l; l: store volatile i8 0, ptr @cell; br label %l", limits=Limits(steps=500))
    with pytest.raises(LimitExceeded, match="nested deeper"):
        result_of("%x = call i32 @main(); ret i32 %x", limits=Limits(depth=3000))
    with pytest.raises(LimitExceeded, match="bytes of memory"):
        result_of("alloca i8, i64 1000000000000; ret i32 0")


def test_externals():
    body = """%x = invoke i32 @unknown(ptr @constant) to label %a unwind label %b
    a: ret i32 %x; b: landingpad { ptr, i32 } cleanup; ret i32 -1"""

    def throw(pointer):
        raise Unwind()

    with pytest.raises(Unsupported, match="@unknown is not available"):
        result_of(body)
    assert result_of(body, externals={"unknown": lambda pointer: pointer.read(1)[0] + 1}) == 2
    assert result_of(body, externals={"unknown": throw}) == -1
    memory = bytearray(b"ab")
    run(module(body), "both", [memory, b"x"])
    assert memory == b"\0b"


def formatted(triple, template, argument):
    text = f"""target triple = "{triple}"
    @format = constant [{len(template) + 1} x i8] c"{template}\\00"
    declare i32 @printf(ptr, ...)
    define void @main() {{ call i32 (ptr, ...) @printf(ptr @format, {argument})  ret void }}"""
    return run(parse_module(text)).output


@pytest.mark.parametrize("triple", ["arm64-apple-macosx", "armv7-linux-gnueabihf", "x86_64-pc-windows-msvc"])
def test_a_long_double_that_is_a_double(triple):
    assert formatted(triple, "%.2Lf", "double 1.5") == "1.50"


@pytest.mark.parametrize("template", ["%1$d", "%b", "%m"])
def test_a_valid_format_is_not_called_undefined(template):
    with pytest.raises(Unsupported, match="not supported"):
        formatted("x86_64-pc-linux-gnu", template, "i32 5")
