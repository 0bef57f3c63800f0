"""Which of the user's files a plugin reads, such as its rules and its helper modules. Its results depend on them."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any

import midend


def watch_reads(tell: Callable[[str], object]) -> None:
    """From now on, tell the absolute path of each file that is opened for reading, but for Python's and midend's."""
    installed = [
        *map(sysconfig.get_path, ["stdlib", "platstdlib"]),
        *site.getsitepackages(),
        *midend.__path__,
    ]
    ignored = tuple(
        os.path.join(each, "") for each in [*installed, site.getusersitepackages(), "/proc", "/sys"]
    )

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if (
            event == "open"
            and not isinstance(arguments[0], int)
            and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        ):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if os.path.basename(os.path.dirname(path)) == "__pycache__" and path.endswith(
                f".{sys.implementation.cache_tag}.pyc"
            ):
                path = importlib.util.source_from_cache(path)
            if not path.startswith(ignored):
                tell(path)

    sys.addaudithook(hook)


def fingerprint(path: str) -> str:
    """Empty if there is no such file, which a plugin may have found out too."""
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:24] if os.path.isfile(path) else ""
    except OSError:
        return ""
