"""Objects that nothing reads, and stack copies of constants."""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.speculation import is_dereferenceable
from midend.edit.promotion import is_lifetime_marker
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.allocation import allocator_kinds, releases
from midend.ir.call import Call
from midend.ir.constants import const_bool, is_zero
from midend.ir.deletion import erase_together
from midend.ir.instruction import Instruction, as_instruction
from midend.ir.instructions import Alloca, Compare, Load, Store
from midend.ir.schema.payloads import ALIGNED
from midend.ir.types import I1
from midend.ir.value import Value
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.simplify.folding.memory import constant_contents
from midend.support.budget import Budget

_MOST_USES: Final = Budget("instcombine.allocations: most uses", 256)


def combine_alloca(alloca: Alloca, combiner: Combiner) -> Value | None:
    if alloca.inalloca or alloca.swifterror:
        return None
    return remove_if_unread(alloca, combiner) or _read_constant_directly(alloca, combiner)


def _is_plain_copy(call: Call) -> bool:
    return call.intrinsic_row.is_plain_block_operation and is_zero(call.operands[3])


def remove_if_unread(allocation: Instruction, combiner: Combiner) -> Value | None:
    """Erase an object that is only written, freed and tested for null; then the allocation cannot have failed."""
    doomed = [allocation]
    pointers = [allocation]
    # A request for an impossible alignment is certain to fail.
    may_succeed = isinstance(allocation, Call) and not allocator_kinds(allocation) & ALIGNED
    for pointer in pointers:
        use = pointer.first_use
        while use is not None:
            user = as_instruction(use.user)
            if user.opcode == op.GETELEMENTPTR:
                pointers.append(user)
            elif isinstance(user, Store):
                if use.index != 1 or user.volatile or user.ordering:
                    return None
            elif isinstance(user, Compare):
                if (
                    not may_succeed
                    or pointer is not allocation
                    or not is_zero(user.operands[1])
                    or user.type is not I1
                ):
                    return None
                if not predicates.is_equality(user.predicate):
                    return None
            elif not isinstance(user, Call) or user.opcode != op.CALL or user.has_uses():
                return None
            elif not is_lifetime_marker(user):
                if use.index != 0 or not (
                    _is_plain_copy(user) or (isinstance(allocation, Call) and releases(user, allocation))
                ):
                    return None
            if not _MOST_USES.allows(len(doomed)):
                return None
            doomed.append(user)
            use = use.next
    operands = [operand for instruction in doomed for operand in instruction.operands]
    for instruction in doomed:
        if isinstance(instruction, Compare):
            combiner.replace_uses(instruction, const_bool(instruction.predicate == predicates.NE))
    erase_together(list(dict.fromkeys(doomed)))
    for operand in operands:
        combiner.lost_use(operand)
    return allocation


def _read_constant_directly(alloca: Alloca, combiner: Combiner) -> Value | None:
    """A slot that is written only by one copy from a constant global, and otherwise read, can be that global."""
    copy: Call | None = None
    markers: list[Instruction] = []
    pointers: list[Value] = [alloca]
    budget = _MOST_USES.size
    for pointer in pointers:
        use = pointer.first_use
        while use is not None:
            user = use.user
            budget -= 1
            if budget < 0:
                _MOST_USES.run_out()
                return None
            if user.opcode == op.GETELEMENTPTR:
                pointers.append(user)
            elif isinstance(user, Call) and is_lifetime_marker(user):
                markers.append(user)
            elif isinstance(user, Call) and _is_plain_copy(user):
                if use.index == 0:
                    if copy is not None or pointer is not alloca:
                        return None
                    copy = user
            elif not isinstance(user, Load) or not user.is_simple:
                return None
            use = use.next
    source = None if copy is None else copy.operands[1]
    if copy is None or source is None or constant_contents(source) is None or source.type is not alloca.type:
        return None
    if not is_dereferenceable(source, alloca.size(), alloca.alignment, combiner.layout):
        return None
    for instruction in [copy, *markers]:
        combiner.erase(instruction)
    return source
