"""The terms that rows of every table use."""

from typing import Final

# What a row states.
# Nothing about what a program does: advice to the optimizer or to the code generator.
HINT: Final = 0
# A promise whose breach gives poison.
POISON: Final = 1
# A promise whose breach is undefined behaviour. It holds only where its instruction runs.
UNDEFINED: Final = 2
# How values are passed or code is laid out. Both sides of a call must agree, so it is never dropped.
ABI: Final = 3
# It changes what operations mean, or forbids a transformation, so it is never dropped.
MEANING: Final = 4

# What running an instruction may do, other than give its value.
READS: Final = 1
WRITES: Final = 2
# It may have undefined behaviour, so it may be deleted but not run where it did not run before.
MAY_TRAP: Final = 4
MAY_UNWIND: Final = 8
MAY_NOT_RETURN: Final = 16
# I/O, a volatile access or synchronization.
OBSERVABLE: Final = 32
ALL_EFFECTS: Final = 63


def by_word(table: dict[int, str]) -> dict[str, int]:
    """Turn lines of words inside out: for each word, the union of the keys of the lines that hold it."""
    found: dict[str, int] = {}
    for bits, words in table.items():
        for word in words.split():
            found[word] = found.get(word, 0) | bits
    return found
