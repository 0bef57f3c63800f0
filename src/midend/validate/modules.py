"""What two modules must agree in, besides the bodies of the functions that both define."""

from __future__ import annotations

from collections.abc import Hashable

from midend.ir.constants import ConstantExpression, is_undef_or_poison
from midend.ir.function import Function
from midend.ir.globals import Global, GlobalVariable
from midend.ir.module import Module
from midend.ir.schema import metadata as md
from midend.ir.schema.kinds import HINT
from midend.validate.admission import MODULE_FIELDS, changed_field, constant_key, type_key
from midend.validate.claims import metadata_key
from midend.validate.contracts import promises_more
from midend.validate.result import Result, Verdict


def _symbols(module: Module) -> dict[str, Global]:
    return {**module.variables, **module.aliases, **module.functions}


def module_differences(before: Module, after: Module) -> list[Result]:
    """Nothing if the second may stand for the first wherever its functions refine theirs."""
    found = [
        Result("<module>", Verdict.UNKNOWN, f"not modelled: a change of its {name.replace('_', ' ')}")
        for name in MODULE_FIELDS.equal
        if str(getattr(before, name)) != str(getattr(after, name))
    ]
    if _flags(before) != _flags(after):
        found.append(Result("<module>", Verdict.UNKNOWN, "not modelled: a change of its flags"))
    mine, theirs = _symbols(before), _symbols(after)
    kept = {
        each.comdat for name, each in mine.items() if each.comdat and name in theirs and theirs[name].comdat
    }
    for name, symbol in mine.items():
        change = _change(symbol, theirs.get(name))
        if not change and name not in theirs and symbol.comdat in kept and not symbol.is_local:
            change = "its comdat stays without it"
        if change:
            # What only this module can see may have changed together with all its uses.
            is_plain = (
                not symbol.is_discardable and not name.startswith("llvm.") and not change.startswith("its ")
            )
            found.append(Result(name, Verdict.COUNTEREXAMPLE if is_plain else Verdict.UNKNOWN, change))
    for name, symbol in theirs.items():
        if name not in mine and (
            name.startswith("llvm.global_") or not (symbol.is_declaration or symbol.is_local)
        ):
            found.append(Result(name, Verdict.UNKNOWN, "only the second module defines it"))
    return found


def _flags(module: Module) -> set[Hashable]:
    """With what it tells the linker. Other named metadata is inert, and so are the flags about debug information."""
    names = ("llvm.module.flags", "llvm.linker.options", "llvm.dependent-libraries")
    flags = [node for name in names for node in module.named_metadata.get(name, [])]
    return {
        metadata_key(each) for each in flags if each.string(1) not in ("Debug Info Version", "Dwarf Version")
    }


def _statements(symbol: Global) -> Hashable:
    """Its metadata other than hints, and the attributes of a variable."""
    kept = [
        (kind, metadata_key(node))
        for kind, node in symbol.metadata
        if kind != md.DEBUG and md.metadata_row(kind).fact != HINT
    ]
    return frozenset(kept), symbol.attributes.text if isinstance(symbol, GlobalVariable) else ""


def _is_spelled_out(*symbols: Global) -> bool:
    """Whether their values have only one spelling, with no undef and no expression in them."""
    parts = [each for symbol in symbols for each in symbol.operands]
    for part in parts:
        if is_undef_or_poison(part) or isinstance(part, ConstantExpression):
            return False
        parts += [] if isinstance(part, Global) else part.operands
    return True


def _change(symbol: Global, twin: Global | None) -> str:
    loses_copy = twin is not None and twin.is_declaration and symbol.linkage == "available_externally"
    if twin is None or (twin.is_declaration and not symbol.is_declaration and not loses_copy):
        is_spare = symbol.is_declaration or (symbol.is_discardable and twin is None)
        return "" if is_spare else "the second module no longer defines it"
    if type(symbol) is not type(twin) or (symbol.is_declaration != twin.is_declaration and not loses_copy):
        return "its kind has changed"
    if isinstance(symbol, Function) and isinstance(twin, Function):
        if promises_more(symbol, twin):
            return "its attributes promise more, of code that may lie elsewhere"
    elif not loses_copy and list(map(constant_key, symbol.operands)) != list(
        map(constant_key, twin.operands)
    ):
        if type_key(symbol.value_type) == type_key(twin.value_type) and _is_spelled_out(symbol, twin):
            return "the second module gives it another value"
        return "its value is written in another way"
    elif type_key(symbol.value_type) != type_key(twin.value_type):
        return "its type has changed"
    if _statements(symbol) != _statements(twin) and not loses_copy:
        return "its metadata or attributes have changed"
    field = changed_field(symbol, twin, True)
    return field and f"its {field} has changed"
