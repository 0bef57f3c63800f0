"""The known machines, and the choice among them by triple, CPU and features."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from midend.ir.attributes import AttributeSet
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
    Core,
    HardwareLoop,
    Target,
)
from midend.target.features import arm_vectors, power_vectors, x86_vectors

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
    core=Core("x86-64", issue_width=5),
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
    core=Core("aarch64", issue_width=5, stores=2, vector_units=2, first_cache=64 << 10),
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
        core=Core("power9", issue_width=6, stores=2, vector_units=2, cache_line=128),
    )


_POWER_8: Final = _power(8)
_POWER_9: Final = _power(9)
_POWER_10: Final = _power(10)

# By architecture and CPU. An empty CPU stands for all that have no entry.
_TARGETS: Final[dict[tuple[str, str], Target]] = {}
_CHOSEN: Final[dict[object, Target]] = {}


def register_target(target: Target, architectures: Iterable[str], cpus: Iterable[str] = ("",)) -> None:
    """Use a target for the triples whose first word is one of `architectures`, on all CPUs or on some."""
    if isinstance(architectures, str) or isinstance(cpus, str):
        raise MidendError("give the architectures and the CPUs of a target as lists of names")
    names = list(cpus)
    for architecture in architectures:
        for cpu in names:
            _TARGETS[(architecture, cpu)] = target
    _CHOSEN.clear()


def find_target(triple: str, cpu: str = "", features: str = "", preferred_bits: int = 0) -> Target:
    """`features` are as in `-mattr`. A user's target has the vectors that it describes, whatever they say."""
    key: object = (triple, cpu, features, preferred_bits)
    target = _CHOSEN.get(key)
    if target is None:
        architecture = triple.split("-")[0]
        target = _TARGETS.get((architecture, cpu)) or _TARGETS.get((architecture, "")) or CAUTIOUS
        switches = [word.strip() for word in features.split(",") if word.strip()]
        if target is X86_64:
            target = target.with_vector(x86_vectors(architecture, cpu, switches, preferred_bits))
        elif target is AARCH64:
            target = target.with_vector(arm_vectors(switches))
        elif target is _POWER_8 or target is _POWER_9 or target is _POWER_10:
            target = target.with_vector(power_vectors(architecture, cpu, switches))
        _CHOSEN[key] = target
    return target


def target_of(function: Function) -> Target:
    """The function's own attributes go before the module's CPU and features."""
    module = function.module
    attributes = function.attributes.function
    key: object = (attributes, module.triple, module.cpu, module.features)
    target = _CHOSEN.get(key)
    if target is None:
        preferred = _text(attributes, "prefer-vector-width")
        target = find_target(
            module.triple,
            _text(attributes, "target-cpu") or module.cpu,
            f"{module.features},{_text(attributes, 'target-features')}",
            int(preferred) if preferred.isascii() and preferred.isdigit() and len(preferred) < 9 else 0,
        )
        if _forbids_vectors(attributes):
            target = target.with_vector(None)
        _CHOSEN[key] = target
    return target


def _text(attributes: AttributeSet, name: str) -> str:
    attribute = attributes.get(f'"{name}"')
    return "" if attribute is None else attribute.argument.strip('"')


def _forbids_vectors(attributes: AttributeSet) -> bool:
    """Kernels keep out of the vector registers, and AArch64's streaming mode has no NEON."""
    return attributes.forbids_vectors or _text(attributes, "use-soft-float") == "true"


_POWER_NAMES: Final = ["powerpc64", "powerpc64le", "ppc64", "ppc64le"]
register_target(X86_64, ["x86_64", "x86_64h", "amd64"])
register_target(AARCH64, ["aarch64", "aarch64_be", "arm64", "arm64e"])
register_target(_POWER_8, _POWER_NAMES)
register_target(_POWER_9, _POWER_NAMES, ["pwr9", "power9"])
register_target(_POWER_10, _POWER_NAMES, ["pwr10", "power10", "pwr11", "power11", "future"])
