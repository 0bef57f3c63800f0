"""The exact float arithmetic, held against the host's hardware."""

import math
import random

import numpy
import pytest

from midend.support import floats
from midend.support.floats import DOUBLE, FLOAT, FORMATS, FP128, HALF, X86_FP80

HOST = {HALF: numpy.float16, FLOAT: numpy.float32, DOUBLE: numpy.float64}
if numpy.finfo(numpy.longdouble).nmant == 63:
    HOST[X86_FP80] = numpy.longdouble


def samples(form, count):
    generator = random.Random(form.width)
    edges = [0, 1, form.leading_bit - 1, form.one, form.one + 1, form.infinity, form.nan]
    values = edges + [form.negate(bits) for bits in edges]
    for _ in range(count):
        spread = generator.choice([3, form.bias + form.precision])
        significand = generator.getrandbits(generator.choice([2, form.precision])) * generator.choice([1, -1])
        values.append(form.encode(significand, generator.randint(-spread, spread) - significand.bit_length()))
    return values


def to_host(form, bits):
    return numpy.frombuffer(bits.to_bytes(numpy.dtype(HOST[form]).itemsize, "little"), HOST[form])[0]


def agrees(form, bits, expected):
    if numpy.isnan(expected):
        return form.is_nan(bits)
    return bits == int.from_bytes(expected.tobytes()[: form.width // 8], "little")


@pytest.mark.parametrize("form", HOST, ids=lambda form: form.name)
def test_arithmetic_matches_the_host(form, long_profile):
    values = samples(form, 400 if long_profile else 24)
    operations = [
        (form.add, numpy.add),
        (form.subtract, numpy.subtract),
        (form.multiply, numpy.multiply),
        (form.divide, numpy.divide),
        (form.remainder, numpy.fmod),
    ]
    directions = {floats.UPWARD: numpy.ceil, floats.DOWNWARD: numpy.floor, floats.NEAREST_EVEN: numpy.rint}
    with numpy.errstate(all="ignore"):
        for left in values:
            x = to_host(form, left)
            assert agrees(form, form.square_root(left), numpy.sqrt(x))
            assert agrees(FLOAT, form.convert(left, FLOAT), numpy.float32(x))
            for direction, host in directions.items():
                assert agrees(form, form.round_to_integral(left, direction), host(x))
            for right in values:
                y = to_host(form, right)
                assert (form.compare(left, right) == floats.LESS) == (x < y)
                assert (form.compare(left, right) == floats.EQUAL) == (x == y)
                for ours, host in operations:
                    assert agrees(form, ours(left, right), host(x, y)), (host, hex(left), hex(right))


@pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
def test_widening_loses_nothing(form):
    for bits in [*samples(form, 50), form.infinity | 1]:
        assert form.converts_exactly(bits, FP128)


def test_multiply_add_rounds_once():
    near_one = DOUBLE.from_float(1 + 2**-30)
    result = DOUBLE.multiply_add(near_one, near_one, DOUBLE.from_float(-1 - 2**-29))
    assert DOUBLE.to_float(result) == 2**-60


def test_exponent_functions():
    for number in (0.75, -1234.5, 5e-324):
        fraction, power = DOUBLE.split_exponent(DOUBLE.from_float(number))
        assert (DOUBLE.to_float(fraction), power) == math.frexp(number)
        assert DOUBLE.to_float(DOUBLE.scale(fraction, power)) == number
    assert DOUBLE.scale(DOUBLE.one, 2**31) == DOUBLE.infinity
    assert DOUBLE.exact_reciprocal(DOUBLE.from_float(4.0)) == DOUBLE.from_float(0.25)
    assert DOUBLE.exact_reciprocal(DOUBLE.from_float(3.0)) is None
