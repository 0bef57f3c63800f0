"""Running intrinsics. The pure ones take their meaning from `semantics`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from midend.cfg.dominators import dominators
from midend.cfg.loops import loops
from midend.interpret import accesses, variadic
from midend.interpret.accesses import as_address
from midend.interpret.frames import Frame
from midend.interpret.library.maths import split_whole
from midend.interpret.memory import fill_bytes
from midend.interpret.operations import lane_of
from midend.interpret.shapes import regroup
from midend.interpret.stops import Aborted, UndefinedBehaviour, Unsupported, misuse
from midend.interpret.values import NOTHING, STACK, Pointer, Poison, Undef, any_bits, members, partly_undef
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import is_zero
from midend.ir.metadata import MetadataNode, MetadataValue
from midend.ir.types import I1, StructType
from midend.ir.value import Value
from midend.semantics.arithmetic import format_of
from midend.semantics.intrinsics import LANE_INTRINSICS, OVERFLOW_INTRINSICS, REDUCTIONS
from midend.support.integers import mask, to_signed

if TYPE_CHECKING:
    from midend.interpret.machine import Machine

_NO_EFFECT: Final = frozenset(
    "donothing va_end prefetch invariant.end pseudoprobe fake.use var.annotation "
    "codeview.annotation dbg.value dbg.declare dbg.label dbg.assign".split()
)
_FIRST_ARGUMENT: Final = frozenset(
    "expect expect.with.probability ssa.copy launder.invariant.group strip.invariant.group threadlocal.address "
    "annotation ptr.annotation arithmetic.fence start.loop.iterations".split()
)
_ZERO_RESULT: Final = frozenset(["is.constant", "invariant.start", "returnaddress", "frameaddress"])
_COUNTER_SETTERS: Final = ("set.loop.iterations", "test.set.loop.iterations")


def call_intrinsic(machine: Machine, frame: Frame, call: Call, arguments: list[object]) -> object:
    name = call.intrinsic
    if name in LANE_INTRINSICS:
        return machine.operations.evaluate(call, arguments)
    if name == "lifetime.start" or name == "lifetime.end":
        _mark_lifetime(machine, arguments[-1], name == "lifetime.start")
    elif name == "experimental.noalias.scope.decl":
        declared = call.operands[0]
        if isinstance(declared, MetadataValue) and isinstance(declared.metadata, MetadataNode):
            frame.scope_history().declare(declared.metadata)
    elif name.startswith("experimental.convergence."):
        return 0
    elif call.intrinsic_row.is_plain_block_operation:
        _transfer(machine, call, arguments)
    elif name in OVERFLOW_INTRINSICS:
        return _with_overflow(machine, call, arguments)
    elif name in REDUCTIONS:
        return machine.lanes.apply(call, arguments[:-1] + members(arguments[-1]), call.type.width)
    elif name in _FIRST_ARGUMENT:
        return arguments[0]
    elif name in _ZERO_RESULT:
        return machine.zero(call.type)
    elif name == "assume":
        _assume(frame, call, arguments[0])
    elif "loop." in name:
        return _hardware_loop(machine, frame, call, arguments)
    elif name.startswith("masked."):
        return _masked_access(machine, call, arguments)
    elif name == "sideeffect":
        machine.memory.changes += 1
    elif name not in _NO_EFFECT:
        return _call_rare(machine, frame, call, arguments)
    return None


def _defined(call: Call, value: object) -> int:
    if not isinstance(value, int):
        raise misuse(f"{call.callee.label()} is given", value)
    return value


def _call_rare(machine: Machine, frame: Frame, call: Call, arguments: list[object]) -> object:
    name = call.intrinsic
    if name == "trap" or name == "debugtrap" or name == "ubsantrap":
        raise Aborted(f"the program called {call.callee.label()}")
    if name == "va_start" and frame.variadic is not None:
        variadic.start(machine, as_address(arguments[0]), frame.variadic)
    elif name == "va_copy":
        variadic.copy(machine, as_address(arguments[0]), as_address(arguments[1]))
    elif name == "stacksave":
        return Pointer(NOTHING, machine.memory.stack_top)
    elif name == "stackrestore":
        top = as_address(arguments[0]).address
        if not frame.stack_top <= top <= machine.memory.stack_top:
            raise UndefinedBehaviour("the stack is restored to a state that this call did not save")
        frame.release_allocations(sum([each.address < top for each in frame.allocations]), machine.memory)
        machine.memory.stack_top = top
    elif name == "eh.typeid.for":
        return machine.exceptions.type_id(as_address(arguments[0]))
    elif name == "objectsize":
        # "Not known" is always a right answer.
        return 0 if arguments[1] else mask(call.type.width)
    elif name == "ptrmask" and call.type.is_pointer:
        return _mask_pointer(machine, call, arguments[0], arguments[1])
    elif name == "load.relative":
        base = as_address(arguments[0])
        entry = base.plus(to_signed(_defined(call, arguments[1]), call.operands[1].type.width))
        distance = machine.memory.read(entry, 4)
        return Pointer(None, base.address + int.from_bytes(distance, machine.memory.order, signed=True))
    elif name == "vector.reverse":
        return members(arguments[0])[::-1]
    elif name == "frexp" or name == "modf":
        return _split_float(call, arguments[0])
    else:
        raise Unsupported(f"the intrinsic {call.callee.label()} cannot be run")
    return None


def _mask_pointer(machine: Machine, call: Call, pointer: object, bits: object) -> object:
    for value in (pointer, bits):
        if isinstance(value, Poison):
            return value.spread()
    if not isinstance(pointer, Pointer) or not isinstance(bits, int):
        return any_bits(machine.layout.bits(call.type))
    machine.memory.observe(pointer)
    kept = bits | ~mask(call.operands[1].type.width)
    return Pointer(pointer.target, pointer.address & kept, pointer.loan)


def _split_float(call: Call, value: object) -> object:
    type = call.type
    assert isinstance(type, StructType)
    form = format_of(type.elements[0])
    if isinstance(value, Poison):
        return [value.spread(), value.spread()]
    if form is None or isinstance(value, list):
        raise Unsupported(f"{call.callee.label()} cannot be run")
    if not isinstance(value, int):
        return [any_bits(form.width), any_bits(type.elements[1].width)]
    fraction, rest = form.split_exponent(value) if call.intrinsic == "frexp" else split_whole(form, value)
    return [fraction, rest & mask(type.elements[1].width)]


def _with_overflow(machine: Machine, call: Call, arguments: list[object]) -> object:
    type = call.operands[0].type
    width = type.width
    values: list[object] = []
    overflows: list[object] = []
    for index in range(len(members(arguments[0])) if type.is_vector else 1):
        both = machine.lanes.apply(call, lane_of(arguments, index), width + 1)
        if isinstance(both, Undef):
            values.append(partly_undef(width, both.bits & mask(width), both.free & mask(width)))
            overflows.append(partly_undef(1, both.bits >> width, both.free >> width))
        else:
            halves = regroup([both], 2 * width, width, False)
            values.append(halves[0])
            overflows.append(halves[1])
    return [values, overflows] if type.is_vector else [values[0], overflows[0]]


def _mark_lifetime(machine: Machine, pointer: object, starts: bool) -> None:
    if isinstance(pointer, Pointer):
        target = machine.memory.target_of(pointer)
        if target.kind == STACK and not target.released:
            target.accessible = starts
            target.types = None
            fill_bytes(target, 0, target.size, any_bits(8))
            machine.memory.changes += 1


def _transfer(machine: Machine, call: Call, arguments: list[object]) -> None:
    if not is_zero(call.operands[3]) and machine.on_volatile is not None:
        machine.on_volatile(call, arguments)
    size = _defined(call, arguments[2])
    if size == 0:
        return
    destination = as_address(arguments[0])
    name = call.intrinsic
    if name.startswith("memset"):
        machine.memory.fill(destination, arguments[1], size)
    else:
        machine.memory.copy(destination, as_address(arguments[1]), size, name.startswith("memmove"))


def _assume(frame: Frame, call: Call, condition: object) -> None:
    if not _defined(call, condition):
        raise UndefinedBehaviour("an assumption is false")
    position = call.argument_count
    for tag, count in call.bundles:
        values = [frame.registers[each] for each in frame.step.operands[position : position + count]]
        position += count
        if tag == "nonnull" and as_address(values[0]).address == 0:
            raise UndefinedBehaviour("a pointer that is assumed 'nonnull' is null")
        if tag == "align":
            offset = _defined(call, values[2]) if count > 2 else 0
            if (as_address(values[0]).address - offset) % max(_defined(call, values[1]), 1):
                raise UndefinedBehaviour("a pointer does not have the alignment that is assumed")


def _masked_access(machine: Machine, call: Call, arguments: list[object]) -> object:
    name = call.intrinsic
    reads = name == "masked.load" or name == "masked.gather"
    if not reads and name != "masked.store" and name != "masked.scatter":
        raise Unsupported(f"the intrinsic {call.callee.label()} cannot be run")
    element = (call.type if reads else call.operands[0].type).scalar
    addresses = arguments[0 if reads else 1]
    lanes = members(arguments[-1 if reads else 0]).copy()
    for index, enabled in enumerate(members(arguments[-2 if reads else -1])):
        if _defined(
            call, machine.operations.freeze(call, enabled, I1) if isinstance(enabled, Undef) else enabled
        ):
            if isinstance(addresses, list):
                address = addresses[index]
            else:
                address = as_address(addresses).plus(index * machine.layout.store_size(element))
            if reads:
                lanes[index] = accesses.load(machine, call, address, element, 1)
            else:
                accesses.store(machine, address, element, lanes[index], 1)
    return lanes if reads else None


def _hardware_loop(machine: Machine, frame: Frame, call: Call, arguments: list[object]) -> object:
    name = call.intrinsic
    if name == "loop.decrement.reg":
        return _decremented(_defined(call, arguments[0]), _defined(call, arguments[1]))
    if name == "test.start.loop.iterations":
        return [arguments[0], 1 if _defined(call, arguments[0]) else 0]
    if frame.counters is None:
        frame.counters = {}
    machine.memory.changes += 1
    if name in _COUNTER_SETTERS:
        frame.counters[call] = _defined(call, arguments[0])
        return 1 if arguments[0] else 0
    if name != "loop.decrement":
        raise Unsupported(f"the intrinsic {call.callee.label()} cannot be run")
    setters = machine.program.counter_setters
    if call not in setters:
        setters[call] = _find_setter(call)
    setter = setters[call]
    frame.counters[setter] = _decremented(frame.counters[setter], _defined(call, arguments[0]))
    return 1 if frame.counters[setter] else 0


def _decremented(counter: int, amount: int) -> int:
    if counter < amount:
        raise UndefinedBehaviour("the counter of a hardware loop wraps")
    return counter - amount


def _find_setter(decrement: Call) -> Value:
    """The call that sets the counter: the nearest that dominates the loop of the decrement."""
    tree = dominators(decrement.function)
    loop = loops(decrement.function).loop_of(decrement.block)
    block = decrement.block if loop is None else tree.immediate(loop.header)
    while block is not None:
        for instruction in reversed(block.instructions):
            if intrinsic_of(instruction) in _COUNTER_SETTERS:
                if block is not decrement.block or instruction.comes_before(decrement):
                    return instruction
        block = tree.immediate(block)
    raise UndefinedBehaviour("the counter of a hardware loop is decremented, but was never set")
