"""Passes and patterns written by users. Each run of a pass is a transaction."""

from __future__ import annotations

import dataclasses
import inspect
import linecache
import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

import midend
from midend.cfg.loop_metadata import loop_location
from midend.edit.loops.form import CLOSED, SIMPLIFIED, establish
from midend.ir import reporting
from midend.pipeline import table
from midend.pipeline.levels import place
from midend.simplify.rules.search import Pattern
from midend.support.errors import MidendError
from midend.workbench import core
from midend.workbench.editing import drop_unreachable_blocks, finished, transaction, verify_edits
from midend.workbench.views import expect, is_erased, unwrap, view

Body = TypeVar("Body", bound=Callable[..., object])
_OPTION_TYPES: dict[str, type] = {"bool": bool, "int": int, "float": float, "str": str}
_LOOP_FORM = SIMPLIFIED | CLOSED


def function_pass(
    name: str, *, before: str | None = None, after: str | None = None
) -> Callable[[Body], Body]:
    """Register `body(function)` as a pass that runs on each defined function.

    Further parameters of type bool, int, float or str are its options: `limit: int = 4` is set by
    `name<limit=8>` or `-name-limit=8`. If the pass raises, or leaves IR that is not valid, all that it did
    is undone. It may add globals, but edit no others. The decorated function is returned unchanged.

    `before` or `after` puts it into the standard levels, beside the last run of the pass of that name.
    """
    return _decorator(name, table.FUNCTION, _call, before, after)


def loop_pass(name: str, *, before: str | None = None, after: str | None = None) -> Callable[[Body], Body]:
    """Register `body(loop)` as a pass that runs on each loop, inner ones first. Options are as for `function_pass`.

    The loops have been through `loop-simplify` and `lcssa`.
    """
    return _decorator(name, table.LOOP, _call_on_loops, before, after)


def module_pass(name: str) -> Callable[[Body], Body]:
    """Register `body(module)` as a pass that runs once on the module. Options are as for `function_pass`."""
    return _decorator(name, table.MODULE, _call)


def _call(body: Callable[..., object], unit: core.Function | core.Module, options: dict[str, object]) -> None:
    body(view(unit), **options)


def _call_on_loops(body: Callable[..., object], function: core.Function, options: dict[str, object]) -> None:
    shape = function.cfg_epoch
    for loop in midend.loops(view(function)).inner_first():
        if function.cfg_epoch != shape:
            drop_unreachable_blocks(finished(function))
            if function.ranked:
                establish(function, _LOOP_FORM)
            shape = function.cfg_epoch
        if loop.exists:
            body(loop, **options)


def _decorator(
    name: str, kind: str, call: Callable[..., None], before: str | None = None, after: str | None = None
) -> Callable[[Body], Body]:
    if not isinstance(name, str):
        raise TypeError(f'give the pass a name: @midend.{kind}_pass("my-pass")')

    def decorate(body: Body) -> Body:
        if inspect.isgeneratorfunction(body) or inspect.iscoroutinefunction(body):
            raise TypeError(f"the pass '{name}' would never run: it must be a plain function")

        def run(unit: core.Function | core.Module, options: object = None) -> None:
            module, only = (unit, None) if isinstance(unit, core.Module) else (unit.module, unit)
            with transaction(module, only):
                try:
                    call(body, unit, {} if options is None else vars(options))
                except MidendError as error:
                    _note_users_line(error)
                    raise
                verify_edits(module)

        form = _LOOP_FORM if kind == table.LOOP else None
        table.register(name, kind, table.Implementation(run, _options_class(name, kind, body), form))
        place(name, before, after)
        return body

    return decorate


def _note_users_line(error: MidendError) -> None:
    """The commands print such an error without its traceback."""
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in ("midend", "contextlib"):
            path = frame.f_code.co_filename
            error.add_note(f"at {path}:{number}: {linecache.getline(path, number).strip()}")
            return


def _options_class(name: str, kind: str, body: Callable[..., object]) -> type | None:
    parameters = list(inspect.signature(body).parameters.values())
    if not parameters:
        raise TypeError(f"the pass '{name}' must take the {kind} as its first parameter")
    fields: list[Any] = []
    for parameter in parameters[1:]:
        written = type(parameter.default) if parameter.annotation is parameter.empty else parameter.annotation
        option_type = _OPTION_TYPES.get(getattr(written, "__name__", str(written)))
        if option_type is None:
            raise TypeError(f"the option '{parameter.name}' of '{name}' must be a bool, int, float or str")
        default = [] if parameter.default is parameter.empty else [option_type(parameter.default)]
        fields.append((parameter.name, option_type, *default))
    return dataclasses.make_dataclass("Options", fields, frozen=True, kw_only=True) if fields else None


@lru_cache(maxsize=256)
def _pattern(text: str) -> Pattern:
    return Pattern(text)


def match(
    where: midend.Module | midend.Function | midend.Loop | midend.Block | midend.Instruction, pattern: str
) -> Iterator[tuple[Any, ...]]:
    """Find the instructions that fit a pattern in IR syntax, such as `"add nsw (mul %x, C), %y"`.

    Each item is the instruction, then what each name stands for, in the order of first mention. `%x` is any
    value and `C` any constant. Commutative operands match in either order. The IR may be edited meanwhile.
    """
    compiled = _pattern(expect(pattern, str, "the pattern"))
    if isinstance(where, midend.Module):
        candidates = [each for function in where._core.definitions() for each in function.instructions]
    elif isinstance(where, midend.Loop):
        candidates = [each for block in where._now().blocks for each in block.instructions]
    elif isinstance(where, midend.Block):
        candidates = unwrap(where, core.Block, "the block").instructions
    elif isinstance(where, midend.Instruction):
        candidates = [unwrap(where, core.Instruction, "the instruction")]
    else:
        candidates = unwrap(where, core.Function, "the place to search").instructions
    return _matches(compiled, candidates)


def _matches(pattern: Pattern, candidates: list[core.Instruction]) -> Iterator[tuple[Any, ...]]:
    # A condition may ask for facts, and those need a whole function.
    asks = any(rule.condition is not None for rule in pattern.rules)
    for candidate in candidates:
        if not is_erased(candidate):
            if asks:
                finished(candidate.function)
            if (bindings := pattern.bindings(candidate)) is not None:
                yield (
                    view(candidate),
                    *(each if isinstance(each, str) else view(each) for each in bindings.values()),
                )


def remark(
    at: midend.Instruction | midend.Loop, message: str, *, missed: bool = False, name: str = "Remark"
) -> None:
    """Say what the running pass did at an instruction or a loop, or with `missed` why it did not."""
    location = loop_location(at._now()) if isinstance(at, midend.Loop) else None
    place = unwrap(at.header.terminator if isinstance(at, midend.Loop) else at, core.Instruction, "`at`")
    kind = reporting.MISSED if missed else reporting.PASSED
    reporting.remark(kind, expect(name, str, "the name"), place, str(message), location)


def check_pass(
    pipeline: str,
    *,
    examples: int = 200,
    seconds: float | None = None,
    seed: int = 0,
    modules: Iterable[midend.Module] = (),
) -> str:
    """Run a pass, or a pipeline, on random modules, and compare what they do before and after.

    Raises `AssertionError` with a small module if it crashes, leaves bad IR or changes behaviour; else gives a
    summary, and warns if the pass never changed anything. Your own `modules` are tried first. Needs the `hypothesis`
    package.
    """
    from midend.testing import tester

    return str(
        tester.check_pass(
            pipeline,
            examples=examples,
            seconds=seconds,
            seed=seed,
            modules=[str(expect(each, midend.Module, "a module")) for each in modules],
        )
    )
