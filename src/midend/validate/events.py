"""Events: what the world outside can see a function do. Both sides must have the same ones in the same order."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from typing import Final

from midend.ir import opcodes as op
from midend.ir.attributes import ANY_ACCESS, ANY_READ, ANY_WRITE, INACCESSIBLE_MEMORY, READ_ARGUMENTS
from midend.ir.call import Call, intrinsic_row_of
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import LandingPad, MemoryAccess
from midend.ir.metadata import MetadataString, MetadataValue
from midend.ir.value import InlineAsm, Value
from midend.validate.admission import constant_key, outline_of
from midend.validate.contracts import Contract, attribute_lists, contract_of
from midend.validate.lanes import NotModelled
from midend.validate.objects import is_volatile


@dataclass(frozen=True)
class Event:
    # What must be equal on both sides, other than the operands.
    signature: Hashable
    contract: Contract
    may_unwind: bool = False
    may_free: bool = False


def _plain(signature: Hashable, access: int) -> Event:
    return Event(signature, Contract(frozenset(), frozenset(), access))


RETURN: Final = _plain("return", ANY_ACCESS)
UNWIND: Final = _plain("unwind", ANY_ACCESS)


def only_reads(call: Call) -> bool:
    callee = call.callee
    if (isinstance(callee, InlineAsm) and "sideeffect" in callee.keywords) or call.stated.convergent:
        return False
    # Each call with a `noalias` result makes an object of its own.
    return not (call.memory_access() & ANY_WRITE or is_volatile(call) or call.result_attribute("noalias"))


def is_pure(call: Call) -> bool:
    """Whether a call is no event: it returns, and leaves no trace."""
    return call.stated.willreturn and call.stated.nounwind and only_reads(call)


def is_harmless(call: Call) -> bool:
    """Whether a pure call is defined wherever it stands. It may yet read what its caller says it does not."""
    callee = call.called_function
    if callee is None or not callee.stated.speculatable or _copies_an_argument(call):
        return False
    if not callee.is_declaration and any(
        isinstance(each, Call) and not each.intrinsic for each in callee.instructions
    ):
        return False  # It might come back here, where its promise is the very thing to be shown.
    caller = call.function
    spares_argument = any(each.attributes.has("readnone") for each in caller.arguments)
    return not call.memory_access() or (caller.stated.memory & ANY_READ == ANY_READ and not spares_argument)


def _copies_an_argument(call: Call) -> bool:
    return any(call.parameter_attribute(index, "byval") for index in range(call.argument_count))


def _argument(value: Value) -> Hashable:
    if not isinstance(value, MetadataValue):
        return outline_of(value.type)
    if not isinstance(value.metadata, MetadataString):
        raise NotModelled("metadata as an argument")
    return value.metadata.text


@cache
def describe(instruction: Instruction) -> Event:
    opcode = instruction.opcode
    if opcode in (op.RET, op.RESUME):
        return RETURN if opcode == op.RET else UNWIND
    if isinstance(instruction, Call):
        return _describe_call(instruction)
    types = (outline_of(instruction.type), *map(_argument, instruction.operands))
    is_device = isinstance(instruction, MemoryAccess) and not instruction.ordering
    event = _plain((opcode, types, instruction.detail()), INACCESSIBLE_MEMORY if is_device else ANY_ACCESS)
    return Event(event.signature, event.contract, may_free=not is_device)


def _describe_call(call: Call) -> Event:
    callee = call.callee
    name = (
        (callee.text, callee.constraints, tuple(callee.keywords))
        if isinstance(callee, InlineAsm)
        # The stem of one that has no row may have lost more than its types.
        else call.intrinsic and (call.intrinsic if intrinsic_row_of(call).is_known else callee.name)
    )
    access = call.memory_access() | (INACCESSIBLE_MEMORY if is_volatile(call) else 0)
    if _copies_an_argument(call):
        # The copy is made whatever the callee says of itself.
        access |= READ_ARGUMENTS
    contract = contract_of(attribute_lists(call), call.function.layout, access)
    types = (outline_of(call.type), *map(_argument, call.operands[:-1]))
    fixed = len(call.signature.parameters) if call.signature.variadic else None
    signature = (
        name,
        types,
        fixed,
        call.convention,
        tuple(call.bundles),
        call.tail == "musttail",
        contract.interface,
    )
    may_free = bool(access & ANY_WRITE) and not call.stated.nofree
    return Event(signature, contract, not call.stated.nounwind, may_free)


def granted(source: Instruction, target: Instruction) -> Contract:
    """What the source states of its event. An indirect call has the promises of the function that it calls."""
    own = describe(source).contract
    if isinstance(source, Call) and isinstance(target, Call) and not isinstance(source.callee, Function):
        named = target.called_function
        callee = source.function.module.functions.get(named.name) if named else None
        if callee is not None and callee.is_declaration:
            return contract_of([source.attributes, callee.attributes], callee.layout, own.access)
    return own


def handler_of(call: Instruction) -> Hashable:
    """What decides which exceptions stop at this call. A mere cleanup is as good as none."""
    if call.opcode != op.INVOKE:
        return None
    pad = call.successors[1].first_non_phi()
    if not isinstance(pad, LandingPad):
        raise NotModelled(pad.opname)
    if not pad.operands:
        return None
    return pad.cleanup, constant_key(call.function.personality), *map(constant_key, pad.operands)
