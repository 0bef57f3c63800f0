"""Passes ask the schema and edit through verbs. This reads their source to see that they do."""

import ast
from pathlib import Path

import midend
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.schema import attributes

PASSES = sorted((Path(midend.__file__).parent / "passes").rglob("*.py"))
TAKING_A_NAME = {
    "has",
    "has_attribute",
    "get",
    "number",
    "type_of",
    "adding",
    "without",
    "text_of",
    "Attribute",
}
TAKING_A_NAME |= {"parameter_attribute", "result_attribute", "get_metadata", "set_metadata"}
# A name and a location cannot affect any analysis, and a mark belongs to whoever is running.
IR_FIELDS = {
    "operands",
    "successors",
    "predecessors",
    "parent",
    "previous",
    "next",
    "first",
    "last",
    "opcode",
}
IR_FIELDS |= {"flags", "metadata", "attributes", "alignment", "predicate", "blocks", "first_use", "type"}


def nodes(kind):
    for path in PASSES:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, kind):
                yield f"{path.name}:{node.lineno}", node


def called_name(call):
    return getattr(call.func, "attr", getattr(call.func, "id", ""))


def test_no_pass_names_an_attribute_or_an_attachment_by_a_string():
    names = set(attributes.ROWS) | set(midend.ir.schema.metadata.ROWS)
    found = [
        place
        for place, call in nodes(ast.Call)
        if called_name(call) in TAKING_A_NAME
        for argument in call.args
        for part in ast.walk(argument)
        if isinstance(part, ast.Constant) and part.value in names
    ]
    assert found == []


def test_no_pass_moves_an_instruction_without_a_verb():
    assert [place for place, call in nodes(ast.Call) if called_name(call) == "move_before"] == []


def test_no_pass_compares_opcodes_by_their_order():
    found = [
        place
        for place, compare in nodes(ast.Compare)
        if any(isinstance(each, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for each in compare.ops)
        and any(ast.unparse(side).startswith("op.") for side in [compare.left, *compare.comparators])
    ]
    assert found == []


def test_no_pass_writes_a_field_of_the_ir():
    """The source is typed, so an object of the IR is known by the annotation of its variable."""
    ir_classes = {each.__name__ for each in (Block, Call, Function, Instruction, Phi)}
    ir_classes |= {"Value", "Load", "Store", "MemoryAccess", "Compare", "Switch", "Alloca", "GetElementPtr"}
    found = []
    for place, function in nodes(ast.FunctionDef):
        held = {each.arg for each in function.args.args if ast.unparse(each.annotation or each) in ir_classes}
        for node in ast.walk(function):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and node.attr in IR_FIELDS:
                if ast.unparse(node.value).split(".")[0] in held:
                    found.append(f"{place}: {ast.unparse(node)}")
    assert found == []
