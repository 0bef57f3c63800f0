"""Splits one `clang -cc1` job into a front end, midend and a code generator.

LLVM's passes that only lower or instrument are those of its `-O0` pipeline. That runs before midend for what must see
the source's own shape, and after it for what should see the optimized code. Neither run sees the other's flags.
"""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Final

from midend.cli.cc.jobs import run, value_of
from midend.cli.files import read_bytes
from midend.cli.main import INTERNAL_FAULT
from midend.support.errors import MidendError
from midend.support.importing import import_module

if TYPE_CHECKING:
    from midend.cli.cc.remarks import ClangRemarks
    from midend.cli.opt_flags import Flags

_ACTIONS: Final = ("-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc")
_NO_PASSES: Final = "-disable-llvm-passes"
# Each of these makes the job something else than the optimization of code for a CPU.
_NOT_OURS: Final = (
    *(
        _NO_PASSES,
        "-disable-llvm-optzns",
        "-fthinlto-index=",
        "-fcuda-is-device",
        "-fopenmp-is-target-device",
    ),
    *(
        "-fsyntax-only",
        "-ast-",
        "-dump-tokens",
        "-dump-raw-tokens",
        "-emit-pch",
        "-emit-llvm-only",
        "-analyze",
    ),
)
_LANGUAGES: Final = ("c", "c++", "objective-c", "objective-c++", "ir", "pcm")

_BEFORE: Final = (
    *("-coverage-notes-file=", "-coverage-data-file=", "-fprofile-instrument=", "-fprofile-instrument-use"),
    *("-fprofile-sample-use=", "-fpseudo-probe-for-profiling", "-fdebug-info-for-profiling", "-fcoverage-m"),
    "-finstrument-function",
)
_UNLOWERED: Final = (b"@llvm.coro.", b"@llvm.matrix.", b"@llvm.preserve.", b"@llvm.bpf.", b"@llvm.instrprof.")
_AFTER: Final = (
    *("-fsanitize", "-fexperimental-sanitize", "-fmemory-profile", "-fpass-plugin="),
    *("-flto", "-ffat-lto-objects", "-funified-lto"),
)
# These write about the source, or take from elsewhere what is then in the IR; and text IR keeps its names.
_SOURCE_ONLY: Final = ("-fmodule-output", "-ftime-trace", "-verify", "-discard-value-names", "-stats-file=")
_SOURCE_ONLY_WITH_VALUE: Final = (
    *("-dependency-file", "-serialize-diagnostic-file", "-header-include-file"),
    *("-mlink-builtin-bitcode", "-mlink-bitcode-file"),
)
# These add to the module each time that it is written.
_LAST_ONLY: Final = ("-fembed-bitcode", "-fembed-offload-object")


def needs_midend(words: list[str]) -> bool:
    """At `-O0` clang optimizes nothing, so it may do the whole job unless midend is asked for by name."""
    return (
        words[1:2] == ["-cc1"]
        and any(action in words for action in _ACTIONS)
        and value_of(words, "-x").removesuffix("cpp-output").removesuffix("-") in ("", *_LANGUAGES)
        and not any(word.startswith(_NOT_OURS) for word in words)
        and (_level(words) != "0" or bool(os.environ.get("MIDEND_FLAGS")) or any(map(_is_our_plugin, words)))
    )


def _is_level(word: str) -> bool:
    return word.startswith("-O") and (word[2:] in ("", "s", "z", "g", "fast") or word[2:].isdigit())


def _level(words: list[str]) -> str:
    name = next((word[2:] for word in reversed(words) if _is_level(word)), "0")
    return {"": "1", "g": "1"}.get(name, name if name in ("0", "1", "2", "s", "z") else "3")


def _is_our_plugin(word: str) -> bool:
    return word.startswith("-fpass-plugin=") and word.endswith(".py")


def _without(words: list[str], prefixes: tuple[str, ...], with_value: tuple[str, ...] = ()) -> list[str]:
    pairs = zip(["", *words], words)
    return [
        word
        for previous, word in pairs
        if not (word.startswith(prefixes) or word in with_value or previous in with_value)
    ]


class Compilation:
    def __init__(self, words: list[str], folder: str) -> None:
        self.folder = folder
        self.level = _level(words)
        self.plugins = [word.partition("=")[2] for word in words if _is_our_plugin(word)]
        self.action = next(word for word in reversed(words) if word in _ACTIONS)
        self.output = value_of(words, "-o")
        # The driver ends each job with `-o OUTPUT -x LANGUAGE INPUT`.
        language_at = len(words) - 1 - words[::-1].index("-x")
        self.language, self.input = words[language_at + 1 : language_at + 3]
        rest = _without(words[2:language_at] + words[language_at + 3 :], (), ("-o",))
        self.tool = words[:2]
        self.options = [word for word in rest if word not in _ACTIONS and not _is_our_plugin(word)]
        self.ir_options = _without(self.options, _SOURCE_ONLY, _SOURCE_ONLY_WITH_VALUE)

    def run(self) -> int:
        if "-fprofile-instrument=csllvm" in self.options:
            raise MidendError("-fcs-profile-generate needs LLVM's own optimizer; use -fprofile-generate")
        raw, optimized = self._path("raw.ll"), self._path("optimized.ll")
        front = [*_without(self.options, _LAST_ONLY), _NO_PASSES, "-emit-llvm", "-o", raw]
        # The optimizer is loaded while the front end works.
        code = run([*self.tool, *front, "-x", self.language, self.input], self.folder, _load_optimizer)
        if code:
            return code
        text = read_bytes(raw)
        if self._has(_BEFORE) or self._is_bpf() or any(name in text for name in _UNLOWERED):
            if code := self._lower(raw, _AFTER, "-emit-llvm", self._path("lowered.ll")):
                return code
            text = read_bytes(self._path("lowered.ll"))
        remarks = self._remarks()
        code = self._optimize(text, optimized, remarks) or self._finish(optimized)
        if remarks is not None and code == 0:
            remarks.add_to_record()
        return code

    def _path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def _has(self, prefixes: tuple[str, ...]) -> bool:
        return any(word.startswith(prefixes) for word in self.options)

    def _is_bpf(self) -> bool:
        return value_of(self.options, "-triple").startswith("bpf")

    def _lower(self, path: str, hidden: tuple[str, ...], action: str, output: str) -> int:
        if output != self.output:
            hidden += _LAST_ONLY
        options = [word for word in _without(self.ir_options, (*hidden, "-Rpass")) if not _is_level(word)]
        return run([*self.tool, "-O0", *options, action, "-o", output, "-x", "ir", path], self.folder)

    def _finish(self, path: str) -> int:
        if self._has(_AFTER):
            # Bitcode for the linker is written by the run that prepares it.
            if self.action.startswith("-emit-llvm"):
                return self._lower(path, _BEFORE, self.action, self.output)
            instrumented = self._path("instrumented.ll")
            if code := self._lower(path, _BEFORE, "-emit-llvm", instrumented):
                return code
            path = instrumented
        words = [*self.tool, *self.ir_options, _NO_PASSES, self.action, "-o", self.output, "-x", "ir", path]
        return run(words, self.folder)

    def _remarks(self) -> ClangRemarks | None:
        if not self._has(("-Rpass", "-Reverything", "-opt-record-file")):
            return None
        from midend.cli.cc.remarks import ClangRemarks

        return ClangRemarks(self.options)

    def _optimize(self, text: bytes, output: str, remarks: ClangRemarks | None) -> int:
        from midend.cli.opt import observers_for, run_plan
        from midend.pipeline.manager import Manager
        from midend.text.files import encode_module

        flags = self._flags(text)
        plan = flags.plan(f"default<O{self.level}>")
        # clang does not verify what its own front end makes, either.
        module = flags.load(text, self.input, is_trusted=self.language != "ir")
        observers = observers_for(flags, remarks)
        if not run_plan(Manager(module, observers, flags.jobs), plan, flags, text):
            return INTERNAL_FAULT
        with open(output, "wb") as file:
            file.write(encode_module(module, False))
        return 0

    def _flags(self, text: bytes) -> Flags:
        """What the job says of the mid-end, as flags of midend-opt; then those of MIDEND_FLAGS."""
        from midend.cli.opt_flags import parse_flags, set_pass_option
        from midend.pipeline.plan import VECTORIZERS

        options = self.options
        words = [f"-load-pass-plugin={path}" for path in self.plugins]
        words.append(f"-relocation-model={value_of(options, '-mrelocation-model')}")
        # A pragma goes before a flag. clang itself marks the loops that have none as not to be unrolled.
        is_vectorizing_forced = b'"llvm.loop.vectorize.enable", i1 true' in text
        if "-vectorize-loops" not in options and not is_vectorizing_forced:
            words.append("-vectorize-loops=false")
        if "-vectorize-slp" not in options:
            words.append("-vectorize-slp=false")
        unrolls = [word for word in options if word.endswith("unroll-loops")][-1:] != ["-fno-unroll-loops"]
        if not unrolls and re.search(rb'"llvm\.loop\.unroll\.(enable|full|count)"', text) is None:
            words.append("-disable-loop-unrolling")
        flags = parse_flags([*words, *_users_flags()])
        if "-vectorize-loops" not in options and is_vectorizing_forced:
            flags.without += [name for name in VECTORIZERS if name != "loop-vectorize"]
            set_pass_option(flags, "loop-vectorize-vectorize-forced-only", None)
        if not unrolls:
            set_pass_option(flags, "loop-vectorize-interleave-forced-only", None)
        for previous, word in zip(options, options[1:]):
            if previous == "-mllvm":
                name, equals, value = word.lstrip("-").partition("=")
                set_pass_option(flags, name, value if equals else None)
        return flags


def _load_optimizer() -> None:
    import_module("midend.cli.opt")


def _users_flags() -> list[str]:
    text = os.environ.get("MIDEND_FLAGS", "")
    if not text:
        return []
    import shlex

    try:
        return shlex.split(text)
    except ValueError as error:
        raise MidendError(f"MIDEND_FLAGS: error: {error}") from None
