"""Random loops and nests, with a `main` that calls each on several sizes and overlaps.

Every array is exactly as large as the trips need, so that the interpreter sees any access past either end.
"""

from __future__ import annotations

import random
from dataclasses import dataclass, field
from typing import Final

_SIZES: Final = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8}
_TYPES: Final = [*_SIZES, "i32", "float"]
_HEAD: Final = """
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
"""
_TABLE: Final = 64
# A sum of products of a factor and of some counters or parameters.
_Index = list[tuple[int, list[str]]]


@dataclass
class _Loop:
    counter: str
    low: _Index
    high: _Index
    step: int


@dataclass
class _Place:
    """An access, with the loops around it and the bounds on counters under which it is made."""

    array: int
    index: _Index
    loops: list[_Loop]
    below: list[tuple[str, int]] = field(default_factory=list)


def _evaluate(index: _Index, values: dict[str, int]) -> int:
    total = 0
    for factor, names in index:
        for name in names:
            factor *= values[name]
        total += factor
    return total


def _touched(place: _Place, values: dict[str, int], depth: int = 0) -> list[int]:
    if depth == len(place.loops):
        return (
            [_evaluate(place.index, values)] if all(values[name] < end for name, end in place.below) else []
        )
    loop = place.loops[depth]
    low, high = _evaluate(loop.low, values), _evaluate(loop.high, values)
    trips = range(low, high, loop.step) if loop.step > 0 else range(high - 1, low - 1, loop.step)
    return [each for trip in trips for each in _touched(place, {**values, loop.counter: trip}, depth + 1)]


class _Writer:
    def __init__(self, source: random.Random, depth: int) -> None:
        self.random = source
        self.depth = depth
        self.word = source.choice(["i32", "i64"])
        shared = source.choice(_TYPES)
        self.arrays = [shared if source.random() < 0.7 else source.choice(_TYPES) for _ in range(3)]
        self.is_apart = source.random() < 0.4
        self.lines: list[str] = []
        self.slots: list[str] = []
        self.places: list[_Place] = []
        self.loops: list[_Loop] = []
        self.below: list[tuple[str, int]] = []
        self.count = 0
        self.layouts: dict[int, _Index] = {}

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def name(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def emit(self, text: str) -> str:
        name = "%" + self.name()
        self.lines.append(f"  {name} = {text}")
        return name

    def jump(self, target: str, following: str) -> None:
        self.lines += [f"  br {target}", f"{following}:"]

    def slot(self, type: str, value: str) -> str:
        name = "%" + self.name()
        self.slots.append(f"  {name} = alloca {type}")
        self.store(type, value, name)
        return name

    def store(self, type: str, value: str, pointer: str) -> None:
        self.lines.append(f"  store {type} {value}, ptr {pointer}, align 1")

    def load(self, type: str, pointer: str) -> str:
        return self.emit(f"load {type}, ptr {pointer}, align 1")

    def number(self, index: _Index) -> str:
        total = "0"
        for factor, names in index:
            term = str(factor)
            for name in names:
                value = self.load(self.word, name) if name.startswith("%") else "%" + name
                term = self.emit(f"mul nsw {self.word} {value}, {term}")
            total = self.emit(f"add nsw {self.word} {total}, {term}")
        return total

    def index(self, array: int) -> _Index:
        """Accesses of one array mostly differ by a little, as in real code."""
        open = [loop.counter for loop in self.loops]
        index = [term for term in self.layouts.get(array, []) if term[1][0] in open]
        if not index or self.chance(0.2):
            counters = self.random.sample(open, min(len(open), self.random.choice([1, 2, 2, 3])))
            index = [(self.random.choice([1, 1, 1, 1, 1, -1, 2, 3, 4, -2]), [each]) for each in counters[:1]]
            for row, counter in enumerate(counters[1:]):
                index.append(
                    self.random.choice([(1, [counter, *"n" * (row + 1)]), (1, [counter]), (40, [counter])])
                )
            if len(index) > 1 and self.chance(0.2):
                index.append((self.random.choice([1, 2]), index[-1][1][:1]))
            if index and self.chance(0.08):
                index[0][1].append("s")
            self.layouts.setdefault(array, index)
        if self.chance(0.1):
            index = [*index, (self.random.choice([-1, 1]), [self.random.choice("nm")])]
        return [*index, (self.random.choice([0, 0, 0, 0, 1, -1, 2, 3, -4, 8]), [])]

    def address(self, array: int, index: _Index | None = None) -> str:
        index = index or self.index(array)
        self.places.append(_Place(array, index, self.loops.copy(), self.below.copy()))
        return self.emit(
            f"getelementptr {self.arrays[array]}, ptr %a{array}, {self.word} {self.number(index)}"
        )

    def convert(self, value: str, source: str, type: str) -> str:
        if source == type:
            return value
        if source[0] != "i" and type[0] == "i":
            return self.emit(f"zext i1 {self.emit(f'fcmp ogt {source} {value}, 1.0')} to {type}")
        if source[0] != "i":
            return self.emit(f"{'fpext' if type == 'double' else 'fptrunc'} {source} {value} to {type}")
        if type[0] != "i":
            return self.emit(f"sitofp {source} {self.emit(f'and {source} {value}, 7')} to {type}")
        verb = "trunc" if _SIZES[type] < _SIZES[source] else self.random.choice(["zext", "sext"])
        return self.emit(f"{verb} {source} {value} to {type}")

    def value(self, type: str, depth: int = 2) -> str:
        kind = self.random.random()
        if depth and kind < 0.6:
            return (self.integer if type[0] == "i" else self.real)(type, depth - 1)
        if depth and kind < 0.7:
            other = self.random.choice(_TYPES)
            return self.convert(self.value(other, depth), other, type)
        if depth and kind < 0.77:
            test = self.test()
            return self.emit(
                f"select i1 {test}, {type} {self.value(type, depth - 1)}, {type} {self.value(type, 0)}"
            )
        if self.chance(0.12) and self.loops:
            return self.convert(self.load(self.word, self.random.choice(self.loops).counter), self.word, type)
        if self.chance(0.08):
            place = self.emit(f"and i32 {self.value('i32', 0)}, {_TABLE - 1}")
            return self.convert(
                self.load("i32", self.emit(f"getelementptr i32, ptr @table, i32 {place}")), "i32", type
            )
        array = self.random.choice([0, 1, 1, 1, 2, 2, 2])
        return self.convert(self.load(self.arrays[array], self.address(array)), self.arrays[array], type)

    def integer(self, type: str, depth: int) -> str:
        left = self.value(type, depth)
        name = self.random.choice(
            "add sub mul and or xor shl lshr ashr udiv srem smin umax umin smax abs".split()
        )
        if name in ("shl", "lshr", "ashr", "udiv", "srem"):
            return self.emit(f"{name} {type} {left}, {self.random.randrange(1, min(8 * _SIZES[type], 19))}")
        if name == "abs":
            return self.emit(f"call {type} @llvm.abs.{type}({type} {left}, i1 false)")
        right = str(self.random.choice([3, 100, -7, 127])) if self.chance(0.3) else self.value(type, depth)
        return self.operation(name, type, left, right)

    def operation(self, name: str, type: str, left: str, right: str) -> str:
        if name[1:] in ("min", "max"):
            return self.emit(f"call {type} @llvm.{name}.{type}({type} {left}, {type} {right})")
        return self.emit(f"{name} {type} {left}, {right}")

    def real(self, type: str, depth: int) -> str:
        """Rounding shows the order of the operations, and little grows to infinity."""
        total = self.operation(
            self.random.choice(["fadd", "fsub"]), type, self.value(type, depth), self.value(type, depth)
        )
        return self.emit(f"fdiv {type} {total}, 3.0")

    def comparison(self, type: str, left: str, right: str) -> str:
        if type[0] == "i":
            return self.emit(
                f"icmp {self.random.choice('sgt slt uge ule sge ult ne'.split())} {type} {left}, {right}"
            )
        return self.emit(f"fcmp {self.random.choice('ogt olt oge ole ugt'.split())} {type} {left}, {right}")

    def test(self) -> str:
        type = self.random.choice(self.arrays)
        return self.comparison(type, self.value(type, 0), "2" if type[0] == "i" else "2.0")

    def begin_if(self, test: str) -> str:
        arm, join = self.name(), self.name()
        self.jump(f"i1 {test}, label %{arm}, label %{join}", arm)
        return join

    def end_if(self, join: str) -> None:
        self.jump(f"label %{join}", join)

    def assign(self, value: str | None = None, source: str = "") -> None:
        array = self.random.choice([0, 0, 0, 0, 1])
        type = self.arrays[array]
        stored = self.value(type) if value is None else self.convert(value, source, type)
        if self.loops and self.chance(0.15):
            self.fill_record(array, stored)
            return
        pointer = self.address(array)
        if self.chance(0.3):
            stored = self.operation(
                "add" if type[0] == "i" else "fadd", type, self.load(type, pointer), stored
            )
        self.store(type, stored, pointer)

    def fill_record(self, array: int, last: str) -> None:
        """Stores to all fields of a record, which the lanes write as one. Other accesses then walk the records too."""
        type, fields = self.arrays[array], self.random.choice([2, 2, 3, 4])
        records = self.layouts[array] = [(fields, [self.loops[-1].counter])]
        for number, place in enumerate(self.random.sample(range(fields), fields), 1):
            value = last if number == fields else self.value(type, 0)
            self.store(type, value, self.address(array, [*records, (place, [])]))

    def guarded(self) -> None:
        """What would trap, give poison or be out of bounds on the trips that skip it."""
        kind = self.random.randrange(4)
        if kind == 0:
            self.below.append((self.loops[-1].counter, self.random.randrange(1, 12)))
            counter = self.load(self.word, self.below[-1][0])
            join = self.begin_if(self.emit(f"icmp slt {self.word} {counter}, {self.below[-1][1]}"))
            self.assign()
            self.below.pop()
        elif kind == 1:
            join = self.begin_if(self.test())
            self.assign()
        else:
            amount = self.value("i32", 0)
            join = self.begin_if(
                self.emit(f"icmp {'ne i32' if kind == 2 else 'ult i32'} {amount}, {0 if kind == 2 else 32}")
            )
            self.assign(
                self.operation("udiv" if kind == 2 else "shl", "i32", self.value("i32", 0), amount), "i32"
            )
        self.end_if(join)

    def carry(self, slots: list[str], type: str) -> None:
        kind = self.random.choice(
            ["total", "total", "total", "count", "best", "last", "any", "previous", "serial"]
        )
        join = self.begin_if(self.test()) if kind in ("last", "any") or self.chance(0.15) else ""
        old, new = self.load(type, slots[0]), self.value(type, 1)
        names = "add add sub mul xor or and smin umax".split() if type[0] == "i" else ["fadd", "fsub"]
        if kind == "total":
            new = self.operation(self.random.choice(names), type, old, new)
        elif kind == "count":
            ones = self.convert(self.emit(f"zext i1 {self.test()} to i8"), "i8", type)
            new = self.operation("add" if type[0] == "i" else "fadd reassoc", type, old, ones)
        elif kind == "best":
            inner = self.begin_if(self.comparison(type, new, old))
            self.store(self.word, self.load(self.word, self.loops[-1].counter), slots[1])
        elif kind == "any":
            new = "5" if type[0] == "i" else "5.0"
        elif kind != "last":
            mixed = (
                self.operation("mul", type, old, "3")
                if type[0] == "i"
                else self.emit(f"fdiv {type} {old}, 3.0")
            )
            mixed = self.operation(names[0], type, mixed, new)
            new = mixed if kind == "serial" else new
            if kind == "previous" and self.chance(0.5):
                self.assign(old, type)
                new = self.convert(self.load(self.arrays[0], self.address(0)), self.arrays[0], type)
            else:
                self.assign(mixed, type)
        self.store(type, new, slots[0])
        for each in [inner if kind == "best" else "", join]:
            if each:
                self.end_if(each)

    def bounds(self) -> tuple[_Index, _Index]:
        outer = [[(1, [loop.counter])] for loop in self.loops if self.chance(0.12)]
        low: _Index = outer.pop() if outer and self.chance(0.5) else [(self.random.choice([0, 0, 0, 1]), [])]
        if self.chance(0.12):
            return low, [(self.random.choice([3, 8, 17, 35] if self.depth < 3 else [2, 5]), [])]
        return low, outer[0] if outer else [(1, [self.random.choice("nnm")])]

    def loop(self, depth: int, carried: list[tuple[list[str], str]]) -> None:
        low, high = self.bounds()
        step = self.random.choice([1, 1, 1, 1, 1, 1, -1, 2])
        carried = [each for each in carried if self.chance(0.4)]
        own = len(carried)
        for _ in range(self.random.choice([0, 0, 1, 1, 2] if depth == 1 else [0, 0, 0, 1])):
            type = self.random.choice(self.arrays + _TYPES[:4])
            carried.append(
                ([self.slot(type, "1" if type[0] == "i" else "1.0"), self.slot(self.word, "-1")], type)
            )
        counter = self.slot(self.word, self.number(low if step > 0 else [*high, (-1, [])]))
        head, body, end = self.name(), self.name(), self.name()
        self.jump(f"label %{head}", head)
        test = f"icmp {'slt' if step > 0 else 'sge'} {self.word} {self.load(self.word, counter)}"
        test = self.emit(f"{test}, {self.number(high if step > 0 else low)}")
        self.jump(f"i1 {test}, label %{body}, label %{end}", body)
        self.loops.append(_Loop(counter, low, high, step))
        self.body(depth, carried)
        self.loops.pop()
        self.store(
            self.word, self.emit(f"add nsw {self.word} {self.load(self.word, counter)}, {step}"), counter
        )
        self.jump(f"label %{head}", end)
        for slots, type in carried[own:]:
            for slot, held in zip(slots, [type, self.word]):
                if self.loops:
                    self.assign(self.load(held, slot), held)
                else:
                    self.keep(held, self.load(held, slot))

    def keep(self, type: str, value: str) -> None:
        self.store(type, value, self.emit(f"getelementptr i64, ptr %results, i64 {self.count % 8}"))

    def body(self, depth: int, carried: list[tuple[list[str], str]]) -> None:
        parts = ["loop"] * (self.random.choice([1, 1, 1, 2]) if depth > 1 else 0)
        parts += ["store"] * self.random.choice([0, 0, 0, 1] if depth > 1 or carried else [1, 1, 2, 3])
        self.random.shuffle(parts)
        for part in parts:
            if part == "loop":
                self.loop(depth - 1, carried)
            elif self.chance(0.25):
                self.guarded()
            else:
                self.assign()
        for slots, type in carried:
            if depth == 1 or self.chance(0.3):
                self.carry(slots, type)

    def search(self) -> None:
        """A loop over the table that leaves early."""
        counter = self.slot("i64", str(self.random.randrange(3)))
        head, step, end = self.name(), self.name(), self.name()
        self.jump(f"label %{head}", head)
        place = self.load("i64", counter)
        entry = self.load("i32", self.emit(f"getelementptr inbounds i32, ptr @table, i64 {place}"))
        found = self.emit(f"icmp eq i32 {entry}, {self.convert('%n', self.word, 'i32')}")
        self.jump(f"i1 {found}, label %{end}, label %{step}", step)
        following = self.emit(f"add nsw i64 {place}, 1")
        self.store("i64", following, counter)
        more = self.emit(f"icmp slt i64 {following}, {self.random.choice([_TABLE, _TABLE - 5])}")
        self.jump(f"i1 {more}, label %{head}, label %{end}", end)
        self.keep("i64", self.load("i64", counter))

    def data(self, name: str, type: str, count: int, is_constant: bool = False) -> str:
        spread = self.random.choice([4, 40, 127])
        numbers = [
            self.random.randint(-spread, spread) * (1 if self.chance(0.8) else 257) for _ in range(count)
        ]
        half = 1 << 8 * _SIZES[type] - 1
        members = [
            f"{type} {(each + half) % (2 * half) - half if type[0] == 'i' else each % 9 / 2}"
            for each in numbers
        ]
        return (
            f"@{name} = {'constant' if is_constant else 'global'} [{count} x {type}] [{', '.join(members)}]"
        )

    def call(self, number: int, variables: list[str]) -> str:
        largest = [0, 70, 20, 9, 5][self.depth]
        values = {"n": self.random.randint(0, largest), "m": self.random.randint(0, largest)}
        values["s"] = self.random.choice([1, 1, 2, 0, -1])
        groups = [[0], [1], [2]]
        for array in (1, 2):
            if not self.is_apart and self.arrays[array] == self.arrays[0] and self.chance(0.3):
                groups[0] += groups[array]
                groups[array] = []
        pointers: dict[int, str] = {}
        for group in filter(None, groups):
            shifts = {array: self.random.choice([0, 0, 1, -1, 3, -7, 16, 33]) for array in group}
            touched = [
                index + shifts[place.array]
                for place in self.places
                if place.array in group
                for index in _touched(place, values)
            ] or [0]
            name, type = f"data{number}.{group[0]}", self.arrays[group[0]]
            variables.append(self.data(name, type, max(touched) - min(touched) + 1))
            for array in group:
                pointers[array] = (
                    f"ptr getelementptr ({type}, ptr @{name}, i64 {shifts[array] - min(touched)})"
                )
        variables.append(f"@results{number} = global [8 x i64] zeroinitializer")
        arguments = [pointers[array] for array in range(3)] + [
            f"{self.word} {values[name]}" for name in "nms"
        ]
        return f"  call void @nest({', '.join(arguments)}, ptr @results{number})"


def random_nest(source: random.Random, depth: int, calls: int = 4) -> str:
    """The module has not been optimized: its scalars are in slots of the stack."""
    writer = _Writer(source, depth)
    if depth == 1 and writer.chance(0.04):
        writer.search()
    for _ in range(0 if writer.lines else 2 if depth < 3 and writer.chance(0.15) else 1):
        writer.loop(depth, [])
    variables = [writer.data("table", "i32", _TABLE, True)]
    main = [writer.call(number, variables) for number in range(calls)]
    apart = "noalias " if writer.is_apart else ""
    parameters = [f"ptr {apart}%a{array}" for array in range(3)] + [
        f"{writer.word} %{name}" for name in "nms"
    ]
    nest = [
        f"define void @nest({', '.join(parameters)}, ptr noalias %results) {{",
        *writer.slots,
        *writer.lines,
    ]
    return "\n".join(
        [_HEAD, *variables, *nest, "  ret void\n}", "define void @main() {", *main, "  ret void\n}\n"]
    )
