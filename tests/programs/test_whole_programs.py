"""Real C through the whole of -O2."""

import re
import subprocess
from pathlib import Path

import pytest

import midend

SOURCE = Path(__file__).parents[2] / "benchmarks/workloads/loops.c"


@pytest.fixture(scope="module")
def optimized(tool):
    def optimize(*flags):
        front_end = [
            tool("clang-22"),
            "-O2",
            "-DSHORTER=100",
            "-Xclang",
            "-disable-llvm-passes",
            "-S",
            "-emit-llvm",
        ]
        module = midend.parse(subprocess.check_output([*front_end, *flags, SOURCE, "-o-"]))
        midend.optimize(module)
        return str(module)

    return {"plain": optimize(), "debug": optimize("-g")}


def test_the_program_prints_the_same(optimized, tool, tmp_path):
    (tmp_path / "fast.ll").write_text(optimized["debug"])
    outputs = []
    for source in (SOURCE, tmp_path / "fast.ll"):
        subprocess.run(
            [tool("clang-22"), "-w", "-DSHORTER=100", source, "-o", tmp_path / "program"], check=True
        )
        outputs.append(subprocess.check_output([tmp_path / "program"]))
    assert outputs[0] == outputs[1]


def test_debug_info_is_valid_and_changes_no_code(optimized, tool):
    assert "#dbg_value(" in optimized["debug"]
    bodies = []
    for text in optimized.values():
        done = subprocess.run(
            [tool("opt-22"), "-S", "-strip-debug"], input=text, text=True, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        code = "".join(re.findall(r"^define .*?^}", done.stdout, re.MULTILINE | re.DOTALL))
        bodies.append(re.sub(r"!\d+| *;.*", "", code))
    assert bodies[0] == bodies[1]


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("producers/*.ll")), ids=lambda path: path.stem
)
def test_what_other_producers_write(path, tool):
    def as_llvm_sees(text):
        done = subprocess.run([tool("opt-22"), "-S"], input=text, capture_output=True, check=True)
        return re.sub(rb" *; preds.*|; ModuleID.*|source_filename.*", b"", done.stdout), done.stderr

    module = midend.load(path)
    assert as_llvm_sees(str(module).encode())[0] == as_llvm_sees(path.read_bytes())[0]
    midend.optimize(module)
    assert b"invalid" not in as_llvm_sees(str(module).encode())[1]


def test_a_store_may_change_the_type_of_memory(tool, tmp_path):
    tool("clang-22")
    source = Path(__file__).with_name("changing_types.c")
    subprocess.run([tool("midend"), "cc", "-O3", source, "-o", tmp_path / "program"], check=True)
    assert subprocess.check_output([tmp_path / "program"], text=True) == "200 20100 20300 0 40000000 2 2 42\n"


def test_a_loop_is_parallel_only_as_far_as_it_was_promised(tool, tmp_path):
    tool("clang-22")
    source = Path(__file__).with_name("parallel_loops.c")
    subprocess.run(
        [tool("midend"), "cc", "-O2", "-fopenmp-simd", source, "-o", tmp_path / "program"], check=True
    )
    assert subprocess.check_output([tmp_path / "program"], text=True) == "2080 3104 30069 "
