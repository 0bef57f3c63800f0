"""The reference interpreter: one run of a program.

`Machine.call` takes and returns the values of `values`. It raises a `RunError` if the run cannot go on,
`Exit` if the program exits, and `Unwind` if an exception leaves the function. Calls of the program are frames
on a list, not calls of Python, so their depth is limited by `Limits` alone.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, final

from midend.interpret import accesses, code, variadic
from midend.interpret.choosers import Chooser, choose_zero
from midend.interpret.claims import check_type, set_type
from midend.interpret.code import Code, Edge, Program, Step
from midend.interpret.frames import Frame
from midend.interpret.intrinsics import call_intrinsic
from midend.interpret.lanes import Lanes
from midend.interpret.library.table import Library
from midend.interpret.memory import Memory
from midend.interpret.operations import Operations
from midend.interpret.promises import Promises, attribute_promises
from midend.interpret.shapes import filled, size_of
from midend.interpret.statics import Statics
from midend.interpret.stops import (
    EndlessLoop,
    LimitExceeded,
    RunError,
    UndefinedBehaviour,
    Unsupported,
    Unwind,
    misuse,
)
from midend.interpret.unwinding import Exceptions
from midend.interpret.values import STACK, Pointer, Poison, Undef, identical, start_of
from midend.ir import opcodes as op
from midend.ir.attributes import ANY_ACCESS
from midend.ir.call import Call
from midend.ir.constants import BlockAddress
from midend.ir.function import Function
from midend.ir.globals import Global
from midend.ir.instructions import Alloca, LandingPad, MemoryAccess
from midend.ir.types import VOID, Type
from midend.ir.value import InlineAsm, Value
from midend.semantics.arithmetic import cast, integer_binary, integer_compare

# How deep library functions and the program may call each other, as `qsort` does.
_DEEPEST_CALLBACK: Final = 50
_FIRST_CHECKPOINT: Final = 200
_LONGEST_WATCH: Final = 20_000
_LARGEST_PLAIN_INDEX: Final = 1 << 15

# Given the call, the callee and the arguments, an external function gives its result.
External = Callable[[Call, Function, list[object]], object]


@final
class Limits:
    """The most instructions that a run may execute, calls that it may nest, and bytes that it may hold."""

    def __init__(self, steps: int = 1_000_000_000, depth: int = 100_000, memory: int = 1 << 29) -> None:
        self.steps = steps
        self.depth = depth
        self.memory = memory


@final
class Machine:
    """`lanes` explains `generous`."""

    def __init__(
        self,
        program: Program,
        chooser: Chooser = choose_zero,
        limits: Limits | None = None,
        generous: bool = False,
    ) -> None:
        self.program = program
        self.module = program.module
        self.layout = program.module.layout
        self.limits = Limits() if limits is None else limits
        self.memory = Memory(self.layout, self.limits.memory)
        self.lanes = Lanes(chooser, generous)
        self.operations = Operations(self.layout, self.memory, self.lanes)
        self.library = Library()
        self.exceptions = Exceptions()
        # Functions by name, which come before the library's; and one for all that neither has.
        self.externals: dict[str, External] = {}
        self.environment: External | None = None
        # Whether those also stand for the definitions that the linker could replace.
        self.interposes = False
        # Hears of each volatile access: the instruction, and its operands.
        self.on_volatile: Callable[[Value, list[object]], None] | None = None
        self.frames: list[Frame] = []
        self.steps = 0
        self._entry_registers: dict[Code, list[object]] = {}
        self._running: set[Code] = set()
        self._callbacks = 0
        self._result: object = None
        # When `steps` reaches this, `_check_progress` runs.
        self._alarm = min(_FIRST_CHECKPOINT, self.limits.steps)
        self._watch_until = 0
        self._watched: tuple[Frame, Step, list[object], int] | None = None
        self.statics = Statics(self.module, self.operations, self._is_provided)

    def _is_provided(self, value: Global) -> bool:
        return self.environment is not None or value.name in self.externals or self.library.has(value.name)

    def zero(self, type: Type) -> object:
        return filled(self.layout, type, 0)

    def loaded(self, value: object) -> object:
        """A generous run does not rely on a copy through an integer to keep poison in its bytes."""
        if not self.lanes.generous:
            return value
        if isinstance(value, list):
            return [self.loaded(member) for member in value]
        return value.spread() if isinstance(value, Poison) else value

    def call(self, function: Function, arguments: list[object]) -> object:
        """Run a defined function to its end. The result of a void function is None."""
        if function.is_declaration:
            raise Unsupported(f"{function.label()} has no body to run")
        if len(arguments) != len(function.arguments):
            raise UndefinedBehaviour(f"{function.label()} is called with the wrong number of arguments")
        if self._callbacks == _DEEPEST_CALLBACK:
            raise LimitExceeded(f"library functions call back more than {_DEEPEST_CALLBACK} deep")
        floor = len(self.frames)
        self._callbacks += 1
        try:
            self._enter(function, arguments.copy(), None)
            while len(self.frames) > floor:
                try:
                    self._execute(floor)
                except Unwind as thrown:
                    if not self._unwind(thrown, floor):
                        raise
            return self._result
        except RunError as error:
            if not error.stack:
                error.stack = [frame.step.instruction for frame in reversed(self.frames)]
            raise
        finally:
            self._callbacks -= 1

    def function_at(self, address: object) -> Function:
        if not isinstance(address, Pointer):
            raise misuse("call through", address)
        target = self.memory.target_of(address)
        function = target.owner
        if not isinstance(function, Function) or address.address != target.address:
            raise UndefinedBehaviour(f"call through {address}, which is no function")
        return function

    # The main loop

    def _execute(self, floor: int) -> None:
        """Run until only `floor` frames are left. A fast path that does not apply falls through to
        `_perform`."""
        frame = self.frames[-1]
        registers = frame.registers
        step = frame.step
        memory = self.memory
        while True:
            frame.step = step
            kind = step.kind
            first = registers[step.first]
            if kind <= code.INTEGER_CAST and kind >= code.INTEGER_BINARY:
                second = registers[step.second]
                if isinstance(first, int):
                    bits = -1
                    if kind == code.INTEGER_CAST:
                        site = step.instruction
                        bits = cast(step.opcode, step.flags, first, site.operands[0].type, site.type)
                    elif isinstance(second, int):
                        if kind == code.INTEGER_BINARY:
                            bits = integer_binary(step.opcode, step.flags, first, second, step.width)
                        else:
                            bits = integer_compare(step.predicate, step.flags, first, second, step.width)
                    if bits >= 0:
                        registers[step.result] = bits
                        step = step.next
                        continue
            elif kind == code.LOAD_BITS or kind == code.LOAD_POINTER:
                if isinstance(first, Pointer) and memory.target_of(first).accessible:
                    source = memory.reach(first, step.size, step.alignment, False)
                    offset = first.address - source.address
                    if step.type_tag:
                        check_type(source, offset, step.size, step.type_tag)
                    if kind == code.LOAD_BITS:
                        value = memory.read_bits(source, offset, step.size, step.width)
                    else:
                        value = memory.read_pointer(source, offset, step.size)
                    registers[step.result] = self.loaded(value) if isinstance(value, Poison) else value
                    step = step.next
                    continue
            elif kind == code.STORE_SCALAR:
                pointer = accesses.as_address(registers[step.second])
                target = memory.reach(pointer, step.size, step.alignment, True)
                memory.write_scalar(target, pointer.address - target.address, step.size, first)
                if step.type_tag:
                    set_type(target, pointer.address - target.address, step.size, step.type_tag)
                step = step.next
                continue
            elif kind == code.JUMP:
                step = self._follow(frame, step.edges[0])
                continue
            elif kind == op.BR:
                if not isinstance(first, int):
                    raise misuse("branch on", first)
                step = self._follow(frame, step.edges[0 if first else 1])
                continue
            elif kind == code.ADDRESS:
                registers[step.result] = self._address(step, first, registers)
                step = step.next
                continue
            elif kind == op.RET or kind == op.CALL or kind == op.INVOKE:
                if kind != op.RET:
                    self._call(frame, step)
                elif self._return(frame, first if step.operands else None, floor):
                    return
                frame = self.frames[-1]
                registers = frame.registers
                step = frame.step
                continue
            step = self._perform(frame, step)

    def _follow(self, frame: Frame, edge: Edge) -> Step:
        registers = frame.registers
        count = len(edge.sources)
        if count:
            values = [registers[source] for source in edge.sources]
            for index in range(count):
                registers[edge.destinations[index]] = values[index]
            for phi in edge.flagged_phis:
                site = phi.instruction
                registers[phi.result] = self.operations.apply_float_flags(
                    site, registers[phi.result], site.type
                )
        self.steps += edge.length
        edge.was_taken = True
        if self.steps > self._alarm:
            self._check_progress(frame, edge.target)
        return edge.target

    def _check_progress(self, frame: Frame, step: Step) -> None:
        """Enforce the step limit. At checkpoints that double, watch a while for the state to come round
        again."""
        if self.steps > self.limits.steps:
            raise LimitExceeded(f"the run did not end within the limit of {self.limits.steps} steps")
        changes = self.memory.changes + self.lanes.choices_made
        watched = self._watched
        if watched is None:
            self._watched = (frame, step, frame.registers.copy(), changes)
            self._watch_until = self.steps + min(self.steps, _LONGEST_WATCH)
        elif watched[3] != changes or self.steps > self._watch_until:
            self._watched = None
            self._alarm = min(max(self._watch_until, 2 * self._alarm), self.limits.steps)
        elif watched[0] is frame and watched[1] is step:
            if all(identical(before, now) for before, now in zip(watched[2], frame.registers)):
                raise EndlessLoop("the run is in a loop that changes nothing, and never ends")

    def _address(self, step: Step, base: object, registers: list[object]) -> object:
        """A scalar GEP. No flag can be broken by small forward steps that stay in the object."""
        if isinstance(base, Pointer):
            target = base.target
            address = base.address
            if target is not None and address >= target.address:
                for term in step.terms:
                    index = registers[step.operands[term.position]] if term.position else 1
                    if not isinstance(index, int) or (term.width < 64 and index >> (term.width - 1)):
                        break
                    if term.scale == 0 and index > _LARGEST_PLAIN_INDEX:
                        break
                    address += index * term.scale
                else:
                    if address <= target.address + target.size:
                        return Pointer(target, address, base.loan)
        return self.operations.offset(
            step.instruction, step.terms, [registers[each] for each in step.operands]
        )

    def _perform(self, frame: Frame, step: Step) -> Step:
        """Any step but a branch, a call or a return. It gives the next one."""
        site = step.instruction
        opcode = step.opcode
        operands = [frame.registers[each] for each in step.operands]
        result: object = None
        if op.ROWS[opcode].is_computation:
            result = self.operations.evaluate(site, operands)
        elif isinstance(site, MemoryAccess):
            if step.claim is not None:
                frame.begin_claim(step.claim, self.memory)
            result = self._access(site, step, operands)
            frame.end_claim(self.memory)
        elif isinstance(site, Alloca):
            result = self._allocate(frame, step, site, operands[0])
        elif opcode == op.SWITCH:
            tested = operands[0]
            if not isinstance(tested, int):
                raise misuse("switch on", tested)
            return self._follow(frame, step.cases.get(tested, step.edges[0]))
        elif opcode == op.INDIRECTBR:
            return self._follow(frame, self._indirect_edge(step, operands[0]))
        elif opcode == op.VA_ARG:
            result = variadic.next_argument(self, site, accesses.as_address(operands[0]))
        elif opcode == op.RESUME:
            raise self.exceptions.resumed(operands[0])
        elif opcode == op.UNREACHABLE:
            raise UndefinedBehaviour("'unreachable' is reached")
        elif opcode != op.FENCE:
            raise Unsupported(f"'{site.opname}' cannot be run")
        for promises in step.promises:
            result = self._keep(promises, result, site.type, site)
        frame.registers[step.result] = result
        return step.next

    def _access(self, site: MemoryAccess, step: Step, operands: list[object]) -> object:
        if not site.is_unordered:
            self.memory.changes += 1
            if site.volatile and self.on_volatile is not None:
                self.on_volatile(site, operands)
        return accesses.perform(self, site, step, operands)

    def _allocate(self, frame: Frame, step: Step, site: Alloca, count: object) -> Pointer:
        if not isinstance(count, int):
            raise misuse("the size of an 'alloca' is", count)
        size = size_of(self.layout, site.allocated_type) * count
        allocation = self.memory.allocate(STACK, site, size, max(site.alignment, 1))
        allocation.accessible = not step.starts_dead
        frame.allocations.append(allocation)
        return start_of(allocation)

    def _indirect_edge(self, step: Step, address: object) -> Edge:
        if not isinstance(address, Pointer):
            raise misuse("branch to", address)
        owner = self.memory.target_of(address).owner
        successors = step.instruction.successors
        if not isinstance(owner, BlockAddress) or owner.block not in successors:
            raise UndefinedBehaviour("'indirectbr' to an address that is not among its destinations")
        return step.edges[successors.index(owner.block)]

    # Calls

    def _keep(self, promises: Promises, value: object, type: Type, site: Value) -> object:
        return promises.apply(value, type, site, self.memory, self.lanes.generous)

    def _call(self, frame: Frame, step: Step) -> None:
        call = step.instruction
        assert isinstance(call, Call)
        registers = frame.registers
        arguments = [registers[step.operands[index]] for index in range(call.argument_count)]
        for index, promises in enumerate(step.parameters):
            if promises is not None:
                arguments[index] = self._keep(promises, arguments[index], call.operands[index].type, call)
        if step.claim is not None:
            frame.begin_claim(step.claim, self.memory)
        callee = call.operands[-1]
        if isinstance(callee, InlineAsm):
            # An empty one is a barrier for the optimizer, and does nothing.
            if callee.text.strip() or call.type is not VOID:
                raise Unsupported("inline assembly cannot be run")
            self._continue_after(frame, None)
            return
        if not (isinstance(callee, Function) and callee.intrinsic):
            callee = self.function_at(registers[step.operands[-1]])
        is_elsewhere = callee.first is None and callee not in self.program.replacements
        # `alwaysinline` asks for the body that is here, whatever the linker would take.
        if is_elsewhere or (self.interposes and callee.is_interposable and not call.stated.alwaysinline):
            self._continue_after(frame, self._call_external(frame, call, callee, arguments))
            return
        if callee.signature is not call.signature:
            _check_signature(call, callee)
        if callee.convention != call.convention:
            raise UndefinedBehaviour(f"{callee.label()} is called with the wrong calling convention")
        self._enter(callee, arguments, step)

    def _call_external(self, frame: Frame, call: Call, callee: Function, arguments: list[object]) -> object:
        attributes = callee.attributes
        for index in range(min(len(arguments), len(attributes.parameters))):
            promises = attribute_promises(attributes.parameters[index])
            if promises is not None:
                arguments[index] = self._keep(promises, arguments[index], call.operands[index].type, call)
        if callee.intrinsic:
            return call_intrinsic(self, frame, call, arguments)
        external = self.externals.get(callee.name)
        if external is None and self.library.has(callee.name):
            result = self.library.call(self, call, callee.name, arguments)
        else:
            external = external or self.environment
            if external is None:
                raise Unsupported(
                    f"the external function {callee.label()} is not available to the interpreter"
                )
            result = external(call, callee, arguments)
        self.memory.changes += 1
        promises = attribute_promises(attributes.result)
        if promises is not None:
            result = self._keep(promises, result, call.type, call)
        return self.operations.apply_float_flags(call, result, call.type)

    def _enter(self, function: Function, arguments: list[object], caller: Step | None) -> None:
        if len(self.frames) >= self.limits.depth:
            raise LimitExceeded(f"calls are nested deeper than the limit of {self.limits.depth}")
        callee = self.program.code(function)
        registers = self._entry_registers.get(callee)
        if registers is None:
            registers = callee.registers.copy()
            for number, constant in callee.constants:
                registers[number] = self.statics.value_of(constant)
            self._entry_registers[callee] = registers
        if callee.never_recurses:
            if callee in self._running:
                raise UndefinedBehaviour(f"{function.label()} is 'norecurse', and calls itself")
            self._running.add(callee)
        frame = Frame(callee, registers.copy(), self.memory)
        for index, promises in enumerate(callee.parameters):
            value = arguments[index]
            stated = (
                caller.parameters[index] if caller is not None and index < len(caller.parameters) else None
            )
            if promises is not None:
                parameter = callee.function.arguments[index]
                site: Value = parameter if caller is None else caller.instruction
                value = self._bind(
                    frame, promises, self._keep(promises, value, parameter.type, site), parameter
                )
            if (
                stated is not None
                and stated is not promises
                and (promises is None or promises.by_value is None)
            ):
                value = self._bind(frame, stated, value, callee.function.arguments[index])
            frame.registers[index] = value
        access = callee.function.attributes.function.memory
        if caller is not None:
            call = caller.instruction
            assert isinstance(call, Call)
            access &= call.attributes.function.memory
            if function.signature.variadic:
                self._pass_extra_arguments(frame, call, arguments)
        if access != ANY_ACCESS:
            frame.restrict(access, arguments, self.memory)
        self.frames.append(frame)
        self._follow(frame, callee.entry)

    def _bind(self, frame: Frame, promises: Promises, value: object, parameter: Value) -> object:
        pointee = promises.by_value
        if pointee is not None:
            alignment = promises.alignment if promises.alignment > 1 else self.layout.alignment(pointee)
            copy = self.memory.allocate(STACK, parameter, size_of(self.layout, pointee), alignment)
            frame.allocations.append(copy)
            self.memory.copy(start_of(copy), accesses.as_address(value), copy.size, False)
            return start_of(copy)
        if isinstance(value, Pointer) and (
            promises.noalias or not promises.may_read or not promises.may_write
        ):
            return frame.lend(value, promises)
        return value

    def _pass_extra_arguments(self, frame: Frame, call: Call, arguments: list[object]) -> None:
        fixed = len(frame.code.parameters)
        types = [operand.type for operand in call.arguments[fixed:]]
        copied = [call.attributes.parameter(index).byval for index in range(fixed, len(arguments))]
        area = variadic.pack(self, arguments[fixed:], types, copied)
        frame.allocations.append(area)
        frame.variadic = start_of(area)

    def _return(self, frame: Frame, value: object, floor: int) -> bool:
        """Return from the top frame, and say whether it was the last above `floor`."""
        callee = frame.code
        if callee.never_returns:
            raise UndefinedBehaviour(f"{callee.function.label()} is 'noreturn', and returns")
        if callee.result is not None:
            value = self._keep(callee.result, value, callee.function.signature.result, frame.step.instruction)
        for index, promises in enumerate(callee.parameters):
            if promises is not None and promises.returned:
                _check_returned(frame.registers[index], value)
        self._leave()
        if len(self.frames) == floor:
            self._result = value
            return True
        caller = self.frames[-1]
        call = caller.step.instruction
        self._continue_after(caller, self.operations.apply_float_flags(call, value, call.type))
        return False

    def _leave(self) -> None:
        frame = self.frames.pop()
        frame.close(self.memory)
        if frame.code.never_recurses:
            self._running.discard(frame.code)

    def _continue_after(self, frame: Frame, result: object) -> None:
        step = frame.step
        call = step.instruction
        assert isinstance(call, Call)
        frame.end_claim(self.memory)
        if call.stated.noreturn:
            raise UndefinedBehaviour("a 'noreturn' call returns")
        for promises in step.promises:
            result = self._keep(promises, result, call.type, call)
        frame.registers[step.result] = result
        frame.step = step.next if step.opcode == op.CALL else self._follow(frame, step.edges[0])

    def _unwind(self, thrown: Unwind, floor: int) -> bool:
        """Leave frames until a landing pad takes the exception; False if none above `floor` does."""
        while len(self.frames) > floor:
            frame = self.frames[-1]
            step = frame.step
            site = step.instruction
            frame.end_claim(self.memory)
            if isinstance(site, Call) and site.stated.nounwind:
                raise UndefinedBehaviour("an exception leaves a 'nounwind' call")
            if step.opcode == op.INVOKE:
                landing = step.edges[1].target
                pad = landing.instruction
                if not isinstance(pad, LandingPad):
                    raise Unsupported(f"'{pad.opname}' cannot be run")
                value = self.exceptions.land(
                    self, pad, [frame.registers[each] for each in landing.operands], thrown
                )
                if value is not None:
                    self._follow(frame, step.edges[1])
                    frame.registers[landing.result] = value
                    frame.step = landing.next
                    return True
            if frame.code.function.stated.nounwind:
                raise UndefinedBehaviour(
                    f"an exception leaves {frame.code.function.label()}, which is 'nounwind'"
                )
            self._leave()
        return False


def _check_signature(call: Call, callee: Function) -> None:
    """Old C calls a function with no prototype as a variadic one. That is harmless if the types agree."""
    signature = callee.signature
    passed = [argument.type for argument in call.arguments]
    if signature.variadic:
        del passed[len(signature.parameters) :]
    if passed != signature.parameters or call.type is not signature.result:
        raise UndefinedBehaviour(f"{callee.label()}, of type {signature}, is called as {call.signature}")


def _check_returned(argument: object, result: object) -> None:
    for value in (argument, result):
        if isinstance(value, (Poison, Undef, list)):
            return
    if isinstance(argument, Pointer) and isinstance(result, Pointer):
        argument, result = argument.address, result.address
    if argument != result:
        raise UndefinedBehaviour("the result is not the argument that is marked 'returned'")
