"""Resolves pipeline text to a tree of passes with their options."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from midend.pipeline.levels import LEVELS, standard_pipeline
from midend.pipeline.options import make_options, suggestion
from midend.pipeline.syntax import Element, parse_pipeline, pipeline_error
from midend.pipeline.table import CGSCC, FUNCTION, LOOP, MODULE, PASSES, PRINTER, PassInfo
from midend.support.errors import MidendError

_GROUPS: Final = {
    "module": MODULE,
    "cgscc": CGSCC,
    "devirt": CGSCC,
    "function": FUNCTION,
    "loop": LOOP,
    "loop-mssa": LOOP,
}
# A group may hold what is as narrow as itself, or narrower.
_NARROWNESS: Final = {MODULE: 0, CGSCC: 1, FUNCTION: 2, PRINTER: 2, LOOP: 3}
# Analyses are never stale and never need asking for, so these have nothing to do.
_IDLE: Final = ("require", "invalidate", "no-op-module", "no-op-cgscc", "no-op-function", "no-op-loop")
# What a front end turns off when it is told not to vectorize loops.
VECTORIZERS: Final = ("loop-vectorize", "loop-nest")
_MOST_REPEATS: Final = 1000
_MOST_STEPS: Final = 100_000


class Step:
    """One use of a pass."""

    def __init__(self, info: PassInfo, parameters: list[str], standard: bool) -> None:
        self.info = info
        self.kind = info.kind
        # In a standard pipeline a pass is skipped if nothing has changed since it last ran.
        self.standard = standard
        self.text = f"{info.name}<{';'.join(parameters)}>" if parameters else info.name
        # Without parameters nothing can be wrong, and the pass need not be imported until it runs.
        self._options = [make_options(info, parameters)] if parameters else []

    @property
    def options(self) -> object:
        if not self._options:
            self._options.append(make_options(self.info, []))
        return self._options[0]


class Check:
    """The `verify` pass."""

    kind = FUNCTION
    text = "verify"


class Group:
    """Passes that all run on one function, or one call-graph cycle, before the next is begun."""

    def __init__(self, kind: str, implicit: bool = False) -> None:
        self.kind = kind
        self.implicit = implicit
        self.items: list[Step | Check | Group] = []

    def add(self, item: Step | Check | Group) -> None:
        kind = item.kind if item.kind in (MODULE, CGSCC) else FUNCTION
        if isinstance(item, Group) and (kind == self.kind or item.kind == LOOP):
            for inner in item.items:
                self.add(inner)
        elif isinstance(item, Group) or kind == self.kind:
            self.items.append(item)
        else:
            last = self.items[-1] if self.items else None
            if not (isinstance(last, Group) and last.implicit and last.kind == kind):
                last = Group(kind, implicit=True)
                self.items.append(last)
            last.add(item)

    def steps(self) -> list[Step]:
        found: list[Step] = []
        for item in self.items:
            found += item.steps() if isinstance(item, Group) else [item] if isinstance(item, Step) else []
        return found

    @property
    def text(self) -> str:
        """Text that gives this pipeline again."""
        inner = ",".join(f"loop({item.text})" if item.kind == LOOP else item.text for item in self.items)
        return inner if self.kind == MODULE else f"{self.kind}({inner})"


class _Planner:
    def __init__(
        self, settings: dict[str, list[str]], without: list[str], extensions: dict[str, str]
    ) -> None:
        self.settings = settings
        self.without = without
        self.extensions = extensions
        self.steps = 0

    def fill(self, group: Group, elements: list[Element], text: str, standard: bool) -> None:
        for element in elements:
            self.steps += 1
            if self.steps > _MOST_STEPS:
                raise pipeline_error(text, element.column, f"a pipeline has at most {_MOST_STEPS} passes")
            if element.children is None:
                self._add_pass(group, element, text, standard)
            elif element.name == "repeat":
                count = element.parameters or ""
                if not (
                    count.isascii() and count.isdigit() and len(count) < 9 and int(count) <= _MOST_REPEATS
                ):
                    raise pipeline_error(text, element.column, f"expected repeat<N>, N up to {_MOST_REPEATS}")
                # What is repeated no times is still checked.
                target = group if int(count) else Group(group.kind)
                for _ in range(max(int(count), 1) if element.children else 0):
                    self.fill(target, element.children, text, standard)
            elif element.name in _GROUPS:
                inner = Group(_GROUPS[element.name])
                _check_fit(group, inner.kind, element, text)
                self.fill(inner, element.children, text, standard)
                group.add(inner)
            else:
                hint = suggestion(element.name, _GROUPS)
                raise pipeline_error(text, element.column, f"'{element.name}' cannot hold other passes{hint}")

    def _add_pass(self, group: Group, element: Element, text: str, standard: bool) -> None:
        name, parameters = element.name, element.parameters
        if name == "default":
            if parameters not in LEVELS:
                raise pipeline_error(text, element.column, f"expected default<LEVEL>: {', '.join(LEVELS)}")
            _check_fit(group, MODULE, element, text)
            expansion = standard_pipeline(parameters, self.without, self.extensions)
            self.fill(group, parse_pipeline(expansion), expansion, True)
        elif name == "verify" and parameters is None:
            group.items.append(Check())
        elif name != "verify" and name not in _IDLE:
            whole = name if parameters is None else f"{name}<{parameters}>"
            if whole not in PASSES and name not in PASSES:
                from midend.pipeline.plugins import load_installed_plugins

                load_installed_plugins()
            info = PASSES.get(whole) or PASSES.get(name)
            if info is None:
                hint = suggestion(whole, [*PASSES, "verify", "default<O2>"])
                raise pipeline_error(text, element.column, f"unknown pass name '{whole}'{hint}")
            _check_fit(group, info.kind, element, text)
            written = [] if info.name == whole else [each for each in (parameters or "").split(";") if each]
            try:
                group.add(Step(info, written + self.settings.get(name, []), standard))
            except MidendError as error:
                raise pipeline_error(text, element.column, str(error)) from None


def _check_fit(group: Group, kind: str, element: Element, text: str) -> None:
    if _NARROWNESS[kind] < _NARROWNESS[group.kind] and not (kind == PRINTER and group.kind == LOOP):
        message = f"'{element.name}' is a {kind} pass, and cannot run inside {group.kind}(...)"
        raise pipeline_error(text, element.column, message)


def plan_pipeline(
    text: str,
    settings: dict[str, list[str]] | None = None,
    without: Iterable[str] = (),
    extensions: dict[str, str] | None = None,
) -> Group:
    """`settings` gives parameters, by pass name, for every use of that pass. The rest shapes the standard levels."""
    plan = Group(MODULE)
    _Planner(settings or {}, list(without), extensions or {}).fill(plan, parse_pipeline(text), text, False)
    return plan
