"""Makes all that a pass can see of a module follow from its text.

Edits leave traces that are not printed: the order of uses and predecessors, the numbers and ranks of blocks, what a
pass has already looked at. Those are wiped between groups of passes. So printing and rereading a module there changes
nothing, and a worker process can hand a function back as text.
"""

from __future__ import annotations

from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.function import Function, Outline
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.metadata import DebugRecord, ValueMetadata
from midend.ir.module import Module
from midend.ir.reachability import rank_as_if_new
from midend.ir.types import VOID
from midend.ir.value import Use, Value, fresh_mark


def forget_history(function: Function) -> None:
    if function.analyses:
        function.release_analyses()
    if function.finished_at:
        function.finished_at = {}
    if function.forgotten_at == function.epoch or function.first is None:
        return
    _order_blocks(function)
    outline = function.outline = Outline()
    named: list[Value] = []
    seen = fresh_mark()
    for argument in function.arguments:
        _meet(argument, named, seen)
    block: Block | None = function.first
    while block is not None:
        _meet(block, named, seen)
        instruction = block.first
        while instruction is not None:
            if instruction.type is not VOID:
                _meet(instruction, named, seen)
            _order_operands(instruction, outline)
            if instruction.records is not None:
                _list_records(instruction.records, seen)
            instruction = instruction.next
        block = block.next
    if named:
        _tell_apart(named)
    if function.ranked:
        rank_as_if_new(function)
    function.forgotten_at = function.epoch


def _order_blocks(function: Function) -> None:
    """Number the blocks, and list each one's predecessors, in the order of the text."""
    changed = function.index_limit != function.block_count
    index = 0
    edges = 0
    block = function.first
    while block is not None:
        changed = changed or block.index != index
        block.index = index
        block.mark = 0
        index += 1
        edges += len(block.successors)
        block = block.next
    function.index_limit = index
    block = function.first
    while block is not None:
        changed = block.claim_next_slots() or changed
        block = block.next
    # Those marks are counts, and `fresh_mark` must stay above them.
    fresh_mark(edges)
    if changed:
        function.record_cfg_change()


def _meet(value: Value, named: list[Value], seen: int) -> None:
    if value.name:
        named.append(value)
    if value.handle is not None:
        _clear_records(value, seen)


def _clear_records(value: Value, seen: int) -> None:
    if value.mark != seen:
        value.mark = seen
        value.track().records = []


def _list_records(records: list[DebugRecord], seen: int) -> None:
    for record in records:
        for operand in record.operands:
            if isinstance(operand, ValueMetadata) and not operand.value.row.is_constant:
                _clear_records(operand.value, seen)
                operand.value.track().records.append(record)


def _order_operands(instruction: Instruction, outline: Outline) -> None:
    for index in range(len(instruction.operands)):
        use = instruction.link(index)
        if use is not None:
            operand = instruction.operands[index]
            if operand.row.is_constant:
                outline.mentions.append(use)
            else:
                operand.renew_use(use)
    if isinstance(instruction, Phi):
        instruction.drop_index()
    elif isinstance(instruction, Call):
        outline.calls.append(instruction)


def mentions_of(function: Function) -> list[Use]:
    """Its operands that are globals or are built on them. For between passes: it forgets the function's history."""
    forget_history(function)
    return [] if function.outline is None else function.outline.mentions


def _tell_apart(values: list[Value]) -> None:
    taken: set[str] = set()
    namesakes: list[Value] = []
    for value in values:
        if value.name in taken:
            namesakes.append(value)
        else:
            taken.add(value.name)
    for value, name in zip(namesakes, suffixed_names(namesakes, taken)):
        value.name = name


def suffixed_names(namesakes: list[Value], taken: set[str]) -> list[str]:
    """A free name for each of a function's values whose own is taken."""
    names: list[str] = []
    suffix = 0
    for value in namesakes:
        name = value.name
        while name in taken:
            suffix += 1
            name = f"{value.name}{suffix}"
        taken.add(name)
        names.append(name)
    return names


def order_global_uses(module: Module) -> None:
    """Put them in the order of the text, so that they no longer tell which function was edited when."""
    seen = fresh_mark()
    pending: list[Value] = []
    for value in module.globals():
        _renew_uses(value, pending, seen)
    for function in module.definitions():
        for use in mentions_of(function):
            _renew(use, pending, seen)
    while pending:
        _renew_uses(pending.pop(), pending, seen)


def _renew_uses(user: Value, pending: list[Value], seen: int) -> None:
    for index in range(len(user.operands)):
        use = user.link(index)
        if use is not None:
            _renew(use, pending, seen)


def _renew(use: Use, pending: list[Value], seen: int) -> None:
    operand = use.user.operands[use.index]
    operand.renew_use(use)
    if not operand.row.is_global and operand.mark != seen:
        operand.mark = seen
        pending.append(operand)
