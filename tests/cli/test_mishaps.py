"""Ctrl-C, a full disk and a closed pipe leave no damaged output, and bad input is refused in little memory."""

import os
import resource
import signal
import subprocess
import sys

import pytest

MAIN = "from midend.cli.main import main; main()"
LARGE = '@g = constant [300000 x i8] c"' + "x" * 300_000 + '"'
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and Linux's limits")


@pytest.fixture
def start(tmp_path):
    (tmp_path / "in.ll").write_text(LARGE)
    (tmp_path / "out.ll").write_text("precious")

    def begin(*arguments, program=MAIN, limit=None, **streams):
        return subprocess.Popen(
            [sys.executable, "-c", program, *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONUNBUFFERED": "1", "MIDEND_TRACEBACK": ""},
            preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))),
            stderr=subprocess.PIPE,
            text=True,
            **streams,
        )

    return begin


def outcome(process):
    errors = process.communicate(timeout=60)[1]
    assert "Traceback" not in errors and "internal" not in errors
    return process.returncode, errors


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != "in.ll"}


def test_a_full_disk_keeps_the_old_output(start, tmp_path):
    code, errors = outcome(start("opt", "-S", "in.ll", "-o", "out.ll", limit=(resource.RLIMIT_FSIZE, 4096)))
    assert code == 1 and "out.ll: error: could not write output" in errors
    assert contents(tmp_path) == {"out.ll": "precious"}


def test_standard_output_that_takes_only_a_part_is_an_error(start, tmp_path):
    with open(tmp_path / "part", "w") as part:
        code, errors = outcome(start("opt", "-S", "in.ll", stdout=part, limit=(resource.RLIMIT_FSIZE, 4096)))
    assert code == 1 and errors.count("File too large") == 1


def test_any_text_for_a_full_device_is_an_error(start):
    with open("/dev/full", "w") as full:
        assert outcome(start("--help", stdout=full)) == (1, "midend: error: No space left on device\n")


def test_a_closed_pipe_ends_the_command_quietly(start):
    process = start("opt", "-S", "in.ll", stdout=subprocess.PIPE)
    process.stdout.read(1)
    process.stdout.close()
    assert outcome(process) == (141, "")


def test_an_interrupt_while_writing_waits_until_the_file_is_whole(start, tmp_path):
    hook = "lambda event, _: event == 'os.rename' and os.kill(os.getpid(), 2)"
    process = start(
        "opt", "-S", "in.ll", "-o", "out.ll", program=f"import os, sys; sys.addaudithook({hook}); {MAIN}"
    )
    assert outcome(process) == (-signal.SIGINT, "")
    assert list(contents(tmp_path)) == ["out.ll"] and LARGE in contents(tmp_path)["out.ll"]


def test_an_interrupt_ends_a_program_that_spins(start, tmp_path):
    (tmp_path / "spin.ll").write_text("""
        @stderr = external global ptr
        declare i32 @fputc(i32, ptr)
        define void @main() {
        entry:
          %stream = load ptr, ptr @stderr
          call i32 @fputc(i32 10, ptr %stream)
          br label %spin
        spin:
          %count = phi i64 [ 0, %entry ], [ %next, %spin ]
          %next = add i64 %count, 1
          br label %spin
        }""")
    process = start("run", "spin.ll", "--max-steps", str(1 << 60))
    assert process.stderr.readline() == "\n"
    process.send_signal(signal.SIGINT)
    assert outcome(process) == (-signal.SIGINT, "")


def test_a_file_past_the_limit_is_not_read(start, tmp_path):
    os.truncate(tmp_path / "in.ll", 3 << 30)
    code, errors = outcome(start("opt", "-S", "in.ll", limit=(resource.RLIMIT_AS, 500 << 20)))
    os.truncate(tmp_path / "in.ll", 0)
    assert code == 1 and "larger than the limit" in errors
