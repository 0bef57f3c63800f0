"""Phis: dead cycles, cycles of one value, duplicates, and operations that all the inputs share."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.constants import ConstantInt, const_int
from midend.ir.debug_info import merged_location
from midend.ir.deletion import erase_if_dead_cycle
from midend.ir.instruction import Instruction, as_instruction
from midend.ir.instructions import GetElementPtr, Phi
from midend.ir.stated_facts import intersect_facts
from midend.ir.value import Value
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.support.budget import Budget

_LARGEST_WEB: Final = 16
_WIDEST_PHI: Final = Budget("instcombine.phis: widest phi", 64)
_TWIN_SEARCH: Final = 16


def combine_phi(phi: Phi, combiner: Combiner) -> Value | None:
    if not (0 < len(phi.operands) and _WIDEST_PHI.allows(len(phi.operands))):
        return None
    use = phi.first_use
    if use is not None and use.next is None and use.user.has_one_use() and erase_if_dead_cycle(phi):
        return phi
    return _only_source(phi) or _twin(phi) or _sink_operation(phi, combiner) or _sink_extension(phi, combiner)


def _only_source(phi: Phi) -> Value | None:
    """The one value that enters a web of phis, which then all equal it."""
    web = [phi]
    source: Value | None = None
    for member in web:
        if not _WIDEST_PHI.allows(len(member.operands)):
            return None
        for operand in member.operands:
            if isinstance(operand, Phi):
                if operand not in web:
                    if len(web) == _LARGEST_WEB:
                        return None
                    web.append(operand)
            elif source is not None and source is not operand:
                return None
            else:
                source = operand
    return source


def _twin(phi: Phi) -> Value | None:
    other = phi.previous
    for _ in range(_TWIN_SEARCH):
        if not isinstance(other, Phi):
            break
        if other.type is phi.type and other.flags == phi.flags and _same_inputs(phi, other):
            return other
        other = other.previous
    return None


def _same_inputs(phi: Phi, other: Phi) -> bool:
    for index in range(len(phi.operands)):
        block = phi.blocks[index]
        theirs = other.operands[index] if other.blocks[index] is block else other.value_from(block)
        if theirs is not phi.operands[index]:
            return False
    return True


def _differing_operand(phi: Phi, first: Instruction) -> int:
    """The one operand in which the inputs differ, if they are one operation and feed only the phi; else -1."""
    differing = -1
    for incoming in phi.operands:
        if (
            not isinstance(incoming, Instruction)
            or not incoming.has_one_use()
            or not incoming.same_operation(first)
        ):
            return -1
        for index in range(len(first.operands)):
            mine = incoming.operands[index]
            if mine is not first.operands[index]:
                if mine.type is not first.operands[index].type or (differing >= 0 and differing != index):
                    return -1
                differing = index
    return differing


def _sink_operation(phi: Phi, combiner: Combiner) -> Value | None:
    """`phi(x + c, y + c)` is `phi(x, y) + c`."""
    first = phi.operands[0]
    if not ((first.row.is_elementary or first.opcode == op.GETELEMENTPTR) or first.opcode == op.EXTRACTVALUE):
        return None
    position = phi.block.insertion_point()
    if first.opcode == op.SELECT or position is None:
        return None
    model = as_instruction(first)
    differing = _differing_operand(phi, model) if len(phi.operands) > 1 else -1
    if differing < 0 or first.row.is_division:
        return None
    type = model.operands[differing].type
    if type.is_int and phi.type.is_int and type.width > phi.type.width and first.row.is_cast:
        return None
    if type.is_int and phi.type.is_int and type is not phi.type and not combiner.may_retype(phi.type, type):
        return None
    for index, operand in enumerate(model.operands):
        if index != differing and isinstance(operand, Instruction) and operand.parent is phi.parent:
            return None
    for incoming in phi.operands:
        # A constant is cheaper where it is than in a register, and an address into a slot lets the slot be split.
        varying = incoming.operands[differing]
        if varying.row.is_constant or (isinstance(model, GetElementPtr) and varying.opcode == op.ALLOCA):
            return None
    merged = Phi(type)
    operands = model.operands.copy()
    operands[differing] = merged
    result = model.clone(operands)
    for index, incoming in enumerate(phi.operands):
        merged.add_incoming(incoming.operands[differing], phi.blocks[index])
        intersect_facts(result, as_instruction(incoming), True)
        result.location = merged_location(result.location, as_instruction(incoming).location)
    merged.insert_before(phi)
    result.insert_before(position)
    twin = _twin(merged)
    if twin is not None:
        merged.replace_with(twin)
    combiner.push(twin or merged)
    combiner.push(result)
    return result


def _sink_extension(phi: Phi, combiner: Combiner) -> Value | None:
    """A phi of several `zext`s and of small constants is the `zext` of a narrow phi."""
    extensions = [incoming for incoming in phi.operands if incoming.opcode == op.ZEXT]
    position = phi.block.insertion_point() if len(extensions) > 1 else None
    if position is None or not phi.type.is_int:
        return None
    type = extensions[0].operands[0].type
    inputs: list[Value] = []
    for incoming in phi.operands:
        if isinstance(incoming, ConstantInt) and incoming.value >> type.width == 0:
            inputs.append(const_int(type, incoming.value))
        elif incoming.opcode == op.ZEXT and incoming.operands[0].type is type and incoming.has_one_use():
            inputs.append(incoming.operands[0])
        else:
            return None
    if not combiner.may_retype(phi.type, type):
        return None
    narrow = Phi(type)
    for index, value in enumerate(inputs):
        narrow.add_incoming(value, phi.blocks[index])
    narrow.insert_before(phi)
    result = Instruction(op.ZEXT, phi.type, [narrow])
    result.insert_before(position)
    combiner.push(narrow)
    combiner.push(result)
    return result
