"""`-validate`: proves each change that a pass makes. Importing this loads the validator."""

from __future__ import annotations

import sys
import tempfile
from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Final

from midend.analysis.calls.call_graph import calls_in
from midend.ir.call import Call
from midend.ir.copying import Snapshot
from midend.ir.function import Function
from midend.ir.module import Module
from midend.ir.value import Value
from midend.pipeline.manager import Observer, Run
from midend.pipeline.table import CGSCC, MODULE, PRINTER
from midend.support.errors import MidendError
from midend.text.printer import print_function, print_module
from midend.text.reader import parse_module
from midend.validate.check import Checking, Result
from midend.validate.modules import module_differences
from midend.validate.result import Verdict

DEFAULT_TIMEOUT: Final = 10.0
NOT_CHECKED: Final = "not checked"
_MOST_LISTED: Final = 50
_MOST_CALLEES: Final = 64
_ASSUMING: Final = "proved assuming"
_COLUMNS: Final = ("proved", _ASSUMING, "bounded", "unknown", "counterexample", NOT_CHECKED)


@dataclass(frozen=True)
class Change:
    """What one pass did to one function. There is no `result` if it was not checked."""

    pass_name: str
    function: str
    result: Result | None

    @property
    def verdict(self) -> str:
        return NOT_CHECKED if self.result is None else str(self.result.verdict.value)

    @property
    def column(self) -> str:
        return (
            _ASSUMING
            if self.verdict == "proved" and self.result and self.result.assumptions
            else self.verdict
        )


@dataclass
class _Pending:
    run: Run
    before: Snapshot
    after: Snapshot
    key: Hashable
    # None if the same pair has been begun before.
    checking: Checking | None


class Validation(Observer):
    """A step is checked if the function that it changes is right by itself. Up to `jobs` are checked at once."""

    def __init__(self, timeout: float = DEFAULT_TIMEOUT, revert: bool = False, jobs: int = 1) -> None:
        self.timeout = timeout
        self.revert = revert
        self.changes: list[Change] = []
        # The next pass must not see a change that is to be undone.
        self._jobs = 1 if revert else jobs
        self._snapshot: Snapshot | None = None
        self._taken_at = -1
        self._callees: dict[Value, Function] = {}
        # The module as a module pass found it.
        self._earlier: Module | None = None
        self._pending: deque[_Pending] = deque()
        self._decided: dict[Hashable, Result | None] = {}

    def before(self, run: Run) -> None:
        # Such a pass may change a function along with what that rests on, so it is held against a copy of everything.
        self._earlier = parse_module(print_module(run.module)) if run.step.kind == MODULE else None
        if _is_checked(run):
            function = run.functions[0]
            snapshot = self._snapshot
            if snapshot is None or snapshot.original is not function or self._taken_at != function.epoch:
                self._snapshot = Snapshot(function)
                self._taken_at = function.epoch
            self._callees = {} if run.is_local else _bodies_at_risk(function)

    def after(self, run: Run) -> None:
        if self._earlier is not None and run.changed():
            self._settle(0)
            for result in module_differences(self._earlier, run.module):
                self.changes.append(Change(run.name, result.name, _doubted(result)))
        for function in run.changed_functions():
            if self._snapshot is None or not _is_checked(run):
                self._settle(0)
                self.changes.append(Change(run.name, function.name, self._across_modules(function)))
                continue
            before, after = self._snapshot, Snapshot(function)
            for holder in [before.function, *self._callees.values()] if self._callees else []:
                _call_copies_of_erased(holder, self._callees)
            key = _key(before.function, function)
            is_new = key not in self._decided
            self._decided.setdefault(key, None)
            checking = Checking(before.function, function, self.timeout, True) if is_new else None
            self._pending.append(_Pending(run, before, after, key, checking))
            self._snapshot, self._taken_at = after, function.epoch
            self._settle(self._jobs - 1)

    def _across_modules(self, function: Function) -> Result | None:
        earlier = self._earlier.functions.get(function.name) if self._earlier else None
        if earlier is None or earlier.is_declaration or function.is_declaration:
            return None
        return _doubted(Checking(earlier, function, self.timeout, True).result())

    def _settle(self, left: int) -> None:
        while len(self._pending) > left:
            step = self._pending.popleft()
            function = step.before.original
            result = self._decided[step.key] if step.checking is None else step.checking.result()
            assert result is not None
            result = result if step.run.is_local else _doubted(result)
            result = self._decided[step.key] = replace(result, name=function.name)
            self.changes.append(Change(step.run.name, function.name, result))
            if result.verdict == Verdict.COUNTEREXAMPLE:
                self.refuted(self.changes[-1], step.before, step.after)

    def refuted(self, change: Change, before: Snapshot, after: Snapshot) -> None:
        if self.revert:
            before.restore()

    def finish(self) -> None:
        self._settle(0)

    def close(self) -> None:
        for step in self._pending:
            if step.checking is not None:
                step.checking.search.stop()


def _doubted(result: Result) -> Result:
    """A pass that sees several functions may know what rules out a counterexample."""
    if result.verdict != Verdict.COUNTEREXAMPLE:
        return result
    return Result(result.name, Verdict.UNKNOWN, "it may rest on what other functions do")


def _is_checked(run: Run) -> bool:
    if run.is_local:
        return run.step.kind != PRINTER
    # Within a cycle of calls, each function's change may rest on the others'.
    function = run.functions[0] if run.step.kind == CGSCC and len(run.functions) == 1 else None
    return function is not None and all(call.callee is not function for call in calls_in(function))


def _bodies_at_risk(caller: Function) -> dict[Value, Function]:
    """Copies of the callees that the inliner may erase."""
    copies: dict[Value, Function] = {}
    callers = [caller]
    for function in callers:
        for callee in [call.called_function for call in calls_in(function)]:
            if callee and callee.is_discardable and not callee.is_declaration and callee not in copies:
                if len(callers) < _MOST_CALLEES:
                    callers.append(callee)
                    copies[callee] = Snapshot(callee).function
    return copies


def _call_copies_of_erased(snapshot: Function, copies: dict[Value, Function]) -> None:
    for call in calls_in(snapshot):
        if call.callee.erased and call.callee in copies:
            call.set_operand(len(call.operands) - 1, copies[call.callee])


def _key(before: Function, after: Function) -> Hashable:
    """All that a verdict depends on: both texts but for the function's name, and the state of what they mention."""
    parts: list[object] = []
    for function in (before, after):
        parts += [
            print_function(function).replace(f"{function.label()}(", "(", 1),
            function.attributes.function.text,
        ]
        for instruction in function.instructions:
            parts += (instruction.metadata or {}).items()
            parts += [instruction.attributes.function.text] if isinstance(instruction, Call) else []
    return after.module.epoch, *parts, *[(each, each.epoch) for each in _mentioned(before, after)]


def _mentioned(*roots: Function) -> list[Function]:
    """The functions that they name, at any depth: the validator may write out a callee's callee."""
    found = list(roots)
    seen = set(found)
    for function in found:
        for instruction in function.instructions:
            for each in instruction.operands:
                if isinstance(each, Function) and each not in seen:
                    seen.add(each)
                    found.append(each)
    return found[len(roots) :]


class ReportedValidation(Validation):
    """Validation as the command line shows it."""

    def before(self, run: Run) -> None:
        super().before(run)
        if sys.stderr.isatty():
            sys.stderr.write(f"\r\x1b[K{len(self.changes)} changes checked; {run.name} on {run.unit[:40]}\r")

    def refuted(self, change: Change, before: Snapshot, after: Snapshot) -> None:
        assert change.result is not None
        function = before.original
        folder = tempfile.mkdtemp(prefix="midend-refuted-")
        # Each side is written within its whole module, so that `midend check` can read the pair.
        for name, side in (("after", after), ("before", before)):
            side.restore()
            with open(f"{folder}/{name}.ll", "wb") as file:
                file.write(print_module(function.module).encode("utf-8", "surrogateescape"))
        message = (
            f"the pass '{change.pass_name}' miscompiled {function.label()}\n{change.result.describe()}\n"
            f"To see it again: midend check {folder}/before.ll {folder}/after.ll"
        )
        if not self.revert:
            raise MidendError(message)
        print(f"midend-opt: warning: {message}\nThe change is undone.", file=sys.stderr)

    def finish(self) -> None:
        super().finish()
        tallies: dict[str, Counter[str]] = {}
        for change in self.changes:
            tallies.setdefault(change.pass_name, Counter())[change.column] += 1
        tallies["total"] = Counter(change.column for change in self.changes)
        width = max(len(name) for name in tallies)
        lines = [" " * width + "".join(f"  {column}" for column in _COLUMNS)]
        for name, tally in tallies.items():
            lines.append(
                f"{name:{width}}" + "".join(f"  {tally[column]:{len(column)}}" for column in _COLUMNS)
            )
        assumed = Counter(
            each
            for change in self.changes
            if change.column == _ASSUMING and change.result
            for each in change.result.assumptions
        )
        lines += [f"{count:6} assuming {assumption}" for assumption, count in assumed.most_common()]
        if any(change.result is None for change in self.changes):
            lines.append(
                "not checked: a function that is new or has lost its body, or a change within a cycle of calls"
            )
        doubtful = [each for each in self.changes if each.result and each.verdict in ("bounded", "unknown")]
        for change in doubtful[:_MOST_LISTED]:
            assert change.result is not None
            lines.append(f"not proved: '{change.pass_name}' on {change.result.describe().splitlines()[0]}")
        lines += [f"and {len(doubtful) - _MOST_LISTED} more"] * (len(doubtful) > _MOST_LISTED)
        print(("\r\x1b[K" if sys.stderr.isatty() else "") + "\n".join(lines), file=sys.stderr)
