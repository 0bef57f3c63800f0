"""What attributes and metadata promise of a value. A broken promise gives poison or is undefined
behaviour."""

from __future__ import annotations

from typing import Final, final

from midend.interpret.memory import Memory
from midend.interpret.stops import UndefinedBehaviour, misuse
from midend.interpret.values import EXTERNAL, STACK, Pointer, Poison, Undef, leaves
from midend.ir.attributes import AttributeSet
from midend.ir.instruction import Instruction
from midend.ir.types import Type, element_type
from midend.ir.value import Value
from midend.semantics.arithmetic import format_of
from midend.support.floats import named_classes
from midend.support.integers import mask


@final
class Promises:
    def __init__(self) -> None:
        self.noundef = False
        self.nonnull = False
        self.alignment = 1
        self.dereferenceable = 0
        self.dereferenceable_or_null = 0
        # Half-open ranges that may wrap, one of which holds the value.
        self.ranges: list[tuple[int, int]] = []
        self.excluded_classes = 0
        # These speak of what a callee does with a parameter.
        self.by_value: Type | None = None
        self.noalias = False
        self.may_read = True
        self.may_write = True
        self.returned = False

    def limits_value(self) -> bool:
        return self.nonnull or self.alignment > 1 or len(self.ranges) > 0 or self.excluded_classes != 0

    def apply(self, value: object, type: Type, site: Value, memory: Memory, generous: bool) -> object:
        if self.limits_value():
            value = self._filter(value, type, site, generous)
        size = max(self.dereferenceable, self.dereferenceable_or_null)
        if (self.noundef or size) and not isinstance(value, (int, Pointer)):
            for leaf in leaves(value):
                if isinstance(leaf, (Poison, Undef)):
                    raise misuse(
                        f"a value marked '{'noundef' if self.noundef else 'dereferenceable'}' is", leaf
                    )
        if size and isinstance(value, Pointer) and (value.address or self.dereferenceable):
            target = memory.target_of(value)
            offset = value.address - target.address
            exists = target.accessible or (target.kind == STACK and not target.released)
            if target.kind != EXTERNAL and (not exists or offset < 0 or offset + size > target.size):
                raise UndefinedBehaviour(f"{value} is not dereferenceable for {size} bytes")
        return value

    def _filter(self, value: object, type: Type, site: Value, generous: bool) -> object:
        if isinstance(value, list):
            return [
                self._filter(each, element_type(type, at), site, generous) for at, each in enumerate(value)
            ]
        broken = ""
        if isinstance(value, Pointer):
            if self.nonnull and value.address == 0:
                broken = "nonnull"
            elif value.address & (self.alignment - 1):
                broken = "align"
        elif isinstance(value, int):
            broken = self._broken_by(value, type)
        elif isinstance(value, Undef):
            if generous:
                return Poison(site, "a promise about undef")
            broken = "nonnull" if self.nonnull and value.bits == 0 else self._broken_by(value.bits, type)
        return Poison(site, f"a value that breaks '{broken}'") if broken else value

    def _broken_by(self, bits: int, type: Type) -> str:
        form = format_of(type)
        if form is not None:
            return "nofpclass" if form.classify(bits) & self.excluded_classes else ""
        ones = mask(type.width)
        for lower, upper in self.ranges:
            if (bits - lower) & ones < (upper - lower) & ones:
                return ""
        return "range" if self.ranges else ""


_BY_ATTRIBUTES: Final[dict[AttributeSet, Promises | None]] = {}
_VALUE_METADATA: Final = (
    "noundef",
    "nonnull",
    "align",
    "dereferenceable",
    "dereferenceable_or_null",
    "range",
    "nofpclass",
)
_ATTRIBUTES: Final = (*_VALUE_METADATA, "byval", "noalias", "readonly", "readnone", "returned")


def attribute_promises(attributes: AttributeSet) -> Promises | None:
    """The promises of a parameter or a result; None if it makes none."""
    if attributes not in _BY_ATTRIBUTES:
        matters = any(attributes.has(name) for name in _ATTRIBUTES)
        _BY_ATTRIBUTES[attributes] = _read_attributes(attributes) if matters else None
    return _BY_ATTRIBUTES[attributes]


def _read_attributes(attributes: AttributeSet) -> Promises:
    promises = Promises()
    promises.noundef = attributes.noundef
    promises.nonnull = attributes.nonnull
    promises.alignment = max(attributes.alignment, 1)
    promises.dereferenceable = attributes.dereferenceable
    promises.dereferenceable_or_null = attributes.dereferenceable_or_null
    promises.by_value = attributes.byval
    promises.noalias = attributes.noalias
    # To read what may only be written is no fault. It gives poison, for which the true contents may stand.
    promises.may_read = not attributes.has("readnone")
    promises.may_write = not attributes.has("readonly") and not attributes.has("readnone")
    promises.returned = attributes.returned
    bounds = attributes.get("range")
    if bounds is not None:
        words = bounds.argument.replace(",", " ").replace("true", "1").replace("false", "0").split()
        promises.ranges = [(int(words[-2]), int(words[-1]))]
    classes = attributes.get("nofpclass")
    if classes is not None:
        promises.excluded_classes = named_classes(classes.argument)
    return promises


def metadata_promises(instruction: Instruction) -> Promises | None:
    metadata = instruction.metadata
    if metadata is None or not any(name in metadata for name in _VALUE_METADATA):
        return None
    numbers = {name: node.integer(0) or 0 for name, node in metadata.items()}
    promises = Promises()
    promises.noundef = "noundef" in metadata
    promises.nonnull = "nonnull" in metadata
    promises.alignment = max(numbers.get("align", 1), 1)
    promises.dereferenceable = numbers.get("dereferenceable", 0)
    promises.dereferenceable_or_null = numbers.get("dereferenceable_or_null", 0)
    promises.excluded_classes = numbers.get("nofpclass", 0)
    bounds = metadata.get("range")
    if bounds is not None:
        for index in range(0, len(bounds.operands), 2):
            promises.ranges.append((bounds.integer(index) or 0, bounds.integer(index + 1) or 0))
    return promises
