"""A table of the trip count and the strides of every loop: `python loop_table.py [FILE.ll]`."""

import sys
from pathlib import Path

import midend


def strides(evolution, loop):
    for block in loop.own_blocks():
        for access in block:
            if access.opname in ("load", "store"):
                address = evolution.expression(access.pointer, block)
                if address.is_affine and address.loop is loop:
                    yield f"{access.opname} {address.step}"
                else:
                    yield f"{access.opname} {0 if address.is_invariant(loop) else '?'}"


def rows(module):
    for function in module.definitions():
        evolution = midend.scalar_evolution(function)
        for loop in midend.loops(function):
            count = evolution.backedge_count(loop)
            trips = count + 1 if count else count
            yield function.name, loop.header.label(), str(trips), ", ".join(strides(evolution, loop))


if __name__ == "__main__":
    module = midend.load(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("sum.ll"))
    midend.optimize(module, "sroa,loop(loop-rotate)")
    table = [("function", "loop", "trips", "strides in bytes"), *rows(module)]
    widths = [max(map(len, column)) for column in zip(*table)]
    for row in table:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
