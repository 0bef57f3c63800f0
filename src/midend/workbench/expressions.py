"""The expressions of scalar evolution, and the answer that stands in for one when there is none."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import midend
from midend.analysis.evolution import expression as nodes
from midend.analysis.evolution.algebra import Algebra
from midend.analysis.evolution.evolution import scalar_evolution
from midend.support.errors import IRError, StaleAnalysisError
from midend.workbench import core
from midend.workbench.loops import unwrap_loop, view_loop
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import alive, expect, names_in, view, view_as

# The algebra recurses, and a compiled recursion cannot stop itself.
_LARGEST_SIZE = 4 * nodes.LARGEST_SIZE
_WIDEST = 1 << 10
_KINDS = {"unknown": "value", "+": "add", "*": "mul", "/u": "udiv"}


@dataclass(frozen=True)
class Unknown:
    """Stands where an expression or a count is not known, and has the `reason`. It is false in a test."""

    reason: str

    def __bool__(self) -> Literal[False]:
        return False

    def __str__(self) -> str:
        return f"unknown: {self.reason}"


def view_expression(node: nodes.Expression, algebra: Algebra) -> Expression:
    if node.size > _LARGEST_SIZE:
        raise IRError(f"an expression has at most {_LARGEST_SIZE} nodes; expand a part of it first")
    made = view_as(Expression, node)
    made._algebra = algebra
    return made


def view_answer(answer: nodes.Expression | nodes.NoAnswer, algebra: Algebra) -> Expression | Unknown:
    return Unknown(answer.reason) if isinstance(answer, nodes.NoAnswer) else view_expression(answer, algebra)


def unwrap_expression(expression: object, function: core.Function) -> nodes.Expression:
    """Its node, if all that it mentions is still in this function."""
    if isinstance(expression, Unknown):
        raise IRError(f"the expression is {expression}; test it with `if` first")
    checked = expect(expression, Expression, "the expression")
    node = checked._core
    if node.function is not function:
        raise IRError(f"{checked} is an expression of {node.function.label()}, not of {function.label()}")
    if checked._algebra is not scalar_evolution(alive(function)).algebra:
        raise StaleAnalysisError(f"passes have run on {function.label()} since {checked} was made; ask again")
    for part in node.parts():
        if part.value is not None:
            part.value.check_alive()
        if part.loop is not None and not part.loop.exists:
            raise StaleAnalysisError(f"{checked} mentions a loop that is gone; ask again")
    return node


class Expression(ReadOnly):
    """An integer or a pointer as a function of loop trips, from `ScalarEvolution`. `str` gives LLVM's notation.

    `{a,+,b}<%loop>` is `a + b*k` after k back edges. `+`, `-`, `*` and the unsigned `//` and `%` take expressions
    of one width, or Python integers, and wrap. Equal expressions are the same object.
    """

    __slots__ = ("_algebra",)
    _core: nodes.Expression
    _algebra: Algebra

    def _now(self) -> nodes.Expression:
        return unwrap_expression(self, self._core.function)

    def _view(self, node: nodes.Expression) -> Expression:
        return view_expression(node, self._algebra)

    def _recurrence(self) -> nodes.Expression:
        if self._now().loop is None:
            raise AttributeError(f"{self} is no recurrence; test `is_affine` or `loop` first")
        return self._core

    @property
    def kind(self) -> str:
        """`constant`, `value`, `recurrence`, `add`, `mul`, `udiv`, `umin`, `umax`, `smin`, `smax`, `umin_seq`,
        `trunc`, `zext`, `sext`, `ptrtoint` or `vscale`."""
        word = nodes.KIND_NAMES[self._core.kind]
        return _KINDS.get(word, word)

    @property
    def type(self) -> midend.Type:
        """An integer type or a pointer type."""
        return view(self._core.type)

    @property
    def operands(self) -> tuple[Expression, ...]:
        """What it is made of."""
        return tuple(map(self._view, self._core.operands))

    @property
    def constant(self) -> int | None:
        """The number, read as unsigned, if it is a constant."""
        return self._core.constant if self._core.is_constant else None

    @property
    def signed(self) -> int | None:
        """The number, read as signed, if it is a constant."""
        return self._core.signed if self._core.is_constant else None

    @property
    def value(self) -> midend.Value | None:
        """The value, if it is one that is taken as it is."""
        return None if self._core.value is None else view(self._core.value)

    @property
    def loop(self) -> midend.Loop | None:
        """The loop, if it is a recurrence."""
        return None if self._core.loop is None else view_loop(self._core.loop)

    @property
    def is_affine(self) -> bool:
        """Whether it is a recurrence whose step is invariant."""
        return self._core.is_affine

    @property
    def start(self) -> Expression:
        """Of a recurrence: its value on the first trip."""
        return self._view(self._recurrence().operands[0])

    @property
    def step(self) -> Expression:
        """Of a recurrence: what it gains from one trip to the next; in bytes for a pointer."""
        return self._view(self._algebra.step(self._recurrence()))

    def is_invariant(self, loop: midend.Loop) -> bool:
        """Whether it has one value throughout a run of the loop."""
        return self._now().is_invariant(unwrap_loop(loop, self._core.function))

    def resize(self, width: int, *, signed: bool = False) -> Expression:
        """Truncated or extended to so many bits. A pointer gives its address."""
        if not 0 < expect(width, int, "the width") <= _WIDEST:
            raise IRError(f"an expression has from 1 to {_WIDEST} bits, not {width}")
        return self._view(self._algebra.resize(self._algebra.to_integer(self._now()), width, bool(signed)))

    def _combine(
        self, operation: Callable[..., nodes.Expression], left: object, right: object, pointers: int = 0
    ) -> Expression:
        first, second = (
            self._algebra.constant(self._core.width, int(each))
            if isinstance(each, int)
            else unwrap_expression(each, self._core.function)
            for each in (left, right)
        )
        if first.width != second.width:
            raise IRError(f"{left} has {first.width} bits and {right} has {second.width}; use `resize`")
        if first.type.is_pointer + second.type.is_pointer > pointers:
            raise IRError(f"a pointer cannot stand here; take its address with `resize({first.width})`")
        return self._view(operation(first, second))

    def __add__(self, other: Expression | int) -> Expression:
        return self._combine(self._algebra.add, self, other, 1)

    def __sub__(self, other: Expression | int) -> Expression:
        return self._combine(self._algebra.subtract, self, other, 2)

    def __rsub__(self, other: int) -> Expression:
        return self._combine(self._algebra.subtract, other, self)

    def __mul__(self, other: Expression | int) -> Expression:
        return self._combine(self._algebra.multiply, self, other)

    def __floordiv__(self, other: Expression | int) -> Expression:
        return self._combine(self._algebra.divide, self, other)

    def __mod__(self, other: Expression | int) -> Expression:
        return self._combine(self._algebra.remainder, self, other)

    def __neg__(self) -> Expression:
        return 0 - self

    def __radd__(self, other: int) -> Expression:
        return self + other

    def __rmul__(self, other: int) -> Expression:
        return self * other

    def __str__(self) -> str:
        return self._core.text(names_in(self._core.function))

    def __repr__(self) -> str:
        return f"<Expression {self}>"
