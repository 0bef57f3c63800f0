import json
import os
import re
import subprocess
import sys
import termios
import threading
import time
from pathlib import Path

import pytest

import midend
from midend.cli.main import dispatch
from midend.cli.report.recording import Recorder, _trip_counts
from midend.verify.loading import load_module

TESTS = Path(__file__).parents[1]
SUM = TESTS.parent / "examples/sum.ll"
PLUGIN = """
import os, midend

@midend.function_pass("faulty")
def faulty(function, how="crash"):
    for division, x in midend.match(function, "sdiv %x, 8"):
        if how == "crash":
            os._exit(9)
        while how == "hang":
            pass
        division.replace_with(midend.Builder(before=division).ashr(x, 3))
"""
VICTIM = """
define i32 @victim(i32 %x, i32 %y) {
  %a = add i32 %x, %y
  %b = sdiv i32 %a, 8
  ret i32 %b
}
"""
TESTS_FIRST = b"""
define void @ten() {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, 10
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], os.path.dirname(sys.executable)]))
    Path("faulty.py").write_text(PLUGIN)


def crowd(count):
    return "".join(VICTIM.replace("victim", f"other{n}").replace("sdiv", "mul") for n in range(count))


@pytest.mark.parametrize(
    ("how", "flags", "finding"),
    [
        ("crash", [], "crashes"),
        ("hang", ["--timeout=0.5", "--shrink-time=0"], "hangs"),
        ("wrong", ["--test", "! grep ashr {}"], "makes the test fail"),
    ],
)
def test_blame(how, flags, finding, capsys):
    Path("in.ll").write_text(crowd(3) + VICTIM)
    words = ["blame", "in.ll", "-load-pass-plugin=faulty.py", f"-passes=dce,faulty<how={how}>,dce"]
    assert dispatch([*words, *flags, "-o", "bug.ll"]) == 0
    assert f"'faulty' {finding}: step 11, on victim" in capsys.readouterr().err
    test = Path("bug.ll").read_text()
    assert "RUN:" in test and "sdiv" in test and "other" not in test and "dce" not in test
    assert "-load-pass-plugin=%S/faulty.py" in test


def test_blame_finds_nothing_or_bad_input():
    Path("in.ll").write_text(VICTIM)
    assert dispatch(["blame", "in.ll", "-passes=dce"]) == 3
    assert dispatch(["blame", "in.ll", "-passes=nonsense"]) == 1
    assert dispatch(["blame", "in.ll", "-p=nonsense"]) == 1
    assert dispatch(["blame", "in.ll", "-passes=dce", "--test", "false"]) == 1


def test_blame_shrinks_a_hang_of_llvm(tool, capsys):
    trap = (TESTS / "traps/newgvn-undef-poison-phi-cycle.ll").read_text()
    Path("in.ll").write_text(trap + "%unused = type { i8 }\n" + crowd(200))
    words = ["blame", "in.ll", f"--opt={tool('opt-22')}", "-passes=dce,newgvn", "--timeout=0.4"]
    assert dispatch([*words, "--shrink-time=1", "-o", "bug.ll"]) == 0
    assert "'newgvn' hangs" in capsys.readouterr().err
    assert len(Path("bug.ll").read_text().splitlines()) < 40 and "unused" not in Path("bug.ll").read_text()


CHECKED = """; RUN: midend-opt -passes=instsimplify -S %s | FileCheck %s --check-prefixes=CHECK,SIMPLE
; RUN: midend-opt -S %s \\
; RUN:   | FileCheck %s --check-prefixes=CHECK,PLAIN,UNUSED
%pair = type { i32, i32 }
; A comment that stays.
define i32 @differs(i32 %a.b, i32 %a_b) nounwind {
; CHECK: stale
  %"odd name" = add i32 %a.b, 0
  br label %2
2:
  %3 = phi i32 [ %"odd name", %0 ], [ %4, %2 ]
  %4 = add i32 %3, %a_b
  br label %2, !llvm.loop !0
}
define void @same() {
  %slot = alloca [2 x [2 x %pair]]
  call void asm "%0 [[x]] {{y}} ; z", "r"(ptr %slot)
  ret void
}
!0 = distinct !{!0}
"""


def test_update_checks():
    path = Path("test.ll")
    path.write_text(CHECKED)
    assert dispatch(["update-checks", "test.ll"]) == 0
    text = path.read_text()
    assert "stale" not in text and "stays" in text
    assert re.findall(r"; (\w+)-LABEL", text) == ["SIMPLE", "PLAIN", "CHECK"]
    assert dispatch(["update-checks", "--check", "test.ll"]) == 0
    module = midend.load(path)
    for prefixes, status in (("CHECK,PLAIN,UNUSED", 0), ("CHECK,SIMPLE", 1)):
        command = ["FileCheck", "test.ll", f"--check-prefixes={prefixes}"]
        done = subprocess.run(command, input=str(module), capture_output=True, text=True)
        assert done.returncode == status, done.stderr


def test_generated_checks_are_up_to_date(long_profile):
    paths = [
        str(path)
        for path in sorted(TESTS.glob("lit/*/*.ll"))
        if "by midend update-checks" in path.read_text()
    ]
    assert paths and dispatch(["update-checks", "--check", *(paths if long_profile else paths[:1])]) == 0


def test_an_installed_package_offers_its_pass(monkeypatch):
    Path("mine-1.dist-info").mkdir()
    Path("mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    Path("mine-1.dist-info/entry_points.txt").write_text("[midend.passes]\nmine = faulty\n")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([os.getcwd(), os.environ.get("PYTHONPATH", "")]))
    command = ["midend-opt", "-S", "-passes=faulty<how=wrong>"]
    assert "ashr" in subprocess.run(command, input=VICTIM, capture_output=True, text=True).stdout


def test_a_misuse_in_a_plugin_names_its_line(capsys):
    Path("misuse.py").write_text(PLUGIN.replace("ashr(x, 3)", "ashr(x, 0.5)"))
    Path("in.ll").write_text(VICTIM)
    assert dispatch(["opt", "in.ll", "-S", "-load-pass-plugin=misuse.py", "-passes=faulty<how=wrong>"]) == 1
    assert re.search(r"0.5 is not a constant.*\nat .*misuse.py:11: division", capsys.readouterr().err)


def test_remarks_say_what_was_done_and_what_was_not(capsys):
    Path("in.ll").write_text("""
declare i32 @unknown()
define internal i32 @small(i32 %x) {
  ret i32 %x
}
define void @f(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %square = mul i32 %n, %n
  %step = call i32 @small(i32 %square)
  %other = call i32 @unknown()
  %limit = load i32, ptr %p
  %next = add i32 %i, %step
  %more = icmp ult i32 %next, %limit
  br i1 %more, label %loop, label %exit
exit:
  ret void
}""")
    words = ["opt", "in.ll", "-disable-output", "-passes=inline,licm", "-pass-remarks-output=out.yaml"]
    assert dispatch([*words, "-pass-remarks=inline", "-pass-remarks-missed=licm"]) == 0
    document = r'^--- !(\w+)\nPass: +(.*)\nName: +\w+\nFunction: +f\nArgs:\n  - String: +"(.*)"\n\.{3}$'
    records = re.findall(document, Path("out.yaml").read_text(), re.MULTILINE)
    assert {record[:2] for record in records} >= {
        ("Passed", "inline"),
        ("Passed", "licm"),
        ("Missed", "licm"),
    }
    wanted = [record[2] for record in records if record[:2] in (("Passed", "inline"), ("Missed", "licm"))]
    assert capsys.readouterr().err.splitlines() == [f"remark: <unknown>:0:0: {message}" for message in wanted]


def test_graphs_are_valid(tool):
    assert dispatch(["opt", "-passes=dot-cfg,dot-dom-only", "-disable-output", str(SUM)]) == 0
    for name in (".sum.dot", "domonly.sum.dot"):
        assert b"<svg" in subprocess.run([tool("dot"), "-Tsvg", name], capture_output=True).stdout
    assert "dasharray" in midend.graph(midend.load(SUM).functions["sum"])._repr_svg_()


def test_the_report_in_a_browser(tool, tmp_path):
    assert dispatch(["report", str(SUM), "-passes=sroa,loop-rotate", "-o", "report.html"]) == 0
    # Visit every tab of every step, and keep what each showed.
    tour = """<script>(async () => {
      const after = async (action) => { action(); await follow(); return byId("view").innerHTML; };
      const seen = [];
      await after(() => { location.hash = "sum"; });
      for (let step = 0; step < 4; step++) for (let tab = 0; tab < 6; tab++) {
        await after(() => byId("steps").children[step].click());
        seen.push(await after(() => document.querySelector(".tabs").children[tab].click()));
      }
      seen.push(await after(() => { location.hash = "sum/cfg/1"; }));
      byId("steps").querySelector(".chosen").focus();
      const key = new KeyboardEvent("keydown", { key: "ArrowDown", bubbles: true });
      await after(() => document.activeElement.dispatchEvent(key));
      seen.push(location.hash + document.activeElement.textContent);
      seen.push(await after(() => { location.hash = "sum/no%such/99"; }));
      seen.push(await after(() => { location.hash = "other"; }));
      byId("filter").value = "zzz";
      showList();
      seen.push(byId("functions").textContent, document.body.scrollWidth <= innerWidth);
      console.log("TOUR", JSON.stringify(seen), "END");
    })()</script>"""
    Path("tour.html").write_text(Path("report.html").read_text() + tour)
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync
        --disable-component-update --enable-logging=stderr --window-size=390,800"""
    command = [tool("chromium"), *flags.split(), f"--user-data-dir={tmp_path}/profile"]
    command += ["--no-sandbox"] * (os.geteuid() == 0) + [(tmp_path / "tour.html").as_uri()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as browser:
        timer = threading.Timer(120, browser.terminate)
        timer.start()
        line = next((line for line in browser.stderr if "CONSOLE" in line), "")
        timer.cancel()
        browser.terminate()
    assert "TOUR" in line, line
    views = json.loads(line.partition("TOUR")[2].rpartition("END")[0])
    assert re.search(r'class="removed">-.*alloca', views[12]) and "after sroa" in views[12]
    assert 'class="edge back"' in views[2] and "%count" in views[3] and "sroa" in views[5]
    by_link, by_key, wrong_link, no_function, no_match, fits = views[24:]
    assert "after sroa" in by_link and "<svg" in by_link and by_key.startswith("#sum/CFG/2loop-rotate")
    assert 'class="removed"' in wrong_link and "no function other" in no_function
    assert "No function matches" in no_match and fits


def test_the_report_keeps_names_and_assembly():
    module = load_module(
        b'define i8 @_Z1fc(i8 %x) {\n call void asm "mov #42", ""()\n %y = add i8 %x, 1\n ret i8 %y\n}',
        "a.ll",
    )
    function = module.functions["_Z1fc"]
    history = Recorder(module, []).histories["_Z1fc"]
    twin = function.instructions[1].clone()
    twin.name = "y"
    twin.insert_before(function.instructions[0])
    history.record(name="twin")
    assert '"mov #42"' in history.text and "ret i8 %y\n" in history.text


def test_the_report_counts_the_runs_of_a_body():
    function = load_module(TESTS_FIRST, "first.ll").functions["ten"]
    assert _trip_counts(function) == [["%head", 1, 2, "10", 0]]


def results(path):
    lines = Path(path).read_text().splitlines()
    records = {Path(record["file"]).name: record for record in map(json.loads, lines)}
    assert len(records) == len(lines)
    return records


def test_folders_go_on_past_bad_files_and_resume(capsys):
    Path("in/deep").mkdir(parents=True)
    Path("in/deep/good.ll").write_text(crowd(1))
    Path("in/bad.ll").write_text("nonsense")
    Path("in/crash.ll").write_text(VICTIM)
    words = ["opt", "in", "-o", "out", "-S", "-load-pass-plugin=faulty.py", "-passes=faulty,instcombine"]
    assert dispatch(words) == 1
    first = results("out/results.jsonl")
    assert [first[name]["status"] for name in sorted(first)] == ["error", "crash", "ok"]
    assert "in/bad.ll:1:1" in first["bad.ll"]["messages"] and "shl" in Path("out/deep/good.ll").read_text()

    with open("out/results.jsonl", "a") as file:
        file.write('{"file": "in/cut sh')
    Path("in/crash.ll").unlink()
    Path("in/bad.ll").write_text("")
    assert dispatch(words) == 0
    assert "2 files (1 done earlier): 2 ok" in capsys.readouterr().err
    assert results("out/results.jsonl")["good.ll"] == first["good.ll"]
    assert dispatch(["check", "in/deep", "out/deep"]) == 0
    assert json.loads(capsys.readouterr().out)["functions"][0]["verdict"] == "proved"


def test_check_takes_only_its_inputs_for_folders(capsys):
    Path("src").mkdir()
    pair = VICTIM.replace("victim", "src") + VICTIM.replace("victim", "tgt")
    Path("pair.ll").write_text(pair)
    Path("src/pair.ll").write_text(pair)
    assert dispatch(["check", "--function", "src", "pair.ll"]) == 0
    assert capsys.readouterr().out.startswith("@src: proved")
    assert dispatch(["check", "--function", "src", "src"]) == 0
    assert json.loads(capsys.readouterr().out)["status"] == "proved"
    assert dispatch(["check", "src", "pair.ll"]) == 2
    assert "a folder BEFORE and a folder AFTER" in capsys.readouterr().err


def test_the_progress_bar_shows_on_a_terminal_and_leaves_no_trace(monkeypatch):
    Path("in").mkdir()
    for name in ("a.ll", "b.ll"):
        Path("in", name).write_text(VICTIM)
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 39))
    with open(terminal, "w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        patch.setattr(sys, "stderr", stream)
        assert dispatch(["opt", "in", "-passes=dce", "-disable-output", "--jobs=1"]) == 0
    shown = ""
    while not shown.endswith("2 ok\r\n"):
        shown += os.read(screen, 1 << 16).decode()
    os.close(screen)
    bars = re.findall(r"\[(#*) *\] (\d)/2(.*?)\r", shown)
    assert [(len(bar), done, len(rest) <= 2) for bar, done, rest in bars] == [
        (0, "0", True),
        (15, "1", True),
        (30, "2", True),
    ]
    *records, summary = [line.rpartition("\x1b[K")[2] for line in shown.split("\r\n")[:-1]]
    assert [json.loads(line)["status"] for line in records] == ["ok", "ok"] and summary == "2 files: 2 ok"


def test_a_cluster_survives_a_dying_worker(tmp_path, long_profile):
    if not long_profile:
        pytest.skip("starting a cluster is slow; give --long")
    distributed = pytest.importorskip("distributed")
    # The first run of this pass tells which worker it is under, and waits for that to die.
    Path("stall.py").write_text(f"""
import os, time, midend

@midend.function_pass("stall")
def stall(function):
    worker = os.getppid()
    try:
        os.symlink(str(worker), {str(tmp_path / "worker")!r})
    except FileExistsError:
        return
    while os.getppid() == worker:
        time.sleep(0.05)
""")
    Path("in").mkdir()
    for number in range(3):
        Path(f"in/{number}.ll").write_text(VICTIM)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        words = ["midend", "opt", "in", "-o", "out", "-S", "-load-pass-plugin=stall.py", "-passes=stall"]
        with subprocess.Popen([*words, "--scheduler", cluster.scheduler_address]) as job:
            while not os.path.islink("worker") and job.poll() is None:
                time.sleep(0.05)
            workers = {nanny.pid: nanny for nanny in cluster.workers.values()}
            os.kill(workers[int(os.readlink("worker"))].pid, 9)
    assert job.returncode == 0
    assert [record["status"] for record in results("out/results.jsonl").values()] == ["ok"] * 3
