"""What a call does in the symbolic machine: an intrinsic, a known library function, a pure function, or an event."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Final

from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.flags import POISON_FLAGS
from midend.ir.function import Function
from midend.ir.instructions import Alloca
from midend.ir.metadata import ValueMetadata
from midend.ir.schema import metadata as md
from midend.ir.types import I8, array_type
from midend.ir.value import InlineAsm
from midend.validate import events, integers, library, memory
from midend.validate import terms as t
from midend.validate.contracts import (
    Constraints,
    attribute_constraints,
    attribute_lists,
    metadata_constraints,
    promises_of_site,
)
from midend.validate.knowledge import Path
from midend.validate.lanes import (
    Lane,
    Lanes,
    NotModelled,
    scalars,
)
from midend.validate.objects import is_volatile, unknown_owner
from midend.validate.run import SHARED, Run, Stop
from midend.validate.terms import BOOLEAN, FALSE, Term
from midend.validate.undef import derive, may_trap

if TYPE_CHECKING:
    from midend.validate.machine import Machine

_IGNORED: Final = (
    "dbg.",
    "experimental.noalias.scope.decl",
    "donothing",
    "pseudoprobe",
    "var.annotation",
    "prefetch",
)
_REFUSED: Final = (
    "stackrestore",
    "coro.",
    "experimental.gc.",
    "gcroot",
    "localescape",
    "eh.sjlj.",
    "call.preallocated",
)


def is_ignored(intrinsic: str) -> bool:
    return intrinsic.startswith(_IGNORED)


class Calls:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def execute(self, run: Run, path: Path, call: Call) -> None:
        name = call.intrinsic
        if name.startswith(_REFUSED) or call.returns_twice:
            raise NotModelled(f"a call of {call.callee.label()}")
        if name.startswith("dbg."):
            return
        passed = [index for index, each in enumerate(call.arguments) if each.opcode != op.METADATA]
        arguments = [self._passed(run, path, call, index) for index in passed]
        if library.heap_function(call):
            arguments = [(self.machine.settled(path, each[0]),) for each in arguments]
        is_miscalled = isinstance(call.callee, Function) and call.callee.convention != call.convention
        if name or is_miscalled or library.known_function(call) or call.stated.speculatable:
            self._check_site(run, path, call, tuple([lane for each in arguments for lane in each]))
        if is_ignored(name):
            run.declarations += call in self.machine.setting.claims.renewals
            return
        if name == "assume":
            self._assume(run, path, call, arguments[0][0])
        elif name.startswith("lifetime."):
            local = self.machine.locals.get(call.arguments[-1])
            if local is not None and isinstance(local.value, Alloca):
                if call.parameter_alignment(call.argument_count - 1) > local.value.alignment:
                    raise NotModelled("a lifetime marker whose pointer may be poison")
                self.machine.memory.set_alive(run, local.owner, name == "lifetime.start")
            elif call.arguments[-1].opcode != op.POISON:
                raise NotModelled("a lifetime marker on what is no alloca")
        elif call.intrinsic_row.is_plain_block_operation and not is_volatile(call):
            self.machine.memory.transfer(run, path, call, arguments)
        elif call.intrinsic_row.is_masked:
            self.finish(run, path, call, self.machine.memory.masked(run, path, call, arguments))
        elif library.known_function(call):
            self.finish(run, path, call, (self._library_call(run, path, call, arguments),))
        else:
            value = self.machine.operations.intrinsic(call, name, arguments) if name and arguments else None
            if value is None:
                lanes = self._callee_and_bundles(run, path, call) + tuple(
                    [lane for each in arguments for lane in each]
                )
                if not events.is_pure(call) and self.has_returned(run, path, call, lanes) not in path.facts:
                    if name.startswith("masked."):
                        self.machine.setting.approximate(f"what {call.callee.label()} does")
                    run.stop, run.operands = Stop.EVENT, lanes
                    return
                value = self.pure_result(run, path, call, lanes)
            self.finish(run, path, call, value)

    def _passed(self, run: Run, path: Path, call: Call, index: int) -> Lanes:
        argument = call.arguments[index]
        constraints = attribute_constraints(*[each.parameter(index) for each in attribute_lists(call)])
        return self.machine.constrain(path, self.machine.value(run, argument), argument.type, constraints)

    def _check_site(self, run: Run, path: Path, call: Call, lanes: Lanes) -> None:
        """A call that may be no event is not matched with another, so its promises are checked here."""
        if call.attributes.function.noreturn and call.stated.willreturn:
            self.machine.require(path, FALSE)
        for promise in promises_of_site(call):
            self.machine.require(
                path,
                self._vouched(
                    call, promise, lanes if call.intrinsic else self.inputs_of(run, path, call, lanes)
                ),
            )

    def _vouched(self, call: Call, promise: Hashable, lanes: Lanes) -> Term:
        """A fact that is known only where the source makes the same promise about the same operands."""
        self.machine.setting.approximate(f"what a call of {call.callee.label()} promises")
        inputs = [term for lane in lanes for term in lane[:5] if term]
        callee = call.callee.name if call.called_function else None
        return t.apply(("vouched", callee, promise), BOOLEAN, *inputs)

    def _callee_and_bundles(self, run: Run, path: Path, call: Call) -> Lanes:
        named = call.intrinsic or isinstance(call.callee, InlineAsm)
        callee = () if named else (Lane(self.machine.operand(run, path, call.callee).bits),)
        if callee and not isinstance(call.callee, Function) and not self.machine.objects.null_is_valid:
            self.machine.require(path, t.negate(t.is_zero(callee[0].bits)))
        listed = call.get_metadata(md.CALLEES)
        if callee and listed is not None:
            functions = [each.value for each in listed.operands if isinstance(each, ValueMetadata)]
            if len(functions) < len(listed.operands):
                raise NotModelled("!callees that names what is gone")
            is_listed = [
                t.equal(callee[0].bits, self.machine.storage.constant(each)[0].bits) for each in functions
            ]
            self.machine.require(path, t.any_of(*is_listed))
        return callee + tuple(
            [
                lane
                for each in call.operands[call.argument_count : -1]
                for lane in self.machine.value(run, each)
            ]
        )

    def _library_call(self, run: Run, path: Path, call: Call, arguments: list[Lanes]) -> Lane:
        name, inputs = library.known_function(call), [each[0] for each in arguments]
        if name not in ("ffs", "abs", "fabs"):
            self.machine.settled(path, inputs[-1])
        if name == "strlen":
            return Lane(t.constant(library.string_length(call), call.type.width))
        if name == "ffs":
            result = library.first_set(inputs[0])
        elif name == "abs":
            result = integers.intrinsic(name, call.type.width, [inputs[0], Lane(t.constant(1, 1))])
        elif name == "fabs":
            result = self.machine.floats.operation(name, call.flags, call.type, call.type, inputs)
        else:
            length = t.extend(inputs[2].bits, self.machine.objects.width)
            sides = []
            for pointer in [self.machine.settled(path, each) for each in inputs[:2]] if length.data else ():
                self.machine.require(path, self.machine.memory.accessible(run, path, pointer, length, False))
                self.machine.require(path, self.machine.memory.is_in_reach(call, pointer))
                sides.append(
                    self.machine.choices.use(
                        self.machine.storage.load(run, pointer, array_type(I8, length.data))
                    )
                )
            inputs = [lane for side in sides for lane in side]
            result = library.compare_bytes(
                self.machine.choices, inputs[: length.data], inputs[length.data :], name == "memcmp"
            )
        return derive(result, (name, call.flags), inputs)

    def inputs_of(self, run: Run, path: Path, call: Call, lanes: Lanes) -> Lanes:
        """All that a call which writes nothing can depend on."""
        if not events.describe(call).contract.access:
            return lanes
        leaked = [
            local.owner for local in self.machine.locals.values() if local.is_private and local.uses.escapes
        ]
        memories = [memory.name_of(run.memories[region]) for region in (SHARED, *leaked)]
        return (*lanes, *map(Lane, (path.era, *memories)))

    def has_returned(self, run: Run, path: Path, call: Call, lanes: Lanes) -> Term | None:
        """A call that writes nothing is an event only the first time. This is the fact that it has been made."""
        if not events.only_reads(call):
            return None
        event = events.describe(call)
        inputs = [term for lane in self.inputs_of(run, path, call, lanes) for term in lane[:5] if term]
        return t.apply(("returned", event.signature, event.contract), BOOLEAN, *inputs)

    def pure_result(self, run: Run, path: Path, call: Call, lanes: Lanes) -> Lanes:
        """A call that writes nothing and always returns is a function of its arguments and of memory."""
        self.machine.setting.approximate(f"what {call.callee.label()} computes")
        event = events.describe(call)
        lanes = self.inputs_of(run, path, call, lanes)
        inputs = [term for lane in lanes for term in (lane.bits, lane.poison, lane.provenance)]
        if not events.is_harmless(call):
            symbol = (event.signature, event.contract)
            self.machine.require(path, t.negate(may_trap(t.apply(symbol, BOOLEAN, *inputs), symbol, lanes)))
        if call.tail in ("tail", "musttail") and event.contract.access and self.machine.objects.lends_frame:
            self.machine.require(path, self._vouched(call, "tail", lanes))
        spoiled = self._spoiled_by_flags(run, call)
        result = []
        for index, scalar in enumerate(scalars(call.type)):
            name = (event.signature, index, call.flags & ~POISON_FLAGS)
            owner = (
                unknown_owner((name, "owner"), self.machine.objects.widest_reach, *inputs)
                if scalar.is_pointer
                else None
            )
            bits = t.apply(name, self.machine.operations.width_of(scalar), *inputs)
            result.append(Lane(bits, t.apply((name, "poison"), BOOLEAN, *inputs), owner))
        return tuple(
            derive(lane.poisoned(spoiled), (event.signature, index, call.flags), lanes)
            for index, lane in enumerate(self.machine.flagged(run, tuple(result), call))
        )

    def _spoiled_by_flags(self, run: Run, call: Call) -> Term:
        """Whether an argument is a NaN or an infinity that the flags rule out."""
        floats = [each for each in call.arguments if each.type.scalar.is_float]
        return t.any_of(
            *[
                self.machine.floats.is_excluded(lane.bits, each.type.scalar, call.flags)
                for each in floats
                for lane in self.machine.value(run, each)
            ]
        )

    def finish(self, run: Run, path: Path, call: Call, value: Lanes) -> None:
        self.machine.require(path, t.boolean(not call.stated.noreturn))
        for index, argument in enumerate(call.arguments):
            if call.parameter_attribute(index, "returned") and argument.type is call.type:
                spoiled = self._spoiled_by_flags(run, call)
                value = self.machine.flagged(run, self._passed(run, path, call, index), call)
                value = tuple([lane.poisoned(spoiled) for lane in value])
        value = self.machine.constrain(path, value, call.type, metadata_constraints(call))
        constraints = attribute_constraints(*[each.result for each in attribute_lists(call)])
        self.machine.define(run, call, self.machine.constrain(path, value, call.type, constraints))

    def _assume(self, run: Run, path: Path, call: Call, condition: Lane) -> None:
        self.machine.require(path, t.is_set(self.machine.settled(path, condition).bits))
        for tag, operands in call.bundle_operands():
            if tag in ("ignore", "cold"):
                continue
            lanes = [self.machine.operand(run, path, operand) for operand in operands[:1] if tag != "noundef"]
            numbers = [
                t.extend(self.machine.operand(run, path, each).bits, self.machine.objects.width)
                for each in operands[1:]
            ]
            if tag == "noundef":
                self.machine.constrain(
                    path, self.machine.value(run, operands[0]), operands[0].type, Constraints(is_defined=True)
                )
            elif tag == "nonnull":
                self.machine.require(path, t.negate(t.is_zero(lanes[0].bits)))
            elif tag == "dereferenceable":
                within = self.machine.storage.is_dereferenceable(lanes[0], numbers[0], path.epoch)
                self.machine.require(path, t.any_of(t.is_zero(numbers[0]), within))
            elif tag == "align":
                address = t.subtract(lanes[0].bits, numbers[1]) if len(numbers) > 1 else lanes[0].bits
                low_bits = t.add_constant(numbers[0], -1)
                is_power = t.is_zero(t.binary("and", numbers[0], low_bits))
                self.machine.require(
                    path, t.is_zero(t.choose(is_power, t.binary("and", address, low_bits), address))
                )
            else:
                raise NotModelled(f'the assumption "{tag}"')
