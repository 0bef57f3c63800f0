"""Weakening what flags, metadata and attributes state, when an instruction is moved or stands for another."""

from __future__ import annotations

from midend.ir.attributes import AttributeList, AttributeSet, attribute_set
from midend.ir.call import Call
from midend.ir.flags import FAST, NINF, NNAN, POISON_FLAGS
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.metadata import same_metadata
from midend.ir.schema import attributes as attr
from midend.ir.schema import metadata as md


def keep_metadata(instruction: Instruction, traits: int) -> None:
    """Remove the attachments that have none of these traits."""
    if instruction.metadata is not None:
        for name in instruction.metadata:
            if not md.metadata_row(name).traits & traits:
                instruction.set_metadata(name, None)


def drop_metadata(instruction: Instruction, traits: int) -> None:
    """Remove the attachments that have one of these traits."""
    if instruction.metadata is not None:
        for name in instruction.metadata:
            if md.metadata_row(name).traits & traits:
                instruction.set_metadata(name, None)


def copy_metadata(source: Instruction, target: Instruction, traits: int) -> None:
    if source.metadata is not None:
        for name, node in source.metadata.items():
            if md.metadata_row(name).traits & traits:
                target.set_metadata(name, node)


def states_poison(instruction: Instruction) -> bool:
    """Whether `drop_poison_facts` would change it."""
    if instruction.flags & POISON_FLAGS:
        return True
    if instruction.metadata is not None:
        for name in instruction.metadata:
            if md.metadata_row(name).traits & md.GIVES_POISON:
                return True
    return isinstance(instruction, Call) and instruction.attributes.result.traits & attr.GIVES_POISON != 0


def drop_poison_facts(instruction: Instruction) -> None:
    """Remove the flags, metadata and result attributes that can make its value poison."""
    instruction.set_flags(instruction.flags & ~POISON_FLAGS)
    drop_metadata(instruction, md.GIVES_POISON)
    if isinstance(instruction, Call):
        attributes = instruction.attributes
        instruction.set_attributes(attributes.with_result(attributes.result.without_trait(attr.GIVES_POISON)))


def prepare_for_reuse(load: Instruction) -> None:
    """Its value is about to stand for that of another load, which may state nothing."""
    if load.get_metadata(md.NOUNDEF) is None:
        drop_poison_facts(load)
    drop_metadata(load, md.SCOPED)


def drop_facts_for_speculation(instruction: Instruction) -> None:
    """Remove what would be undefined behaviour to break, before it runs where it did not run before."""
    keep_metadata(instruction, md.SPECULATED)
    if isinstance(instruction, Call):
        old = instruction.attributes
        parameters = [each.without_trait(attr.DEMANDS_VALUE) for each in old.parameters]
        result = old.result.without_trait(attr.DEMANDS_VALUE)
        instruction.set_attributes(AttributeList(old.function, result, parameters))


def regrouped_flags(flags: int) -> int:
    """The fast-math flags of a sum or a product whose terms meet in another order, and so may overflow."""
    return flags & FAST & ~(NINF | NNAN)


def _shared(first: AttributeSet, second: AttributeSet) -> AttributeSet | None:
    if first is second:
        return first
    kept = []
    for attribute in first.attributes + second.attributes:
        mine = first.get(attribute.name)
        theirs = second.get(attribute.name)
        if mine is not None and theirs is not None and mine.text == theirs.text:
            kept.append(attribute)
        elif not attribute.row.traits & attr.DROPPABLE:
            return None
        elif attribute.name == attr.ALIGN and first.pointee is not None:
            return None
    return attribute_set(kept)


def _shared_attributes(first: Call, second: Call) -> AttributeList | None:
    """The attributes that both calls have; None if they differ in one that cannot be dropped."""
    mine = first.attributes
    theirs = second.attributes
    if mine.same_as(theirs):
        return mine
    function = _shared(mine.function, theirs.function)
    result = _shared(mine.result, theirs.result)
    parameters: list[AttributeSet] = []
    for index in range(max(len(mine.parameters), len(theirs.parameters))):
        parameter = _shared(mine.parameter(index), theirs.parameter(index))
        if parameter is None:
            return None
        parameters.append(parameter)
    return None if function is None or result is None else AttributeList(function, result, parameters)


def can_merge(first: Instruction, second: Instruction) -> bool:
    """Whether one instruction can stand for both, given equal operands and `intersect_facts`."""
    if not first.same_operation(second):
        return False
    if isinstance(first, Call) and isinstance(second, Call):
        return _shared_attributes(first, second) is not None
    return True


def intersect_facts(survivor: Instruction, twin: Instruction, moves: bool = False) -> None:
    """Keep on `survivor` only what `twin` states too, before it takes over the twin's uses.

    Unless it `moves` or takes over the twin's work, the survivor still runs just where it did. Then what is
    undefined behaviour to break, such as its alignment and its type tag, still holds. Scopes do not: LLVM's inliner
    gives them to a speculated load too, which is harmless only while that is unused.
    """
    survivor.set_flags(survivor.flags & twin.flags if survivor.opcode == twin.opcode else 0)
    metadata = survivor.metadata
    if metadata is not None and metadata is not twin.metadata:
        # With !noundef, a broken !range was undefined behaviour before, and not merely poison.
        certain = not moves and md.NOUNDEF in metadata
        for name, node in metadata.items():
            doubtful = md.SCOPED if certain else md.SCOPED | md.GIVES_POISON
            if moves or md.metadata_row(name).traits & doubtful or name == md.FPMATH:
                if survivor.type is not twin.type or not same_metadata(node, twin.get_metadata(name)):
                    survivor.set_metadata(name, None)
    if moves and isinstance(survivor, MemoryAccess) and isinstance(twin, MemoryAccess):
        survivor.set_alignment(min(survivor.alignment, twin.alignment))
    if isinstance(survivor, Call):
        shared = _shared_attributes(survivor, twin) if isinstance(twin, Call) else None
        if shared is None:
            drop_poison_facts(survivor)
        else:
            survivor.set_attributes(shared)
        if moves and isinstance(twin, Call) and survivor.tail != twin.tail:
            survivor.set_tail("notail" if "notail" in (survivor.tail, twin.tail) else "")
