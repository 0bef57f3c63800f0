"""What a CPU and a list of features, such as `+avx2`, give. A later feature overrides an earlier one."""

from __future__ import annotations

from typing import Final

from midend.target.description import VectorUnit

# The levels of x86, each of which includes those before it.
_NO_VECTORS: Final = 0
_SSE2: Final = 1
_SSE4: Final = 2
_AVX2: Final = 3
_AVX512: Final = 4

# The level that each feature brings with it, and the level that is left without it.
_X86_FEATURES: Final[dict[str, tuple[int, int]]] = {
    "sse": (_NO_VECTORS, _NO_VECTORS),
    "sse2": (_SSE2, _NO_VECTORS),
    "sse3": (_SSE2, _SSE2),
    "ssse3": (_SSE2, _SSE2),
    "sse4.1": (_SSE4, _SSE2),
    "sse4.2": (_SSE4, _SSE4),
    "avx": (_SSE4, _SSE4),
    "avx2": (_AVX2, _SSE4),
    "avx512f": (_AVX2, _AVX2),
    "avx512vl": (_AVX2, _AVX2),
    "avx512bw": (_AVX512, _AVX2),
    "avx10.1": (_AVX512, _AVX512),
    "avx10.2": (_AVX512, _AVX512),
}
_SSE4_CPUS: Final = """x86-64-v2 penryn nehalem corei7 westmere sandybridge corei7-avx ivybridge core-avx-i silvermont
    slm goldmont goldmont-plus tremont btver2 bdver1 bdver2 bdver3""".split()
_AVX2_CPUS: Final = """x86-64-v3 haswell core-avx2 broadwell skylake alderlake raptorlake meteorlake arrowlake
    arrowlake-s lunarlake pantherlake wildcatlake gracemont sierraforest grandridge clearwaterforest knl knm bdver4
    znver1 znver2 znver3""".split()
# These slow down on 512 bits, so LLVM keeps to 256 on them unless a function asks for more.
_HALF_AVX512_CPUS: Final = """x86-64-v4 skylake-avx512 skx cascadelake cooperlake cannonlake icelake-client
    icelake-server rocketlake tigerlake sapphirerapids emeraldrapids graniterapids graniterapids-d diamondrapids
    novalake""".split()
_WHOLE_AVX512_CPUS: Final = ["znver4", "znver5", "znver6"]
_X86_NAMES: Final = ("x86_64", "x86_64h", "amd64")
# Each implies those before it.
_X86_LADDER: Final = "sse sse2 sse3 ssse3 sse4.1 sse4.2 avx avx2 avx512f".split()
_X86_BY_LEVEL: Final = {
    _SSE2: "x87 cmov cx8 fxsr mmx sse2",
    _SSE4: "x87 cmov cx8 cx16 fxsr mmx sse4.1",
    _AVX2: "x87 cmov cx8 cx16 fxsr mmx popcnt avx2 bmi bmi2 f16c fma lzcnt movbe xsave",
    _AVX512: "x87 cmov cx8 cx16 fxsr mmx popcnt avx512f bmi bmi2 f16c fma lzcnt movbe xsave avx512bw avx512dq avx512vl",
}
_VSX_CPUS: Final = "pwr8 power8 pwr9 power9 pwr10 power10 pwr11 power11 future ppc64le".split()


def _x86_level(architecture: str, cpu: str) -> int:
    if cpu in _HALF_AVX512_CPUS or cpu in _WHOLE_AVX512_CPUS:
        return _AVX512
    if cpu in _AVX2_CPUS or (architecture == "x86_64h" and not cpu):
        return _AVX2
    return _SSE4 if cpu in _SSE4_CPUS else _SSE2


def x86_vectors(architecture: str, cpu: str, features: list[str], preferred_bits: int) -> VectorUnit | None:
    level = _x86_level(architecture, cpu)
    for feature in features:
        levels = _X86_FEATURES.get(feature.lstrip("+-"))
        if levels is not None:
            level = min(level, levels[1]) if feature.startswith("-") else max(level, levels[0])
    if level == _NO_VECTORS or _is_on(features, "soft-float", False) or 0 < preferred_bits < 128:
        return None
    if level <= _SSE4:
        return VectorUnit(128, 16, "sse2" if level == _SSE2 else "sse4")
    bits = 128 if 0 < preferred_bits < 256 else 256
    if level == _AVX2:
        # Its gathers are no faster than single loads on most cores, and llc expands them.
        return VectorUnit(bits, 16, "avx2", masked_bits=32)
    if preferred_bits >= 512 or (not preferred_bits and cpu in _WHOLE_AVX512_CPUS):
        bits = 512
    return VectorUnit(bits, 32, "avx512", masked_bits=8, gathered_bits=32, scatters=True, mask_registers=True)


def arm_vectors(features: list[str]) -> VectorUnit | None:
    if _is_on(features, "neon", True) and _is_on(features, "fp-armv8", True):
        # Where accesses must be aligned, llc takes a vector's apart.
        return (
            None
            if _is_on(features, "strict-align", False)
            else VectorUnit(128, 32, "neon", structure_fields=4)
        )
    return None


def power_vectors(architecture: str, cpu: str, features: list[str]) -> VectorUnit | None:
    usual = cpu in _VSX_CPUS or (architecture.endswith("le") and cpu in ("", "generic"))
    if _is_on(features, "power8-vector", usual) and _is_on(features, "vsx", True):
        if _is_on(features, "altivec", True) and _is_on(features, "hard-float", True):
            # Only half of the 64 registers serve integers.
            return VectorUnit(128, 32, "vsx")
    return None


def _switches(features: str) -> dict[str, bool]:
    return {word.strip("+- "): "-" != word.strip()[0] for word in features.split(",") if word.strip()}


def _known_features(architecture: str, cpu: str, switches: dict[str, bool]) -> set[str]:
    """Features that are certainly there: those asked for, those of every such machine, and what these imply."""
    known = {name for name, is_on in switches.items() if is_on}
    if architecture in _X86_NAMES:
        if False not in [switches.get(name) for name in _X86_LADDER]:
            known.update(_X86_BY_LEVEL[_x86_level(architecture, cpu)].split())
            top = max(index for index, name in enumerate(_X86_LADDER) if name in known)
            known.update(_X86_LADDER[:top])
    elif architecture.startswith(("aarch64", "arm64")) and switches.get("fp-armv8", True):
        known.update(["neon", "fp-armv8"])
    return {name for name in known if switches.get(name, True)}


def has_features_of(triple: str, cpu: str, features: str, other_cpu: str, other_features: str) -> bool:
    """Whether code for the other CPU and features can become part of a function that has the first."""
    architecture = triple.partition("-")[0]
    is_x86 = architecture in _X86_NAMES
    if other_cpu not in ("", cpu) and not (is_x86 and other_cpu == "x86-64"):
        return False
    mine, theirs = _switches(features), _switches(other_features)
    known = _known_features(architecture, cpu, mine)
    for name, is_on in theirs.items():
        # Elsewhere a feature may be a mode, such as Thumb, that the other must not be put in.
        if name not in known if is_on else mine.get(name, True) and not is_x86:
            return False
    return not other_cpu or all(is_on or name in theirs for name, is_on in mine.items())


def passes_vectors_alike(triple: str, features: str, other_features: str, bits: int) -> bool:
    """Whether calls pass a vector of this size in the same way under both lists of features."""
    if triple.partition("-")[0] in _X86_NAMES and bits == 128:
        return all(
            _switches(each).get(name, True) for each in (features, other_features) for name in ("sse", "sse2")
        )
    return features == other_features


def _is_on(features: list[str], name: str, default: bool) -> bool:
    for feature in reversed(features):
        if feature.lstrip("+-") == name:
            return not feature.startswith("-")
    return default
