"""Weakening what flags, metadata and attributes state, when an instruction is moved or stands for another."""

from __future__ import annotations

from typing import Final

from midend.ir.attributes import AttributeList, AttributeSet, attribute_set
from midend.ir.call import Call
from midend.ir.flags import POISON_FLAGS
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.metadata import same_metadata

# As metadata or as attributes of a result, these give poison when they are broken.
_POISON_FACTS: Final = ["range", "nonnull", "align", "nofpclass"]
_UNDEFINED_BEHAVIOUR_ATTRIBUTES: Final = ["noundef", "dereferenceable", "dereferenceable_or_null"]
# Metadata that says nothing about what is allowed to happen.
_HINTS: Final = ["annotation", "prof", "unpredictable", "fpmath", "llvm.loop", "DIAssignID", "srcloc"]
# Attributes that only promise something, so that a call is still right without them.
_PROMISES: Final = frozenset(
    "align captures cold dead_on_return dead_on_unwind dereferenceable dereferenceable_or_null hot initializes "
    "memory mustprogress noalias nocallback nofpclass nofree nonnull norecurse noreturn nosync noundef "
    "nounwind range readnone readonly returned speculatable willreturn writable writeonly".split()
)


def keep_metadata(instruction: Instruction, names: list[str]) -> None:
    """Remove all attachments but these."""
    if instruction.metadata is not None:
        for name in list(instruction.metadata):
            if name not in names:
                instruction.set_metadata(name, None)


def states_poison(instruction: Instruction) -> bool:
    """Whether `drop_poison_facts` would change it."""
    if instruction.flags & POISON_FLAGS:
        return True
    if instruction.metadata is not None:
        for name in _POISON_FACTS:
            if name in instruction.metadata:
                return True
    if isinstance(instruction, Call):
        result = instruction.attributes.result
        return result.without(_POISON_FACTS) is not result
    return False


def drop_poison_facts(instruction: Instruction) -> None:
    """Remove the flags, metadata and result attributes that can make its value poison."""
    instruction.set_flags(instruction.flags & ~POISON_FLAGS)
    if instruction.metadata is not None:
        for name in _POISON_FACTS:
            instruction.set_metadata(name, None)
    if isinstance(instruction, Call):
        attributes = instruction.attributes
        instruction.set_attributes(attributes.with_result(attributes.result.without(_POISON_FACTS)))


def drop_facts_for_speculation(instruction: Instruction) -> None:
    """Remove what would be undefined behaviour to break, before it runs where it did not run before."""
    if instruction.metadata is not None:
        keep_metadata(instruction, _POISON_FACTS + _HINTS)
    if isinstance(instruction, Call):
        old = instruction.attributes
        parameters = [each.without(_UNDEFINED_BEHAVIOUR_ATTRIBUTES) for each in old.parameters]
        result = old.result.without(_UNDEFINED_BEHAVIOUR_ATTRIBUTES)
        instruction.set_attributes(AttributeList(old.function, result, parameters))


def _shared(first: AttributeSet, second: AttributeSet) -> AttributeSet | None:
    if first is second:
        return first
    kept = []
    for attribute in first.attributes + second.attributes:
        mine = first.get(attribute.name)
        theirs = second.get(attribute.name)
        if mine is not None and theirs is not None and mine.text == theirs.text:
            kept.append(attribute)
        elif attribute.name not in _PROMISES:
            return None
        elif attribute.name == "align" and (first.has("byval") or first.has("byref")):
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
    undefined behaviour to break, such as its alignment and its alias tags, still holds.
    """
    survivor.set_flags(survivor.flags & twin.flags if survivor.opcode == twin.opcode else 0)
    metadata = survivor.metadata
    if metadata is not None and metadata is not twin.metadata:
        # With !noundef, a broken !range was undefined behaviour before, and not merely poison.
        certain = not moves and "noundef" in metadata
        for name, node in metadata.items():
            if moves or (name in _POISON_FACTS and not certain) or name == "fpmath":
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
