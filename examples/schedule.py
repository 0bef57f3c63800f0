"""Schedules a matrix product by hand. No verb can change its result.

MIDEND_FLAGS=-load-pass-plugin=examples/schedule.py midend cc -O2 -march=native -c examples/product.c
"""

import midend


@midend.function_pass("schedule", before="loop-nest")
def schedule(function):
    if function.name == "product":
        i, j, _ = midend.loops(function)
        midend.interchange(i, j)
        midend.vectorize(j, 4)
        midend.unroll_and_jam(j, 2)
        midend.unroll_and_jam(i, 4)
