"""The function that is being written: its lines, the values in scope, and the choice of operands.

Each module gets its own `Style`, which turns most features off and a few up. That finds more than one even
mix does, since features get in each other's way: a call in a loop stops most loop passes.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")

_FLOAT_CONSTANTS = [
    "0.0",
    "-0.0",
    "1.0",
    "-1.0",
    "2.0",
    "0.5",
    "3.0",
    "255.0",
    "0x7FF0000000000000",
    "0x7FF8000000000000",
]


@dataclass(eq=False)
class Operand:
    text: str
    type: str
    # Whether it comes from undef or poison, so that a branch on it would waste the test.
    is_shaky: bool = False
    # For a pointer: the bytes that may be accessed behind it, and its alignment.
    room: int = 0
    alignment: int = 1
    # The instruction, in parts: opcode, flags, and the rest. It lets an equal one be written later.
    recipe: tuple[str, str, str] | None = None
    is_used: bool = False

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


@dataclass(eq=False)
class Label:
    """A block that is not written yet, and the edges to it: the source, and its scope, or None if it is
    dead."""

    name: str
    edges: list[tuple[str, list[Operand] | None]] = field(default_factory=list)


@dataclass
class Callee:
    name: str
    result: str
    parameters: list[str]
    convention: str = ""
    # For each parameter, the attributes that a call must repeat.
    marks: dict[int, str] = field(default_factory=dict)


class Style:
    def __init__(self, source: random.Random) -> None:
        def some(odds: float, *weights: float) -> float:
            return source.choice(weights) if source.random() < odds else 0

        widths = source.choice(
            [[8], [32], [8, 32], [4, 8], [32, 64], [64], [8, 16, 64], [2, 3, 8], [8, 33, 128]]
        )
        self.integers = [f"i{width}" for width in widths]
        self.flag_rate = source.choice([0, 0.1, 0.3, 0.6])
        self.undef_rate = some(0.4, 0.02, 0.08)
        self.statements = {
            "arithmetic": 6.0,
            "comparison": 1.5,
            "choice": some(0.8, 1, 3),
            "conversion": some(0.7, 1, 3),
            "division": some(0.5, 0.5, 2),
            "intrinsic": some(0.4, 1, 3),
            "idiom": some(0.5, 1, 3),
            "repetition": some(0.7, 1, 4),
            "freeze": some(0.4, 0.5, 1),
            "floating": some(0.12, 3, 8),
            "vector": some(0.12, 3, 8),
            "aggregate": some(0.12, 2),
            "access": some(0.55, 3, 8, 16),
            "interference": some(0.4, 1, 3),
            "pointer": some(0.35, 1, 3),
            "transfer": some(0.2, 1, 4),
            "call": some(0.45, 0.5, 2),
            "assumption": some(0.15, 0.5),
        }
        self.regions = {
            "straight": 2.0,
            "conditional": some(0.85, 2, 4),
            "switch": some(0.3, 1, 2),
            "loop": some(0.7, 2, 4),
            "array_loop": some(0.2, 2),
            "jump": some(0.6, 1, 2),
            "tangle": some(0.15, 1),
            "dead": some(0.15, 1),
            "invoke": some(0.15, 1),
            "hazard": some(0.3, 2, 4),
        }
        self.row_rate = some(0.3, 0.2, 0.6)
        self.has_type_tags = source.random() < 0.3
        self.has_scopes = source.random() < 0.2
        self.has_quiet_loops = source.random() < 0.5
        self.has_locals = source.random() < 0.5
        self.regions_per_function = source.choice([1, 2, 3, 5, 8])


class Writer:
    def __init__(self, source: random.Random, style: Style, declarations: dict[str, str]) -> None:
        self.random = source
        self.style = style
        # The module's lines for external functions and metadata, by name.
        self.declarations = declarations
        self.callees: list[Callee] = []
        self.lines: list[str] = []
        self.scope: list[Operand] = []
        self.block = "entry"
        self.counters: list[Operand] = []
        # The pointers that were loaded from or stored to, each with the type.
        self.accessed: list[tuple[Operand, str]] = []
        self.claims: dict[str, str] = {}
        self.has_declared_scopes = False
        self.loop_depth = 0
        self.throws = False
        self._names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def one_of(self, items: Sequence[Item]) -> Item:
        return self.random.choice(items)

    def weighted(self, weights: dict[str, float]) -> str:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def recent(self, items: Sequence[Item]) -> Item:
        """One of the items, most likely among the last."""
        if self.chance(0.3):
            return self.one_of(items)
        return items[-1 - min(int(self.random.expovariate(0.6)), len(items) - 1)]

    def fresh(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"

    def flags(self, *names: str) -> str:
        return "".join(f" {name}" for name in names if self.chance(self.style.flag_rate))

    def integer_type(self) -> str:
        return self.one_of(self.style.integers)

    def write(self, line: str) -> None:
        self.lines.append(f"  {line}")

    def define(self, type: str, opcode: str, flags: str, rest: str, *inputs: Operand) -> Operand:
        """Write an instruction, and put its value in scope."""
        value = Operand("%" + self.fresh("v"), type, any(each.is_shaky for each in inputs))
        value.recipe = (opcode, flags, rest)
        self.write(f"{value.text} = {opcode}{flags} {rest}")
        self.scope.append(value)
        return value

    def binary(self, opcode: str, left: Operand, right: Operand | int, flags: str = "") -> Operand:
        other = self.number(left.type, right) if isinstance(right, int) else right
        left.is_used = other.is_used = True
        return self.define(left.type, opcode, flags, f"{left}, {other.text}", left, other)

    def compare(self, predicate: str, left: Operand, right: Operand, flags: str = "") -> Operand:
        opcode = "fcmp" if lane_type(left.type) in ("float", "double") else "icmp"
        return self.define(
            with_lane(left.type, "i1"), opcode, flags, f"{predicate} {left}, {right.text}", left, right
        )

    def select(self, condition: Operand, first: Operand, second: Operand) -> Operand:
        value = self.define(
            first.type, "select", "", f"{condition}, {first}, {second}", condition, first, second
        )
        value.room = min(first.room, second.room)
        value.alignment = min(first.alignment, second.alignment)
        return value

    def resize(self, value: Operand, type: str, extension: str = "") -> Operand:
        if value.type == type:
            return value
        if width_of(type) < width_of(value.type):
            opcode, flags = "trunc", self.flags("nuw", "nsw")
        else:
            opcode = extension or self.one_of(["zext", "sext"])
            flags = self.flags("nneg") if opcode == "zext" else ""
        value.is_used = True
        return self.define(type, opcode, flags, f"{value} to {type}", value)

    def call(self, result: str, name: str, arguments: list[Operand], attributes: str = "") -> Operand:
        """Call an external function, whose parameters may have attributes after a `|` in `attributes`."""
        function, _, parameter = attributes.partition("|")
        types = ", ".join(each.type + (parameter if each.type == "ptr" else "") for each in arguments)
        self.declarations.setdefault(name, f"declare {result} @{name}({types}) {function}")
        text = f"{result} @{name}({', '.join(map(str, arguments))})"
        if result != "void":
            return self.define(result, "call", "", text, *arguments)
        self.write(f"call {text}")
        return Operand("", result)

    def number(self, type: str, number: int) -> Operand:
        width = width_of(type)
        number = (number + (1 << width - 1)) % (1 << width) - (1 << width - 1)
        text = str(number) if width > 1 else "true" if number else "false"
        return Operand(f"splat ({lane_type(type)} {text})" if type.startswith("<") else text, type)

    def constant(self, type: str) -> Operand:
        if self.chance(self.style.undef_rate * 2):
            return Operand(self.one_of(["undef", "undef", "poison"]), type, True)
        lane = lane_type(type)
        if type.startswith("<"):
            first = self.constant(lane)
            lanes = [first if self.chance(0.7) else self.constant(lane) for _ in range(lane_count(type))]
            return Operand(f"<{', '.join(map(str, lanes))}>", type, any(each.is_shaky for each in lanes))
        if type in ("float", "double"):
            return Operand(self.one_of(_FLOAT_CONSTANTS), type)
        if not type.startswith("i"):
            return Operand("zeroinitializer", type)
        width = width_of(type)
        if self.chance(0.65):
            return self.number(type, self.one_of([0, 0, 1, 1, 2, 3, 4, 5, 7, 8, -1, -1, -2]))
        power = 1 << self.one_of([width - 1, self.random.randrange(width)])
        return self.number(
            type, self.one_of([power, power - 1, -power, power + 1, self.random.getrandbits(width)])
        )

    def in_scope(self, type: str) -> list[Operand]:
        return [value for value in self.scope if value.type == type]

    def variable(self, type: str) -> Operand:
        """A value in scope, or failing that one converted from another, or a constant."""
        candidates = self.in_scope(type)
        if not candidates and type.startswith("i"):
            others = [value for value in self.scope if value.type.startswith("i")]
            candidates = [self.resize(self.recent(others), type)] if others else []
        if not candidates:
            return self.constant(type)
        value = self.recent(candidates)
        value.is_used = True
        return value

    def operand(self, type: str, constant_rate: float = 0.4) -> Operand:
        return self.constant(type) if type != "ptr" and self.chance(constant_rate) else self.variable(type)

    def steady(self, type: str) -> Operand:
        """A variable that is unlikely to be undef or poison."""
        for _ in range(4):
            value = self.variable(type)
            if not value.is_shaky:
                return value
        return value if self.chance(0.2) else self.define(type, "freeze", "", str(value))

    def show(self, value: Operand) -> None:
        """Let the outside see a value, with as little effect on passes as can be."""
        if value.type != "ptr":
            value.is_used = True
            name = "show." + "".join(character for character in value.type if character.isalnum())
            self.call("void", name, [value], "nounwind willreturn memory(inaccessiblemem: readwrite)")

    def show_unused(self, start: int) -> None:
        """Show most of the values from this position in the scope on that nothing uses."""
        if not (self.loop_depth and self.style.has_quiet_loops):
            for value in self.scope[start:]:
                if not value.is_used and self.chance(0.8):
                    self.show(value)


def lane_type(type: str) -> str:
    return type[:-1].split()[-1] if type.startswith("<") else type


def lane_count(type: str) -> int:
    return int(type[1:].split()[0]) if type.startswith("<") else 1


def with_lane(shape: str, lane: str) -> str:
    return f"<{lane_count(shape)} x {lane}>" if shape.startswith("<") else lane


def width_of(type: str) -> int:
    lane = lane_type(type)
    return {"float": 32, "double": 64, "ptr": 64}.get(lane) or int(lane[1:])


def size_of(type: str) -> int:
    """The size in an array, or more."""
    return 1 << ((width_of(type) * lane_count(type) + 7) // 8 - 1).bit_length()
