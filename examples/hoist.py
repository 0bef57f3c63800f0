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
    for instruction in [each for block in loop.blocks for each in block.instructions]:
        if all(map(loop.is_invariant, instruction.operands)) and midend.can_speculate(instruction, end):
            midend.speculate(instruction, end)
