"""`instcombine`: rewrites instructions into fewer, cheaper and canonical ones. It leaves the CFG alone.

Each instruction goes through the simplifier, then the rules of the `.rules` files, then the plain code for its kind.
A rule decreases the measure of `simplify.rules.cost`. The plain code never raises the function's price, which
docs/peepholes.md defines; at an equal price it moves one way towards a canonical form. Should two rewrites ever undo
each other, the run still ends, when it has spent its allowance; `-verify-analyses` reports that as a fault.
"""

from __future__ import annotations

from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.deletion import is_removable
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Compare, GetElementPtr, Load, MemberAccess, Phi, Store, Switch
from midend.ir.reporting import count, give_up, trace, tracing
from midend.ir.types import I1
from midend.ir.value import Value
from midend.passes.scalar.instcombine import (
    addresses,
    aggregates,
    allocations,
    bits,
    calls,
    casts,
    choices,
    conditions,
    floats,
    memory,
    phis,
)
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.passes.scalar.instcombine.rule_files import RULES
from midend.passes.scalar.instcombine.sinking import sink
from midend.simplify.rules.probes import code_of
from midend.simplify.rules.replacement import build
from midend.simplify.rules.terms import commutes
from midend.simplify.simplifier import Query, simplify_with


def run(function: Function) -> None:
    settle(Combiner(function))
    function.finished_at["instcombine"] = function.epoch


def settle(combiner: Combiner) -> None:
    instruction = combiner.take()
    while instruction is not None:
        if combiner.allowance < 0:
            give_up(f"it does not settle at {instruction.label()}")
            break
        visit(instruction, combiner)
        instruction = combiner.take()


def visit(instruction: Instruction, combiner: Combiner) -> None:
    if instruction.first_use is None and is_removable(instruction):
        combiner.erase(instruction)
        return
    previous = instruction.previous
    result = _combine(instruction, combiner)
    if result is None:
        sink(instruction, combiner)
        return
    count("Number of instructions combined")
    combiner.allowance -= 1
    if instruction.erased:
        return
    if result is instruction:
        combiner.push_users(instruction)
        combiner.push(instruction)
    else:
        combiner.replace_uses(instruction, result)
    combiner.push_between(previous, instruction)
    if result is not instruction and is_removable(instruction):
        combiner.erase(instruction)


def _query_for(instruction: Instruction, combiner: Combiner) -> Query:
    """Dominating conditions are looked up only for the operations that they often settle."""
    opcode = instruction.opcode
    if instruction.type is I1 or opcode == op.SELECT or opcode == op.SEXT or op.is_division(opcode):
        return combiner.query
    return combiner.query if opcode in (op.FREEZE, op.PHI, op.CALL) else combiner.anywhere


def _combine(instruction: Instruction, combiner: Combiner) -> Value | None:
    query = _query_for(instruction, combiner)
    found: Value | None = None
    if instruction.first_use is not None:
        found = simplify_with(instruction, instruction.operands, query)
    code = code_of(instruction)
    if found is None and (op.ROWS[code].is_elementary or not op.ROWS[code].is_instruction):
        found = _by_rule(instruction, code, query)
    return _by_code(instruction, combiner) if found is None else found


def _by_rule(instruction: Instruction, code: int, query: Query) -> Value | None:
    operands = instruction.operands
    predicate = 0
    if isinstance(instruction, Compare):
        if conditions.canonicalize_compare(instruction):
            return instruction
        predicate = instruction.predicate
    elif commutes(code) and operands[0].row.is_constant and not operands[1].row.is_constant:
        instruction.swap_operands()
        return instruction
    found = RULES.find(code, instruction.type, operands, instruction.flags, predicate, query)
    if found is None or (isinstance(instruction, Call) and instruction.tail == "musttail"):
        return None
    if tracing():
        trace(f"{str(instruction).strip()}    ; {found.rule.text}")
    return build(found.target, instruction.type, found.match, Builder(before=instruction))


def _by_code(instruction: Instruction, combiner: Combiner) -> Value | None:
    opcode = instruction.opcode
    if isinstance(instruction, Load):
        return memory.combine_load(instruction, combiner)
    if isinstance(instruction, Store):
        return memory.combine_store(instruction, combiner)
    if isinstance(instruction, GetElementPtr):
        return addresses.combine_address(instruction, combiner)
    if opcode == op.BR:
        return conditions.combine_branch(instruction, combiner)
    if isinstance(instruction, Phi):
        return phis.combine_phi(instruction, combiner)
    if isinstance(instruction, Call):
        return calls.combine_call(instruction, combiner)
    if instruction.row.is_elementary and opcode != op.SELECT:
        return _operation(instruction, combiner)
    if opcode == op.SELECT:
        return conditions.combine_logic(instruction, combiner) or choices.combine_select(
            instruction, combiner
        )
    if isinstance(instruction, Alloca):
        return allocations.combine_alloca(instruction, combiner)
    if isinstance(instruction, MemberAccess):
        return aggregates.combine_member_access(instruction, combiner)
    return conditions.combine_switch(instruction, combiner) if isinstance(instruction, Switch) else None


def _operation(instruction: Instruction, combiner: Combiner) -> Value | None:
    opcode = instruction.opcode
    found = choices.fold_into_choice(instruction, combiner)
    if found is not None:
        return found
    if isinstance(instruction, Compare):
        if opcode == op.FCMP:
            return floats.combine_float_compare(instruction)
        return addresses.compare_addresses(instruction, combiner) or conditions.combine_compare(
            instruction, combiner
        )
    if opcode == op.FPTRUNC:
        return floats.narrow_float_operation(instruction)
    if op.is_cast(opcode):
        found = casts.combine_cast(instruction, combiner)
    elif instruction.row.is_float_binary or opcode == op.FNEG:
        return floats.combine_float_operation(instruction)
    elif opcode == op.SUB:
        found = addresses.subtract_addresses(instruction, combiner)
    elif opcode == op.UDIV or opcode == op.UREM:
        found = casts.narrow_division(instruction)
    elif instruction.type.width == 1:
        return conditions.combine_logic(instruction, combiner)
    if found is None and (instruction.row.is_binary or instruction.row.is_resize):
        return bits.drop_unused_bits(instruction, combiner) or bits.use_known_bits(instruction, combiner)
    return found
