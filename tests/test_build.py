"""What must hold of the installed package, compiled or not."""

import gc
import importlib
import pkgutil
import weakref

import midend
from midend.text.reader import parse_module


def test_no_exception_class_is_compiled():
    for found in pkgutil.walk_packages(midend.__path__, "midend."):
        if not found.name.endswith("__main__"):
            module = importlib.import_module(found.name)
            for value in vars(module).values():
                if (
                    isinstance(value, type)
                    and issubclass(value, Exception)
                    and value.__module__ == found.name
                ):
                    assert module.__file__.endswith(".py"), value


def test_a_long_function_is_freed_without_deep_recursion():
    steps = "".join(f"%v{index + 1} = add i32 %v{index}, 1\n" for index in range(20_000))
    module = parse_module(f"define i32 @f(i32 %v0) {{\n{steps}ret i32 %v20000\n}}")

    class Witness:
        pass

    module.functions["f"].analyses["witness"] = witness = Witness()
    alive = weakref.ref(witness)
    del module, witness
    gc.collect()
    assert alive() is None
