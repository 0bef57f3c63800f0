"""Puts midend in the place of numba's function and module optimization, and into the key of its cache.

numba compiles under one lock, so the settings of the function that it is compiling can be global.
"""

from __future__ import annotations

import functools
import threading
import types
import warnings
from collections.abc import Callable
from typing import Any, Final

import numba

from midend.numba.optimizing import Settings, optimized
from midend.pipeline.manager import Observer
from midend.support.version import VERSION

# The hooks replace private methods, so only the versions that they were tested with are admitted.
_SUPPORTED: Final = ("0.68",)
_MARK: Final = "_midend_settings"


class Switch:
    def __init__(self) -> None:
        self.settings: Settings | None = None
        # A call of `enable` or `disable` goes before the environment.
        self.was_turned = False
        # For each function that is being compiled, outermost first: its own settings, if it has any.
        self.compiling: list[Settings | None] = []
        # How many code libraries midend optimized, and the name and the fault of each that it left to numba.
        self.optimized = 0
        self.faults: list[tuple[str, str]] = []
        self.observers: list[Observer] = []

    def turn(self, settings: Settings | None) -> None:
        from numba.core.compiler_lock import global_compiler_lock

        with global_compiler_lock:
            self.settings, self.was_turned = settings, True

    @property
    def current(self) -> Settings | None:
        return (self.compiling[-1] if self.compiling else None) or self.settings


SWITCH: Final = Switch()
_INSTALLING: Final = threading.Lock()


def marked(function: Any, settings: Settings) -> Any:
    """A copy of a Python function that midend will optimize. The original may be given to `numba.njit` too."""
    if not isinstance(function, types.FunctionType):
        raise TypeError(f"expected a plain Python function, not {function!r}")
    install()
    copy = types.FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    functools.update_wrapper(copy, function)
    copy.__kwdefaults__ = function.__kwdefaults__
    if "__wrapped__" not in vars(function):
        del vars(copy)["__wrapped__"]
    setattr(copy, _MARK, settings)
    return copy


def settings_of(function: Any) -> Settings | None:
    return getattr(function, _MARK, None)


def install() -> bool:
    """Whether this version of numba is supported."""
    with _INSTALLING:
        return _install_once()


@functools.cache
def _install_once() -> bool:
    if ".".join(numba.__version__.split(".")[:2]) not in _SUPPORTED:
        message = f"midend supports numba {' and '.join(_SUPPORTED)}, so {numba.__version__} runs without it"
        warnings.warn(message, RuntimeWarning, stacklevel=4)
        return False
    from numba.core.caching import Cache
    from numba.core.codegen import CPUCodegen, CPUCodeLibrary
    from numba.core.dispatcher import Dispatcher

    _wrap(Dispatcher, "compile", _compile)
    _wrap(CPUCodeLibrary, "_optimize_functions", _optimize_functions)
    _wrap(CPUCodeLibrary, "_optimize_final_module", _optimize_final_module)
    _wrap(CPUCodegen, "magic_tuple", _magic_tuple)
    _wrap(Cache, "_load_overload", _use_cache)
    _wrap(Cache, "_save_overload", _use_cache)
    return True


def _wrap(owner: type, name: str, hook: Callable[..., Any]) -> None:
    """The hook is given the method that it replaces, and then that method's arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def method(*arguments: Any, **named: Any) -> Any:
        return hook(original, *arguments, **named)

    setattr(owner, name, method)


def _compile(original: Callable[..., Any], dispatcher: Any, sig: Any) -> Any:
    from numba.core.compiler_lock import global_compiler_lock

    own = settings_of(dispatcher.py_func)
    # Only the thread that holds the lock can have an entry, and it needs a new one only to hide that.
    if own is None and not (SWITCH.compiling and global_compiler_lock.is_locked()):
        return original(dispatcher, sig)
    with global_compiler_lock:
        SWITCH.compiling.append(own)
        try:
            return original(dispatcher, sig)
        finally:
            SWITCH.compiling.pop()


def _optimize_functions(original: Callable[..., Any], library: Any, module: Any) -> None:
    if SWITCH.current is None:
        original(library, module)
    else:
        # All the work waits until the callees are linked in, so that the text is read and written only once.
        module.data_layout = library._codegen._data_layout


def _optimize_final_module(original: Callable[..., Any], library: Any) -> None:
    settings = SWITCH.current
    if settings is not None:
        try:
            library._final_module = optimized(library, settings, SWITCH.observers)
        except Exception as error:
            if _is_users(error):
                raise
            _note_fault(library.name, error)
        else:
            SWITCH.optimized += 1
            return
        type(library)._optimize_functions.__wrapped__(library, library._final_module)
    original(library)


def _is_users(error: Exception) -> bool:
    """Whether a user's own pass raised it, or the user has asked for warnings to be errors."""
    notes = getattr(error, "__notes__", [])
    return isinstance(error, Warning) or any(note.startswith("in the pass ") for note in notes)


def _note_fault(name: str, error: Exception) -> None:
    SWITCH.faults.append((name, str(error) or repr(error)))
    if len(SWITCH.faults) == 1:
        message = f"midend failed on '{name}', and leaves it and any like it to numba: {SWITCH.faults[0][1]}"
        warnings.warn(message, RuntimeWarning, stacklevel=1)


def _magic_tuple(original: Callable[..., Any], codegen: Any) -> Any:
    settings = SWITCH.current
    if settings is None:
        return original(codegen)
    return (*original(codegen), ("midend", VERSION, settings.plan().text, bool(settings.validate)))


def _use_cache(original: Callable[..., Any], *arguments: Any) -> Any:
    """No key could tell when a pass written in Python has changed, so its results stay out of the cache."""
    settings = SWITCH.current
    if settings is None or all(step.info.built_in for step in settings.plan().steps()):
        return original(*arguments)
    return None
