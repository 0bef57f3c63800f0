"""Which vectors a CPU and a list of features, such as `+avx2`, give. A later feature overrides an earlier one."""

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


def _is_on(features: list[str], name: str, default: bool) -> bool:
    for feature in reversed(features):
        if feature.lstrip("+-") == name:
            return not feature.startswith("-")
    return default
