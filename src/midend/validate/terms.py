"""Hash-consed terms over Booleans and bit-vectors.

Every constructor simplifies and then interns, so equal expressions are one object and `is` decides most
questions before a solver is asked. Sums and products are kept as polynomials modulo 2^width: the address
that a loop computes from a counter and the one that it steps by a stride end up as the same term.

A Boolean has width 0. `apply` is an uninterpreted function; where its symbol is a `Defined`, it also has a
definition that the prover unfolds only when the opaque form does not settle a question.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Final

from midend.support.integers import mask, to_signed

BOOLEAN: Final = 0
# A longer polynomial becomes an atom of the next one, which keeps long chains of additions linear.
LONGEST_SUM: Final = 16


class Term:
    """One node. `varies` says that it mentions an undef, which each use may read differently."""

    __slots__ = ("arguments", "data", "number", "operator", "varies", "width")

    def __init__(self, operator: str, width: int, arguments: tuple["Term", ...], data: Any) -> None:
        self.operator = operator
        self.width = width
        self.arguments = arguments
        self.data = data
        self.number = len(_interned)
        self.varies: bool = operator == "undef" or any(argument.varies for argument in arguments)

    @property
    def is_constant(self) -> bool:
        return self.operator == "constant"

    def __repr__(self) -> str:
        return self._show(4)

    def _show(self, depth: int) -> str:
        if not self.arguments:
            return str(self.data)
        if not depth:
            return f"#{self.number}"
        label = self.operator if self.data is None else f"{self.operator}[{self.data}]"
        return f"({label} {' '.join(argument._show(depth - 1) for argument in self.arguments)})"


class Defined:
    """A function symbol that has a definition. Subclasses are hashable by what they mean."""

    def commutes(self) -> bool:
        return False

    def unfold(self, *arguments: Term) -> Term:
        raise NotImplementedError


_interned: Final[dict[tuple[Any, ...], Term]] = {}


def make(operator: str, width: int, arguments: tuple[Term, ...] = (), data: Hashable = None) -> Term:
    key = (operator, width, arguments, data)
    term = _interned.get(key)
    if term is None:
        term = _interned[key] = Term(operator, width, arguments, data)
    return term


FALSE: Final = make("constant", BOOLEAN, (), 0)
TRUE: Final = make("constant", BOOLEAN, (), 1)


def _order(term: Term) -> int:
    return term.number


def constant(value: int, width: int) -> Term:
    return make("constant", width, (), value & mask(width) if width else value)


def boolean(value: bool) -> Term:
    return TRUE if value else FALSE


def variable(name: Hashable, width: int) -> Term:
    return make("variable", width, (), name)


def apply(symbol: Hashable, width: int, *arguments: Term) -> Term:
    return make("apply", width, arguments, symbol) if arguments else variable(symbol, width)


# Booleans. A disjunction is a negated conjunction, so that there is one form to simplify.


def negate(term: Term) -> Term:
    if term.operator == "not":
        return term.arguments[0]
    if term.is_constant:
        return boolean(term is FALSE)
    return make("not", BOOLEAN, (term,))


def conjuncts(term: Term) -> tuple[Term, ...]:
    return term.arguments if term.operator == "all" else () if term is TRUE else (term,)


def all_of(*terms: Term) -> Term:
    parts: dict[Term, None] = {}
    for term in terms:
        if term is FALSE:
            return FALSE
        for part in conjuncts(term):
            parts[part] = None
    if len(parts) < 2:
        return next(iter(parts), TRUE)
    for part in parts:
        if part.operator == "not" and all(inner in parts for inner in conjuncts(part.arguments[0])):
            return FALSE
    return make("all", BOOLEAN, tuple(sorted(parts, key=_order)))


def any_of(*terms: Term) -> Term:
    return negate(all_of(*[negate(term) for term in terms if term is not FALSE]))


def implies(premise: Term, conclusion: Term) -> Term:
    return negate(all_of(premise, negate(conclusion)))


def choose(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if condition.operator == "not":
        condition, then, otherwise = condition.arguments[0], otherwise, then
    if then.operator == "choose" and then.arguments[0] is condition:
        return choose(condition, then.arguments[1], otherwise)
    if otherwise.operator == "choose" and otherwise.arguments[0] is condition:
        return choose(condition, then, otherwise.arguments[2])
    if then.width == BOOLEAN:
        if then.is_constant:
            return any_of(condition, otherwise) if then is TRUE else all_of(negate(condition), otherwise)
        if otherwise.is_constant:
            return implies(condition, then) if otherwise is TRUE else all_of(condition, then)
    return make("choose", then.width, (condition, then, otherwise))


def to_bit(condition: Term) -> Term:
    return choose(condition, constant(1, 1), constant(0, 1))


def is_set(bit: Term) -> Term:
    return equal(bit, constant(1, 1))


def _is_table(term: Term) -> bool:
    """Whether this is a choice between two constants, into which any operation can be folded."""
    return term.operator == "choose" and term.arguments[1].is_constant and term.arguments[2].is_constant


def _into(table: Term, operation: Callable[[Term], Term]) -> Term:
    condition, then, otherwise = table.arguments
    return choose(condition, operation(then), operation(otherwise))


def equal(left: Term, right: Term) -> Term:
    if left is right:
        return TRUE
    if left.is_constant or (not right.is_constant and left.number > right.number):
        left, right = right, left
    if left.is_constant:
        return FALSE
    if left.width == BOOLEAN:
        return choose(left, right, negate(right))
    if right.is_constant:
        if _is_table(left):
            return _into(left, lambda entry: equal(entry, right))
        if left.operator in ("zero_extend", "sign_extend"):
            narrow = truncate(right, left.arguments[0].width)
            fits = extend(narrow, left.width, left.operator == "sign_extend") is right
            return equal(left.arguments[0], narrow) if fits else FALSE
        if left.width == 1 and not right.data:
            return negate(is_set(left))
        if left.width == 1 and left.operator == "choose" and any(each.is_constant for each in left.arguments):
            return _into(left, is_set)
    if left.operator == "sum" or right.operator == "sum":
        difference = subtract(left, right)
        if difference.is_constant:
            return boolean(not difference.data)
    return make("equal", BOOLEAN, (left, right))


def is_zero(term: Term) -> Term:
    return equal(term, constant(0, term.width))


def less(left: Term, right: Term, signed: bool = False) -> Term:
    width = left.width
    if left.is_constant and right.is_constant:
        if signed:
            return boolean(to_signed(left.data, width) < to_signed(right.data, width))
        return boolean(left.data < right.data)
    lowest = 1 << (width - 1) if signed else 0
    if left is right or right is constant(lowest, width) or left is constant(lowest - 1, width):
        return FALSE
    return make("less", BOOLEAN, (left, right), signed)


def at_most(left: Term, right: Term, signed: bool = False) -> Term:
    return negate(less(right, left, signed))


def is_negative(term: Term) -> Term:
    return less(term, constant(0, term.width), True)


# Polynomials.


def summands(term: Term) -> tuple[int, Iterable[tuple[Term, int]]]:
    if term.is_constant:
        return term.data, ()
    if term.operator == "sum" and len(term.arguments) <= LONGEST_SUM:
        return term.data[0], zip(term.arguments, term.data[1])
    return 0, ((term, 1),)


def linear(width: int, parts: Iterable[tuple[Term, int]], offset: int = 0) -> Term:
    """The sum of `offset` and each term times its coefficient."""
    coefficients: dict[Term, int] = {}
    for term, scale in parts:
        start, own = summands(term)
        offset += start * scale
        for atom, coefficient in own:
            coefficients[atom] = coefficients.get(atom, 0) + coefficient * scale
    ones = mask(width)
    offset &= ones
    atoms = sorted((atom for atom, coefficient in coefficients.items() if coefficient & ones), key=_order)
    if not atoms:
        return constant(offset, width)
    scales = tuple(coefficients[atom] & ones for atom in atoms)
    if scales == (1,) and not offset:
        return atoms[0]
    return make("sum", width, tuple(atoms), (offset, scales))


def add(left: Term, right: Term) -> Term:
    return linear(left.width, ((left, 1), (right, 1)))


def add_constant(term: Term, amount: int) -> Term:
    return linear(term.width, ((term, 1),), amount) if amount else term


def subtract(left: Term, right: Term) -> Term:
    return linear(left.width, ((left, 1), (right, -1)))


def _monomial(left: Term, right: Term) -> Term:
    factors = [
        f for term in (left, right) for f in (term.arguments if term.operator == "product" else (term,))
    ]
    return make(
        "product", left.width, tuple(sorted(factors if len(factors) <= 4 else (left, right), key=_order))
    )


def multiply(left: Term, right: Term) -> Term:
    (left_offset, left_parts), (right_offset, right_parts) = summands(left), summands(right)
    lefts, rights = list(left_parts), list(right_parts)
    if len(lefts) * len(rights) > LONGEST_SUM // 2:
        return _monomial(left, right)
    parts = [(_monomial(a, b), x * y) for a, x in lefts for b, y in rights]
    parts += [(a, x * right_offset) for a, x in lefts] + [(b, y * left_offset) for b, y in rights]
    return linear(left.width, parts, left_offset * right_offset)


def overflows(operation: str, left: Term, right: Term, signed: bool) -> Term:
    """Whether "add", "sub" or "mul" wraps."""
    width = left.width
    if operation != "sub" and (left.is_constant or (not right.is_constant and left.number > right.number)):
        left, right = right, left
    if right.is_constant:
        b = to_signed(right.data, width) if signed else right.data
        if not b or (operation == "mul" and b == 1):
            return FALSE
        if left.is_constant:
            a = to_signed(left.data, width) if signed else left.data
            exact = a + b if operation == "add" else a - b if operation == "sub" else a * b
            wrapped = exact & mask(width)
            return boolean(exact != (to_signed(wrapped, width) if signed else wrapped))
        low, high = (-1 << (width - 1), mask(width - 1)) if signed else (0, mask(width))
        if operation != "mul":
            b = b if operation == "add" else -b
            first, last = max(low, low - b), min(high, high - b)
        elif b > 0:
            first, last = -(-low // b), high // b
        else:
            first, last = -(-high // b), min(high, low // b)
        return any_of(less(left, constant(first, width), signed), less(constant(last, width), left, signed))
    return make("overflows", BOOLEAN, (left, right), (operation, signed))


# The other operations on bit-vectors, total as in SMT-LIB.


def _divide_signed(a: int, b: int, width: int) -> tuple[int, int]:
    a, b = to_signed(a, width), to_signed(b, width)
    if not b:
        return (1 if a < 0 else -1), a
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return quotient, a - quotient * b


_FOLDERS: Final[dict[str, Callable[[int, int, int], int]]] = {
    "and": lambda a, b, width: a & b,
    "or": lambda a, b, width: a | b,
    "xor": lambda a, b, width: a ^ b,
    "shl": lambda a, b, width: a << min(b, width),
    "lshr": lambda a, b, width: a >> min(b, width),
    "ashr": lambda a, b, width: to_signed(a, width) >> min(b, width),
    "udiv": lambda a, b, width: a // b if b else -1,
    "urem": lambda a, b, width: a % b if b else a,
    "sdiv": lambda a, b, width: _divide_signed(a, b, width)[0],
    "srem": lambda a, b, width: _divide_signed(a, b, width)[1],
}


def binary(operator: str, left: Term, right: Term) -> Term:
    width = left.width
    if left.is_constant and right.is_constant:
        return constant(_FOLDERS[operator](left.data, right.data, width), width)
    if operator in ("and", "or", "xor"):
        return _bitwise(operator, left, right)
    if right.is_constant:
        amount = right.data
        if operator == "shl":
            return linear(width, ((left, 1 << min(amount, width)),))
        if operator in ("udiv", "urem") and amount.bit_count() == 1:
            if operator == "urem":
                return _bitwise("and", left, constant(amount - 1, width))
            operator, amount = "lshr", amount.bit_length() - 1
        if operator in ("lshr", "ashr") and amount < width:
            return extend(extract(left, amount, width - amount), width, operator == "ashr")
    return make(operator, width, (left, right))


def _bitwise(operator: str, left: Term, right: Term) -> Term:
    width = left.width
    if width == 1:
        a, b = is_set(left), is_set(right)
        return to_bit(
            all_of(a, b) if operator == "and" else any_of(a, b) if operator == "or" else negate(equal(a, b))
        )
    if left is right:
        return constant(0, width) if operator == "xor" else left
    if left.is_constant or (not right.is_constant and left.number > right.number):
        left, right = right, left
    if right.is_constant:
        if not right.data:
            return right if operator == "and" else left
        if right.data == mask(width):
            return left if operator == "and" else right if operator == "or" else subtract(right, left)
        if operator == "and" and not right.data & (right.data + 1):
            return extend(truncate(left, right.data.bit_length()), width)
        if left.operator == operator and left.arguments[1].is_constant:
            return _bitwise(operator, left.arguments[0], binary(operator, left.arguments[1], right))
    return make(operator, width, (left, right))


def extract(term: Term, low: int, width: int) -> Term:
    if width == term.width:
        return term
    if term.is_constant:
        return constant(term.data >> low, width)
    operator = term.operator
    if _is_table(term):
        return _into(term, lambda entry: extract(entry, low, width))
    if operator == "extract":
        return extract(term.arguments[0], term.data + low, width)
    if operator in ("zero_extend", "sign_extend"):
        inner = term.arguments[0]
        if low < inner.width:
            kept = extract(inner, low, min(width, inner.width - low))
            return extend(kept, width, operator == "sign_extend")
        if operator == "zero_extend":
            return constant(0, width)
    if operator == "concatenate":
        upper, lower = term.arguments
        if low >= lower.width:
            return extract(upper, low - lower.width, width)
        if low + width <= lower.width:
            return extract(lower, low, width)
    if not low and operator == "sum":
        narrow = [truncate(atom, width) for atom in term.arguments]
        return linear(width, zip(narrow, term.data[1]), term.data[0])
    if not low and operator == "product":
        return rebuild(term, [truncate(factor, width) for factor in term.arguments])
    return make("extract", width, (term,), low)


def truncate(term: Term, width: int) -> Term:
    return extract(term, 0, width)


def extend(term: Term, width: int, signed: bool = False) -> Term:
    """Bring `term` to `width`, which may also be narrower."""
    if width <= term.width:
        return truncate(term, width)
    if term.is_constant:
        return constant(to_signed(term.data, term.width) if signed else term.data, width)
    if _is_table(term):
        return _into(term, lambda entry: extend(entry, width, signed))
    if term.operator == "zero_extend" or (signed and term.operator == "sign_extend"):
        return make(term.operator, width, term.arguments)
    return make("sign_extend" if signed else "zero_extend", width, (term,))


def concatenate(parts: Sequence[Term]) -> Term:
    """Join bit-vectors, the least significant first."""
    result = parts[0]
    for upper in parts[1:]:
        width = result.width + upper.width
        if upper.is_constant and result.is_constant:
            result = constant(upper.data << result.width | result.data, width)
        elif upper.is_constant and not upper.data:
            result = extend(result, width)
        elif (
            upper.operator == "extract"
            and upper.data >= result.width
            and extract(upper.arguments[0], upper.data - result.width, result.width) is result
        ):
            result = extract(upper.arguments[0], upper.data - result.width, width)
        else:
            result = make("concatenate", width, (upper, result))
    return result


# Traversal.


def rebuild(term: Term, arguments: Sequence[Term]) -> Term:
    """The operation of `term` on other arguments, simplified."""
    operator = term.operator
    if operator == "sum":
        return linear(term.width, zip(arguments, term.data[1]), term.data[0])
    if operator == "product":
        result = arguments[0]
        for factor in arguments[1:]:
            result = multiply(result, factor)
        return result
    if operator in _FOLDERS:
        return binary(operator, *arguments)
    if operator in _REBUILDERS:
        rebuilt: Term = _REBUILDERS[operator](term, *arguments)
        return rebuilt
    return make(operator, term.width, tuple(arguments), term.data)


_REBUILDERS: Final[dict[str, Any]] = {
    "not": lambda term, a: negate(a),
    "all": lambda term, *parts: all_of(*parts),
    "choose": lambda term, c, a, b: choose(c, a, b),
    "equal": lambda term, a, b: equal(a, b),
    "less": lambda term, a, b: less(a, b, term.data),
    "overflows": lambda term, a, b: overflows(term.data[0], a, b, term.data[1]),
    "extract": lambda term, a: extract(a, term.data, term.width),
    "zero_extend": lambda term, a: extend(a, term.width),
    "sign_extend": lambda term, a: extend(a, term.width, True),
    "concatenate": lambda term, upper, lower: concatenate((lower, upper)),
}


def is_leaf(term: Term) -> bool:
    return term.operator in ("apply", "variable", "undef")


@cache
def leaves(root: Term) -> frozenset[Term]:
    if is_leaf(root):
        return frozenset((root,))
    return frozenset().union(*map(leaves, root.arguments))


def walk(roots: Iterable[Term], skip: Callable[[Term], bool] | None = None) -> Iterator[Term]:
    """Each subterm once, arguments before their users, without entering those that `skip` names."""
    seen: set[Term] = set()
    stack = [(root, False) for root in roots]
    while stack:
        term, ready = stack.pop()
        if ready:
            yield term
        elif term not in seen:
            seen.add(term)
            if skip is None or not skip(term):
                stack.append((term, True))
                stack.extend([(argument, False) for argument in term.arguments])


def substitute(root: Term, replacements: dict[Term, Term]) -> Term:
    """Replace subterms. `replacements` grows into a memo that further calls may share."""
    for term in walk((root,), replacements.__contains__):
        arguments = tuple([replacements[argument] for argument in term.arguments])
        replacements[term] = term if arguments == term.arguments else rebuild(term, arguments)
    return replacements[root]


def unfold(root: Term, memo: dict[Term, Term]) -> Term:
    """Replace each `Defined` function by its definition, throughout."""
    for term in walk((root,), memo.__contains__):
        arguments = tuple([memo[argument] for argument in term.arguments])
        if isinstance(term.data, Defined):
            memo[term] = unfold(term.data.unfold(*arguments), memo)
        else:
            memo[term] = term if arguments == term.arguments else rebuild(term, arguments)
    return memo[root]
