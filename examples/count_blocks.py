"""Instrumentation that counts how often each block runs, read back after a run through the JIT."""

import midend

TEXT = """
define i64 @collatz(i64 %start) {
entry:
  br label %test
test:
  %n = phi i64 [ %start, %entry ], [ %half, %even ], [ %more, %odd ]
  %done = icmp ule i64 %n, 1
  br i1 %done, label %exit, label %step
step:
  %is.odd = trunc i64 %n to i1
  br i1 %is.odd, label %odd, label %even
even:
  %half = lshr i64 %n, 1
  br label %test
odd:
  %triple = mul i64 %n, 3
  %more = add i64 %triple, 1
  br label %test
exit:
  ret i64 %n
}
"""


def all_blocks(module):
    return [block for function in module.definitions() for block in function]


@midend.module_pass("count-blocks")
def count_blocks(module):
    blocks = all_blocks(module)
    counts = module.add_variable("counts", f"[{len(blocks)} x i64]")
    for index, block in enumerate(blocks):
        if position := block.insertion_point():
            builder = midend.Builder(before=position)
            slot = builder.gep("i64", counts, [index])
            builder.store(builder.add(builder.load("i64", slot), 1), slot)


if __name__ == "__main__":
    module = midend.parse(TEXT)
    midend.optimize(module, "count-blocks")
    compiled = midend.jit(module)
    compiled.collatz(27)
    for block, count in zip(all_blocks(module), compiled.counts):
        print(block.name, count)
