"""Describing a machine to the passes. `target/description.py` checks the descriptions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from midend.target import description, machines
from midend.workbench.views import expect


def _described(data: object) -> Any:
    fields = dict(vars(data))
    if isinstance(data, Target):
        for name in ("addressing", "pre_increment", "post_increment"):
            fields[name] = [
                _described(expect(mode, AddressingMode, f"each of `{name}`")) for mode in fields[name]
            ]
        for name, kind in (("hardware_loop", HardwareLoop), ("core", Core), ("vector", VectorUnit)):
            if fields[name] is not None:
                fields[name] = _described(expect(fields[name], kind, f"`{name}`"))
    return getattr(description, type(data).__name__)(**fields)


@dataclass(frozen=True, kw_only=True)
class AddressingMode:
    """`base + scale * index + offset`, for some kinds of access. A scale of 0 means that there is no index.

    The offset lies within `offsets`, both ends included, and is divisible by `multiple`. With `in_elements`,
    scales and offsets count elements of the accessed size and not bytes. `kinds` are some of `narrow` (up to 32
    bits), `signed word`, `wide`, `float`, `vector`, `atomic` and `other`; by default all.
    """

    scales: Sequence[int] = (0,)
    offsets: tuple[int, int] = (0, 0)
    multiple: int = 1
    in_elements: bool = False
    kinds: Sequence[str] | None = None

    def __post_init__(self) -> None:
        _described(self)


@dataclass(frozen=True)
class HardwareLoop:
    """A loop counter of `width` bits.

    `in_register`: it is an ordinary value, carried by a phi. `tests_entry`: setting it can also skip the loop.
    `survives_calls`: the back end keeps it across calls. `nests`: an inner and an outer loop may each have one.
    `register` is its name in the clobber lists of inline assembly. A loop that is known to make fewer than
    `fewest_trips` is not worth it.
    """

    width: int
    _: KW_ONLY
    in_register: bool = False
    tests_entry: bool = False
    survives_calls: bool = False
    nests: bool = False
    register: str = ""
    fewest_trips: int = 1

    def __post_init__(self) -> None:
        _described(self)


@dataclass(frozen=True, kw_only=True)
class Core:
    """What a core can start in one cycle, and its caches, in bytes.

    Scalar operations cost what they do on `like`: `x86-64`, `aarch64` or `power9`. `issue_width` counts all
    instructions, and `loads`, `stores`, `integer_units` and `vector_units` those of one kind.
    """

    like: str = "x86-64"
    issue_width: int = 4
    loads: int = 2
    stores: int = 1
    integer_units: int = 4
    vector_units: int = 3
    cache_line: int = 64
    first_cache: int = 32 << 10
    second_cache: int = 512 << 10

    def __post_init__(self) -> None:
        _described(self)


@dataclass(frozen=True)
class VectorUnit:
    """`registers` vector registers of `bits` bits.

    An operation on one register costs what it does on `like`: `sse2`, `sse4`, `avx2`, `avx512`, `neon` or `vsx`.
    `costs` overrides that, as in `{"mul i32": (1, 3, 0.5)}`: instructions, latency, and cycles between two of them.
    `masked_bits` and `gathered_bits` are the narrowest lanes that masked accesses and gathers take; 0 means none.
    `scatters`: stores can be scattered too. `mask_registers`: comparisons have registers of their own.
    `structure_fields`: one access can separate or interleave up to so many fields.
    """

    bits: int
    _: KW_ONLY
    registers: int = 16
    like: str = "neon"
    masked_bits: int = 0
    gathered_bits: int = 0
    scatters: bool = False
    mask_registers: bool = False
    structure_fields: int = 0
    costs: Mapping[str, tuple[int, int, float]] | None = None

    def __post_init__(self) -> None:
        _described(self)


@dataclass(frozen=True)
class Target:
    """One machine. The defaults are cautious: a bare register is the only address, and there are no vectors.

    `registers` counts the integer registers that code may use, and `saved_registers` those that outlive a call.
    `immediates` bounds the constants of an addition or a comparison. `pre_increment` and `post_increment` are the
    accesses that also advance their base: by the mode's offset, or with a scale of 1 by a register.
    `computes_addresses`: one instruction gives the value of any address. `tests_zero_for_free`: an addition
    tells whether its result is zero.
    """

    name: str
    _: KW_ONLY
    registers: int = 8
    saved_registers: int = 4
    native_widths: Sequence[int] = (32, 64)
    addressing: Sequence[AddressingMode] = ()
    immediates: tuple[int, int] = (-128, 127)
    pre_increment: Sequence[AddressingMode] = ()
    post_increment: Sequence[AddressingMode] = ()
    computes_addresses: bool = False
    tests_zero_for_free: bool = False
    hardware_loop: HardwareLoop | None = None
    core: Core | None = None
    vector: VectorUnit | None = None

    def __post_init__(self) -> None:
        _described(self)


def register_target(target: Target, architectures: Iterable[str], cpus: Iterable[str] = ("",)) -> None:
    """Use a target for the triples whose first word is one of `architectures`, on all CPUs or on some."""
    machines.register_target(_described(expect(target, Target, "the target")), architectures, cpus)
