"""The passes, options, analyses and flags of LLVM 22. Whatever of these midend lacks is no spelling mistake."""

from __future__ import annotations

import os
from functools import cache


@cache
def _sections() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(__file__), "llvm.names"), encoding="utf-8") as file:
        return dict(section.split(":\n") for section in file.read().split("\n\n")[1:])


@cache
def llvm_passes() -> dict[str, list[str]]:
    """The options of each pass, in lower case and without `no-`."""
    return {name: options for name, *options in (word.split(";") for word in _sections()["passes"].split())}


@cache
def llvm_analyses() -> frozenset[str]:
    return frozenset(_sections()["analyses"].split())


@cache
def code_generator_passes() -> frozenset[str]:
    """Those of the targets, and the rest that only the old pass manager has."""
    return frozenset(_sections()["code-generator"].split())


@cache
def llvm_flags() -> dict[str, bool]:
    """Whether each flag needs a value."""
    return {word.removesuffix("="): word.endswith("=") for word in _sections()["flags"].split()}


def is_llvm_option(pass_name: str, option: str) -> bool:
    return option.lower().removeprefix("no-") in llvm_passes().get(pass_name, ())
