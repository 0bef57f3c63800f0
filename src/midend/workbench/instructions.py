"""Instructions. One class serves them all; `opname` tells them apart."""

from __future__ import annotations

from collections.abc import Iterable, MutableMapping
from typing import TypeVar

import midend
from midend.ir import effects
from midend.ir import opcodes as op
from midend.ir.debug_info import source_position
from midend.ir.flags import flag_names
from midend.ir.instructions import Alloca, GetElementPtr, MemberAccess
from midend.ir.predicates import name_of
from midend.ir.stated_facts import drop_facts_for_speculation
from midend.support.errors import IRError
from midend.text.printer import print_instruction
from midend.workbench import core, placing
from midend.workbench.attributes import HasAttributes
from midend.workbench.editing import (
    block_in,
    branch_target,
    check_available,
    check_inside,
    check_position,
    editing,
    editing_edges,
    fault_of,
    may_dominate,
    point_of_use,
)
from midend.workbench.making import as_flags, as_operand
from midend.workbench.metadata import Attachments
from midend.workbench.placing import replace_uses
from midend.workbench.values import Value
from midend.workbench.views import alive, expect, is_erased, label_of, names_in, unwrap, view, view_as

Kind = TypeVar("Kind", bound=core.Instruction)
_EFFECTS = {
    "reads": effects.READS,
    "writes": effects.WRITES,
    "may trap": effects.MAY_TRAP,
    "may unwind": effects.MAY_UNWIND,
    "may not return": effects.MAY_NOT_RETURN,
    "observable": effects.OBSERVABLE,
}
_ACCESS = "load, store or atomic operation"


def _position(index: int, count: int, what: str) -> int:
    if not -count <= expect(index, int, "the index") < count:
        raise IndexError(f"there is no {what} {index}; the instruction has {count}")
    return index % count


class Instruction(Value, HasAttributes):
    """An instruction in a block; `Builder` makes one.

    A member that only some instructions have raises `AttributeError` on the others.
    """

    __slots__ = ()
    _core: core.Instruction

    def _as(self, kind: type[Kind], description: str) -> Kind:
        instruction = alive(self._core)
        if not isinstance(instruction, kind):
            raise AttributeError(f"{label_of(instruction)} is no {description}; test `opname` first")
        return instruction

    @property
    def block(self) -> midend.Block:
        """The block that it is in."""
        return view(alive(self._core).block)

    @property
    def function(self) -> midend.Function:
        """The function that it is in."""
        return view(alive(self._core).function)

    @property
    def is_terminator(self) -> bool:
        """Whether it ends its block."""
        return self._core.is_terminator

    @property
    def flags(self) -> tuple[str, ...]:
        """Words such as `nsw`, `inbounds` and `fast`. `set_flags` changes them."""
        return tuple(flag_names(alive(self._core).flags))

    @property
    def effects(self) -> tuple[str, ...]:
        """What it may do besides giving its value: `reads`, `writes`, `may trap`, `may unwind`, `may not return`
        and `observable`. One with none may run where it did not; one that is not known has all."""
        bits = effects.effects(alive(self._core))
        return tuple(word for word, bit in _EFFECTS.items() if bits & bit)

    @property
    def source_position(self) -> tuple[str, int, int] | None:
        """The file, line and column that debug information gives it."""
        location = alive(self._core).location
        return None if location is None else source_position(location)

    @property
    def successors(self) -> tuple[midend.Block, ...]:
        """The blocks that a terminator goes to. A `switch` has its default first, and an `invoke` its normal one."""
        return tuple(view(each) for each in alive(self._core).successors)

    @property
    def predicate(self) -> str:
        """Of a comparison: `slt`, `oeq` and so on."""
        return name_of(self._as(core.Compare, "comparison").predicate)

    @property
    def pointer(self) -> Value:
        """Of a load, a store or an atomic operation: the address."""
        return view(self._as(core.MemoryAccess, _ACCESS).pointer)

    @property
    def is_simple(self) -> bool:
        """Of a load, a store or an atomic operation: whether it is neither volatile nor atomic."""
        return self._as(core.MemoryAccess, _ACCESS).is_simple

    @property
    def is_volatile(self) -> bool:
        """Of a load, a store or an atomic operation."""
        return self._as(core.MemoryAccess, _ACCESS).volatile

    @property
    def ordering(self) -> str:
        """Of a load, a store or an atomic operation: `acquire`, `seq_cst` and so on; empty if it is not atomic."""
        return self._as(core.MemoryAccess, _ACCESS).ordering

    @property
    def alignment(self) -> int:
        """Of an `alloca`, a load, a store or an atomic operation: in bytes."""
        instruction = alive(self._core)
        if isinstance(instruction, Alloca):
            return instruction.alignment
        return self._as(core.MemoryAccess, f"alloca, {_ACCESS}").alignment

    @property
    def element_type(self) -> midend.Type:
        """The type that an `alloca` reserves, a `getelementptr` steps over, or an access reads or writes."""
        instruction = alive(self._core)
        if isinstance(instruction, Alloca):
            return view(instruction.allocated_type)
        if isinstance(instruction, GetElementPtr):
            return view(instruction.source_type)
        return view(self._as(core.MemoryAccess, f"alloca, getelementptr, {_ACCESS}").accessed_type)

    @property
    def indices(self) -> tuple[int, ...]:
        """Of an `extractvalue` or an `insertvalue`: the way to the member."""
        return tuple(self._as(MemberAccess, "extractvalue or insertvalue").indices)

    @property
    def callee(self) -> Value:
        """Of a call: a function, or any other pointer. `set_operand(-1, function)` redirects the call."""
        return view(self._as(core.Call, "call").callee)

    @property
    def arguments(self) -> tuple[Value, ...]:
        """Of a call: what it passes."""
        return tuple(view(each) for each in self._as(core.Call, "call").arguments)

    @property
    def incoming(self) -> tuple[tuple[midend.Block, Value], ...]:
        """Of a phi: the block and the value of each operand."""
        phi = self._as(core.Phi, "phi")
        return tuple((view(block), view(value)) for block, value in zip(phi.blocks, phi.operands))

    def value_from(self, block: midend.Block) -> Value:
        """Of a phi: its value when control comes from a block."""
        phi = self._as(core.Phi, "phi")
        return view(phi.value_from(block_in(block, phi.function)))

    def set_value_from(self, block: midend.Block, value: Value | int | float) -> None:
        """Give a phi its value for all edges from a block, which need not lead to it yet."""
        phi = self._as(core.Phi, "phi")
        source, operand = block_in(block, phi.function), as_operand(value, phi.type, phi.function)
        check_available(operand, (source, None))
        editing(phi.function).unverified |= phi.index_of(source) < 0 or operand.opcode == op.INVOKE
        if phi.index_of(source) < 0:
            phi.add_incoming(operand, source)
        phi.set_value_from(source, operand)

    def set_operand(self, index: int, value: Value | int | float) -> None:
        """Put another value of the same type, which must dominate the use, in place of an operand."""
        instruction = alive(self._core)
        function, index = instruction.function, _position(index, len(instruction.operands), "operand")
        if isinstance(instruction, core.Phi):
            self.set_value_from(view(instruction.blocks[index]), value)
            return
        old = instruction.operands[index]
        new = as_operand(value, old.type, function)
        check_available(new, (instruction.block, instruction))
        editing(function).unverified |= old.type.text == "token" or instruction.row.is_pad
        instruction.set_operand(index, new)
        if fault := fault_of(instruction, function):
            instruction.set_operand(index, old)
            raise IRError(f"{label_of(new)} cannot be operand {index} of {label_of(instruction)}: {fault}")

    def set_flags(self, flags: str | tuple[str, ...] = "") -> None:
        """Replace its flags by these, as in `"nuw nsw"`."""
        instruction, bits = alive(self._core), as_flags(flags)
        function, old = editing(instruction.function), instruction.flags
        instruction.set_flags(bits)
        if fault := fault_of(instruction, function):
            instruction.set_flags(old)
            raise IRError(fault)

    def set_successor(self, index: int, block: midend.Block) -> None:
        """Send an edge elsewhere, inside a `CfgEdit`. The new target's phis need `set_value_from`."""
        instruction = alive(self._core)
        index = _position(index, len(instruction.successors), "successor")
        target = branch_target(block, instruction.function)
        editing_edges(instruction.function, "move an edge")
        instruction.set_successor(index, target)

    def replace_all_uses_with(self, value: Value | int | float) -> None:
        """Make its users use another value, which must dominate them. That value's own operands stay."""
        replace_uses(self._core, value)

    def replace_with(self, value: Value | int | float) -> None:
        """Replace all its uses, and erase it. An instruction that has no name takes over this one's."""
        placing.replace(self._core, value)

    def erase(self) -> None:
        """Remove it for good. It must have no users, and a terminator needs a `CfgEdit`."""
        instruction = alive(self._core)
        user = next((each for each in instruction.users() if each is not instruction), None)
        if user is not None:
            raise IRError(
                f"cannot erase {label_of(instruction)}: {label_of(user)} still uses it; use `replace_with`"
            )
        if instruction.is_terminator:
            editing_edges(instruction.function, "erase a terminator")
        editing(instruction.function).unverified |= instruction.row.is_pad
        instruction.erase()

    def move_before(self, position: Instruction) -> None:
        """Move it within its function, to where its operands dominate it and it dominates its uses.

        In another block it loses the facts that may not hold there. `speculate` and `sink` also check for traps.
        """
        instruction, target = alive(self._core), unwrap(position, core.Instruction, "the position")
        check_move(instruction, target)
        if target is not instruction:
            editing(instruction.function)
            if target.block is not instruction.block:
                drop_facts_for_speculation(instruction)
            instruction.move_before(target)

    def clone(
        self, before: Instruction | None = None, operands: Iterable[Value] | None = None
    ) -> Instruction:
        """A copy, by default right in front of it, with its flags, attributes, metadata and location.

        `operands` take the place of its own; for a call, the callee is the last. In another block it loses the facts
        that may not hold there.
        """
        original = alive(self._core)
        place = original if before is None else unwrap(before, core.Instruction, "the position")
        check_inside(place, original.function)
        check_position(place)
        _check_has_no_fixed_place(original)
        values = (
            original.operands
            if operands is None
            else [unwrap(each, core.Value, "an operand") for each in operands]
        )
        if [each.type for each in values] != [each.type for each in original.operands]:
            raise IRError(f"the operands must have the types of those of {label_of(original)}")
        for value in values:
            check_inside(value, original.function)
            check_available(value, (place.block, place))
        function = editing(original.function)
        copy = original.clone(values.copy())
        if place.block is not original.block:
            drop_facts_for_speculation(copy)
        copy.insert_before(place)
        if fault := fault_of(copy, function):
            copy.erase()
            raise IRError(f"{label_of(original)} cannot have these operands: {fault}")
        return view(copy)

    @property
    def metadata(self) -> MutableMapping[str, midend.Metadata]:
        """What is attached, by kind, such as `tbaa`; the location is `dbg`. Assign, delete or `update` to edit."""
        return Attachments(alive(self._core))

    def parameter(self, index: int) -> midend.Parameter:
        """The attributes that a call gives one of its arguments."""
        call = self._as(core.Call, "a call")
        if not 0 <= expect(index, int, "the index") < call.argument_count:
            raise IndexError(f"{label_of(call)} has {call.argument_count} arguments")
        return view_as(midend.Parameter, (call, index))

    def __str__(self) -> str:
        instruction = self._core
        if is_erased(instruction):
            return super().__str__()
        return print_instruction(instruction, names_in(instruction.function))


def _check_has_no_fixed_place(instruction: core.Instruction) -> None:
    if instruction.is_terminator or instruction.opcode == op.PHI or instruction.row.is_pad:
        raise IRError(f"a `{instruction.opname}` has a fixed place, and cannot be moved; build a new one")


def check_move(instruction: core.Instruction, target: core.Instruction) -> None:
    """That the function would be well formed with the instruction before the target."""
    function = instruction.function
    check_inside(target, function)
    _check_has_no_fixed_place(instruction)
    check_position(target)
    if target is instruction:
        return
    for operand in instruction.operands:
        check_available(operand, (target.block, target))
    for use in () if function.edit_depth else instruction.uses():
        assert isinstance(use.user, core.Instruction)
        block, before = point_of_use(use.user, use.index)
        in_order = before is None or block is not target.block or not before.comes_before(target)
        if not in_order or (block is not target.block and not may_dominate(target.block, block)):
            raise IRError(
                f"before {label_of(target)}, {label_of(instruction)} would not dominate its use in "
                f"{label_of(use.user)}; move that first"
            )
