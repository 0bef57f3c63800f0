"""Packs a function's body as bytes, and puts it in place of the same function's body in the parent process.

Later passes must do just what they would have done in the process that packed it. So besides what is printed, this
carries all else that they read: the order of uses and predecessors, ages, epochs, ranks, and handles with their
debug records. A field that is added to `Function`, `Block` or an instruction belongs here too.

The local values are numbered: arguments, then blocks, then instructions.
"""

from __future__ import annotations

import marshal
from typing import Final, cast, final

from midend.ir import instructions as i
from midend.ir import opcodes as op
from midend.ir.attributes import AttributeList
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import poison
from midend.ir.function import Function
from midend.ir.globals import Global
from midend.ir.instruction import NO_SUCCESSORS, Instruction
from midend.ir.metadata import DebugRecord, MetadataNode
from midend.ir.packing.heritage import Heritage
from midend.ir.packing.table import Contents, Row, TableReader, TableWriter
from midend.ir.types import PTR, FunctionType, Type
from midend.ir.value import ACTIVITY, Value, fresh_mark
from midend.support.errors import IRError

_ABSENT: Final = -1


def pack_body(heritage: Heritage, function: Function, added: list[Global], composites: list[Value]) -> bytes:
    """Raises `IRError` if the body holds something that cannot be sent.

    `added` are the globals that its passes added, now withdrawn from the module. `composites` is the log
    `ACTIVITY.composites`: a constant counts as a user of its globals, even when the body no longer holds it.
    """
    return _Writer(heritage, function, added).pack(composites)


def unpack_body(heritage: Heritage, function: Function, packed: bytes) -> list[Global]:
    """Replace the function's body, and give the globals that it adds, which are not in the module yet."""
    rows, contents, numbers, texts = marshal.loads(packed)
    table = TableReader(heritage, cast("list[Row]", rows), cast("list[Contents]", contents))
    return _Reader(heritage, function, table, numbers, texts).unpack()


@final
class _Writer:
    def __init__(self, heritage: Heritage, function: Function, added: list[Global]) -> None:
        self.function = function
        self.added = added
        values: list[Value] = list(function.arguments)
        values.extend(function.blocks)
        values.extend(function.instructions)
        self.values = values
        self.first_mark = fresh_mark(len(values))
        for number in range(len(values)):
            values[number].mark = self.first_mark + number
        self.table = TableWriter(heritage, added, self.first_mark)
        self.numbers: list[int] = []
        self.texts: list[str] = []
        # How many local operands are not yet accounted for by a use list.
        self.unlinked = 0

    def pack(self, composites: list[Value]) -> bytes:
        function = self.function
        numbers = self.numbers
        numbers.extend([function.block_count, function.epoch, function.cfg_epoch, function.index_limit])
        numbers.extend([int(function.ranked), function.rank_gap, len(function.finished_at)])
        for name, epoch in function.finished_at.items():
            self.texts.append(name)
            numbers.append(epoch)
        for block in function.blocks:
            self._block(block)
        for value in self.values:
            self._value(value)
        if self.unlinked or function.cuts or function.unranked or function.edit_depth:
            raise IRError(f"cannot pack {function.label()} in the middle of an edit")
        numbers.append(len(self.added))
        for new in self.added:
            self._thing(new)
        numbers.append(len(composites))
        for composite in composites:
            self._thing(composite)
            numbers.append(int(composite.handle is not None))
        contents = self.table.contents()
        return marshal.dumps((self.table.rows, contents, numbers, self.texts))

    def _thing(self, thing: object) -> None:
        self.numbers.append(_ABSENT if thing is None else self.table.number(thing))

    def _local(self, value: Value) -> None:
        if value.mark < self.first_mark:
            raise IRError(f"cannot pack {value.label()}, which is not in the body")
        self.numbers.append(value.mark - self.first_mark)

    def _blocks(self, blocks: list[Block]) -> None:
        self.numbers.append(len(blocks))
        for block in blocks:
            self._local(block)

    def _integers(self, integers: list[int]) -> None:
        self.numbers.append(len(integers))
        self.numbers.extend(integers)

    def _records(self, records: list[DebugRecord] | None) -> None:
        if records is None:
            self.numbers.append(_ABSENT)
        else:
            self.numbers.append(len(records))
            for record in records:
                self._thing(record)

    def _block(self, block: Block) -> None:
        if block.address is not None:
            raise IRError(f"cannot pack {block.label()}, whose address is taken")
        self.numbers.extend([block.index, block.rank, block.changed_at])
        self._blocks(block.predecessors)
        self._integers(block.edge_indices)
        self._integers(block.slots)
        self._records(block.trailing_records)
        instructions = block.instructions
        self.numbers.append(len(instructions))
        for instruction in instructions:
            self._instruction(instruction)

    def _instruction(self, instruction: Instruction) -> None:
        numbers = self.numbers
        numbers.append(instruction.opcode)
        self._thing(instruction.type)
        numbers.append(len(instruction.operands))
        for operand in instruction.operands:
            if operand.mark >= self.first_mark:
                numbers.append(_ABSENT)
                self.unlinked += 1
            else:
                self._thing(operand)
        self._details(instruction)
        if instruction.successors is NO_SUCCESSORS:
            numbers.append(_ABSENT)
        else:
            self._blocks(instruction.successors)
        numbers.append(instruction.flags)
        numbers.append(instruction.changed_at)
        self._thing(instruction.location)
        self._thing(instruction.metadata)
        self._records(instruction.records)

    def _details(self, instruction: Instruction) -> None:
        numbers = self.numbers
        texts = self.texts
        if isinstance(instruction, i.MemoryAccess):
            numbers.append(instruction.alignment)
            if isinstance(instruction, i.Atomic):
                texts.extend([instruction.operation, instruction.failure_ordering])
                numbers.append(int(instruction.weak))
            numbers.append(int(instruction.volatile))
            texts.append(instruction.ordering)
            texts.append(instruction.scope)
        elif isinstance(instruction, i.GetElementPtr):
            self._thing(instruction.source_type)
        elif isinstance(instruction, i.Compare):
            numbers.append(instruction.predicate)
        elif isinstance(instruction, i.Phi):
            self._blocks(instruction.blocks)
            self._integers(instruction.index_order())
        elif isinstance(instruction, Call):
            self._thing(instruction.signature)
            self._thing(instruction.attributes)
            self._integers([count for _, count in instruction.bundles])
            texts.extend([tag for tag, _ in instruction.bundles])
            texts.append(instruction.convention)
            texts.append(instruction.tail)
        elif isinstance(instruction, i.Alloca):
            self._thing(instruction.allocated_type)
            numbers.extend([instruction.alignment, int(instruction.inalloca), int(instruction.swifterror)])
        elif isinstance(instruction, i.MemberAccess):
            self._integers(instruction.indices)
        elif isinstance(instruction, i.Fence):
            texts.extend([instruction.ordering, instruction.scope])
        elif isinstance(instruction, i.LandingPad):
            numbers.append(int(instruction.cleanup))
        elif isinstance(instruction, i.CatchSwitch):
            numbers.append(int(instruction.unwinds_to_caller))

    def _value(self, value: Value) -> None:
        numbers = self.numbers
        self.texts.append(value.name)
        numbers.append(value.serial)
        self._records(None if value.handle is None else value.handle.records)
        use = value.first_use
        while use is not None and use.next is not None:
            use = use.next
        while use is not None:
            self._local(use.user)
            numbers.append(use.index)
            self.unlinked -= 1
            use = use.previous
        numbers.append(_ABSENT)


@final
class _Reader:
    """Each method reads what the writer's method of that name wrote."""

    def __init__(
        self, heritage: Heritage, function: Function, table: TableReader, numbers: list[int], texts: list[str]
    ) -> None:
        self.heritage = heritage
        self.function = function
        self.table = table
        self.things = table.things
        self.numbers = numbers
        self.texts = texts
        self.numbers_read = 0
        self.texts_read = 0
        self.values: list[Value] = list(function.arguments)
        # Stands for each local operand until the use lists are read.
        self.filler: Value = poison(PTR)

    def unpack(self) -> list[Global]:
        function = self.function
        function.delete_body()
        blocks = [function.add_block() for _ in range(self._number())]
        self.values.extend(blocks)
        function.epoch = self._number()
        function.cfg_epoch = self._number()
        function.index_limit = self._number()
        function.ranked = self._flag()
        function.rank_gap = self._number()
        function.finished_at = {}
        for _ in range(self._number()):
            name = self._text()
            function.finished_at[name] = self._number()
        instructions: list[Instruction] = []
        for block in blocks:
            self._block(block, instructions)
        self.values.extend(instructions)
        for value in self.values:
            self._value(value)
        # Only now, so that linking the operands counted as no change.
        for block in blocks:
            for instruction in block.instructions:
                instruction.parent = block
        self.table.bind(self.values)
        self._renew_serials()
        added = [cast(Global, self._thing()) for _ in range(self._number())]
        for _ in range(self._number()):
            composite = cast(Value, self._thing())
            if self._flag():
                composite.track()
        return added

    def _renew_serials(self) -> None:
        """This process has since given out the serials of the new values, which must stay in their order."""
        young = [value for value in self.values if value.serial > self.heritage.last_serial]
        young.sort(key=_serial)
        for value in young:
            ACTIVITY.serials += 1
            value.serial = ACTIVITY.serials

    def _number(self) -> int:
        self.numbers_read += 1
        return self.numbers[self.numbers_read - 1]

    def _flag(self) -> bool:
        return self._number() != 0

    def _text(self) -> str:
        self.texts_read += 1
        return self.texts[self.texts_read - 1]

    def _thing(self) -> object:
        number = self._number()
        return None if number == _ABSENT else self.things[number]

    def _blocks(self) -> list[Block]:
        count = self._number()
        if count == _ABSENT:
            return NO_SUCCESSORS
        return [cast(Block, self.values[self._number()]) for _ in range(count)]

    def _integers(self) -> list[int]:
        count = self._number()
        self.numbers_read += count
        return self.numbers[self.numbers_read - count : self.numbers_read]

    def _records(self) -> list[DebugRecord] | None:
        count = self._number()
        return None if count == _ABSENT else [cast(DebugRecord, self._thing()) for _ in range(count)]

    def _block(self, block: Block, instructions: list[Instruction]) -> None:
        block.index = self._number()
        block.rank = self._number()
        block.changed_at = self._number()
        block.predecessors = self._blocks()
        block.edge_indices = self._integers()
        block.slots = self._integers()
        block.trailing_records = self._records()
        for _ in range(self._number()):
            instruction = self._instruction()
            instructions.append(instruction)
            last = block.last
            instruction.previous = last
            if last is None:
                block.first = instruction
            else:
                last.next = instruction
            block.last = instruction
            block.successors = instruction.successors

    def _instruction(self) -> Instruction:
        opcode = self._number()
        type = cast(Type, self._thing())
        operands = [self.filler] * self._number()
        for index in range(len(operands)):
            operand = self._thing()
            if operand is not None:
                operands[index] = cast(Value, operand)
        instruction = self._details(opcode, type, operands)
        instruction.type = type
        instruction.successors = self._blocks()
        instruction.flags = self._number()
        instruction.changed_at = self._number()
        instruction.location = cast("MetadataNode | None", self._thing())
        instruction.metadata = cast("dict[str, MetadataNode] | None", self._thing())
        instruction.records = self._records()
        return instruction

    def _details(self, opcode: int, type: Type, operands: list[Value]) -> Instruction:
        if opcode == op.LOAD:
            return self._manner(i.Load(type, operands[0], self._number()))
        if opcode == op.STORE:
            return self._manner(i.Store(operands[0], operands[1], self._number()))
        if opcode == op.GETELEMENTPTR:
            return i.GetElementPtr(cast(Type, self._thing()), operands)
        if opcode == op.ICMP or opcode == op.FCMP:
            return i.Compare(self._number(), operands[0], operands[1])
        if opcode == op.PHI:
            phi = i.Phi(type)
            for operand in operands:
                phi.append_operand(operand)
            phi.blocks = self._blocks()
            phi.set_index_order(self._integers())
            return phi
        if opcode == op.CALL or opcode == op.INVOKE or opcode == op.CALLBR:
            signature = cast(FunctionType, self._thing())
            attributes = cast(AttributeList, self._thing())
            bundles = [(self._text(), count) for count in self._integers()]
            call = Call(signature, operands, attributes, opcode, None, bundles)
            call.convention = self._text()
            call.tail = self._text()
            return call
        if opcode == op.ALLOCA:
            allocated_type = cast(Type, self._thing())
            alloca = i.Alloca(allocated_type, operands[0], self._number())
            alloca.inalloca = self._flag()
            alloca.swifterror = self._flag()
            return alloca
        if opcode == op.SWITCH:
            return i.Switch(operands, NO_SUCCESSORS)
        if opcode == op.EXTRACTVALUE or opcode == op.INSERTVALUE:
            return i.MemberAccess(operands, self._integers())
        if opcode == op.ATOMICRMW or opcode == op.CMPXCHG:
            atomic = i.Atomic(opcode, type, operands, self._number())
            atomic.operation = self._text()
            atomic.failure_ordering = self._text()
            atomic.weak = self._flag()
            return self._manner(atomic)
        if opcode == op.FENCE:
            ordering = self._text()
            return i.Fence(ordering, self._text())
        if opcode == op.LANDINGPAD:
            return i.LandingPad(type, operands, self._flag())
        if opcode == op.CATCHSWITCH:
            return i.CatchSwitch(type, operands[0], NO_SUCCESSORS, self._flag())
        return Instruction(opcode, type, operands)

    def _manner(self, access: i.MemoryAccess) -> Instruction:
        access.volatile = self._flag()
        access.ordering = self._text()
        access.scope = self._text()
        return access

    def _value(self, value: Value) -> None:
        value.name = self._text()
        value.serial = self._number()
        records = self._records()
        if records is None:
            value.handle = None
        else:
            value.track().records = records
        user = self._number()
        while user != _ABSENT:
            self.values[user].set_operand(self._number(), value)
            user = self._number()


def _serial(value: Value) -> int:
    return value.serial
