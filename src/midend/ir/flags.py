"""The bits of `Value.flags`. Each is a promise or a permission, so clearing one is always sound."""

from typing import Final

NUW: Final = 1 << 0
NSW: Final = 1 << 1
EXACT: Final = 1 << 2
DISJOINT: Final = 1 << 3
NNEG: Final = 1 << 4
SAMESIGN: Final = 1 << 5
NUSW: Final = 1 << 6
# Never set without NUSW, which it implies; so the flags that two values share are `a & b`.
INBOUNDS: Final = 1 << 7
REASSOC: Final = 1 << 8
NNAN: Final = 1 << 9
NINF: Final = 1 << 10
NSZ: Final = 1 << 11
ARCP: Final = 1 << 12
CONTRACT: Final = 1 << 13
AFN: Final = 1 << 14

FAST: Final = REASSOC | NNAN | NINF | NSZ | ARCP | CONTRACT | AFN
# The flags whose breach gives poison.
POISON_FLAGS: Final = NUW | NSW | EXACT | DISJOINT | NNEG | SAMESIGN | NUSW | INBOUNDS | NNAN | NINF

BY_NAME: Final[dict[str, int]] = {
    "inbounds": INBOUNDS | NUSW,
    "nusw": NUSW,
    "nuw": NUW,
    "nsw": NSW,
    "exact": EXACT,
    "disjoint": DISJOINT,
    "nneg": NNEG,
    "samesign": SAMESIGN,
    "fast": FAST,
    "reassoc": REASSOC,
    "nnan": NNAN,
    "ninf": NINF,
    "nsz": NSZ,
    "arcp": ARCP,
    "contract": CONTRACT,
    "afn": AFN,
}


def flag_names(flags: int) -> list[str]:
    """The words for a set of flags, in the order that LLVM prints them."""
    names: list[str] = []
    for name, bits in BY_NAME.items():
        if flags & bits == bits:
            names.append(name)
            flags &= ~bits
    return names
