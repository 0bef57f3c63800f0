"""A loop pass that prefetches what a strided load will read some trips from now.

It is also a plugin: midend-opt -load-pass-plugin=prefetch.py -passes='sroa,loop(prefetch<distance=8>)' -S sum.ll
"""

from pathlib import Path

import midend


@midend.loop_pass("prefetch")
def prefetch(loop, distance: int = 16):
    evolution = midend.scalar_evolution(loop.function)
    plan = []
    for load in [each for block in loop.own_blocks() for each in block if each.opname == "load"]:
        address = evolution.expression(load.pointer, load.block)
        if address.is_affine and address.loop is loop:
            plan.append((load, address + distance * address.step))
        else:
            midend.remark(load, f"{address} has no fixed stride", missed=True)

    # To read, into every level of the cache, as data.
    manner = [midend.constant("i32", number) for number in (0, 3, 1)]
    with midend.Expander(loop.function) as expander:
        for load, ahead in plan:
            if expander.can_expand(ahead, load):
                pointer = expander.expand(ahead, load)
                midend.Builder(before=load).intrinsic("prefetch", "void", [pointer, *manner])
                midend.remark(load, f"prefetched {distance} trips ahead")


if __name__ == "__main__":
    module = midend.load(Path(__file__).with_name("sum.ll"))
    midend.optimize(module, "sroa,loop(loop-rotate)")
    report = midend.optimize(module, "loop(prefetch<distance=8>)")
    print(report.diff(), *report.remarks, sep="\n")
