"""All the ways out of a loop, and whether it must take one: guarantee 5.

Besides its exit edges, a loop is left by an instruction that unwinds or does not return. It also fails to reach
its next test if an inner loop or an irreducible cycle runs for ever. These are its abnormal exits. An argument of
the form "otherwise the loop goes on until something undefined happens" needs a `SoleExit`, and only
`Termination.sole_exit` hands one out.
"""

from __future__ import annotations

from typing import Final, final

from midend.cfg.dominators import dominators
from midend.cfg.loop_metadata import has_option
from midend.cfg.loops import Loop
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.effects import MAY_NOT_RETURN, MAY_UNWIND, OBSERVABLE, effects, exception_may_escape
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.value import Value

_KEY: Final = object()


@final
class Obstacle:
    """Something in a loop that stands in the way of an argument. `{}` in the template stands for `subject`."""

    def __init__(self, template: str, subject: Value, at: Instruction) -> None:
        self.template = template
        self.subject = subject
        self.at = at


@final
class SoleExit:
    """The witness that every trip of a loop reaches one test, and that only this test can end the loop.

    So a counter that would break a no-wrap promise if the test never fired shows that it does fire. If there is
    no `obstacle_to_ending`, a test that could never fire is undefined behaviour too.
    """

    def __init__(self, key: object, obstacle_to_ending: Obstacle | None) -> None:
        assert key is _KEY, "only `Termination.sole_exit` makes witnesses"
        self.obstacle_to_ending = obstacle_to_ending

    @property
    def must_fire(self) -> bool:
        return self.obstacle_to_ending is None


class TripBounds:
    """Whoever can tell that a loop's trips are bounded. This one knows of none."""

    def is_bounded(self, loop: Loop) -> bool:
        return False


@final
class _Body:
    """What the blocks of a loop hold, those of inner loops aside."""

    def __init__(self) -> None:
        self.leaving: list[Instruction] = []
        self.observable: Instruction | None = None


def promises_progress(loop: Loop) -> bool:
    """Whether `mustprogress` covers the loop."""
    if loop.function.stated.mustprogress:
        return True
    for latch in loop.latches():
        loop.function.memo.read(latch.terminator)
    return has_option(loop, "mustprogress")


def _blame(instruction: Instruction, deed: str) -> Obstacle:
    if isinstance(instruction, Call):
        way = "to" if isinstance(instruction.callee, Function) else "through"
        return Obstacle(f"the call {way} {{}} {deed}", instruction.callee, instruction)
    return Obstacle(f"the {instruction.opname} in {{}} {deed}", instruction.block, instruction)


@final
class Termination:
    """Answers for one state of a function; scalar evolution keeps one up to date."""

    def __init__(self, function: Function, bounds: TripBounds) -> None:
        self.function = function
        self._bounds = bounds
        self._bodies: dict[Loop, _Body] = {}

    def _body(self, loop: Loop) -> _Body:
        body = self._bodies.get(loop)
        if body is None:
            body = self._bodies[loop] = _Body()
            for block in loop.own_blocks():
                self.function.memo.read_effects(block)
                instruction = block.first
                while instruction is not None:
                    found = effects(instruction)
                    if found & MAY_NOT_RETURN or (found & MAY_UNWIND and exception_may_escape(instruction)):
                        body.leaving.append(instruction)
                    if found & OBSERVABLE and body.observable is None:
                        body.observable = instruction
                    instruction = instruction.next
        return body

    def obstacle_to_ending(self, loop: Loop) -> Obstacle | None:
        """Why the loop would be allowed to run for ever; None if that is undefined behaviour."""
        if self.function.stated.willreturn:
            return None
        if not promises_progress(loop):
            return Obstacle("nothing obliges the loop at {} to end", loop.header, loop.header.terminator)
        for inner in loop.nest():
            observable = self._body(inner).observable
            if observable is not None:
                return _blame(observable, "may be observed")
        return None

    def must_end(self, loop: Loop) -> bool:
        return self.obstacle_to_ending(loop) is None

    def is_known_to_end(self, loop: Loop) -> bool:
        """Whether its own back edges are taken only so often. What lies inside it is another matter."""
        return self.must_end(loop) or self._bounds.is_bounded(loop)

    def abnormal_exits(self, loop: Loop, first_only: bool = False) -> list[Obstacle]:
        found: list[Obstacle] = []
        nest = loop.nest()
        for inner in nest:
            for instruction in self._body(inner).leaving:
                unwinds = effects(instruction) & MAY_UNWIND != 0 and exception_may_escape(instruction)
                found.append(_blame(instruction, "may unwind" if unwinds else "may not return"))
                if first_only:
                    return found
        if (len(nest) > 1 or loop.has_irreducible_cycle) and not self.must_end(loop):
            if loop.has_irreducible_cycle:
                template = "an irreducible cycle in the loop at {} may not end"
                found.append(Obstacle(template, loop.header, loop.header.terminator))
            for inner in nest[1:]:
                if not (first_only and found) and not self.is_known_to_end(inner):
                    header = inner.header
                    found.append(Obstacle("the inner loop at {} may not end", header, header.terminator))
        return found

    def sole_exit(self, loop: Loop, exiting: Block) -> SoleExit | Obstacle:
        for source, _ in loop.exit_edges():
            if source is not exiting:
                return Obstacle("the loop may also leave from {}", source, source.terminator)
        if not runs_on_every_trip(loop, exiting):
            return Obstacle("the test in {} is not made on every trip", exiting, exiting.terminator)
        abnormal = self.abnormal_exits(loop, True)
        return abnormal[0] if abnormal else SoleExit(_KEY, self.obstacle_to_ending(loop))


def runs_on_every_trip(loop: Loop, block: Block) -> bool:
    """Whether no back edge is taken without passing the block."""
    tree = dominators(loop.function)
    for latch in loop.latches():
        if not tree.dominates(block, latch):
            return False
    return True
