"""Attributes of functions, calls, results and parameters. All three classes are immutable.

A set is decoded once, when it is first made, so that asking it costs a field read. An attribute that has no row in the
schema is kept as its text.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir.schema import attributes as attr
from midend.ir.schema import payloads
from midend.ir.schema.payloads import ANY_ACCESS as ANY_ACCESS
from midend.ir.schema.payloads import ANY_READ as ANY_READ
from midend.ir.schema.payloads import ANY_WRITE as ANY_WRITE
from midend.ir.schema.payloads import ARGUMENT_MEMORY as ARGUMENT_MEMORY
from midend.ir.schema.payloads import INACCESSIBLE_MEMORY as INACCESSIBLE_MEMORY
from midend.ir.schema.payloads import READ_ARGUMENTS as READ_ARGUMENTS
from midend.ir.schema.payloads import READ_ERRNO as READ_ERRNO
from midend.ir.schema.payloads import READ_INACCESSIBLE as READ_INACCESSIBLE
from midend.ir.schema.payloads import READ_OTHER as READ_OTHER
from midend.ir.schema.payloads import WRITE_ARGUMENTS as WRITE_ARGUMENTS
from midend.ir.schema.payloads import WRITE_ERRNO as WRITE_ERRNO
from midend.ir.schema.payloads import WRITE_INACCESSIBLE as WRITE_INACCESSIBLE
from midend.ir.schema.payloads import WRITE_OTHER as WRITE_OTHER
from midend.ir.schema.payloads import encode_memory as encode_memory
from midend.ir.types import Type


@final
class Attribute:
    """One attribute.

    `argument` is the text in its parentheses (`8` for `align 8`), and `type` the type there, if any. A
    string attribute's name and value keep their quotes: `Attribute('"frame-pointer"', '"all"')`.
    """

    def __init__(self, name: str, argument: str = "", type: Type | None = None) -> None:
        self.name = name
        self.row = attr.attribute_row(name)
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
        self.by_name = named = {attribute.name: attribute for attribute in attributes}
        self.text = " ".join([attribute.text for attribute in attributes])
        self._joined: dict[AttributeSet, AttributeSet] = {}
        self.traits = 0
        for attribute in attributes:
            self.traits |= attribute.row.traits

        # Of a function or a call.
        self.memory, self.target_memory = payloads.decode_memory(_argument(named, "memory") or "readwrite")
        self.nounwind = "nounwind" in named
        self.willreturn = "willreturn" in named
        self.noreturn = "noreturn" in named
        self.mustprogress = "mustprogress" in named
        self.nosync = "nosync" in named
        self.nofree = "nofree" in named
        self.norecurse = "norecurse" in named
        self.nocallback = "nocallback" in named
        self.speculatable = "speculatable" in named
        self.convergent = "convergent" in named
        self.noduplicate = "noduplicate" in named
        self.nomerge = "nomerge" in named
        self.returns_twice = "returns_twice" in named
        self.strictfp = "strictfp" in named
        self.null_pointer_is_valid = "null_pointer_is_valid" in named
        self.presplitcoroutine = "presplitcoroutine" in named
        self.builtin = "builtin" in named
        self.nobuiltin = "nobuiltin" in named
        self.alwaysinline = "alwaysinline" in named
        self.noinline = "noinline" in named
        self.inlinehint = "inlinehint" in named
        self.cold = "cold" in named
        self.hot = "hot" in named
        self.optnone = "optnone" in named
        self.optsize = "optsize" in named
        self.minsize = "minsize" in named
        self.sanitize_memory = "sanitize_memory" in named
        self.no_jump_tables = _argument(named, '"no-jump-tables"') == "true"
        self.no_tail_calls = _argument(named, '"disable-tail-calls"') == "true"
        self.no_builtins = '"no-builtins"' in named
        self.forbids_vectors = self.traits & attr.FORBIDS_VECTORS != 0
        self.limits_builtins = '"no-builtin' in self.text
        modes = _argument(named, '"denormal-fp-math"') + _argument(named, '"denormal-fp-math-f32"')
        self.flushes_subnormals = bool(modes.replace("ieee", "").replace(",", ""))
        self.target_cpu = _argument(named, '"target-cpu"')
        self.target_features = _argument(named, '"target-features"')
        self.allocator = payloads.decode_allocator(_argument(named, "allockind"))
        self.family = _argument(named, '"alloc-family"')
        # The parameters whose product is the size of the allocation.
        self.allocsize = payloads.decode_numbers(_argument(named, "allocsize"))
        # Empty, or the least and the most; 0 for no most.
        self.vscale_range = payloads.decode_numbers(_argument(named, "vscale_range"))

        # Of a parameter or a result.
        self.noundef = "noundef" in named
        self.nonnull = "nonnull" in named
        self.noalias = "noalias" in named
        self.returned = "returned" in named
        self.writable = "writable" in named
        self.dead_on_return = "dead_on_return" in named
        self.dead_on_unwind = "dead_on_unwind" in named
        self.allocptr = "allocptr" in named
        self.sret = "sret" in named
        self.swifterror = "swifterror" in named
        self.inalloca = "inalloca" in named
        self.readonly = "readonly" in named
        # 0 if absent.
        self.alignment = _number(named, "align")
        self.dereferenceable = _number(named, "dereferenceable")
        self.dereferenceable_or_null = _number(named, "dereferenceable_or_null")
        # Empty, or the lower and the upper bound, signed.
        self.range = payloads.decode_numbers(_argument(named, "range"))
        self.nofpclass = payloads.decode_float_classes(_argument(named, "nofpclass"))
        # The start and the end of each interval, in turn.
        self.initializes = payloads.decode_numbers(_argument(named, "initializes"))
        kept = _argument(named, "captures") or "address, provenance"
        self.captures, self.result_captures = payloads.decode_captures(kept)
        if "nocapture" in named:
            self.captures = self.result_captures = 0
        self.any_captures = self.captures | self.result_captures
        # What may be done through the pointer, as `READ_ARGUMENTS` and `WRITE_ARGUMENTS`.
        self.access = 0 if "readnone" in named else ARGUMENT_MEMORY
        if "readonly" in named:
            self.access &= READ_ARGUMENTS
        if "writeonly" in named:
            self.access &= WRITE_ARGUMENTS
        self.byval: Type | None = named["byval"].type if "byval" in named else None
        self.pointee: Type | None = None
        for attribute in attributes:
            if attribute.row.traits & attr.SIZES_POINTEE:
                self.pointee = attribute.type

    def joined(self, other: AttributeSet) -> AttributeSet:
        """What this and `other` state together; where both have an attribute, this one's counts."""
        if other is self or not other.attributes:
            return self
        if not self.attributes:
            return other
        found = self._joined.get(other)
        if found is None:
            found = self._joined[other] = attribute_set(other.attributes + self.attributes)
        return found

    def withholds(self, library_name: str) -> bool:
        """Whether `-fno-builtin` keeps this function from assuming what a name of the C library means."""
        return self.limits_builtins and (self.no_builtins or f'"no-builtin-{library_name}"' in self.by_name)

    def with_trait(self, traits: int) -> list[Attribute]:
        return [each for each in self.attributes if each.row.traits & traits]

    def text_of(self, name: str) -> str:
        """An attribute's argument without its quotes, or its name if it has none; empty if it is absent."""
        return _argument(self.by_name, name) or (name if name in self.by_name else "")

    def has(self, name: str) -> bool:
        return name in self.by_name

    def get(self, name: str) -> Attribute | None:
        return self.by_name.get(name)

    def number(self, name: str) -> int:
        """The argument of `align`, `dereferenceable` and their like; 0 if it is absent."""
        return _number(self.by_name, name)

    def type_of(self, name: str) -> Type | None:
        found = self.by_name.get(name)
        return None if found is None else found.type

    def adding(self, name: str, argument: str = "", type: Type | None = None) -> AttributeSet:
        return attribute_set([*self.attributes, Attribute(name, argument, type)])

    def without(self, names: list[str]) -> AttributeSet:
        kept = [attribute for attribute in self.attributes if attribute.name not in names]
        return self if len(kept) == len(self.attributes) else attribute_set(kept)

    def without_trait(self, traits: int) -> AttributeSet:
        if not self.traits & traits:
            return self
        return attribute_set([each for each in self.attributes if not each.row.traits & traits])

    def with_memory(self, access: int) -> AttributeSet:
        if access == ANY_ACCESS:
            return self.without(["memory"])
        return self.adding("memory", encode_memory(access))

    def __repr__(self) -> str:
        return f"<AttributeSet {self.text}>"


def _argument(named: dict[str, Attribute], name: str) -> str:
    return named[name].argument.strip('"') if name in named else ""


def _number(named: dict[str, Attribute], name: str) -> int:
    argument = _argument(named, name)
    return int(argument) if argument.isdigit() else 0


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
