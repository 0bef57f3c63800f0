"""Whole programs print the same in the interpreter as when they are built for the host."""

import subprocess
from pathlib import Path

import pytest

from midend.cli.main import dispatch
from midend.interpret.machine import Limits
from midend.interpret.running import run
from midend.interpret.stops import LimitExceeded
from midend.verify.loading import load_module

PROGRAMS = Path(__file__).with_name("programs")


def native_and_module(clang, source, flags, folder):
    ir = folder / "program.ll"
    subprocess.run([clang, "-w", *flags, "-S", "-emit-llvm", source, "-o", ir], check=True, timeout=60)
    subprocess.run([clang, "-w", ir, "-lm", "-lstdc++", "-o", folder / "program"], check=True, timeout=60)
    native = subprocess.run([folder / "program"], input="", capture_output=True, text=True, timeout=2)
    return native, load_module(ir.read_bytes(), str(ir))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", ["library.c", "corners.c", "exceptions.cpp"])
def test_program(name, level, tool, tmp_path):
    native, module = native_and_module(tool("clang-22"), PROGRAMS / name, [level], tmp_path)
    result = run(module)
    assert result.output == native.stdout
    assert (result.exit_status or result.value) == native.returncode


def test_csmith_checksums(tool, tmp_path, long_profile):
    wanted = 30 if long_profile else 1
    size = [] if long_profile else ["--max-funcs", "2"]
    compared = 0
    for seed in range(1, 4 * wanted + 1):
        command = [tool("csmith"), "--seed", str(seed), *size, "-o", "random.c"]
        subprocess.run(command, cwd=tmp_path, check=True, timeout=60)
        flags = ["-I/usr/include/csmith", "-O2" if seed % 2 == 0 else "-O0"]
        try:
            native, module = native_and_module(tool("clang-22"), tmp_path / "random.c", flags, tmp_path)
            output = run(module, limits=Limits(steps=3_000_000)).output
        except (subprocess.TimeoutExpired, LimitExceeded):
            continue  # Some of these programs run for hours.
        assert output == native.stdout, seed
        compared += 1
        if compared == wanted:
            break
    assert compared == wanted


COMMAND_MODULE = """
define i32 @main(i32 %count, ptr %words) {
  %second = getelementptr ptr, ptr %words, i64 1
  %word = load ptr, ptr %second
  call i32 @puts(ptr %word)
  ret i32 %count
}
define i8 @divide(i8 %a, i8 %b) {
  %q = sdiv i8 %a, %b
  ret i8 %q
}
declare i32 @puts(ptr)
"""


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["word", "--", "--other"], 3, "word\n"),
        (["--function", "divide", "-9", "0x2"], 0, "-4\n"),
        (["--function", "divide", "poison", "2"], 0, "poison\n"),
        (["--function", "divide", "1", "0"], 132, "division by zero"),
        (["--function", "divide", "1"], 1, "takes 2 arguments"),
        (["--function", "divide", "1", "256"], 1, "not a value of type i8"),
        (["--function", "absent"], 1, "no function 'absent'"),
        (["--max-steps", "1"], 124, "limit of 1 steps"),
    ],
)
def test_command(arguments, status, text, tmp_path, capfd):
    (tmp_path / "module.ll").write_text(COMMAND_MODULE)
    assert dispatch(["run", str(tmp_path / "module.ll"), *arguments]) == status
    assert text in "".join(capfd.readouterr())
