"""Gives each call with constant arguments a copy of its callee in which they are folded."""

import midend


@midend.module_pass("specialize")
def specialize(module):
    copies = {}
    for caller, callees in midend.call_graph(module).items():
        for call in [
            each for each in caller.instructions if each.opname == "call" and each.callee in callees
        ]:
            callee = call.callee
            known = [(index, value) for index, value in enumerate(call.arguments) if is_number(value)]
            # Any other linkage lets the linker choose another body.
            if known and callee is not caller and not callee.is_declaration and callee.linkage == "internal":
                key = (callee, *map(str, known))
                if key not in copies:
                    copies[key] = copy_with(callee, known, f"{callee.name}.special{len(copies)}")
                call.replace_with(call.clone(operands=[*call.operands[:-1], copies[key]]))


def is_number(value):
    return isinstance(value, midend.Constant) and str(value.type).startswith("i")


def copy_with(function, known, name):
    copy = function.clone(name)
    for index, value in known:
        if index < len(copy.arguments):
            copy.arguments[index].replace_all_uses_with(value)
    midend.optimize_function(copy, "instcombine,simplifycfg")
    return copy


if __name__ == "__main__":
    module = midend.parse("""
    define internal i32 @scale(i32 %x, i32 %by) {
      %y = mul i32 %x, %by
      ret i32 %y
    }
    define i32 @main(i32 %x) {
      %y = call i32 @scale(i32 %x, i32 8)
      ret i32 %y
    }""")
    midend.optimize(module, "specialize,globaldce")
    print(module)
