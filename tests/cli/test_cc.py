import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from midend.cli.main import dispatch

MAIN = '#include <stdio.h>\n#include "twice.h"\nint main(void) { printf("%d\\n", twice(N)); }\n'
THROWS = """
extern "C" int printf(const char *, ...);
struct Guard { ~Guard() { printf("left "); } };
static int fail(int x) { Guard guard; if (x) throw x; return 0; }
int main(int count, char **) { try { return fail(count); } catch (int x) { printf("%d\\n", x); } }
"""
COROUTINE = """
struct Handle { void *frame; };
void *start() { __builtin_coro_id(0, 0, 0, 0); return __builtin_coro_begin(0); }
"""
MATRIX = "typedef float M __attribute__((matrix_type(2, 2)));\nM square(M m) { return m * m; }\n"


@pytest.fixture
def cc(tool, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("MIDEND_CLANG", tool("clang-22"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.c").write_text(MAIN)
    (tmp_path / "twice.h").write_text("int twice(int);\n")
    (tmp_path / "twice.c").write_text("int twice(int x) { int y = x; return y + x; }\n")

    def run(*arguments):
        return dispatch(["cc", *arguments]), capfd.readouterr()

    return run


def output_of(program):
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout


def test_several_sources_are_compiled_and_linked(cc):
    assert cc("-O2", "-g", "-D", "N=21", "main.c", "twice.c", "-lm", "-Werror")[0] == 0
    assert output_of("./a.out") == "42\n"


def test_make_builds_with_dependency_files(cc, tool, tmp_path):
    (tmp_path / "Makefile").write_text("CFLAGS = -O1 -MMD -DN=4\nmain: main.o twice.o\n")
    compiler = f"{sys.executable} -c 'from midend.cli.main import main; main()' cc"
    subprocess.run([tool("make"), f"CC={compiler}"], check=True, capture_output=True)
    assert output_of("./main") == "8\n"
    assert (tmp_path / "main.d").read_text() == "main.o: main.c twice.h\n"


def test_exceptions_survive_inlining(cc, tmp_path):
    (tmp_path / "throws.cpp").write_text(THROWS)
    assert cc("-O2", "-g", "throws.cpp", "-othrows")[0] == 0
    assert output_of("./throws") == "left 1\n"


def test_only_midend_optimizes(cc, monkeypatch):
    assert "alloca" not in cc("-O2", "-S", "-emit-llvm", "twice.c", "-o", "-")[1].out
    monkeypatch.setenv("MIDEND_FLAGS", "-passes=dce")
    assert "alloca" in cc("-O2", "-S", "-emit-llvm", "twice.c", "-o", "-")[1].out


def test_a_flag_for_the_linker_is_not_taken_for_clangs(cc, monkeypatch):
    monkeypatch.setenv("MIDEND_FLAGS", "-print-after=sroa")
    code, printed = cc("-O1", "-DN=1", "main.c", "twice.c", "-Xlinker", "-E")
    assert code == 0 and "@twice" in printed.err and output_of("./a.out") == "2\n"


def test_no_input_is_dropped(cc, tmp_path):
    (tmp_path / "upper.CC").write_text("int one() { return 1; }\n")
    (tmp_path / "empty.asm").write_text(".text\n")
    assert cc("-c", "twice.c", "upper.CC", "empty.asm")[0] == 0
    assert sorted(path.stem for path in tmp_path.glob("*.o")) == ["empty", "twice", "upper"]
    code, printed = cc("-c", "twice.c", "absent.o")
    assert code == 1 and "absent.o" in printed.err


def test_long_flags_keep_their_values(cc, tmp_path):
    (tmp_path / "site.cfg").write_text("-DN=3")
    assert cc("--config", "./site.cfg", "--include", "twice.h", "-c", "main.c", "--output", "first.o")[0] == 0
    assert cc("first.o", "twice.c", "--output=six")[0] == 0
    assert output_of("./six") == "6\n"


def test_side_files_are_about_the_source(cc, tmp_path):
    assert cc("-c", "twice.c", "-MJ", "entry.json")[0] == 0
    assert json.loads((tmp_path / "entry.json").read_text().rstrip(",\n"))["file"] == "twice.c"
    assert cc("-g", "-gsplit-dwarf", "-DN=1", "main.c", "twice.c", "-o", "two")[0] == 0
    assert sorted(path.name for path in tmp_path.glob("*.dwo")) == ["two-main.dwo", "two-twice.dwo"]


def test_an_open_quote_in_the_optimizers_flags_is_explained(cc, monkeypatch):
    monkeypatch.setenv("MIDEND_FLAGS", "-passes='dce")
    code, printed = cc("-c", "twice.c")
    assert code == 1 and "MIDEND_FLAGS: error: No closing quotation" in printed.err


def test_preprocessing_and_diagnostics_pass_through(cc):
    assert "twice(7)" in cc("-E", "-DN=7", "main.c")[1].out
    code, printed = cc("-c", "main.c")
    assert code == 1 and "main.c:3" in printed.err and not os.path.exists("main.o")


@pytest.mark.parametrize(
    ("flags", "feature"),
    [
        ("-fsanitize=address", "sanitizers"),
        ("-Xclang -fsanitize=thread", "sanitizers"),
        ("-fsanitize-coverage=trace-pc", "sanitizers"),
        ("--coverage", "coverage"),
        ("-coverage", "coverage"),
        ("-fprofile-arcs", "coverage"),
        ("-ftest-coverage", "coverage"),
        ("-fcoverage-mapping", "coverage"),
        ("-fprofile-generate", "profiling"),
        ("-fcs-profile-generate", "profiling"),
        ("-Xclang -fprofile-instrument=llvm", "profiling"),
        ("-fmemory-profile", "profiling"),
        ("-fprofile-use=run.profdata", "profiling"),
        ("-fprofile-sample-use=run.prof", "profiling"),
        ("-fauto-profile=run.prof", "profiling"),
        ("-fpseudo-probe-for-profiling", "profiling"),
        ("-fxray-instrument", "profiling"),
        ("-fprofile-instr-generate", "profiling"),
        ("-pg", "profiling"),
        ("-finstrument-functions", "-finstrument-functions"),
        ("-finstrument-function-entry-bare", "-finstrument-functions"),
        ("-flto", "-flto"),
        ("-flto=thin", "-flto"),
        ("-ffat-lto-objects", "-flto"),
        ("-fpass-plugin=extra.so", "plugins"),
    ],
)
def test_what_needs_llvm_passes_is_refused(cc, flags, feature):
    code, printed = cc("-O2", *flags.split(), "-c", "twice.c")
    assert code == 1 and feature in printed.err and not os.path.exists("twice.o")


def test_coroutines_are_refused(cc, tmp_path):
    (tmp_path / "start.cpp").write_text(COROUTINE)
    code, printed = cc("-std=c++20", "-c", "start.cpp")
    assert code == 1 and "coroutines" in printed.err


@pytest.mark.parametrize(
    ("flag", "feature"),
    [
        ("-fsanitize=address", "sanitizers"),
        ("-fprofile-instr-generate", "profiling"),
        ("-finstrument-functions", "-finstrument-functions"),
    ],
)
def test_a_request_from_a_configuration_file_is_refused_too(cc, tmp_path, flag, feature):
    (tmp_path / "site.cfg").write_text(flag)
    code, printed = cc("-O2", "--config=./site.cfg", "-c", "twice.c")
    assert code == 1 and feature in printed.err and not os.path.exists("twice.o")


def test_matrix_types_are_refused(cc, tmp_path):
    (tmp_path / "square.c").write_text(MATRIX)
    code, printed = cc("-fenable-matrix", "-c", "square.c")
    assert code == 1 and "matrix types" in printed.err


def test_a_request_that_is_taken_back_is_no_obstacle(cc):
    assert cc("-flto", "-fno-lto", "-c", "twice.c")[0] == 0


def test_a_missing_clang_is_explained(monkeypatch, capfd):
    monkeypatch.setenv("MIDEND_CLANG", "no-such-clang")
    assert dispatch(["cc", "-c", "a.c"]) == 1
    assert "apt-get install clang-22" in capfd.readouterr().err


def test_the_route_for_rust(cc, tool, tmp_path):
    (tmp_path / "lib.rs").write_text(
        '#[no_mangle]\npub extern "C" fn twice(x: i32) -> i32 { [x, x].iter().fold(0, |a, b| b.wrapping_add(a)) }\n'
    )
    rustc = [tool("rustc"), "-O", "-Cno-prepopulate-passes", "-Cpanic=abort", "--crate-type=lib"]
    subprocess.run([*rustc, "--emit=llvm-ir", "lib.rs"], check=True)
    assert dispatch(["opt", "-O2", "-S", "lib.ll", "-o", "fast.ll"]) == 0
    subprocess.run(
        [tool("llc-22"), "-relocation-model=pic", "-filetype=obj", "fast.ll", "-o", "lib.o"], check=True
    )
    assert cc("-DN=5", "main.c", "lib.o")[0] == 0
    assert output_of("./a.out") == "10\n"


def test_a_whole_rust_program(tool, tmp_path, monkeypatch, long_profile):
    if not long_profile:
        pytest.skip("100,000 lines of IR; run with --long")
    monkeypatch.chdir(tmp_path)
    source = Path(__file__).parent / "programs" / "words.rs"
    rustc = [tool("rustc"), "--edition=2021", "-O", "-g", "-Cno-prepopulate-passes"]
    subprocess.run([*rustc, "-Cprefer-dynamic", "--emit=llvm-ir", source], check=True)
    assert dispatch(["opt", "-O2", "-S", "words.ll", "-o", "fast.ll"]) == 0
    subprocess.run(
        [tool("llc-22"), "-relocation-model=pic", "-filetype=obj", "fast.ll", "-o", "fast.o"], check=True
    )
    folder = subprocess.check_output([rustc[0], "--print", "target-libdir"], text=True).strip()
    library = next(Path(folder).glob("libstd-*.so"))
    subprocess.run([tool("clang-22"), "fast.o", library, f"-Wl,-rpath,{folder}", "-o", "fast"], check=True)
    subprocess.run([*rustc, source], check=True)
    assert output_of("./fast") == output_of("./words")
