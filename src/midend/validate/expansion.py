"""Writes out in the source what the target no longer calls: a callee, a local allocation, a trivial library call.

It also settles a lone test of a local's address, which the target has dropped.
The result does only what the source may do, and is defined wherever that is. So what refines it refines the source.
Nothing here comes from the inliner, whose work this is meant to check.
"""

from __future__ import annotations

from collections import Counter
from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.call import Call, intrinsic_of
from midend.ir.cfg_edit import CfgEdit, branch_always, split_block
from midend.ir.constants import ConstantInt, const_int, is_zero, zero
from midend.ir.copying import Snapshot, copy_blocks
from midend.ir.function import Argument, Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Alloca, Compare, MemoryAccess
from midend.ir.schema import metadata as md
from midend.ir.schema.kinds import ABI, MEANING
from midend.ir.types import I8, VOID, array_type
from midend.ir.value import Value
from midend.validate.flow import Flow
from midend.validate.library import is_withheld
from midend.validate.objects import only_accesses

_MOST_INSTRUCTIONS: Final = 2000
_OF_THE_FRAME: Final = 'uwtable ssp sspstrong sspreq "frame-pointer" "min-legal-vector-width"'.split()
_MOST_CALLS: Final = 32
_LARGEST_ALLOCATION: Final = 1 << 16


def _calls(function: Function) -> list[Call]:
    return [
        each
        for each in function.instructions
        if isinstance(each, Call) and each.called_function and not each.intrinsic
    ]


def expanded(source: Function, target: Function) -> Function | None:
    """A copy of the source; None if there is nothing to write out."""
    kept = Counter(call.callee.name for call in _calls(target))
    lost_tests = len(_lone_address_tests(source)) > len(_lone_address_tests(target))
    if not lost_tests and not any(_is_gone(call, kept) for call in _calls(source)):
        return None
    copy = Snapshot(source).function
    for test in _lone_address_tests(copy) if lost_tests else ():
        test.replace_with(const_int(test.type, test.predicate == predicates.NE))
    for _ in range(_MOST_CALLS):
        call = next((each for each in _calls(copy) if _is_gone(each, kept)), None)
        if call is None or len(copy.instructions) > _MOST_INSTRUCTIONS:
            break
        callee = call.called_function
        if callee is not None and not callee.is_declaration:
            _splice(call)
        elif _is_settled(call):
            _settle_library_call(call)
        else:
            _allocate_on_stack(call)
    forget_constants(copy)
    return copy


def _lone_address_tests(function: Function) -> list[Compare]:
    """The comparisons of a local with an argument, where nothing else sees its address. It may lie elsewhere."""
    found = []
    for slot in [each for each in function.entry.instructions if isinstance(each, Alloca)]:
        users = [each for each in instruction_users(slot) if not _is_plain_access(each, slot)]
        if len(users) == 1 and isinstance(users[0], Compare) and predicates.is_equality(users[0].predicate):
            found += [users[0]] if any(isinstance(each, Argument) for each in users[0].operands) else []
    return found


def _is_plain_access(user: Instruction, pointer: Value) -> bool:
    return isinstance(user, MemoryAccess) and user.is_simple and only_accesses(user, pointer)


def forget_constants(copy: Function) -> None:
    """Like any snapshot, an edited one must not count among the users of globals."""
    for instruction in copy.instructions:
        for index, operand in enumerate(instruction.operands):
            if operand.row.is_constant:
                instruction.unlink_operand(index)


def without_idle_calls(target: Function) -> Function:
    """A copy without the calls of functions that only return; or itself."""
    if not any(map(_is_idle, _calls(target))):
        return target
    copy = Snapshot(target).function
    for call in filter(_is_idle, _calls(copy)):
        call.erase()
    return copy


def _is_idle(call: Call) -> bool:
    """No promise of the call or its callee can be broken, so nothing is lost with them."""
    callee = call.called_function
    if (
        callee is None
        or callee.is_declaration
        or not callee.is_local
        or call.opcode != op.CALL
        or call.bundles
    ):
        return False
    if (
        call.has_uses()
        or call.result.attributes
        or call.stated.noreturn
        or callee.convention != call.convention
    ):
        return False
    for index, argument in enumerate(call.arguments):
        names = {each.name for each in call.parameter(index).attributes}
        if names - ({"noundef", "signext", "zeroext"} if isinstance(argument, ConstantInt) else set()):
            return False
    return not callee.roles and callee.entry.instructions[0].opcode == op.RET and not call.metadata


def _is_gone(call: Call, kept: Counter[str]) -> bool:
    callee = call.called_function
    if (
        callee is None
        or kept[callee.name]
        or call.opcode != op.CALL
        or call.bundles
        or call.tail == "musttail"
    ):
        return False
    return (
        _can_be_spliced(call, callee)
        if not callee.is_declaration
        else _stays_local(call) or _is_settled(call)
    )


def _can_be_spliced(call: Call, callee: Function) -> bool:
    caller = call.function
    if callee.linkage not in ("internal", "private", "linkonce_odr", "weak_odr", "available_externally"):
        if callee.linkage != "external" or not callee.dso_local:
            return False
    if (
        callee.signature.variadic
        or callee.personality
        or callee.name == caller.name
        or callee.convention != call.convention
    ):
        return False
    if any(
        call.parameter_attribute(each.index, name)
        for each in callee.arguments
        for name in ("byval", "inalloca", "preallocated")
    ):
        return False
    if _manner(caller) != _manner(callee) or any(
        "address" in intrinsic_of(each) for each in callee.instructions
    ):
        return False
    # The caller's promise of progress would come to cover its loops.
    if not callee.stated.mustprogress and Flow(callee).cycles:
        around = [each for each in Flow(caller).cycles.values() if call.block in each.blocks]
        if caller.stated.mustprogress or any(each.must_end(False) for each in around):
            return False
    return all(block.address is None for block in callee.blocks)


def _manner(function: Function) -> set[str]:
    """The attributes that bear on what its instructions mean, or on how its calls pass values."""
    stated = function.stated.attributes
    return {
        each.text for each in stated if each.row.fact in (ABI, MEANING) and each.name not in _OF_THE_FRAME
    }


def _splice(call: Call) -> None:
    callee, caller, block = call.called_function, call.function, call.block
    assert callee is not None
    mapping: dict[Value, Value] = dict(zip(callee.arguments, call.arguments))
    is_repeated = any(block in each.blocks for each in Flow(caller).cycles.values())
    with CfgEdit(caller):
        rest = split_block(call)
        blocks = copy_blocks(callee.blocks, caller, mapping, "", block)
        branch_always(block, blocks[0])
        result = None if call.type is VOID else Builder(before=call).phi(call.type)
        for instruction in [each for own in blocks for each in own.instructions]:
            # These speak of one activation of the callee.
            for kind in (md.ALIAS_SCOPE, md.NOALIAS):
                instruction.set_metadata(kind, None)
            if isinstance(instruction, Call) and instruction.tail:
                instruction.set_tail("")
            if (
                isinstance(instruction, Alloca)
                and instruction.block is blocks[0]
                and isinstance(instruction.operands[0], ConstantInt)
            ):
                if is_repeated and "lifetime.start" not in map(intrinsic_of, instruction.users()):
                    # Each call has a new slot, which holds nothing of the last call's.
                    Builder(before=instruction).intrinsic(
                        "lifetime.start", [instruction.type], VOID, [instruction]
                    )
                instruction.move_before(caller.entry.instructions[0])
            if instruction.opcode == op.RET:
                if result is not None:
                    result.add_incoming(instruction.operands[0], instruction.block)
                branch_always(instruction.block, rest)
        if result is not None:
            call.replace_all_uses_with(result)
        call.erase()


def _is_settled(call: Call) -> bool:
    """Whether it is a call of the library whose arguments, or whose users, leave little for it to do."""
    name, arguments = call.callee.name, call.arguments
    pointers = [each.type.is_pointer for each in arguments]
    if is_withheld(call) or not call.type.is_int:
        return False
    if name in ("memcmp", "bcmp", "strncmp", "strcmp") and pointers[:2] == [True, True]:
        return arguments[0] is arguments[1] or any(map(is_zero, arguments[2:]))
    if name == "fwrite" and pointers == [True, False, False, True]:
        return any(map(is_zero, arguments[1:3]))
    return (
        name == "strlen"
        and pointers == [True]
        and call.type.width >= 8
        and all(map(_tests_for_zero, call.users()))
    )


def _tests_for_zero(user: Value) -> bool:
    is_equality = isinstance(user, Compare) and predicates.is_equality(user.predicate) and not user.flags
    return is_equality and is_zero(user.operands[1])


def _settle_library_call(call: Call) -> None:
    """A string is empty just when its first byte is zero."""
    builder = Builder(before=call)
    is_length = call.callee.name == "strlen"
    call.replace_with(
        builder.resize(builder.load(I8, call.operands[0], 1), call.type) if is_length else zero(call.type)
    )


def _stays_local(call: Call) -> bool:
    """Whether it is a `malloc` of a constant size that runs once, and whose address nothing sees."""
    size = call.operands[0]
    if call.callee.name != "malloc" or is_withheld(call) or not isinstance(size, ConstantInt):
        return False
    if not 0 < size.value <= _LARGEST_ALLOCATION or any(
        call.block in each.blocks for each in Flow(call.function).cycles.values()
    ):
        return False
    pointers: list[Instruction] = [call]
    for pointer in pointers:
        for user in instruction_users(pointer):
            if user.opcode == op.GETELEMENTPTR:
                pointers.append(user)
            elif not _keeps_to_itself(user, pointer, call):
                return False
    return True


def _keeps_to_itself(user: Instruction, pointer: Value, call: Call) -> bool:
    if user.opcode == op.ICMP:
        return pointer is call and any(map(is_zero, user.operands))
    if isinstance(user, Call):
        return (
            pointer is call
            and user.opcode == op.CALL
            and user.callee.name == "free"
            and not is_withheld(user)
        )
    return isinstance(user, MemoryAccess) and only_accesses(user, pointer)


def _allocate_on_stack(call: Call) -> None:
    """That it succeeds is one of the things that it may do."""
    size = call.operands[0]
    assert isinstance(size, ConstantInt)
    slot = Builder(before=call.function.entry.instructions[0]).alloca(array_type(I8, size.value), 16)
    for user in instruction_users(call):
        if isinstance(user, Call):
            user.erase()
    call.replace_with(slot)
