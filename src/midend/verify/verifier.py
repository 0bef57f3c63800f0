"""The verifier: whether a module or a function is well formed.

It trusts no cached analysis and leaves none behind. This module walks the IR and checks its structure: blocks,
phis against predecessors, and dominance. Its siblings hold the rules for each kind of thing.
"""

from __future__ import annotations

from typing import final

from midend.cfg.dominators import DominatorTree
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import Composite
from midend.ir.convergence import declares_tokens
from midend.ir.function import Argument, Function
from midend.ir.globals import Global
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.metadata import MetadataNode
from midend.ir.module import Module
from midend.ir.types import TOKEN, Type
from midend.ir.value import Value, fresh_mark
from midend.text.printer import Names
from midend.verify.attachments import attachment_fault
from midend.verify.attributes import AttributeRules
from midend.verify.calls import call_fault
from midend.verify.convergence import verify_convergence
from midend.verify.debug_info import verify_debug_info
from midend.verify.exceptions import exception_fault
from midend.verify.faults import VerifyError
from midend.verify.funclets import verify_funclets
from midend.verify.globals import function_fault, global_fault
from midend.verify.named_metadata import verify_named_metadata
from midend.verify.operations import operation_fault

__all__ = ["Checked", "VerifyError", "verify_function", "verify_module"]


@final
class Checked:
    """The attributes and nodes of a module that have been looked at, since many functions share them."""

    def __init__(self, module: Module) -> None:
        self.attributes = AttributeRules(module.layout)
        self.nodes: dict[MetadataNode, str] = {}


def verify_module(module: Module) -> None:
    """Raise `VerifyError` at the first fault."""
    checked = Checked(module)
    sound_aliases: set[Value] = set()
    for value in module.globals():
        if isinstance(value, Function):
            _Verifier(value, checked).run()
        else:
            fault = global_fault(value, sound_aliases)
            if fault:
                raise VerifyError(fault, value, value)
    verify_named_metadata(module)
    verify_debug_info(module, list(module.functions.values()))


def verify_function(function: Function, checked: Checked | None = None) -> None:
    """Raise `VerifyError` at the first fault."""
    _Verifier(function, checked or Checked(function.module)).run()
    verify_debug_info(function.module, [function])


@final
class _Verifier:
    def __init__(self, function: Function, checked: Checked) -> None:
        self.function = function
        self.attributes = checked.attributes
        self._tree: DominatorTree | None = None
        # The mark of the instructions that the walk has passed.
        self.passed = fresh_mark()
        self.checked_nodes = checked.nodes
        self.has_funclets = False
        self.landing_pad: Instruction | None = None

    def tree(self) -> DominatorTree:
        tree = self._tree
        if tree is None:
            tree = self._tree = DominatorTree(self.function)
            # A new tree takes over the log of edges, which the function's own tree may be reading.
            log = self.function.edge_log
            tree.rebuild()
            self.function.edge_log = log
        return tree

    def run(self) -> None:
        function = self.function
        fault = function_fault(function, self.attributes)
        if fault:
            raise VerifyError(fault, function, function)
        if function.printed is not None:
            return
        block = function.first
        while block is not None:
            self._check_edges(block)
            block = block.next
        block = function.first
        while block is not None:
            self._check_instructions(block)
            block = block.next
        if self.has_funclets:
            verify_funclets(function)
        if function.first is not None and declares_tokens(function.module):
            verify_convergence(function, self.tree())

    def _check_edges(self, block: Block) -> None:
        function = self.function
        if not block.is_terminated:
            raise VerifyError("a block must end in a terminator", block, function)
        for successor in block.successors:
            if successor.function is not function or not successor.placed:
                raise VerifyError("branch to a block that is not in this function", block.last, function)
            if successor is function.first:
                raise VerifyError("the entry block must have no predecessors", block.last, function)
        if block is function.first and block.has_address_taken():
            raise VerifyError("blockaddress may not be used with the entry block", block, function)

    def _check_instructions(self, block: Block) -> None:
        instruction = block.first
        while instruction is not None:
            fault = self._fault(instruction, block)
            if fault:
                raise VerifyError(fault, instruction, self.function)
            instruction.mark = self.passed
            instruction = instruction.next

    def _fault(self, instruction: Instruction, block: Block) -> str:
        opcode = instruction.opcode
        if isinstance(instruction, Phi):
            fault = self._phi_fault(instruction, block)
            if fault:
                return fault
        else:
            for operand in instruction.operands:
                if operand.tracked and (operand.mark != self.passed or not _is_in(operand, block)):
                    fault = self._operand_fault(operand, block, False)
                    if fault:
                        return fault
        if isinstance(instruction, Call):
            fault = call_fault(instruction, self.attributes)
        else:
            fault = operation_fault(instruction, self.function)
        if not fault and (
            op.is_pad(opcode) or opcode in (op.INVOKE, op.CALLBR, op.RESUME, op.CATCHRET, op.CLEANUPRET)
        ):
            fault = exception_fault(instruction) or self._pad_type_fault(instruction)
        if not fault and instruction.metadata is not None:
            fault = attachment_fault(instruction, instruction.metadata, self.checked_nodes)
        return fault

    def _operand_fault(self, operand: Value, block: Block, at_end: bool) -> str:
        """What keeps a value from being used at this point of the walk, or at the end of a block."""
        if operand.erased:
            return str(operand.erased_error())
        if isinstance(operand, Instruction):
            home = operand.parent
            if home is None or home.function is not self.function or not home.placed:
                return f"the operand {operand.label()} is not in this function"
            if home is block:
                available = at_end or not self.tree().is_reachable(block)
            elif operand.opcode == op.INVOKE:
                available = self.tree().edge_dominates(home, operand.successors[0], block)
            else:
                available = home is self.function.first or self.tree().dominates(home, block)
            return "" if available else f"{self._spell(operand)} does not dominate this use"
        if isinstance(operand, Argument):
            return "" if operand.function is self.function else f"{operand.label()} is another function's"
        if isinstance(operand, Global):
            return "" if operand.module is self.function.module else f"{operand.label()} is in another module"
        if isinstance(operand, Composite):
            return self._operand_fault(_mentioned(operand), block, at_end)
        return "a placeholder was never replaced" if operand.opcode == op.PLACEHOLDER else ""

    def _spell(self, value: Value) -> str:
        return Names(self.function).of(value)

    def _phi_fault(self, phi: Phi, block: Block) -> str:
        if phi.previous is not None and phi.previous.opcode != op.PHI:
            return "phis must come first in their block"
        fault = self._entries_fault(phi, block)
        if fault:
            return fault
        for index in range(len(phi.operands)):
            operand = phi.operands[index]
            source = phi.blocks[index]
            if operand.type is not phi.type:
                return "the operands of a phi must have its type"
            if operand.opcode == op.INVOKE and operand is source.last and source.successors[0] is not block:
                fault = (
                    f"{self._spell(operand)} has no value when it unwinds"
                    if self.tree().is_reachable(source)
                    else ""
                )
            elif operand.tracked:
                fault = self._operand_fault(operand, source, True)
            if fault:
                return fault
        return ""

    def _entries_fault(self, phi: Phi, block: Block) -> str:
        """A phi needs one entry for each edge, and the same value in all those of one block."""
        sources = block.predecessors
        if len(phi.blocks) != len(sources):
            return f"a phi needs one entry for each predecessor: it has {len(phi.blocks)} for {len(sources)}"
        # A source's mark counts its edges that no entry has claimed yet.
        base = fresh_mark(len(sources) + 1)
        repeats = False
        for source in sources:
            repeats = repeats or source.mark > base
            source.mark = max(source.mark, base) + 1
        for source in phi.blocks:
            if source.mark <= base:
                return f"the entries of a phi must match the predecessors, but {self._spell(source)} does not"
            source.mark -= 1
        if repeats:
            values: dict[Block, Value] = {}
            for index, source in enumerate(phi.blocks):
                if not _same_value(values.setdefault(source, phi.operands[index]), phi.operands[index]):
                    return f"a phi has different values for the same predecessor {self._spell(source)}"
        return ""

    def _pad_type_fault(self, instruction: Instruction) -> str:
        if instruction.opcode != op.LANDINGPAD and instruction.opcode != op.RESUME:
            self.has_funclets = self.has_funclets or instruction.type is TOKEN
            return ""
        first = self.landing_pad = self.landing_pad or instruction
        if _exception_type(first) is _exception_type(instruction):
            return ""
        return "the landingpads and resumes of a function must all have one type"


def _mentioned(constant: Value) -> Value:
    """The first global or block address in a constant that has one."""
    while isinstance(constant, Composite):
        index = 0
        while not constant.operands[index].tracked:
            index += 1
        constant = constant.operands[index]
    return constant


def _is_in(value: Value, block: Block) -> bool:
    return isinstance(value, Instruction) and value.parent is block


def _same_value(first: Value, second: Value) -> bool:
    # Strings and long arrays are not interned.
    return first is second or (
        first.type.is_aggregate and first.row.is_constant and Names(None).of(first) == Names(None).of(second)
    )


def _exception_type(instruction: Instruction) -> Type:
    return instruction.operands[0].type if instruction.opcode == op.RESUME else instruction.type
