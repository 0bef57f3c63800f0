"""Attributes that only the target has: whether its own text shows that it keeps them.

What its callees promise is taken at its word here, since each call is held against the source's.
"""

from typing import Final

from midend.ir import opcodes as op
from midend.ir.attributes import (
    ANY_READ,
    ANY_WRITE,
    ARGUMENT_MEMORY,
    READ_ARGUMENTS,
    READ_ERRNO,
    READ_OTHER,
    WRITE_ERRNO,
    WRITE_OTHER,
)
from midend.ir.call import Call
from midend.ir.function import Argument
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Fence, MemoryAccess
from midend.ir.value import Value
from midend.validate.contracts import attribute_lists, target_access
from midend.validate.flow import Flow
from midend.validate.objects import find_uses, is_volatile

_OTHER_MEMORY: Final = READ_OTHER | WRITE_OTHER
_ERRNO: Final = READ_ERRNO | WRITE_ERRNO


def keeps_promise(flow: Flow, place: int, promise: str) -> bool:
    """`place` is that of a `Contract`."""
    if place == -2:
        return _keeps_as_a_whole(flow, promise)
    if place < 0 or promise == "returned":
        return promise == "returned"  # The encoding checks this one, with `may_hide`.
    uses = find_uses(flow, flow.function.arguments[place])
    if promise.startswith("captures"):
        return not uses.is_observed
    breaches = {
        "readonly": uses.is_written,
        "writeonly": uses.is_read,
        "readnone": uses.is_written or uses.is_read,
    }
    return not uses.escapes and not breaches.get(promise, True)


def may_hide(flow: Flow, argument: Argument) -> bool:
    """Whether it may return something else where the argument is poison or undef, which the encoding lets pass."""
    if argument.attributes.noundef:
        return False
    found = [each.operands[0] for each in flow.instructions if each.opcode == op.RET]
    for value in found:
        if value.opcode == op.PHI:
            origins = value.operands
        elif isinstance(value, Call):
            arguments = enumerate(value.arguments)
            origins = [each for index, each in arguments if value.parameter_attribute(index, "returned")]
        else:
            origins = []
        if not origins and value is not argument:
            return True
        found += [each for each in origins if each not in found]
    return False


def _is_ordered(instruction: Instruction) -> bool:
    """Whether it is volatile or atomic."""
    if isinstance(instruction, MemoryAccess):
        return instruction.volatile or bool(instruction.ordering)
    return isinstance(instruction, Fence) or (isinstance(instruction, Call) and is_volatile(instruction))


def _keeps_as_a_whole(flow: Flow, promise: str) -> bool:
    calls = [each for each in flow.instructions if isinstance(each, Call)]
    is_ordered = any(map(_is_ordered, flow.instructions))

    def all_have(name: str) -> bool:
        return all(call.has_attribute(name) for call in calls)

    if promise == "nofree":
        return all(call.stated.nofree or not call.memory_access() & ANY_WRITE for call in calls)
    if promise == "nosync":
        return not is_ordered and all(
            call.stated.nosync or call.intrinsic_row.is_plain_block_operation for call in calls
        )
    if promise == "nounwind":
        return all_have("nounwind") and all(each.opcode != op.RESUME for each in flow.instructions)
    if promise == "norecurse":
        return all_have("nocallback") and all(
            call.called_function is not None and call.called_function.is_declaration for call in calls
        )
    if promise in ("willreturn", "mustprogress"):
        # The encoding asks that each loop ends or has to in the source, which it need not if it can be observed.
        in_loops = [each for cycle in flow.cycles.values() for each in cycle.instructions]
        is_observed = any(
            isinstance(each, Call) and not _is_encoded(each) and each.memory_access() for each in in_loops
        )
        recurs = any(call.callee.name == flow.function.name for call in calls)
        return all_have("willreturn") and flow.is_reducible and not (is_ordered or is_observed or recurs)
    return False


def _is_encoded(call: Call) -> bool:
    return call.intrinsic_row.is_plain_block_operation or call.intrinsic.startswith("lifetime.")


def keeps_to_its_memory(flow: Flow) -> bool:
    """Whether its events stay within its `memory` attribute. The encoding checks plain accesses."""
    allowed = flow.function.attributes.function.memory
    allowed_of_target = target_access([flow.function.attributes])
    # The encoding tells neither errno nor what a vector of pointers points to from other memory.
    confused = _kinds(allowed & _OTHER_MEMORY) & ~allowed
    if confused & ARGUMENT_MEMORY and any(
        each.type.is_vector and each.type.scalar.is_pointer for each in flow.function.arguments
    ):
        return False
    for each in flow.instructions:
        if _is_ordered(each) or each.opcode == op.VA_ARG:
            return False
        if isinstance(each, MemoryAccess):
            kind = ANY_READ if each.opcode == op.LOAD else ANY_WRITE
            if kind & _places(each.pointer) & confused & _ERRNO:
                return False
        if isinstance(each, Call) and _is_encoded(each) and _access_of(each) & confused & _ERRNO:
            return False
        if isinstance(each, Call) and not _is_encoded(each):
            if _access_of(each) & ~allowed or _target_access_of(each) & ~allowed_of_target:
                return False
    return True


def _access_of(call: Call) -> int:
    """What a call does to memory, in the terms of its caller."""
    access = call.memory_access()
    if any(call.parameter_attribute(index, "byval") for index in range(call.argument_count)):
        access |= READ_ARGUMENTS
    found = access & ~ARGUMENT_MEMORY
    if any(each.type.scalar.is_pointer for each in call.function.arguments):
        # An argument may have been stored where the callee finds it.
        found |= _kinds(access & _OTHER_MEMORY) & ARGUMENT_MEMORY
    for pointer in call.arguments:
        found |= _kinds(access & ARGUMENT_MEMORY) & _places(pointer)
    return found


def _target_access_of(call: Call) -> int:
    # An operand bundle overrides what the callee says of itself.
    return target_access([call.attributes] if call.bundles and not call.intrinsic else attribute_lists(call))


def _places(pointer: Value) -> int:
    """The memory that a value may point to, other than locals."""
    while pointer.opcode == op.GETELEMENTPTR:
        pointer = pointer.operands[0]
    if not pointer.type.scalar.is_pointer or isinstance(pointer, Alloca):
        return 0
    return ARGUMENT_MEMORY if isinstance(pointer, Argument) else ARGUMENT_MEMORY | _OTHER_MEMORY | _ERRNO


def _kinds(access: int) -> int:
    """The same reading and writing, of any memory."""
    return (ANY_READ if access & ANY_READ else 0) | (ANY_WRITE if access & ANY_WRITE else 0)
