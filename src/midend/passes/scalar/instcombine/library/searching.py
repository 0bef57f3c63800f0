"""Measuring, comparing, searching and parsing strings."""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.speculation import is_dereferenceable, is_sanitized
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.constants import FALSE, TRUE, const_int, is_zero, zero
from midend.ir.flags import INBOUNDS, NUSW
from midend.ir.types import I8, I32, int_type, vector_type
from midend.ir.value import Value
from midend.passes.scalar.instcombine.library.site import Site

_WITHIN: Final = INBOUNDS | NUSW
_MOST_TESTS: Final = 3
_LONGEST_NUMBER: Final = 9


def measure(site: Site) -> Value | None:
    limit = site.number(1) if site.name == "strnlen" else 1 << 64
    if limit == 0:
        return site.result(0)
    length = site.length(0)
    if length is not None:
        if site.name == "strnlen":
            return site.builder.intrinsic("umin", [length.type], length.type, [length, site.arguments[1]])
        return length
    return site.byte_at(site.arguments[0]) if limit > 0 and site.is_only_tested_for_zero() else None


def _order(site: Site, first: bytes, second: bytes) -> Value:
    return site.result(int(first > second) - int(first < second))


def compare_strings(site: Site) -> Value | None:
    left, right = site.arguments[:2]
    limit = site.number(2) if site.name == "strncmp" else 1 << 64
    if left is right or limit == 0:
        return site.result(0)
    if limit < 0:
        return None
    first, second = site.text(0), site.text(1)
    if first is not None and second is not None:
        return _order(site, first[:limit], second[:limit])
    if second == b"":
        return site.byte_at(left)
    if first == b"" or limit == 1:
        return site.builder.sub(site.byte_at(left), site.byte_at(right))
    lengths = [site.known_length(0), site.known_length(1)]
    if max(lengths) < 0 or not site.may_call("memcmp"):
        return None
    size = min([limit, *[length + 1 for length in lengths if length >= 0]])
    if min(lengths) < 0:
        # The other string may end earlier. Then its terminator differs, whatever the bytes after it are.
        other = site.arguments[lengths.index(-1)]
        if is_sanitized(site.call.function) or site.call.function.stated.sanitize_memory:
            return None
        if not site.is_only_tested_for_zero() or not is_dereferenceable(
            other, size, 1, site.layout, site.call
        ):
            return None
        return _differ(site, size, True)
    return site.emit("memcmp", [left, right, site.size(size)])


def _differ(site: Site, size: int, past_the_end: bool) -> Value | None:
    """Whether so many bytes differ, by a few loads of words that may overlap."""
    word = min(1 << (size.bit_length() - 1), 8)
    if size > 4 * word or (word > 1 and not site.layout.is_native_width(8 * word)):
        return None
    builder = site.builder
    difference: Value | None = None
    for start in range(0, size, word):
        loaded: list[Value] = []
        for pointer in site.arguments[:2]:
            place = builder.offset(pointer, min(start, size - word), _WITHIN)
            if past_the_end and word > 1:
                # A byte past the end may be poison, which must not spread to the others of its word.
                lanes = builder.freeze(builder.load(vector_type(I8, word), place, 1))
                loaded.append(builder.cast(op.BITCAST, lanes, int_type(8 * word)))
            else:
                loaded.append(builder.load(int_type(8 * word), place, 1))
        part = builder.xor(loaded[0], loaded[1])
        difference = part if difference is None else builder.or_(difference, part)
    assert difference is not None
    return builder.resize(builder.compare(predicates.NE, difference, 0), site.call.type)


def compare_memory(site: Site) -> Value | None:
    left, right, _ = site.arguments
    size = site.number(2)
    if left is right or size == 0:
        return site.result(0)
    first, second = site.data(0), site.data(1)
    if first is not None and second is not None and 0 < size <= min(len(first), len(second)):
        return _order(site, first[:size], second[:size])
    if size == 1:
        return site.builder.sub(site.byte_at(left), site.byte_at(right))
    if site.name == "memcmp" and not site.is_only_tested_for_zero():
        return None
    if size in (2, 4, 8):
        found = _differ(site, size, False)
        if found is not None:
            return found
    return site.emit("bcmp", site.arguments) if site.name == "memcmp" and site.may_call("bcmp") else None


def find_byte(site: Site) -> Value | None:
    subject, wanted = site.arguments[:2]
    builder = site.builder
    is_string = site.name.startswith("str")
    size = -1 if is_string else site.number(2)
    if size == 0:
        return zero(subject.type)
    data = site.text(0) if is_string else site.data(0)
    if data is not None:
        data = data + b"\0" if is_string else data[:size] if 0 < size <= len(data) else None
    byte = site.number(1) & 255 if site.number(1) >= 0 else -1
    if data is None:
        if is_string and byte == 0 and site.may_call("strlen"):
            return builder.offset(subject, site.emit("strlen", [subject]), _WITHIN)
        if size != 1:
            return None
        found = builder.compare(predicates.EQ, builder.load(I8, subject, 1), builder.resize(wanted, I8))
        return builder.select(found, subject, zero(subject.type))
    if byte >= 0:
        place = data.rfind(byte) if "rchr" in site.name[3:] else data.find(byte)
        return zero(subject.type) if place < 0 else builder.offset(subject, place, _WITHIN)
    if site.is_only_tested_for_zero() and not site.call.function.stated.null_pointer_is_valid:
        member = _is_among(site, wanted, sorted(set(data)))
        if member is not None:
            return builder.select(member, subject, zero(subject.type))
    if site.name == "strchr" and site.may_call("memchr"):
        return site.emit("memchr", [subject, wanted, site.size(len(data))])
    return None


def _is_among(site: Site, wanted: Value, members: list[int]) -> Value | None:
    """A test of a bit for each stretch of 64 values that holds a member."""
    stretches: list[list[int]] = []
    for member in members:
        if not stretches or member - stretches[-1][0] >= 64:
            stretches.append([])
        stretches[-1].append(member)
    if len(stretches) > _MOST_TESTS or not site.layout.is_native_width(64):
        return None
    builder = site.builder
    byte = builder.freeze(builder.resize(wanted, I8))
    found: Value = FALSE
    for stretch in stretches:
        place = builder.sub(byte, stretch[0])
        test: Value = builder.compare(predicates.ULE, place, stretch[-1] - stretch[0])
        if len(stretch) <= stretch[-1] - stretch[0]:
            bits = const_int(int_type(64), sum(1 << (member - stretch[0]) for member in stretch))
            bit = builder.and_(builder.lshr(bits, builder.resize(place, bits.type)), 1)
            test = builder.logical_and(test, builder.compare(predicates.NE, bit, 0))
        found = builder.or_(found, test)
    return found


def find_string(site: Site) -> Value | None:
    """`strstr` and `strpbrk`."""
    subject = site.arguments[0]
    text, wanted = site.text(0), site.text(1)
    if wanted is None:
        return None
    if not wanted:
        return subject if site.name == "strstr" else zero(subject.type)
    if text is not None:
        place = text.find(wanted) if site.name == "strstr" else _span(text, wanted, False)
        return site.builder.offset(subject, place, _WITHIN) if 0 <= place < len(text) else zero(subject.type)
    if len(wanted) == 1 and site.may_call("strchr"):
        return site.emit("strchr", [subject, const_int(I32, wanted[0])])
    return None


def _span(text: bytes, members: bytes, inside: bool) -> int:
    return next((place for place, byte in enumerate(text) if (byte in members) != inside), len(text))


def measure_span(site: Site) -> Value | None:
    text, members = site.text(0), site.text(1)
    if text is not None and members is not None:
        return site.result(_span(text, members, site.name == "strspn"))
    if text == b"" or (members == b"" and site.name == "strspn"):
        return site.result(0)
    return site.emit("strlen", site.arguments[:1]) if members == b"" and site.may_call("strlen") else None


def parse_number(site: Site) -> Value | None:
    """Only a few plain digits, which no locale and no width of `long` reads otherwise."""
    text = site.text(0)
    if text is None or not text.isdigit() or len(text) > _LONGEST_NUMBER:
        return None
    if len(site.arguments) > 1 and (not is_zero(site.arguments[1]) or site.number(2) != 10):
        return None
    return site.result(int(text))


def integer_function(site: Site) -> Value | None:
    builder, value, name = site.builder, site.arguments[0], site.name
    if name.endswith("abs"):
        return builder.intrinsic("abs", [value.type], value.type, [value, TRUE])
    if name.startswith("ffs"):
        value = builder.freeze(value)
        place = builder.add(builder.intrinsic("cttz", [value.type], value.type, [value, TRUE]), 1)
        return builder.select(
            builder.compare(predicates.NE, value, 0), builder.resize(place, site.call.type), 0
        )
    if name == "toascii":
        return builder.and_(value, 127)
    offset, limit = (-48, 10) if name == "isdigit" else (0, 128)
    return builder.resize(builder.compare(predicates.ULT, builder.add(value, offset), limit), site.call.type)
