"""Particular answers of scalar evolution, their reasons, and their life across edits."""

import json

import pytest

from midend.analysis.evolution.counts import CertainCount, ExitCount, UpperBound
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.termination import SoleExit
from midend.cfg.loops import loops
from midend.cli.main import dispatch
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.constants import const_int
from midend.support.errors import MidendError
from midend.text.reader import parse_module


class Subject:
    """A loop that adds `stride` to %i and goes on while `test`."""

    def __init__(self, test, stride="1", flags="", body="", before="br label %loop", start="0", attribute=""):
        self.module = parse_module(f"""
            declare void @g()
            declare void @llvm.assume(i1)
            define void @f(i8 %n, i8 %s, ptr %p) {attribute} {{
            entry:
              {before}
            loop:
              %i = phi i8 [{start}, %entry], [%next, %loop]
              {body}
              %next = add {flags} i8 %i, {stride}
              %again = {test}
              br i1 %again, label %loop, label %done
            done:
              ret void
            }}""")
        self.function = self.module.functions["f"]
        self.evolution = scalar_evolution(self.function)
        self.loop = next(iter(loops(self.function)))
        self.values = {value.name: value for value in [*self.function.arguments, *self.function.instructions]}

    def count(self):
        return str(self.evolution.backedge_count(self.loop))

    def expression(self, name):
        return self.evolution.expression(self.values[name])


GUARD = "%positive = icmp sgt i8 %n, 0\n br i1 %positive, label %loop, label %done"


def test_expressions_are_canonical():
    subject = Subject(
        "icmp ne i8 %next, %n", body="%a = add i8 %n, %i\n %b = shl i8 %a, 1\n %c = sub i8 %b, %n"
    )
    algebra = subject.evolution.algebra
    n, i = subject.expression("n"), subject.expression("i")
    assert subject.expression("c") is algebra.sum([i, n, i])
    assert str(subject.expression("c")) == "{%n,+,2}<%loop>"
    assert str(algebra.multiply(i, i)) == "{0,+,1,+,2}<%loop>"
    assert subject.evolution.at_iteration(algebra.multiply(i, i), subject.loop, 11).constant == 121


def test_pointers_keep_their_base():
    subject = Subject("icmp ult i8 %next, 100", body="%q = getelementptr [3 x i32], ptr %p, i8 %i, i8 2")
    assert str(subject.expression("q")) == "{(8 + %p),+,12}<%loop>"
    assert subject.evolution.algebra.pointer_base(subject.expression("q")) is subject.expression("p")


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ({"test": "icmp slt i8 %next, %n"}, "(-1 + (1 smax %n))"),
        ({"test": "icmp slt i8 %next, %n", "before": GUARD}, "(-1 + %n)"),
        ({"test": "icmp ne i8 %i, %n", "stride": "3"}, "(-85 * %n)"),
        ({"test": "icmp sgt i8 %i, 0", "stride": "-1", "start": "%n"}, "(%n + (-1 * (0 smin %n)))"),
        ({"test": "icmp ule i8 %i, %n", "attribute": "mustprogress"}, "(1 + %n)"),
        ({"test": "icmp ult i8 %square, 100", "body": "%square = mul i8 %i, %i"}, "10"),
        ({"test": "icmp ne i8 %mixed, 0", "body": "%mixed = xor i8 %i, 21"}, "21"),
        (
            {
                "test": "select i1 %a, i1 %b, i1 false",
                "body": "%a = icmp ne i8 %i, %n\n %b = icmp ne i8 %i, %s",
            },
            "(%n umin_seq %s)",
        ),
    ],
)
def test_counts(arguments, count):
    assert Subject(**arguments).count() == count


def test_a_shifted_value_bounds_the_count():
    body = "%x = phi i8 [%n, %entry], [%half, %loop]\n %half = lshr i8 %x, 1"
    subject = Subject("icmp ne i8 %half, 0", body=body)
    assert not subject.evolution.backedge_count(subject.loop)
    assert subject.evolution.upper_bound(subject.loop).constant == 8


def test_reasons():
    test = "icmp ult i8 %next, %n"
    subject = Subject(test, "%s", "nuw", "call void @g()", attribute="mustprogress")
    assert subject.count() == "unknown: the stride %s may be zero, and the call to @g may unwind"
    assert "nothing obliges the loop at %loop to end" in Subject(test, "%s", "nuw").count()
    assert "may wrap before it passes %n" in Subject(test, "3").count()
    assert "the bound %m changes" in Subject("icmp ult i8 %i, %m", body="%m = load i8, ptr %p").count()


def test_a_first_step_that_does_not_wrap_says_nothing_of_the_second():
    before = (
        "%first = add nsw i8 127, -127\n %fine = icmp eq i8 %first, 0\n call void @llvm.assume(i1 %fine)\n"
    )
    subject = Subject("icmp slt i8 %next, %n", "129", before=before + "br label %loop", start="127")
    assert not subject.evolution.cannot_wrap(subject.expression("i"), False, subject.values["again"])
    assert not subject.evolution.backedge_count(subject.loop)


def test_what_is_known_to_have_wrapped_is_not_said_not_to():
    body = """%j = phi i8 [100, %entry], [%j.next, %loop]
        %j.next = add i8 %j, 1
        call void @g()
        %late = icmp ugt i8 %i, 200
        call void @llvm.assume(i1 %late)
        %high = or i8 %n, 192
        %wraps = add i8 %high, 100
        %fits = sub i8 %high, 100"""
    subject = Subject("icmp ult i8 %next, 250", body=body)
    end = subject.loop.header.terminator
    assert not subject.evolution.cannot_wrap(subject.expression("j"), False, end)
    assert not subject.evolution.cannot_wrap(subject.expression("wraps"), False, end)
    assert subject.evolution.cannot_wrap(subject.expression("fits"), False, end)


def test_a_flag_counts_only_where_its_poison_is_undefined_behaviour():
    subject = Subject(
        "load i1, ptr %p", flags="nsw", body="call void @g()\n %q = getelementptr i8, ptr %p, i8 %i"
    )
    counter, end = subject.expression("i"), subject.loop.header.terminator
    assert not subject.evolution.cannot_wrap(counter, True, end)
    subject = Subject(
        "load i1, ptr %q", flags="nsw", body="call void @g()\n %q = getelementptr i8, ptr %p, i8 %i"
    )
    counter, end = subject.expression("i"), subject.loop.header.terminator
    assert subject.evolution.cannot_wrap(counter, True, end)
    assert not subject.evolution.cannot_wrap(counter, True, subject.values["i"])


def test_ranges_multiples_and_predicates():
    subject = Subject("icmp slt i8 %next, %n", "2", "nsw", before=GUARD)
    evolution, at = subject.evolution, subject.values["next"]
    assert evolution.bounds(subject.expression("i"), True, at) == (0, 124)
    assert evolution.multiple(subject.expression("i"), at) == 2
    assert evolution.decide(predicates.ULT, subject.expression("i"), subject.expression("n"), at) is True
    assert evolution.decide(predicates.SLT, subject.expression("next"), subject.expression("n"), at) is None


def test_the_three_kinds_of_count():
    subject = Subject("icmp ne i8 %next, 10")
    evolution, loop = subject.evolution, subject.loop
    assert isinstance(evolution.certain_count(loop), CertainCount)
    Builder(subject.values["next"]).call(subject.module.functions["g"], [])
    assert evolution.certain_count(loop).reason == "the call to @g may unwind"
    assert isinstance(evolution.exit_count(loop, loop.header), ExitCount)
    assert isinstance(evolution.upper_bound(loop), UpperBound)
    assert subject.count() == "9"
    with pytest.raises(AssertionError):
        SoleExit(object(), None)


def test_answers_follow_edits():
    subject = Subject("icmp slt i8 %next, %n", "3", "nsw", before=GUARD)
    assert subject.count() == "((-1 + %n) /u 3)"
    subject.values["positive"].set_predicate(predicates.NE)
    assert "smax" in subject.count()
    subject.values["next"].set_flags(0)
    assert subject.count().startswith("unknown")
    subject.values["n"].replace_all_uses_with(const_int(subject.values["n"].type, 30))
    assert subject.count() == "9"
    subject.evolution.check()


def test_misuse_is_reported():
    subject = Subject("icmp ne i8 %next, 10", body="%real = sitofp i8 %i to float")
    with pytest.raises(MidendError, match="only integers and pointers"):
        subject.expression("real")
    with pytest.raises(MidendError, match="is not in @f"):
        subject.evolution.expression(Subject("icmp ne i8 %next, 10").values["i"])


def test_long_chains_need_no_deep_recursion():
    chain = "".join(f"%v{i + 1} = sub i8 %s, %v{i}\n" for i in range(2000))
    subject = Subject("icmp ne i8 %i, %v2000", before=f"%v0 = add i8 %n, 1\n{chain}br label %loop")
    assert subject.evolution.backedge_count(subject.loop)


UNOPTIMIZED = """
declare void @log()
define void @fill(ptr %0, i32 %1) noinline optnone {
  %i = alloca i32
  store i32 0, ptr %i
  br label %test
test:
  %3 = load i32, ptr %i
  %4 = icmp slt i32 %3, %1
  br i1 %4, label %body, label %done
body:
  %5 = sext i32 %3 to i64
  %6 = getelementptr inbounds double, ptr %0, i64 %5
  store double 0.0, ptr %6
  call void @log()
  %7 = add nsw i32 %3, 1
  store i32 %7, ptr %i
  br label %test
done:
  ret void
}"""


def test_explain(tmp_path, capsys):
    path = tmp_path / "fill.ll"
    path.write_text(UNOPTIMIZED)
    assert dispatch(["explain", str(path), "--json", "--function", "fill"]) == 0
    (loop,) = json.loads(capsys.readouterr().out)["functions"][0]["loops"]
    assert (loop["trip_count"], loop["certain"]) == ("smax(0, %v1)", False)
    assert [(each["start"], each["step"]) for each in loop["counters"]] == [("0", "1")]
    assert [each["kind"] for each in loop["exits"]] == ["branch", "abnormal"]
    assert [(each["base"], each["stride"]) for each in loop["accesses"]] == [("%v0", "8")]
    assert dispatch(["explain", str(path)]) == 0
    assert "abnormal: the call to @log may unwind" in capsys.readouterr().out
    assert dispatch(["explain", str(path), "--function", "fil"]) == 1
    assert "defines no function 'fil'" in capsys.readouterr().err
