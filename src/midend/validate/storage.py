"""Typed loads and stores, and the values of constants, for one side."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from midend.ir import opcodes as op
from midend.ir.attributes import (
    ANY_READ,
    ANY_WRITE,
    ARGUMENT_MEMORY,
    READ_ERRNO,
    READ_OTHER,
    WRITE_ERRNO,
    WRITE_OTHER,
)
from midend.ir.constants import ConstantBytes, ConstantExpression, ConstantFloat, ConstantInt, member_of
from midend.ir.function import Function
from midend.ir.globals import Global, GlobalVariable
from midend.ir.types import ArrayType, StructType, Type, VectorType, element_count
from midend.ir.value import Value
from midend.validate import memory
from midend.validate import terms as t
from midend.validate.lanes import NO_OWNER, Lane, Lanes, NotModelled, scalars
from midend.validate.memory import NOWHERE, Area, Memory, Reader, Table, area_at
from midend.validate.objects import ANYWHERE, NUMBERS_POINT, OUTSIDE, Local, alternatives, reach
from midend.validate.operations import Operations
from midend.validate.run import SHARED, Alive, Run
from midend.validate.setting import SPARE_BITS, Setting
from midend.validate.terms import BOOLEAN, FALSE, TRUE, Term
from midend.validate.undef import Shapes, derive, extracted

_LARGEST_TABLE: Final = 4096


class Piece(NamedTuple):
    """A part of a type that is stored as one: a scalar, or a vector whose lanes are not whole bytes."""

    offset: int
    size: int
    # None for padding.
    type: Type | None


def initial_memory() -> Memory:
    return memory.arbitrary("initial", NOWHERE, OUTSIDE)


class Storage:
    def __init__(
        self,
        setting: Setting,
        function: Function,
        locals: dict[Value, Local],
        operations: Operations,
        reader: Reader,
        choices: Shapes,
    ) -> None:
        self._setting = setting
        self._objects = setting.objects
        self._layout = function.layout
        self._function = function
        self._operations = operations
        self._choices = choices
        self.reader = reader
        self.locals = {local.owner: local for local in locals.values()}
        self._indirect = [
            owner for owner, local in self.locals.items() if local.is_private and local.uses.is_indirect
        ]
        self._constants: dict[Value, Lanes] = {}
        self.read_only: dict[Term, GlobalVariable] = {}
        # The owner of each pointer argument, by its index.
        self.argument_owners: dict[int, Term] = {}
        access = function.attributes.function.memory
        self.has_write_only = any(each.attributes.has("writeonly") for each in function.arguments) or any(
            access & place & ANY_WRITE and not access & place & ANY_READ
            for place in (ARGUMENT_MEMORY, READ_OTHER | WRITE_OTHER)
        )
        self.presumptions: dict[Term, None] = {}

    # Constants.

    def constant(self, value: Value) -> Lanes:
        found = self._constants.get(value)
        if found is None:
            found = self._constants[value] = self._constant(value)
        return found

    def _constant(self, value: Value) -> Lanes:
        type, objects = value.type, self._objects
        lanes = scalars(type)
        if isinstance(value, ConstantInt):
            return (Lane(t.constant(value.value, type.width)),)
        if isinstance(value, ConstantFloat):
            return (Lane(t.constant(value.bits, type.width)),)
        if isinstance(value, Global):
            known = objects.of_global(value)
            if isinstance(value, GlobalVariable):
                self._setting.check_variable(value)
                if value.is_constant:
                    self.read_only[known.owner] = value
            return (objects.start(known),)
        if isinstance(value, ConstantExpression):
            return self._operations.evaluate(
                value, value.operation, [self.constant(each) for each in value.operands]
            )
        if value.opcode == op.POISON:
            return self._operations.poison(type)
        if value.opcode == op.UNDEF:
            return tuple(
                [self._choices.undef(self._operations.width_of(each), each.is_pointer) for each in lanes]
            )
        if value.opcode == op.ZERO and type.is_pointer:
            null = t.constant(0, objects.width)
            return (Lane(null, FALSE, objects.from_address(null)),)
        if not (type.is_vector or type.is_aggregate):
            raise NotModelled(op.NAMES[value.opcode].replace("_", " "))
        members = [member_of(value, index) for index in range(element_count(type) if lanes else 0)]
        # Each undef among the members is a choice of its own.
        return tuple(
            [lane for each in members if each is not None for lane in self._choices.use(self.constant(each))]
        )

    def _table(self, variable: GlobalVariable) -> Memory:
        tables = self._setting.tables
        if variable.name not in tables:
            initializer = variable.definitive_initializer()
            tables[variable.name] = None
            try:
                if initializer is not None and 0 <= self._layout.size(initializer.type) <= _LARGEST_TABLE:
                    contents: list[Lane | None] = [None] * self._layout.size(initializer.type)
                    self._lay_out(initializer, 0, contents)
                    tables[variable.name] = Table(self.constant(variable)[0].bits, contents)
            except NotModelled:
                pass
            if initializer is not None and tables[variable.name] is None:
                self._setting.approximate(f"the contents of {variable.label()}")
        return tables[variable.name] or initial_memory()

    def _lay_out(self, value: Value, offset: int, contents: list[Lane | None]) -> None:
        type = value.type
        if value.opcode == op.UNDEF:
            return
        if isinstance(value, ConstantBytes) or value.opcode == op.ZERO:
            data = value.data if isinstance(value, ConstantBytes) else bytes(self._layout.store_size(type))
            contents[offset : offset + len(data)] = [Lane(t.constant(byte, 8)) for byte in data]
        elif type.is_aggregate:
            for index, (start, _) in enumerate(self._members(type)):
                self._lay_out(member_of(value, index) or value, offset + start, contents)
        else:
            for piece, lane in self._raw_lanes(type, self.constant(value)):
                if lane is None or lane.varies is not FALSE or lane.bits.varies:
                    raise NotModelled("undef within a constant")
                for index in range(piece.size):
                    contents[offset + piece.offset + index] = self.reader.part(lane, index, 1)

    # Layout.

    def _members(self, type: Type) -> list[tuple[int, Type]]:
        if isinstance(type, StructType):
            return list(zip(self._layout.offsets(type), type.elements))
        assert isinstance(type, (ArrayType, VectorType))
        stride = self._layout.store_size(type.element) if type.is_vector else self._layout.size(type.element)
        return [(index * stride, type.element) for index in range(type.count)]

    def pieces(self, type: Type, offset: int = 0) -> Iterator[Piece]:
        size = self._layout.store_size(type)
        if not scalars(type):
            return
        if not (type.is_aggregate or type.is_vector) or (type.is_vector and type.width % 8):
            yield Piece(offset, size, type)
            return
        end = 0
        for start, member in self._members(type):
            if start > end:
                yield Piece(offset + end, start - end, None)
            yield from self.pieces(member, offset + start)
            end = start + self._layout.store_size(member)
        if size > end:
            yield Piece(offset + end, size - end, None)

    def _raw_lanes(self, type: Type, value: Lanes) -> Iterator[tuple[Piece, Lane | None]]:
        """Each piece as a lane of whole bytes. Padding is undef."""
        for piece in self.pieces(type):
            if piece.type is None:
                yield piece, None
                continue
            count = len(scalars(piece.type))
            # Memory holds each lane on its own.
            (lane,) = self._operations.regroup(
                tuple(map(extracted, value[:count])), count * value[0].bits.width
            )
            value = value[count:]
            if lane.bits.width % 8:
                self._setting.approximate(SPARE_BITS)
                padded = t.concatenate((lane.bits, _spare_bits(lane.bits, 8 * piece.size)))
                lane = derive(Lane(padded, lane.poison), "pad", (lane,), True)
            yield piece, lane

    def typed(self, raw: Lane, type: Type) -> Lanes:
        """What a load of this type makes of a lane of whole bytes."""
        is_number, raw = raw.is_number, raw._replace(is_number=FALSE)
        if type.is_pointer:
            if self._setting.whole_copies:
                loaded = self._operations.to_pointer(raw)
                # A dangling pointer looks like a number here, and must not come to point anywhere in a counterexample.
                self.presumptions[t.equal(loaded.provenance, raw.provenance)] = None
                return (loaded,)
            is_null = FALSE if self._objects.null_is_valid else t.is_zero(raw.bits)
            is_cast = t.all_of(NUMBERS_POINT, is_number, t.negate(is_null))
            owner = t.choose(is_cast, self._objects.from_address(raw.bits), raw.provenance)
            return (raw._replace(owner=owner),)
        if raw.owner is not None and not (
            self._setting.whole_copies and raw.bits.width == self._objects.width
        ):
            raw = raw._replace(owner=None)
        width = self._layout.bits(type)
        if width != raw.bits.width:
            # The result is open unless the bytes were stored with this type. We let zeros pass for that too.
            if type.text not in self._setting.loaded_by_target:
                self._setting.approximate(SPARE_BITS)
            bits, spare = t.truncate(raw.bits, width), t.extract(raw.bits, width, raw.bits.width - width)
            fits = t.any_of(t.is_zero(spare), t.equal(spare, _spare_bits(bits, raw.bits.width)))
            bits = t.choose(fits, bits, t.apply("misread", width, raw.bits))
            raw = derive(Lane(bits, raw.poison), "unpad", (raw,))
        return self._operations.regroup((raw,), type.width)

    # Access.

    def regions(self, owner: Term | None) -> list[Term]:
        """The memories in which an object may be."""
        found: dict[Term, None] = {}
        for leaf in [None] if owner is None else alternatives(owner):
            if leaf is not None and leaf.is_constant:
                found[leaf if leaf in self.locals and reach(leaf) == ANYWHERE else SHARED] = None
            else:
                found[SHARED] = None
                if leaf is None or reach(leaf) == ANYWHERE:
                    found.update(dict.fromkeys(self._indirect))
        return list(found)

    def view(self, run: Run, owner: Term) -> Memory:
        """One memory that is right for this object."""
        first, *others = self.regions(owner)
        if SHARED in others:
            first, others = SHARED, [first, *[each for each in others if each is not SHARED]]
        result = run.memories[first]
        for region in others:
            result = memory.merged(t.equal(owner, region), run.memories[region], result)
        for leaf in alternatives(owner):
            if leaf in self.read_only:
                result = memory.merged(t.equal(owner, leaf), self._table(self.read_only[leaf]), result)
        return result

    def load(self, run: Run, pointer: Lane, type: Type, tag: int = 0) -> Lanes:
        view = self.view(run, pointer.provenance)
        lanes: list[Lane] = []
        for offset, size, part in self.pieces(type):
            if part is not None:
                lanes += self.typed(self.reader.load(view, _area(pointer, offset, size, tag)), part)
        return tuple(lanes)

    def store(self, run: Run, pointer: Lane, type: Type, value: Lanes, tag: int = 0) -> None:
        for piece, lane in self._raw_lanes(type, value):
            self.write(run, _area(pointer, piece.offset, piece.size, tag), lane)

    def write(self, run: Run, area: Area, lane: Lane | None, repeats: bool = False) -> None:
        for region in self.regions(area.owner):
            run.memories[region] = memory.written(run.memories[region], area, lane, repeats)

    def copy(self, run: Run, area: Area, start: Lane) -> None:
        origin = self.view(run, start.provenance)
        start = Lane(start.bits, FALSE, start.owner)
        for region in self.regions(area.owner):
            run.memories[region] = memory.copied(run.memories[region], (area,), origin, start)

    def is_dereferenceable(self, pointer: Lane, length: Term, epoch: Term) -> Term:
        objects, owner = self._objects, pointer.provenance
        return t.all_of(objects.within(owner, pointer.bits, length), objects.is_allocated(owner, epoch))

    def may_access(self, run: Run, pointer: Lane, writes: bool) -> Term:
        """What an access needs besides being in bounds and aligned."""
        owner = pointer.provenance
        needs = [self.is_allowed(pointer, writes)]
        if writes:
            needs += [self._objects.is_writable(owner), self.is_alive(run, owner)]
        return t.all_of(*needs)

    def is_allowed(self, pointer: Lane, writes: bool) -> Term:
        """That the attributes of the function and of its arguments allow the access."""
        return t.all_of(self._is_permitted(pointer, writes), self._spares_arguments(pointer, writes))

    def is_alive(self, run: Run, owner: Term) -> Term:
        """That the object is no local outside its lifetime."""
        needs = []
        for each in [owner] if owner.is_constant else self.locals if reach(owner) > OUTSIDE else ():
            for alive in run.values.get(Alive(each), ()):
                needs.append(t.implies(t.equal(owner, each), t.is_set(alive.bits)))
        return t.all_of(*needs)

    def _is_permitted(self, pointer: Lane, writes: bool) -> Term:
        """False where the function's attributes plainly forbid the access."""
        attributes, owner = self._function.attributes, pointer.provenance
        kind = ANY_WRITE if writes else ANY_READ
        access = attributes.function.memory & kind
        if self._objects.is_local(owner):
            return TRUE
        for index, argument in self.argument_owners.items():
            has = attributes.parameter(index).has
            if argument is owner and (has("readnone") or (writes and has("readonly"))):
                return FALSE
        if access & (READ_OTHER | WRITE_OTHER):
            return TRUE
        allowed = [t.equal(owner, each) for each in self.argument_owners.values() if access & ARGUMENT_MEMORY]
        if reach(owner) > OUTSIDE and owner not in self.locals:
            allowed += [t.equal(owner, each) for each in self.locals if self._objects.is_local(each)]
            if not all(map(self._objects.is_local, alternatives(owner))):
                allowed.append(self._presumed("which memory the function may access", pointer))
        if not writes and self._setting.has_constant_tags:
            allowed.append(self.excused("!tbaa that calls memory constant", pointer))
        if access & (READ_ERRNO | WRITE_ERRNO) and TRUE not in allowed:
            allowed.append(self.excused("where errno is", pointer))
        if not writes and attributes.function.memory & ANY_WRITE and TRUE not in allowed:
            allowed.append(self.excused("a read of what may only be written", pointer))
        return t.any_of(*allowed, FALSE if writes else t.negate(self._objects.is_writable(owner)))

    def _spares_arguments(self, pointer: Lane, writes: bool) -> Term:
        """A pointer that may be based on an argument must respect what the function says of that argument.

        That goes for a byval copy too, which belongs to the caller.
        """
        attributes, owner = self._function.attributes, pointer.provenance
        is_barred = not attributes.function.memory & ARGUMENT_MEMORY & (ANY_WRITE if writes else ANY_READ)
        forbidding = ("readnone", "readonly" if writes else "writeonly")
        barred = [
            argument
            for index, argument in self.argument_owners.items()
            if is_barred or any(map(attributes.parameter(index).has, forbidding))
        ]
        leaves = alternatives(owner) if barred else []
        why = "what may be done through an argument"
        if any(each in leaves for each in barred):
            excuse = self.excused(why, pointer)
        elif any(not each.is_constant and each not in self.argument_owners.values() for each in leaves):
            # It came through memory, a call or a loop, and so might be any argument.
            excuse = self._presumed(why, pointer)
        else:
            return TRUE
        return t.implies(t.any_of(*[t.equal(owner, each) for each in barred]), excuse)

    def _presumed(self, why: str, pointer: Lane) -> Term:
        """Like `excused`, for an access that nothing speaks against: a counterexample takes it to be legal."""
        legal = self._excuse(why, pointer)
        self.presumptions[legal] = None
        return legal

    def excused(self, why: str, pointer: Lane) -> Term:
        """An access that may well be legal: the source is not undefined for it, and the target may repeat it."""
        self._setting.approximate(why)
        return self._excuse(why, pointer)

    def _excuse(self, why: str, pointer: Lane) -> Term:
        # What is legal under one `memory` attribute says nothing of a stricter one.
        return t.apply(
            (why, self._function.attributes.function.memory), BOOLEAN, pointer.provenance, pointer.bits
        )


def _spare_bits(bits: Term, width: int) -> Term:
    """What a store puts beside a value that does not fill its bytes, which is unspecified."""
    return t.apply("spare", width - bits.width, bits)


def is_spare(term: Term) -> bool:
    return term.operator == "apply" and term.data == "spare"


def _area(pointer: Lane, offset: int, size: int, tag: int) -> Area:
    return area_at(Lane(t.add_constant(pointer.bits, offset), FALSE, pointer.owner or NO_OWNER), size, tag)
