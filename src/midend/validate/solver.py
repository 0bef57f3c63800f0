"""Satisfiability of terms: Bitwuzla, then cvc5 with bit-vectors solved as integers.

Where Bitwuzla is not installed, cvc5 takes its turn too, by bit-blasting. Both are imported on first use.
The limits here are the solvers' own; the hard one is in `isolation`.
"""

import importlib
import time
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Final

from midend.validate import terms
from midend.validate.linear import Linear
from midend.validate.terms import BOOLEAN, FALSE, Term

# The name of each operator in Bitwuzla and in cvc5.
_KINDS: Final[dict[Hashable, tuple[str, str]]] = {
    "not": ("NOT", "NOT"),
    "all": ("AND", "AND"),
    "choose": ("ITE", "ITE"),
    "equal": ("EQUAL", "EQUAL"),
    "apply": ("APPLY", "APPLY_UF"),
    "add": ("BV_ADD", "BITVECTOR_ADD"),
    "sub": ("BV_SUB", "BITVECTOR_SUB"),
    "mul": ("BV_MUL", "BITVECTOR_MULT"),
    "and": ("BV_AND", "BITVECTOR_AND"),
    "or": ("BV_OR", "BITVECTOR_OR"),
    "xor": ("BV_XOR", "BITVECTOR_XOR"),
    "shl": ("BV_SHL", "BITVECTOR_SHL"),
    "lshr": ("BV_SHR", "BITVECTOR_LSHR"),
    "ashr": ("BV_ASHR", "BITVECTOR_ASHR"),
    "udiv": ("BV_UDIV", "BITVECTOR_UDIV"),
    "urem": ("BV_UREM", "BITVECTOR_UREM"),
    "sdiv": ("BV_SDIV", "BITVECTOR_SDIV"),
    "srem": ("BV_SREM", "BITVECTOR_SREM"),
    "extract": ("BV_EXTRACT", "BITVECTOR_EXTRACT"),
    "concatenate": ("BV_CONCAT", "BITVECTOR_CONCAT"),
    "zero_extend": ("BV_ZERO_EXTEND", "BITVECTOR_ZERO_EXTEND"),
    "sign_extend": ("BV_SIGN_EXTEND", "BITVECTOR_SIGN_EXTEND"),
    ("less", False): ("BV_ULT", "BITVECTOR_ULT"),
    ("less", True): ("BV_SLT", "BITVECTOR_SLT"),
    ("overflows", ("add", False)): ("BV_UADD_OVERFLOW", "BITVECTOR_UADDO"),
    ("overflows", ("add", True)): ("BV_SADD_OVERFLOW", "BITVECTOR_SADDO"),
    ("overflows", ("sub", False)): ("BV_USUB_OVERFLOW", "BITVECTOR_USUBO"),
    ("overflows", ("sub", True)): ("BV_SSUB_OVERFLOW", "BITVECTOR_SSUBO"),
    ("overflows", ("mul", False)): ("BV_UMUL_OVERFLOW", "BITVECTOR_UMULO"),
    ("overflows", ("mul", True)): ("BV_SMUL_OVERFLOW", "BITVECTOR_SMULO"),
}
# cvc5's names for those of Bitwuzla's float operations that differ by more than the prefix, and for rounding modes.
_FLOAT_KINDS: Final = {"FP_MUL": "FP_MULT", "FP_TO_FP_FROM_BV": "FP_TO_FP_FROM_IEEE_BV"}
_ROUNDINGS: Final = {
    "RNE": "ROUND_NEAREST_TIES_TO_EVEN",
    "RNA": "ROUND_NEAREST_TIES_TO_AWAY",
    "RTN": "ROUND_TOWARD_NEGATIVE",
    "RTP": "ROUND_TOWARD_POSITIVE",
    "RTZ": "ROUND_TOWARD_ZERO",
}
_FIRST_TURN: Final = 0.06
_HARD_ARITHMETIC: Final = frozenset(("product", "udiv", "urem", "sdiv", "srem", "overflows"))


class _Backend:
    """Translates terms for one solver, and remembers the translations."""

    def __init__(self) -> None:
        self._translated: dict[Term, Any] = {}
        self._functions: dict[Hashable, Any] = {}
        self.float_definitions: dict[Term, Any] = {}

    def number(self, value: int, width: int) -> Any:
        raise NotImplementedError

    def symbol(self, width: int, domain: Sequence[int] = ()) -> Any:
        raise NotImplementedError

    def operation(self, name: Hashable, arguments: list[Any], indices: Sequence[int] = ()) -> Any:
        raise NotImplementedError

    def float_operation(self, kind: str, arguments: list[Any], indices: Sequence[int] = ()) -> Any:
        raise NotImplementedError

    def rounding(self, name: str) -> Any:
        raise NotImplementedError

    def solve(self, assertions: Sequence[Term], seconds: float, for_all: Sequence[Term]) -> "Answer":
        """Decide by bit-blasting."""
        raise NotImplementedError

    def read(self, solver: Any, term: Term) -> int:
        """The value of a term in the solver's model."""
        raise NotImplementedError

    def floating(self, term: Term, arguments: list[Any]) -> Any:
        """SMT-LIB cannot take a float apart, so the bits of a result are a variable with a definition."""
        kind, rounding, operand_format, result_format = term.data
        if operand_format:
            arguments = [
                self.float_operation("FP_TO_FP_FROM_BV", [bits], operand_format) for bits in arguments
            ]
        if rounding:
            arguments.insert(0, self.rounding(rounding))
        if not result_format:
            return self.float_operation(kind, arguments, (term.width,))
        result = self.float_operation(kind, arguments, result_format if kind.startswith("FP_TO_FP") else ())
        bits = self.symbol(term.width)
        same = self.operation(
            "equal", [self.float_operation("FP_TO_FP_FROM_BV", [bits], result_format), result]
        )
        self.float_definitions[term] = same
        return bits

    def definitions(self, assertions: Sequence[Term]) -> list[Any]:
        """Those of the float results in assertions that have been translated."""
        return [
            self.float_definitions[term] for term in terms.walk(assertions) if term in self.float_definitions
        ]

    def translate(self, root: Term) -> Any:
        translated = self._translated
        for term in terms.walk((root,), translated.__contains__):
            translated[term] = self._translate(term, [translated[argument] for argument in term.arguments])
        return translated[root]

    def _translate(self, term: Term, arguments: list[Any]) -> Any:
        operator, width = term.operator, term.width
        if operator == "constant":
            return self.number(term.data, width)
        if not arguments:
            return self.symbol(width)
        if operator == "apply":
            domain = tuple(argument.width for argument in term.arguments)
            key = (term.data, width, domain)
            if key not in self._functions:
                self._functions[key] = self.symbol(width, domain)
            return self.operation(operator, [self._functions[key], *arguments])
        if operator == "sum":
            return self._sum(width, arguments, *term.data)
        if operator == "product":
            return self.operation("mul", arguments)
        if operator == "extract":
            return self.operation(operator, arguments, (term.data + width - 1, term.data))
        if operator in ("zero_extend", "sign_extend"):
            return self.operation(operator, arguments, (width - term.arguments[0].width,))
        if operator == "float":
            return self.floating(term, arguments)
        return self.operation(operator if term.data is None else (operator, term.data), arguments)

    def _sum(self, width: int, atoms: list[Any], offset: int, scales: Sequence[int]) -> Any:
        added: list[Any] = []
        subtracted: list[Any] = []
        for atom, scale in zip(atoms, scales):
            negative = scale > 1 << (width - 1)
            size = (1 << width) - scale if negative else scale
            part = atom if size == 1 else self.operation("mul", [atom, self.number(size, width)])
            (subtracted if negative else added).append(part)
        if offset or not added:
            added.append(self.number(offset, width))
        total = added[0]
        for name, parts in (("add", added[1:]), ("sub", subtracted)):
            for part in parts:
                total = self.operation(name, [total, part])
        return total


class _Bitwuzla(_Backend):
    def __init__(self) -> None:
        import bitwuzla

        super().__init__()
        self.library = bitwuzla
        self.manager = bitwuzla.TermManager()
        self._kinds = {name: getattr(bitwuzla.Kind, kinds[0]) for name, kinds in _KINDS.items()}

    def sort(self, width: int) -> Any:
        return self.manager.mk_bv_sort(width) if width else self.manager.mk_bool_sort()

    def number(self, value: int, width: int) -> Any:
        if width == BOOLEAN:
            return self.manager.mk_true() if value else self.manager.mk_false()
        return self.manager.mk_bv_value(self.sort(width), f"{value:x}", 16)

    def symbol(self, width: int, domain: Sequence[int] = ()) -> Any:
        sort = self.sort(width)
        return self.manager.mk_const(
            self.manager.mk_fun_sort([*map(self.sort, domain)], sort) if domain else sort
        )

    def operation(self, name: Hashable, arguments: list[Any], indices: Sequence[int] = ()) -> Any:
        return self.manager.mk_term(self._kinds[name], arguments, list(indices))

    def float_operation(self, kind: str, arguments: list[Any], indices: Sequence[int] = ()) -> Any:
        return self.manager.mk_term(getattr(self.library.Kind, kind), arguments, list(indices))

    def rounding(self, name: str) -> Any:
        return self.manager.mk_rm_value(getattr(self.library.RoundingMode, name))

    def read(self, solver: Any, term: Term) -> int:
        value = solver.get_value(self.translate(term))
        return int(value.value()) if term.width == BOOLEAN else int(value.value(2), 2)

    def solve(self, assertions: Sequence[Term], seconds: float, for_all: Sequence[Term]) -> "Answer":
        try:
            return self._solve(assertions, seconds, for_all)
        except self.library.BitwuzlaException:  # A float format that this build lacks.
            return UNDECIDED

    def _solve(self, assertions: Sequence[Term], seconds: float, for_all: Sequence[Term]) -> "Answer":
        library = self.library
        options = library.Options()
        options.set(library.Option.PRODUCE_MODELS, True)
        options.set(library.Option.TIME_LIMIT_PER, max(1, int(seconds * 1000)))
        options.set(library.Option.ABSTRACTION_BV_SIZE, 32)
        solver = library.Bitwuzla(self.manager, options)
        formulas = [self.translate(assertion) for assertion in assertions]
        floats = self.definitions(assertions)
        if for_all:
            if floats:
                return UNDECIDED
            bound = {self.translate(v): self.manager.mk_var(self.sort(v.width)) for v in for_all}
            body = self.manager.substitute_term(self.translate(terms.all_of(*assertions)), bound)
            formulas = [self.manager.mk_term(library.Kind.FORALL, [*bound.values(), body])]
        solver.assert_formula(*formulas, *floats)
        result = solver.check_sat()
        if result == library.Result.SAT:
            return Answer(model=Model(self, solver))
        return IMPOSSIBLE if result == library.Result.UNSAT else UNDECIDED


class _Cvc5(_Backend):
    def __init__(self) -> None:
        import cvc5

        super().__init__()
        self.library = cvc5
        self.manager = cvc5.TermManager()

    def sort(self, width: int) -> Any:
        return self.manager.mkBitVectorSort(width) if width else self.manager.getBooleanSort()

    def number(self, value: int, width: int) -> Any:
        return (
            self.manager.mkBitVector(width, f"{value:x}", 16)
            if width
            else self.manager.mkBoolean(bool(value))
        )

    def symbol(self, width: int, domain: Sequence[int] = ()) -> Any:
        sort = self.sort(width)
        return self.manager.mkConst(
            self.manager.mkFunctionSort([*map(self.sort, domain)], sort) if domain else sort
        )

    def operation(self, name: Hashable, arguments: list[Any], indices: Sequence[int] = ()) -> Any:
        kind = getattr(self.library.Kind, _KINDS[name][1])
        return self.manager.mkTerm(self.manager.mkOp(kind, *indices) if indices else kind, *arguments)

    def float_operation(self, kind: str, arguments: list[Any], indices: Sequence[int] = ()) -> Any:
        own = getattr(self.library.Kind, "FLOATINGPOINT" + _FLOAT_KINDS.get(kind, kind).removeprefix("FP"))
        return self.manager.mkTerm(self.manager.mkOp(own, *indices) if indices else own, *arguments)

    def rounding(self, name: str) -> Any:
        return self.manager.mkRoundingMode(getattr(self.library.RoundingMode, _ROUNDINGS[name]))

    def _check(
        self, formulas: list[Any], seconds: float, logic: str, options: dict[str, str]
    ) -> tuple[Any, Any]:
        solver = self.library.Solver(self.manager)
        for name, value in (options | {"tlimit-per": str(max(1, int(seconds * 1000)))}).items():
            solver.setOption(name, value)
        solver.setLogic(logic)
        for formula in formulas:
            solver.assertFormula(formula)
        return solver, solver.checkSat()

    def is_impossible(self, assertions: Sequence[Term], seconds: float) -> bool:
        """Decide over the integers."""
        formulas = [self.translate(assertion) for assertion in assertions]
        return bool(self._check(formulas, seconds, "ALL", {"solve-bv-as-int": "sum"})[1].isUnsat())

    def solve(self, assertions: Sequence[Term], seconds: float, for_all: Sequence[Term]) -> "Answer":
        formulas = [self.translate(assertion) for assertion in assertions]
        floats = self.definitions(assertions)
        if for_all:
            if floats:
                return UNDECIDED
            kind, bound = self.library.Kind, [self.manager.mkVar(self.sort(each.width)) for each in for_all]
            body = self.translate(terms.all_of(*assertions)).substitute(
                list(map(self.translate, for_all)), bound
            )
            formulas = [
                self.manager.mkTerm(kind.FORALL, self.manager.mkTerm(kind.VARIABLE_LIST, *bound), body)
            ]
        logic = "ALL" if for_all else "QF_UFBVFP"
        try:
            solver, result = self._check(formulas + floats, seconds, logic, {"produce-models": "true"})
        except RuntimeError:  # A float format other than the two common ones, for which it is not trusted.
            return UNDECIDED
        if result.isSat():
            return Answer(model=Model(self, solver))
        return IMPOSSIBLE if result.isUnsat() else UNDECIDED

    def read(self, solver: Any, term: Term) -> int:
        value = solver.getValue(self.translate(term))
        return int(value.getBooleanValue()) if term.width == BOOLEAN else int(value.getBitVectorValue(16), 16)


class Model:
    """An assignment under which the assertions hold."""

    def __init__(self, backend: _Backend, solver: Any) -> None:
        self._backend = backend
        self._solver = solver

    def value(self, term: Term) -> int:
        return int(term.data) if term.is_constant else self._backend.read(self._solver, term)


@dataclass(frozen=True)
class Answer:
    """Either a model, or `impossible`, or neither when the solvers gave up."""

    impossible: bool = False
    model: Model | None = None


IMPOSSIBLE: Final = Answer(impossible=True)
UNDECIDED: Final = Answer()


def _suits_integers(assertions: Iterable[Term]) -> bool:
    operators = {term.operator for term in terms.walk(assertions)}
    return "float" not in operators and not operators.isdisjoint(_HARD_ARITHMETIC)


def load_first_solver() -> type[_Backend]:
    """Import it before forking, so that each child need not."""
    try:
        importlib.import_module("bitwuzla")
    except ImportError:
        importlib.import_module("cvc5")
        return _Cvc5
    return _Bitwuzla


class Solver:
    def __init__(self) -> None:
        self._first: _Backend | None = None
        self._cvc5: _Cvc5 | None = None
        self._linear: Linear | None = None
        self._is_linear_ahead = False

    def solve_linear(self, assertions: Sequence[Term], seconds: float) -> Answer:
        """As `solve`, for what is mostly about counters. Two methods take ever longer turns, the last winner first."""
        end, turn, may_be_linear = time.monotonic() + seconds, _FIRST_TURN, True
        if self._linear is None:
            self._linear = Linear()
        while True:
            for is_linear in (self._is_linear_ahead, not self._is_linear_ahead):
                left = end - time.monotonic()
                if left <= 0 or not may_be_linear:
                    return self.solve(assertions, left) if left > 0 else UNDECIDED
                if is_linear:
                    is_impossible = self._linear.is_impossible(assertions, min(2 * turn, left))
                    answer, may_be_linear = IMPOSSIBLE if is_impossible else UNDECIDED, is_impossible is None
                else:
                    answer = self._blast(assertions, min(turn, left))
                if answer is not UNDECIDED:
                    self._is_linear_ahead = is_linear if answer.impossible else self._is_linear_ahead
                    return answer
            turn *= 4

    def _blast(self, assertions: Sequence[Term], seconds: float, for_all: Sequence[Term] = ()) -> Answer:
        if self._first is None:
            self._first = load_first_solver()()
        return self._first.solve(assertions, seconds, for_all)

    def solve(self, assertions: Sequence[Term], seconds: float, for_all: Sequence[Term] = ()) -> Answer:
        """Whether the assertions can hold together, for every value of the variables in `for_all`."""
        if FALSE in assertions:
            return IMPOSSIBLE
        end = time.monotonic() + seconds
        # Bit-blasting answers most questions at once or never, so the integers get their turn early.
        shared = seconds >= 0.5 and not for_all and _suits_integers(assertions)
        answer = self._blast(assertions, seconds / 4 if shared else seconds, for_all)
        if answer is UNDECIDED and shared:
            if self._by_integers(assertions, seconds / 3):
                return IMPOSSIBLE
            if end - time.monotonic() > seconds / 3:
                answer = self._blast(assertions, end - time.monotonic(), for_all)
        return answer

    def _by_integers(self, assertions: Sequence[Term], seconds: float) -> bool:
        if self._cvc5 is None:
            self._cvc5 = _Cvc5()
        try:
            return self._cvc5.is_impossible(assertions, seconds)
        except RuntimeError:  # An operation that it cannot restate over the integers.
            return False
