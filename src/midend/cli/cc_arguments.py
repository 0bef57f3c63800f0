"""Sorts clang's command line into sources, flags, and what only the linker or the preprocessor wants."""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass, field
from typing import Final

from midend.support.errors import MidendError

_CXX_SUFFIXES: Final = tuple(".cc .CC .cp .cxx .CXX .cpp .CPP .c++ .C++ .C .ii .mm .M".split())
_IR_SUFFIXES: Final = (".c", ".i", ".m", ".ll", ".bc", *_CXX_SUFFIXES)
_IR_LANGUAGES: Final = ("c", "c++", "cpp-output", "c++-cpp-output", "objective-c", "objective-c++", "ir")
_OTHER_SOURCE_SUFFIXES: Final = (".s", ".S", ".h", ".hh", ".hpp")
_TAKES_VALUE: Final = frozenset(
    """-I -D -U -L -l -B -F -T -e -u -z -include -include-pch -imacros -isystem -iquote -idirafter -iprefix -isysroot
    -iwithprefix -iframework -ivfsoverlay -cxx-isystem --sysroot -target -arch -framework -rpath -install_name
    -Xclang -Xlinker -Xassembler -Xpreprocessor -mllvm --param -resource-dir -dumpdir --config --include
    -isystem-after -iwithprefixbefore -iwithsysroot -o -x -MF -MT -MQ -MJ -serialize-diagnostics
    --serialize-diagnostics""".split()
)
# These write a file about the source, which a later step would overwrite with one about the IR.
_FRONT_END_PREFIXES: Final = ("-MF", "-MT", "-MQ", "-MJ", "-serialize-diagnostics", "--serialize-diagnostics")
_NO_CODE: Final = ("-E", "-M", "-MM", "-fsyntax-only", "-###", "--analyze", "--precompile", "-emit-ast")
# These are carried out by LLVM passes. Without them most would vanish with no warning.
_REFUSED: Final = [
    (("-fsanitize=", "-fsanitize-coverage"), "sanitizers"),
    (("--coverage", "-coverage", "-fprofile-arcs", "-ftest-coverage", "-fcoverage-mapping"), "coverage"),
    (
        ("-fprofile-generate", "-fprofile-instr-generate", "-fcs-profile-generate", "-fmemory-profile"),
        "profiling",
    ),
    (("-fprofile-use", "-fprofile-sample-use", "-fauto-profile", "-pg", "-fxray-instrument"), "profiling"),
    (("-fprofile-instrument=", "-fpseudo-probe-for-profiling"), "profiling"),
    (("-finstrument-function",), "-finstrument-functions"),
    (("-flto", "-ffat-lto-objects"), "link-time optimization (-flto)"),
    (("-fpass-plugin=",), "LLVM pass plugins"),
]
_DEEPEST_RESPONSE_FILES: Final = 16


@dataclass(frozen=True, eq=False)
class Source:
    path: str
    # From `-x`; empty if the suffix tells.
    language: str

    @property
    def has_ir(self) -> bool:
        return self.language in _IR_LANGUAGES if self.language else self.path.endswith(_IR_SUFFIXES)

    @property
    def is_cxx(self) -> bool:
        return self.language.startswith("c++") if self.language else self.path.endswith(_CXX_SUFFIXES)

    @property
    def stem(self) -> str:
        return os.path.splitext(os.path.basename(self.path))[0]


@dataclass
class Invocation:
    sources: list[Source] = field(default_factory=list)
    # Objects, libraries, and sources in languages that only clang knows.
    other_inputs: list[str] = field(default_factory=list)
    # What every step gets.
    flags: list[str] = field(default_factory=list)
    # The flags and all inputs, in the order that the linker needs.
    link_words: list[str | Source] = field(default_factory=list)
    mode_flags: list[str] = field(default_factory=list)
    front_end_flags: list[str] = field(default_factory=list)
    output: str | None = None
    level: str = "0"
    stops_before_code: bool = False

    @property
    def generates_code(self) -> bool:
        """Whether there is anything to optimize. If not, clang can do it all."""
        return not self.stops_before_code and any(source.has_ir for source in self.sources)

    @property
    def stops_early(self) -> bool:
        return "-c" in self.mode_flags or "-S" in self.mode_flags

    def output_for(self, source: Source) -> str:
        suffixes = (".ll", ".bc") if "-emit-llvm" in self.mode_flags else (".s", ".o")
        return self.output or source.stem + suffixes["-S" not in self.mode_flags]

    def front_end_flags_for(self, source: Source) -> list[str]:
        """They spell out the dependency file and its target, which clang would name after a temporary file."""
        flags = self.front_end_flags.copy()
        if "-MD" in flags or "-MMD" in flags:
            target = self.output_for(source)
            if not any(flag.startswith("-MF") for flag in flags):
                flags += ["-MF", os.path.splitext(target)[0] + ".d"]
            if not any(flag.startswith(("-MT", "-MQ")) for flag in flags):
                flags += ["-MQ", target]
        return flags


def _expand(arguments: list[str], depth: int = 0) -> list[str]:
    words: list[str] = []
    for argument in arguments:
        if argument.startswith("@") and os.path.isfile(argument[1:]):
            if depth == _DEEPEST_RESPONSE_FILES:
                raise MidendError(f"{argument[1:]}: error: response files nest too deeply")
            with open(argument[1:], errors="surrogateescape") as file:
                try:
                    words += _expand(shlex.split(file.read()), depth + 1)
                except ValueError as error:
                    raise MidendError(f"{argument[1:]}: error: {error}") from None
        elif argument.startswith(("-Wp,-MD,", "-Wp,-MMD,")):
            _, kind, path = argument.split(",", 2)
            words += [kind, "-MF", path]
        elif argument.partition("=")[0] == "--output":
            words.append("-o" + argument.partition("=")[2])
        else:
            words.append(argument)
    return words


def _level(flag: str) -> str:
    name = {"": "1", "g": "1", "fast": "3"}.get(flag[2:], flag[2:])
    return name if name in ("0", "1", "2", "s", "z") else "3"


def read_arguments(arguments: list[str]) -> Invocation:
    invocation = Invocation()
    language = ""
    remaining = _expand(arguments)[::-1]
    while remaining:
        word = remaining.pop()
        takes_value = word in _TAKES_VALUE
        if takes_value and not remaining:
            raise MidendError(f"argument to '{word}' is missing")
        words = [word, remaining.pop()] if takes_value else [word]
        if word == "-" or not word.startswith("-"):
            if language or word.endswith(_IR_SUFFIXES + _OTHER_SOURCE_SUFFIXES):
                invocation.sources.append(Source(word, language))
                invocation.link_words.append(invocation.sources[-1])
            else:
                invocation.other_inputs.append(word)
                invocation.link_words.append(word)
        elif word.startswith("-o") and not word.startswith("-obj"):
            invocation.output = "".join(words)[2:]
        elif word.startswith("-x"):
            language = "".join(words)[2:].replace("none", "")
        elif word in ("-c", "-S", "-emit-llvm"):
            invocation.mode_flags.append(word)
        elif word in ("-MD", "-MMD", "-MP", "-MG") or word.startswith(_FRONT_END_PREFIXES):
            invocation.front_end_flags += words
        else:
            if word.startswith("-O") and not word.startswith("-ObjC"):
                invocation.level = _level(word)
            invocation.stops_before_code |= word in _NO_CODE
            invocation.flags += words
            invocation.link_words += words
    if invocation.generates_code:
        _refuse_unsupported(invocation.flags)
    return invocation


def _refuse_unsupported(flags: list[str]) -> None:
    for position, flag in enumerate(flags):
        for prefixes, feature in _REFUSED:
            undone = "-fno-" + flag[2:].partition("=")[0] in flags[position:]
            if flag.startswith(prefixes) and not undone:
                raise MidendError(
                    f"'{flag}' asks for {feature}, which needs LLVM's own passes; use clang for this file"
                )
