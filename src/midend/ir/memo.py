"""What is cached about a function, and how it is evicted: guarantee 2.

A whole-function result is an `Analysis` in `function.analyses`, and compares epochs. An answer about one value
is an `Entry` of a `MemoTable`. While an entry is being computed it records what it reads, other entries
included. A change puts its readers in the function's journal, which every lookup drains first.

    entry = table.find(key)
    if entry is None:
        entry = table.begin(key)
        table.memo.read(instruction)
        table.finish(entry, answer)
    return table.answer(entry)
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Generic, TypeVar, cast, final

if TYPE_CHECKING:
    from midend.ir.block import Block
    from midend.ir.function import Function
    from midend.ir.value import Value

Answer = TypeVar("Answer")


class Analysis:
    """A cached result, kept in `function.analyses` under a name of its own."""

    def check(self) -> None:
        """Raise `StaleAnalysisError` if a cached answer contradicts a fresh one."""


@final
class Entry:
    def __init__(self, home: dict[object, Entry], key: object) -> None:
        self.home = home
        self.key = key
        self.answer: object = None
        self.valid = True
        self.readers: list[Entry] | None = None


def _with_reader(readers: list[Entry] | None, entry: Entry) -> list[Entry]:
    if readers is None:
        return [entry]
    if readers[-1] is not entry:
        readers.append(entry)
    return readers


@final
class Memo:
    """The part that all tables of one function share, so that a read of one by another is recorded."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.journal: list[Entry] = []
        self.active: list[Entry] = []
        self.cfg_readers: list[Entry] | None = None
        self.homes: list[dict[object, Entry]] = []
        self.module_epoch = function.module.epoch

    def read(self, value: Value) -> None:
        """The answer depends on an instruction: its operands, flags, metadata, attributes or place.

        Replacing all uses of an instruction or an argument, or erasing it, counts as a change too.
        """
        if self.active and not value.row.is_constant and value.tracked:
            value.readers = _with_reader(value.readers, self.active[-1])

    def read_edges(self, block: Block) -> None:
        """The answer depends on which edges enter or leave the block. Read the terminator for its condition."""
        self.read(block)

    def read_effects(self, block: Block) -> None:
        """The answer depends on which instructions with effects (calls, accesses) the block holds."""
        if self.active:
            block.effect_readers = _with_reader(block.effect_readers, self.active[-1])

    def read_cfg(self) -> None:
        """The answer depends on the whole CFG, as dominance and the extent of a loop do."""
        if self.active:
            self.cfg_readers = _with_reader(self.cfg_readers, self.active[-1])

    def read_entry(self, entry: Entry) -> None:
        if self.active:
            entry.readers = _with_reader(entry.readers, self.active[-1])

    def drain(self) -> None:
        """Evict every answer that read something which has changed since."""
        if self.module_epoch != self.function.module.epoch:
            self.module_epoch = self.function.module.epoch
            for home in self.homes:
                self.journal.extend(home.values())
        journal = self.journal
        while journal:
            entry = journal.pop()
            if entry.valid:
                entry.valid = False
                # Other values still list it as a reader, and must not keep its answer alive.
                entry.answer = None
                if entry.home.get(entry.key) is entry:
                    del entry.home[entry.key]
                if entry.readers is not None:
                    journal.extend(entry.readers)
                    entry.readers = None


@final
class MemoTable(Generic[Answer]):
    def __init__(self, function: Function) -> None:
        self.memo: Memo = function.memo
        self.entries: dict[object, Entry] = {}
        self.memo.homes.append(self.entries)

    def find(self, key: object) -> Entry | None:
        """The entry for a key, if it is still good. The entry being computed now depends on it."""
        memo = self.memo
        memo.drain()
        entry = self.entries.get(key)
        if entry is not None:
            memo.read_entry(entry)
        return entry

    def answer(self, entry: Entry) -> Answer:
        return cast(Answer, entry.answer)

    def begin(self, key: object) -> Entry:
        """Start to record reads. End with `finish`, innermost first."""
        entry = Entry(self.entries, key)
        self.memo.active.append(entry)
        return entry

    def finish(self, entry: Entry, answer: Answer) -> Answer:
        memo = self.memo
        memo.active.pop()
        entry.answer = answer
        if entry.valid:
            self.discard(entry.key)
            self.entries[entry.key] = entry
            memo.read_entry(entry)
        elif memo.active:
            # It read something that was discarded meanwhile, so what reads it cannot be kept either.
            memo.active[-1].valid = False
        return answer

    def discard(self, key: object) -> None:
        """Evict an answer and all that read it, such as a provisional one that broke a cycle."""
        entry = self.entries.get(key)
        if entry is not None:
            del self.entries[key]
            self.memo.journal.append(entry)
