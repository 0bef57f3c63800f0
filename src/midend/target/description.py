"""What passes know of a machine. A target is plain data; `machines.py` has the built-in ones.

The public classes of the same names, in `workbench/targets.py`, explain the fields.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.instructions import MemoryAccess
from midend.support.errors import MidendError
from midend.target.cost_tables import SCALAR_TABLES, TYPES, VECTOR_TABLES, Entry, read_table

# The kinds of access that addressing modes tell apart. An integer of up to 32 bits is narrow, and one of 64 bits
# or a pointer is wide. A signed word is a 32-bit load that is only sign-extended.
NARROW: Final = "narrow"
SIGNED_WORD: Final = "signed word"
WIDE: Final = "wide"
FLOAT: Final = "float"
VECTOR: Final = "vector"
ATOMIC: Final = "atomic"
OTHER: Final = "other"
ACCESS_KINDS: Final = [NARROW, SIGNED_WORD, WIDE, FLOAT, VECTOR, ATOMIC, OTHER]


@final
class Access:
    """The kind of a memory access, and its size in bytes."""

    def __init__(self, kind: str, size: int) -> None:
        self.kind = kind
        self.size = size


def access_of(instruction: MemoryAccess) -> Access:
    type = instruction.accessed_type
    size = instruction.function.layout.store_size(type)
    kind = OTHER
    if not instruction.is_unordered and instruction.ordering:
        kind = ATOMIC
    elif size <= 0 or size & (size - 1):
        size = 1
    elif type.is_vector or (type.is_float and size > 8):
        kind = VECTOR
    elif type.is_float:
        kind = FLOAT
    elif size == 8 and not type.is_aggregate:
        kind = WIDE
    elif size < 8 and not type.is_aggregate:
        use = instruction.first_use
        is_extended = use is not None and use.next is None and use.user.opcode == op.SEXT
        kind = SIGNED_WORD if size == 4 and is_extended else NARROW
    return Access(kind, size)


@final
class AddressingMode:
    """`base + scale * index + offset`, for some kinds of access. A scale of 0 means that there is no index."""

    def __init__(
        self,
        scales: Iterable[int] = (0,),
        offsets: tuple[int, int] = (0, 0),
        multiple: int = 1,
        in_elements: bool = False,
        kinds: Iterable[str] | None = None,
    ) -> None:
        self.scales = list(scales)
        self.offsets = offsets
        self.multiple = multiple
        self.in_elements = in_elements
        self.kinds = ACCESS_KINDS if kinds is None else list(kinds)
        if multiple < 1 or offsets[0] > offsets[1]:
            raise MidendError("an addressing mode needs a positive multiple and offsets as (least, greatest)")
        for kind in self.kinds:
            if kind not in ACCESS_KINDS:
                raise MidendError(f"'{kind}' is no kind of access; the kinds are {', '.join(ACCESS_KINDS)}")

    def allows(self, access: Access, scale: int, offset: int) -> bool:
        if self.in_elements:
            if scale % access.size or offset % access.size:
                return False
            scale, offset = scale // access.size, offset // access.size
        return (
            scale in self.scales
            and self.offsets[0] <= offset <= self.offsets[1]
            and offset % self.multiple == 0
            and access.kind in self.kinds
        )


@final
class HardwareLoop:
    """A loop counter of `width` bits."""

    def __init__(
        self,
        width: int,
        in_register: bool = False,
        tests_entry: bool = False,
        survives_calls: bool = False,
        nests: bool = False,
        register: str = "",
        fewest_trips: int = 1,
    ) -> None:
        if not 1 <= width <= 128:
            raise MidendError(f"a loop counter needs from 1 to 128 bits, not {width}")
        self.width = width
        self.in_register = in_register
        self.tests_entry = tests_entry
        self.survives_calls = survives_calls
        self.nests = nests
        self.register = register
        self.fewest_trips = fewest_trips


@final
class Core:
    """How many instructions of each kind can start in one cycle, and the caches, in bytes."""

    def __init__(
        self,
        like: str = "x86-64",
        issue_width: int = 4,
        loads: int = 2,
        stores: int = 1,
        integer_units: int = 4,
        vector_units: int = 3,
        cache_line: int = 64,
        first_cache: int = 32 << 10,
        second_cache: int = 512 << 10,
    ) -> None:
        if like not in SCALAR_TABLES:
            raise MidendError(f"a core can be like {', '.join(SCALAR_TABLES)}, but not '{like}'")
        if (
            min(
                issue_width, loads, stores, integer_units, vector_units, cache_line, first_cache, second_cache
            )
            < 1
        ):
            raise MidendError("the widths and sizes of a core must be positive")
        self.like = like
        self.divides_with_remainder = like == "x86-64"
        self.issue_width = issue_width
        self.loads = loads
        self.stores = stores
        self.integer_units = integer_units
        self.vector_units = vector_units
        self.cache_line = cache_line
        self.first_cache = first_cache
        self.second_cache = second_cache


@final
class VectorUnit:
    """`registers` vector registers of `bits` bits, whose operations cost what they do in the table `like`."""

    def __init__(
        self,
        bits: int,
        registers: int = 16,
        like: str = "neon",
        masked_bits: int = 0,
        gathered_bits: int = 0,
        scatters: bool = False,
        mask_registers: bool = False,
        structure_fields: int = 0,
        costs: Mapping[str, Entry] | None = None,
    ) -> None:
        if bits not in (64, 128, 256, 512, 1024, 2048) or registers < 2:
            raise MidendError(
                "vectors need two registers or more, whose size is a power of two from 64 to 2048"
            )
        if like not in VECTOR_TABLES:
            raise MidendError(f"vectors can be like {', '.join(VECTOR_TABLES)}, but not '{like}'")
        self.bits = bits
        self.registers = registers
        self.like = like
        self.masked_bits = masked_bits
        self.gathered_bits = gathered_bits
        self.scatters = scatters
        self.mask_registers = mask_registers
        self.structure_fields = structure_fields
        self.costs: dict[str, Entry] = {}
        for key, entry in (costs or {}).items():
            name, _, type = key.partition(" ")
            if name not in read_table(like) or type not in TYPES or min(entry) < 0:
                known = f"the operations are {', '.join(read_table(like))}, and the types {', '.join(TYPES)}"
                raise MidendError(f"'{key}' is no operation and type with costs of zero or more; {known}")
            self.costs[key] = (entry[0], entry[1], float(entry[2]))

    def masks(self, element_bits: int) -> bool:
        """Whether one instruction loads or stores just some lanes of this width."""
        return 0 < self.masked_bits <= element_bits <= 64

    def gathers(self, element_bits: int) -> bool:
        return 0 < self.gathered_bits <= element_bits <= 64


@final
class Target:
    """One machine. The defaults are cautious: a bare register is the only address."""

    def __init__(
        self,
        name: str,
        registers: int = 8,
        saved_registers: int = 4,
        native_widths: Iterable[int] = (32, 64),
        addressing: Iterable[AddressingMode] = (),
        immediates: tuple[int, int] = (-128, 127),
        pre_increment: Iterable[AddressingMode] = (),
        post_increment: Iterable[AddressingMode] = (),
        computes_addresses: bool = False,
        tests_zero_for_free: bool = False,
        hardware_loop: HardwareLoop | None = None,
        core: Core | None = None,
        vector: VectorUnit | None = None,
    ) -> None:
        self.name = name
        self.registers = registers
        self.saved_registers = saved_registers
        self.native_widths = sorted(native_widths)
        self.addressing = list(addressing)
        self.immediates = immediates
        self.pre_increment = list(pre_increment)
        self.post_increment = list(post_increment)
        self.computes_addresses = computes_addresses
        self.tests_zero_for_free = tests_zero_for_free
        self.hardware_loop = hardware_loop
        self.core = Core() if core is None else core
        self.vector = vector
        # What `costs` has worked out.
        self.known_costs: dict[object, object] = {}
        if registers < 1 or not self.native_widths:
            raise MidendError(f"the target '{name}' needs at least one register and one native width")

    def with_vector(self, vector: VectorUnit | None) -> Target:
        return Target(
            self.name,
            self.registers,
            self.saved_registers,
            self.native_widths,
            self.addressing,
            self.immediates,
            self.pre_increment,
            self.post_increment,
            self.computes_addresses,
            self.tests_zero_for_free,
            self.hardware_loop,
            self.core,
            vector,
        )

    def is_legal_address(self, access: Access, scale: int, offset: int) -> bool:
        """Whether an access can take `base + scale * index + offset` as it is."""
        return (scale == 0 and offset == 0) or _any_allows(self.addressing, access, scale, offset)

    def is_immediate(self, number: int) -> bool:
        return self.immediates[0] <= number <= self.immediates[1]

    def can_advance(self, access: Access, step: int | None, before: bool) -> bool:
        """Whether an access can add a constant, or with None a register, to its base before or after it."""
        modes = self.pre_increment if before else self.post_increment
        return _any_allows(modes, access, 1, 0) if step is None else _any_allows(modes, access, 0, step)


def _any_allows(modes: list[AddressingMode], access: Access, scale: int, offset: int) -> bool:
    for mode in modes:
        if mode.allows(access, scale, offset):
            return True
    return False
