import subprocess
import sys

import pytest

import midend
from midend.cli.main import COMMANDS, dispatch
from midend.pipeline import table
from midend.pipeline.levels import LEVELS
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
