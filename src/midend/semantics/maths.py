"""The transcendental functions, by the host's maths library, in doubles.

No standard fixes their last bit, so another library may differ by a rounding error. Formats wider than a
double are `UNKNOWN`.
"""

import math
from typing import Final

from midend.semantics.arithmetic import UNKNOWN
from midend.support.floats import FloatFormat

_UNARY: Final = "sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10".split()
_LIBRARY_ONLY: Final = "asinh acosh atanh expm1 log1p cbrt erf erfc".split()
# By the name that the intrinsic and the C function share: the number of operands.
MATHS_ARITY: Final = {**dict.fromkeys(_UNARY + _LIBRARY_ONLY, 1), "pow": 2, "atan2": 2, "hypot": 2}
# Where each function has a pole. Python raises the same error there as outside the domain.
_POLES: Final = {"log": 0.0, "log2": 0.0, "log10": 0.0, "log1p": -1.0}


def evaluate_maths(name: str, operands: list[int], form: FloatFormat) -> int:
    if form.width > 64:
        return UNKNOWN
    numbers = [form.to_float(bits) for bits in operands]
    if name == "exp10":
        name = "pow"
        numbers.insert(0, 10.0)
    try:
        result: float = getattr(math, name)(*numbers)
    except OverflowError:
        result = _infinite_result(name, numbers)
    except ValueError:
        first = numbers[0]
        if name in _POLES and first == _POLES[name]:
            result = -math.inf
        elif (name == "pow" and first == 0) or (name == "atanh" and abs(first) == 1):
            result = _infinite_result(name, numbers)
        else:
            return form.nan
    return form.nan if math.isnan(result) else form.from_float(result)


def _infinite_result(name: str, numbers: list[float]) -> float:
    is_odd = name == "sinh" or name == "atanh" or (name == "pow" and numbers[1] % 2 == 1)
    return math.copysign(math.inf, numbers[0]) if is_odd else math.inf
