"""`midend explain`: each loop as a person wants to read it.

The module is first put in SSA form and tidied, on a copy in memory, so that clang's unoptimized output will do.
Loops are not rotated: they stay as they were written. Values are named after their source variables where debug
records say, and otherwise after their number in the input.
"""

from __future__ import annotations

import argparse
import json
from typing import Any

from midend.analysis.evolution import expression as kinds
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import Expression, NoAnswer
from midend.analysis.evolution.points import has_expression
from midend.cfg.loop_metadata import loop_location
from midend.cfg.loops import Loop, loops
from midend.cli.files import display_name, read_bytes
from midend.ir import opcodes as op
from midend.ir.debug_info import source_position
from midend.ir.function import Argument, Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess, Store
from midend.ir.metadata import MetadataNode, ValueMetadata
from midend.ir.module import Module
from midend.ir.types import VOID
from midend.ir.value import Value
from midend.passes.printers.dependences import lines_for
from midend.pipeline.loop_notes import LoopNotes
from midend.pipeline.manager import run_pipeline
from midend.pipeline.options import suggestion
from midend.support.errors import MidendError
from midend.text.printing.names import Names
from midend.verify.loading import load_module

_PREPARATION = (
    "inferattrs,function(sroa,early-cse,simplifycfg),cgscc(function-attrs),"
    "function(loop-mssa(licm),loop-simplify)"
)

Report = dict[str, Any]


def _name_after_variables(function: Function) -> None:
    for instruction in function.instructions:
        for record in instruction.records or []:
            held, variable = record.operands[0], record.operands[1] if len(record.operands) > 1 else None
            if isinstance(held, ValueMetadata) and isinstance(variable, MetadataNode):
                if isinstance(held.value, (Instruction, Argument)) and not held.value.name:
                    held.value.name = variable.text_field("name").strip('"')
    for instruction in function.entry.instructions:
        if isinstance(instruction, Store) and instruction.pointer.opcode == op.ALLOCA:
            slot, value = instruction.pointer, instruction.value
            if isinstance(value, Argument) and slot.name and not value.name:
                value.name, slot.name = slot.name, slot.name + ".addr"


def _prepare(module: Module) -> None:
    for function in module.functions.values():
        if not function.is_declaration:
            attributes = function.attributes
            function.set_attributes(attributes.with_function(attributes.function.without(["optnone"])))
            names = Names(function)
            values: list[Value] = [*function.arguments, *function.blocks, *function.instructions]
            numbers = {
                value: names.of(value)[1:] for value in values if not value.name and value.type is not VOID
            }
            _name_after_variables(function)
            for value, number in numbers.items():
                value.name = value.name or ("block" if value.opcode == op.BLOCK else "v") + number
    run_pipeline(module, _PREPARATION)


def _line(instruction: Instruction) -> int | None:
    return source_position(instruction.location)[1] or None


class _Describer:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.evolution = scalar_evolution(function)
        self.names = Names(function)

    def formula(self, expression: Expression, is_operand: bool = False) -> str:
        """In ordinary notation. `trip(%header)` is the number of that loop's trips so far."""
        kind, operands = expression.kind, expression.operands
        if not operands:
            return expression.text(self.names)
        if kind == kinds.SUM or expression.loop is not None:
            text = " + ".join(self._terms(expression)).replace("+ -", "- ")
        elif kind == kinds.PRODUCT:
            text = " * ".join(self.formula(each, True) for each in operands)
            return "-" + text[5:] if text.startswith("-1 * ") else text
        elif kind == kinds.QUOTIENT:
            divisor = self.formula(operands[1], True)
            divisor = f"({divisor})" if operands[1].kind == kinds.PRODUCT else divisor
            text = f"{self.formula(operands[0], True)} /u {divisor}"
        else:
            suffix = f".{expression.type}" if kind == kinds.TRUNCATE else ""
            return f"{kinds.KIND_NAMES[kind]}{suffix}({', '.join(self.formula(each) for each in operands)})"
        return f"({text})" if is_operand else text

    def _terms(self, expression: Expression) -> list[str]:
        if expression.loop is None:
            terms = [self.formula(each) for each in expression.operands]
            terms = terms[1:] + terms[:1] if expression.operands[0].is_constant else terms
            return sorted(terms, key=lambda term: term.startswith("-"))
        start = expression.operands[0]
        terms = [] if start.equals(0) else [self.formula(start)]
        trip = f"trip({self.names.of(expression.loop.header)})"
        for degree, step in enumerate(expression.operands[1:], 1):
            factor = "" if step.equals(1) else "-" if step.equals(-1) else self.formula(step, True) + " * "
            if not step.equals(0):
                terms.append(factor + (trip if degree == 1 else f"choose({trip}, {degree})"))
        return terms

    def count(self, count: Expression | NoAnswer, more: int = 0) -> str | None:
        if isinstance(count, NoAnswer):
            return None
        if count.is_constant:
            return str(count.constant + more)
        return self.formula(self.evolution.algebra.offset(count, more))

    def reason(self, answer: object) -> str | None:
        return answer.text(self.names) if isinstance(answer, NoAnswer) else None

    def loop(self, loop: Loop) -> Report:
        counts = self.evolution.counts(loop)
        bound = self.evolution.upper_bound(loop)
        file, line, _ = source_position(loop_location(loop))
        last_trip = 0 if loop.tests_first() else 1
        return {
            "header": self.names.of(loop.header),
            "parent": None if loop.parent is None else self.names.of(loop.parent.header),
            "depth": loop.depth,
            "file": file or None,
            "line": line or None,
            "counters": self._counters(loop),
            "backedge_count": self.count(counts.exact),
            "trip_count": self.count(counts.exact, last_trip),
            "reason": self.reason(counts.exact),
            "certain": bool(self.evolution.certain_count(loop)),
            "max_trip_count": None
            if isinstance(bound, NoAnswer)
            else self.count(bound.expression, last_trip),
            "constant_max_trip_count": None if isinstance(bound, NoAnswer) else bound.constant + last_trip,
            "exits": self._exits(loop),
            "accesses": self._accesses(loop),
        }

    def _counters(self, loop: Loop) -> list[Report]:
        counters = []
        for phi in loop.header.phis():
            expression = self.evolution.expression(phi) if has_expression(phi) else None
            if expression is not None and expression.loop is loop:
                counter = {
                    "name": self.names.of(phi),
                    "type": str(phi.type),
                    "start": self.formula(expression.operands[0]),
                    "step": self.formula(self.evolution.algebra.step(expression)),
                }
                counters.append(counter)
        return counters

    def _exits(self, loop: Loop) -> list[Report]:
        exits = [
            self._exit("branch", each.exiting.terminator, each.exact)
            for each in self.evolution.counts(loop).exits
        ]
        for obstacle in self.evolution.abnormal_exits(loop):
            exits.append(self._exit("abnormal", obstacle.at, self.evolution.explain(obstacle)))
        return exits

    def _exit(self, kind: str, at: Instruction, count: Expression | NoAnswer) -> Report:
        return {
            "kind": kind,
            "block": self.names.of(at.block),
            "line": _line(at),
            "backedge_count": self.count(count),
            "reason": self.reason(count),
        }

    def _accesses(self, loop: Loop) -> list[Report]:
        algebra = self.evolution.algebra
        accesses = []
        for instruction in (each for block in loop.own_blocks() for each in block.instructions):
            if isinstance(instruction, MemoryAccess):
                address = self.evolution.expression(instruction.pointer, instruction.block)
                stride = "0" if address.is_invariant(loop) else None
                access = {
                    "kind": instruction.opname,
                    "type": str(instruction.accessed_type),
                    "line": _line(instruction),
                    "base": self.formula(algebra.pointer_base(address)),
                    "address": self.formula(address),
                    "stride": self.formula(algebra.step(address)) if address.loop is loop else stride,
                }
                accesses.append(access)
        return accesses


def _add_plans(functions: list[Report], module: Module) -> None:
    """These need the loops in the form in which the optimizer sees them, so they are matched up by their lines."""
    said: dict[tuple[str, str, int], list[str]] = {}
    run_pipeline(
        module, "function(loop-rotate,simplifycfg,instcombine,loop-mssa(licm),indvars,loop-simplify)"
    )
    for function in module.definitions():
        for block in function.blocks:
            block.name = ""  # Rotation has given the loops other headers than those that are listed.
    for report in functions:
        for root in loops(module.functions[report["name"]]).top_level:
            for loop, text in lines_for(root):
                key = ("dependences", report["name"], source_position(loop_location(loop))[1])
                said.setdefault(key, []).append(text)
    observer = LoopNotes()
    run_pipeline(module, "default<O3>", [observer])
    for note in observer.notes():
        said.setdefault(("plan", note.function, note.line), []).append(note.text)
    for report in functions:
        for kind in ("dependences", "plan"):
            for loop in report["loops"]:
                loop[kind] = said.pop((kind, report["name"], loop["line"]), [])
            report[kind] = [
                text for key, texts in said.items() if key[:2] == (kind, report["name"]) for text in texts
            ]


def _at_line(item: Report) -> str:
    return f" (line {item['line']})" if item["line"] else ""


def _loop_lines(loop: Report) -> list[str]:
    rows = [
        ("counter", f"{each['name']}: {each['type']}, from {each['start']} by {each['step']}")
        for each in loop["counters"]
    ]
    if loop["trip_count"] is None:
        rows.append(("trips", f"unknown: {loop['reason']}"))
        if loop["max_trip_count"] is not None:
            rows.append(("at most", loop["max_trip_count"]))
    else:
        rows.append(
            ("trips", loop["trip_count"] + ("" if loop["certain"] else ", unless it is left abnormally"))
        )
    for each in loop["exits"]:
        if each["kind"] == "abnormal":
            rows.append(("exit", f"abnormal{_at_line(each)}: {each['reason']}"))
        else:
            when = each["reason"] or f"after {each['backedge_count']} back edges"
            rows.append(("exit", f"from {each['block']}{_at_line(each)}: {when}"))
    for each in loop["accesses"]:
        stride = {None: "no fixed stride", "0": "the same address on every trip"}.get(
            each["stride"], f"stride {each['stride']} bytes"
        )
        rows.append((each["kind"], f"{each['type']} at {each['address']}{_at_line(each)}: {stride}"))
    rows += [("depends", each) for each in loop["dependences"]]
    rows += [("plan", each) for each in loop["plan"]]
    place = f" at {loop['file']}:{loop['line']}" if loop["line"] else ""
    indent = "  " * loop["depth"]
    return [f"{indent}loop {loop['header']}{place}"] + [f"{indent}  {label:8}{text}" for label, text in rows]


def _text(functions: list[Report]) -> str:
    lines = []
    for function in functions:
        if function["loops"] or function["irreducible"]:
            lines.append(f"@{function['name']}")
            for loop in function["loops"]:
                lines.extend(_loop_lines(loop))
            lines += [f"  depends {each}" for each in function["dependences"]]
            lines += [f"  plan    {each}" for each in function["plan"]]
            if function["irreducible"]:
                lines.append("  a cycle with several ways in is no loop, and is not described")
    return "\n".join(lines) or "no loops"


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="midend explain",
        description="Describe each loop: its counters, its trip count or why it has none, its exits, its strides, "
        "its dependences, and what -O3 does to it.",
    )
    parser.add_argument(
        "file", help="a .ll or .bc file, or - for standard input; compile with -g for names and lines"
    )
    parser.add_argument("--function", metavar="NAME", help="describe this function alone")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args(arguments)
    module = load_module(read_bytes(options.file), display_name(options.file))
    chosen = {name: each for name, each in module.functions.items() if not each.is_declaration}
    if options.function is not None:
        name = options.function.removeprefix("@")
        if name not in chosen:
            raise MidendError(
                f"{display_name(options.file)} defines no function '{name}'{suggestion(name, chosen)}"
            )
        chosen = {name: chosen[name]}
    _prepare(module)
    functions = []
    for name, function in chosen.items():
        describer, forest = _Describer(function), loops(function)
        described = [describer.loop(loop) for loop in forest]
        functions.append({"name": name, "loops": described, "irreducible": forest.has_irreducible_cycle})
    _add_plans(functions, module)
    print(json.dumps({"functions": functions}, indent=2) if options.json else _text(functions))
    return 0
