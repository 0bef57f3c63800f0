"""Loads passes written in Python. Running a plugin registers its passes."""

from __future__ import annotations

import importlib.util
import os
import sys
from functools import cache
from importlib.machinery import SourceFileLoader

from midend.support.errors import MidendError


def load_plugin(path: str) -> None:
    if not os.path.isfile(path):
        raise MidendError(f"{path}: error: no such plugin file")
    name = "midend_plugin_" + os.path.splitext(os.path.basename(path))[0]
    loader = SourceFileLoader(name, path)
    specification = importlib.util.spec_from_loader(name, loader)
    assert specification is not None
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    try:
        loader.exec_module(module)
    except SyntaxError as error:
        raise MidendError(f"{path}:{error.lineno}:{error.offset}: error: {error.msg}") from error
    except Exception as error:
        raise MidendError(f"{path}: error: the plugin failed to load: {error!r}") from error


@cache
def load_installed_plugins() -> None:
    """Import what installed packages list under the entry point group `midend.passes`.

    The search is slow, so it waits until a pass is named that is not known.
    """
    from importlib.metadata import entry_points

    for entry in entry_points(group="midend.passes"):
        try:
            entry.load()
        except Exception as error:
            print(f"midend: warning: the plugin '{entry.name}' failed to load: {error!r}", file=sys.stderr)
