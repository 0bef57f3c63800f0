"""The few functions of the C library whose meaning the validator knows. Others are unknown calls."""

from collections.abc import Sequence
from typing import Final

from midend.ir.attributes import READ_ARGUMENTS
from midend.ir.call import Call
from midend.ir.constants import ConstantBytes, ConstantInt
from midend.ir.function import Function
from midend.ir.globals import GlobalVariable
from midend.ir.types import DOUBLE, FLOAT, I32, PTR
from midend.validate import integers
from midend.validate import terms as t
from midend.validate.contracts import ORDERLY, contract_of, overstates_memory
from midend.validate.lanes import Lane
from midend.validate.terms import FALSE
from midend.validate.undef import Shapes

_LONGEST_COMPARISON: Final = 64
# Whether the result and each argument is a pointer, an integer or neither.
_HEAP: Final = {"malloc": "pi", "calloc": "pii", "free": "-p"}
_INTEGER_FUNCTIONS: Final = ("ffs", "ffsl", "ffsll", "abs", "labs", "llabs")
_READERS: Final = ("strlen", "memcmp", "bcmp")


def known_function(call: Call) -> str:
    """`ffs`, `abs`, `fabs`, `strlen` of a constant, `memcmp` or `bcmp` of a small constant length; else empty."""
    name = _recognized(call)
    callee = call.called_function
    return name if name and callee and _is_declared_truly(callee, name in _READERS) else ""


def is_withheld(call: Call) -> bool:
    """Whether its callee may be anything but the library's function of that name."""
    callee = call.called_function
    if callee is None or not callee.is_declaration or call.has_attribute("nobuiltin"):
        return True
    return call.function.attributes.function.withholds(callee.name)


def heap_function(call: Call) -> str:
    """`malloc`, `calloc` or `free`; else empty. These are events, whose arguments and results are defined."""
    if call.callee.name not in _HEAP or is_withheld(call) or call.bundles:
        return ""
    kinds = [
        "p" if each.type.is_pointer else "i" if each.type.is_int else "-" for each in (call, *call.arguments)
    ]
    return call.callee.name if "".join(kinds) == _HEAP[call.callee.name] else ""


def _is_declared_truly(callee: Function, reads: bool) -> bool:
    """Whether the library's function keeps all that the declaration promises. If not, it is an unknown one."""
    attributes = callee.attributes
    if overstates_memory(attributes.function) or (reads and not attributes.function.memory & READ_ARGUMENTS):
        return False
    return all(
        text in ORDERLY or (text.startswith(("captures", "readonly")) if reads else text == "speculatable")
        for _, text in contract_of([attributes], callee.layout).promises
    )


def _width_for(call: Call) -> int:
    """That of an `int`, a `long` or a `long long`, by how many times `l` stands in the callee's name."""
    function = call.function
    is_narrow = function.layout.pointer_bits(PTR) < 64 or "windows" in function.module.triple
    return (32, 32 if is_narrow else 64, 64)[call.callee.name.count("l")]


def _recognized(call: Call) -> str:
    callee = call.called_function
    if callee is None or not callee.is_declaration or call.stated.nobuiltin or call.bundles:
        return ""
    name, arguments, type = callee.name, call.arguments, call.type
    if call.function.has_attribute('"no-builtins"') or call.function.has_attribute(f'"no-builtin-{name}"'):
        return ""
    types = [argument.type for argument in arguments]
    if name in _INTEGER_FUNCTIONS and [each.width for each in types if each.is_int] == [_width_for(call)]:
        is_ffs = name.startswith("ffs")
        return (
            ("ffs" if is_ffs else "abs") if len(types) == 1 and type is (I32 if is_ffs else types[0]) else ""
        )
    if (name, type) in (("fabs", DOUBLE), ("fabsf", FLOAT)) and types == [type]:
        return "fabs"
    if name == "strlen" and type.is_int and len(types) == 1 and string_length(call) >= 0:
        return name
    if (
        name in ("memcmp", "bcmp")
        and type is I32
        and [each.is_pointer for each in types] == [True, True, False]
    ):
        length = arguments[2]
        return name if isinstance(length, ConstantInt) and length.value <= _LONGEST_COMPARISON else ""
    return ""


def string_length(call: Call) -> int:
    text = call.arguments[0]
    contents = (
        text.definitive_initializer() if isinstance(text, GlobalVariable) and text.is_constant else None
    )
    return contents.data.find(0) if isinstance(contents, ConstantBytes) else -1


def first_set(operand: Lane) -> Lane:
    zeros = integers.intrinsic("cttz", operand.bits.width, [operand, Lane(t.constant(0, 1))])
    position = t.add_constant(t.truncate(zeros.bits, 32), 1)
    return Lane(t.choose(t.is_zero(operand.bits), t.constant(0, 32), position), operand.poison)


def compare_bytes(choices: Shapes, firsts: Sequence[Lane], seconds: Sequence[Lane], ordered: bool) -> Lane:
    """Only the sign of the result is specified, and without `ordered` only whether it is zero."""
    same, below, poison = t.TRUE, FALSE, FALSE
    for first, second in zip(firsts, seconds):
        poison = t.any_of(poison, t.all_of(same, t.any_of(first.poison, second.poison)))
        below = t.any_of(below, t.all_of(same, t.less(first.bits, second.bits)))
        same = t.all_of(same, t.equal(first.bits, second.bits))
    if same is t.TRUE:
        return Lane(t.constant(0, 32), poison)
    picked = choices.pick("difference", 32, *[lane.bits for lane in (*firsts, *seconds)])
    if ordered:
        picked = t.concatenate((t.truncate(picked, 31), t.to_bit(below)))
    nonzero = t.choose(t.is_zero(picked), t.constant(1, 32), picked)
    return Lane(t.choose(same, t.constant(0, 32), nonzero), poison)
