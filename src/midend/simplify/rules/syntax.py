"""Reading patterns and rules.

    rule       operation "->" operand ["if" expression]
    operation  NAME flag* [predicate] operand ("," operand)*
    operand    operation | "(" operation ")" | %name [":" "(" operation ")"] | "_" | expression

docs/peepholes.md describes the language.
"""

from __future__ import annotations

import re
from typing import Final, final

from midend.ir import flags as flag_bits
from midend.ir import predicates
from midend.ir.type_rules import allowed_flags
from midend.simplify.rules.functions import FACTS, FUNCTION_CODES, SIGNATURES
from midend.simplify.rules.terms import (
    BOOLEAN,
    CONSTANT,
    FIRST_INTRINSIC,
    FLOAT,
    FLOAT_INTRINSICS,
    FUNCTION,
    NUMBER,
    OPERATION,
    PREDICATE,
    VARIABLE,
    WILDCARD,
    Rule,
    Term,
    arity,
    operation_code,
)
from midend.support.encodings import as_utf8
from midend.support.errors import MidendError, PatternError

_TOKEN: Final = re.compile(r"%[\w.]+|[\w.]+\??|->|<<|>>|[<>=!]=|\S")
_LEVELS: Final = {
    "or": 1, "and": 2, "==": 4, "!=": 4, "<": 4, "<=": 4, ">": 4, ">=": 4,
    "|": 5, "^": 6, "&": 7, "<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "%": 10,
}  # fmt: skip
_NOT_LEVEL: Final = 3
_OPERAND_LEVEL: Final = 5
_UNARY_LEVEL: Final = 11
# It bounds the depth of every recursion over a rule.
_MOST_TOKENS: Final = 200
_LONGEST_CHOICES: Final = 4000
_LARGEST_FILE: Final = 1 << 24


def _is_operation(word: str) -> bool:
    return word == "not" or word == "neg" or operation_code(word) >= 0


def _allowed_flags(operation: Term) -> int:
    if operation.code < FIRST_INTRINSIC:
        return allowed_flags(operation.code)
    return flag_bits.FAST if operation.name in FLOAT_INTRINSICS else 0


def _function(name: str, operands: list[Term]) -> Term:
    return Term(FUNCTION, name, FUNCTION_CODES[name], operands)


@final
class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[str] = _TOKEN.findall(text)
        self.position = 0
        if len(self.tokens) > _MOST_TOKENS:
            raise self.error(f"it is too long, with more than {_MOST_TOKENS} words and signs")
        self.tokens += ["", ""]
        self.names: list[str] = []
        # Of each predicate's name: "icmp" or "fcmp".
        self.comparisons: dict[str, str] = {}
        self.in_source = True

    def error(self, problem: str, back: int = 1) -> MidendError:
        """A fault of the token `back` before the current one."""
        error = PatternError(f"cannot read the pattern '{self.text[:300]}': {problem}")
        error.offset = len(self.text)
        for index, token in enumerate(_TOKEN.finditer(self.text)):
            if index >= self.position - back:
                error.offset = token.start()
                break
        return error

    def unexpected(self, wanted: str) -> MidendError:
        found = self.tokens[self.position]
        return self.error(f"expected {wanted} " + (f"at '{found}'" if found else "at the end"), 0)

    def accept(self, token: str) -> bool:
        if self.tokens[self.position] != token:
            return False
        self.position += 1
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"'{token}'")

    def named(self, kind: int, may_bind: bool) -> Term:
        name = self.tokens[self.position]
        self.position += 1
        if name not in self.names:
            if not may_bind:
                raise self.error(f"nothing before it binds '{name}'")
            self.names.append(name)
        term = Term(kind, name, 0, [])
        term.slot = self.names.index(name)
        return term

    def operation(self) -> Term:
        name = self.tokens[self.position]
        if not _is_operation(name):
            raise self.unexpected("an operation, such as 'add',")
        self.position += 1
        real = "xor" if name == "not" else "sub" if name == "neg" else name
        term = Term(OPERATION, real, operation_code(real), [])
        while self.tokens[self.position].rstrip("?") in flag_bits.BY_NAME:
            word = self.tokens[self.position]
            if flag_bits.BY_NAME[word.rstrip("?")] & ~_allowed_flags(term):
                raise self.error(f"'{name}' cannot have the flag '{word}'")
            if word.endswith("?"):
                term.optional |= flag_bits.BY_NAME[word[:-1]]
            else:
                term.flags |= flag_bits.BY_NAME[word]
            self.position += 1
        if name == "icmp" or name == "fcmp":
            term.predicate = self.predicate(name, self.in_source)
        if name == "not":
            term.operands = [self.operand(), Term(NUMBER, "", -1, [])]
        elif name == "neg":
            term.operands = [Term(NUMBER, "", 0, []), self.operand()]
        else:
            for index in range(arity(name)):
                if index:
                    self.expect(",")
                term.operands.append(self.operand())
        return term

    def predicate(self, comparison: str, may_bind: bool) -> Term:
        """A predicate of "icmp" or "fcmp"; if neither is named, of either."""
        word = self.tokens[self.position]
        table = predicates.FLOAT_BY_NAME if comparison == "fcmp" else predicates.INTEGER_BY_NAME
        if word in table:
            self.position += 1
            return Term(NUMBER, word, table[word], [])
        if word.startswith("P"):
            if comparison and self.comparisons.setdefault(word, comparison) != comparison:
                raise self.error(f"'{word}' is not a predicate of {comparison}")
            return self.named(PREDICATE, may_bind)
        is_general = word == "inverse" or word == "swapped"
        if may_bind or SIGNATURES.get(word) != "p" or not (is_general or word.startswith("to_")):
            raise self.unexpected("a predicate")
        if comparison == "fcmp" and not is_general:
            raise self.unexpected("a predicate of fcmp")
        return self.call(comparison)

    def operand(self) -> Term:
        token = self.tokens[self.position]
        following = self.tokens[self.position + 1]
        if token == "(" and _is_operation(following):
            self.position += 1
            term = self.operation()
            self.expect(")")
            return term
        if token.startswith("%") and len(token) > 1:
            if following == ":" and (token in self.names or not self.in_source):
                raise self.error(f"'{token}' cannot be given a pattern here")
            variable = self.named(VARIABLE, self.in_source)
            if not self.accept(":"):
                return variable
            self.expect("(")
            term = self.operation()
            self.expect(")")
            if any(inner.slot == variable.slot for inner in term.walk()):
                raise self.error(f"'{token}' cannot stand inside its own pattern")
            term.slot = variable.slot
            return term
        if self.in_source and self.accept("_"):
            return Term(WILDCARD, "_", 0, [])
        if self.accept("true") or self.accept("false"):
            return Term(BOOLEAN, token, int(token == "true"), [])
        digits = following if token == "-" else token
        if "." in digits and digits.replace(".", "", 1).isdecimal():
            self.position += 2 if token == "-" else 1
            return Term(FLOAT, "-" + digits if token == "-" else digits, 0, [])
        if _is_constant_name(token) and following not in _LEVELS:
            return self.named(CONSTANT, self.in_source)
        return self.expression(_OPERAND_LEVEL)

    def expression(self, lowest: int) -> Term:
        left = self.primary()
        while _LEVELS.get(self.tokens[self.position], 0) >= lowest:
            name = self.tokens[self.position]
            self.position += 1
            left = _function(name, [left, self.expression(_LEVELS[name] + 1)])
        return left

    def primary(self) -> Term:
        token = self.tokens[self.position]
        if self.accept("("):
            inner = self.expression(1)
            self.expect(")")
            return inner
        if self.accept("not"):
            inner = self.expression(_NOT_LEVEL)
            if any(term.name in FACTS for term in inner.walk()):
                raise self.error("a fact that is not known may still hold, so it cannot be negated")
            return _function("not", [inner])
        if self.accept("~") or self.accept("-"):
            inner = self.expression(_UNARY_LEVEL)
            if inner.kind == NUMBER and token == "-":
                return Term(NUMBER, "", -inner.code, [])
            return _function("~" if token == "~" else "negative", [inner])
        if token[:1].isdigit():
            try:
                number = int(token, 0)
            except ValueError:
                raise self.unexpected("a number") from None
            self.position += 1
            return Term(NUMBER, "", number, [])
        if _is_constant_name(token):
            return self.named(CONSTANT, False)
        if token.startswith("P") or token in predicates.INTEGER_BY_NAME:
            return self.predicate("", False)
        if token not in SIGNATURES or token in _LEVELS:
            raise self.unexpected("an operand")
        return self.call()

    def call(self, comparison: str = "") -> Term:
        name = self.tokens[self.position]
        self.position += 1
        operands: list[Term] = []
        for kind in SIGNATURES[name]:
            self.expect("," if operands else "(")
            token = self.tokens[self.position]
            if kind == "n":
                operands.append(self.expression(1))
            elif kind == "p":
                operands.append(
                    self.predicate(comparison if name in ("inverse", "swapped") else "icmp", False)
                )
            elif _is_constant_name(token) or (token.startswith("%") and name != "signed"):
                operands.append(self.named(VARIABLE if token.startswith("%") else CONSTANT, False))
            else:
                raise self.unexpected("a constant's name" if name == "signed" else "a name")
        if operands:
            self.expect(")")
        return _function(name, operands)

    def rule(self, has_target: bool) -> Rule:
        source = self.operation()
        self.in_source = False
        target: Term | None = None
        if has_target:
            self.expect("->")
            target = self.operation() if _is_operation(self.tokens[self.position]) else self.operand()
        condition = self.expression(1) if self.accept("if") else None
        if self.tokens[self.position]:
            raise self.unexpected("nothing more")
        return Rule(self.text, source, target, condition, self.names)


def _is_constant_name(word: str) -> bool:
    return word.startswith("C") and (len(word) == 1 or word[1:].isdigit())


def parse_rule(text: str) -> Rule:
    """Read `source -> target`, with `if condition` or without."""
    return _Parser(text).rule(True)


def parse_line(text: str) -> Rule:
    """Read a rule, or a bare pattern: a source, with `if condition` or without."""
    return _Parser(text).rule("->" in text)


def expand_choices(line: str) -> list[str]:
    """The rules that a line stands for: the first takes the first choice of every `{a|b}`, and so on."""
    if "{" not in line:
        return [line]
    pieces = line.replace("}", "{").split("{")
    if len(line) > _LONGEST_CHOICES:
        raise MidendError(
            f"cannot read the pattern '{line[:300]}': it is longer than {_LONGEST_CHOICES} characters"
        )
    choices = [piece.split("|") for piece in pieces[1::2]]
    if len(pieces) % 2 == 0 or any(len(each) != len(choices[0]) for each in choices):
        raise MidendError(f"cannot read the pattern '{line}': every {{a|b}} needs the same number of choices")
    lines: list[str] = []
    for index in range(len(choices[0])):
        pieces[1::2] = [each[index] for each in choices]
        lines.append("".join(pieces))
    return lines


def rule_lines(text: str) -> list[str]:
    """The rules of a file, one a line, with comments dropped and choices expanded."""
    lines: list[str] = []
    for line in text.splitlines():
        rule = line.partition("#")[0].strip()
        if rule:
            lines.extend(expand_choices(rule))
    return lines


def read_rule_file(path: str) -> list[str]:
    """The lines of a user's file of rules, however it was saved."""
    try:
        with open(path, "rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise MidendError(f"{path}: error: could not open the file of rules: {error.strerror}") from None
    if len(data) > _LARGEST_FILE:
        raise MidendError(f"{path}: error: a file of rules may have at most {_LARGEST_FILE >> 20} MiB")
    text = as_utf8(data)
    if text is None or b"\0" in text:
        raise MidendError(f"{path}: error: this is not text in UTF-8, or in UTF-16 with a byte-order mark")
    # Only comments hold more than ASCII, so their encoding does not matter.
    return [line.decode("utf-8", "replace") for line in text.splitlines()]
