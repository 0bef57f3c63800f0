"""Views: what users hold in place of the objects of `ir`. `view` and `unwrap` cross the border.

An object has one view at a time, so `is` works on views, and they may be keys.
"""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast, overload
from weakref import WeakValueDictionary

import midend
from midend.pipeline.options import suggestion
from midend.text.printer import Names
from midend.workbench import core

Kind = TypeVar("Kind")
Made = TypeVar("Made", bound="ReadOnly")

# Each class comes before its bases.
_PUBLIC_NAMES: dict[type, str] = {
    core.Function: "Function",
    core.GlobalVariable: "Variable",
    core.Global: "Global",
    core.Constant: "Constant",
    core.Argument: "Argument",
    core.Instruction: "Instruction",
    core.Block: "Block",
    core.Value: "Value",
    core.Module: "Module",
    core.Type: "Type",
}
# A view keeps its subject alive, so the subject's address is not reused while the entry lasts.
_VIEWS: WeakValueDictionary[tuple[type, int], Any] = WeakValueDictionary()


class ReadOnly:
    """The base of the objects that the API hands out."""

    __slots__ = ("__weakref__", "_core")
    _core: Any

    def __init__(self) -> None:
        raise TypeError(
            f"{type(self).__name__} objects are not made directly; see help(midend.{type(self).__name__})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"{self!r} cannot be copied or pickled apart from its module; copy the module")

    # Hidden, or a type checker would allow any assignment.
    if not TYPE_CHECKING:

        def __setattr__(self, name, value):
            if not name.startswith("_") and getattr(getattr(type(self), name, None), "fset", None) is None:
                _refuse_assignment(self, name)
            object.__setattr__(self, name, value)


def _refuse_assignment(subject: object, name: str) -> NoReturn:
    kind = type(subject).__name__
    if hasattr(type(subject), name):
        raise AttributeError(f"`{name}` cannot be assigned; help(midend.{kind}) lists the methods that edit")
    raise AttributeError(
        f"this {kind} has no field `{name}`; keep your own data in a dictionary, with it as key"
    )


def view_as(kind: type[Made], subject: object) -> Made:
    found = _VIEWS.get((kind, id(subject)))
    return adopt(object.__new__(kind), subject, kind) if found is None else cast(Made, found)


def move_view(kind: type, old: object, new: object) -> None:
    """Let a view that a user holds stand for another subject."""
    found = _VIEWS.pop((kind, id(old)), None)
    if found is not None:
        adopt(found, new, kind)


def adopt(made: Made, subject: object, kind: type) -> Made:
    made._core = subject
    _VIEWS[kind, id(subject)] = made
    return made


@cache
def _public_class(kind: type) -> Any:
    return getattr(midend, next(name for base, name in _PUBLIC_NAMES.items() if issubclass(kind, base)))


@overload
def view(subject: core.Function) -> midend.Function: ...
@overload
def view(subject: core.GlobalVariable) -> midend.Variable: ...
@overload
def view(subject: core.Constant) -> midend.Constant: ...
@overload
def view(subject: core.Argument) -> midend.Argument: ...
@overload
def view(subject: core.Instruction) -> midend.Instruction: ...
@overload
def view(subject: core.Block) -> midend.Block: ...  # type: ignore[overload-overlap]
@overload
def view(subject: core.Value) -> midend.Value: ...
@overload
def view(subject: core.Module) -> midend.Module: ...
@overload
def view(subject: core.Type) -> midend.Type: ...
def view(subject: object) -> Any:
    kind: type = type(subject)
    # A constant outlives its modules, and must not be kept alive by its own view.
    if not isinstance(subject, core.Value) or not subject.tracked:
        return view_as(_public_class(kind), subject)
    if subject.view is None:
        subject.view = made = object.__new__(_public_class(kind))
        object.__setattr__(made, "_core", subject)
    return subject.view


def views(values: Iterable[core.Value]) -> list[Any]:
    return [view(each) if each.view is None else each.view for each in values]


def expect(value: object, kind: type[Kind], role: str) -> Kind:
    if not isinstance(value, kind):
        raise TypeError(f"{role} must be of class {kind.__name__}, not {type(value).__name__}")
    return value


def unwrap(value: object, kind: type[Kind], role: str) -> Kind:
    """What a view stands for, if that is of this class and has not been erased."""
    if not isinstance(value, _public_class(kind)):  # type: ignore[arg-type]
        expect(value, _public_class(cast(type, kind)), role)
    subject: Any = value._core  # type: ignore[attr-defined]
    return alive(subject) if isinstance(subject, core.Value) else subject  # type: ignore[return-value]


def function_of(value: core.Value) -> core.Function | None:
    """The function that a block, an argument or an instruction is in."""
    if isinstance(value, core.Instruction):
        return None if value.parent is None else value.parent.function
    return value.function if isinstance(value, core.Argument | core.Block) else None


def is_erased(value: core.Value) -> bool:
    function = function_of(value)
    return value.erased or (function is not None and function.erased)


Living = TypeVar("Living", bound=core.Value)


def alive(value: Living) -> Living:
    if isinstance(value, core.Instruction) and value.parent is not None and not value.parent.function.erased:
        return value
    value.check_alive()
    if (function := function_of(value)) is not None:
        function.check_alive()
    return value


class _Survivors(tuple[Any, ...]):
    """Iterating skips what has been erased by its turn."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return (each for each in super().__iter__() if not is_erased(each._core))


def survivors(values: Iterable[core.Value]) -> tuple[Any, ...]:
    return _Survivors(views(values))


class ByName(Mapping[str, Kind]):
    """Globals by name. It follows edits, also while it is iterated."""

    def __init__(self, table: Mapping[str, core.Global]) -> None:
        self._table = table

    def __getitem__(self, name: str) -> Kind:
        if name not in self._table:
            raise KeyError(f"there is no @{name}{suggestion(str(name).removeprefix('@'), self._table)}")
        return cast(Kind, view(self._table[name]))

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self._table else default

    def __contains__(self, name: object) -> bool:
        return name in self._table

    def __iter__(self) -> Iterator[str]:
        return (name for name in list(self._table) if name in self._table)

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return repr(dict(self))


def names_in(function: core.Function) -> Names:
    """How the function's values are printed. The last answer is kept, so that printing each one is linear."""
    return _names_in(function, function.epoch, function.module.epoch)


@lru_cache(maxsize=1)
def _names_in(function: core.Function, *epochs: int) -> Names:
    return Names(function)


def forget_names() -> None:
    """Renaming changes no epoch."""
    _names_in.cache_clear()


def label_of(value: core.Value) -> str:
    """The value as an operand is printed; what has no such spelling is described."""
    if is_erased(value) or isinstance(value, core.Global):
        return value.label()
    if isinstance(value, core.Instruction) and value.type.text == "void":
        return f"the `{value.opname}` in {label_of(value.block)}"
    function = function_of(value)
    return (Names(None) if function is None else names_in(function)).of(value)


def as_html(text: str) -> str:
    return f'<pre style="text-align: left; max-height: 40em; overflow: auto">{html.escape(text)}</pre>'
