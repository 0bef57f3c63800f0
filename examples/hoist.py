"""LICM's hoisting, as a pass in Python.

midend-opt -load-pass-plugin=examples/hoist.py -passes=hoist -S examples/sum.ll
"""

import midend


@midend.loop_pass("hoist")
def hoist(loop):
    preheader = loop.preheader()
    if preheader is None:
        return
    end = preheader.instructions[-1]
    inside = [each for block in loop.blocks for each in block.instructions]
    writers = [each for each in inside if "writes" in each.effects]
    for instruction in inside:
        if all(map(loop.is_invariant, instruction.operands)) and midend.can_speculate(instruction, end):
            if "reads" not in instruction.effects or is_unchanged(instruction, writers):
                midend.speculate(instruction, end)


def is_unchanged(reader, writers):
    if reader.opname != "load":
        return not writers
    if "alias.scope" in reader.metadata or "noalias" in reader.metadata:
        return not writers  # Scopes may speak of one trip only.
    return not any("writes" in midend.mod_ref(writer, reader) for writer in writers)
