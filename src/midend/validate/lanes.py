"""Symbolic values. A value of any type is a flat tuple of lanes, one for each scalar in it."""

from typing import Final, NamedTuple

from midend.ir.types import ArrayType, StructType, Type, VectorType, address_space_of
from midend.validate import terms as t
from midend.validate.terms import FALSE, TRUE, Term

OWNER_WIDTH: Final = 16
NO_OWNER: Final = t.constant(0, OWNER_WIDTH)
SHAPE_WIDTH: Final = 32
# The shape of a wholly undefined lane.
ANYTHING: Final = t.constant(0, SHAPE_WIDTH)
WIDE: Final = 64
_MOST_LANES: Final = 1024


class NotModelled(Exception):
    """The input has a construct that the encoding lacks. The message names it."""


class Lane(NamedTuple):
    """One scalar. Its other fields mean nothing where it is poison."""

    bits: Term
    poison: Term = FALSE
    # The object that a pointer may access; its `bits` are its address.
    owner: Term | None = None
    # Whether it depends on undef, and the expression that says how. See `undef.Shapes`.
    varies: Term = FALSE
    shape: Term | None = None
    # Its extensions to 64 bits, where no-wrap flags give them as polynomials.
    signed: Term | None = None
    unsigned: Term | None = None
    # For bytes of memory: whether the function stored any of them as a number.
    is_number: Term = FALSE

    def poisoned(self, condition: Term) -> "Lane":
        return self if condition is FALSE else self._replace(poison=t.any_of(self.poison, condition))

    def extended(self, width: int, signed: bool) -> Term:
        known = self.signed if signed else self.unsigned
        if known is not None and self.bits.width < width <= WIDE:
            return t.truncate(known, width)
        return t.extend(self.bits, width, signed)

    @property
    def provenance(self) -> Term:
        return self.owner or NO_OWNER

    @property
    def full_shape(self) -> Term:
        return self.shape or t.apply("single", SHAPE_WIDTH, self.bits, self.poison, self.provenance)


Lanes = tuple[Lane, ...]


def poison_lane(width: int, pointer: bool = False) -> Lane:
    return Lane(t.constant(0, width), TRUE, NO_OWNER if pointer else None)


def merge_lane(condition: Term, then: Lane, otherwise: Lane) -> Lane:
    if then == otherwise or condition is TRUE:
        return then
    if condition is FALSE:
        return otherwise
    varies = t.choose(condition, then.varies, otherwise.varies)
    # The bits of poison are free, so they may as well be those of the other lane.
    first = otherwise if then.poison is TRUE and varies is FALSE else then
    second = first if otherwise.poison is TRUE and varies is FALSE else otherwise
    return Lane(
        t.choose(condition, first.bits, second.bits),
        t.choose(condition, then.poison, otherwise.poison),
        t.choose(condition, first.provenance, second.provenance) if then.owner or otherwise.owner else None,
        varies,
        None if varies is FALSE else t.choose(condition, then.full_shape, otherwise.full_shape),
        is_number=t.choose(condition, then.is_number, otherwise.is_number),
    )


def merge_lanes(condition: Term, then: Lanes, otherwise: Lanes) -> Lanes:
    return tuple([merge_lane(condition, first, second) for first, second in zip(then, otherwise)])


def refines(source: Lane, target: Lane) -> Term:
    """That the target's lane may stand for the source's."""
    if source[:5] == target[:5]:
        return TRUE
    same = t.equal(source.bits, target.bits)
    if source.provenance is not target.provenance:
        # Provenance may be gained. Like LLVM, we let null replace any pointer that equals it.
        kept = t.any_of(t.equal(source.provenance, target.provenance), t.is_zero(source.provenance))
        same = t.all_of(same, kept if source.bits.width == 8 else t.any_of(kept, t.is_zero(source.bits)))
    defined = t.negate(target.poison)
    single = t.any_of(source.poison, t.all_of(defined, t.negate(target.varies), same))
    if source.shape is None:
        return single
    never_poison = t.all_of(defined, t.implies(target.varies, t.equal(target.full_shape, ANYTHING)))
    covered = t.all_of(t.equal(source.shape, ANYTHING), never_poison)
    # A shape names a set only where there is one: a lane with one member may differ by a choice, as under `nsz`.
    return t.any_of(single, covered, t.all_of(source.varies, t.equal(source.shape, target.full_shape)))


def all_refine(source: Lanes, target: Lanes) -> Term:
    return t.all_of(*map(refines, source, target))


def scalars(type: Type) -> list[Type]:
    """The type of each lane."""
    if type.is_int or type.is_float or (type.is_pointer and not address_space_of(type)):
        return [type]
    if isinstance(type, StructType):
        found = [scalar for element in type.elements for scalar in scalars(element)]
    elif isinstance(type, ArrayType) or (isinstance(type, VectorType) and not type.scalable):
        found = scalars(type.element) * min(type.count, _MOST_LANES + 1)
    elif type.text == "void":
        found = []
    else:
        raise NotModelled(f"the type {type}")
    if len(found) > _MOST_LANES:
        raise NotModelled(f"a value as large as {type}")
    return found
