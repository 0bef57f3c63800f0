"""Times the Python API on a module: reading every operand and user, and rebuilding every addition and product.

python benchmarks/api.py MODULE.ll
"""

import sys
import time

import midend


def read(instructions):
    for instruction in instructions:
        for _ in instruction.operands:
            pass
        for _ in instruction.users():
            pass


def rebuild(instructions):
    for old in instructions:
        old.replace_with(getattr(midend.Builder(before=old), old.opname)(*old.operands, old.flags))


def main():
    module = midend.load(sys.argv[1])
    everything = [each for function in module.definitions() for each in function.instructions]
    for task, instructions in (
        (read, everything),
        (rebuild, [each for each in everything if each.opname in ("add", "mul")]),
    ):
        start = time.process_time()
        task(instructions)
        print(
            f"{task.__name__}: {(time.process_time() - start) / len(instructions) * 1e6:.2f} µs an instruction"
        )


if __name__ == "__main__":
    main()
