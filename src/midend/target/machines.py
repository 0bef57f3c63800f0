"""The known machines, and the choice among them by triple and CPU."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from midend.ir.function import Function
from midend.support.errors import MidendError
from midend.target.description import (
    FLOAT,
    NARROW,
    OTHER,
    SIGNED_WORD,
    VECTOR,
    WIDE,
    AddressingMode,
    HardwareLoop,
    Target,
)

_SIGNED_9: Final = (-256, 255)
_SIGNED_16: Final = (-(1 << 15), (1 << 15) - 1)
_SIGNED_32: Final = (-(1 << 31), (1 << 31) - 1)
_SIGNED_34: Final = (-(1 << 33), (1 << 33) - 1)
_SCALARS: Final = [NARROW, SIGNED_WORD, WIDE, FLOAT]
_PLAIN: Final = [*_SCALARS, VECTOR]

CAUTIOUS: Final = Target("unknown")

X86_64: Final = Target(
    "x86-64",
    registers=15,
    saved_registers=6,
    native_widths=[8, 16, 32, 64],
    addressing=[AddressingMode([0, 1, 2, 4, 8], _SIGNED_32)],
    immediates=_SIGNED_32,
    computes_addresses=True,
    tests_zero_for_free=True,
)

AARCH64: Final = Target(
    "aarch64",
    registers=28,
    saved_registers=10,
    addressing=[
        AddressingMode(offsets=_SIGNED_9, kinds=[*_PLAIN, OTHER]),
        AddressingMode(offsets=(0, 4095), in_elements=True, kinds=_PLAIN),
        AddressingMode([1], kinds=_PLAIN),
        AddressingMode([1], in_elements=True, kinds=_PLAIN),
    ],
    immediates=(-4095, 4095),
    pre_increment=[AddressingMode(offsets=_SIGNED_9, kinds=_PLAIN)],
    post_increment=[AddressingMode(offsets=_SIGNED_9, kinds=_PLAIN)],
    tests_zero_for_free=True,
)


def _power(generation: int) -> Target:
    # The indexed form, the D form and the DS form. From POWER9 on, floats may sit in registers that only DS reaches.
    floats_need_ds = generation >= 9
    addressing = [
        AddressingMode([1]),
        AddressingMode(offsets=_SIGNED_16, kinds=[NARROW] if floats_need_ds else [NARROW, FLOAT]),
        AddressingMode(offsets=_SIGNED_16, multiple=4, kinds=[*_SCALARS, OTHER]),
    ]
    if generation >= 9:
        addressing.append(AddressingMode(offsets=_SIGNED_16, multiple=16, kinds=[VECTOR]))
    if generation >= 10:
        addressing.append(AddressingMode(offsets=_SIGNED_34, kinds=_PLAIN))
    return Target(
        "powerpc64",
        registers=28,
        saved_registers=17,
        addressing=addressing,
        immediates=_SIGNED_16,
        pre_increment=[
            AddressingMode([1], kinds=_SCALARS),
            AddressingMode(offsets=_SIGNED_16, kinds=[NARROW, FLOAT]),
            AddressingMode(offsets=_SIGNED_16, multiple=4, kinds=[WIDE]),
        ],
        # Around a call the back end counts in an ordinary register.
        hardware_loop=HardwareLoop(64, survives_calls=True, register="ctr", fewest_trips=4),
    )


# By architecture and CPU. An empty CPU stands for all that have no entry.
_TARGETS: Final[dict[tuple[str, str], Target]] = {}


def register_target(target: Target, architectures: Iterable[str], cpus: Iterable[str] = ("",)) -> None:
    """Use a target for the triples whose first word is one of `architectures`, on all CPUs or on some."""
    if isinstance(architectures, str) or isinstance(cpus, str):
        raise MidendError("give the architectures and the CPUs of a target as lists of names")
    names = list(cpus)
    for architecture in architectures:
        for cpu in names:
            _TARGETS[(architecture, cpu)] = target


def find_target(triple: str, cpu: str = "") -> Target:
    architecture = triple.split("-")[0]
    return _TARGETS.get((architecture, cpu)) or _TARGETS.get((architecture, "")) or CAUTIOUS


def target_of(function: Function) -> Target:
    """The function's own `target-cpu` goes before the module's CPU."""
    attribute = function.attributes.function.get('"target-cpu"')
    cpu = function.module.cpu if attribute is None else attribute.argument.strip('"')
    return find_target(function.module.triple, cpu)


_POWER_NAMES: Final = ["powerpc64", "powerpc64le", "ppc64", "ppc64le"]
register_target(X86_64, ["x86_64", "x86_64h", "amd64"])
register_target(AARCH64, ["aarch64", "aarch64_be", "arm64", "arm64e"])
register_target(_power(8), _POWER_NAMES)
register_target(_power(9), _POWER_NAMES, ["pwr9", "power9"])
register_target(_power(10), _POWER_NAMES, ["pwr10", "power10", "pwr11", "power11", "future"])
