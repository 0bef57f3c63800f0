"""`midend cc`: a C and C++ compiler that runs midend between clang's front end and LLVM's code generator."""

from __future__ import annotations

import gc
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from typing import Final

from midend.cli import opt
from midend.cli.cc_arguments import Invocation, Source, read_arguments
from midend.cli.opt_flags import Flags, parse_flags
from midend.pipeline.plan import plan_pipeline
from midend.support.errors import MidendError

_USAGE: Final = """usage: midend cc [CLANG'S FLAGS] FILE...

Compiles as clang does, but optimizes with midend. Use it as `make CC="midend cc" CXX="midend cc --driver-mode=g++"`.
MIDEND_CLANG names the clang to use, and MIDEND_FLAGS holds more flags for midend-opt."""
_NO_LLVM_PASSES: Final = ["-Xclang", "-disable-llvm-passes"]
# What the front end leaves for an LLVM pass to finish, however the request reached it.
_UNFINISHED: Final = [
    (rb"^declare [^\n]*@llvm\.coro\.", "coroutines"),
    (rb"^declare [^\n]*@llvm\.instrprof\.", "profiling or coverage"),
    (rb"^declare [^\n]*@llvm\.matrix\.", "matrix types"),
    (rb"^attributes #[^\n]* sanitize_\w", "sanitizers"),
    (rb'^attributes #[^\n]* "instrument-function-', "-finstrument-functions or -pg"),
]


def find_clang() -> str:
    chosen = os.environ.get("MIDEND_CLANG")
    for name in [chosen] if chosen else ["clang-22", "clang"]:
        path = shutil.which(name)
        if path is not None:
            return path
    raise MidendError(
        f"{chosen or 'clang'} was not found. Install clang 22 (on Debian and Ubuntu, `apt-get install clang-22`), "
        "or name it in MIDEND_CLANG."
    )


def main(arguments: list[str]) -> int:
    if arguments in (["--help"], ["-h"]):
        print(_USAGE)
        return 0
    invocation = read_arguments(arguments)
    clang = find_clang()
    if not invocation.generates_code:
        return subprocess.call([clang, *arguments])
    if invocation.stops_early and invocation.output is not None and len(invocation.sources) > 1:
        raise MidendError("cannot specify -o when generating multiple output files")
    gc.disable()
    with tempfile.TemporaryDirectory(prefix="midend-cc-") as folder:
        objects: dict[Source, str] = {}
        failure = 0
        for number, source in enumerate(invocation.sources):
            # clang names its side files, such as those of -save-temps, after its input.
            stem = os.path.join(folder, str(number), source.stem)
            os.mkdir(os.path.dirname(stem))
            objects[source] = invocation.output_for(source) if invocation.stops_early else f"{stem}.o"
            failure = _compile(clang, invocation, source, stem, objects[source]) or failure
            gc.collect()
        if invocation.stops_early and invocation.other_inputs:
            rest = [*invocation.front_end_flags, *invocation.mode_flags, *invocation.other_inputs]
            failure = subprocess.call([clang, *invocation.flags, "-Qunused-arguments", *rest]) or failure
        if failure or invocation.stops_early:
            return failure
        words = [objects[word] if isinstance(word, Source) else word for word in invocation.link_words]
        driver = ["--driver-mode=g++"] if any(source.is_cxx for source in invocation.sources) else []
        output = [] if invocation.output is None else ["-o", invocation.output]
        return subprocess.call([clang, *driver, *words, *output, "-Qunused-arguments"])


def _compile(clang: str, invocation: Invocation, source: Source, stem: str, output: str) -> int:
    common = [clang, *invocation.flags, "-Qunused-arguments"]
    if not invocation.stops_early and any(flag.startswith("-gsplit-dwarf") for flag in invocation.flags):
        # Or the .dwo file would lie beside the temporary object, and go with it.
        common[1:1] = ["-dumpdir", f"{invocation.output or 'a'}-"]
    language = ["-x", source.language] if source.language else []
    mode = invocation.mode_flags or ["-c"]
    reading = [*invocation.front_end_flags_for(source), *language, source.path]
    if not source.has_ir:
        return subprocess.call([*common, *mode, *reading, "-o", output])
    raw, optimized = f"{stem}.raw.ll", f"{stem}.ll"
    code = subprocess.call([*common, *_NO_LLVM_PASSES, "-S", "-emit-llvm", *reading, "-o", raw])
    if code:
        return code
    _refuse_unfinished(raw, source.path)
    flags = _optimizer_flags()
    plan = plan_pipeline(flags.pipeline or f"default<O{invocation.level}>", flags.settings)
    code = opt.optimize_file(raw, optimized, flags, plan, hints=False)
    if code:
        return code
    sys.stderr.flush()
    return subprocess.call([*common, *_NO_LLVM_PASSES, *mode, "-x", "ir", optimized, "-o", output])


def _optimizer_flags() -> Flags:
    try:
        words = shlex.split(os.environ.get("MIDEND_FLAGS", ""))
    except ValueError as error:
        raise MidendError(f"MIDEND_FLAGS: error: {error}") from None
    return parse_flags(["-S", *words])


def _refuse_unfinished(path: str, name: str) -> None:
    with open(path, "rb") as file:
        text = file.read()
    for pattern, feature in _UNFINISHED:
        if re.search(pattern, text, re.MULTILINE):
            raise MidendError(
                f"{name}: error: midend cannot compile code that uses {feature}; use clang for this file"
            )
