"""A tiny language of formulas over arrays: compiled with the builder, optimized, and run on NumPy arrays."""

import ast

import numpy

import midend


def emit(builder, node, variables):
    match node:
        case ast.Constant(number):
            return midend.constant("double", number)
        case ast.Name(name):
            return builder.load("double", variables[name], name=name)
        case ast.BinOp(left, operator, right):
            methods = {
                ast.Add: builder.fadd,
                ast.Sub: builder.fsub,
                ast.Mult: builder.fmul,
                ast.Div: builder.fdiv,
            }
            return methods[type(operator)](emit(builder, left, variables), emit(builder, right, variables))
        case ast.Call(ast.Name("sqrt" | "fabs" as name), [argument]):
            return builder.intrinsic(name, "double", [emit(builder, argument, variables)])
    raise SyntaxError(f"not in the language: {ast.unparse(node)}")


def compile_formula(formula):
    """A module whose `@apply(input, output, count)` evaluates the formula for each `x` of the input."""
    module = midend.Module("formula")
    function = module.add_function("apply", "void", {"input": "ptr", "output": "ptr", "count": "i64"})
    source, target, count = function.arguments
    entry, test, body, done = (function.add_block(name) for name in ("entry", "test", "body", "done"))

    # The counter lives in memory, as a front end would have it; the optimizer makes the phi.
    builder = midend.Builder(at_end=entry)
    counter = builder.alloca("i64", name="counter")
    builder.store(midend.constant("i64", 0), counter)
    builder.br(test)

    builder = midend.Builder(at_end=test)
    index = builder.load("i64", counter, name="index")
    builder.br_if(builder.icmp("slt", index, count), body, done)

    builder = midend.Builder(at_end=body)
    variables = {"x": builder.gep("double", source, [index], "inbounds")}
    value = emit(builder, ast.parse(formula, mode="eval").body, variables)
    builder.store(value, builder.gep("double", target, [index], "inbounds"))
    builder.store(builder.add(index, 1, "nsw"), counter)
    builder.br(test)

    midend.Builder(at_end=done).ret()
    return module


if __name__ == "__main__":
    module = compile_formula("sqrt(x * x + (2 + 2) * 4) / 2")
    midend.optimize(module, "default<O2>")
    values = numpy.array([0.0, 3.0, 7.5])
    results = numpy.empty_like(values)
    midend.jit(module).apply(values, results, len(values))
    print(module.functions["apply"], results.tolist(), sep="\n")
