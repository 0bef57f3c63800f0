"""Where convergence control tokens may stand."""

import subprocess

import pytest

from midend.text.reader import parse_module
from midend.verify.verifier import VerifyError, verify_module

ENTRY = "%t = call token @llvm.experimental.convergence.entry() | "
ANCHOR = "%t = call token @llvm.experimental.convergence.anchor() | "
BUNDLE = '[ "convergencectrl"(token %t) ] | '
LOOP = "%l = call token @llvm.experimental.convergence.loop() " + BUNDLE
USE = "call void @together() " + BUNDLE
INNER_USE = USE.replace("%t)", "%l)")
BARE = "call void @together() | "
CASES = [
    ("convergent", "call void @alone() | " + ENTRY + USE + "ret void", ""),
    ("", ENTRY + "ret void", "in a convergent function"),
    ("convergent", ANCHOR.replace("%t", "%a") + ENTRY + "ret void", "first convergent call"),
    ("", ANCHOR + LOOP + "ret void", "first convergent call"),
    ("", ANCHOR + BARE + "ret void", "cannot mix"),
    ("", BARE + "br label %a | a: " + ANCHOR + "ret void", "cannot mix"),
    ("", BARE + "ret void", ""),
    ("", ANCHOR + "call void @alone() " + BUNDLE + "ret void", ""),
    ("", ANCHOR + "br label %a | a: " + USE + "br label %a", "outside its cycle"),
    ("", ANCHOR + "ret void | a: " + USE + "br label %a", ""),
    ("", ANCHOR + "br label %a | a: " + LOOP + "br label %b | b: " + INNER_USE + "br label %a", ""),
    ("", "br label %a | a: " + ANCHOR + "br label %b | b: " + USE + "br label %a", ""),
    ("", ANCHOR + "br label %a | a: br i1 %c, label %a, label %b | b: " + USE + "ret void", ""),
    ("", ANCHOR + "br label %a | a: br label %b | b: " + LOOP + "br label %a", "in the header"),
    (
        "",
        ANCHOR + "br label %a | a: br label %b | b: " + LOOP + "br i1 %c, label %a, label %b",
        "in the header",
    ),
    (
        "",
        ANCHOR + "br i1 %c, label %a, label %b | a: " + LOOP + "br label %b | b: br label %a",
        "in the header",
    ),
]


def text_of(attribute, body):
    lines = body.replace("|", "\n")
    return f"""
declare void @together() convergent
declare void @alone()
define void @f(i1 %c) {attribute} {{
{lines}
}}
"""


@pytest.mark.parametrize(("attribute", "body", "rule"), CASES)
def test_placement(attribute, body, rule):
    module = parse_module(text_of(attribute, body))
    if rule:
        with pytest.raises(VerifyError, match=rule):
            verify_module(module)
    else:
        verify_module(module)


@pytest.mark.parametrize(("attribute", "body", "rule"), CASES)
def test_llvm_agrees(attribute, body, rule, tool):
    command = [tool("opt-22"), "-passes=verify", "-disable-output"]
    done = subprocess.run(command, input=text_of(attribute, body), text=True, capture_output=True, timeout=60)
    assert (done.returncode != 0) == bool(rule) == ("module is broken" in done.stderr)
