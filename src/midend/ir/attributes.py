"""Attributes of functions, calls, results and parameters. All three classes are immutable.

An attribute that we do not know is kept as its text.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir.types import Type

# What a call may do to memory: two bits for each kind of location.
READ_ARGUMENTS: Final = 1
WRITE_ARGUMENTS: Final = 2
READ_INACCESSIBLE: Final = 4
WRITE_INACCESSIBLE: Final = 8
READ_ERRNO: Final = 16
WRITE_ERRNO: Final = 32
READ_OTHER: Final = 64
WRITE_OTHER: Final = 128
ANY_READ: Final = 0x55
ANY_WRITE: Final = 0xAA
ANY_ACCESS: Final = 0xFF
ARGUMENT_MEMORY: Final = READ_ARGUMENTS | WRITE_ARGUMENTS
INACCESSIBLE_MEMORY: Final = READ_INACCESSIBLE | WRITE_INACCESSIBLE

_ACCESS_NAMES: Final = ["none", "read", "write", "readwrite"]
_LOCATION_SHIFTS: Final = {"argmem": 0, "inaccessiblemem": 2, "errnomem": 4}


@final
class Attribute:
    """One attribute.

    `argument` is the text in its parentheses (`8` for `align 8`), and `type` the type there, if any. A
    string attribute's name and value keep their quotes: `Attribute('"frame-pointer"', '"all"')`.
    """

    def __init__(self, name: str, argument: str = "", type: Type | None = None) -> None:
        self.name = name
        self.argument = argument if type is None else type.text
        self.type = type
        if not self.argument:
            self.text = name
        elif name.startswith('"'):
            self.text = f"{name}={argument}"
        elif name == "align":
            self.text = f"align {argument}"
        else:
            self.text = f"{name}({self.argument})"

    def __repr__(self) -> str:
        return f"<Attribute {self.text}>"


@final
class AttributeSet:
    """The attributes in one place. Interned by `attribute_set`, so compare with `is`."""

    def __init__(self, attributes: list[Attribute]) -> None:
        self.attributes = attributes
        self.by_name = {attribute.name: attribute for attribute in attributes}
        self.text = " ".join([attribute.text for attribute in attributes])
        memory = self.by_name.get("memory")
        self.memory = ANY_ACCESS if memory is None else _decode_memory(memory.argument)
        self.nounwind = "nounwind" in self.by_name
        self.willreturn = "willreturn" in self.by_name

    def has(self, name: str) -> bool:
        return name in self.by_name

    def get(self, name: str) -> Attribute | None:
        return self.by_name.get(name)

    def number(self, name: str) -> int:
        """The argument of `align`, `dereferenceable` and their like; 0 if it is absent."""
        found = self.by_name.get(name)
        return int(found.argument) if found is not None and found.argument.isdigit() else 0

    def type_of(self, name: str) -> Type | None:
        found = self.by_name.get(name)
        return None if found is None else found.type

    def adding(self, name: str, argument: str = "", type: Type | None = None) -> AttributeSet:
        return attribute_set([*self.attributes, Attribute(name, argument, type)])

    def without(self, names: list[str]) -> AttributeSet:
        kept = [attribute for attribute in self.attributes if attribute.name not in names]
        return self if len(kept) == len(self.attributes) else attribute_set(kept)

    def with_memory(self, access: int) -> AttributeSet:
        if access == ANY_ACCESS:
            return self.without(["memory"])
        return self.adding("memory", encode_memory(access))

    def __repr__(self) -> str:
        return f"<AttributeSet {self.text}>"


_SETS: Final[dict[object, AttributeSet]] = {}
_WITH_ARGUMENTS: Final = """align allockind allocsize captures dereferenceable dereferenceable_or_null memory
    nofpclass alignstack uwtable vscale_range range initializes""".split()


def _print_order(attribute: Attribute) -> tuple[int, str]:
    """Near LLVM's order: plain words, then types, then other arguments, then strings."""
    if attribute.name.startswith('"'):
        return 3, attribute.name[1:-1]
    if attribute.type is not None:
        return 1, attribute.name
    if attribute.name in _WITH_ARGUMENTS:
        return 2, chr(_WITH_ARGUMENTS.index(attribute.name))
    # LLVM sorts by its own spelling, in which NoUnwind comes before NonNull.
    return 0, attribute.name.replace("nonn", "no~n").replace("nonl", "no~l")


def attribute_set(attributes: list[Attribute]) -> AttributeSet:
    """The set of these attributes. Of two with one name, the later counts."""
    distinct = list({attribute.name: attribute for attribute in attributes}.values())
    distinct.sort(key=_print_order)
    key: object = tuple([(attribute.text, attribute.type) for attribute in distinct])
    found = _SETS.get(key)
    if found is None:
        found = _SETS[key] = AttributeSet(distinct)
    return found


def _decode_memory(text: str) -> int:
    access = 0
    for part in text.split(","):
        location, _, kind = part.rpartition(":")
        if kind.strip() not in _ACCESS_NAMES:
            return ANY_ACCESS
        bits = _ACCESS_NAMES.index(kind.strip())
        location = location.strip()
        if not location:
            access = bits * ANY_READ
        elif location in _LOCATION_SHIFTS:
            shift = _LOCATION_SHIFTS[location]
            access = access & ~(3 << shift) | bits << shift
        elif location.startswith("target_mem"):
            # Also as other memory, since only the default access covers it when these bits are written out.
            access |= bits * (READ_INACCESSIBLE | READ_OTHER)
        else:
            return ANY_ACCESS
    return access


def encode_memory(access: int) -> str:
    """The argument of the `memory` attribute that allows this access."""
    default = access >> 6
    parts = [_ACCESS_NAMES[default]] if default or not access else []
    for location, shift in _LOCATION_SHIFTS.items():
        if access >> shift & 3 != default:
            parts.append(f"{location}: {_ACCESS_NAMES[access >> shift & 3]}")
    return ", ".join(parts)


EMPTY_SET: Final = attribute_set([])


@final
class AttributeList:
    """All the attributes of a function or a call."""

    def __init__(self, function: AttributeSet, result: AttributeSet, parameters: list[AttributeSet]) -> None:
        self.function = function
        self.result = result
        # May be shorter than the list of parameters.
        self.parameters = parameters

    def parameter(self, index: int) -> AttributeSet:
        return self.parameters[index] if index < len(self.parameters) else EMPTY_SET

    def with_function(self, attributes: AttributeSet) -> AttributeList:
        return AttributeList(attributes, self.result, self.parameters)

    def with_result(self, attributes: AttributeSet) -> AttributeList:
        return AttributeList(self.function, attributes, self.parameters)

    def with_parameter(self, index: int, attributes: AttributeSet) -> AttributeList:
        parameters = self.parameters + [EMPTY_SET] * (index + 1 - len(self.parameters))
        parameters[index] = attributes
        return AttributeList(self.function, self.result, parameters)

    def same_as(self, other: AttributeList) -> bool:
        if self.function is not other.function or self.result is not other.result:
            return False
        for index in range(max(len(self.parameters), len(other.parameters))):
            if self.parameter(index) is not other.parameter(index):
                return False
        return True


NO_ATTRIBUTES: Final = AttributeList(EMPTY_SET, EMPTY_SET, [])
