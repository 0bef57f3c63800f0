"""Describing a machine to `loop-reduce` and `hardware-loops`. `target/description.py` checks the descriptions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from midend.target import description, machines
from midend.workbench.views import expect


def _described(data: AddressingMode | HardwareLoop | Target) -> Any:
    fields = dict(vars(data))
    if isinstance(data, Target):
        for name in ("addressing", "pre_increment", "post_increment"):
            fields[name] = [
                _described(expect(mode, AddressingMode, f"each of `{name}`")) for mode in fields[name]
            ]
        if data.hardware_loop is not None:
            fields["hardware_loop"] = _described(expect(data.hardware_loop, HardwareLoop, "`hardware_loop`"))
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


@dataclass(frozen=True)
class Target:
    """One machine. The defaults are cautious: a bare register is the only address.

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

    def __post_init__(self) -> None:
        _described(self)


def register_target(target: Target, architectures: Iterable[str], cpus: Iterable[str] = ("",)) -> None:
    """Use a target for the triples whose first word is one of `architectures`, on all CPUs or on some."""
    machines.register_target(_described(expect(target, Target, "the target")), architectures, cpus)
