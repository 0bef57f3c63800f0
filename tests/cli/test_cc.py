import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from midend.cli.main import dispatch
from midend.pipeline.plan import UNROLLERS, VECTORIZERS
from midend.pipeline.table import PASSES

MAIN = '#include <stdio.h>\n#include "twice.h"\nint main(void) { printf("%d\\n", twice(N)); }\n'
THROWS = """
extern "C" int printf(const char *, ...);
struct Guard { ~Guard() { printf("left "); } };
static int fail(int x) { Guard guard; if (x) throw x; return 0; }
int main(int count, char **) { try { return fail(count); } catch (int x) { printf("%d\\n", x); } }
"""
COROUTINE = """
#include <coroutine>
extern "C" int printf(const char *, ...);
struct Counter {
  struct promise_type {
    int value;
    Counter get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int x) { value = x; return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
};
Counter count(int *step) { for (int i = 0, sum = 0; i < 3; i++) co_yield sum += *step; }
int main() {
  int step = 1;
  for (auto handle = count(&step).handle; !handle.done(); step *= 10, handle.resume())
    printf("%d ", handle.promise().value);
}
"""
OVERFLOW = (
    "#include <stdlib.h>\nint main(int n, char **v) { char *volatile p = malloc(4); return p[n + 3]; }\n"
)
CALLS = "static int square(int x) { return x * x; }\nint f(int x) {\n  return square(x) + 1;\n}\n"
NAMES = """const char *name(int x) {
  switch (x) { case 0: return "a"; case 1: return "b"; case 2: return "c"; case 3: return "d"; default: return "?"; }
}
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
    assert cc("--driver-mode=g++", "-O2", "-g", "throws.cpp", "-othrows")[0] == 0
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
    assert "driver-only" not in (tmp_path / "entry.json").read_text()
    assert cc("-O1", "-g", "-gsplit-dwarf", "-DN=1", "main.c", "twice.c", "-o", "two")[0] == 0
    assert sorted(path.name for path in tmp_path.glob("*.dwo")) == ["two-main.dwo", "two-twice.dwo"]


def test_an_open_quote_in_the_optimizers_flags_is_explained(cc, monkeypatch):
    monkeypatch.setenv("MIDEND_FLAGS", "-passes='dce")
    code, printed = cc("-c", "twice.c")
    assert code == 1 and "MIDEND_FLAGS: error: No closing quotation" in printed.err


def test_preprocessing_and_diagnostics_pass_through(cc):
    assert "twice(7)" in cc("-E", "-DN=7", "main.c")[1].out
    code, printed = cc("-c", "main.c")
    assert code == 1 and "main.c:3" in printed.err and not os.path.exists("main.o")


@pytest.mark.parametrize("flags", ["-c --std c99", "--compile", "-c -mthread-model posix -save-temps"])
def test_clang_reads_the_flags(cc, flags):
    assert cc("-O1", *flags.split(), "twice.c")[0] == 0 and os.path.exists("twice.o")


def test_odd_characters_and_a_very_long_command(cc, tmp_path):
    (tmp_path / 'a "$b\\.c').write_text("const char *text = TEXT;\n")
    (tmp_path / "many").write_text("".join(f"-DNAME{number}=1\n" for number in range(12_000)))
    code, printed = cc("-O1", "-S", "-o-", '-DTEXT="x $y\\\\ z"', "@many", 'a "$b\\.c')
    assert code == 0 and '"x $y\\\\ z"' in printed.out


def test_a_failure_stops_only_what_waits_for_it(cc, tmp_path):
    (tmp_path / "main.o").write_text("stale")
    assert cc("-O1", "-c", "main.c", "twice.c")[0] == 1
    assert [path.name for path in tmp_path.glob("*.o")] == ["twice.o"]
    code, printed = cc("-O1", "main.c", "twice.c")
    assert code == 1 and "ld" not in printed.err.split()


def test_coroutines(cc, tmp_path):
    (tmp_path / "count.cpp").write_text(COROUTINE)
    assert cc("--driver-mode=g++", "-O2", "-std=c++20", "count.cpp")[0] == 0
    assert output_of("./a.out") == "1 11 111 "


def test_the_address_sanitizer(cc, tmp_path):
    (tmp_path / "overflow.c").write_text(OVERFLOW)
    assert cc("-O2", "-g", "-fsanitize=address", "overflow.c")[0] == 0
    assert "heap-buffer-overflow" in subprocess.run(["./a.out"], capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    ("flags", "symbol", "is_quick"),
    [
        ("--coverage -fsanitize=thread", "llvm_gcda_start_file", True),
        ("-fprofile-generate", "__profc_twice", False),
        ("-fprofile-instr-generate -fcoverage-mapping", "__profc_twice", False),
        ("-fsanitize=memory", "__msan_init", False),
        ("-fsanitize-coverage=trace-pc", "__sanitizer_cov_trace_pc", False),
        ("-finstrument-functions", "__cyg_profile_func_enter", False),
        ("-pg", "mcount", False),
        ("-fxray-instrument -fxray-instruction-threshold=1", "xray_instr_map,", False),
        ("-ffat-lto-objects -flto", ".llvm.lto,", False),
    ],
)
def test_instrumentation_is_added_once(cc, flags, symbol, is_quick, long_profile):
    if not (is_quick or long_profile):
        pytest.skip("one of many flags; run with --long")
    words = ["-O2", *flags.split(), "-fno-addrsig", "-S", "-o-", "twice.c"]
    theirs = subprocess.check_output([os.environ["MIDEND_CLANG"], *words], text=True)
    code, printed = cc(*words)
    assert code == 0 and printed.out.count(symbol) == theirs.count(symbol) > 0


@pytest.mark.parametrize("flag", ["-flto", "-flto=thin"])
def test_link_time_optimization_gets_bitcode(cc, tool, tmp_path, flag):
    tool("ld.lld-22")
    assert cc("-O2", flag, "-c", "twice.c")[0] == 0
    assert (tmp_path / "twice.o").read_bytes().startswith(b"BC")
    assert cc(flag, "-fuse-ld=lld", "-DN=2", "main.c", "twice.o")[0] == 0
    assert output_of("./a.out") == "4\n"


def test_matrix_types(cc, tmp_path):
    (tmp_path / "square.c").write_text(MATRIX)
    code, printed = cc("-O2", "-fenable-matrix", "-S", "-emit-llvm", "-o-", "square.c")
    assert code == 0 and "fmul" in printed.out and "call <4 x float> @llvm.matrix" not in printed.out


def test_what_needs_llvms_optimizer_is_refused(cc):
    code, printed = cc("-O2", "-fcs-profile-generate", "-c", "twice.c")
    assert code == 1 and "use -fprofile-generate" in printed.err and not os.path.exists("twice.o")


@pytest.mark.parametrize(("flag", "has_table"), [("-fno-ropi", True), ("-fropi", False)])
def test_no_table_of_addresses_where_nothing_relocates_it(cc, tmp_path, flag, has_table):
    (tmp_path / "names.c").write_text(NAMES)
    code, printed = cc("-O2", "-S", "-o-", "--target=armv7m-none-eabi", flag, "names.c")
    assert code == 0 and ("switch.table" in printed.out) == has_table


def test_remarks_have_clangs_form(cc, tmp_path):
    (tmp_path / "calls.c").write_text(CALLS)
    code, printed = cc("-O2", "-c", "-Rpass=inl", "-fsave-optimization-record", "calls.c")
    first, source, caret = printed.err.splitlines()
    assert code == 0 and first.startswith("calls.c:3:10: remark: ") and first.endswith(" [-Rpass=inline]")
    assert (source, caret) == ("    3 |   return square(x) + 1;", "      |          ^")
    record = (tmp_path / "calls.opt.yaml").read_text()
    assert "Pass:            inline" in record and "Pass:            asm-printer" in record


def test_a_pass_in_python(cc, tmp_path, monkeypatch):
    monkeypatch.setattr("midend.pipeline.levels._PLACES", {})
    (tmp_path / "census.py").write_text(
        "import midend\nfrom midend.pipeline.levels import place\n"
        "midend.function_pass('census')(lambda function: print('saw', function.name))\n"
        "place('census', after='sroa')\n"
    )
    code, printed = cc("-O1", "-c", "-fpass-plugin=census.py", "twice.c")
    assert code == 0 and printed.out == "saw twice\n"


@pytest.mark.parametrize(
    ("flag", "absent"),
    [
        ("-fno-vectorize", VECTORIZERS),
        ("-fno-slp-vectorize", ["slp-vectorizer"]),
        ("-fno-unroll-loops", UNROLLERS),
    ],
)
def test_flags_turn_passes_off(cc, monkeypatch, flag, absent):
    monkeypatch.setenv("MIDEND_FLAGS", "-time-passes")
    ran = {line.split()[-1] for line in cc("-O2", flag, "-c", "twice.c")[1].err.splitlines() if line}
    assert ran >= {*VECTORIZERS, "slp-vectorizer", *UNROLLERS} & set(PASSES) - set(absent)
    assert not ran & set(absent)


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
