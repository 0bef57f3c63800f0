"""Nondeterminism: undef, `freeze`, and the choices of float operations.

A value that depends on undef is a set, of which each use takes any member. There are two encodings.
`Renaming` is exact but needs a quantifier; `Shapes` needs none, and serves proofs only.
"""

from collections.abc import Hashable, Sequence
from typing import Final, NamedTuple

from midend.validate import terms as t
from midend.validate.lanes import ANYTHING, NO_OWNER, OWNER_WIDTH, SHAPE_WIDTH, Lane, Lanes, merge_lane
from midend.validate.terms import BOOLEAN, FALSE, TRUE, Term

_APART: Final = "apart"


class Shapes:
    """A lane holds one member of its set, whether there are others, and a name for the set.

    The name is the expression as written, in uninterpreted functions, so equal names mean equal sets. The
    source may always take the member that we hold. The target must have the same name, or no other member.
    """

    # Whether it has made a choice that the solver quantifies over.
    has_picked = False

    def locate(self, occasion: Hashable) -> None:
        """Name the execution of an instruction that is about to make choices."""

    def use(self, value: Lanes) -> Lanes:
        return value

    def undef(self, width: int, pointer: bool = False, origin: Hashable = "undef") -> Lane:
        return Lane(t.constant(0, width), FALSE, NO_OWNER if pointer else None, TRUE, ANYTHING)

    def pick(self, what: Hashable, width: int, *operands: Term) -> Term:
        return t.apply(what, width, *operands)

    def settle(self, lane: Lane) -> tuple[Term, Lane]:
        """Whether the lane is poison or has several members, and the lane given that it is neither."""
        return t.any_of(lane.poison, lane.varies), lane._replace(poison=FALSE, varies=FALSE, shape=None)

    def freeze(self, value: Lanes, ordinals: Sequence[int]) -> Lanes:
        """The nth freeze of a set picks the same member on both sides, which the source is free to do."""
        lanes = []
        for position, (lane, ordinal) in enumerate(zip(value, ordinals)):
            unsettled, settled = self.settle(lane)
            shape = _shape_among(lane, position, len(value))
            picked = t.apply(("freeze", ordinal), lane.bits.width, shape)
            owner = lane.owner and t.apply(("freeze", ordinal, "owner"), OWNER_WIDTH, shape)
            lanes.append(merge_lane(unsettled, Lane(picked, FALSE, owner), settled))
        return tuple(lanes)


def _shape_among(lane: Lane, position: int, count: int) -> Term:
    """Lanes that are frozen at once may depend on one undef, and then cannot pick as if each were alone."""
    if count == 1 or lane.shape is None:
        return lane.full_shape
    is_bound = t.all_of(lane.varies, t.negate(t.equal(lane.shape, ANYTHING)))
    return t.choose(is_bound, t.apply(("among", position, count), SHAPE_WIDTH, lane.shape), lane.shape)


def derive(result: Lane, operation: Hashable, operands: Sequence[Lane], injective: bool = False) -> Lane:
    """Give the result of an operation its shape. An `injective` one varies whenever an operand does."""
    varies = t.any_of(*[operand.varies for operand in operands])
    if varies is FALSE:
        return result
    widths = tuple([lane.bits.width for lane in (result, *operands)])
    shape = t.apply((operation, widths), SHAPE_WIDTH, *[lane.full_shape for lane in operands])
    if not injective:
        varies = t.all_of(varies, t.apply("varies", BOOLEAN, shape))
    return result._replace(varies=varies, shape=shape)


def inserted(lane: Lane, company: int) -> Lane:
    """The lane as part of a vector or aggregate, into which it was put along with `company` lanes in all.

    Lanes that one operation computes from one undef are correlated, and equal shapes must not hide that they have
    since been taken apart and now vary on their own.
    """
    if lane.shape is None or lane.shape is ANYTHING:
        return lane
    apart = t.apply((_APART, company), SHAPE_WIDTH, lane.shape)
    return lane._replace(shape=t.choose(t.equal(lane.shape, ANYTHING), ANYTHING, apart))


def extracted(lane: Lane) -> Lane:
    """The lane as a scalar, for which it does not matter how it was inserted."""
    shape = lane.shape
    if shape is not None and shape.operator == "choose":
        condition, whole, apart = shape.arguments
        if apart.operator == "apply" and type(apart.data) is tuple and apart.data[0] == _APART:
            if whole is ANYTHING and condition is t.equal(apart.arguments[0], ANYTHING):
                return extracted(lane._replace(shape=apart.arguments[0]))
    return lane


def may_trap(condition: Term, operation: Hashable, operands: Sequence[Lane]) -> Term:
    """Extend a condition for undefined behaviour to the members of the operands that we do not hold."""
    varies = t.any_of(*[operand.varies for operand in operands])
    if varies is FALSE:
        return condition
    symbol = ("traps", operation, *[lane.bits.width for lane in operands])
    others = t.apply(symbol, BOOLEAN, *[operand.full_shape for operand in operands])
    return t.any_of(condition, t.all_of(varies, others))


class Choice(NamedTuple):
    """The name of a variable that one side chooses. A `fixed` one is seen alike by every later use."""

    by_source: bool
    origin: Hashable
    serial: int
    fixed: bool


class Renaming(Shapes):
    """Each undef is a variable, and each use of a value renames those in it."""

    def __init__(self, is_source: bool) -> None:
        self._is_source = is_source
        self._serial = 0
        self._occasion: Hashable = None
        self._made = 0
        self._fixed: dict[Hashable, Term] = {}

    def locate(self, occasion: Hashable) -> None:
        self._occasion, self._made = occasion, 0

    def _fresh(self, operator: str, width: int, origin: Hashable, fixed: bool = False) -> Term:
        self._serial += 1
        choice = t.make(operator, width, (), Choice(self._is_source, origin, self._serial, fixed))
        if self._is_source or not fixed or self._occasion is None:
            return choice
        # The target runs once for each way that the source may go, and must not choose by which way that is.
        self._made += 1
        return self._fixed.setdefault((self._occasion, self._made, operator, width), choice)

    def _rename(self, value: Lanes, operator: str, fixed: bool = False) -> Lanes:
        roots = [term for lane in value for term in lane if term is not None and term.varies]
        if not roots:
            return value
        new: dict[Term | None, Term] = {}
        for term in t.walk(roots, lambda term: not term.varies):
            if term.arguments:
                new[term] = t.rebuild(term, [new.get(argument, argument) for argument in term.arguments])
            else:
                new[term] = self._fresh(operator, term.width, term.data.origin, fixed)
        return tuple([Lane._make([new.get(term, term) for term in lane]) for lane in value])

    def use(self, value: Lanes) -> Lanes:
        return self._rename(value, "undef")

    def undef(self, width: int, pointer: bool = False, origin: Hashable = "undef") -> Lane:
        return Lane(self._fresh("undef", width, origin), FALSE, NO_OWNER if pointer else None)

    def pick(self, what: Hashable, width: int, *operands: Term) -> Term:
        self.has_picked = True
        # An operation on undef is in effect done anew for each use.
        return self._fresh("variable", width, what, not any(operand.varies for operand in operands))

    def settle(self, lane: Lane) -> tuple[Term, Lane]:
        (first,), (second,) = self._rename((lane,), "variable"), self._rename((lane,), "variable")
        differ = t.negate(t.equal(first.bits, second.bits))
        return t.any_of(first.poison, differ), first._replace(poison=FALSE)

    def freeze(self, value: Lanes, ordinals: Sequence[int]) -> Lanes:
        lanes = []
        for lane in self._rename(value, "variable", True):
            picked = Lane(self.pick("freeze", lane.bits.width), FALSE, lane.owner and NO_OWNER)
            lanes.append(merge_lane(lane.poison, picked, lane._replace(poison=FALSE)))
        return tuple(lanes)
