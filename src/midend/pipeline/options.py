"""Turns a pass's parameters, `foo-bar;no-baz;limit=3`, into its `Options`.

A user's pass has a dataclass. A built-in one has a plain class with defaults, since `dataclasses` is slow to start.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from midend.pipeline.llvm_names import is_llvm_option
from midend.pipeline.table import PassInfo
from midend.support.errors import MidendError


def suggestion(word: str, known: Iterable[str], prefix: str = "") -> str:
    """The end of a message that names the nearest known word, if one is near."""
    import difflib

    nearest = difflib.get_close_matches(word[:100], list(known), 1, 0.5)
    return f"; did you mean '{prefix}{nearest[0]}'?" if nearest else ""


def option_types(info: PassInfo) -> dict[str, type]:
    """The type of each option, by its name as users write it."""
    options = info.load().options
    if options is None:
        return {}
    if info.built_in:
        defaults = options()
        names = [name for name in dir(options) if not name.startswith("_") and name != "check"]
        return {name.replace("_", "-"): type(getattr(defaults, name)) for name in names}
    import dataclasses

    return {
        field.name.replace("_", "-"): _field_type(field.default, field.type)
        for field in dataclasses.fields(options)
    }


def _field_type(default: object, annotation: object) -> type:
    if isinstance(default, bool | int | float | str):
        return type(default)
    for candidate in (bool, int, float):
        if candidate.__name__ in str(annotation):
            return candidate
    return str


def parse_boolean(text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0"):
        raise ValueError(text)
    return text.lower() in ("true", "1")


def make_options(info: PassInfo, parameters: list[str]) -> object:
    """The options of one use of a pass, or None if it takes none. A later parameter wins."""
    types = option_types(info) if parameters else {}
    values: dict[str, Any] = {}
    for parameter in parameters:
        name, equals, text = parameter.partition("=")
        name = name if name in types else name.lower()
        if not equals and name not in types and types.get(name.removeprefix("no-")) is bool:
            name, equals, text = name.removeprefix("no-"), "=", "false"
        if name not in types:
            if info.built_in and is_llvm_option(info.name, name):
                continue  # It tunes something that our pass does not have.
            raise MidendError(f"the pass '{info.name}' has no option '{name}'{suggestion(name, types)}")
        kind = types[name]
        try:
            if kind is not bool and not equals:
                raise ValueError(text)
            values[name.replace("-", "_")] = (
                parse_boolean(text if equals else "1") if kind is bool else kind(text)
            )
        except ValueError:
            wanted = {bool: "true or false", int: "an integer", float: "a number"}.get(kind, "a value")
            raise MidendError(f"the option '{name}' of '{info.name}' needs {wanted}") from None
    options = info.load().options
    try:
        if options is None:
            return None
        return _filled(options(), values) if info.built_in else options(**values)
    except (TypeError, ValueError) as error:
        raise MidendError(f"bad options for '{info.name}': {error}") from None


def _filled(options: Any, values: dict[str, Any]) -> object:
    for name, value in values.items():
        setattr(options, name, value)
    if hasattr(options, "check"):
        options.check()
    return options
