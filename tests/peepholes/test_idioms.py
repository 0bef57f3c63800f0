"""Idioms that are almost right must be left alone, or stay right; and targets' intrinsics keep their meaning."""

import platform
import random
import re
import subprocess
from pathlib import Path

import pytest

import midend
from midend.testing.properties import Subject

LIT = Path(__file__).parent.parent / "lit"
SWAPS = {
    "lshr": "shl",
    "shl": "lshr",
    "or": "add",
    "add": "or",
    "sub": "add",
    "udiv": "sdiv",
    "ne": "ult",
    "fadd": "fmul",
}


def mutated(text, source):
    places = list(
        re.finditer(r"(?<=, )(u0x\w+|\d+)$|(?<=i64 )1$|\b(" + "|".join(SWAPS) + r")\b", text, re.MULTILINE)
    )
    place = source.choice(places)
    word = place[0]
    if word not in SWAPS:
        word = str(abs(int(word.removeprefix("u"), 0) ^ 1 << source.randrange(5)))
    return text[: place.start()] + SWAPS.get(word, word) + text[place.end() :]


@pytest.mark.parametrize("file", ["aggressive-instcombine/idioms.ll", "float2int/trees.ll"])
def test_near_misses(file, long_profile):
    text = re.sub(";.*", "", (LIT / file).read_text())
    for seed in range(600 if long_profile else 25):
        source = random.Random(seed)
        changed = mutated(text.replace('"e-', source.choice(['"e-', '"E-'])), source)
        assert Subject(changed, seed).check(file.partition("/")[0]) is None


PROGRAM = r"""
#include <immintrin.h>
#include <stdio.h>
static void show(__m128i v) { printf("%llx %llx\n", v[0], v[1]); }
int main(int count, char **words) {
    __m128i x = _mm_set_epi32(count * -77777777, count * 123456789, -count, count << 31), y = ~x + count;
    show(_mm_slli_epi16(x, 3)), show(_mm_srli_epi64(x, 70)), show(_mm_srai_epi32(x, 40)), show(_mm_srli_epi32(x, 31));
    show(_mm_blendv_epi8(x, y, x)), show((__m128i)_mm_blendv_ps((__m128)x, (__m128)y, (__m128)y));
    show(_mm_shuffle_epi8(x, _mm_set_epi8(0, 17, -1, 3, 127, 5, 6, 7, 8, -128, 10, 15, 12, 1, 2, 9)));
    printf("%x %x\n", _mm_movemask_epi8(x), _mm_movemask_pd((__m128d)y));
    printf("%x %x %x\n", _bzhi_u32(x[1], 260), _bzhi_u32(x[1], 40), __bextr_u32(x[1], 0x2005));
}
"""


def test_x86_intrinsics(tool, tmp_path):
    if platform.machine() != "x86_64":
        pytest.skip("it runs x86 code")
    clang = [tool("clang-22"), "-O1", "-Xclang", "-disable-llvm-passes", "-msse4.1", "-mbmi", "-mbmi2"]
    before, after, program = tmp_path / "before.ll", tmp_path / "after.ll", tmp_path / "program"
    subprocess.run(
        [*clang, "-xc", "-", "-S", "-emit-llvm", "-o", before], input=PROGRAM, text=True, check=True
    )
    module = midend.load(before)
    midend.optimize(module, "default<O2>")
    midend.save(module, after)
    assert not re.search("call .*@llvm.x86", after.read_text())
    outputs = []
    for path in (before, after):
        subprocess.run([*clang, path, "-o", program], check=True)
        outputs.append(subprocess.check_output([program]))
    assert outputs[0] == outputs[1]
