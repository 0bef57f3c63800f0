"""Calls `void trace_store(void *address, int line)` before each store. Compile with -g for the lines.

MIDEND_FLAGS=-load-pass-plugin=examples/trace_stores.py midend cc -O2 -g prog.c tracer.c
"""

import midend


@midend.function_pass("trace-stores", before="loop-vectorize")
def trace_stores(function):
    module = function.module
    stores = [each for each in function.instructions if each.opname == "store" and each.source_position]
    if stores and function.name != "trace_store":
        tracer = module.functions.get("trace_store") or module.add_function(
            "trace_store", "void", ["ptr", "i32"]
        )
        for store in stores:
            # The call inherits the store's location, so a debugger or a profiler shows the same line.
            midend.Builder(before=store).call(tracer, [store.pointer, store.source_position[1]])
