"""Imports a module of midend by its name.

Compiled modules reach one another without a search of the file system, but only by `import` statements. So the build
puts one for each in this file, which takes a fifth off the start of a command.
"""

import importlib
from types import ModuleType


def import_module(name: str) -> ModuleType:
    return importlib.import_module(name)
