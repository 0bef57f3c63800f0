"""Crosses the rows of the schema with the passes: what a row says must stay, or stay in place, does."""

import random

import pytest

from midend.ir.call import Call
from midend.ir.schema import attributes as attr
from midend.ir.schema import metadata as md
from midend.ir.schema.kinds import ABI, MEANING
from midend.pipeline.manager import run_pipeline
from midend.pipeline.observers import VerifyEach
from midend.testing.generator.vocabulary import is_valid
from midend.testing.tester import enrolled_passes
from midend.text.reader import parse_module

# The marked operation stands twice in a row, in both arms of a branch, at a join that could be threaded, and in a loop.
TEMPLATE = """
target triple = "x86_64-unknown-linux-gnu"
declare {result} {type} @marked({type} {parameter}) nounwind willreturn memory(none)
declare void @use({type})
define void @f({type} %x, ptr noalias dereferenceable(8) align 8 %p, i1 %c, i1 %d, i32 %n) {function} {{
entry:
  %a = {operation}
  %b = {operation}
  call void @use({type} %a)
  call void @use({type} %b)
  br i1 %c, label %left, label %right
left:
  %l = {operation}
  br label %join
right:
  %r = {operation}
  br label %join
join:
  %v = phi {type} [ %l, %left ], [ %r, %right ]
  %go = phi i1 [ true, %left ], [ %d, %right ]
  %j = {operation}
  call void @use({type} %v)
  call void @use({type} %j)
  br i1 %go, label %loop, label %done
loop:
  %i = phi i32 [ 0, %join ], [ %next, %latch ]
  %k = {operation}
  call void @use({type} %k)
  br i1 %d, label %extra, label %latch
extra:
  call void @use({type} %k)
  br label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}}
"""
MARKED = 6
PAYLOADS = ["", "(8)", " 8", "(i64)", "(none)", "(i32 0, 9)", "((0, 4))", '("free")', "(0)", "(nan)"]


def module_text(type="i32", function="", call="", parameter="", result="", attachment=""):
    operation = f"call {result} {type} @marked({type} {parameter} %x) {call}"
    if attachment:
        operation = f"load {type}, ptr %p, {attachment}"
    return TEMPLATE.format(
        type=type, function=function, parameter=parameter, result=result, operation=operation
    )


def with_attribute(row, place):
    for payload in PAYLOADS:
        for type in ("i32", "ptr", "float"):
            text = module_text(type, **{place: row.name.replace("*", "any") + payload})
            if is_valid(text):
                return text
    return None


def outputs(text, long_profile, seed):
    passes = enrolled_passes()
    for name in passes if long_profile else random.Random(seed).sample(passes, 2):
        yield name, optimized(text, name)
    yield "default<O3>", optimized(text, "default<O3>")


def optimized(text, pipeline):
    module = parse_module(text)
    run_pipeline(module, pipeline, [VerifyEach()])
    return module.functions["f"]


def attribute_cases(long_profile):
    """Rows that agree in all that a pass can ask are alike, so the quick profile takes one of each kind."""
    places = {
        "function": attr.FUNCTION,
        "call": attr.FUNCTION,
        "parameter": attr.PARAMETER,
        "result": attr.RESULT,
    }
    cases = {}
    for row in attr.ROWS.values():
        for place, bit in places.items():
            if row.places & bit:
                cases.setdefault((row.name if long_profile else row.traits, row.fact, place), (row, place))
    return cases.values()


@pytest.mark.parametrize("wanted", ["function", "call", "parameter", "result"])
def test_attributes(wanted, long_profile):
    tried = 0
    for row, place in attribute_cases(long_profile):
        text = with_attribute(row, place) if place == wanted else None
        tried += text is not None
        name = row.name.replace("*", "any")
        for pipeline, function in outputs(text, long_profile, name) if text else []:
            calls = [
                each
                for each in function.instructions
                if isinstance(each, Call) and each.callee.name == "marked"
            ]
            holders = {
                "function": [function.attributes.function],
                "call": [call.attributes.function for call in calls],
                "parameter": [call.attributes.parameter(0) for call in calls],
                "result": [call.attributes.result for call in calls],
            }
            if row.fact in (ABI, MEANING):
                assert all(each.has(name) for each in holders[place]), f"{pipeline} drops {name}"
            if place == "call" and row.traits & attr.FORBIDS_COPIES:
                assert len(calls) <= MARKED, f"{pipeline} copies a {name} call"
    assert tried >= 4


def test_attachments(long_profile):
    tried = 0
    for name in [*md.ROWS, "has.no.row"]:
        texts = [module_text(attachment=f"!{name} !{{{node}}}") for node in ("", "i32 0, i32 9")]
        for text in [each for each in texts if is_valid(each)][:1]:
            tried += 1
            for pipeline, function in outputs(text, long_profile, name):
                if md.metadata_row(name).traits & md.PINS:
                    kept = [each for each in function.instructions if each.get_metadata(name) is not None]
                    assert len(kept) == MARKED, f"{pipeline} merges or copies a load with !{name}"
    assert tried >= 30
