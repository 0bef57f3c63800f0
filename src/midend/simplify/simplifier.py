"""The simplifier: finds a value that exists already, or a constant, to stand for an instruction.

It never creates or changes an instruction. The value that it gives refines the instruction's, and is available
wherever the given operands are. The instruction may still have effects, so replace its uses and erase it only if
it is then dead.

An optimistic solver asks with `Query(layout, use_undef=False, trust_flags=False)`. Then undef and poison are opaque
operands, and no flag, metadata or result attribute of an instruction is relied on.
"""

from __future__ import annotations

from midend.analysis.facts.poison import is_well_defined
from midend.analysis.facts.query import Query
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, GetElementPtr, Load, MemberAccess, Phi
from midend.ir.value import Value
from midend.simplify.fold import fold_values, load_through
from midend.simplify.operations import members
from midend.simplify.operations.arithmetic import is_foldable, simplify_binary, simplify_cast
from midend.simplify.operations.calls import simplify_call
from midend.simplify.operations.comparisons import simplify_compare
from midend.simplify.operations.identities import by_identity
from midend.simplify.operations.selection import simplify_phi, simplify_select, thread_over_choice

__all__ = ["Query", "simplify", "simplify_binary", "simplify_compare", "simplify_select", "simplify_with"]


def simplify(instruction: Instruction, in_context: bool = False) -> Value | None:
    """A simpler value for an instruction that is in a block.

    With `in_context`, the conditions and assumptions that dominate it count too; that needs the dominator tree.
    """
    query = Query(instruction.function.layout, True, True, instruction if in_context else None)
    return simplify_with(instruction, instruction.operands, query)


def simplify_with(instruction: Instruction, operands: list[Value], query: Query) -> Value | None:
    """A simpler value for the instruction, if its operands were these. It is never the instruction itself."""
    opcode = instruction.opcode
    if not instruction.row.gives_value or opcode == op.ALLOCA:
        return None
    found: Value | None = None
    if opcode != op.PHI and _all_foldable(operands, query):
        found = _folded(instruction, operands, query)
    if found is None:
        found = _simplified(instruction, operands, query)
    return None if found is instruction else found


def _all_foldable(operands: list[Value], query: Query) -> bool:
    for operand in operands:
        if not is_foldable(operand, query):
            return False
    return True


def _folded(instruction: Instruction, operands: list[Value], query: Query) -> Value | None:
    if isinstance(instruction, Call) and operands[-1] is not instruction.callee:
        return None
    return fold_values(instruction, operands, query.layout)


def _simplified(instruction: Instruction, operands: list[Value], query: Query) -> Value | None:
    opcode = instruction.opcode
    flags = instruction.flags if query.trust_flags else 0
    if isinstance(instruction, Load):
        return load_through(operands[0], instruction.type, query.layout) if instruction.is_unordered else None
    if isinstance(instruction, GetElementPtr):
        return members.simplify_address(instruction, operands, query)
    if op.is_binary(opcode):
        found = simplify_binary(opcode, flags, operands[0], operands[1], query)
        return thread_over_choice(instruction, operands, query) if found is None else found
    if isinstance(instruction, Compare):
        found = simplify_compare(instruction.predicate, flags, operands[0], operands[1], query)
        return thread_over_choice(instruction, operands, query) if found is None else found
    if isinstance(instruction, Phi):
        return simplify_phi(instruction, operands, query)
    if isinstance(instruction, Call):
        return simplify_call(instruction, operands, flags, query)
    if op.is_cast(opcode):
        return simplify_cast(opcode, flags, operands[0], instruction.type, query)
    if opcode == op.SELECT:
        return simplify_select(operands[0], operands[1], operands[2], flags, query)
    if isinstance(instruction, MemberAccess):
        if opcode == op.EXTRACTVALUE:
            return members.simplify_extract_value(operands[0], instruction.indices, query)
        return members.simplify_insert_value(operands[0], operands[1], instruction.indices, query)
    if opcode == op.EXTRACTELEMENT:
        return members.simplify_extract_element(operands[0], operands[1], query)
    if opcode == op.INSERTELEMENT:
        return members.simplify_insert_element(operands[0], operands[1], operands[2], query)
    if opcode == op.SHUFFLEVECTOR:
        return members.simplify_shuffle(operands[0], operands[1], operands[2], instruction.type, query)
    if opcode == op.FREEZE:
        return operands[0] if is_well_defined(operands[0], False, query) else None
    return by_identity(opcode, instruction.type, operands, flags, 0, query)
