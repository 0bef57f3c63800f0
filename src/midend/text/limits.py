"""The largest input that the reader takes. Each limit is far above what compilers emit."""

from typing import Final

LARGEST_FILE: Final = 1 << 30
# Of types, constants and metadata written inside one another. It bounds the reader's recursion.
DEEPEST_NESTING: Final = 128
# LLVM allows 2**23 bits, but a constant of that width takes a megabyte, and a division of two takes minutes.
WIDEST_INTEGER: Final = 1 << 16
# Of a decimal literal. The widest integer has 19,729 digits.
MOST_DIGITS: Final = 20_000
LONGEST_VECTOR: Final = 1 << 20
# Of the text of a type that is no struct and has a name. Such names are expanded, so could double it at each step.
LONGEST_ALIASED_TYPE: Final = 4096
