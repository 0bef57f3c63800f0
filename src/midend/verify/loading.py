"""Reading a file and verifying it, with errors of both kinds placed in its text."""

from __future__ import annotations

import sys

from midend.ir.module import Module
from midend.ir.strip_debug_info import strip_debug_info
from midend.text.diagnostics import NodeFaults, SourceError, error_at
from midend.text.files import module_text, read_module
from midend.text.reader import parse_bytes
from midend.verify.debug_info import has_debug_version
from midend.verify.debug_nodes import debug_info_fault, lasting_fault
from midend.verify.faults import DebugInfoError, VerifyError
from midend.verify.verifier import verify_module


def load_module(data: bytes, filename: str, triple: str = "", layout: str = "") -> Module:
    """The verified module in a file. Raises `SourceError`.

    As in LLVM, invalid debug information is dropped with a warning.
    """
    faults: NodeFaults = {}
    module = read_module(data, filename, triple, layout, faults)
    warning = ""
    try:
        verify_module(module)
    except DebugInfoError as invalid:
        warning = str(invalid)
    except VerifyError as error:
        raise _placed(error, module_text(data, filename), filename, triple, layout) from None
    if faults:
        fault = lasting_fault(module, faults)
        if fault is not None:
            raise error_at(module_text(data, filename), filename, fault[0], fault[1])
        fault = debug_info_fault(module, faults) if has_debug_version(module) else None
        warning = warning if fault is None else fault[1]
    if warning:
        print(f"{filename}: warning: ignoring invalid debug info: {warning}", file=sys.stderr)
        strip_debug_info(module)
    return module


def _placed(error: VerifyError, text: bytes, filename: str, triple: str, layout: str) -> SourceError:
    """Positions are not kept for valid input, so find the fault again in a copy that has them."""
    positions: dict[object, int] = {}
    try:
        verify_module(parse_bytes(text, filename, triple, layout, positions))
    except VerifyError as again:
        if again.subject in positions:
            return error_at(text, filename, positions[again.subject], again.rule)
    return SourceError(f"{filename}: error: {error}")
