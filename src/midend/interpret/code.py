"""Functions decoded for running: each value gets a register, and each instruction becomes a `Step`.

Phis become the moves of an `Edge`. Decoded code belongs to no run, so many runs can share one `Program`.
"""

from __future__ import annotations

from typing import Final, final

from midend.interpret.claims import Claim, claim_of
from midend.interpret.operations import Term, address_terms
from midend.interpret.promises import Promises, attribute_promises, metadata_promises
from midend.interpret.stops import Unsupported
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import Constant, ConstantFloat, ConstantInt
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Compare, MemoryAccess, Phi, Switch
from midend.ir.module import Module
from midend.ir.value import Value
from midend.semantics.type_tags import tag_of

# The kinds of step that have a fast path. Any other has its opcode for a kind.
INTEGER_BINARY: Final = 100
INTEGER_COMPARE: Final = 101
INTEGER_CAST: Final = 102
ADDRESS: Final = 103
LOAD_BITS: Final = 104
LOAD_POINTER: Final = 105
STORE_SCALAR: Final = 106
JUMP: Final = 107


@final
class Edge:
    def __init__(self, target: Step, length: int) -> None:
        self.target = target
        # The number of instructions in the target block.
        self.length = length
        self.was_taken = False
        self.sources: list[int] = []
        self.destinations: list[int] = []
        self.flagged_phis: list[Step] = []


@final
class Step:
    """`result`, `first`, `second` and `operands` are registers. Which other fields count depends on
    `kind`."""

    def __init__(self, instruction: Instruction, result: int, operands: list[int]) -> None:
        self.instruction = instruction
        self.opcode = instruction.opcode
        self.kind = instruction.opcode
        self.next = self
        self.result = result
        self.operands = operands
        self.first = operands[0] if operands else 0
        self.second = operands[1] if len(operands) > 1 else 0
        self.flags = instruction.flags
        self.width = instruction.type.width
        self.predicate = 0
        self.size = 0
        self.alignment = 1
        self.type_tag = 0
        self.claim: Claim | None = None
        # An alloca whose life begins only at `lifetime.start`.
        self.starts_dead = False
        self.terms: list[Term] = []
        self.edges: list[Edge] = []
        self.cases: dict[int, Edge] = {}
        # Of the result, by metadata and by attributes; and of a call's arguments.
        self.promises: list[Promises] = []
        self.parameters: list[Promises | None] = []


@final
class Code:
    def __init__(self, function: Function) -> None:
        self.function = function
        # The registers at entry, but for the constants whose value depends on the run.
        self.registers: list[object] = []
        self.constants: list[tuple[int, Constant]] = []
        self.parameters = [attribute_promises(argument.attributes) for argument in function.arguments]
        self.result = attribute_promises(function.attributes.result)
        attributes = function.attributes.function
        self.never_returns = attributes.noreturn
        self.never_recurses = attributes.norecurse
        self._numbers: dict[Value, int] = {}
        for argument in function.arguments:
            self._register(argument)
        self._ends: list[Step] = []
        self._claims: dict[object, Claim] = {}
        self.entry = self._decode()

    def reached(self) -> set[Block]:
        """The blocks that runs have come to so far."""
        edges = [edge for step in self._ends for edge in step.edges if edge.was_taken]
        return {self.function.entry, *[edge.target.instruction.block for edge in edges]}

    def _register(self, value: Value) -> int:
        number = self._numbers.get(value)
        if number is None:
            number = self._numbers[value] = len(self.registers)
            if isinstance(value, ConstantInt):
                self.registers.append(value.value)
            elif isinstance(value, ConstantFloat):
                self.registers.append(value.bits)
            else:
                self.registers.append(0)
                if isinstance(value, Constant) and not (isinstance(value, Function) and value.intrinsic):
                    self.constants.append((number, value))
        return number

    def _decode(self) -> Edge:
        starts: dict[Block, Edge] = {}
        ends = self._ends
        for block in self.function.blocks:
            instructions = block.instructions
            steps = [
                self._step(instruction) for instruction in instructions if not isinstance(instruction, Phi)
            ]
            for index in range(1, len(steps)):
                steps[index - 1].next = steps[index]
            starts[block] = Edge(steps[0], len(instructions))
            ends.append(steps[-1])
        for step in ends:
            terminator = step.instruction
            step.edges = [self._edge(terminator.block, each, starts[each]) for each in terminator.successors]
            if isinstance(terminator, Switch):
                for index in range(1, len(step.edges)):
                    step.cases[terminator.case_value(index).value] = step.edges[index]
        return starts[self.function.entry]

    def _edge(self, source: Block, target: Block, start: Edge) -> Edge:
        if not target.has_phis():
            return start
        edge = Edge(start.target, start.length)
        for phi in target.phis():
            edge.sources.append(self._register(phi.value_from(source)))
            edge.destinations.append(self._register(phi))
            if phi.flags:
                edge.flagged_phis.append(Step(phi, self._register(phi), []))
        return edge

    def _step(self, instruction: Instruction) -> Step:
        operands = [self._register(operand) for operand in instruction.operands]
        step = Step(instruction, self._register(instruction), operands)
        opcode = instruction.opcode
        stated = metadata_promises(instruction)
        if stated is not None:
            step.promises.append(stated)
        step.claim = claim_of(instruction, self._claims)
        if op.ROWS[opcode].is_integer_binary and instruction.type.is_int:
            step.kind = INTEGER_BINARY
        elif op.ROWS[opcode].is_resize and instruction.type.is_int:
            step.kind = INTEGER_CAST
        elif isinstance(instruction, Compare) and instruction.operands[0].type.is_int:
            step.kind = INTEGER_COMPARE
            step.predicate = instruction.predicate
            step.width = instruction.operands[0].type.width
        elif opcode == op.GETELEMENTPTR and instruction.type.is_pointer:
            self._decode_address(step)
        elif opcode == op.BR and not operands:
            step.kind = JUMP
        elif isinstance(instruction, MemoryAccess):
            self._decode_access(step, instruction)
        elif isinstance(instruction, Alloca):
            step.starts_dead = any(intrinsic_of(user) == "lifetime.start" for user in instruction.users())
        elif isinstance(instruction, Call):
            self._decode_call(step, instruction)
        return step

    def _decode_address(self, step: Step) -> None:
        try:
            step.terms = address_terms(step.instruction, self.function.layout)
        except Unsupported:
            return  # It is an error only if it is reached.
        step.kind = ADDRESS

    def _decode_access(self, step: Step, access: MemoryAccess) -> None:
        type = access.accessed_type
        step.size = self.function.layout.store_size(type)
        step.alignment = max(access.alignment, 1)
        step.type_tag = tag_of(access)
        is_plain = access.is_simple and not step.promises and step.claim is None
        if is_plain and (type.is_int or type.is_float or type.is_pointer):
            if access.opcode == op.STORE:
                step.kind = STORE_SCALAR
            else:
                step.kind = LOAD_POINTER if type.is_pointer else LOAD_BITS

    def _decode_call(self, step: Step, call: Call) -> None:
        result = attribute_promises(call.attributes.result)
        if result is not None:
            step.promises.append(result)
        step.parameters = [
            attribute_promises(each) for each in call.attributes.parameters[: call.argument_count]
        ]


@final
class Program:
    """The decoded functions of a module, which must not change while this is in use.

    `replacements` runs other bodies for some functions, such as those of a `Snapshot`.
    """

    def __init__(self, module: Module, replacements: dict[Function, Function] | None = None) -> None:
        self.module = module
        self.replacements = replacements or {}
        self._code: dict[Function, Code] = {}
        # For each `loop.decrement` that has run, the call that sets its counter.
        self.counter_setters: dict[Value, Value] = {}

    def code(self, function: Function) -> Code:
        code = self._code.get(function)
        if code is None:
            code = self._code[function] = Code(self.replacements.get(function, function))
        return code
