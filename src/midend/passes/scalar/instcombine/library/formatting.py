"""Formatted and plain output whose format is a constant."""

from __future__ import annotations

from typing import Final

from midend.ir.constants import ConstantInt, const_int
from midend.ir.types import I8, I32, PTR
from midend.ir.value import Value
from midend.passes.scalar.instcombine.library.site import Site

# A longer result would be one more copy of the text in the program.
_LONGEST_TEXT: Final = 256


def _rendered(site: Site, at: int) -> bytes | None:
    """What the format at this argument gives, if its directives are plain and their arguments constant."""
    rest = site.text(at)
    if rest is None or b"%" not in rest:
        return rest
    done = b""
    while b"%" in rest:
        plain, _, rest = rest.partition(b"%")
        directive, rest = rest[:1], rest[1:]
        part: bytes | None = b"%"
        if directive != b"%":
            at += 1
            argument = site.arguments[at] if at < len(site.arguments) else None
            part = None
            if directive == b"s" and argument is not None and argument.type is PTR:
                part = site.text(at)
            elif (
                isinstance(argument, ConstantInt) and argument.type is I32 and directive in (b"d", b"i", b"u")
            ):
                part = str(argument.value if directive == b"u" else argument.signed).encode()
        if part is None or len(done) > _LONGEST_TEXT:
            return None
        done += plain + part
    return done + rest


def _holder(site: Site, at: int, text: bytes) -> Value | None:
    """A string with this text: one of the arguments, or a new one."""
    for index in range(at, min(at + 2, len(site.arguments))):
        if site.arguments[index].type is PTR and site.constant_text(index) == text:
            return site.arguments[index]
    return site.new_string(text)


def _only_argument(site: Site, at: int, format: bytes) -> Value | None:
    if len(site.arguments) != at + 2 or site.text(at) != format:
        return None
    argument = site.arguments[-1]
    return argument if argument.type is (I32 if format == b"%c" else PTR) else None


def _emit_unused(site: Site, name: str, arguments: list[Value | None]) -> Value | None:
    given = [argument for argument in arguments if argument is not None]
    if len(given) < len(arguments) or not site.may_call(name):
        return None
    site.emit(name, given)
    return site.unused()


def print_formatted(site: Site) -> Value | None:
    """The simpler functions report success in other ways, so the result must be unused."""
    if site.call.has_uses():
        return None
    text = _rendered(site, 0)
    if text is None:
        line = _emit_unused(site, "puts", [_only_argument(site, 0, b"%s\n")])
        return line or _emit_unused(site, "putchar", [_only_argument(site, 0, b"%c")])
    if len(text) <= 1:
        return _emit_unused(site, "putchar", [const_int(I32, text[0])]) if text else site.unused()
    if text.endswith(b"\n") and site.may_call("puts"):
        return _emit_unused(site, "puts", [site.new_string(text[:-1])])
    return None


def print_to_stream(site: Site) -> Value | None:
    if site.call.has_uses():
        return None
    formats = site.name == "fprintf"
    stream = site.arguments[0 if formats else 1]
    text = _rendered(site, 1) if formats else site.text(0)
    if text is None:
        if not formats:
            return None
        string = _emit_unused(site, "fputs", [_only_argument(site, 1, b"%s"), stream])
        return string or _emit_unused(site, "fputc", [_only_argument(site, 1, b"%c"), stream])
    if len(text) == 1:
        return _emit_unused(site, "fputc", [const_int(I32, text[0]), stream])
    if not text or not site.may_call("fwrite") or site.call.function.stated.optsize:
        return None
    holder = _holder(site, 1, text) if formats else site.arguments[0]
    return _emit_unused(site, "fwrite", [holder, site.size(len(text)), site.size(1), stream])


def print_to_string(site: Site) -> Value | None:
    builder, destination = site.builder, site.arguments[0]
    at, room = (2, site.number(1)) if site.name == "snprintf" else (1, 1 << 31)
    if not 0 <= room <= 1 << 31:
        return None
    text = _rendered(site, at)
    if text is not None:
        if room:
            kept = text[: room - 1]
            holder = _holder(site, at, kept)
            if holder is None:
                return None
            site.copy(destination, holder, site.size(len(kept) + 1))
        return site.result(len(text))
    byte, string = _only_argument(site, at, b"%c"), _only_argument(site, at, b"%s")
    if byte is not None and room > 1:
        builder.store(builder.resize(byte, I8), destination, 1)
        builder.store(const_int(I8, 0), builder.offset(destination, 1), 1)
        return site.result(1)
    if string is None or site.name == "snprintf":
        return None
    if not site.call.has_uses():
        return _emit_unused(site, "strcpy", [destination, string])
    if not site.may_call("strlen"):
        return None
    length = site.emit("strlen", [string])
    site.copy(destination, string, builder.add(length, 1))
    return builder.resize(length, site.call.type)
