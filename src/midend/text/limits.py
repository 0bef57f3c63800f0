"""The largest input that the reader takes. Each limit is far above what compilers emit."""

from typing import Final

LARGEST_FILE: Final = 1 << 30
# Of types, constants and metadata written inside one another. It bounds the reader's recursion.
DEEPEST_NESTING: Final = 200
# LLVM's own limit.
WIDEST_INTEGER: Final = 1 << 23
LONGEST_VECTOR: Final = 1 << 20
