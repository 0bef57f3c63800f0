"""LLVM's mid-end in Python. The names here are the public API; the modules below may change.

Each name is imported on first use, so that the commands start quickly.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from midend.cfg.loops import loops as loops
    from midend.support.errors import MidendError as MidendError
    from midend.workbench.modules import load as load
    from midend.workbench.modules import optimize as optimize
    from midend.workbench.modules import parse as parse
    from midend.workbench.modules import save as save

_EXPORTS = {
    "cfg.loops": "loops",
    "support.errors": "MidendError",
    "workbench.modules": "load optimize parse save",
}
_HOMES = {name: home for home, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'midend' has no attribute '{name}'")
    import importlib

    value = globals()[name] = getattr(importlib.import_module(f"midend.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
