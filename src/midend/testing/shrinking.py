"""Shrinking a module while it keeps some property.

Each kind of edit is tried on runs of candidates that halve in length, as delta debugging does. Edits are made
on a fresh parse of the best text so far, so a rejected one leaves nothing to undo.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

from midend.ir import opcodes as op
from midend.ir.attributes import EMPTY_SET, AttributeList
from midend.ir.call import Call
from midend.ir.cfg_edit import branch_always, can_merge_into_predecessor, merge_into_predecessor
from midend.ir.constants import const_int, zero
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.module import Module
from midend.ir.reachability import remove_unreachable_blocks
from midend.ir.types import VOID
from midend.ir.value import Value
from midend.support.errors import MidendError
from midend.text.printer import print_module
from midend.text.reader import parse_module
from midend.verify.verifier import verify_module

Edit = Callable[[], object]


def _instructions(module: Module) -> list[Instruction]:
    """Users before what they use, for the most part."""
    return [each for function in module.definitions() for each in reversed(function.instructions)]


def drop_body(function: Function) -> None:
    """Leave a declaration, without what only a definition may have."""
    function.delete_body()
    function.linkage, function.comdat = "external", None
    function.metadata.clear()
    function.set_role("personality", None)


def _drop_bodies(module: Module) -> list[Edit]:
    return [partial(drop_body, function) for function in module.definitions()]


def _drop_globals(module: Module) -> list[Edit]:
    return [partial(module.erase, [value]) for value in module.globals() if not value.has_uses()]


def _keep_one_edge(which: int, module: Module) -> list[Edit]:
    def keep(terminator: Instruction) -> None:
        if not terminator.erased:
            block = terminator.block
            if terminator.type is not VOID:
                terminator.replace_all_uses_with(zero(terminator.type))
            branch_always(block, terminator.successors[which])
            remove_unreachable_blocks(block.function)

    return [partial(keep, each) for each in _instructions(module) if len(each.successors) > 1]


def _merge_blocks(module: Module) -> list[Edit]:
    blocks = [block for function in module.definitions() for block in function.blocks]
    return [partial(merge_into_predecessor, block) for block in blocks if can_merge_into_predecessor(block)]


def _remove_dead_blocks(module: Module) -> list[Edit]:
    return [partial(remove_unreachable_blocks, function) for function in module.definitions()]


def _replace_instructions(substitute: Callable[[Instruction], Value | None], module: Module) -> list[Edit]:
    def replace(instruction: Instruction) -> None:
        value = substitute(instruction) if instruction.has_uses() else None
        if value is not None and value is not instruction:
            instruction.replace_all_uses_with(value)
        if not instruction.has_uses():
            instruction.erase()

    removable = [each for each in _instructions(module) if not each.is_terminator and not each.row.is_pad]
    return [
        partial(replace, each) for each in removable if not each.has_uses() or substitute(each) is not None
    ]


def _zero(instruction: Instruction) -> Value | None:
    return zero(instruction.type)


def _one(instruction: Instruction) -> Value | None:
    return const_int(instruction.type, 1) if instruction.type.scalar.is_int else None


def _operand(which: int, instruction: Instruction) -> Value | None:
    operands = instruction.arguments if isinstance(instruction, Call) else instruction.operands
    alike = [operand for operand in operands if operand.type is instruction.type]
    return alike[which] if alike else None


def _argument(which: int, instruction: Instruction) -> Value | None:
    alike = [argument for argument in instruction.function.arguments if argument.type is instruction.type]
    return alike[which] if alike else None


def _drop_facts(module: Module) -> list[Edit]:
    edits: list[Edit] = []
    for instruction in _instructions(module):
        if instruction.flags:
            edits.append(partial(instruction.set_flags, 0))
        edits += [partial(instruction.set_metadata, name, None) for name in instruction.metadata or {}]
    for function in module.definitions():
        # Those that say how a parameter is passed must stay as the calls have them.
        passing = [each if each.byval is not None else EMPTY_SET for each in function.attributes.parameters]
        bare = AttributeList(EMPTY_SET, EMPTY_SET, passing)
        if not function.attributes.same_as(bare):
            edits.append(partial(function.set_attributes, bare))
    return edits


def _zero_results(module: Module) -> list[Edit]:
    edits: list[Edit] = []
    for instruction in _instructions(module):
        if instruction.opcode == op.RET or isinstance(instruction, Phi):
            for index, operand in enumerate(instruction.operands):
                if isinstance(operand, Instruction):
                    edits.append(partial(instruction.set_operand, index, zero(operand.type)))
    return edits


_KINDS: list[Callable[[Module], list[Edit]]] = [
    _drop_bodies,
    _remove_dead_blocks,
    partial(_keep_one_edge, -1),
    partial(_keep_one_edge, 0),
    partial(_replace_instructions, _zero),
    partial(_replace_instructions, partial(_argument, 0)),
    partial(_replace_instructions, partial(_operand, 0)),
    partial(_replace_instructions, partial(_operand, -1)),
    partial(_replace_instructions, partial(_argument, -1)),
    partial(_replace_instructions, _one),
    _zero_results,
    _merge_blocks,
    _drop_facts,
    _drop_globals,
]


def _edited(text: str, kind: Callable[[Module], list[Edit]], start: int, count: int) -> str:
    """The text after a run of edits; the same text if they do not leave a valid module."""
    module = parse_module(text)
    try:
        for edit in kind(module)[start : start + count]:
            edit()
        verify_module(module)
    except MidendError:
        return text
    return print_module(module)


def shrink(text: str, still_fails: Callable[[str], bool], seconds: float = 20) -> str:
    """A smaller valid module for which `still_fails` holds, found within about so many seconds of CPU
    time."""
    deadline = time.process_time() + seconds
    tried = {text}
    while True:
        before = text
        for kind in _KINDS:
            total = len(kind(parse_module(text)))
            count = (total + 1) // 2
            while count:
                start = 0
                while start < total:
                    if time.process_time() > deadline:
                        return text
                    candidate = _edited(text, kind, start, count)
                    is_new = candidate not in tried
                    tried.add(candidate)
                    if is_new and still_fails(candidate):
                        text = candidate
                        total = len(kind(parse_module(text)))
                    else:
                        start += count
                count //= 2
        if text == before:
            return text
