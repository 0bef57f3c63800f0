"""Each rule of the verifier that a pass is likely to break."""

import pytest

from midend.cfg.dominators import dominators
from midend.ir import flags
from midend.ir import opcodes as op
from midend.ir.constants import const_int
from midend.ir.instruction import Instruction
from midend.ir.types import I64, VOID
from midend.pipeline.manager import run_pipeline
from midend.text.diagnostics import SourceError
from midend.text.reader import parse_module
from midend.verify.loading import load_module
from midend.verify.verifier import VerifyError, verify_function, verify_module

PRELUDE = """
declare i32 @g(i32)
!0 = !{!"branch_weights", i32 1}
!1 = !{i8 0, i8 2}
define i32 @f(i32 %x, i1 %c, ptr %p) personality ptr @g {
entry:
"""
PAD = "pad: %e = landingpad i8 cleanup | "
CLEANUP = (
    "invoke i32 @g(i32 0) to label %done unwind label %a | done: ret i32 0 |"
    "a: %outer = cleanuppad within none [] | "
)
DESCRIBED = """
define i32 @f(i32 %x) !dbg !1 {
  %slot = alloca i32
    #dbg_declare(ptr %slot, !2, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !4)
  store i32 %x, ptr %slot
  br label %end, !llvm.loop !5
end:
  %v = load i32, ptr %slot
  ret i32 %v
}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DISubprogram(name: "f")
!2 = !DILocalVariable(scope: !1, type: !3)
!3 = !DIBasicType(size: 64)
!4 = !DILocation(line: 1, scope: !1)
!5 = distinct !{!5, !4}
"""
DEBUG = """
define void @f() !dbg !1 {
  ret void, !dbg !DILocation(line: 1, scope: !2)
}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DISubprogram(name: "f")
!2 = distinct !DISubprogram(name: "another")
"""


def function_of(body):
    return parse_module(PRELUDE + body.replace("|", "\n") + "\n}").functions["f"]


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("%a = add i32 %b, 1 | %b = add i32 1, 1 | ret i32 0", "%b does not dominate"),
        ("%a = add i32 %a, 1 | ret i32 0", "%a does not dominate"),
        (
            "br i1 %c, label %a, label %b | a: %v = add i32 1, 1 | br label %b | b: ret i32 %v",
            "%v does not dominate",
        ),
        (
            "%v = invoke i32 @g(i32 0) to label %a unwind label %pad | a: ret i32 0 |" + PAD + "ret i32 %v",
            "%v does not dominate",
        ),
        (
            "%v = invoke i32 @g(i32 0) to label %a unwind label %b | a: ret i32 0 | b: "
            "%w = phi i32 [%v, %entry] | landingpad i8 cleanup | ret i32 0",
            "no value when it unwinds",
        ),
        ("br label %a | a: %v = phi i32 [0, %entry], [1, %entry] | ret i32 0", "it has 2 for 1"),
        ("br label %a | a: %v = phi i32 [0, %a] | ret i32 0", "%a does not"),
        (
            "br i1 %c, label %a, label %a | a: %v = phi i32 [0, %entry], [1, %entry] | ret i32 0",
            "different values",
        ),
        ("br label %a | a: fence acquire | %v = phi i32 [0, %entry] | ret i32 0", "must come first"),
        ("br label %entry", "entry block must have no predecessors"),
        ("br i32 %x, label %a, label %a | a: ret i32 0", "must have 'i1' type"),
        ("br i1 %c, label %a, label %a, !prof !0 | a: ret i32 0", "2 branch weights, not 1"),
        ("switch i32 %x, label %a [i32 1, label %a i32 1, label %a] | a: ret i32 0", "duplicate case"),
        ("ret i1 %c", "result type 'i32'"),
        ("%v = fadd i32 %x, %x | ret i32 0", "floating-point operands"),
        ("%v = zext i32 %x to i32 | ret i32 0", "invalid cast"),
        ("%v = select i1 %c, i32 0, i8 0 | ret i32 0", "both values"),
        ("%v = getelementptr {i8}, ptr %p, i32 0, i32 1 | ret i32 0", "no field 1"),
        ("%v = load i32, ptr %p, !range !1 | ret i32 0", "bounds of type 'i32'"),
        ("%v = load atomic i32, ptr %p release, align 4 | ret i32 0", "ordering 'release'"),
        ("%v = call i32 (i32) @g(i1 %c) | ret i32 0", "argument 1 has type 'i1'"),
        ("%v = call nonnull i32 @g(i32 0) | ret i32 0", "incompatible type"),
        ("%v = musttail call i32 @g(i32 0) | ret i32 0", "must be returned"),
        ("%v = call i32 @llvm.abs.i32(i32 %x, i1 %c) | ret i32 0", "immediate"),
        ("call void @llvm.lifetime.end.p0(ptr %p) | ret i32 0", "on an alloca"),
        ("call void @llvm.va_start(ptr %p) | ret i32 0", "variadic function"),
        ("call ptr @llvm.ptrmask(ptr %p, i32 %x) | ret i32 0", "as wide as its index type"),
        ("call void @llvm.prefetch(ptr %p, i32 0, i32 4, i32 1) | ret i32 0", "from 0 to 3"),
        ("call i1 @llvm.scmp(i32 %x, i32 %x) | ret i32 0", "at least 2 bits"),
        ("call i32 @llvm.smul.fix(i32 %x, i32 %x, i32 32) | ret i32 0", "scale is too large"),
        ("call <2 x i8> @llvm.vector.extract(<4 x i8> poison, i64 1) | ret i32 0", "start at a multiple"),
        ('call void @llvm.assume(i1 true) ["align"(ptr %p)] | ret i32 0', "an alignment"),
        (
            'call half @llvm.experimental.constrained.ceil(half 1.0, metadata !"loose") | ret i32 0',
            "exception behaviour",
        ),
        ("call token @llvm.experimental.convergence.loop() | ret i32 0", "'convergencectrl' bundle"),
        ("%v = load i32, ptr %p, !llvm.access.group !1 | ret i32 0", "empty distinct node"),
        (CLEANUP + "cleanupret from %outer unwind label %a", "raised within it"),
        (
            CLEANUP + "br i1 %c, label %l, label %r | l: cleanupret from %outer unwind to caller |"
            "r: cleanupret from %outer unwind label %b | b: %next = cleanuppad within none [] | unreachable",
            "one destination",
        ),
        (
            CLEANUP + "cleanupret from %outer unwind label %b | b: cleanuppad within %outer [] | unreachable",
            "must leave its cleanup",
        ),
        (
            CLEANUP + "invoke i32 @g(i32 0) to label %done unwind label %b |"
            "b: cleanuppad within %outer [] | unreachable",
            "only one pad",
        ),
        (
            CLEANUP + "cleanupret from %outer unwind label %b |"
            "b: %next = cleanuppad within none [] | cleanupret from %next unwind label %a",
            "each other's exceptions",
        ),
        ("br label %pad |" + PAD + "ret i32 0", "only an unwind edge"),
        ("invoke i32 @g(i32 0) to label %a unwind label %a | a: ret i32 0", "must start with a pad"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_function_is_refused(body, rule):
    with pytest.raises(VerifyError, match="^in @f: ") as caught:
        verify_function(function_of(body))
    assert rule in str(caught.value)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("declare internal void @f()", "cannot have 'internal' linkage"),
        ("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "cycle"),
        ("@g = common global i8 1", "must start as zero"),
        ("@llvm.used = appending global [1 x ptr] zeroinitializer", "must list globals"),
        ("declare void @f() noinline alwaysinline", "incompatible"),
        ("declare void @llvm.trap()\n@g = global ptr @llvm.trap", "address of an intrinsic"),
        ('!llvm.module.flags = !{!0, !0}\n!0 = !{i32 1, !"x", i32 1}', "given twice"),
    ],
)
def test_a_broken_module_is_refused(text, rule):
    with pytest.raises(VerifyError, match=rule):
        verify_module(parse_module(text))


def test_unreachable_code_may_use_itself():
    function = function_of("ret i32 0 | dead: %a = add i32 %a, %b | %b = add i32 %a, 1 | br label %dead")
    verify_function(function)
    assert function.block_count == 2


def test_faults_that_only_an_edit_can_make():
    edits = {
        "cannot have the flags 'exact'": lambda addition: addition.set_flags(flags.EXACT),
        "type of its result": lambda addition: addition.set_operand(1, const_int(I64, 1)),
        "is not in this function": lambda addition: addition.set_operand(1, addition.clone()),
        "takes 2 operands": lambda addition: Instruction(op.MUL, I64, []).insert_before(addition),
        "must end in a terminator": lambda addition: addition.next.erase(),
    }
    for rule, edit in edits.items():
        function = function_of("%a = add i32 %x, 1 | ret i32 %a")
        edit(function.entry.first)
        with pytest.raises(VerifyError, match=rule):
            verify_function(function)


def test_verifying_leaves_the_dominator_tree_listening():
    function = function_of("br label %a | a: %v = add i32 1, 1 | br label %b | b: ret i32 %v")
    dominators(function).preorder()
    log = function.edge_log
    verify_function(function)
    assert function.edge_log is log is not None


def test_a_fault_in_a_file_shows_its_place():
    with pytest.raises(SourceError) as caught:
        load_module(b"define i8 @f() {\n  ret i32 0\n}\n", "in.ll")
    assert str(caught.value) == (
        "in.ll:2:3: error: in @f: value doesn't match function result type 'i8'\n  ret i32 0\n  ^"
    )


def test_invalid_debug_info_is_an_error_but_in_input(capsys):
    with pytest.raises(VerifyError, match="not in this function's DISubprogram"):
        verify_module(parse_module(DEBUG))
    assert "!dbg" not in str(load_module(DEBUG.encode(), "in.ll"))
    assert "ignoring invalid debug info" in capsys.readouterr().err


def test_an_instruction_with_no_value_cannot_be_returned():
    function = parse_module("define void @f() {\n fence acquire\n ret void\n}").functions["f"]
    function.entry.last.erase()
    function.entry.insert(Instruction(op.RET, VOID, [function.entry.first]), None)
    with pytest.raises(VerifyError, match="result type 'void'"):
        verify_function(function)


def test_a_constant_may_not_mention_another_module():
    function = function_of("%v = load i32, ptr %p | ret i32 %v")
    foreign = parse_module("@g = global ptr getelementptr (i8, ptr @g, i64 1)").variables["g"]
    function.entry.first.set_operand(0, foreign.initializer)
    with pytest.raises(VerifyError, match="@g is in another module"):
        verify_function(function)


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("", "", ""),
        ("0, 32", "48, 32", "must lie within its variable"),
        ("0, 32", "0, 64", "less than all of it"),
        ("0, 32", "0, DW_OP_deref", "invalid DIExpression"),
        ("(ptr %slot", "(half 0.0", "must be a pointer"),
        ("!{!5, !4}", "!{!5, !DILocation(scope: !3)}", "in !llvm.loop"),
        ("type: !3", "type: !1", "'type' of this !DILocalVariable refers to the wrong kind"),
        ("BasicType(", "CompositeType(tag: DW_TAG_union_type, rank: 1, ", "cannot have the field 'rank'"),
        ("32), !4", "32), !0", "must be a DILocation"),
    ],
)
def test_debug_info_that_makes_no_sense_is_dropped_for_good(old, new, rule, capsys):
    module = load_module(DESCRIBED.replace(old, new).encode(), "in.ll")
    warning = capsys.readouterr().err
    run_pipeline(module, "mem2reg,verify")
    assert rule in warning and bool(rule) == bool(warning) == ("#dbg" not in str(module))


def test_a_bad_debug_node_that_cannot_be_dropped_is_an_error():
    with pytest.raises(SourceError, match="in.ll:2:56: error: the field 'baseType'"):
        load_module(b"!kept = !{!0}\n!0 = !DIDerivedType(tag: DW_TAG_const_type, baseType:  !{})", "in.ll")
