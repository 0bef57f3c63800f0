"""Random arguments for a function: mostly small or extreme, close to its own constants, and now and then
poison."""

from __future__ import annotations

import random
from typing import Final, final

from midend.interpret.shapes import count_members, is_compound
from midend.interpret.values import NULL, Poison, any_bits
from midend.ir.attributes import AttributeSet
from midend.ir.constants import as_int
from midend.ir.function import Function
from midend.ir.types import Type, element_type
from midend.semantics.arithmetic import format_of
from midend.support.integers import mask, sign_bit

BUFFER_SIZE: Final = 160
# Pointers may alias within the first two buffers. Each `noalias` parameter gets another.
SHARED_BUFFERS: Final = 2
_FLOATS: Final = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    2.0,
    3.25,
    100.0,
    1e10,
    1e-40,
    float("inf"),
    -float("inf"),
    float("nan"),
]


@final
class BufferOffset:
    """A pointer argument, before the run has made its buffers."""

    def __init__(self, buffer: int, offset: int) -> None:
        self.buffer = buffer
        self.offset = offset

    def __repr__(self) -> str:
        return f"buffer{self.buffer + 1}+{self.offset}"


@final
class Scenario:
    """Calls to make one after another, in a world that `seed` decides."""

    def __init__(self, seed: int, functions: list[Function]) -> None:
        self.seed = seed
        self._random = random.Random(seed)
        self.buffer_count = SHARED_BUFFERS
        # Small numbers keep loops short and indices in range; the other scenarios look for overflow.
        self._wildness = self._random.choice([0.0, 0.2, 0.5, 0.9])
        self._constants: list[int] = []
        self.calls: list[tuple[str, list[object]]] = []
        for function in functions:
            self._constants = _constants_of(function)
            arguments = [self._value(each.type, each.attributes) for each in function.arguments]
            self._spoil(function, arguments)
            self.calls.append((function.name, arguments))
        self.contents = [self._bytes() for _ in range(self.buffer_count)]

    def _spoil(self, function: Function, arguments: list[object]) -> None:
        """In some scenarios, make one number poison or undef. More would mostly give undefined behaviour."""
        numbers = [each for each in function.arguments if each.type.width and not each.attributes.noundef]
        if numbers and self.seed % 5 < 2:
            argument = self._random.choice(numbers)
            spoiled = (
                Poison(None, "an argument") if self._random.random() < 0.85 else any_bits(argument.type.width)
            )
            old = arguments[argument.index]
            arguments[argument.index] = [spoiled, *old[1:]] if isinstance(old, list) else spoiled

    def _bytes(self) -> bytes:
        alphabet = self._random.choice([b"\0\0\0\1\2\3", b"\0\1\2\x7f\x80\xfe\xff", bytes(range(256))])
        return bytes(self._random.choices(alphabet, k=BUFFER_SIZE))

    def _value(self, type: Type, attributes: AttributeSet) -> object:
        source = self._random
        if is_compound(type):
            return [
                self._value(element_type(type, index), attributes) for index in range(count_members(type))
            ]
        if type.is_pointer:
            if attributes.noalias:
                self.buffer_count += 1
                return BufferOffset(self.buffer_count - 1, 16)
            if source.random() < 0.04 and not attributes.nonnull and not attributes.has("dereferenceable"):
                return NULL
            return BufferOffset(source.choice([0, 0, 0, 1]), source.choice([0, 0, 0, 8, 16]))
        form = format_of(type)
        if form is not None:
            return form.from_float(source.choice(_FLOATS))
        width = max(type.width, 1)
        if source.random() >= self._wildness:
            number = source.choice([0, 0, 1, 1, 2, 3, 4, 5, 7, 8, -1, -2])
        else:
            centre = source.choice(
                [sign_bit(width), source.getrandbits(width), source.choice(self._constants)]
            )
            number = centre + source.choice([-2, -1, -1, 0, 0, 0, 1])
        return number & mask(width)

    def describe(self) -> str:
        return "; ".join(
            [f"@{name}({', '.join([str(each) for each in arguments])})" for name, arguments in self.calls]
        )


def _constants_of(function: Function) -> list[int]:
    numbers = [0]
    for instruction in function.instructions:
        for operand in instruction.operands:
            constant = as_int(operand)
            if constant is not None:
                numbers.append(constant.signed)
    return numbers
