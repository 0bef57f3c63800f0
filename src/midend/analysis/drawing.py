"""The CFG and the dominator tree in Graphviz's language."""

from __future__ import annotations

from midend.cfg.dominators import dominators
from midend.cfg.loops import loops
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.instructions import Switch
from midend.support.output import write_bytes
from midend.text.printer import print_instruction
from midend.text.printing.names import Names


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\l")


def _graph(title: str, blocks: list[Block], names: Names, with_code: bool, edges: list[str]) -> str:
    lines = [f'digraph "{_escaped(title)}" {{', f'  label="{_escaped(title)}";']
    lines.append('  node [shape=box, fontname="Courier"];')
    for block in blocks:
        text = names.of(block)[1:]
        if with_code:
            text += ":\n" + "".join([f"  {print_instruction(each, names)}\n" for each in block.instructions])
        # Graphviz limits the length of one string, but joins several.
        pieces = [f'"{_escaped(text[start : start + 2000])}"' for start in range(0, len(text), 2000)]
        lines.append(f"  b{block.index} [label={' + '.join(pieces)}];")
    return "\n".join([*lines, *edges, "}\n"])


def _edge_label(block: Block, index: int, names: Names) -> str:
    terminator = block.terminator
    if isinstance(terminator, Switch):
        return names.of(terminator.operands[index]) if index else "default"
    if terminator.opcode == op.BR and terminator.operands:
        return "F" if index else "T"
    return "unwind" if terminator.opcode == op.INVOKE and index else ""


def draw_cfg(function: Function, with_code: bool) -> str:
    """Back edges are dashed."""
    names, forest = Names(function), loops(function)
    edges: list[str] = []
    for block in function.blocks:
        for index, target in enumerate(block.successors):
            loop = forest.loop_of(target)
            is_back = loop is not None and loop.header is target and loop.contains(block)
            style = ", style=dashed" if is_back else ""
            edges.append(
                f'  b{block.index} -> b{target.index} [label="{_edge_label(block, index, names)}"{style}];'
            )
    return _graph(f"CFG for '{function.name}' function", function.blocks, names, with_code, edges)


def draw_dominators(function: Function, with_code: bool) -> str:
    tree = dominators(function)
    blocks = tree.preorder()
    edges = [f"  b{block.index} -> b{child.index};" for block in blocks for child in tree.children(block)]
    return _graph(f"Dominator tree for '{function.name}' function", blocks, Names(function), with_code, edges)


def write_graph(prefix: str, function: Function, graph: str) -> str:
    """Write `PREFIX.FUNCTION.dot`, and say so. A name that cannot be a file's is cut, and gets a checksum."""
    name = "".join(
        [each if each.isascii() and (each.isalnum() or each in "._-$") else "_" for each in function.name]
    )
    if name != function.name or len(name) > 200:
        import zlib

        name = f"{name[:200]}.{zlib.crc32(function.name.encode('utf-8', 'surrogateescape')):08x}"
    path = f"{prefix}.{name}.dot"
    write_bytes(path, graph.encode("utf-8", "replace"))
    return f"Writing '{path}'...\n"
