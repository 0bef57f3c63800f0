"""`memcpyopt`: copy from where the bytes came from, or do not copy at all.

A copy's source is traced through MemorySSA to an earlier copy, a `memset`, a constant or fresh memory. A call that
fills a temporary for one copy fills the destination instead. The temporaries that this strands are left to `dse`.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.calls.library import may_introduce_call
from midend.analysis.memory.alias import NO_ALIAS, AliasAnalysis, Location, argument_location
from midend.analysis.memory.alias_tags import may_change_type, may_retype_in_place
from midend.analysis.memory.escapes import call_captures
from midend.analysis.memory.memory_ssa import LIVE_ON_ENTRY, MemorySSA, memory_effects
from midend.analysis.memory.pointers import initial_value, underlying_object
from midend.analysis.memory.speculation import is_dereferenceable, known_alignment
from midend.cfg.dominators import dominators
from midend.cfg.order import reverse_postorder
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import ConstantInt, const_int, is_zero
from midend.ir.deletion import erase_with_operands
from midend.ir.effects import WRITES, may_leave
from midend.ir.function import Argument, Function
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Load, Store
from midend.ir.layout import common_alignment
from midend.ir.reporting import count
from midend.ir.schema import metadata as md
from midend.ir.schema.payloads import CAPTURES_ALL
from midend.ir.stated_facts import keep_metadata
from midend.ir.types import I8, I64
from midend.ir.value import Value
from midend.support.budget import Budget

_MOST_ROUNDS: Final = Budget("scalar.memcpyopt: most rounds", 4)
_LONGEST_GAP: Final = Budget("scalar.memcpyopt: longest gap", 32)


@final
class _Origin:
    """Where copied bytes come from: `offset` bytes after a pointer, a repeated `i8`, or with None nowhere."""

    def __init__(self, value: Value | None, offset: int = 0, alignment: int = 1) -> None:
        self.value = value
        self.offset = offset
        self.alignment = alignment
        self.may_overlap = False


def run(function: Function) -> None:
    memory = MemorySSA(function)
    copies: list[Call] = []
    by_value: list[tuple[Call, int]] = []
    for block in reverse_postorder(function):
        for instruction in block.instructions:
            if isinstance(instruction, Store) and instruction.value.type.is_aggregate:
                made = _as_block_operation(memory.aliases, instruction)
                if made is not None and made.intrinsic != "memset":
                    copies.append(made)
            elif isinstance(instruction, Call):
                if _is_copy(instruction):
                    copies.append(instruction)
                for index, attributes in enumerate(instruction.attributes.parameters):
                    if attributes.byval is not None and index < instruction.argument_count:
                        by_value.append((instruction, index))
    for copy in copies:
        _fill_destination_directly(memory.aliases, copy)
    for _ in range(_MOST_ROUNDS.size):
        plan = [(copy, _trace_copy(memory, copy)) for copy in copies if not copy.erased]
        epoch = function.epoch
        copies = [_rewrite(copy, origin) for copy, origin in plan]
        if function.epoch == epoch:
            break
    else:
        _MOST_ROUNDS.run_out()
    for call, index, source in [
        (call, index, _trace_argument(memory, call, index)) for call, index in by_value
    ]:
        call.set_operand(index, source)


def _is_copy(instruction: Instruction | None) -> bool:
    if instruction is None or intrinsic_of(instruction) not in ("memcpy", "memmove"):
        return False
    return is_zero(instruction.operands[3])


def _between(first: Instruction, last: Instruction) -> list[Instruction] | None:
    """The instructions between two of one block; None if they are far apart or not in that order."""
    found: list[Instruction] = []
    instruction = last.previous
    while instruction is not None and _LONGEST_GAP.has_room(len(found)):
        if instruction is first:
            return found
        found.append(instruction)
        instruction = instruction.previous
    return None


def _as_block_operation(aliases: AliasAnalysis, store: Store) -> Call | None:
    """Turn the store of a zero aggregate into a `memset`, and that of one just loaded into a copy."""
    value = store.value
    size = aliases.layout.store_size(value.type)
    if not store.is_simple or size <= 0 or aliases.layout.non_integral:
        return None
    builder = Builder(before=store)
    if is_zero(value) and may_introduce_call(store.function, "memset"):
        made = builder.memset(store.pointer, const_int(I8, 0), const_int(I64, size), store.alignment)
    elif isinstance(value, Load) and value.is_simple and value.has_one_use():
        source = aliases.location(value).untyped()
        between = _between(value, store)
        if between is None or any(
            memory_effects(each) and aliases.mod_ref(each, source) & WRITES for each in between
        ):
            return None
        stem = "memcpy" if aliases.alias(source, aliases.location(store)) == NO_ALIAS else "memmove"
        if not may_introduce_call(store.function, stem):
            return None
        made = builder.memcpy(
            store.pointer, value.pointer, const_int(I64, size), (store.alignment, value.alignment), stem
        )
    else:
        return None
    store.erase()
    if isinstance(value, Load):
        value.erase()
    count("Number of aggregate stores made block operations")
    return made


def _trace(memory: MemorySSA, reader: Call, source: Location, length: Value) -> _Origin | None:
    """Another place to get the bytes that a call reads."""
    aliases = memory.aliases
    access = memory.access(reader)
    if access is None:
        return None
    target = underlying_object(source.pointer)
    if isinstance(target, GlobalVariable) and target.is_constant:
        contents = target.definitive_initializer()
        return _Origin(const_int(I8, 0)) if contents is not None and is_zero(contents) else None
    clobber = memory.clobber_of_location(access.previous, source)
    writer = clobber.instruction
    if clobber.kind == LIVE_ON_ENTRY and target.opcode == op.ALLOCA:
        return _Origin(None)
    if not isinstance(writer, Call):
        return None
    if writer.intrinsic == "lifetime.start":
        return _Origin(None) if writer.operands[writer.argument_count - 1] is target else None
    if writer is target:
        fresh = initial_value(writer, I8)
        return None if fresh is None else _Origin(fresh if is_zero(fresh) else None)
    if not _is_copy(writer) and writer.intrinsic != "memset":
        return None
    offset = aliases.distance(writer.operands[0], source.pointer)
    written = writer.operands[2]
    if offset is None or offset < 0:
        return None
    if isinstance(written, ConstantInt) and isinstance(length, ConstantInt):
        if offset + length.value > written.value:
            return None
    elif offset or written is not length:
        return None
    if writer.intrinsic == "memset":
        return _Origin(writer.operands[1])
    # The earlier copy's source must have stayed as it was, through that copy too.
    earlier = argument_location(writer, 1).untyped()
    change = memory.clobber_of_location(access.previous, earlier)
    if not (
        memory.dominates(change, clobber.previous) or (change is clobber and writer.intrinsic == "memcpy")
    ):
        return None
    if not memory.dominates(change, clobber) or writer.operands[1].type is not source.pointer.type:
        return None
    return _Origin(writer.operands[1], offset, common_alignment(writer.parameter_alignment(1), offset))


def _trace_copy(memory: MemorySSA, copy: Call) -> _Origin | None:
    aliases = memory.aliases
    if not _is_copy(copy):
        return None
    destination = Location(copy.operands[0], argument_location(copy, 0).size)
    source = argument_location(copy, 1)
    if is_zero(copy.operands[2]):
        return _Origin(None)
    if aliases.distance(destination.pointer, source.pointer) == 0:
        return None if may_retype_in_place(copy) else _Origin(None)
    origin = _trace(memory, copy, source, copy.operands[2])
    if origin is None:
        if copy.intrinsic == "memmove" and (
            aliases.is_constant(source) or aliases.alias(destination, source) == NO_ALIAS
        ):
            return _Origin(source.pointer, 0, copy.parameter_alignment(1))
    elif origin.value is not None and origin.value.type.is_pointer:
        if origin.offset == 0 and aliases.distance(origin.value, source.pointer) == 0:
            return None
        extent = Location(origin.value, source.size + origin.offset if source.size >= 0 else source.size)
        origin.may_overlap = (
            not aliases.is_constant(extent) and aliases.alias(destination, extent) != NO_ALIAS
        )
    return origin


def _rewrite(copy: Call, origin: _Origin | None) -> Call:
    """Carry out one step of the plan, and give what is there in the copy's place."""
    if origin is None:
        return copy
    builder = Builder(before=copy)
    destination = copy.operands[0]
    length = copy.operands[2]
    made = copy
    if origin.value is not None:
        stem = "memset" if origin.value.type is I8 else "memmove" if origin.may_overlap else "memcpy"
        if stem != copy.intrinsic and stem == copy.function.name:
            return copy  # The library function would call itself.
        alignment = copy.parameter_alignment(0)
        if stem == "memset":
            made = builder.memset(destination, origin.value, length, alignment)
        else:
            source = builder.offset(origin.value, origin.offset)
            made = builder.memcpy(destination, source, length, (alignment, origin.alignment), stem)
    # Its operands stay, since later steps of the plan may name them.
    copy.erase()
    count("Number of copies simplified")
    return made


def _trace_argument(memory: MemorySSA, call: Call, index: int) -> Value:
    """What to pass for a `byval` argument: the call copies it anyway."""
    pointer = call.operands[index]
    attributes = call.attributes.parameter(index)
    type = attributes.byval
    layout = memory.aliases.layout
    size = -1 if type is None else layout.size(type)
    if size <= 0 or not attributes.alignment or call.tail in ("tail", "musttail"):
        return pointer
    if max(attributes.dereferenceable, attributes.dereferenceable_or_null) > size:
        return pointer
    origin = _trace(memory, call, Location(pointer, size), const_int(I64, size))
    if origin is None or origin.value is None or origin.value.type is not pointer.type or origin.offset:
        return pointer
    aligned = max(origin.alignment, known_alignment(origin.value, layout)) >= attributes.alignment
    return origin.value if aligned and call.metadata is None else pointer


def _fill_destination_directly(aliases: AliasAnalysis, copy: Call) -> None:
    """`f(temporary); copy(destination, temporary)` becomes `f(destination)`."""
    destination, temporary = copy.operands[0], copy.operands[1]
    size = argument_location(copy, 0).size
    if not isinstance(temporary, Alloca) or temporary.inalloca or size <= 0 or temporary.size() != size:
        return
    users = [
        user
        for user in temporary.users()
        if user is not copy and not intrinsic_of(user).startswith("lifetime")
    ]
    producer = users[0] if len(users) == 1 else None
    if not isinstance(producer, Call) or producer.intrinsic or destination.type is not temporary.type:
        return
    if may_change_type(copy):
        return  # The call would write the destination with the temporary's types.
    index = producer.operands.index(temporary)
    between = _between(producer, copy)
    if between is None or index >= producer.argument_count or call_captures(producer, index):
        return
    # A call that looks at the address could tell the two places apart.
    if producer.parameter(index).any_captures and producer.parameter(index).any_captures != CAPTURES_ALL:
        return
    # The temporary must start out undefined each time, or the call could read what it left there before.
    if not (producer.block.is_entry or _starts_just_before(temporary, producer)):
        return
    # The destination is now written earlier, perhaps even if the copy is never reached. Nobody may notice.
    target = underlying_object(destination)
    leaves = may_leave(producer) or any(may_leave(each) for each in between)
    if isinstance(target, Argument):
        attributes = target.attributes
        if not (attributes.noalias and attributes.writable):
            return
        if leaves and not attributes.dead_on_unwind:
            return
    elif not isinstance(target, Alloca) or target is temporary:
        return
    if not aliases.is_private(destination, copy) or not dominators(copy.function).value_dominates(
        destination, producer
    ):
        return
    if not is_dereferenceable(destination, size, temporary.alignment, aliases.layout, producer, False):
        return
    place = Location(destination, size)
    for each in [producer, *between]:
        if memory_effects(each) and aliases.mod_ref(each, place, None, True):
            return
    for each in between:
        if temporary in each.operands:
            return
    producer.set_operand(index, destination)
    keep_metadata(producer, md.SPECULATED)
    erase_with_operands(copy)
    count("Number of call slots used")


def _starts_just_before(temporary: Alloca, producer: Call) -> bool:
    for user in temporary.users():
        if (
            isinstance(user, Call)
            and user.intrinsic == "lifetime.start"
            and _between(user, producer) is not None
        ):
            return True
    return False
