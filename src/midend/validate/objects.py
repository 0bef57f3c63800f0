"""Allocated objects: their numbers, bounds and addresses, and which of them a callee can reach.

An object's number has 16 bits, and how many of them a term can set tells what it may point to:

    14 bits   what exists on entry: nothing (0), the globals, and what the arguments point to
    15 bits   also what calls allocate, and the *shared* locals, whose address the target gives away
    16 bits   also the *private* locals, each of which has a memory of its own

Only the target's escapes count. Whatever a callee is shown is the same on both sides, so it cannot learn of an
object that the target keeps to itself. Locals of the two sides are paired by a guess, which is always sound: the
source is free to put its object where the target has put one of the same size.
"""

from collections.abc import Callable, Container, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Final

from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import ConstantInt
from midend.ir.function import Function
from midend.ir.globals import Global, GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, MemoryAccess
from midend.ir.types import PTR
from midend.ir.value import Value
from midend.support.integers import mask, to_signed
from midend.validate import terms as t
from midend.validate.flow import Flow
from midend.validate.lanes import NO_OWNER, OWNER_WIDTH, Lane, NotModelled
from midend.validate.library import known_function
from midend.validate.terms import BOOLEAN, FALSE, TRUE, Term

OUTSIDE: Final = 14
VISIBLE: Final = 15
ANYWHERE: Final = 16
# LangRef does not say whether a pointer loaded from a number has no provenance, or what `inttoptr` would give it.
# This says the latter. It is left open, so a proof holds under both readings.
NUMBERS_POINT: Final = t.variable("numbers point", BOOLEAN)
_OWNER_AT: Final = "owner at"
_ADDRESS_ONLY: Final = {
    *"memcpy memmove memset memcpy.inline memset.inline".split(),
    "lifetime.start",
    "lifetime.end",
    "assume",
    "objectsize",
    "prefetch",
}


def reach(owner: Term) -> int:
    """How many bits of an object's number may be set."""
    if owner.is_constant:
        return max(OUTSIDE, int(owner.data).bit_length())
    if owner.operator == "choose":
        return max(reach(each) for each in alternatives(owner))
    return max(OUTSIDE, owner.arguments[0].width) if owner.operator == "zero_extend" else ANYWHERE


def alternatives(owner: Term) -> list[Term]:
    """The leaves of a nest of choices."""
    found, pending = {owner: None}, [owner]
    while pending:
        term = pending.pop()
        if term.operator == "choose":
            fresh = [each for each in term.arguments[1:] if each not in found]
            found.update(dict.fromkeys(fresh))
            pending += fresh
    return [term for term in found if term.operator != "choose"]


def unknown_owner(name: Hashable, bits: int, *arguments: Term) -> Term:
    return t.extend(t.apply(name, bits, *arguments), OWNER_WIDTH)


@cache
def without_guesses(owner: Term) -> Term:
    """The owner, or none where it was only found from an address."""
    if owner.operator == "choose":
        return t.choose(owner.arguments[0], *map(without_guesses, owner.arguments[1:]))
    inner = owner.arguments[0] if owner.operator == "zero_extend" else owner
    return NO_OWNER if inner.operator == "apply" and inner.data == _OWNER_AT else owner


@dataclass
class Uses:
    """What one side does with a pointer to a local and with those derived from it."""

    # The instructions that give its address away.
    escapes: list[Instruction]
    # Whether it passes through a phi, a select or memory, so that any pointer might be it.
    is_indirect: bool = False
    has_variable_offset: bool = False
    # Whether anything depends on its address, as opposed to its contents.
    is_observed: bool = False
    is_read: bool = False
    is_written: bool = False
    has_start: bool = False
    has_markers: bool = False
    access_types: set[str] = field(default_factory=set)


def find_uses(flow: Flow, root: Value) -> Uses:
    uses = Uses([])
    derived, pending = {root}, [root]
    while pending:
        pointer = pending.pop()
        for user in pointer.users():
            if isinstance(user, Call) and user.intrinsic == "lifetime.start":
                # The object starts out dead even if this is never reached.
                uses.has_start = uses.has_markers = True
            if not isinstance(user, Instruction) or user not in flow.position:
                continue
            if user.opcode in (op.GETELEMENTPTR, op.BITCAST, op.PHI, op.SELECT, op.FREEZE):
                uses.is_indirect |= user.opcode in (op.PHI, op.SELECT, op.FREEZE)
                uses.has_variable_offset |= not all(
                    isinstance(each, ConstantInt) for each in user.operands[1:]
                )
                if user not in derived:
                    derived.add(user)
                    pending.append(user)
            elif isinstance(user, Call) and known_function(user):
                uses.is_read = True
            elif user.opcode == op.ICMP:
                uses.is_observed = True
            elif isinstance(user, Call) and user.intrinsic in _ADDRESS_ONLY and not is_volatile(user):
                uses.is_read |= pointer in user.operands[1:]
                uses.is_written |= user.operands[0] is pointer
                uses.access_types.update(["bytes"] if user.intrinsic_row.is_plain_block_operation else ())
                uses.has_markers |= user.intrinsic.startswith("lifetime")
            elif isinstance(user, MemoryAccess) and not user.ordering and only_accesses(user, pointer):
                uses.access_types.add(user.accessed_type.text)
                uses.is_observed |= user.volatile
                uses.is_read |= user.opcode == op.LOAD
                uses.is_written |= user.opcode == op.STORE
            else:
                uses.escapes.append(user)
                uses.is_indirect = uses.is_observed = True
    return uses


def only_accesses(access: MemoryAccess, pointer: Value) -> bool:
    return access.opcode == op.LOAD or (access.opcode == op.STORE and access.operands[0] is not pointer)


def is_volatile(call: Call) -> bool:
    flag = call.operands[3] if call.intrinsic_row.is_plain_block_operation else None
    return isinstance(flag, ConstantInt) and flag.value != 0


@dataclass(eq=False)
class Known:
    """An object that one of the functions names."""

    owner: Term
    # None if it is not known.
    size: int | None
    alignment: int
    writable: bool | None
    # Whether it exists throughout the call, at addresses that no other such object has.
    stands_apart: bool = False
    is_local: bool = False
    least_size: int = 0


@dataclass(eq=False)
class Local:
    """One side's view of an alloca, a byval copy, or the memory behind a noalias argument."""

    value: Value
    known: Known
    uses: Uses
    is_paired: bool

    @property
    def owner(self) -> Term:
        return self.known.owner

    @property
    def is_private(self) -> bool:
        return reach(self.owner) == ANYWHERE


@dataclass(frozen=True)
class _Within(t.Defined):
    objects: "Objects"

    def unfold(self, *arguments: Term) -> Term:
        owner, address, length = arguments
        size, offset = self.objects.size(owner), t.subtract(address, self.objects.base(owner))
        return t.all_of(t.at_most(length, size), t.at_most(offset, t.subtract(size, length)))


def lies_between(goal: Term, facts: Iterable[Term]) -> bool:
    """Whether it asks if bytes are in an object that the facts show to hold some close by, before and after them."""
    if not isinstance(goal.data, _Within) or not goal.arguments[2].is_constant:
        return False
    owner, address, length = goal.arguments
    # No object fills half of memory, so none holds two such places by going round.
    close, ends = 1 << (address.width // 2), []
    for fact in facts:
        if isinstance(fact.data, _Within) and fact.arguments[0] is owner and fact.arguments[2].is_constant:
            distance = t.subtract(fact.arguments[1], address)
            if distance.is_constant and abs(start := to_signed(distance.data, address.width)) < close:
                ends += [start, start + fact.arguments[2].data]
    return bool(ends) and min(ends) <= 0 and max(ends) >= length.data


class Objects:
    def __init__(self, source: Flow, target: Flow, ignored: Container[Value] = ()) -> None:
        self.layout = source.function.layout
        self.width = self.layout.pointer_bits(PTR)
        self.null_is_valid = source.function.stated.null_pointer_is_valid
        self.known: dict[Term, Known] = {NO_OWNER: Known(NO_OWNER, 0, 1, False)}
        self.globals: dict[str, Known] = {}
        self.source_locals: dict[Value, Local] = {}
        self.target_locals: dict[Value, Local] = {}
        self._own_names = {source.function.name, target.function.name}
        self._add_arguments(source, target)
        self._add_allocas(_allocas(source, ignored), _allocas(target, ignored))
        leaks = any(local.is_private and local.uses.escapes for local in self.source_locals.values())
        # What a pointer of unknown origin, such as one made from an integer, may point to.
        self.widest_reach = ANYWHERE if leaks else VISIBLE
        self.shares_locals = any(
            local.known.is_local and not local.is_private for local in self.target_locals.values()
        )
        # A tail call may see neither those nor the variadic arguments.
        self.lends_frame = self.shares_locals or target.function.signature.variadic
        # The locals whose address matters, and which the target's markers might let share one.
        self.sharing = [
            local.owner
            for local in self.target_locals.values()
            if local.is_paired and local.uses.has_markers and local.uses.is_observed
        ]

    # Naming.

    def _check_size(self, size: int) -> None:
        """Such a size would wrap, or contradict the axioms."""
        if size >= 1 << (self.width - 1):
            raise NotModelled("an object that fills half of memory")

    def _add_local(self, shared: bool, size: int | None, alignment: int) -> Known:
        if len(self.known) >= 1 << (OUTSIDE - 1):
            raise NotModelled("so many objects")
        self._check_size(size or 0)
        owner = t.constant(1 << (OUTSIDE if shared else VISIBLE) | len(self.known), OWNER_WIDTH)
        known = self.known[owner] = Known(owner, size, alignment, True, is_local=True)
        return known

    def _add_arguments(self, source: Flow, target: Flow) -> None:
        for mine, theirs in zip(source.function.arguments, target.function.arguments):
            copied = mine.attributes.byval
            if copied is None and not mine.attributes.noalias:
                continue
            uses = find_uses(target, theirs)
            known = self._add_local(bool(uses.escapes), None, 1)
            if copied is None:
                known.is_local, known.writable = False, None
            else:
                known.size = self.layout.size(copied)
                self._check_size(known.size)
                known.alignment = mine.attributes.alignment or self.layout.alignment(copied)
            self.source_locals[mine] = Local(mine, known, find_uses(source, mine), True)
            self.target_locals[theirs] = Local(theirs, known, uses, True)

    def _add_allocas(self, mine: dict[Alloca, Uses], theirs: dict[Alloca, Uses]) -> None:
        partners = _pair(mine, theirs)
        for alloca, uses in theirs.items():
            size = alloca.size()
            known = self._add_local(bool(uses.escapes), size if size >= 0 else None, alloca.alignment)
            self.target_locals[alloca] = Local(alloca, known, uses, alloca in partners.values())
            known.stands_apart = not uses.has_markers
        for alloca, uses in mine.items():
            if alloca in partners:
                known = self.target_locals[partners[alloca]].known
            else:
                known = self._add_local(
                    False, alloca.size() if alloca.size() >= 0 else None, alloca.alignment
                )
            known.stands_apart &= not uses.has_markers
            self.source_locals[alloca] = Local(alloca, known, uses, alloca in partners)

    def of_global(self, value: Global) -> Known:
        """Globals are the same object by name. The two functions count as one, so that they may recur."""
        name = "\0" if isinstance(value, Function) and value.name in self._own_names else value.name
        owner = self.globals[name].owner if name in self.globals else t.constant(len(self.known), OWNER_WIDTH)
        if isinstance(value, GlobalVariable):
            size = self.layout.size(value.value_type)
            self._check_size(size)
            # The definition that the linker picks may be larger.
            exact = size >= 0 and not value.is_declaration and not value.is_interposable
            alignment = value.alignment or (self.layout.alignment(value.value_type) if size >= 0 else 1)
            distinct = exact or (size > 0 and not value.is_interposable)
            apart = distinct and not (value.is_constant and value.unnamed_addr)
            known = Known(
                owner,
                size if exact else None,
                alignment,
                not value.is_constant,
                apart,
                least_size=max(size, 0),
            )
        elif isinstance(value, Function):
            known = Known(owner, None, 1, False)
        else:
            raise NotModelled(f"the alias {value.label()}")
        if value.linkage == "extern_weak" or len(self.known) >= 1 << (OUTSIDE - 1):
            raise NotModelled(f"the global {value.label()}, which may be null")
        first = self.known[owner] = self.globals.setdefault(name, known)
        alike = (first.size, first.least_size, first.writable) == (
            known.size,
            known.least_size,
            known.writable,
        )
        # Either side may name it first, and neither can realign what is defined elsewhere.
        realigned = known.size is None and first.alignment != known.alignment
        if not alike or realigned or first.alignment < known.alignment:
            raise NotModelled(f"a change to the global {value.label()}")
        first.alignment = known.alignment
        return first

    # Properties.

    def base(self, owner: Term) -> Term:
        return t.constant(0, self.width) if owner is NO_OWNER else t.apply("base", self.width, owner)

    def start(self, known: Known) -> Lane:
        return Lane(self.base(known.owner), FALSE, known.owner)

    def size(self, owner: Term) -> Term:
        known = self.known.get(owner)
        if known is not None and known.size is not None:
            return t.constant(known.size, self.width)
        return t.apply("size", self.width, owner)

    def holds(self, owner: Term, count: Term, element: int) -> Term:
        """That the object is as large as `count` elements. Its size is left open if no object can be."""
        most = min(mask(self.width - 1) // max(element, 1), mask(count.width))
        size = t.multiply(t.extend(count, self.width), t.constant(element, self.width))
        return t.implies(t.at_most(count, t.constant(most, count.width)), t.equal(self.size(owner), size))

    def within(self, owner: Term, address: Term, length: Term) -> Term:
        """Whether `length` bytes from the address lie in the object."""
        if owner.is_constant:
            unfolded = _Within(self).unfold(owner, address, length)
            if unfolded.is_constant:
                return unfolded
        return t.apply(_Within(self), BOOLEAN, owner, address, length)

    def is_aligned(self, pointer: Lane, alignment: int) -> Term:
        if alignment <= 1:
            return TRUE
        address, known = pointer.bits, self.known.get(pointer.provenance)
        if known is not None and known.alignment >= alignment:
            address = t.subtract(address, self.base(known.owner))
        return t.is_zero(t.truncate(address, min(alignment.bit_length() - 1, self.width)))

    def is_local(self, owner: Term) -> bool:
        return owner in self.known and self.known[owner].is_local

    def is_writable(self, owner: Term) -> Term:
        known = self.known.get(owner)
        if known is not None and known.writable is not None:
            return t.boolean(known.writable)
        return t.apply("writable", BOOLEAN, owner)

    def is_allocated(self, owner: Term, epoch: Term) -> Term:
        """Whether it has not been freed. `epoch` changes at each call that may free something."""
        known = self.known.get(owner)
        if known is not None and known.writable is not None:
            return TRUE
        return t.any_of(t.apply("lasting", BOOLEAN, owner), t.apply("allocated", BOOLEAN, owner, epoch))

    def from_address(self, address: Term) -> Term:
        if address.is_constant and not address.data and not self.null_is_valid:
            return NO_OWNER
        return unknown_owner(_OWNER_AT, self.widest_reach, address)

    # What the solver is told.

    def _owners_in(self, assertions: Iterable[Term]) -> list[Term]:
        named = ("base", "size", "writable", "lasting")
        found = [
            term.arguments[0]
            for term in t.walk(assertions)
            if term.operator == "apply" and term.data in named
        ]
        return list(dict.fromkeys(leaf for owner in found for leaf in (owner, *alternatives(owner))))

    def axioms(self, assertions: Iterable[Term]) -> list[Term]:
        """What is true of the objects that these terms mention."""
        owners = self._owners_in(assertions)
        axioms = []
        for owner in owners:
            base, size = t.apply("base", self.width, owner), t.apply("size", self.width, owner)
            at_null = FALSE if self.null_is_valid else t.is_zero(base)
            placed = t.negate(t.any_of(at_null, t.overflows("add", base, size, False)))
            nothing = t.all_of(t.is_zero(base), t.is_zero(size))
            axioms += [t.choose(t.is_zero(owner), nothing, placed), t.negate(t.is_negative(size))]
            known = self.known.get(owner)
            if known is not None:
                axioms.append(t.equal(size, self.size(owner)))
                axioms.append(t.at_most(t.constant(known.least_size, self.width), size))
                axioms.append(self.is_aligned(Lane(base), known.alignment))
                if known.writable is not None:
                    axioms.append(t.equal(t.apply("writable", BOOLEAN, owner), self.is_writable(owner)))
                    axioms.append(t.apply("lasting", BOOLEAN, owner))
        apart = [owner for owner in owners if owner in self.known and self.known[owner].stands_apart]
        return axioms + (self._disjoint(apart) if len(apart) <= 8 else [])

    def plausibility(self, assertions: Iterable[Term]) -> list[Term]:
        """That no two objects overlap. Objects that never coexist may, but a counterexample must not need it."""
        return self._disjoint(
            [owner for owner in self._owners_in(assertions) if owner.operator != "choose"][:24]
        )

    def _disjoint(self, owners: list[Term]) -> list[Term]:
        def before(first: Term, second: Term) -> Term:
            return t.at_most(t.add(self.base(first), self.size(first)), self.base(second))

        return [
            t.any_of(t.equal(first, second), before(first, second), before(second, first))
            for index, first in enumerate(owners)
            for second in owners[:index]
        ]


def _allocas(flow: Flow, ignored: Container[Value]) -> dict[Alloca, Uses]:
    found = [
        each
        for each in flow.instructions
        if isinstance(each, Alloca) and each.has_uses() and each not in ignored
    ]
    for alloca in found:
        if any(alloca.block in cycle.blocks for cycle in flow.cycles.values()):
            raise NotModelled("an alloca in a loop")
        if alloca.inalloca or alloca.swifterror or alloca.type is not PTR:
            raise NotModelled("a special alloca")
    return {alloca: find_uses(flow, alloca) for alloca in found}


def _pair(mine: dict[Alloca, Uses], theirs: dict[Alloca, Uses]) -> dict[Alloca, Alloca]:
    """Guess which alloca of the target each of the source's has become, by the surest signs first."""
    signs: list[Callable[[Alloca, Uses], Hashable]] = [
        lambda alloca, uses: alloca.name or alloca,
        lambda alloca, uses: (
            alloca.allocated_type.text,
            bool(uses.escapes),
            uses.has_variable_offset,
            uses.is_observed,
        ),
        lambda alloca, uses: bool(uses.escapes) or alloca,
    ]
    partners: dict[Alloca, Alloca] = {}
    for sign in signs:
        taken = set(partners.values())
        free: dict[Hashable, list[Alloca]] = {}
        for alloca, uses in theirs.items():
            if alloca not in taken and alloca.size() >= 0:
                free.setdefault((alloca.size(), sign(alloca, uses)), []).append(alloca)
        for alloca, uses in mine.items():
            candidates = free.get((alloca.size(), sign(alloca, uses)))
            if alloca not in partners and candidates and candidates[0].alignment >= alloca.alignment:
                partners[alloca] = candidates.pop(0)
    return partners
