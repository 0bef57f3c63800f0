"""`function-attrs`: states what the bodies of a call-graph cycle show about memory, unwinding and ending.

Calls within the cycle are taken to have no effects of their own, which is right by induction on the depth of
calls; ending is claimed only without recursion. A body that the linker may replace shows nothing.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.memory.alias import apparent_access, argument_access
from midend.analysis.memory.escapes import call_captures
from midend.analysis.memory.pointers import is_identified_object, underlying_objects
from midend.cfg.order import cycle_headers
from midend.ir import attributes as a
from midend.ir import effects as e
from midend.ir import opcodes as op
from midend.ir.attributes import AttributeSet
from midend.ir.call import Call
from midend.ir.function import Argument, Function
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction, as_instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.reporting import count
from midend.ir.schema import attributes as attr
from midend.ir.value import Value
from midend.support.budget import Budget

_READ: Final = 1
_WRITE: Final = 2
_CAPTURE: Final = 4
_MOST_USES: Final = Budget("module.function_attrs: most uses", 200)
# What an access through an unknown pointer may touch, for the two bits of `_READ` and `_WRITE`.
_ACCESSIBLE: Final = a.READ_ARGUMENTS | a.READ_ERRNO | a.READ_OTHER


@final
class _Summary:
    def __init__(self, component: list[Function]) -> None:
        self.members = set(component)
        self.access = 0
        # What the pointers passed within the cycle point to; it counts if arguments are accessed.
        self.passed = 0
        self.effects = 0
        self.frees = False
        self.recursive = False
        self.calls_back = False

    def add(self, instruction: Instruction) -> None:
        effects = e.effects(instruction)
        if isinstance(instruction, Call):
            self._add_call(instruction, effects)
            return
        self.effects |= effects if not instruction.row.is_pad and instruction.opcode != op.RESUME else 0
        self.effects |= effects & e.MAY_UNWIND
        kinds = (_READ if effects & e.READS else 0) | (_WRITE if effects & e.WRITES else 0)
        if isinstance(instruction, MemoryAccess) and instruction.is_unordered:
            self.access |= _places(instruction.pointer) * kinds
        elif kinds:
            self.access |= a.ANY_ACCESS

    def _add_call(self, call: Call, effects: int) -> None:
        callee = call.called_function
        if callee is not None and callee in self.members and not call.bundles:
            self.recursive = True
            for index, argument in enumerate(call.arguments):
                if call.parameter(index).byval is not None:
                    self.access |= _places(argument)  # The call itself reads it, to make the copy.
                elif argument.type.scalar.is_pointer:
                    self.passed |= _places(argument)
            return
        # The handler of an `invoke` may let an exception pass that it does not name.
        caught = call.opcode == op.INVOKE and _catches_all(call)
        self.effects |= effects & ~e.MAY_UNWIND if caught else effects
        if not call.intrinsic and effects & e.ACCESSES_MEMORY and not call.stated.nosync:
            self.effects |= e.OBSERVABLE
        self.frees = self.frees or (effects & e.WRITES != 0 and not call.stated.nofree)
        if not call.stated.norecurse and not call.stated.nocallback:
            self.calls_back = True
        access = apparent_access(call)
        if call.intrinsic_row.is_plain_block_operation and effects & e.OBSERVABLE:
            access = a.ANY_ACCESS
        self.access |= access & ~a.ARGUMENT_MEMORY
        # Memory that the callee reaches by other means may be what our own arguments point to.
        self.access |= access >> 6
        for index, argument in enumerate(call.arguments):
            if argument.type.scalar.is_pointer:
                self.access |= _places(argument) * _argument_access(call, index)


def _catches_all(invoke: Call) -> bool:
    pad = invoke.successors[1].first_non_phi()
    return pad.opcode == op.LANDINGPAD and any(
        clause.opcode == op.ZERO and clause.type.is_pointer for clause in pad.operands
    )


def _places(pointer: Value) -> int:
    """The read bits of the kinds of memory, outside the frame, that a pointer may lead to."""
    bases = underlying_objects(pointer) if pointer.type.is_pointer else None
    if bases is None:
        return _ACCESSIBLE
    places = 0
    for base in bases:
        if isinstance(base, Argument):
            places |= a.READ_ARGUMENTS
        elif base.opcode != op.ALLOCA and not (isinstance(base, GlobalVariable) and base.is_constant):
            places |= a.READ_OTHER | a.READ_ERRNO if is_identified_object(base) else _ACCESSIBLE
    return places


def _argument_access(call: Call, index: int) -> int:
    if call.parameter(index).byval is not None:
        return _READ
    return call.memory_access() & argument_access(call, index)


def run(component: list[Function]) -> None:
    for function in component:
        if not function.has_exact_definition or function.stated.optnone:
            return
        if function.stated.traits & attr.HIDES_BODY:
            return
    summary = _Summary(component)
    for function in component:
        for instruction in function.instructions:
            if not instruction.row.is_pure:
                summary.add(instruction)
        for argument in function.arguments:
            if argument.attributes.traits & attr.PASSES_MEMORY and argument.attributes.byval is None:
                summary.access |= a.ARGUMENT_MEMORY
    summary.access |= summary.passed * (summary.access & a.ARGUMENT_MEMORY)
    for function in component:
        before = function.attributes
        own = _function_attributes(function, summary)
        parameters: list[AttributeSet] = []
        for argument in function.arguments:
            stated = _argument_attributes(argument) if argument.type.is_pointer else argument.attributes
            if not own.memory & a.WRITE_ARGUMENTS:
                stated = stated.without([attr.WRITABLE])
            parameters.append(stated)
        function.set_attributes(a.AttributeList(own, before.result, parameters))
        count("Number of functions with inferred attributes", int(function.attributes is not before))


def _function_attributes(function: Function, summary: _Summary) -> AttributeSet:
    stated = function.attributes.function
    access = stated.memory & summary.access
    names: list[str] = []
    if not summary.effects & e.MAY_UNWIND:
        names.append(attr.NOUNWIND)
    if not summary.effects & e.OBSERVABLE and not function.stated.convergent:
        names.append(attr.NOSYNC)
    if not summary.frees:
        names.append(attr.NOFREE)
    if not summary.recursive and not summary.calls_back:
        names.append(attr.NORECURSE)
    returns = any(block.terminator.opcode == op.RET for block in function.blocks)
    if not returns:
        names.append(attr.NORETURN)
    elif stated.mustprogress and not access & a.ANY_WRITE and not summary.effects & e.OBSERVABLE:
        names.append(attr.WILLRETURN)
    elif not summary.recursive and not summary.effects & e.MAY_NOT_RETURN and not cycle_headers(function):
        names.append(attr.WILLRETURN)
    added = [a.Attribute(name) for name in names if not stated.has(name)]
    if access != stated.memory:
        added.append(a.Attribute(attr.MEMORY, a.encode_memory(access)))
    return a.attribute_set(stated.attributes + added) if added else stated


def _uses_of(argument: Argument) -> int:
    """Whether the function reads, writes or captures through a pointer argument."""
    everything = _READ | _WRITE | _CAPTURE
    found = 0
    budget = _MOST_USES.size
    pointers: list[Value] = [argument]
    for pointer in pointers:
        for use in pointer.uses():
            user = as_instruction(use.user)
            budget -= 1
            if budget < 0:
                _MOST_USES.run_out()
                return everything
            if user.opcode in (op.GETELEMENTPTR, op.PHI, op.SELECT) and user.type.is_pointer:
                if user not in pointers:
                    pointers.append(user)
            elif isinstance(user, MemoryAccess) and user.is_unordered and use.index == len(user.operands) - 1:
                found |= _READ if user.opcode == op.LOAD else _WRITE
            elif user.opcode == op.ICMP:
                found |= _CAPTURE
            elif (
                isinstance(user, Call)
                and use.index < user.argument_count
                and not call_captures(user, use.index)
            ):
                found |= _argument_access(user, use.index)
                if user.parameter(use.index).any_captures:
                    found |= _CAPTURE
            else:
                return everything
    return found


def _argument_attributes(argument: Argument) -> AttributeSet:
    stated = argument.attributes
    if stated.traits & attr.PASSES_MEMORY or stated.returned:
        return stated
    uses = _uses_of(argument)
    if uses == _READ | _WRITE | _CAPTURE:
        return stated
    if not stated.has(attr.CAPTURES):
        stated = stated.adding(attr.CAPTURES, "address" if uses & _CAPTURE else "none")
    access = uses & (_READ | _WRITE)
    if access != _READ | _WRITE and stated.access == a.ARGUMENT_MEMORY:
        if not access & _WRITE:
            stated = stated.without([attr.WRITABLE, attr.INITIALIZES])
        stated = stated.adding([attr.READNONE, attr.READONLY, attr.WRITEONLY][access])
    return stated
