"""Views: what users hold in place of the objects of `ir`. `view` and `unwrap` cross the border.

An object has one view at a time, so `is` works on views, and they may be keys.
"""

from __future__ import annotations

import html
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Final, TypeVar, cast, overload
from weakref import WeakValueDictionary

import midend
from midend.text.printer import Names
from midend.workbench import core
from midend.workbench.read_only import ReadOnly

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
_PUBLIC_CLASSES: Final[dict[type, Any]] = {}
_make: Final[Any] = object.__new__
_set_subject: Final = vars(ReadOnly)["_core"].__set__
# A view keeps its subject alive, so the subject's address is not reused while the entry lasts.
_VIEWS: WeakValueDictionary[tuple[type, int], Any] = WeakValueDictionary()


def view_as(kind: type[Made], subject: object) -> Made:
    found = _VIEWS.get((kind, id(subject)))
    return adopt(_make(kind), subject, kind) if found is None else cast(Made, found)


def move_view(kind: type, old: object, new: object) -> None:
    """Let a view that a user holds stand for another subject."""
    found = _VIEWS.pop((kind, id(old)), None)
    if found is not None:
        adopt(found, new, kind)


def adopt(made: Made, subject: object, kind: type) -> Made:
    _set_subject(made, subject)
    _VIEWS[kind, id(subject)] = made
    return made


def _public_class(kind: type) -> Any:
    found = _PUBLIC_CLASSES.get(kind)
    if found is None:
        names = [name for base, name in _PUBLIC_NAMES.items() if issubclass(kind, base)]
        found = _PUBLIC_CLASSES[kind] = getattr(midend, names[0])
    return found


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
        subject.view = made = _make(_public_class(kind))
        _set_subject(made, subject)
    return subject.view


def views(values: Iterable[core.Value]) -> list[Any]:
    if not isinstance(values, list):
        values = list(values)
    return [view(each) if each.view is None else each.view for each in values]


def expect(value: object, kind: type[Kind], role: str) -> Kind:
    if not isinstance(value, kind):
        raise TypeError(f"{role} must be of class {kind.__name__}, not {type(value).__name__}")
    return value


def unwrap(value: object, kind: type[Kind], role: str) -> Kind:
    """What a view stands for, if that is of this class and has not been erased."""
    if not isinstance(value, _public_class(kind)):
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


def not_erased(made: Any) -> bool:
    return not is_erased(made._core)


def operands_of(value: core.Value) -> tuple[Any, ...]:
    return tuple(views(alive(value).operands))


def users_of(value: core.Value) -> list[core.Value]:
    users = alive(value).users()
    if value.row.is_constant:
        users = [each for each in users if not is_erased(each)]
    return users if len(users) < 2 else list(dict.fromkeys(users))


Living = TypeVar("Living", bound=core.Value)


def alive(value: Living) -> Living:
    if isinstance(value, core.Instruction) and value.parent is not None and not value.parent.function.erased:
        return value
    value.check_alive()
    if (function := function_of(value)) is not None:
        function.check_alive()
    return value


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
