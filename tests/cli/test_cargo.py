"""A crate with a dependency, built by cargo with midend as its optimizer."""

import os
import subprocess

FLAGS = "-Cno-prepopulate-passes -Cpasses=name-anon-globals -Clinker-plugin-lto -Ccodegen-units=1 -Clinker=midend-link"
PACKAGE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
FILES = {
    "Cargo.toml": PACKAGE.format("app") + '[dependencies]\nsums = { path = "sums" }\n',
    "src/main.rs": 'fn main() { println!("{}", sums::total(&(0..1000).collect::<Vec<u32>>())); }',
    "sums/Cargo.toml": PACKAGE.format("sums"),
    "sums/src/lib.rs": "#[inline(never)] pub fn total(x: &[u32]) -> u32 { x.iter().sum() }",
}


def test_cargo_builds_through_midend(tool, tmp_path):
    for name in ("clang-22", "midend-link", "ar"):
        tool(name)
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    record = tmp_path / "remarks.yaml"
    settings = {**os.environ, "RUSTFLAGS": FLAGS, "MIDEND_FLAGS": f"-pass-remarks-output={record}"}
    command = [tool("cargo"), "run", "--release", "--offline", "--quiet"]
    assert subprocess.check_output(command, cwd=tmp_path, env=settings, text=True) == "499500\n"
    assert "Pass:" in record.read_text()
