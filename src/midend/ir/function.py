"""Functions, their arguments, and the record of what has changed in them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from midend.ir import opcodes as op
from midend.ir.attributes import NO_ATTRIBUTES, AttributeList, AttributeSet
from midend.ir.block import Block
from midend.ir.constants import Constant
from midend.ir.globals import Global
from midend.ir.instruction import Instruction
from midend.ir.layout import DataLayout
from midend.ir.mangling import intrinsic_stem
from midend.ir.memo import Analysis, Memo
from midend.ir.metadata import Metadata, ValueMetadata
from midend.ir.reachability import FIRST_GAP, delete_blocks, settle_edges
from midend.ir.schema.intrinsics import intrinsic_row
from midend.ir.types import VOID, FunctionType, Type, function_type
from midend.ir.value import NO_OPERANDS, Use, Value
from midend.support.errors import IRError

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from midend.ir.call import Call
    from midend.ir.module import Module

# The printer escapes this character wherever else it stands.
HOLE: Final = "\0"


@final
class Argument(Value):
    def __init__(self, function: Function, index: int, type: Type) -> None:
        super().__init__(op.ARGUMENT, type, NO_OPERANDS)
        self.function = function
        self.index = index

    @property
    def attributes(self) -> AttributeSet:
        return self.function.attributes.parameter(self.index)

    def label(self) -> str:
        return super().label() if self.name else f"argument {self.index}"

    def record_change(self) -> None:
        if self.readers is not None:
            self.function.memo.journal.extend(self.readers)
            self.readers = None


@final
class EdgeChange:
    def __init__(self, source: Block, target: Block, added: bool) -> None:
        self.source = source
        self.target = target
        self.added = added


@final
class Outline:
    """What passes over the whole module ask of a body, in the order of its text. They need not walk it."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        # The operands that are globals, or are built on them.
        self.mentions: list[Use] = []


@final
class PrintedBody:
    """A body's text, in which `HOLE`, a number and `HOLE` stand for one of the `fillers`: see `text.holes`."""

    def __init__(self, text: str, fillers: list[Metadata | AttributeSet], used: list[int]) -> None:
        self.text = text
        self.fillers = fillers
        # The numbers of the constants that are operands, and not only in debug records.
        self.used = used


@final
class Function(Global):
    """A function. `Module.add_function` makes and adds one."""

    def __init__(self, module: Module, name: str, signature: FunctionType, address_space: int = 0) -> None:
        super().__init__(op.FUNCTION, module, name, signature, address_space)
        self.signature = signature
        self.attributes = NO_ATTRIBUTES
        self.convention = ""
        self.garbage_collector = ""
        self.intrinsic = intrinsic_stem(name)
        self.intrinsic_row = intrinsic_row(self.intrinsic)
        self.first: Block | None = None
        self.last: Block | None = None
        self.block_count = 0
        self.index_limit = 0
        # `epoch` grows with every change to the body, and `cfg_epoch` with those to blocks and edges.
        self.epoch = 0
        self.cfg_epoch = 0
        self.analyses: dict[str, Analysis] = {}
        # By the name of a pass that looks only at what has changed: the epoch when it last finished.
        self.finished_at: dict[str, int] = {}
        # The epoch at which `history` last wiped the traces of edits.
        self.forgotten_at = -1
        # It holds at that epoch alone.
        self.outline: Outline | None = None
        self.printed: PrintedBody | None = None
        # The dominator tree sets this to a list, to hear of edges. None if nobody listens or too many changed.
        self.edge_log: list[EdgeChange] | None = None
        # The state of `reachability`: once `ranked`, the function has no unreachable block between edits.
        self.ranked = False
        self.rank_gap = FIRST_GAP
        self.edit_depth = 0
        self.cuts: list[EdgeChange] = []
        self.unranked: list[Block] = []
        # A user has made an edit that only the verifier can judge, and it has not run since.
        self.unverified = False
        # For tests: called after each CFG edit is complete.
        self.after_edit: Callable[[Function], None] | None = None
        self._memo: Memo | None = None
        self.arguments: list[Argument] = []
        for index, type in enumerate(signature.parameters):
            self.arguments.append(Argument(self, index, type))

    @property
    def memo(self) -> Memo:
        memo = self._memo
        if memo is None:
            memo = self._memo = Memo(self)
        return memo

    @property
    def layout(self) -> DataLayout:
        return self.module.layout

    @property
    def is_declaration(self) -> bool:
        return self.first is None

    @property
    def entry(self) -> Block:
        if self.first is None:
            raise IRError(f"{self.label()} has no body")
        return self.first

    @property
    def personality(self) -> Constant | None:
        return self.get_role("personality")

    @property
    def blocks(self) -> list[Block]:
        """A new list, in the order of the text. In a hot loop, follow `first` and `next`."""
        blocks: list[Block] = []
        block = self.first
        while block is not None:
            blocks.append(block)
            block = block.next
        return blocks

    @property
    def instructions(self) -> list[Instruction]:
        """A new list, in the order of the text."""
        instructions: list[Instruction] = []
        block = self.first
        while block is not None:
            instruction = block.first
            while instruction is not None:
                instructions.append(instruction)
                instruction = instruction.next
            block = block.next
        return instructions

    def __iter__(self) -> Iterator[Block]:
        """The blocks that are here now and still here at their turn, so edits do no harm."""
        for block in self.blocks:
            if not block.erased:
                yield block

    @property
    def stated(self) -> AttributeSet:
        """Its function attributes."""
        return self.attributes.function

    @property
    def has_exact_definition(self) -> bool:
        # At a call marked `builtin`, another pass may take it for the library's function, whatever the body says.
        return self.is_sole_definition and not self.attributes.function.nobuiltin

    def has_attribute(self, name: str) -> bool:
        return self.attributes.function.has(name)

    def set_attributes(self, attributes: AttributeList) -> None:
        self.check_alive()
        if not attributes.same_as(self.attributes):
            self.attributes = attributes
            if self.forgotten_at == self.epoch:
                self.forgotten_at += 1  # This leaves no trace in the body.
            self.epoch += 1
            self.record_change()

    def add_block(self, name: str = "", after: Block | None = None) -> Block:
        """A new block, at the end unless told where. Connect it before the enclosing `CfgEdit` ends."""
        block = Block(self, name)
        self.place(block, after)
        return block

    def narrow_signature(self, result: Type, kept: list[int], attributes: AttributeList) -> None:
        """Change the result type and keep only some arguments. The caller rewrites returns and calls."""
        arguments = [self.arguments[index] for index in kept]
        staying = set(kept)
        dropped = [argument for argument in self.arguments if argument.index not in staying]
        for argument in dropped:
            if argument.has_uses():
                raise IRError(f"cannot remove {argument.label()} of {self.label()}: it is still used")
        for argument in dropped:
            argument.mark_erased()
        for index, argument in enumerate(arguments):
            argument.index = index
        self.arguments = arguments
        self.signature = function_type(result, [each.type for each in arguments], self.signature.variadic)
        self.value_type = self.signature
        self.attributes = attributes
        self.epoch += 1
        self.record_change()

    def delete_body(self) -> None:
        """Erase all blocks. What remains is a declaration, if its linkage and the like are set to match."""
        self.ranked = False
        delete_blocks(self, self.blocks)
        self.cuts = []
        self.unranked = []
        self.outline = None
        self.printed = None
        self.release_analyses()

    def keep_as_text(self, printed: PrintedBody) -> None:
        """Free the body, which is valid and is only to be written. One instruction stays, to use what it mentioned."""
        mentioned: list[Value] = []
        for index in printed.used:
            filler = printed.fillers[index]
            assert isinstance(filler, ValueMetadata)
            mentioned.append(filler.value)
        self.delete_body()
        self.add_block().append(Instruction(op.UNREACHABLE, VOID, mentioned))
        self.printed = printed

    def release_analyses(self) -> None:
        """Free the memory of cached results. Those that are still held go on refreshing themselves."""
        self.analyses = {}
        self.edge_log = None
        memo = self._memo
        if memo is not None:
            memo.active.clear()
            for home in memo.homes:
                memo.journal.extend(home.values())
            memo.drain()

    def settle(self) -> None:
        """Complete the CFG edits so far, unless a `CfgEdit` is open."""
        if self.edit_depth == 0 and (self.cuts or self.unranked):
            settle_edges(self)
            if self.after_edit is not None:
                self.after_edit(self)

    # What follows is for this package and the reader alone.

    def place(self, block: Block, after: Block | None = None) -> None:
        self.check_alive()
        if after is not None:
            after.check_alive()
        previous = self.last if after is None else after
        following = None if previous is None else previous.next
        block.previous = previous
        block.next = following
        block.placed = True
        if previous is None:
            self.first = block
        else:
            previous.next = block
        if following is None:
            self.last = block
        else:
            following.previous = block
        self.block_count += 1
        if self.ranked and block.rank < 0:
            self.unranked.append(block)
        self.record_cfg_change()

    def unplace(self, block: Block) -> None:
        if block.previous is None:
            self.first = block.next
        else:
            block.previous.next = block.next
        if block.next is None:
            self.last = block.previous
        else:
            block.next.previous = block.previous
        block.previous = None
        block.next = None
        block.placed = False
        self.block_count -= 1
        self.record_cfg_change()

    def record_edge(self, source: Block, target: Block, added: bool) -> None:
        self.record_cfg_change()
        source.record_change()
        target.record_change()
        log = self.edge_log
        if log is not None:
            log.append(EdgeChange(source, target, added))
            if len(log) > self.block_count + 16:
                self.edge_log = None
        if not added:
            self.cuts.append(EdgeChange(source, target, False))

    def record_cfg_change(self) -> None:
        self.epoch += 1
        self.cfg_epoch += 1
        memo = self._memo
        if memo is not None and memo.cfg_readers is not None:
            memo.journal.extend(memo.cfg_readers)
            memo.cfg_readers = None
