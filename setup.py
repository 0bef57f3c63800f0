"""Compiles the hot layers with mypyc. With no C compiler, or MIDEND_PURE=1, the package stays pure Python."""

import importlib
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext

HOT_LAYERS = "support ir text semantics target cfg verify interpret analysis simplify edit passes".split()
HOT_FILES = "pipeline/stages workbench/views workbench/editing workbench/making workbench/placing".split()
# These run too seldom to be worth their compile time.
COLD_PARTS = [
    "support/__init__.py",
    "support/output.py",
    "support/version.py",
    "rules/trees.py",
    "/printers/",
]
# mypyc cannot compile a subclass of `threading.local`.
COLD_PARTS += ["support/per_thread.py"]
# mypyc lays out an exception class so that it overlaps an interpreted base, and the collector then crashes.
EXCEPTION_CLASS = re.compile(r"^class \w+\(\w*(Error|Exception)\):", re.MULTILINE)
# Commands that must not compile: a stale extension beside the source would shadow edits to it.
PURE_COMMANDS = {"develop", "dist_info", "editable_wheel", "egg_info", "sdist"}
# Each of these reads rule files. mypyc is shown the decision trees of those rules in its place.
RULE_MODULES = ["midend.simplify.operations.rule_files", "midend.passes.scalar.instcombine.rule_files"]
# What the interpreted part of `midend opt` imports from the compiled.
FIRST_NEEDED = """text.limits text.files text.holes verify.loading ir.strip_debug_info ir.history pipeline.stages
    analysis.calls.call_graph analysis.memory.escapes""".split()
FAST_PATHS = Path("native/fast_paths.h")
JOBS = os.cpu_count() or 1


def can_compile():
    compiler = (os.environ.get("CC") or sysconfig.get_config_var("CC") or "").split()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.c").write_text("#include <Python.h>\n")
        command = [*compiler, "-I", sysconfig.get_path("include"), "-c", "probe.c"]
        try:
            return bool(compiler) and subprocess.run(command, cwd=folder, capture_output=True).returncode == 0
        except OSError:
            return False


def shadow(name, text):
    """Write a module under build/, and give the flags that make mypyc read it in place of the source."""
    generated = Path("build", "generated", f"{name}.py")
    generated.parent.mkdir(parents=True, exist_ok=True)
    generated.write_text(text, "utf-8")
    return ["--shadow-file", f"src/{name.replace('.', '/')}.py", str(generated)]


def generate_matchers():
    sys.path.insert(0, "src")
    from midend.simplify.rules.trees import module_source

    flags = []
    for name in RULE_MODULES:
        flags += shadow(name, module_source(importlib.import_module(name).RULES.lines))
    return flags


def generate_imports(paths):
    """Likewise for `support.importing`, with a statement for each package and pass."""
    names = [".".join(Path(path).with_suffix("").parts[1:]) for path in paths]
    packages = sorted(name.removesuffix(".__init__") for name in names if name.endswith("__init__"))
    lazy = [name for name in names if name.startswith(("midend.passes.", "midend.edit.loops.form"))]
    branches = {name: name for name in lazy if not name.endswith("__init__")}
    branches["midend.cli.opt"] = ", ".join(f"midend.{name}" for name in FIRST_NEEDED)
    head, signature, body = re.split(
        r"(def .*\n)", Path("src/midend/support/importing.py").read_text("utf-8")
    )
    head += "".join(f"import {name}\n" for name in packages)
    tests = "".join(
        f"    if name == {name!r}:\n        import {modules}\n" for name, modules in branches.items()
    )
    return shadow("midend.support.importing", head + signature + tests + body)


def extensions():
    if os.environ.get("MIDEND_PURE") == "1" or PURE_COMMANDS & set(sys.argv):
        return []
    if not can_compile():
        print("midend: no C compiler or no Python headers; installing as pure Python", file=sys.stderr)
        return []
    from mypyc.build import mypycify

    paths = sorted(
        path.as_posix() for layer in HOT_LAYERS for path in Path("src/midend", layer).rglob("*.py")
    )
    paths += [f"src/midend/{name}.py" for name in HOT_FILES]
    paths = [path for path in paths if not any(part in path for part in COLD_PARTS)]
    paths = [path for path in paths if not EXCEPTION_CLASS.search(Path(path).read_text("utf-8"))]
    found = mypycify(
        [
            "--config-file=pyproject.toml",
            "--follow-imports=silent",
            *generate_matchers(),
            *generate_imports(paths),
            *paths,
        ],
        opt_level=os.environ.get("MIDEND_C_LEVEL", "2"),
        debug_level="0",
        multi_file=True,
        group_name="midend_native",
    )
    for extension in found:
        # Calls between compiled modules go direct, not through the dynamic linker's tables.
        extension.extra_compile_args = [
            *extension.extra_compile_args,
            "-fvisibility=hidden",
            "-fno-plt",
            "-w",
        ]
    return found


def bundle(sources, count):
    """Join mypyc's many C files into a few of like size: each must parse the same huge header."""
    generated = [Path(source) for source in sources if Path(source).name.startswith("__native_midend___")]
    if len(generated) <= count:
        return sources
    total = sum(path.stat().st_size for path in generated)
    groups, size = [[] for _ in range(count)], 0
    for path in generated:
        groups[size * count // total].append(path)
        size += path.stat().st_size
    bundles = [generated[0].with_name(f"bundle{number}.c") for number in range(count)]
    for path, group in zip(bundles, groups):
        path.write_text(
            "".join(f'#include "{member.resolve().as_posix()}"\n' for member in [FAST_PATHS, *group])
        )
    return [str(path) for path in bundles] + [source for source in sources if Path(source) not in generated]


class ParallelBuild(build_ext):
    def build_extensions(self):
        compile_serially = self.compiler.compile

        def compile_in_parallel(sources, **options):
            with ThreadPoolExecutor(JOBS) as pool:
                objects = pool.map(
                    lambda source: compile_serially([source], **options), bundle(sources, 4 * JOBS)
                )
            return [name for names in objects for name in names]

        self.compiler.compile = compile_in_parallel
        self.parallel = JOBS
        super().build_extensions()


setup(ext_modules=extensions(), cmdclass={"build_ext": ParallelBuild})
