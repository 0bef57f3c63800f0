"""Runs a `function(...)` group on several cores, with the result that one core gives.

A function pass reads no other function's body and changes none, so the functions may be optimized in any order and
in any process. What does have an order waits in an `_Outcome` until all are done: new globals, reports and errors.
A function that a worker cannot finish or cannot send back is still untouched here, and is optimized here.
"""

from __future__ import annotations

import contextlib
import marshal
from typing import TYPE_CHECKING, Any, Final

from midend.ir.additions import Additions, admit
from midend.ir.function import Function
from midend.ir.globals import Global
from midend.ir.instruction import Instruction
from midend.ir.module import Module
from midend.ir.value import Value
from midend.pipeline.garbage import Collector
from midend.pipeline.sealing import Sealer
from midend.pipeline.stages import FunctionStages
from midend.pipeline.workers import share_out
from midend.text.fragments import Fragment, FragmentReader, FragmentWriter

if TYPE_CHECKING:
    from midend.pipeline.manager import Observer

# Reading a body back costs about as much as this many passes, so a shorter group gains nothing.
_SENDING_COST: Final = 5
_BATCHES_PER_WORKER: Final = 24

# A body, the names that its new globals asked for, and the observers' reports.
_Result = tuple[Fragment, list[str], list[Any]]


class _Outcome:
    def __init__(self) -> None:
        self.added: list[Global] = []
        # One for each observer.
        self.reports: list[Any] = []
        self.error: Exception | None = None


class SharedGroup:
    """One run of a group over some functions."""

    def __init__(
        self,
        module: Module,
        stages: FunctionStages,
        functions: list[Function],
        observers: list[Observer],
        sealer: Sealer | None,
        collector: Collector,
    ) -> None:
        self._sealer = sealer
        self._collector = collector
        self._module = module
        self._stages = stages
        self._functions = functions
        self._observers = observers
        self._sizes = {function: len(function.instructions) for function in functions}
        # To erase a block whose address is taken edits what holds the address, so those stay in this process.
        # So do those that passes skip, since reading a body back would remove its unreachable blocks.
        self._kept = [each for each in functions if _addresses_of(each) or each.stated.optnone]
        kept = set(self._kept)
        # The largest first, so that all processes finish together.
        self._tasks = sorted([each for each in functions if each not in kept], key=self._sizes.__getitem__)[
            ::-1
        ]
        self._outcomes: dict[Function, _Outcome] = {}
        self.sent_back = 0

    def useful_workers(self, least_share: int) -> int:
        """How many further workers would each save this many instructions times passes; with 0, all that fit."""
        if not self._tasks or any(_lends_addresses(function) for function in self._kept):
            return 0
        total = sum(self._sizes.values())
        largest = max(sum(self._sizes[each] for each in self._kept), self._sizes[self._tasks[0]])
        most = min(len(self._functions) - 1, len(self._tasks))
        if least_share == 0:
            return most
        passes = len(self._stages.stages) - (_SENDING_COST if self._sealer is None else 0)
        return min(most, total * passes // least_share - 1, (total - largest) * passes // least_share)

    def run(self, worker_count: int) -> None:
        for stage in self._stages.stages:
            if stage is not None:
                stage.load()  # Once, and not in each process.
        reader = FragmentReader(self._module)
        try:
            for function in self._kept:
                self._optimize(function)
            batches = self._batches(_BATCHES_PER_WORKER * worker_count)

            def work(task: int) -> bytes:
                return marshal.dumps([self._optimize_for_parent(each) for each in batches[task]])

            with contextlib.closing(share_out(work, len(batches), worker_count)) as results:
                for task, data in results:
                    for function, result in zip(batches[task], marshal.loads(data)):
                        self._accept(function, result, reader)
        finally:
            outcomes = [self._outcomes[each] for each in self._functions if each in self._outcomes]
            for outcome in outcomes:
                admit(self._module, outcome.added)
        for outcome in outcomes:
            for observer, reports in zip(self._observers, outcome.reports):
                observer.add_reports(reports)
            if outcome.error is not None:
                raise outcome.error

    def _batches(self, count: int) -> list[list[Function]]:
        """Small functions go together, since each message costs time."""
        size = sum(self._sizes.values()) // count
        batches: list[list[Function]] = []
        room = 0
        for function in self._tasks:
            if room <= 0:
                batches.append([])
                room = size
            batches[-1].append(function)
            room -= self._sizes[function]
        return batches

    def _optimize(self, function: Function) -> None:
        outcome = self._outcomes[function] = _Outcome()
        additions = Additions(self._module)
        try:
            self._run_stages(function, outcome)
        finally:
            outcome.added = additions.withdraw()

    def _run_stages(self, function: Function, outcome: _Outcome) -> None:
        for observer in self._observers:
            observer.hold_reports()
        self._collector.tidy()
        try:
            self._stages.run_and_forget(function)
        except Exception as error:
            outcome.error = error
        finally:
            outcome.reports = [observer.take_reports() for observer in self._observers]

    def _optimize_for_parent(self, function: Function) -> _Result | None:
        """None if the parent must do it. It then meets any error itself, with its traceback."""
        outcome, additions, writer = _Outcome(), Additions(self._module), FragmentWriter(function)
        self._run_stages(function, outcome)
        fragment = None
        if not outcome.error:
            printed = None if self._sealer is None else self._sealer.print(function)
            fragment = writer.write(additions.so_far(), printed)
        names = [each.name for each in additions.withdraw()]
        return None if fragment is None else (fragment, names, outcome.reports)

    def _accept(self, function: Function, result: _Result | None, reader: FragmentReader) -> None:
        if result is None:
            self._optimize(function)
            return
        outcome = self._outcomes[function] = _Outcome()
        fragment, names, outcome.reports = result
        additions = Additions(self._module)
        reader.read(function, fragment)
        outcome.added = additions.withdraw()
        for value, name in zip(outcome.added, names):
            value.name = name
        self.sent_back += 1


def _addresses_of(function: Function) -> list[Value]:
    return [block.address for block in function.blocks if block.address is not None]


def _lends_addresses(function: Function) -> bool:
    """Whether another function can see the address of one of its blocks, be it through globals."""
    pending = _addresses_of(function)
    seen = set(pending)
    while pending:
        for user in pending.pop().users():
            owner = user.function if isinstance(user, Instruction) and user.parent is not None else user
            if isinstance(owner, Function):
                if owner is not function:
                    return True
            elif user not in seen:
                seen.add(user)
                pending.append(user)
    return False
