"""What the operand bundles of an inlined call pass on to the calls that take its place."""

from __future__ import annotations

from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.value import Value


def funclet_of(call: Call) -> Value | None:
    """The pad of the funclet that the call is in."""
    if call.bundles:
        for tag, operands in call.bundle_operands():
            if tag == "funclet":
                return operands[0]
    return None


def copy_under(site: Call, call: Call, operands: list[Value], successors: list[Block] | None) -> Call:
    """A copy of a call of the callee, with these operands, that is in the site's funclet and abstract frame."""
    outer = dict(site.bundle_operands())
    joined = operands[: call.argument_count]
    bundles: list[tuple[str, int]] = []
    start = call.argument_count
    for tag, count in call.bundles:
        inherited: list[Value] = outer.get(tag, []) if tag == "deopt" else []
        joined += inherited + operands[start : start + count]
        bundles.append((tag, len(inherited) + count))
        start += count
    # The code generator deletes a call in a funclet that does not name it, unless it is no real call.
    is_real = not call.intrinsic or call.intrinsic.startswith("objc.") or not call.stated.nounwind
    if "funclet" in outer and is_real and funclet_of(call) is None:
        joined += outer["funclet"]
        bundles.append(("funclet", 1))
    joined.append(operands[-1])
    copy = Call(call.signature, joined, call.attributes, call.opcode, successors, bundles)
    copy.convention = call.convention
    copy.tail = call.tail
    copy.metadata = call.metadata
    copy.set_flags(call.flags)
    return copy
