"""Attributes and metadata, sorted by how the validator treats them.

- *Constraints* on a value are encoded: they make it poison, or the program undefined.
- *Promises* are not, so the target may make only those that the source makes in the same place.
- *Hints* mean nothing.
- Anything else, the unknown included, is part of the interface and must be the same on both sides.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Final

from midend.ir.attributes import ANY_ACCESS, Attribute, AttributeList, AttributeSet
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.layout import DataLayout
from midend.ir.schema.attributes import attribute_row
from midend.ir.schema.kinds import HINT
from midend.support.floats import named_classes

_CONSTRAINTS: Final = frozenset(
    "noundef nonnull align range nofpclass dereferenceable dereferenceable_or_null noreturn memory".split()
)
_PROMISES: Final = frozenset(
    "captures dead_on_return dead_on_unwind initializes mustprogress noalias nocallback nofree norecurse nosync "
    "nounwind readnone readonly returned speculatable willreturn writable writeonly nocreateundeforpoison "
    'allocsize allockind allocalign allocptr builtin vscale_range "alloc-family"'.split()
)
# String attributes that promise something when they are "true".
_FLOAT_PROMISES: Final = frozenset(
    f'"{name}-fp-math"' for name in ("no-nans", "no-infs", "no-signed-zeros", "approx-func", "unsafe")
)
# What holds of every call that the encoding computes for itself.
ORDERLY: Final = frozenset("mustprogress nocallback nofree norecurse nosync nounwind willreturn".split())
# These concern the code generator alone.
_INERT: Final = frozenset(
    'immarg noduplicate ssp sspreq sspstrong uwtable "min-legal-vector-width" "stack-protector-buffer-size"'.split()
)
_TARGET_MEMORY: Final = ("target_mem0", "target_mem1")
ANY_TARGET_ACCESS: Final = 0xF


@dataclass(frozen=True)
class Constraints:
    is_defined: bool = False
    is_nonnull: bool = False
    alignment: int = 0
    dereferenceable: int = 0
    dereferenceable_or_null: int = 0
    excluded_classes: int = 0
    # Each entry is a union of half-open ranges, and the value lies in every entry.
    ranges: tuple[tuple[tuple[int, int], ...], ...] = ()


UNCONSTRAINED: Final = Constraints()


@cache
def attribute_constraints(*sets: AttributeSet) -> Constraints:
    def most(name: str) -> int:
        return max(each.number(name) for each in sets)

    ranges, classes = [], 0
    for attribute in (attribute for each in sets for attribute in each.attributes):
        if attribute.name == "range":
            low, high = attribute.argument.replace(",", " ").split()[1:]
            ranges.append(((_integer(low), _integer(high)),))
        elif attribute.name == "nofpclass":
            classes |= named_classes(attribute.argument)
    size, or_null = most("dereferenceable"), most("dereferenceable_or_null")
    defined = bool(size or or_null) or any(each.noundef for each in sets)
    nonnull = any(each.nonnull for each in sets)
    # On a copy, `align` is that of the copy.
    alignment = 0 if any(each.byval is not None for each in sets) else most("align")
    return Constraints(defined, nonnull, alignment, size, or_null, classes, tuple(ranges))


def _integer(word: str) -> int:
    return int(word == "true") if word in ("true", "false") else int(word)


def metadata_constraints(instruction: Instruction) -> Constraints:
    metadata = instruction.metadata
    if not metadata:
        return UNCONSTRAINED

    def number(name: str) -> int:
        return metadata[name].integer(0) or 0 if name in metadata else 0

    bounds = []
    if "range" in metadata:
        bounds = [metadata["range"].integer(index) or 0 for index in range(len(metadata["range"].operands))]
    size, or_null = number("dereferenceable"), number("dereferenceable_or_null")
    return Constraints(
        "noundef" in metadata or bool(size or or_null),
        "nonnull" in metadata,
        number("align"),
        size,
        or_null,
        number("nofpclass"),
        (tuple(zip(bounds[::2], bounds[1::2])),) if bounds else (),
    )


def attribute_lists(call: Call) -> list[AttributeList]:
    callee = call.called_function
    return [call.attributes] if callee is None else [call.attributes, callee.attributes]


@dataclass(frozen=True)
class Contract:
    """What a call or a function states, other than constraints. A place is -2, -1 for the result, or an index."""

    interface: frozenset[tuple[int, str, object]]
    promises: frozenset[tuple[int, str]]
    access: int
    # As `target_access` gives it.
    target_access: int = ANY_TARGET_ACCESS

    def excess_over(self, source: "Contract") -> str:
        """A promise that this makes and the source does not, or nothing."""
        extra = sorted(text for _, text in self.promises - source.promises)
        narrows = source.access & ~self.access or source.target_access & ~self.target_access
        return extra[0] if extra else "memory" if narrows else ""


@cache
def _stated_accesses(attributes: AttributeSet) -> dict[str, int]:
    """Two bits for each location that `memory` names. The default has the empty name."""
    memory = attributes.get("memory")
    parts = [part.rpartition(":") for part in (memory.argument if memory else "readwrite").split(",")]
    return {place.strip(): ("read" in kind) | ("write" in kind) << 1 for place, _, kind in parts}


def target_access(lists: Sequence[AttributeList]) -> int:
    """Two bits for each of `target_mem0` and `target_mem1`, which `AttributeSet.memory` has no place for."""
    access = ANY_TARGET_ACCESS
    for each in lists:
        stated = _stated_accesses(each.function)
        first, second = (stated.get(place, stated.get("", 0)) for place in _TARGET_MEMORY)
        access &= first | second << 2
    return access


def overstates_memory(attributes: AttributeSet) -> bool:
    """Whether `AttributeSet.memory` counts an access to target memory as one to other memory."""
    return any(map(_stated_accesses(attributes).get, _TARGET_MEMORY))


def contract_of(lists: Sequence[AttributeList], layout: DataLayout, access: int = ANY_ACCESS) -> Contract:
    interface: set[tuple[int, str, object]] = set()
    promises = set()
    for attributes in lists:
        for place, group in enumerate([attributes.function, attributes.result, *attributes.parameters], -2):
            for attribute in group.attributes:
                if attribute.name in _PROMISES or (
                    attribute.name in _FLOAT_PROMISES and attribute.argument == '"true"'
                ):
                    promises.add((place, attribute.text + _extent(attribute, lists, place)))
                elif _is_interface(attribute, group):
                    size = attribute.type and layout.size(attribute.type)
                    interface.add((place, attribute.text, size))
    return Contract(frozenset(interface), frozenset(promises), access, target_access(lists))


def _extent(promise: Attribute, lists: Sequence[AttributeList], place: int) -> str:
    """`writable` speaks of as many bytes as are dereferenceable, so it promises more if those grow."""
    if promise.name != "writable" or place < 0:
        return ""
    stated = attribute_constraints(*[each.parameter(place) for each in lists])
    return f" for {max(stated.dereferenceable, stated.dereferenceable_or_null)} bytes"


def promises_of_site(call: Call) -> list[tuple[int, str]]:
    """What a call promises about its operands and memory, beyond what its callee does."""
    callee, layout = call.called_function, call.function.layout
    if callee is None:
        return []
    own, declared = (contract_of([each.attributes], layout).promises for each in (call, callee))
    extra = sorted(each for each in own - declared if each[1] not in ORDERLY)
    if callee.attributes.function.memory & ~call.memory_access():
        extra.append((-2, f"memory {call.memory_access()}"))
    if overstates_memory(call.attributes.function):
        extra.append((-2, call.attributes.function.by_name["memory"].text))
    if call.convention != callee.convention:
        extra.append((-2, call.convention))
    return extra + [(-2, tag) for tag, _ in call.bundles if call.intrinsic != "assume"]


def _is_interface(attribute: Attribute, group: AttributeSet) -> bool:
    name = attribute.name
    if name == "align":
        return group.byval is not None
    if name == "memory":
        return overstates_memory(group)
    if name in _FLOAT_PROMISES:
        return False
    return name not in _CONSTRAINTS and name not in _INERT and attribute_row(name).fact != HINT


def promises_more(function: Function, twin: Function) -> bool:
    """A body that the linker may replace vouches for nothing. An intrinsic's attributes follow from its name."""
    if function.intrinsic or twin.is_sole_definition:
        return False
    mine, theirs = (
        contract_of([each.attributes], each.layout, each.stated.memory) for each in (function, twin)
    )
    if (
        theirs.excess_over(mine)
        or mine.interface != theirs.interface
        or twin.stated.noreturn > function.stated.noreturn
    ):
        return True
    places = zip(
        *[[each.attributes.result, *[one.attributes for one in each.arguments]] for each in (function, twin)]
    )
    return any(
        attribute_constraints(new) not in (UNCONSTRAINED, attribute_constraints(old)) for old, new in places
    )
