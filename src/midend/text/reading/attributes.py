"""Reading attributes and calling conventions. Spellings of older LLVM become today's."""

from __future__ import annotations

import re
from typing import Final

from midend.ir.attributes import EMPTY_SET, Attribute, AttributeSet, attribute_set
from midend.ir.schema import attributes as attr
from midend.ir.schema import payloads as access
from midend.ir.schema.attributes import FUNCTION as FUNCTION
from midend.ir.schema.attributes import PARAMETER as PARAMETER
from midend.ir.schema.attributes import RESULT as RESULT
from midend.ir.spelling import quote_bytes
from midend.ir.types import IntType
from midend.text.reading import lexer as token
from midend.text.reading.parser import Parser
from midend.text.reading.types import read_type

_PLACE_NAMES: Final = {FUNCTION: "functions", PARAMETER: "parameters", RESULT: "return values"}

_ACCESS: Final = "(none|read|write|readwrite)"
_LOCATION: Final = f"(argmem|inaccessiblemem|errnomem|target_mem[01]): {_ACCESS}"
_COMPONENT: Final = "(address|address_is_null|provenance|read_provenance)"
_COMPONENTS: Final = f"(none|{_COMPONENT}(, {_COMPONENT})*)"
_INTERVAL: Final = r"\(-?\d+, -?\d+\)"
# What may stand in the parentheses, once it is spaced as LLVM prints it.
_ARGUMENTS: Final = {
    "allockind": r'"((alloc|realloc|free|uninitialized|zeroed|aligned),?)+"',
    "allocsize": r"(\d+)(, (?!\1$)\d+)?",
    "captures": f"{_COMPONENTS}(, ret: {_COMPONENTS})?|ret: {_COMPONENTS}",
    "dereferenceable": r"[1-9]\d*",
    "dereferenceable_or_null": r"[1-9]\d*",
    "initializes": f"{_INTERVAL}(, {_INTERVAL})*",
    "memory": f"({_ACCESS}|{_LOCATION})(, {_LOCATION})*",
    "nofpclass": r"(( |^)(all|[sq]?nan|[np]?(inf|norm|sub|zero)))+|[1-9]\d{0,2}|10[01]\d|102[0-3]",
    "uwtable": "a?sync",
    "vscale_range": r"\d+(, \d+)?",
}
_OLD_MEMORY: Final = {
    "readnone": 0,
    "readonly": access.ANY_READ,
    "writeonly": access.ANY_WRITE,
    "argmemonly": access.ARGUMENT_MEMORY,
    "inaccessiblememonly": access.INACCESSIBLE_MEMORY,
    "inaccessiblemem_or_argmemonly": access.ARGUMENT_MEMORY | access.INACCESSIBLE_MEMORY,
}

_NUMBERED_CONVENTIONS: Final = (
    "0=ccc 8=fastcc 9=coldcc 10=ghccc 13=anyregcc 14=preserve_mostcc 15=preserve_allcc 16=swiftcc "
    "17=cxx_fast_tlscc 18=tailcc 19=cfguard_checkcc 20=swifttailcc 21=preserve_nonecc 64=x86_stdcallcc "
    "65=x86_fastcallcc 66=arm_apcscc 67=arm_aapcscc 68=arm_aapcs_vfpcc 69=msp430_intrcc 70=x86_thiscallcc "
    "71=ptx_kernel 72=ptx_device 75=spir_func 76=spir_kernel 77=intel_ocl_bicc 78=x86_64_sysvcc 79=win64cc "
    "80=x86_vectorcallcc 81=hhvmcc 82=hhvm_ccc 83=x86_intrcc 84=avr_intrcc 85=avr_signalcc 87=amdgpu_vs "
    "88=amdgpu_gs 89=amdgpu_ps 90=amdgpu_cs 91=amdgpu_kernel 92=x86_regcallcc 93=amdgpu_hs 95=amdgpu_ls "
    "96=amdgpu_es 97=aarch64_vector_pcs 98=aarch64_sve_vector_pcs 100=amdgpu_gfx "
    "102=aarch64_sme_preservemost_from_x0 103=aarch64_sme_preservemost_from_x2 104=amdgpu_cs_chain "
    "105=amdgpu_cs_chain_preserve 106=m68k_rtdcc 107=graalcc 110=riscv_vector_cc "
    "111=aarch64_sme_preservemost_from_x1 113=riscv_vls_cc 124=amdgpu_gfx_whole_wave "
    "125=cheriot_compartmentcallcc 126=cheriot_compartmentcalleecc 127=cheriot_librarycallcc"
)
_CONVENTION_BY_NUMBER: Final[dict[int, str]] = {
    int(each.partition("=")[0]): each.partition("=")[2] for each in _NUMBERED_CONVENTIONS.split()
}
_CONVENTIONS: Final[dict[str, str]] = {name: name for name in _CONVENTION_BY_NUMBER.values()}


def read_convention(parser: Parser) -> str:
    """An optional calling convention; empty for C's."""
    if parser.kind != token.WORD:
        return ""
    word = parser.word
    name = _CONVENTIONS.get(word)
    if name is not None:
        parser.advance()
        if name == "riscv_vls_cc" and parser.kind == token.OPEN_PARENTHESIS:
            name += f"({_read_argument(parser)})"
    elif word.startswith("cc") and (word == "cc" or word[2:].isdigit()):
        parser.seek(parser.start + 2)
        number = parser.take_unsigned(10)
        name = f"cc{number}" if number == 113 else _CONVENTION_BY_NUMBER.get(number, f"cc{number}")
    return "" if name is None or name == "ccc" else name


def read_alignment(parser: Parser) -> int:
    start = parser.start
    alignment = parser.take_integer()
    if alignment <= 0 or alignment & (alignment - 1):
        raise parser.error("alignment is not a power of two", start)
    if alignment > 1 << 32:
        raise parser.error("huge alignments are not supported yet", start)
    return alignment


def _at_attribute(parser: Parser) -> bool:
    return parser.word in attr.ROWS if parser.kind == token.WORD else parser.kind == token.STRING


def read_attribute_set(parser: Parser, place: int) -> AttributeSet:
    """The attributes of a parameter, a result or a call. The same few texts recur, so each is read once."""
    start = parser.start
    while True:
        if parser.kind == token.GROUP_NUMBER:
            if place != FUNCTION:
                break
            parser.advance()
        elif _at_attribute(parser):
            takes_number = parser.at_word("align")
            parser.advance()
            if parser.kind == token.OPEN_PARENTHESIS:
                parser.skip_parentheses()
            elif parser.kind == token.EQUALS:
                parser.advance()
                parser.advance()
            elif takes_number:
                parser.advance()
        else:
            break
    if parser.start == start:
        return EMPTY_SET
    known = (
        parser.parameter_sets
        if place == PARAMETER
        else parser.result_sets
        if place == RESULT
        else parser.call_sets
    )
    text = parser.text[start : parser.previous_end]
    found = known.get(text)
    if found is None:
        parser.seek(start)
        groups: list[int] = []
        attributes = read_attributes(parser, place, groups)
        found = function_set(parser, attributes, groups) if place == FUNCTION else attribute_set(attributes)
        known[text] = found
    return found


def read_attributes(parser: Parser, place: int, groups: list[int]) -> list[Attribute]:
    """Read attributes, and add the numbers of the groups among them to `groups`."""
    attributes: list[Attribute] = []
    while True:
        if parser.kind == token.GROUP_NUMBER and place == FUNCTION:
            groups.append(parser.number)
            parser.advance()
        elif parser.kind == token.STRING:
            name = quote_bytes(parser.take_bytes())
            value = parser.take_bytes() if parser.accept(token.EQUALS) else b""
            attributes.append(Attribute(name, quote_bytes(value) if value else ""))
        elif _at_attribute(parser):
            if not attr.ROWS[parser.word].places & place:
                raise parser.error(f"the attribute '{parser.word}' does not apply to {_PLACE_NAMES[place]}")
            attributes.append(_read_keyword_attribute(parser))
        else:
            return attributes


def _read_keyword_attribute(parser: Parser) -> Attribute:
    name = parser.word
    parser.advance()
    start = parser.start
    if name == "nocapture":
        return Attribute("captures", "none")
    if name == "align" or name == "alignstack":
        enclosed = not parser.accept(token.EQUALS) and parser.accept(token.OPEN_PARENTHESIS)
        alignment = read_alignment(parser)
        if enclosed:
            parser.expect(token.CLOSE_PARENTHESIS)
        return Attribute(name, str(alignment))
    if attr.ROWS[name].traits & attr.TAKES_TYPE:
        parser.expect(token.OPEN_PARENTHESIS)
        type = read_type(parser)
        parser.expect(token.CLOSE_PARENTHESIS)
        return Attribute(name, "", type)
    if name == "range":
        return Attribute(name, _read_range(parser))
    if name not in _ARGUMENTS or (name == "uwtable" and parser.kind != token.OPEN_PARENTHESIS):
        return Attribute(name)
    argument = _read_argument(parser)
    if re.fullmatch(_ARGUMENTS[name], argument) is None:
        raise parser.error(f"invalid argument for the attribute '{name}'", start)
    return Attribute(name, _usual_spelling(name, argument))


def _usual_spelling(name: str, argument: str) -> str:
    if name == "memory" and "target_mem" not in argument:
        return access.encode_memory(access.decode_memory(argument)[0])
    if name == "vscale_range" and "," not in argument:
        return f"{argument},{argument}"
    if name == "vscale_range" or name == "allocsize":
        return argument.replace(" ", "")
    return "" if argument == "async" else argument


def _read_argument(parser: Parser) -> str:
    """What stands in parentheses, spaced as LLVM prints it."""
    parser.expect(token.OPEN_PARENTHESIS)
    words: list[str] = []
    depth = 1
    while True:
        if parser.kind == token.END:
            raise parser.error("expected ')'")
        depth += (parser.kind == token.OPEN_PARENTHESIS) - (parser.kind == token.CLOSE_PARENTHESIS)
        if depth == 0:
            parser.advance()
            return " ".join(words).replace(" ,", ",").replace("( ", "(").replace(" )", ")").replace(" :", ":")
        if parser.at_integer():
            start = parser.start
            number = parser.take_integer()
            if number.bit_length() > 64:
                raise parser.error("expected an integer of at most 64 bits", start)
            words.append(str(number))
        else:
            words.append(parser.spelling())
            parser.advance()


def _read_range(parser: Parser) -> str:
    parser.expect(token.OPEN_PARENTHESIS)
    start = parser.start
    type = read_type(parser)
    if not isinstance(type, IntType):
        raise parser.error("the range must have integer type", start)
    lower = _read_bound(parser, type)
    parser.expect(token.COMMA)
    upper = _read_bound(parser, type)
    if lower == upper and lower:
        raise parser.error("the range is empty but its limits are not 0", start)
    parser.expect(token.CLOSE_PARENTHESIS)
    return f"{type.text} {lower}, {upper}"


def _read_bound(parser: Parser, type: IntType) -> int:
    start = parser.start
    bound = parser.take_integer()
    if bound.bit_length() > min(type.width, 8192):
        raise parser.error("integer is too large for the bit width of specified type", start)
    bound &= type.mask
    return bound - type.mask - 1 if bound >> (type.width - 1) else bound


def function_set(parser: Parser, attributes: list[Attribute], groups: list[int]) -> AttributeSet:
    """The attributes of a function or a call, with those of its groups. An undefined group is empty."""
    attributes = attributes + [
        each for group in dict.fromkeys(groups) for each in parser.groups.get(group, [])
    ]
    memory = access.ANY_ACCESS
    for attribute in attributes:
        memory &= _OLD_MEMORY.get(attribute.name, access.ANY_ACCESS)
    found = attribute_set([attribute for attribute in attributes if attribute.name not in _OLD_MEMORY])
    return found if memory == access.ANY_ACCESS else found.with_memory(memory)


def read_group(parser: Parser) -> None:
    """`attributes #N = { ... }`."""
    parser.advance()
    if parser.kind != token.GROUP_NUMBER:
        raise parser.error("expected attribute group id")
    number = parser.number
    parser.advance()
    parser.expect(token.EQUALS)
    parser.expect(token.OPEN_BRACE)
    nested: list[int] = []
    start = parser.start
    attributes = read_attributes(parser, FUNCTION, nested)
    if parser.kind == token.WORD:
        raise parser.error(f"'{parser.word}' is not an attribute of LLVM 22; is this IR from a newer LLVM?")
    if nested or not attributes:
        raise parser.error("an attribute group must hold attributes, and no other group", start)
    parser.expect(token.CLOSE_BRACE)
    parser.groups.setdefault(number, []).extend(attributes)
