"""`tailcallelim`: marks the calls that cannot touch the caller's frame, and turns tail recursion into a loop.

A recursive call may be followed by one associative and commutative operation on its result, as in `n * f(n - 1)`.
An accumulator then gathers the other operands, and each return applies the operation once.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.call_graph import calls_in, is_bound_to_return
from midend.edit.motion import move_slot_to_entry
from midend.edit.scopes import renew_all_scopes
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.cfg_edit import CfgEdit, branch_always, split_block
from midend.ir.constants import const_int
from midend.ir.deletion import erase_together
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Alloca, MemoryAccess, Phi
from midend.ir.reporting import count
from midend.ir.schema import attributes as attr
from midend.ir.value import Value

_IDENTITIES: Final = {op.ADD: 0, op.MUL: 1, op.OR: 0, op.XOR: 0, op.AND: -1}


def run(function: Function) -> None:
    calls = calls_in(function)
    if not calls or function.stated.no_tail_calls or not _has_private_frame(function, calls):
        return
    for call in calls:
        if call.opcode == op.CALL and not call.tail and not call.bundles and not call.intrinsic:
            call.set_tail("tail")
    recursive = [call for call in calls if call.called_function is function and call.tail == "tail"]
    # A function that may be replaced at link time may be calling its replacement.
    if (
        recursive
        and not function.is_interposable
        and not function.signature.variadic
        and not any(map(is_bound_to_return, calls))
    ):
        _make_loop(function, recursive)


def _has_private_frame(function: Function, calls: list[Call]) -> bool:
    """Whether no pointer into the frame can reach another function."""
    for call in calls:
        if call.returns_twice or call.intrinsic_row.exposes_frame:
            return False
    pointers: list[Value] = [each for each in function.instructions if isinstance(each, Alloca)]
    for argument in function.arguments:
        if argument.attributes.traits & attr.PASSES_MEMORY:
            return False
    for pointer in pointers:
        for user in instruction_users(pointer):
            if user.opcode == op.GETELEMENTPTR:
                pointers.append(user)
            elif isinstance(user, MemoryAccess):
                if user.pointer is not pointer or user.operands.count(pointer) > 1:
                    return False
            elif not (
                isinstance(user, Call) and (user.intrinsic_row.is_marker or user.intrinsic.startswith("mem"))
            ):
                return False
    return True


def _is_returned(value: Value, end: Instruction) -> bool:
    """Whether this terminator returns the value, or nothing; at once, or through a block that only returns."""
    source = end.block
    if end.opcode == op.BR and not end.operands:
        end = end.successors[0].first_non_phi()
    if end.opcode != op.RET:
        return False
    if not end.operands:
        return True
    returned = end.operands[0]
    if isinstance(returned, Phi) and returned.parent is end.parent and end.parent is not source:
        returned = returned.value_from(source)
    return returned is value and value.has_one_use()


def _tail_operation(call: Call) -> Instruction | None:
    """The call itself if it is returned, or the operation on it that is; None if it is not in tail position."""
    following = call.next
    assert following is not None
    if following.is_terminator:
        return call if _is_returned(call, following) else None
    end = call.block.terminator
    if (
        following.next is end
        and following.opcode in _IDENTITIES
        and call.has_one_use()
        and call in following.operands
    ):
        return following if following.has_uses() and _is_returned(following, end) else None
    return None


def _make_loop(function: Function, calls: list[Call]) -> None:
    sites: list[tuple[Call, Instruction]] = []
    opcode = 0
    for call in calls:
        last = _tail_operation(call)
        if (
            last is not None
            and (last is call or opcode in (0, last.opcode))
            and not call.bundles
            and call.convention == function.convention
        ):
            sites.append((call, last))
            opcode = opcode if last is call else last.opcode
    slots = [each for each in function.instructions if isinstance(each, Alloca)]
    if not sites or not all(slot.is_static() for slot in slots):
        return
    # These speak of one activation, and would now be taken for all of them together.
    for argument in function.arguments:
        if argument.attributes.noalias or argument.attributes.swifterror:
            return
    entry = function.entry
    with CfgEdit(function):
        header = split_block(entry.first_non_phi(), "tailrecurse")
        for slot in reversed(slots):
            move_slot_to_entry(slot)
        renew_all_scopes(function.instructions, header.first_non_phi())
        parameters = [_carry(header, argument, entry) for argument in function.arguments]
        total = (
            _carry(header, const_int(function.signature.result, _IDENTITIES[opcode]), entry)
            if opcode
            else None
        )
        for call, last in sites:
            _loop_back(call, last, header, parameters, total)
    for block in function.blocks:
        end = block.terminator
        if total is not None and end.opcode == op.RET:
            end.set_operand(0, Builder(end).binary(opcode, total, end.operands[0], 0, "accumulator.ret"))
    count("Number of tail calls removed", len(sites))


def _carry(header: Block, start: Value, entry: Block) -> Phi:
    phi = Builder(at_end=header).phi(start.type, start.name + ".tr" if start.name else "")
    if start.tracked:
        start.replace_all_uses_with(phi)
    phi.add_incoming(start, entry)
    return phi


def _loop_back(
    call: Call, last: Instruction, header: Block, parameters: list[Phi], total: Phi | None
) -> None:
    block = call.block
    for phi, argument in zip(parameters, call.arguments):
        phi.add_incoming(argument, block)
    if total is not None:
        # Without flags: the operands now meet in another order, which may overflow where the first did not.
        other = last.operands[1 if last.operands[0] is call else 0] if last is not call else None
        total.add_incoming(total if other is None else Builder(last).binary(last.opcode, total, other), block)
    branch_always(block, header)
    erase_together([call] if last is call else [call, last])
