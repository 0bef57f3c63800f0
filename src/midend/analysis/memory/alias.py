"""Alias analysis: whether two locations overlap, and what an instruction may do to one.

It tries in turn: offsets from one base, distinct objects, escapes, type tags and scopes, and the arms of phis
and selects. An answer holds on the condition that both accesses are made.

A value that both locations mention is taken to be equal in both. To compare accesses of different iterations,
pass the cycle's header as `across`: then values of the blocks that it dominates may differ.

An `AliasAnalysis` may be kept across edits: what it remembers goes when the function's epoch moves.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.values import value_range
from midend.analysis.memory.alias_tags import ScopeDeclarations, Tags, is_immutable
from midend.analysis.memory.escapes import Escapes, passes_pointer_on
from midend.analysis.memory.pointers import (
    Address,
    decompose,
    is_identified_object,
    is_local_object,
    object_size,
    payload_of,
    underlying_object,
    underlying_objects,
)
from midend.cfg.dominators import dominators
from midend.ir import opcodes as op
from midend.ir.attributes import ANY_ACCESS, ANY_READ, ARGUMENT_MEMORY, WRITE_OTHER
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import ConstantInt
from midend.ir.effects import ACCESSES_MEMORY, READS, WRITES, effects
from midend.ir.function import Argument, Function
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Atomic, Fence, MemoryAccess, Phi
from midend.ir.metadata import MetadataNode
from midend.ir.schema import metadata as md
from midend.ir.types import address_space_of
from midend.ir.value import Value
from midend.support.budget import Budget
from midend.support.integers import to_signed

NO_ALIAS: Final = 0
MAY_ALIAS: Final = 1
# They overlap for certain, and start at different addresses.
PARTIAL_ALIAS: Final = 2
# They start at the same address. Their sizes may differ.
MUST_ALIAS: Final = 3
ALIAS_NAMES: Final = ["NoAlias", "MayAlias", "PartialAlias", "MustAlias"]

# Sizes that are not numbers: any bytes from the pointer on, and any bytes of its object.
AFTER: Final = -1
AROUND: Final = -2

_DEEPEST_CHOICE: Final = Budget("memory.alias: deepest choice", 2)
_WIDEST_PHI: Final = Budget("memory.alias: widest phi", 8)
_ERRNO_SIZE: Final = 4


@final
class Location:
    """Some bytes of memory, with the alias tags of `access` if one is given."""

    def __init__(self, pointer: Value, size: int = AROUND, access: Instruction | None = None) -> None:
        self.pointer = pointer
        self.size = size
        # Set for an address that no value holds; then `pointer` is its base.
        self.address: Address | None = None
        self.type_tag: MetadataNode | None = None
        self.scopes: MetadataNode | None = None
        self.noalias: MetadataNode | None = None
        # A store may change the type of the bytes, so type tags never tell two writes apart.
        self.is_written = access is not None and access.opcode != op.LOAD
        metadata = None if access is None else access.metadata
        if metadata is not None:
            self.type_tag = metadata.get(md.TBAA)
            self.scopes = metadata.get(md.ALIAS_SCOPE)
            self.noalias = metadata.get(md.NOALIAS)

    def key(self, detail: bool) -> object:
        """Equal for two locations only if every answer about them is."""
        kind = 2 * int(self.is_written and self.type_tag is not None) + int(detail)
        return self.address or self.pointer, self.size, self.type_tag, self.scopes, self.noalias, kind

    def untyped(self) -> Location:
        """For a read that is to follow a store which it came before.

        Type tags say only that a read does not see an earlier store. A later one may give the bytes another type.
        """
        place = Location(self.pointer, self.size)
        place.address, place.scopes, place.noalias = self.address, self.scopes, self.noalias
        place.is_written = self.is_written
        return place


def location_of(access: MemoryAccess) -> Location:
    """What a load, a store or an atomic operation accesses."""
    return Location(access.pointer, access.function.layout.store_size(access.accessed_type), access)


def is_block_operation(call: Call) -> bool:
    """Whether it is a `memset`, a `memcpy` or a `memmove`, of any flavour."""
    return call.intrinsic_row.is_block_operation


def argument_location(call: Call, index: int) -> Location:
    """What a call may access through one argument."""
    size = AROUND
    if call.intrinsic and is_block_operation(call):
        length = call.operands[2]
        size = length.value if isinstance(length, ConstantInt) else AFTER
    location = Location(call.operands[index], size, call)
    location.is_written = argument_access(call, index) & WRITES != 0
    return location


def apparent_access(call: Call) -> int:
    """`Call.memory_access`, with what other threads may do while the call waits for them.

    A lock touches only its argument, which it both reads and writes, as every ordered access is said to.
    """
    access = call.memory_access()
    if access == ANY_ACCESS or access & ARGUMENT_MEMORY != ARGUMENT_MEMORY or call.intrinsic:
        return access
    return access if call.stated.nosync or call.stated.allocator else ANY_ACCESS


def argument_access(call: Call, index: int) -> int:
    """`READS` and `WRITES`, as far as the attributes of one argument allow them."""
    stated = call.parameter(index)
    return READS if stated.byval is not None else stated.access


@final
class _Pointer:
    """What is remembered about one pointer."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.object = underlying_object(address.base)
        chooses = self.object.opcode == op.PHI or self.object.opcode == op.SELECT
        self.objects = underlying_objects(self.object) if chooses else [self.object]
        for each in self.objects or []:
            if each.opcode == op.ZERO and each.type.scalar is not address.base.type.scalar:
                self.objects = None  # In another address space, null may be a real address.


@final
class AliasAnalysis:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.layout = function.layout
        self._epoch = function.epoch + function.module.epoch
        self._tags = Tags()
        self._pointers: dict[Value, _Pointer] = {}
        self._escapes: dict[Value, Escapes] = {}
        self._locations: dict[Instruction, Location] = {}
        self._declarations = ScopeDeclarations(function)
        # Found once: no pass brings such a call into a function that had none.
        self._returns_twice: bool | None = None

    def _refresh(self) -> None:
        epoch = self.function.epoch + self.function.module.epoch
        if epoch != self._epoch:
            self._epoch = epoch
            self._pointers = {}
            self._escapes = {}
            self._locations = {}

    def _pointer(self, pointer: Value) -> _Pointer:
        found = self._pointers.get(pointer)
        if found is None:
            pointer.check_alive()
            found = _Pointer(decompose(pointer, self.layout))
            self._pointers[pointer] = found
        return found

    def address(self, pointer: Value) -> Address:
        """`decompose`, remembered."""
        self._refresh()
        return self._pointer(pointer).address

    def location(self, access: MemoryAccess) -> Location:
        """`location_of`, remembered."""
        self._refresh()
        found = self._locations.get(access)
        if found is None:
            found = Location(access.pointer, self.layout.store_size(access.accessed_type), access)
            self._locations[access] = found
        return found

    def escapes(self, local_object: Value) -> Escapes:
        self._refresh()
        found = self._escapes.get(local_object)
        if found is None:
            found = Escapes(local_object, self.function)
            if self._returns_twice is None:
                self._returns_twice = _has_second_return(self.function)
            if self._returns_twice and is_local_object(local_object):
                # Any call may jump back to code that accesses the object, along an edge that the CFG lacks.
                found.unknown = True
            self._escapes[local_object] = found
        return found

    def is_constant(self, location: Location) -> bool:
        """Whether nothing writes the location while the function runs."""
        self._refresh()
        if is_immutable(location.type_tag):
            return True
        objects = self._pointer(location.pointer).objects
        if objects is None:
            return False
        for each in objects:
            if isinstance(each, Argument):
                if not (each.attributes.noalias and each.attributes.readonly and is_local_object(each)):
                    return False
            elif not (isinstance(each, GlobalVariable) and each.is_constant):
                return False
        return True

    def is_private(self, pointer: Value, at: Instruction) -> bool:
        """Whether the pointer leads to local objects alone, and none has escaped when `at` has run."""
        self._refresh()
        objects = self._pointer(pointer).objects
        if objects is None:
            return False
        for each in objects:
            if each is at or not is_local_object(each) or self.escapes(each).before(at):
                return False
        return True

    def _shared_access(self, pointer: Value, at: Instruction, upward: bool) -> int:
        """What other threads may do to the object on the strength of a synchronization at `at`."""
        if not self.is_private(pointer, at):
            return ACCESSES_MEMORY
        for each in self._pointer(pointer).objects or []:
            if isinstance(each, Argument):
                # A loop may wait for another thread to write through it, whatever `noalias` promises.
                return ACCESSES_MEMORY
        return self._published_later(pointer) & (READS if upward else ACCESSES_MEMORY)

    def _published_later(self, pointer: Value) -> int:
        """Any access, if a private object escapes later: a release serves the thread that gets the pointer then."""
        for each in self._pointer(pointer).objects or []:
            if isinstance(each, Argument) and each.attributes.byval is None:
                return ACCESSES_MEMORY  # The caller may publish it.
            if self.escapes(each).is_ever_published:
                return ACCESSES_MEMORY
        return 0

    def distance(self, first: Value, second: Value, across: Block | None = None) -> int | None:
        """How many bytes `second` lies after `first`, if that is a constant."""
        one = self.address(first)
        other = self._pointer(second).address
        if one.base is not other.base or not one.same_terms(other):
            return None
        return other.offset - one.offset if across is None or self.is_steady(one, across) else None

    def is_steady(self, address: Address, across: Block) -> bool:
        """Whether the address is the same in all iterations of a cycle."""
        for term in address.terms:
            if self._varies(term.value, across):
                return False
        return not self._varies(address.base, across)

    def _varies(self, value: Value, across: Block | None) -> bool:
        if across is None or not isinstance(value, Instruction):
            return False
        return dominators(self.function).dominates(across, value.block)

    def alias(self, first: Location, second: Location, across: Block | None = None) -> int:
        """`NO_ALIAS`, `MAY_ALIAS`, `PARTIAL_ALIAS` or `MUST_ALIAS`."""
        self._refresh()
        if first.size == 0 or second.size == 0:
            return NO_ALIAS
        one = self._pointer(first.pointer)
        other = self._pointer(second.pointer)
        start = one.address if first.address is None else first.address
        other_start = other.address if second.address is None else second.address
        if start.base is other_start.base:
            result = self._compare(start, first.size, other_start, second.size, across, 0)
            return NO_ALIAS if result == MAY_ALIAS and self._tags_differ(first, second, across) else result
        if self._tags_differ(first, second, across) or self._apart(one, first.size, other, second.size):
            return NO_ALIAS
        return self._compare(start, first.size, other_start, second.size, across, 0)

    def _tags_differ(self, first: Location, second: Location, across: Block | None) -> bool:
        tags = self._tags
        if first.type_tag is not None and second.type_tag is not None:
            both_write = first.is_written and second.is_written
            if not both_write and not tags.types_may_alias(first.type_tag, second.type_tag):
                return True
        if first.noalias is not None and second.scopes is not None:
            if self._scopes_exclude(first.noalias, second.scopes, across):
                return True
        if second.noalias is not None and first.scopes is not None:
            return self._scopes_exclude(second.noalias, first.scopes, across)
        return False

    def _scopes_exclude(self, noalias: MetadataNode, scopes: MetadataNode, across: Block | None) -> bool:
        for members in self._tags.excluded_groups(noalias, scopes):
            if any(self._declarations.is_named_early(scope, self._tags) for scope in members):
                continue
            # A scope that is declared anew in each iteration relates the accesses of one iteration alone.
            if across is None or not any(self._is_declared_in(scope, across) for scope in members):
                return True
        return False

    def declares_below(self, scopes: MetadataNode | None, block: Block) -> bool:
        """Whether one of the scopes is declared in a block that this one dominates."""
        return scopes is not None and any(
            self._is_declared_in(each, block) for each in self._tags.members(scopes)
        )

    def _is_declared_in(self, scope: object, header: Block) -> bool:
        return any(self._varies(call, header) for call in self._declarations.of(scope))

    def _apart(self, one: _Pointer, size: int, other: _Pointer, other_size: int) -> bool:
        """Whether the two cannot point into one object."""
        if one.objects is None or other.objects is None:
            return False
        for first in one.objects:
            for second in other.objects:
                if first is second:
                    return False
                if not (self._excludes(first, second, other_size) or self._excludes(second, first, size)):
                    return False
        return True

    def _excludes(self, first: Value, second: Value, size: int) -> bool:
        """Whether an access of this size that is based on `second` cannot be to the object `first`."""
        if first.opcode == op.ZERO:
            null_is_valid = self.function.stated.null_pointer_is_valid
            return address_space_of(first.type) == 0 and not null_is_valid
        record = payload_of(first)
        if record is not None:
            # It is new, but others may load it from the record too: so it is no local object.
            other = payload_of(second) or second
            return other is not record and (isinstance(other, Argument) or is_identified_object(other))
        if not is_identified_object(first):
            return first.opcode == op.UNDEF or first.opcode == op.POISON
        if is_identified_object(second) or 0 <= object_size(first, self.layout) < size:
            return True
        if passes_pointer_on(second):
            return False
        if not is_local_object(first):
            # The linker can hand out pointers into a named section.
            if not isinstance(first, GlobalVariable) or not first.is_local or first.section:
                return False
            return not second.row.is_constant and self.escapes(first).only_accessed
        if isinstance(second, Instruction):
            return not self.escapes(first).before(second)
        # A number, null too where that is valid, may be led to any address that has escaped.
        return second.opcode not in (op.EXPRESSION, op.ZERO) or not self.escapes(first).anywhere

    def _compare(
        self, one: Address, size: int, other: Address, other_size: int, across: Block | None, depth: int
    ) -> int:
        if one.base is other.base:
            if size == AROUND or other_size == AROUND:
                same = one.offset == other.offset and not one.terms and not other.terms
                return MUST_ALIAS if same and not self._varies(one.base, across) else MAY_ALIAS
            if self._varies(one.base, across):
                return MAY_ALIAS
            if not one.terms and not other.terms:
                return _compare_extents(_distance(one, other), size, other_size)
            return self._compare_indexed(one, size, other, other_size, across)
        if depth > 0 and self._apart(self._pointer(one.base), size, self._pointer(other.base), other_size):
            return NO_ALIAS
        if _DEEPEST_CHOICE.has_room(depth):
            if one.base.opcode == op.PHI or one.base.opcode == op.SELECT:
                return self._compare_arms(one, size, other, other_size, across, depth + 1)
            if other.base.opcode == op.PHI or other.base.opcode == op.SELECT:
                return self._compare_arms(other, other_size, one, size, across, depth + 1)
        return MAY_ALIAS

    def _compare_indexed(
        self, one: Address, size: int, other: Address, other_size: int, across: Block | None
    ) -> int:
        difference = Address(one.base, one.width)
        difference.exact = one.exact and other.exact
        for sign, address in ((-1, one), (1, other)):
            for term in address.terms:
                if self._varies(term.value, across):
                    # A value of its own, that cancels nothing.
                    difference.terms = [*difference.terms, term]
                else:
                    difference.add_term(term.value, term.unsigned, sign * term.scale)
        distance = other.offset - one.offset
        stride = difference.stride()
        if stride == 0:
            return _compare_extents(_distance(one, other), size, other_size)
        if size >= 0 and other_size >= 0 and size <= distance % stride <= stride - other_size:
            return NO_ALIAS
        if across is None and difference.exact:
            low = high = distance
            for term in difference.terms:
                least, most = _bounds(term.value, term.unsigned)
                low += term.scale * (least if term.scale > 0 else most)
                high += term.scale * (most if term.scale > 0 else least)
            if 0 <= size <= low or 0 <= other_size <= -high:
                return NO_ALIAS
        return MAY_ALIAS

    def _compare_arms(
        self, one: Address, size: int, other: Address, other_size: int, across: Block | None, depth: int
    ) -> int:
        """Compare with each value that the base of `one`, a phi or a select, may take."""
        choice = one.base
        twin = other.base
        if not _WIDEST_PHI.allows(len(choice.operands)) or not choice.type.is_pointer:
            return MAY_ALIAS
        if isinstance(choice, Phi):
            paired = isinstance(twin, Phi) and twin.parent is choice.parent and across is None
        else:
            paired = twin.opcode == op.SELECT and twin.operands[0] is choice.operands[0] and across is None
        result = -1
        for index in range(0 if isinstance(choice, Phi) else 1, len(choice.operands)):
            arm = self._pointer(choice.operands[index]).address
            against = other
            header = across
            if isinstance(choice, Phi):
                if arm.base is choice:
                    return MAY_ALIAS
                tree = dominators(self.function)
                if not tree.is_reachable(choice.blocks[index]):
                    continue
                if tree.dominates(choice.block, choice.blocks[index]):
                    header = choice.block if across is None else tree.common(across, choice.block)
                elif not paired:
                    header = self._past_arm(arm, choice.block, across)
                if paired and isinstance(twin, Phi):
                    against = other.moved_to(self._pointer(twin.value_from(choice.blocks[index])).address)
            elif paired:
                against = other.moved_to(self._pointer(twin.operands[index]).address)
            answer = self._compare(one.moved_to(arm), size, against, other_size, header, depth)
            if answer == MAY_ALIAS or (result >= 0 and answer != result):
                return MAY_ALIAS
            result = answer
        return MAY_ALIAS if result < 0 else result

    def _past_arm(self, arm: Address, join: Block, across: Block | None) -> Block | None:
        """Widen `across` to the arm's values that an irreducible cycle may compute anew while the phi stays."""
        tree = dominators(self.function)
        for value in [arm.base, *[term.value for term in arm.terms]]:
            if isinstance(value, Instruction) and not tree.dominates(value.block, join):
                across = value.block if across is None else tree.common(across, value.block)
        return across

    def mod_ref(
        self, instruction: Instruction, location: Location, across: Block | None = None, upward: bool = False
    ) -> int:
        """Whether the instruction may read the location or change it, as `READS` and `WRITES` of `effects`.

        Synchronization counts: after an acquire another thread's writes show, and after a release it may read
        and write. Those writes do not matter to a read that only moves `upward`, from after the release.
        A volatile access counts only where it points.
        """
        if isinstance(instruction, MemoryAccess):
            result = 0
            if self.alias(self.location(instruction), location, across) != NO_ALIAS:
                opcode = instruction.opcode
                result = READS if opcode == op.LOAD else WRITES if opcode == op.STORE else ACCESSES_MEMORY
                if not instruction.is_unordered and instruction.ordering:
                    result = ACCESSES_MEMORY
            if instruction.ordering:
                ordered = _ordering_effects(instruction.ordering, upward)
                if isinstance(instruction, Atomic):
                    ordered |= _ordering_effects(instruction.failure_ordering, upward)
                result |= ordered & self._shared_access(location.pointer, instruction, upward)
        elif isinstance(instruction, Call):
            result = self._call_mod_ref(instruction, location, across, upward)
        else:
            result = effects(instruction) & ACCESSES_MEMORY
            if isinstance(instruction, Fence):
                result = _ordering_effects(instruction.ordering, upward)
                result &= self._shared_access(location.pointer, instruction, upward)
        return result & READS if result & WRITES and self.is_constant(location) else result

    def _call_mod_ref(self, call: Call, location: Location, across: Block | None, upward: bool) -> int:
        self._refresh()
        target = self._pointer(location.pointer).object
        if isinstance(target, Alloca) and target.is_static():
            # The common case: a stack slot that only its own users can reach.
            escapes = self.escapes(target)
            if not escapes.anywhere and call not in escapes.users and not call.returns_twice:
                return 0
        access = apparent_access(call)
        intrinsic = call.intrinsic
        if call.intrinsic_row.only_observes:
            access = ANY_READ
        if call.metadata is not None and self._tags_differ(Location(call, AROUND, call), location, across):
            return 0
        if target is call or call.returns_twice:
            return ACCESSES_MEMORY if access else 0
        if intrinsic == "stackrestore":
            return 0 if isinstance(target, Alloca) and target.is_static() else ACCESSES_MEMORY
        # Each pair of bits in `access` is laid out as READS and WRITES are.
        result = access >> 6
        if location.size <= _ERRNO_SIZE and target.opcode != op.ALLOCA:
            result |= access >> 4 & ACCESSES_MEMORY
        may_synchronize = access & WRITE_OTHER != 0 and not call.stated.nosync
        # A tail call leaves our frame alone, but may let another thread use it.
        if result and target.opcode == op.ALLOCA and call.tail == "tail" and not may_synchronize:
            result = 0
        elif result and self.is_private(location.pointer, call):
            may_release = may_synchronize and not upward
            result = self._published_later(location.pointer) if may_release else 0
        for index in range(len(call.operands) - 1):
            argument = call.operands[index]
            if result != ACCESSES_MEMORY and argument.type.scalar.is_pointer:
                allowed = access & ACCESSES_MEMORY
                if index < call.argument_count:
                    if call.parameter(index).byval is not None:
                        allowed = READS
                    elif allowed:
                        allowed &= argument_access(call, index)
                if allowed & ~result:
                    if self.alias(argument_location(call, index), location, across) != NO_ALIAS:
                        result |= allowed
        return result

    def may_change_result(self, writer: Instruction, reader: Call, across: Block | None = None) -> bool:
        """Whether an instruction may write something that a call reads."""
        if isinstance(writer, MemoryAccess):
            if writer.opcode == op.STORE and writer.is_unordered:
                return self._call_mod_ref(reader, self.location(writer), across, True) & READS != 0
            return True
        access = reader.memory_access()
        if not isinstance(writer, Call):
            return access != 0
        if writer.intrinsic_row.is_note:
            return False
        for call, other, wanted in ((reader, writer, WRITES), (writer, reader, READS)):
            if apparent_access(call) <= ACCESSES_MEMORY:
                for index in range(call.argument_count):
                    if call.operands[index].type.scalar.is_pointer and argument_access(call, index) & ~wanted:
                        if self.mod_ref(other, argument_location(call, index), across) & wanted:
                            return True
                return False
        return not self._tags_differ(
            Location(writer, AROUND, writer), Location(reader, AROUND, reader), across
        )


def _ordering_effects(ordering: str, upward: bool) -> int:
    if ordering == "acquire":
        return WRITES
    if ordering == "release" and upward:
        return READS
    return 0 if ordering in ("", "unordered", "monotonic") else ACCESSES_MEMORY


def _has_second_return(function: Function) -> bool:
    for block in function.blocks:
        instruction = block.first
        while instruction is not None:
            if isinstance(instruction, Call) and instruction.returns_twice:
                return True
            instruction = instruction.next
    return False


def _distance(one: Address, other: Address) -> int:
    """Between two addresses that differ only in their offsets. If those may wrap, the shorter way round."""
    distance = other.offset - one.offset
    if -128 <= distance < 128 or (one.exact and other.exact):
        return distance
    return to_signed(distance % (1 << one.width), one.width)


def _compare_extents(distance: int, size: int, other_size: int) -> int:
    """Two accesses, of which the second starts `distance` bytes after the first."""
    if distance == 0:
        return MUST_ALIAS
    lower = size if distance > 0 else other_size
    if lower < 0:
        return MAY_ALIAS
    if lower <= abs(distance):
        return NO_ALIAS
    return PARTIAL_ALIAS if size >= 0 and other_size >= 0 else MAY_ALIAS


def _bounds(value: Value, unsigned: bool) -> tuple[int, int]:
    known = value_range(value)
    if known.size == 0:
        return 0, 0
    return (known.unsigned_min, known.unsigned_max) if unsigned else (known.signed_min, known.signed_max)
