"""Which functions to compare."""

from collections.abc import Sequence

from midend.ir.function import Function
from midend.ir.module import Module
from midend.support.errors import MidendError

Pair = tuple[Function, Function]


def pairs_within(module: Module, only: Sequence[str] | None = None) -> list[Pair]:
    """@src with @tgt, and @srcX with @tgtX."""
    defined = {function.name: function for function in module.definitions()}
    for name in defined:
        if name.startswith(("src", "tgt")):
            partner = ("tgt" if name.startswith("src") else "src") + name[3:]
            if partner not in defined:
                raise MidendError(
                    f"{module.identifier} defines @{name}, but no @{partner} to compare it with"
                )
    pairs = [
        (function, defined["tgt" + name[3:]]) for name, function in defined.items() if name.startswith("src")
    ]
    if not pairs:
        raise MidendError(
            f"{module.identifier} defines no @src and @tgt; give them, or a second file to compare with"
        )
    return _chosen(pairs, only)


def pairs_between(before: Module, after: Module, only: Sequence[str] | None = None) -> list[Pair]:
    """The functions that both modules define."""
    defined = {function.name: function for function in after.definitions()}
    pairs = [
        (function, defined[function.name]) for function in before.definitions() if function.name in defined
    ]
    if not pairs:
        raise MidendError(f"{before.identifier} and {after.identifier} define no function of the same name")
    return _chosen(pairs, only)


def _chosen(pairs: list[Pair], only: Sequence[str] | None) -> list[Pair]:
    by_name = {source.name: (source, target) for source, target in pairs}
    names = [name.removeprefix("@") for name in only or by_name]
    for name in names:
        if name not in by_name:
            raise MidendError(f"there is no pair of functions named @{name}")
    return [by_name[name] for name in names]
