"""Turns a model into a counterexample that people can read, and tries it in the interpreter."""

from typing import Final

from midend.ir import opcodes as op
from midend.ir.constants import const_float
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.types import Type
from midend.support.floats import FORMATS
from midend.support.integers import to_signed
from midend.text.printer import Names, print_instruction
from midend.validate import terms as t
from midend.validate.lanes import OWNER_WIDTH, Lane, Lanes, scalars
from midend.validate.machine import Machine, input_lanes
from midend.validate.product import BOTH, SOURCE, UNDEFINED
from midend.validate.result import Counterexample, Result, Verdict
from midend.validate.run import Junction, Risk, Run, Step, Stop
from midend.validate.setting import LOST_ADDRESS, SPARE_BITS, Setting
from midend.validate.storage import initial_memory, is_spare
from midend.validate.unrolling import Unrolling, Witness

_MOST_STEPS: Final = 40
_BUFFER: Final = 64


def explain(unrolling: Unrolling, witness: Witness) -> Result:
    from midend.validate.replay import shows_difference

    setting = unrolling.setting
    source, target = setting.source.function, setting.target.function
    reader = _Model(unrolling, witness)
    obligation = witness.obligation
    arguments = reader.arguments()
    replayed = arguments is not None and shows_difference(setting, arguments)
    if not replayed and _may_be_spurious(unrolling, witness):
        doubt = ", ".join(list(setting.approximations)[:3])
        reason = f"could not rule out that {obligation.failure}; not modelled exactly: {doubt}"
        return Result(source.name, Verdict.UNKNOWN, reason)
    names = Names(source), Names(target)
    mine, theirs = (
        reader.story(unrolling.machines[side], obligation.state.runs[side], names[side]) for side in BOTH
    )
    example = Counterexample(reader.inputs(names[SOURCE]), mine, theirs, replayed)
    return Result(source.name, Verdict.COUNTEREXAMPLE, obligation.failure, counterexample=example)


def _may_be_spurious(unrolling: Unrolling, witness: Witness) -> bool:
    setting, objects = unrolling.setting, unrolling.setting.objects
    if not setting.approximations:
        return False
    if not all(_only_fixes_a_choice(setting, each) for each in setting.approximations):
        return True
    places = {objects.base(local.owner) for local in objects.source_locals.values() if not local.is_paired}
    return not unrolling.stands_whatever(witness, lambda term: term in places or is_spare(term))


def _only_fixes_a_choice(setting: Setting, approximation: str) -> bool:
    """Whether all that it does is to take some terms as given which the source is free to choose."""
    if approximation == LOST_ADDRESS:
        # Else another pairing of locals might serve, or what is done with the local elsewhere might matter.
        escapes = [each for local in setting.objects.source_locals.values() for each in local.uses.escapes]
        return not setting.objects.target_locals and all(
            each.opcode in (op.PTRTOINT, op.RET) for each in escapes
        )
    # Where in its bytes a value lies is open too, so only stores of the same types can be compared.
    mine, theirs = (
        [(each.opcode, each.accessed_type) for each in flow.instructions if isinstance(each, MemoryAccess)]
        for flow in (setting.source, setting.target)
    )
    return approximation == SPARE_BITS and mine == theirs and all(opcode == op.STORE for opcode, _ in mine)


class _Model:
    def __init__(self, unrolling: Unrolling, witness: Witness) -> None:
        self._unrolling = unrolling
        self._witness = witness
        self._value = witness.value
        self._objects = objects = unrolling.setting.objects
        self._labels = {
            known.owner.data: f"@{name}" for name, known in objects.globals.items() if name.isprintable()
        }
        for machine in reversed(unrolling.machines):
            names = Names(machine.function)
            self._labels.update(
                {local.owner.data: names.of(local.value) for local in machine.locals.values()}
            )

    def _pointer(self, lane: Lane) -> str:
        number, address = self._value(lane.provenance), self._value(lane.bits)
        if not number:
            return f"{address:#x}, in no object" if address else "null"
        base = self._value(self._objects.base(t.constant(number, OWNER_WIDTH)))
        label = self._labels.setdefault(
            number, f"object{sum(each[0] == 'o' for each in self._labels.values()) + 1}"
        )
        offset = to_signed((address - base) % (1 << lane.bits.width), lane.bits.width)
        return f"{label}{offset:+}" if offset else label

    def _lane(self, lane: Lane, type: Type) -> str:
        if self._value(lane.poison):
            return "poison"
        if type.is_pointer:
            return self._pointer(lane)
        bits = self._value(lane.bits)
        if type.is_float:
            return (
                f"{FORMATS[type.text].to_float(bits)!r} ({bits:#x})" if type.text in FORMATS else f"{bits:#x}"
            )
        return ("false", "true")[bits] if type.width == 1 else str(to_signed(bits, type.width))

    def _lanes(self, lanes: Lanes, type: Type) -> str:
        return _grouped([self._lane(lane, scalar) for lane, scalar in zip(lanes, scalars(type))], type)

    def _undef_flags(self, index: int) -> list[bool]:
        machine = self._unrolling.machines[SOURCE]
        lanes = machine.inputs[index]
        flags = input_lanes(machine.function.arguments[index], [lane.bits.width for lane in lanes])
        return [lane.bits.varies and bool(self._value(flag)) for lane, (_, flag) in zip(lanes, flags)]

    def inputs(self, names: Names) -> list[str]:
        machine = self._unrolling.machines[SOURCE]
        lines = []
        for argument, lanes in zip(machine.function.arguments, machine.inputs):
            parts = zip(lanes, scalars(argument.type), self._undef_flags(argument.index))
            texts = ["undef" if is_undef else self._lane(lane, scalar) for lane, scalar, is_undef in parts]
            lines.append(f"{argument.type} {names.of(argument)} = {_grouped(texts, argument.type)}")
        return lines

    def story(self, machine: Machine, run: Run, names: Names) -> list[str]:
        """The values that one side computes, and where it stands in the end."""
        steps: list[Step] = []
        trace, fault = run.trace, None
        while trace is not None:
            if isinstance(trace, Junction):
                trace = trace.then if self._value(trace.condition) else trace.otherwise
            elif isinstance(trace, Risk):
                if self._witness.obligation.failure == UNDEFINED and not self._value(trace.need):
                    steps, fault, trace = [], trace.instruction, trace.before
                else:
                    trace = trace.earlier
            else:
                steps.append(trace)
                trace = trace.earlier
        lines = [f"({len(steps) - _MOST_STEPS} earlier values)"] if len(steps) > _MOST_STEPS else []
        for _, instruction, value in reversed(steps[:_MOST_STEPS]):
            lines.append(f"{_spelled(instruction, names)}  ; {self._lanes(value, instruction.type)}")
        if fault is not None:
            return [*lines, f"{_spelled(fault, names)}  ; undefined behaviour"]
        last = run.position
        if run.stop == Stop.HEADER:
            return [*lines, f"goes round the loop at {names.of(last.block)} again"]
        if run.stop == Stop.UNWIND:
            return [*lines, "unwinds to its caller"]
        shown = [each for each in last.operands if each in run.values or each.opcode == op.UNDEF]
        if last.opcode == op.RET and last.operands:
            return [*lines, f"{_spelled(last, names)}  ; {self._lanes(run.operands, last.operands[0].type)}"]
        notes = [
            f"{names.of(each)} = {self._lanes(run.values[each], each.type)}"
            for each in shown
            if each in run.values
        ]
        return [*lines, _spelled(last, names) + (f"  ; {', '.join(notes)}" if notes else "")]

    def arguments(self) -> list[object] | None:
        """The inputs for the interpreter. A pointer gets a buffer with the bytes that the model has there."""
        machine = self._unrolling.machines[SOURCE]
        values: list[object] = []
        for argument, lanes in zip(machine.function.arguments, machine.inputs):
            if argument.type.is_aggregate:
                return None
            parts = zip(lanes, self._undef_flags(argument.index))
            plain = [
                "undef" if is_undef else self._plain(lane, argument.type.scalar) for lane, is_undef in parts
            ]
            values.append(plain if argument.type.is_vector else plain[0])
        return values

    def _plain(self, lane: Lane, type: Type) -> object:
        if self._value(lane.poison):
            return "poison"
        bits = self._value(lane.bits)
        if type.is_float:
            return const_float(type, bits)
        if not type.is_pointer:
            return bits
        reader = self._unrolling.machines[SOURCE].storage.reader
        places = [t.add_constant(lane.bits, offset) for offset in range(_BUFFER)]
        return (
            bytes(self._value(reader.byte(initial_memory(), lane.provenance, each).bits) for each in places)
            if bits
            else None
        )


def _grouped(texts: list[str], type: Type) -> str:
    joined = ", ".join(texts)
    return f"<{joined}>" if type.is_vector else f"{{{joined}}}" if type.is_aggregate else joined


def _spelled(instruction: Instruction, names: Names) -> str:
    return " ".join(print_instruction(instruction, names).split(", !")[0].split())
