"""Modules that grow in one direction, for `scaling.py` and for the tests that count work.

Each shape takes a size, and gives the text of a module with about that many instructions, or fewer where they are
costly to optimize.
"""

from . import blocks, branches, loops, modules, switches
from .parts import SHAPES

__all__ = ["SHAPES", "blocks", "branches", "loops", "modules", "switches"]
