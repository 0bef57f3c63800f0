"""What becomes of the phis of a loop that makes several trips at once."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.reasons import Declined, place_of
from midend.analysis.dependence.tree import CARRIED, COMPUTE, OUTER, Item, Node, Step, Tree, flattened
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import intrinsic_of
from midend.ir.constants import as_int
from midend.ir.flags import FAST, NINF, NNAN, NSZ, REASSOC
from midend.ir.instructions import Compare
from midend.ir.types import I1
from midend.target.costs import lane_bits

_EXTREMES: Final = {
    "smin": predicates.SLT,
    "smax": predicates.SGT,
    "umin": predicates.ULT,
    "umax": predicates.UGT,
}
# For each operation: the reduction that it takes part in, and the operands that may bring the total so far.
_REDUCING: Final[dict[str, tuple[str, tuple[int, ...]]]] = {
    **{name: (name, (0, 1)) for name in ["add", "mul", "and", "or", "xor", "fadd", "fmul", *_EXTREMES]},
    **{name: (name, (0, 1)) for name in ["minimum", "maximum", "minnum", "maxnum"]},
    "sub": ("add", (0,)),
    "fsub": ("fadd", (0,)),
    "fmuladd": ("fadd", (2,)),
    "fma": ("fadd", (2,)),
}
# The flags without which the order of these shows.
_NEEDED_FLAGS: Final = {"fadd": REASSOC, "fmul": REASSOC, "minnum": NSZ, "maxnum": NSZ}
_ORDERS: Final = ("gt", "ge", "lt", "le")


def operation_of(step: Step) -> str:
    """The opcode or the intrinsic of a computation; else empty."""
    return (intrinsic_of(step.value) or op.NAMES[step.value.opcode]) if step.kind == COMPUTE else ""


@final
class Reduction:
    """Each lane and copy keeps its own total. No step of `chain` is used but to make the next total."""

    def __init__(self, phi: Step, name: str, flags: int, chain: list[Step]) -> None:
        self.phi = phi
        self.name = name
        self.flags = flags
        self.chain = chain
        # What the one addition adds, if there is just one.
        self.addend: Step | None = None
        if operation_of(chain[-1]) == "add" and len(chain) == 2:
            self.addend = chain[1].operands[1 if chain[1].operands[0] is phi else 0]

    def counted(self) -> Step | None:
        """The boolean whose true values it counts."""
        addend = self.addend
        if addend is None or addend.parent is not self.phi.parent or operation_of(addend) != "zext":
            return None
        return addend.operands[0] if addend.operands[0].type is I1 else None


@final
class Selection:
    """Phis that take new values on the trips on which `test` is `taken_if`.

    Each lane keeps its own, and the number of the trip that gave them. With a `leader`, the test is whether the new
    value `beats` it, and the best lane wins; ties, and all without a leader, are settled by the trip.
    """

    def __init__(self, test: Step, taken_if: bool) -> None:
        self.test = test
        self.taken_if = taken_if
        self.phis: list[Step] = []
        self.leader: Step | None = None
        self.beats = 0
        self.first_wins = False

    def chosen(self, phi: Step) -> Step:
        return phi.operands[1].operands[1 if self.taken_if else 2]

    @property
    def is_any(self) -> bool:
        """Whether all that matters is that some trip took them."""
        return self.leader is None and all(self.chosen(phi).kind == OUTER for phi in self.phis)


@final
class Carried:
    """The phis of one loop by kind. It raises `Declined` if one must stay in order and cannot."""

    def __init__(self, node: Node, users: dict[Step, list[Item | None]], has_lanes: bool) -> None:
        self.node = node
        self._users = users
        self.reductions: list[Reduction] = []
        self.selections: list[Selection] = []
        # Phis whose next value does not depend on them: each lane takes it from the one before.
        self.previous: list[Step] = []
        # The other phis, and the steps of their cycles, which run trip by trip.
        self.serial_phis: list[Step] = []
        self.serial: list[Step] = []
        self._reached = {phi: self._reach([phi]) for phi in node.carried}
        rest = node.carried.copy()
        for phi in node.carried:
            reduction = self._reduction(phi)
            if reduction is not None:
                self.reductions.append(reduction)
                rest.remove(phi)
        for phi in rest.copy() if has_lanes else []:
            selection = self._selection(phi, rest) if phi in rest else None
            if selection is not None:
                self.selections.append(selection)
                rest = [each for each in rest if each not in selection.phis]
        self._find_serial(rest)

    def _reach(self, starts: list[Step]) -> set[Item]:
        """All in the loop that depends on these."""
        found: set[Item] = set()
        pending = starts.copy()
        while pending:
            for user in self._users.get(pending.pop(), []):
                if user is not None and user not in found and self.node.holds(user):
                    found.add(user)
                    pending.extend([user] if isinstance(user, Step) else _steps_of(user))
        return found

    def _is_used_after(self, step: Step) -> bool:
        return any(user is None or not self.node.holds(user) for user in self._users.get(step, []))

    def _reduction(self, phi: Step) -> Reduction | None:
        members = self._reached[phi]
        chain = [each for each in flattened([self.node]) if isinstance(each, Step) and each in members]
        if phi not in members or len(chain) != len(members) or not lane_bits(phi.type):
            return None
        name, flags = "", FAST
        for step in chain:
            brought = [index for index, operand in enumerate(step.operands) if operand in members]
            if step is not phi.operands[1] and self._is_used_after(step):
                return None
            if step is phi or (step.kind == CARRIED and step.parent is not self.node and brought == [0, 1]):
                continue
            operation = operation_of(step)
            if operation != "select" or brought != [1, 2]:
                joins, places = _REDUCING.get(operation, ("", ()))
                if len(brought) != 1 or brought[0] not in places or name not in ("", joins):
                    return None
                name, flags = joins, flags & step.model.flags
        if not name or _NEEDED_FLAGS.get(name, 0) & ~flags:
            return None
        if any(operation_of(step) == "select" for step in chain):
            # The start may pass through untouched, and then nothing is promised of it.
            flags &= ~(NNAN | NINF | NSZ)
        return Reduction(phi, name, flags if phi.type.is_float else 0, chain)

    def _is_free(self, step: Step) -> bool:
        return not any(step is phi or step in reached for phi, reached in self._reached.items())

    def _selection(self, first: Step, phis: list[Step]) -> Selection | None:
        update = first.operands[1]
        if operation_of(update) != "select" or first not in update.operands[1:]:
            return None
        selection = Selection(update.operands[0], update.operands[2] is first)
        test = selection.test
        for phi in phis:
            update = phi.operands[1]
            if operation_of(update) == "select" and update.operands[0] is test:
                if update.operands[2 if selection.taken_if else 1] is phi:
                    if self._is_free(selection.chosen(phi)):
                        selection.phis.append(phi)
        if not self._is_free(test) and not self._find_leader(selection, phis):
            return None
        updates = [phi.operands[1] for phi in selection.phis]
        own: list[Step] = [*selection.phis, *updates, test]
        for phi in selection.phis:
            if self._is_used_after(phi) or any(each not in own for each in self._reached[phi]):
                return None
        if first not in selection.phis or any(each.parent is not self.node for each in [*updates, test]):
            return None
        return None if selection.leader is not None and self._is_used_after(test) else selection

    def _find_leader(self, selection: Selection, phis: list[Step]) -> bool:
        test = selection.test
        model = test.value
        if not isinstance(model, Compare) or test.kind != COMPUTE:
            return False
        predicate = model.predicate if selection.taken_if else predicates.inverse(model.predicate)
        new, leader = test.operands
        if new in phis:
            new, leader, predicate = leader, new, predicates.swapped(predicate)
        name = predicates.name_of(predicate)
        # A float that is no number must never win.
        if name[1:] not in _ORDERS or (model.opcode == op.FCMP and name[0] != "o"):
            return False
        if leader not in phis or not self._is_free(new):
            return False
        selection.leader, selection.first_wins = leader, name[2] == "t"
        is_float = model.opcode == op.FCMP
        selection.beats = predicate & ~predicates.FLOAT_OEQ if is_float else predicates.to_strict(predicate)
        if leader in selection.phis:
            return selection.chosen(leader) is new
        update = leader.operands[1]
        selection.phis.append(leader)
        return _EXTREMES.get(operation_of(update)) == selection.beats and set(update.operands) == {
            new,
            leader,
        }

    def _find_serial(self, phis: list[Step]) -> None:
        cyclic = [phi for phi in phis if phi in self._reached[phi]]
        forward = self._reach(cyclic)
        between: set[Step] = set()
        pending = cyclic.copy()
        while pending:
            step = pending.pop()
            if step in forward and step not in between:
                between.add(step)
                pending.extend(step.inputs())
        for step in [each for each in flattened([self.node]) if isinstance(each, Step) and each in between]:
            if step.parent is not self.node or step.is_access or step.guard is not None:
                raise Declined(f"{place_of(step.value)} needs what the trip before has computed")
            (self.serial_phis if step.kind == CARRIED else self.serial).append(step)
        self.previous = [phi for phi in phis if phi not in between]

    def schedule(self) -> list[Item]:
        """The body in an order in which each phi that stays in order can be made where it stands.

        The first of `serial_phis` stands for all of them and their cycles.
        """
        if not self.previous and not self.serial_phis:
            return self.node.body
        order: dict[Item, None] = {}
        for item in self.node.body:
            if item not in self.serial:
                self._place(item, order, [])
        for phi in self.previous + self.serial_phis:
            self._place(phi, order, [])
        return list(order)

    def _place(self, item: Item, order: dict[Item, None], waiting: list[Item]) -> None:
        cycle: list[Item] = [*self.serial_phis, *self.serial]
        parts = cycle if item in cycle else flattened([item])
        item = parts[0]
        if item in order:
            return
        if item in waiting:
            raise Declined("a value is needed one trip before it can be computed")
        for part in parts:
            for used in _inputs(part):
                home = self._home(used)
                if home is not None and home not in parts:
                    self._place(home, order, [*waiting, item])
        order[item] = None

    def _home(self, step: Step) -> Item | None:
        """What must be placed for a step to be there."""
        item: Item | None = step
        while item is not None and item.parent is not self.node:
            item = item.parent
        if item is step and step.kind == CARRIED and step not in self.previous + self.serial_phis:
            return None
        return item


def _steps_of(item: Item) -> list[Step]:
    return [each for each in flattened([item]) if isinstance(each, Step)]


def _inputs(item: Item) -> list[Step]:
    if isinstance(item, Step):
        return item.inputs()
    assert isinstance(item, Node)
    return [each for each in (item.guard, item.repeat) if each is not None]


def users_in(tree: Tree) -> dict[Step, list[Item | None]]:
    """None stands for what comes after the nest."""
    users: dict[Step, list[Item | None]] = {}
    for item in flattened(tree.body):
        for used in _inputs(item):
            users.setdefault(used, []).append(item)
    for result in [*tree.results.values(), *tree.stops]:
        users.setdefault(result, []).append(None)
    return users


def constant_of(step: Step) -> int | None:
    constant = as_int(step.value) if step.kind == OUTER else None
    return None if constant is None else constant.value
