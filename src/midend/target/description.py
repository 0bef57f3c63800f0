"""What the loop passes know of a machine. A target is plain data; `machines.py` has the built-in ones.

The public classes of the same names, in `workbench/targets.py`, explain the fields.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.instructions import MemoryAccess
from midend.support.errors import MidendError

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
        if registers < 1 or not self.native_widths:
            raise MidendError(f"the target '{name}' needs at least one register and one native width")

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
