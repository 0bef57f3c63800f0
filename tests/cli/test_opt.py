import subprocess
import sys
from pathlib import Path

import pytest

import midend
from midend.cli.main import COMMANDS, dispatch
from midend.cli.opt_flags import parse_flags
from midend.pipeline import lacking, table
from midend.pipeline.levels import LEVELS
from midend.pipeline.llvm_names import llvm_passes
from midend.pipeline.plan import plan_pipeline

GOOD = "define i32 @f(i32 %x) {\n  %y = add i32 %x, 0\n  ret i32 %y\n}\n"


@pytest.fixture
def opt(tmp_path, capfd):
    def run(*arguments, text=GOOD):
        source = tmp_path / "in.ll"
        source.write_text(text)
        code = dispatch(["opt", "-S", str(source), *arguments])
        return code, capfd.readouterr().err

    return run


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("-passes=sroe", "unknown pass name 'sroe'; did you mean 'sroa'?"),
        ("-pases=sroa", "unknown flag '-pases'; did you mean '-passes'?"),
        ("-passes=function(sroa", "<pipeline>:1:14: error: expected ')'"),
        ("-passes=sroa,,dce", "expected the name of a pass"),
        ("-passes=function(globaldce)", "is a module pass, and cannot run inside function"),
        ("-passes=simplifycfg<keep-loop>", "did you mean 'keep-loops'?"),
        ("-passes=inline<threshold=x>", "needs an integer"),
        ("-passes=default<O9>", "expected default<LEVEL>"),
        ("-passes=" + "function(" * 100, "nest at most"),
        ("-passes=repeat<1000>(repeat<1000>(dce))", "at most 100000 passes"),
        ("-passes=repeat<90>(repeat<1000>(repeat<1000>())),repeat<0>(sroe)", "unknown pass name"),
        ("-opt-bisect-limit=many", "needs a number"),
        ("-data-layout=nonsense", "data layout"),
        ("-load-pass-plugin=missing.py", "no such plugin file"),
        ("-o", "-o needs a value"),
        ("-verify-analysis", "unknown flag '-verify-analysis'; did you mean '-verify-analyses'?"),
        ("-thinlto-bc", "lacks LLVM's flag '-thinlto-bc'"),
        ("-passes=require<loop>", "unknown analysis 'loop'; did you mean 'loops'?"),
        ("-passes-ep-peephole=sroa,sroe", "<pipeline>:1:6: error: unknown pass name 'sroe'"),
        ("-passes=asan", "midend lacks LLVM's pass 'asan'"),
    ],
)
def test_a_bad_flag_is_explained(opt, flag, message):
    code, errors = opt(flag)
    assert code == 1 and message in errors


@pytest.mark.parametrize("bad", ["  ret i32 %z", "  ret i64 0", "  %a = add i32 %a, 1\n  ret i32 %a"])
def test_bad_input_is_pointed_at_and_the_output_kept(opt, tmp_path, bad):
    output = tmp_path / "out.ll"
    output.write_text("precious")
    code, errors = opt("-o", str(output), text=f"define i32 @f() {{\n{bad}\n}}\n")
    assert code == 1 and "in.ll:2:" in errors and "error:" in errors and "^" in errors
    assert output.read_text() == "precious"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.ll", "out.ll"]


def test_optnone_everywhere_gets_a_hint(opt):
    code, errors = opt("-O2", text=GOOD.replace(" {", " noinline optnone {"))
    assert code == 0 and "-disable-O0-optnone" in errors


def test_an_internal_fault_names_the_pass_and_leaves_a_reproducer(opt, monkeypatch, tmp_path):
    broken = table.PassInfo("broken", table.FUNCTION, table.Implementation(lambda function: 1 // 0))
    broken.built_in = True
    monkeypatch.setitem(table.PASSES, "broken", broken)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.delenv("MIDEND_TRACEBACK", raising=False)
    code, errors = opt("-passes=broken")
    assert code == 70 and "the pass 'broken' failed on f" in errors
    assert next(tmp_path.glob("midend-fault-*.ll")).read_text() == GOOD


@pytest.mark.parametrize("level", LEVELS)
def test_a_printed_pipeline_can_be_fed_back(level):
    text = plan_pipeline(f"default<{level}>").text
    assert plan_pipeline(text).text == text


def test_every_pass_in_the_table_loads(capfd):
    assert dispatch(["opt", "--print-passes"]) == 0
    listing = capfd.readouterr().out
    assert all(f"  {name}" in listing for name in table.PASSES)
    assert "dot-cfg<prefix=TEXT>" in listing and "jump-threading<threshold=N>" in listing


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    program = "from midend.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", program, command, "--help"], capture_output=True, text=True)
    assert done.returncode == 0 and "usage" in done.stdout


@pytest.mark.parametrize("suffix", [".ll", ".bc"])
def test_the_api_loads_optimizes_and_saves(tmp_path, suffix):
    module = midend.parse(GOOD)
    assert "-  %y = add i32 %x, 0" in midend.optimize(module, "instsimplify").diff()
    midend.save(module, tmp_path / f"out{suffix}")
    function = midend.load(tmp_path / f"out{suffix}").functions["f"]
    assert len(function.instructions) == 1 and list(midend.loops(function)) == []


@pytest.mark.parametrize(
    "flags",
    [
        "-simplifycfg-require-and-preserve-domtree=1 -verify-dom-info -aa-pipeline basic-aa",
        "-passes=instcombine<max-iterations=1>,sroa<preserve-cfg>,verify<loops>,print<memoryssa><no-ensure-optimized-uses>",
    ],
)
def test_what_only_tunes_llvm_is_accepted(opt, flags):
    code, errors = opt(*flags.split())
    assert code == 0 and "warning" not in errors


def test_optimizations_that_we_lack_are_skipped_with_one_warning(opt):
    code, errors = opt("-passes=chr,dce,function(gvn-sink,chr),coro-early")
    assert (code, errors) == (
        0,
        "midend: warning: skipping passes of LLVM that midend lacks: chr, gvn-sink\n",
    )


def test_a_lowering_that_we_lack_is_an_error_where_it_is_needed(opt):
    text = "define ptr @f() {\n %frame = call ptr @llvm.coro.frame()\n ret ptr %frame\n}\n"
    text += "declare ptr @llvm.coro.frame()"
    code, errors = opt("-passes=coro-early", text=text)
    assert code == 1 and "needs it for @llvm.coro.frame" in errors and "did you mean" not in errors


@pytest.mark.parametrize("level", ["O0", "O1", "O2", "O3", "Os", "Oz"])
def test_the_pipelines_that_opt_prints_run(opt, tool, level):
    words = [tool("opt-22"), f"-{level}", "-print-pipeline-passes", "-disable-output"]
    assert opt("-passes=" + subprocess.check_output(words, input="", text=True, timeout=60))[0] == 0


def test_every_name_of_llvm_is_known():
    for name in llvm_passes():
        plan_pipeline(f"{name}<O2>" if "o2" in llvm_passes()[name] else name)
    assert set(lacking._SIGNS) <= set(llvm_passes())


def test_the_names_are_those_of_llvm_22(tool):
    root = Path(__file__).parents[2]
    listed = subprocess.check_output(
        [sys.executable, root / "scripts/list-llvm-names", tool("opt-22")], text=True
    )
    kept = (root / "src/midend/pipeline/llvm.names").read_text()
    # The targets that a build of LLVM has, and so its flags, vary.
    assert listed.partition("code-generator:")[0] == kept.partition("code-generator:")[0]


def test_dumps_can_be_filtered(opt):
    text = GOOD + GOOD.replace("@f", "@g")
    errors = opt("-passes=dce,globaldce", "-print-after-all", "-filter-print-funcs=g", text=text)[1]
    assert errors.count("@g") == 2 and "@f" not in errors


def test_extension_points(capfd):
    assert dispatch(["opt", "-O1", "-passes-ep-vectorizer-start=newgvn,sccp", "-print-pipeline-passes"]) == 0
    assert capfd.readouterr().out.count("newgvn,sccp") == 1


def test_features_reach_the_module():
    assert (
        parse_flags(["-mattr=+avx2", "-mattr", "-fma"]).load(GOOD.encode(), "in.ll").features == "+avx2,-fma"
    )


def test_statistics_say_where_a_budget_ran_out(tmp_path, capfd):
    steps = "".join(f"  %v{n + 1} = add i32 %v{n}, %v{n}\n" for n in range(1300))
    source = tmp_path / "long.ll"
    source.write_text(
        'target triple = "x86_64-unknown-linux-gnu"\ndefine void @f(ptr %p) {\n  br label %loop\n'
        f"loop:\n  %v0 = load i32, ptr %p\n{steps}  store i32 %v1300, ptr %p\n  br label %loop\n}}"
    )
    assert dispatch(["opt", "-passes=loop-vectorize", "-stats", "-disable-output", str(source)]) == 0
    assert "out of budget: dependence: instructions of a nest (1200)" in capfd.readouterr().err
