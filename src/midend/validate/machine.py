"""Symbolic execution of one function, from one stop to the next.

A condition for being defined is a fact when the source meets it, and a debt when the target does.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Final

from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call, intrinsic_row_of
from midend.ir.function import Argument
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Atomic, Fence, Load, MemoryAccess, Store
from midend.ir.schema import metadata as md
from midend.ir.types import Type
from midend.ir.value import Value
from midend.semantics.type_tags import tag_of
from midend.validate import terms as t
from midend.validate import varargs
from midend.validate.accesses import Accesses
from midend.validate.calls import Calls
from midend.validate.claims import OVERCLAIM, metadata_key
from midend.validate.contracts import (
    UNCONSTRAINED,
    Constraints,
    attribute_constraints,
    metadata_constraints,
)
from midend.validate.floats import Floats
from midend.validate.knowledge import Path
from midend.validate.lanes import (
    ANYTHING,
    Lane,
    Lanes,
    NotModelled,
    merge_lane,
    scalars,
)
from midend.validate.memory import Area, Reader
from midend.validate.mode import Mode
from midend.validate.objects import OUTSIDE, unknown_owner
from midend.validate.operations import Operations
from midend.validate.run import SHARED, Alive, Met, Run, Step, Stop
from midend.validate.setting import Setting
from midend.validate.storage import Storage, initial_memory
from midend.validate.terms import BOOLEAN, FALSE, TRUE, Term
from midend.validate.undef import Renaming, Shapes, derive

# The key, among a run's values, of the exception that it is about to land with.
EXCEPTION: Final = "exception"


def input_lanes(argument: Argument, widths: list[int]) -> list[tuple[Lane, Term]]:
    """The lanes of an argument, and for each whether it is undef instead."""
    lanes = []
    for index, (scalar, width) in enumerate(zip(scalars(argument.type), widths)):
        name = ("argument", argument.index, index)
        owner = unknown_owner((name, "owner"), OUTSIDE) if scalar.is_pointer else None
        lane = Lane(t.variable(name, width), t.variable((name, "poison"), BOOLEAN), owner)
        lanes.append((lane, t.variable((name, "undef"), BOOLEAN)))
    return lanes


class Machine:
    def __init__(self, setting: Setting, mode: Mode, is_source: bool, shared_reader: Reader) -> None:
        self.setting = setting
        self.mode = mode
        self.is_source = is_source
        self.flow = setting.source if is_source else setting.target
        self.function = self.flow.function
        self.objects = setting.objects
        self.locals = self.objects.source_locals if is_source else self.objects.target_locals
        self.choices = Renaming(is_source) if mode.exact else Shapes()
        self.floats = Floats(self.choices, setting.approximate, self._float_ordinal)
        self.operations = Operations(self.objects, self.floats, mode.counts, setting.whole_copies)
        big_endian = self.objects.layout.big_endian
        reader = Reader(self.choices, big_endian, setting.whole_copies) if mode.exact else shared_reader
        self.storage = Storage(setting, self.function, self.locals, self.operations, reader, self.choices)
        self.memory = Accesses(self)
        self.calls = Calls(self)
        # For a counterexample: the arguments as they came in, and what was loaded and stored.
        self.inputs: list[Lanes] = []
        self.accesses: dict[Area, None] = {}
        # The provenance of the bytes that it has loaded as numbers.
        self.number_owners: dict[Term, None] = {}
        # The conditions that it has computed, which tell which side should branch first.
        self.conditions: set[Term] = set()
        # Whether something plainly follows from a path's facts, if it pays to ask that of each load.
        self.follows: Callable[[Path, Term], bool] | None = None
        # The run on whose behalf float operations choose.
        self._chooser: Run | None = None

    def start(self, path: Path) -> Run:
        first = self.flow.instructions[0]
        run = Run(first, {}, {SHARED: initial_memory()})
        for local in self.locals.values():
            if local.is_private:
                run.memories[local.owner] = initial_memory()
            if isinstance(local.value, Alloca):
                run.values[Alive(local.owner)] = (Lane(t.constant(not local.uses.has_start, 1)),)
        for shared in self.objects.sharing:
            run.values[Met(shared)] = (Lane(t.constant(0, 1)),) * len(self.objects.sharing)
        varargs.start_lists(self, run)
        self.inputs = [self._input(argument) for argument in self.function.arguments]
        for argument, value in zip(self.function.arguments, self.inputs):
            constraints = attribute_constraints(argument.attributes)
            if argument.attributes.sret and (result := argument.attributes.pointee):
                size = max(constraints.dereferenceable, self.function.layout.store_size(result))
                constraints = replace(constraints, is_defined=True, dereferenceable=size)
            run.values[argument] = lanes = self.constrain(
                path, self.choices.use(value), argument.type, constraints
            )
            if argument.type.is_pointer:
                owner = self.storage.argument_owners[argument.index] = lanes[0].provenance
                if self.is_source and constraints.dereferenceable:
                    path.assume(t.apply("lasting", BOOLEAN, owner))
                    path.assume(self.objects.is_writable(owner) if argument.attributes.writable else TRUE)
        return run

    def _input(self, argument: Argument) -> Lanes:
        local = self.locals.get(argument)
        if local is not None and local.known.is_local:
            return (self.objects.start(local.known),)
        # What the source calls undefined behaviour need not be tried.
        is_defined = attribute_constraints(
            self.setting.source.function.attributes.parameter(argument.index)
        ).is_defined
        is_defined |= self.setting.packs_inputs
        lanes = []
        for lane, is_undef in input_lanes(
            argument, [self.operations.width_of(each) for each in scalars(argument.type)]
        ):
            if local is not None:
                lane = lane._replace(owner=local.owner)
            if is_defined:
                lane = lane._replace(poison=FALSE)
            elif self.mode.undef_arguments and self.mode.exact:
                lane = merge_lane(
                    is_undef, self.choices.undef(lane.bits.width, lane.owner is not None, lane.bits), lane
                )
            elif self.mode.undef_arguments:
                shape = t.choose(is_undef, ANYTHING, lane.full_shape)
                lane = lane._replace(
                    poison=t.all_of(lane.poison, t.negate(is_undef)), varies=is_undef, shape=shape
                )
            lanes.append(lane)
        return tuple(lanes)

    # Values.

    def value(self, run: Run, value: Value) -> Lanes:
        found = run.values.get(value)
        if found is None:
            if not value.row.is_constant:
                raise NotModelled(f"{op.NAMES[value.opcode].replace('_', ' ')} as an operand")
            found = self.storage.constant(value)
        return self.choices.use(found)

    def require(self, path: Path, condition: Term) -> None:
        if self.is_source:
            path.assume(condition)
        else:
            path.owe(condition)

    def settled(self, path: Path, lane: Lane) -> Lane:
        """A lane that must be neither poison nor undef."""
        if lane.poison is FALSE and lane.varies is FALSE and not lane.bits.varies:
            return lane
        unsettled, lane = self.choices.settle(lane)
        self.require(path, t.negate(unsettled))
        return lane

    def operand(self, run: Run, path: Path, value: Value) -> Lane:
        return self.settled(path, self.value(run, value)[0])

    def constrain(self, path: Path, value: Lanes, type: Type, constraints: Constraints) -> Lanes:
        if constraints == UNCONSTRAINED:
            return value
        return tuple(
            [self._constrain(path, lane, scalar, constraints) for lane, scalar in zip(value, scalars(type))]
        )

    def _constrain(self, path: Path, lane: Lane, type: Type, constraints: Constraints) -> Lane:
        if constraints.is_defined:
            lane = self.settled(path, lane)
        bits, needs = lane.bits, []
        if type.is_pointer:
            needs.append(t.negate(t.is_zero(bits)) if constraints.is_nonnull else TRUE)
            needs.append(self.objects.is_aligned(lane, constraints.alignment))
            for size, excuse in (
                (constraints.dereferenceable, FALSE),
                (constraints.dereferenceable_or_null, t.is_zero(bits)),
            ):
                if size:
                    length = t.constant(size, bits.width)
                    self.require(
                        path, t.any_of(excuse, self.storage.is_dereferenceable(lane, length, path.epoch))
                    )
        elif type.is_float and constraints.excluded_classes:
            needs.append(t.negate(self.floats.in_classes(bits, type, constraints.excluded_classes)))
        for union in constraints.ranges if type.is_int else ():
            spans = [
                t.less(t.add_constant(bits, -low), t.constant(high - low, bits.width)) for low, high in union
            ]
            needs.append(t.any_of(*spans))
        met = t.all_of(*needs)
        # That the member which we hold meets them says nothing of the others.
        if constraints.is_defined or (met is TRUE and lane.varies is FALSE):
            self.require(path, met)
            return lane
        return derive(lane.poisoned(t.negate(met)), constraints, (lane,), True)

    def _float_ordinal(self, occasion: Term) -> int:
        assert self._chooser is not None
        ordinal = self._chooser.choose(occasion)
        return 1 if self.is_source and self.mode.repeats_zeros else ordinal

    def flagged(self, run: Run, value: Lanes, instruction: Instruction) -> Lanes:
        """What the fast-math flags of a phi or an opaque call make of its value."""
        self._chooser, flags = run, instruction.flags
        if not flags:
            return value
        return tuple(
            derive(self.floats.flagged(lane, type, flags), ("flagged", flags, type), (lane,), True)
            for lane, type in zip(value, scalars(instruction.type))
        )

    def tag(self, instruction: Instruction) -> int:
        """The target's may be trusted too, since each is owed as a claim."""
        return tag_of(instruction) if self.mode.type_tags else 0

    def define(self, run: Run, instruction: Instruction, value: Lanes) -> None:
        if instruction.metadata and (error := instruction.get_metadata(md.FPMATH)):
            symbol = ("inexact", instruction.opcode, metadata_key(error))
            value = tuple([lane._replace(bits=t.apply(symbol, lane.bits.width, lane.bits)) for lane in value])
        run.values[instruction] = value
        if self.mode.exact and value:
            run.trace = Step(run.trace, instruction, value)

    # Control.

    def advance(self, run: Run, path: Path) -> None:
        """Go on to the next stop."""
        while not path.is_impossible:
            if run.stop == Stop.BRANCH:
                arms = self.arms(run, path)
                if len(arms) != 1:
                    path.is_impossible = not arms
                    return
                path.assume(arms[0][0])
                self.jump(run, arms[0][1])
            elif run.stop != Stop.NONE:
                return
            else:
                self.choices.locate((run.position, run.laps))
                with run.noting_risks(path) if self.mode.exact else nullcontext():
                    self._execute(run, path, run.position)
                self.choices.locate(None)

    def arms(self, run: Run, path: Path) -> list[tuple[Term, Block]]:
        """The ways on from a branch that the facts do not plainly rule out, each with its condition."""
        branch, bits = run.position, run.operands[0].bits
        if branch.opcode == op.BR:
            cases = [(t.is_set(bits), branch.successors[0]), (t.negate(t.is_set(bits)), branch.successors[1])]
        else:
            tests = [t.equal(bits, self.storage.constant(case)[0].bits) for case in branch.operands[1:]]
            cases = list(zip([t.negate(t.any_of(*tests)), *tests], branch.successors))
        by_block: dict[Block, list[Term]] = {}
        for condition, block in cases:
            by_block.setdefault(block, []).append(condition)
        arms = [(t.any_of(*conditions), block) for block, conditions in by_block.items()]
        truths = [path.simplify(condition) for condition, _ in arms]
        if TRUE in truths:
            return [arms[truths.index(TRUE)]]
        return [arm for arm, truth in zip(arms, truths) if truth is not FALSE]

    def jump(self, run: Run, block: Block) -> None:
        origin = run.position.block
        phis = self.flow.phis[block]
        incoming = [self.value(run, phi.value_from(origin)) for phi in phis]
        for phi, value in zip(phis, incoming):
            self.define(run, phi, self.flagged(run, value, phi))
        run.laps += self.flow.goes_back(origin, block)
        run.position, run.operands = block.first_non_phi(), ()
        run.stop = Stop.HEADER if block in self.flow.cycles else Stop.NONE

    def proceed(self, run: Run) -> None:
        """Pass the present instruction, which has had its effect."""
        if run.position.opcode == op.INVOKE:
            self.jump(run, run.position.successors[0])
        else:
            assert run.position.next is not None
            run.position, run.stop, run.operands = run.position.next, Stop.NONE, ()

    def _execute(self, run: Run, path: Path, instruction: Instruction) -> None:
        opcode, self._chooser = instruction.opcode, run
        if op.is_arithmetic(opcode):
            operands = [self.value(run, operand) for operand in instruction.operands]
            self.require(path, t.negate(self.operations.traps(opcode, operands)))
            value = self.operations.evaluate(instruction, opcode, operands)
            if opcode == op.SHUFFLEVECTOR:
                # Each copy of a lane is a use of it.
                value = tuple([self.choices.use((lane,))[0] for lane in value])
            elif opcode == op.INTTOPTR:
                value = self.constrain(path, value, instruction.type, metadata_constraints(instruction))
            if instruction.type.width == 1:
                self.conditions.update([t.is_set(value[0].bits), t.negate(t.is_set(value[0].bits))])
            self.define(run, instruction, value)
        elif varargs.is_on_local_list(self, instruction):
            varargs.execute_on_list(self, run, path, instruction)
        elif opcode in (op.BR, op.SWITCH):
            if instruction.operands:
                run.stop, run.operands = Stop.BRANCH, (self.operand(run, path, instruction.operands[0]),)
            else:
                self.jump(run, instruction.successors[0])
            return
        elif (
            isinstance(instruction, MemoryAccess)
            and instruction.is_simple
            and not isinstance(instruction, Atomic)
        ):
            self.memory.access(run, path, instruction)
        elif isinstance(instruction, Call) and opcode != op.CALLBR:
            self.calls.execute(run, path, instruction)
        elif isinstance(instruction, Alloca):
            self.memory.allocate(run, path, instruction)
        elif opcode == op.FREEZE:
            self._freeze(run, path, instruction)
        elif opcode == op.LANDINGPAD:
            self.define(run, instruction, run.values.pop(EXCEPTION))
        else:
            run.stop, run.operands = Stop.EVENT, self._event_operands(run, path, instruction)
        if instruction.metadata and run.stop in (Stop.NONE, Stop.STORE):
            is_access = _claims_bytes(instruction)
            seen = (
                self.calls.inputs_of(run, path, instruction, ())
                if isinstance(instruction, Call) and not is_access
                else ()
            )
            claimed = self.setting.claims.made_for(self.flow, run, instruction, is_access, seen)
            self.setting.doubts.update(dict.fromkeys(t.conjuncts(claimed), OVERCLAIM))
            self.require(path, claimed)
        if run.stop == Stop.NONE:
            self.proceed(run)

    def _freeze(self, run: Run, path: Path, instruction: Instruction) -> None:
        value = self.value(run, instruction.operands[0])
        if self.follows is not None and self.follows(
            path, t.negate(t.any_of(*[lane.poison for lane in value]))
        ):
            value = tuple([lane._replace(poison=FALSE) for lane in value])
        self.define(run, instruction, self.frozen(run, value))

    def frozen(self, run: Run, value: Lanes) -> Lanes:
        ordinals = []
        for lane in value:
            # Counting by width, not by operand, keeps apart the freezes of operands that happen to be equal.
            chooses = lane.poison is not FALSE or lane.varies is not FALSE or lane.bits.varies
            ordinals.append(run.choose(t.constant(0, lane.bits.width)) if chooses else 0)
        return self.choices.freeze(value, ordinals)

    def _event_operands(self, run: Run, path: Path, instruction: Instruction) -> Lanes:
        opcode = instruction.opcode
        if opcode == op.UNREACHABLE:
            self.require(path, FALSE)
            return ()
        if opcode == op.RET:
            return self._returned(run, path, instruction)
        if not isinstance(instruction, (MemoryAccess, Fence)) and opcode not in (op.RESUME, op.VA_ARG):
            raise NotModelled(instruction.opname)
        if not isinstance(instruction, MemoryAccess):
            return tuple([lane for operand in instruction.operands for lane in self.value(run, operand)])
        pointer = self.operand(run, path, instruction.pointer)
        self.require(path, self.objects.is_aligned(pointer, instruction.alignment))
        if isinstance(instruction, Load):
            # It may see what was stored there, so that is part of the event.
            return (pointer, *self.storage.load(run, pointer, instruction.type))
        self.require(path, self.storage.is_alive(run, pointer.provenance))
        values = instruction.operands[:1] if isinstance(instruction, Store) else instruction.operands[1:]
        return (pointer, *[lane for operand in values for lane in self.value(run, operand)])

    def _returned(self, run: Run, path: Path, instruction: Instruction) -> Lanes:
        function = self.function
        self.require(path, t.boolean(not function.stated.noreturn))
        if not instruction.operands:
            return ()
        value = self.value(run, instruction.operands[0])
        for argument in function.arguments:
            if argument.attributes.returned:
                given = self.value(run, argument)
                flags = input_lanes(argument, [lane.bits.width for lane in given])
                for expected, (_, is_undef), lane in zip(given, flags, value):
                    same = t.all_of(
                        t.negate(lane.poison), t.negate(lane.varies), t.equal(expected.bits, lane.bits)
                    )
                    if expected.provenance is not lane.provenance:
                        # Another object at that address will do only if the source says so too.
                        owners = (expected.provenance, lane.provenance)
                        same = t.all_of(
                            same, t.any_of(t.equal(*owners), t.apply("returned", BOOLEAN, *owners))
                        )
                    excused = is_undef if expected.bits.varies else expected.varies
                    self.require(path, t.any_of(expected.poison, excused, same))
        constraints = attribute_constraints(function.attributes.result)
        if constraints.dereferenceable or constraints.dereferenceable_or_null:
            self.require(
                path, t.any_of(t.is_zero(value[0].bits), t.negate(self.memory.is_on_stack(value[0])))
            )
        return self.constrain(path, value, function.signature.result, constraints)


def _claims_bytes(instruction: Instruction) -> bool:
    row = intrinsic_row_of(instruction)
    return isinstance(instruction, MemoryAccess) or row.is_plain_block_operation or row.is_masked
