"""The trees that patterns and rules are made of."""

from __future__ import annotations

from typing import Final, final

from midend.ir import opcodes as op

# The kinds of term. The first four stand for values; the rest are numbers and conditions.
OPERATION: Final = 0
VARIABLE: Final = 1
WILDCARD: Final = 2
FLOAT: Final = 3
CONSTANT: Final = 4
NUMBER: Final = 5
BOOLEAN: Final = 6
PREDICATE: Final = 7
FUNCTION: Final = 8

# Intrinsics are numbered after the opcodes, so that one small integer names any operation.
FIRST_INTRINSIC: Final = 90
_INTRINSIC_ARITY: Final = {
    **dict.fromkeys("umin umax smin smax uadd.sat sadd.sat minnum maxnum minimum maximum".split(), 2),
    **dict.fromkeys("usub.sat ssub.sat abs ctlz cttz copysign".split(), 2),
    **dict.fromkeys("ctpop bswap bitreverse fabs sqrt floor ceil rint round".split(), 1),
    **dict.fromkeys("fshl fshr fma".split(), 3),
}
INTRINSIC_NAMES: Final = list(_INTRINSIC_ARITY)
INTRINSIC_CODES: Final = {name: FIRST_INTRINSIC + index for index, name in enumerate(INTRINSIC_NAMES)}
_LAST_COMMUTATIVE: Final[int] = INTRINSIC_CODES["maximum"]
# Their second operand is a constant `i1`.
INTRINSICS_WITH_OPTION: Final = ("abs", "ctlz", "cttz")
FLOAT_INTRINSICS: Final = frozenset(
    "minnum maxnum minimum maximum copysign fabs sqrt floor ceil rint round fma".split()
)

_OTHER_ARITY: Final = {"fneg": 1, "freeze": 1, "icmp": 2, "fcmp": 2, "select": 3}


def operation_code(name: str) -> int:
    """The number of an operation that a pattern can name; else -1."""
    code = INTRINSIC_CODES.get(name)
    if code is not None:
        return code
    code = op.BY_NAME.get(name, -1)
    row = op.ROWS[code]
    return code if row.is_binary or row.is_resize or row.is_float_cast or name in _OTHER_ARITY else -1


def arity(name: str) -> int:
    if name in _INTRINSIC_ARITY:
        return _INTRINSIC_ARITY[name]
    return _OTHER_ARITY.get(name, 2 if op.is_binary(op.BY_NAME[name]) else 1)


def commutes(code: int) -> bool:
    return op.is_commutative(code) or FIRST_INTRINSIC <= code <= _LAST_COMMUTATIVE


@final
class Term:
    """A node of a pattern, a replacement or a condition.

    `slot` is the number of the name that it binds or reads, or -1. `code` is the number of an operation or a
    function, or the value of a literal.
    """

    __slots__ = (
        "binds",
        "code",
        "flags",
        "kind",
        "name",
        "operands",
        "optional",
        "predicate",
        "slot",
        "swapped",
    )

    def __init__(self, kind: int, name: str, code: int, operands: list[Term]) -> None:
        self.kind = kind
        self.name = name
        self.code = code
        self.operands = operands
        self.slot = -1
        self.flags = 0
        # Flags written with `?`.
        self.optional = 0
        self.predicate: Term | None = None
        # In a pattern made ready for matching: whether this is the first mention of its name, and whether the
        # operation's operands are to be taken in the other order.
        self.binds = False
        self.swapped = False

    def walk(self) -> list[Term]:
        """This term and all below it, parents first and left to right."""
        found: list[Term] = []
        pending = [self]
        while pending:
            term = pending.pop()
            found.append(term)
            pending.extend(reversed(term.operands))
            if term.predicate is not None:
                pending.append(term.predicate)
        return found


@final
class Rule:
    """`source -> target if condition`. A bare pattern has no target. `names` lists the names by slot."""

    def __init__(
        self, text: str, source: Term, target: Term | None, condition: Term | None, names: list[str]
    ) -> None:
        self.text = text
        self.source = source
        self.target = target
        self.condition = condition
        self.names = names

    def __repr__(self) -> str:
        return f"<Rule {self.text}>"


def may_swap(term: Term, rule: Rule, any_order: bool) -> bool:
    """Whether a term of the rule's source must also be tried with its operands exchanged."""
    if term.kind != OPERATION or not (commutes(term.code) or term.predicate is not None):
        return False
    left, right = term.operands
    if right.kind > WILDCARD and not any_order:
        return False
    if term.predicate is not None or left.kind != VARIABLE or right.kind != VARIABLE:
        return True
    # If nothing tells two variables apart, the other order would only fail again.
    slots = [left.slot, right.slot]
    mentions = len([each for each in rule.source.walk() if each.slot in slots])
    for each in [] if rule.condition is None else rule.condition.walk():
        if each.slot in slots:
            mentions += 1
        elif each.name == "disjoint" and sorted([operand.slot for operand in each.operands]) == sorted(slots):
            mentions -= 2
    return mentions > 2 or term is not rule.source
