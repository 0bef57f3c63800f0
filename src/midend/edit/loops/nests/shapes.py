"""How the lanes of an access lie in memory, when one loop has the lanes."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.tree import COUNTER, LOAD, STORE, Item, Node, Step, flattened
from midend.edit.loops.nests.carried import operation_of
from midend.target.costs import lane_bits

# All lanes have one address.
SAME: Final = 0
# The lanes are every `factor`th element of a window, which goes backwards if the factor is negative.
WINDOW: Final = 1
# The lanes are a number of bytes apart that is the same for all.
STRIDED: Final = 2
# Each lane has computed its own pointer.
SCATTERED: Final = 3

_MOST_FIELDS: Final = 8
_ADDRESSING: Final = ("getelementptr", "sext", "zext", "mul", "add")


@final
class Shape:
    def __init__(self, kind: int, access: Step) -> None:
        self.kind = kind
        self.factor = 1
        # The accesses that share the window, by their field. The lowest field of the first lane is at `start`, which
        # takes the place of the constant in an access's offset.
        self.members: dict[Step, int] = {access: 0}
        self.start = access.form.constant
        # Whether the window of a load ends in bytes that only the next trip is known to get past.
        self.overreads = False


def is_masked(access: Step, node: Node) -> bool:
    """Whether some lanes may make the access while others do not."""
    return access.guard is not None and access.guard.varies & node.trip.mask != 0


def shapes_for(node: Node, groups_stores: bool = True) -> dict[Step, Shape]:
    shapes: dict[Step, Shape] = {}
    fields: dict[object, list[Step]] = {}
    for access in flattened(node.body):
        if isinstance(access, Step) and access.is_access and access.varies & node.trip.mask:
            stride = access.form.coefficient(node.trip)
            shape = shapes[access] = Shape(STRIDED if stride.terms else SAME, access)
            factor, rest = divmod(stride.constant, access.size)
            if access.operands[0].varies & node.trip.mask:
                shape.kind = SCATTERED
            elif stride.is_constant and factor and not rest and _is_packed(access):
                shape.factor = factor
                if abs(factor) == 1:
                    shape.kind = WINDOW
                elif abs(factor) <= _MOST_FIELDS and access.guard is None:
                    if access.kind == LOAD or (groups_stores and factor > 0):
                        fields.setdefault(_family(access), []).append(access)
    for family in fields.values():
        _share_windows(family, shapes)
    return shapes


def _is_packed(access: Step) -> bool:
    type = access.type
    return lane_bits(type) == 8 * access.size and (type.is_pointer or type.width == 8 * access.size)


def _family(access: Step) -> object:
    offset = access.form.constant
    place = access.form.offset(offset % access.size - offset).key()
    return access.kind, access.parent, access.operands[0], access.type, place


def _share_windows(family: list[Step], shapes: dict[Step, Shape]) -> None:
    while family:
        size, factor = family[0].size, shapes[family[0]].factor
        span = size * abs(factor)
        start = min([access.form.constant for access in family])
        members = [access for access in family if access.form.constant < start + span]
        family = [access for access in family if access not in members]
        end = max([access.form.constant for access in members]) + size
        shape = Shape(WINDOW, members[0])
        # The fields that are left over lie on the side of the next trip.
        shape.factor, shape.start = factor, start if factor > 0 else end - span
        shape.overreads = end - start < span
        shape.members = {access: (access.form.constant - shape.start) // size for access in members}
        if members[0].kind != STORE or sorted(shape.members.values()) == list(range(factor)):
            for access in members:
                shapes[access] = shape


def steps_by_lane(node: Node, shapes: dict[Step, Shape], users: dict[Step, list[Item | None]]) -> set[Step]:
    """What only leads to the pointers of scattered accesses, and so is better computed for each lane by itself."""
    found: set[Step] = set()
    for step in reversed(flattened(node.body)):
        if not isinstance(step, Step) or not step.varies & node.trip.mask or step.guard is not None:
            continue
        if step.kind == COUNTER or step.kind == LOAD or operation_of(step) in _ADDRESSING:
            if step.parent is not None and step not in step.parent.results:
                if all(user in found or _is_pointer_of(step, user, shapes) for user in users[step]):
                    found.add(step)
    return found


def _is_pointer_of(step: Step, user: Item | None, shapes: dict[Step, Shape]) -> bool:
    return isinstance(user, Step) and user in shapes and user.guard is None and step not in user.operands[1:]
