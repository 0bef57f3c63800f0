"""The forms that `llc` selects, with its own preparation switched off."""

import re
import subprocess

import pytest

import midend


def kernel(type, stride, offsets, alignment=1):
    lines = []
    total = "%sum"
    for number, offset in enumerate(offsets):
        lines.append(f"%a{number} = getelementptr i8, ptr %row, i64 {offset}")
        lines.append(f"%v{number} = load {type}, ptr %a{number}, align {alignment}")
        lines.append(f"%s{number} = add {type} {total}, %v{number}")
        total = f"%s{number}"
    multiples = "\n".join(f"%d{factor} = mul i64 %d, {factor}" for factor in range(1, 10))
    body = "\n".join(lines)
    return f"""target triple = "powerpc64le-unknown-linux-gnu"
define {type} @f(ptr %p, i64 %d) "target-cpu"="pwr9" {{
entry:
  {multiples}
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi {type} [zeroinitializer, %entry], [{total}, %loop]
  %offset = mul i64 %i, {stride}
  %row = getelementptr i8, ptr %p, i64 %offset
  {body}
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 1000
  br i1 %more, label %loop, label %done
done:
  ret {type} {total}
}}"""


@pytest.fixture
def loop_of(tool):
    def compile(text, pipeline="ppc-loop-instr-form-prep,hardware-loops"):
        ir = midend.optimize(midend.parse(text), pipeline).after
        command = [tool("llc-22"), "-disable-lsr", "-disable-ppc-instr-form-prep"]
        assembly = subprocess.run(command, input=ir, capture_output=True, text=True, timeout=60, check=True)
        body = re.search(r"Inner Loop Header.*?\n(.*?)\tbdnz ", assembly.stdout, re.S)
        assert body, assembly.stdout
        return [line.replace(",", " ").split() for line in body[1].splitlines()]

    return compile


def loads(loop):
    return sorted(line[0] for line in loop if line[0].startswith("l"))


def test_update_form(loop_of):
    loop = loop_of(kernel("i64", 24, [8, 16], 8))
    assert loads(loop) == ["ld", "ldu"]
    assert "addi" not in [line[0] for line in loop]


def test_update_form_with_a_run_time_stride(loop_of):
    assert loads(loop_of(kernel("i64", "%d", [0]))) == ["ldux"]


def test_ds_form(loop_of):
    text = kernel("i64", 1, [1001, 1005, 1013])
    assert loads(loop_of(text)) == ["ld"] * 3
    assert "ldx" in loads(loop_of(text, "hardware-loops"))


def test_dq_form(loop_of):
    text = kernel("<4 x i32>", 4, [3, 19, 51])
    assert loads(loop_of(text)) == ["lxv"] * 3
    assert "lxvx" in loads(loop_of(text, "hardware-loops"))


def test_chains_share_their_offsets(loop_of):
    loop = loop_of(kernel("i64", 1, [f"%d{factor}" for factor in range(1, 10)]))
    assert loads(loop) == ["ld"] * 3 + ["ldx"] * 6
    # Three counters and two distances, in place of nine bases.
    assert len({register for line in loop if line[0] == "ldx" for register in line[2:]}) == 5
