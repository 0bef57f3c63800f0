"""Running a module in the reference interpreter."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import midend
from midend.interpret import running
from midend.interpret.choosers import SeededChooser, choose_zero
from midend.interpret.machine import Limits
from midend.interpret.values import Poison, Undef
from midend.support.errors import MidendError
from midend.workbench import core
from midend.workbench.editing import defined, frozen, verified
from midend.workbench.making import check_module_of
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import expect, unwrap, view_as


@dataclass(frozen=True)
class RunResult:
    """`value` is the function's result; it is None if that is void, or if the program exited with `exit_status`.

    `output` and `error_output` are what it printed, and `steps` how many instructions it ran.
    """

    value: Any
    exit_status: int | None
    output: str
    error_output: str
    steps: int


class Pointer(ReadOnly):
    """An address in the interpreter's memory. Accesses through it are checked like the program's own.

    Adding a number moves it by so many bytes, and null is false.
    """

    __slots__ = ()
    _core: running.Address

    def read(self, size: int) -> bytes:
        """So many bytes."""
        return self._core.read(expect(size, int, "the size"))

    def string(self) -> bytes:
        """The bytes before the first NUL."""
        return self._core.string()

    def write(self, data: bytes) -> None:
        """Store bytes."""
        self._core.write(bytes(memoryview(data)))

    def __add__(self, offset: int) -> Pointer:
        return view_as(Pointer, self._core + expect(offset, int, "the offset"))

    def __bool__(self) -> bool:
        return bool(self._core)

    def __repr__(self) -> str:
        return f"<Pointer {self._core!r}>"


def _outward(value: object) -> object:
    if isinstance(value, list):
        return [_outward(each) for each in value]
    if isinstance(value, Poison | Undef):
        return "poison" if isinstance(value, Poison) else "undef"
    return view_as(Pointer, value) if isinstance(value, running.Address) else value


def _inward(value: object, module: core.Module) -> object:
    if isinstance(value, list | tuple):
        return [_inward(each, module) for each in value]
    if isinstance(value, midend.Constant):
        check_module_of(constant := unwrap(value, core.Constant, "an argument"), module)
        return constant
    if isinstance(value, int | float | str | bytes | bytearray | None):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    raise TypeError(f"the interpreter takes numbers, lists, text, bytes and None, not {type(value).__name__}")


def _external(body: Callable[..., object], module: core.Module) -> Callable[..., object]:
    def call(*arguments: object) -> object:
        result = body(*map(_outward, arguments))
        return result._core if isinstance(result, Pointer) else _inward(result, module)

    return call


def run(
    module: midend.Module,
    function: str | midend.Function = "main",
    arguments: Iterable[object] = (),
    *,
    externals: Mapping[str, Callable[..., object]] | None = None,
    steps: int | None = None,
    seed: int | None = None,
) -> RunResult:
    """Run a function in the reference interpreter.

    An argument is a number; a list for a vector or an aggregate; None, bytes or text for a pointer; a bytearray
    for memory that may change; a constant; or "undef" or "poison". `externals` gives Python callables for declared
    functions; one may raise `Unwind` to throw. What LangRef leaves free is zero, or with a `seed` random.
    Undefined behaviour raises `UndefinedBehaviour`; running more than `steps` instructions, or any other early
    end, raises `RunError`.
    """
    subject = verified(module)
    entry = running.find_function(subject, function) if isinstance(function, str) else defined(function)
    check_module_of(entry, subject)
    if isinstance(arguments, str | bytes | int | float):
        raise TypeError("give the arguments as a list")
    for name in externals or ():
        if name not in subject.functions or not subject.functions[name].is_declaration:
            raise MidendError(f"`externals` names @{name}, which the module does not declare")
    with frozen(subject):
        result = running.run(
            subject,
            entry,
            [_inward(each, subject) for each in arguments],
            externals={name: _external(body, subject) for name, body in (externals or {}).items()},
            chooser=choose_zero if seed is None else SeededChooser(expect(seed, int, "the seed")),
            limits=None if steps is None else Limits(steps=expect(steps, int, "`steps`")),
        )
    return RunResult(
        _outward(result.value), result.exit_status, result.output, result.error_output, result.steps
    )
