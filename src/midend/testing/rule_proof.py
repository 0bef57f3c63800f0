"""Proving a one-line rule with the validator.

An instance of the rule becomes two functions. Its variables are arguments, which may be undef or poison. Its
constants are `noundef` arguments, so one proof covers them all. Expressions are computed in an integer wide enough
not to wrap, and the condition is assumed. A float, and a variable that a fact is asked about, is either poison or a
fixed value of which the fact holds.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.attributes import EMPTY_SET
from midend.ir.builder import Builder
from midend.ir.constants import FALSE, TRUE, const_float, const_int, poison
from midend.ir.deletion import erase_if_dead
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.module import Module
from midend.ir.types import I1, VOID, Type, function_type, int_type
from midend.ir.value import Value
from midend.simplify.rules import functions, terms
from midend.simplify.rules.match import float_bits
from midend.simplify.rules.syntax import parse_rule
from midend.simplify.rules.terms import Rule, Term
from midend.support.errors import MidendError
from midend.testing.rule_instances import FLOAT_TYPES, Instance, instances
from midend.validate.check import check_functions
from midend.validate.result import Result, Verdict

Number = Value | int

_ARITHMETIC = {"+": op.ADD, "-": op.SUB, "*": op.MUL, "&": op.AND, "|": op.OR, "^": op.XOR}
_PARTIAL = {"/": op.SDIV, "%": op.SREM, "<<": op.SHL, ">>": op.ASHR}
_RELATIONS = {"==": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge"}


class _Side:
    """Builds the source or the target of one instance."""

    def __init__(self, rule: Rule, instance: Instance, name: str, module: Module) -> None:
        self.rule = rule
        self.instance = instance
        self.widest = max([type.width for type in instance.types.values() if type.is_int], default=1)
        self.wide = int_type(2 * self.widest + 8)
        self.types = self._named_types()
        asked = [
            term for term in (rule.condition.walk() if rule.condition else []) if term.name in functions.FACTS
        ]
        self.asked = {each.slot for term in asked for each in term.operands if each.kind == terms.VARIABLE}
        self.asked |= {slot for slot, type in self.types.items() if type.is_float}
        self.values: dict[int, Value] = {}
        self.fixed: dict[int, Value] = {}
        self.function = self._declare(name, module)
        self.builder = Builder(at_end=self.function.add_block("entry"))
        self._bind_arguments()
        # `guard` says when the expression in hand is evaluated at all. `applies` gathers what the matcher requires,
        # and `too_wide` where the wide integer would not hold a number.
        self.guard: Number = 1
        self.applies: Number = 1
        self.too_wide: Number = 0

    def _named_types(self) -> dict[int, Type]:
        types: dict[int, Type] = {}
        for term in self.rule.source.walk():
            if term.slot >= 0 and term in self.instance.types:
                types.setdefault(term.slot, self.instance.types[term])
        return types

    def _inputs(self) -> list[Term]:
        first = {term.slot: term for term in reversed(self.rule.source.walk()) if term in self.instance.types}
        return [
            term
            for slot, term in sorted(first.items())
            if term.kind in (terms.VARIABLE, terms.CONSTANT) and slot not in self.instance.numbers
        ]

    def _declare(self, name: str, module: Module) -> Function:
        parameters: list[tuple[str, Type, bool]] = []
        for term in self._inputs():
            label = term.name.lstrip("%")
            parameters.append(
                (label, self.types[term.slot], term.kind == terms.CONSTANT or term.slot in self.asked)
            )
            if term.slot in self.asked:
                parameters.append((label + ".is_poison", I1, True))
        result = self.instance.types[self.rule.source]
        function = module.add_function(name, function_type(result, [type for _, type, _ in parameters]))
        for argument, (label, _, defined) in zip(function.arguments, parameters):
            argument.name = label
            if defined:
                function.set_attributes(
                    function.attributes.with_parameter(argument.index, EMPTY_SET.adding("noundef"))
                )
        return function

    def _bind_arguments(self) -> None:
        arguments = iter(self.function.arguments)
        for term in self._inputs():
            value: Value = next(arguments)
            self.fixed[term.slot] = value
            if term.slot in self.asked:
                self.fixed[-1 - term.slot] = is_poison = next(arguments)
                value = self.builder.select(is_poison, poison(value.type), value)
            self.values[term.slot] = value

    # Numbers. A condition is 0 or 1, and whatever is known is kept as a Python integer.

    def lift(self, number: Number) -> Value:
        return const_int(self.wide, number) if isinstance(number, int) else number

    def truth(self, number: Number) -> Value:
        if isinstance(number, int):
            return TRUE if number else FALSE
        return self.builder.compare(predicates.NE, number, 0)

    def both(self, first: Number, second: Number) -> Number:
        if isinstance(first, int) or isinstance(second, int):
            known, other = (first, second) if isinstance(first, int) else (second, first)
            return self.binary("!=", other, 0) if known else 0
        return self.builder.resize(self.builder.and_(self.truth(first), self.truth(second)), self.wide)

    def negation(self, number: Number) -> Number:
        return self.binary("==", number, 0)

    def either(self, first: Number, second: Number) -> Number:
        return self.negation(self.both(self.negation(first), self.negation(second)))

    def require(self, condition: Number) -> None:
        self.applies = self.both(self.applies, self.either(self.negation(self.guard), condition))

    def choose(self, condition: Number, first: Number, second: Number) -> Number:
        if isinstance(condition, int):
            return first if condition else second
        return self.builder.select(self.truth(condition), self.lift(first), self.lift(second))

    def binary(self, name: str, left: Number, right: Number) -> Number:
        if isinstance(left, int) and isinstance(right, int):
            result = functions.apply_binary(name, left, right)
            if result is None:
                self.require(0)
            return result or 0
        if name in _RELATIONS:
            test = self.builder.compare(predicates.INTEGER_BY_NAME[_RELATIONS[name]], self.lift(left), right)
            return self.builder.resize(test, self.wide)
        if name in ("min", "max"):
            return self.choose(self.binary("<" if name == "min" else ">", left, right), left, right)
        if name in ("/", "%"):
            self.require(right)
            right = self.choose(right, right, 1)
        elif name in ("<<", ">>"):
            self.require(self.binary(">=", right, 0))
            self.too_wide = self.either(
                self.too_wide, self.both(self.guard, self.binary(">", right, self.widest))
            )
            right = self.binary("min", self.binary("max", right, 0), self.widest)
        return self.builder.binary(_ARITHMETIC.get(name) or _PARTIAL[name], self.lift(left), right)

    def within(self, number: Number, low: int, high: int) -> Number:
        return self.both(self.binary(">=", number, low), self.binary("<=", number, high))

    def unary(self, name: str, number: Number, width: int) -> Number:
        top = 1 << width
        if name in ("negative", "~"):
            return self.binary("-", 0 if name == "negative" else -1, number)
        if name == "not":
            return self.negation(number)
        if name == "wrap":
            return self.binary("&", number, top - 1)
        if name == "mask":
            return self.binary("-", self.binary("<<", 1, number), 1)
        if name in ("fits", "fits_signed", "is_positive_signed"):
            low = {"fits": 0, "fits_signed": -top // 2, "is_positive_signed": 1}[name]
            return self.within(number, low, (top if name == "fits" else top // 2) - 1)
        positive = self.binary(">", number, 0)
        if name in ("is_power_of_two", "is_mask"):
            neighbour = self.binary("+", number, 1 if name == "is_mask" else -1)
            return self.both(positive, self.negation(self.binary("&", number, neighbour)))
        self.require(positive)
        count = self.builder.intrinsic(
            "ctlz" if name == "log2" else "cttz", [self.wide], self.wide, [self.lift(number), FALSE]
        )
        return self.binary("-", self.wide.width - 1, count) if name == "log2" else count

    def reading(self, slot: int, signed: bool) -> Number:
        if slot in self.instance.numbers:
            return -self.instance.numbers[slot] if signed else self.instance.numbers[slot]
        return self.builder.resize(self.fixed[slot], self.wide, signed)

    def fact(self, term: Term, width: int) -> Number:
        name = term.name
        slot = term.operands[0].slot
        if name == "one_use":
            return 1
        if name == "width_of":
            return self.types[slot].width
        for each in term.operands:
            if each.kind == terms.VARIABLE and each.slot not in self.fixed:
                raise MidendError(f"'{name}' of {each.name}, an operation, cannot be proved")
        if name == "not_poison":
            return self.negation(self.builder.resize(self.fixed[-1 - slot], self.wide))
        number = self.reading(slot, name in ("signed", "non_negative", "has_sign_bits"))
        if name in ("signed", "non_zero"):
            return number if name == "signed" else self.binary("!=", number, 0)
        if name == "non_negative":
            return self.binary(">=", number, 0)
        if name == "single_bit":
            return self.negation(self.binary("&", number, self.binary("-", number, 1)))
        other = (
            self.reading(term.operands[1].slot, False)
            if name == "disjoint"
            else self.number(term.operands[1], width)
        )
        if name == "has_sign_bits":
            return self.within(
                self.binary(">>", number, self.binary("-", self.types[slot].width, other)), -1, 0
            )
        return self.negation(self.binary("&", number, other))

    def number(self, term: Term, width: int) -> Number:
        if term.kind in (terms.NUMBER, terms.BOOLEAN):
            return term.code
        if term.kind in (terms.CONSTANT, terms.PREDICATE):
            return self.reading(term.slot, False)
        if term.code > functions.LAST_ON_PREDICATE:
            return self.fact(term, width)
        if not term.operands:
            return functions.apply_nullary(term.name, width)
        first = self.number(term.operands[0], width)
        if term.code > functions.LAST_NULLARY:
            assert isinstance(first, int)
            return functions.apply_to_predicate(term.name, first)
        if term.code > functions.LAST_BINARY:
            return self.unary(term.name, first, width)
        if term.name not in ("and", "or"):
            return self.binary(term.name, first, self.number(term.operands[1], width))
        outer = self.guard
        self.guard = self.both(outer, first if term.name == "and" else self.negation(first))
        second = self.number(term.operands[1], width)
        self.guard = outer
        return self.both(first, second) if term.name == "and" else self.either(first, second)

    # Values

    def value(self, term: Term, in_source: bool) -> Value:
        type = self.instance.types[term]
        if term.kind == terms.VARIABLE:
            return self.values[term.slot]
        if term.kind == terms.FLOAT:
            return const_float(type, float_bits(term, type))
        if term.kind == terms.OPERATION:
            result = self.operation(term, [self.value(operand, in_source) for operand in term.operands], type)
            self.values[term.slot] = result
            return result
        if term.kind == terms.CONSTANT and term.slot in self.fixed and self.types[term.slot] is type:
            return self.fixed[term.slot]
        number = self.number(term, type.width)
        if in_source and term.kind != terms.FUNCTION:
            self.require(self.within(number, -(1 << type.width - 1), (1 << type.width) - 1))
        return const_int(type, number) if isinstance(number, int) else self.builder.resize(number, type)

    def operation(self, term: Term, operands: list[Value], type: Type) -> Value:
        flags = term.flags | term.optional & self.instance.flags
        if term.predicate is not None:
            predicate = self.number(term.predicate, 0)
            assert isinstance(predicate, int)
            return self.builder.compare(predicate, operands[0], operands[1], flags)
        if op.is_cast(term.code):
            return self.builder.cast(term.code, operands[0], type, flags)
        if term.code < terms.FIRST_INTRINSIC:
            return self.builder.insert(Instruction(term.code, type, operands, flags))
        call = self.builder.intrinsic(term.name, [type], type, operands)
        call.set_flags(flags)
        return call

    def finish(self, is_source: bool) -> bool:
        """Build the body. False if the rule plainly cannot apply to this instance."""
        rule = self.rule
        assert rule.target is not None
        result = self.value(rule.source, True)
        if rule.condition is not None:
            working = rule.source if rule.source.predicate is None else rule.source.operands[0]
            self.guard = self.applies
            self.require(self.number(rule.condition, self.instance.types[working].width))
        self.guard = self.applies
        if is_source:
            # What the target's constants require counts too, but its operations must not run here.
            for term in rule.target.walk():
                if term in self.instance.types and term.kind == terms.FUNCTION:
                    self.number(term, self.instance.types[term].width)
        else:
            result = self.value(rule.target, False)
        assumed = self.either(self.applies, self.too_wide) if is_source else self.negation(self.too_wide)
        if not isinstance(assumed, int) or not assumed:
            self.builder.intrinsic("assume", [], VOID, [self.truth(assumed)])
        self.builder.ret(result)
        # The target keeps of the source only what it uses, so no division of the source's runs there.
        for instruction in [] if is_source else reversed(self.function.instructions):
            erase_if_dead(instruction)
        return assumed != 0


def rule_pairs(
    text: str, widths: Sequence[int], floats: Sequence[Type] = FLOAT_TYPES
) -> Iterator[tuple[Function, Function]]:
    """The source and the target of each instance of a rule, with integers of these widths."""
    rule = parse_rule(text)
    for instance in instances(rule, widths, floats):
        module = Module()
        source = _Side(rule, instance, "src", module)
        if source.finish(True):
            target = _Side(rule, instance, "tgt", module)
            target.finish(False)
            yield source.function, target.function


def prove_rule(
    text: str,
    widths: Sequence[int] = (1, 2, 4, 8),
    timeout: float = 10.0,
    floats: Sequence[Type] = FLOAT_TYPES,
) -> Result:
    """The first result that is no proof; else a proof. The time limit is for each instance."""
    result = Result(text, Verdict.UNKNOWN, "the rule applies at none of these widths")
    for source, target in rule_pairs(text, widths, floats):
        result = check_functions(source, target, timeout)
        if result.verdict != Verdict.PROVED:
            break
    return result
