"""Resolves pipeline text to a tree of passes with their options."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from midend.pipeline.levels import LEVELS, standard_pipeline
from midend.pipeline.llvm_names import llvm_analyses, llvm_passes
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
    # LLVM runs what these hold only where it has work.
    "coro-cond": MODULE,
    "extra-vector-passes": FUNCTION,
    "extra-simple-loop-unswitch-passes": LOOP,
}
# A group may hold what is as narrow as itself, or narrower.
_NARROWNESS: Final = {MODULE: 0, CGSCC: 1, FUNCTION: 2, PRINTER: 2, LOOP: 3}
# Analyses are never stale and never need asking for, so these have nothing to do.
_IDLE: Final = """require invalidate verify recompute-globalsaa no-op-module no-op-cgscc no-op-function no-op-loop
    no-op-loopnest""".split()
# Each is the standard level, and then the lowering that LLVM's pipeline of this name is relied on for.
_WHOLE_PIPELINES: Final[dict[str, list[str]]] = {
    "default": [],
    "lto-pre-link": [],
    "thinlto-pre-link": [],
    "lto": ["lowertypetests"],
    "thinlto": ["lowertypetests"],
    "fatlto-pre-link": ["embed-bitcode"],
}
# What a front end turns off when it is told not to vectorize loops, or not to unroll them.
VECTORIZERS: Final = ("loop-vectorize", "loop-nest")
UNROLLERS: Final = ("loop-unroll", "loop-unroll-full")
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
        # How often a call-graph cycle may go through it again, when a call has become direct.
        self.repeats = 0
        # Of a whole pipeline: the passes of LLVM that it names and midend lacks.
        self.lacking: list[str] = []

    def add(self, item: Step | Check | Group) -> None:
        kind = item.kind if item.kind in (MODULE, CGSCC) else FUNCTION
        if isinstance(item, Group) and (kind == self.kind or item.kind == LOOP):
            self.repeats = max(self.repeats, item.repeats)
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
        if self.kind == MODULE:
            return ",".join(filter(None, [inner, *self.lacking]))
        return f"{self.kind}(devirt<{self.repeats}>({inner}))" if self.repeats else f"{self.kind}({inner})"


class _Planner:
    def __init__(
        self, settings: dict[str, list[str]], without: list[str], extensions: dict[str, str]
    ) -> None:
        self.settings = settings
        self.without = without
        self.extensions = extensions
        self.steps = 0
        self.lacking: dict[str, None] = {}
        self._postponed: list[Step] = []

    def fill(self, group: Group, elements: list[Element], text: str, standard: bool) -> None:
        for element in elements:
            self.steps += 1
            if self.steps > _MOST_STEPS:
                raise pipeline_error(text, element.column, f"a pipeline has at most {_MOST_STEPS} passes")
            if element.children is None:
                self._add_pass(group, element, text, standard)
            elif element.name == "repeat":
                count = _count(element, text)
                # What is repeated no times is still checked.
                target = group if count else Group(group.kind)
                for _ in range(max(count, 1) if element.children else 0):
                    self.fill(target, element.children, text, standard)
            elif element.name in _GROUPS:
                inner = Group(_GROUPS[element.name])
                inner.repeats = (
                    _count(element, text) if element.name == "devirt" and element.parameters else 0
                )
                _check_fit(group, inner.kind, element, text)
                self.fill(inner, element.children, text, standard)
                group.add(inner)
                while group.kind == MODULE and self._postponed:
                    group.add(self._postponed.pop())
            else:
                hint = suggestion(element.name, _GROUPS)
                raise pipeline_error(text, element.column, f"'{element.name}' cannot hold other passes{hint}")

    def _add_pass(self, group: Group, element: Element, text: str, standard: bool) -> None:
        name, parameters = element.name, element.parameters
        if name in _WHOLE_PIPELINES:
            if name == "fatlto-pre-link":
                parameters = (parameters or "").partition(";")[0]
            if parameters not in LEVELS:
                raise pipeline_error(text, element.column, f"expected {name}<LEVEL>: {', '.join(LEVELS)}")
            self.lacking.update(dict.fromkeys(_WHOLE_PIPELINES[name]))
            _check_fit(group, MODULE, element, text)
            expansion = standard_pipeline(parameters, self.without, self.extensions)
            self.fill(group, parse_pipeline(expansion), expansion, True)
        elif name == "verify" and parameters is None:
            group.items.append(Check())
        elif name in _IDLE:
            _check_analysis(element, text)
        elif name not in _GROUPS or not name.startswith("extra-"):
            whole = name if parameters is None else f"{name}<{parameters}>"
            if whole not in PASSES and name not in PASSES:
                from midend.pipeline.plugins import load_installed_plugins

                load_installed_plugins()
            info = PASSES.get(whole) or PASSES.get(name)
            if info is None:
                self._add_lacking(whole, element, text)
                return
            if group.kind == CGSCC and name == "argpromotion":
                # LLVM runs it bottom-up. Here it needs the whole module, so it follows the group.
                self._postponed = [Step(info, [], standard)]
                return
            _check_fit(group, info.kind, element, text)
            written = [] if info.name == whole else [each for each in (parameters or "").split(";") if each]
            try:
                group.add(Step(info, written + self.settings.get(name, []), standard))
            except MidendError as error:
                raise pipeline_error(text, element.column, str(error)) from None

    def _add_lacking(self, whole: str, element: Element, text: str) -> None:
        from midend.pipeline.lacking import is_llvm_pass

        # The brackets after `print` name what is printed, and are no options.
        name = whole if element.name == "print" else element.name
        if not is_llvm_pass(name):
            level = whole.removeprefix("-")
            hint = suggestion(
                f"default<{level}>" if level in LEVELS else whole,
                [*PASSES, "verify", *[f"default<{each}>" for each in LEVELS], *llvm_passes()],
            )
            raise pipeline_error(text, element.column, f"unknown pass name '{whole}'{hint}")
        self.lacking[name] = None


def _count(element: Element, text: str) -> int:
    count = element.parameters or ""
    if not (count.isascii() and count.isdigit() and len(count) < 9 and int(count) <= _MOST_REPEATS):
        raise pipeline_error(text, element.column, f"expected {element.name}<N>, N up to {_MOST_REPEATS}")
    return int(count)


def is_built_into_syntax(name: str) -> bool:
    """Whether a name has its meaning here, and not in the table of passes."""
    word = name.partition("<")[0]
    return word in _IDLE or word in _GROUPS or word in _WHOLE_PIPELINES


def _check_analysis(element: Element, text: str) -> None:
    if element.name in ("require", "invalidate", "verify"):
        known = [*llvm_analyses(), "all", "safepoint-ir"]
        if element.parameters not in known:
            hint = suggestion(element.parameters or "", known)
            raise pipeline_error(text, element.column, f"unknown analysis '{element.parameters or ''}'{hint}")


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
    planner = _Planner(settings or {}, list(without), extensions or {})
    planner.fill(plan, parse_pipeline(text), text, False)
    plan.lacking = list(planner.lacking)
    return plan
