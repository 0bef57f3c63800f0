"""Copying and filling, and the checked forms that `_FORTIFY_SOURCE` calls."""

from __future__ import annotations

from typing import Final

from midend.ir.constants import const_int, is_all_ones, is_zero
from midend.ir.flags import INBOUNDS, NSW, NUSW, NUW
from midend.ir.types import I8
from midend.ir.value import Value
from midend.passes.scalar.instcombine.library.site import Site

_WITHIN: Final = INBOUNDS | NUSW


def copy_memory(site: Site) -> Value | None:
    destination, source, size = site.arguments[:3]
    if site.name == "bcopy":
        destination, source = source, destination
    site.builder.memcpy(destination, source, size, (1, 1), "memcpy" if "cpy" in site.name else "memmove")
    return site.builder.offset(destination, size) if site.name == "mempcpy" else destination


def fill_memory(site: Site) -> Value | None:
    arguments = site.arguments
    byte = const_int(I8, 0) if site.name == "bzero" else site.builder.resize(arguments[1], I8)
    site.builder.memset(arguments[0], byte, arguments[-1])
    return arguments[0]


def copy_string(site: Site) -> Value | None:
    destination, source = site.arguments
    length = site.length(1)
    if length is None:
        if site.name == "stpcpy" and not site.call.has_uses() and site.may_call("strcpy"):
            return site.emit("strcpy", site.arguments)
        return None
    site.copy(destination, source, site.builder.add(length, 1, NUW | NSW))
    return site.builder.offset(destination, length, _WITHIN) if site.name == "stpcpy" else destination


def copy_padded(site: Site) -> Value | None:
    destination, source, _ = site.arguments
    size, length = site.number(2), site.known_length(1)
    if size == 0:
        return destination
    if size < 0 or length < 0:
        return None
    copied = min(size, length + 1)
    site.copy(destination, source, site.size(copied))
    if copied < size:
        site.builder.memset(
            site.builder.offset(destination, copied), const_int(I8, 0), site.size(size - copied)
        )
    return site.builder.offset(destination, min(size, length)) if site.name == "stpncpy" else destination


def append_string(site: Site) -> Value | None:
    destination, source = site.arguments[:2]
    length = site.known_length(1)
    if length == 0 or (site.name == "strncat" and site.number(2) == 0):
        return destination
    if length < 0 or (site.name == "strncat" and site.number(2) < length) or not site.may_call("strlen"):
        return None
    end = site.builder.offset(destination, site.emit("strlen", [destination]), _WITHIN)
    site.copy(end, source, site.size(length + 1))
    return destination


def drop_check(site: Site) -> Value | None:
    """A checked call whose check cannot fail is the plain call."""
    plain = site.name[2:-4]
    arguments = site.arguments
    if plain.endswith("printf"):
        # These have a flag, which asks for checks of the format, and then the size of the object.
        at = 2 if plain == "snprintf" else 1
        room, kept = arguments[at + 1], arguments[:at] + arguments[at + 2 :]
        format = site.text(at + 2)
        if not is_zero(arguments[at]) and (format is None or b"n" in format or b"$" in format):
            return None
        needed = (
            site.number(1)
            if plain == "snprintf"
            else -1
            if format is None or b"%" in format
            else len(format) + 1
        )
        fits = 0 <= needed <= site.number(at + 1)
    else:
        room, kept = arguments[-1], arguments[:-1]
        if plain.endswith("cat"):
            fits = False
        elif len(kept) == 2:
            fits = 0 <= site.known_length(1) < site.number(2)
        else:
            fits = kept[2] is room or 0 <= site.number(2) <= site.number(3)
    return site.emit(plain, kept) if (fits or is_all_ones(room)) and site.may_call(plain) else None


def free_null(site: Site) -> Value | None:
    return site.arguments[0] if is_zero(site.arguments[0]) else None


def reallocate_null(site: Site) -> Value | None:
    fresh = is_zero(site.arguments[0]) and site.may_call("malloc")
    return site.emit("malloc", site.arguments[1:]) if fresh else None
