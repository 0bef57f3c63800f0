"""Which rewrite serves which function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from midend.analysis.calls.library import maths_stem
from midend.ir.call import Call
from midend.ir.value import Value
from midend.passes.scalar.instcombine.library import copying, formatting, searching
from midend.passes.scalar.instcombine.library.maths import mathematics
from midend.passes.scalar.instcombine.library.site import Site

_ROWS: Final[list[tuple[str, Callable[[Site], Value | None]]]] = [
    ("memcpy memmove mempcpy bcopy", copying.copy_memory),
    ("memset bzero", copying.fill_memory),
    ("strcpy stpcpy", copying.copy_string),
    ("strncpy stpncpy", copying.copy_padded),
    ("strcat strncat", copying.append_string),
    ("free", copying.free_null),
    ("realloc", copying.reallocate_null),
    ("strlen strnlen", searching.measure),
    ("strcmp strncmp", searching.compare_strings),
    ("memcmp bcmp", searching.compare_memory),
    ("strchr strrchr memchr memrchr", searching.find_byte),
    ("strstr strpbrk", searching.find_string),
    ("strspn strcspn", searching.measure_span),
    ("atoi atol atoll strtol strtoll strtoul strtoull", searching.parse_number),
    ("abs labs llabs ffs ffsl ffsll isdigit isascii toascii", searching.integer_function),
    ("printf", formatting.print_formatted),
    ("fprintf fputs", formatting.print_to_stream),
    ("sprintf snprintf", formatting.print_to_string),
]
_REWRITES: Final = {name: rewrite for names, rewrite in _ROWS for name in names.split()}


def combine_library_call(name: str, call: Call) -> Value | None:
    """The value of the call, which is then to be erased. For a call that has no value, any."""
    stem = call.intrinsic or maths_stem(name)
    if stem:
        return mathematics(Site(name, call), stem)
    rewrite = copying.drop_check if name.endswith("_chk") else _REWRITES.get(name)
    return None if rewrite is None else rewrite(Site(name, call))
