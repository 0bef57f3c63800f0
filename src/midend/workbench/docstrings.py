"""Gives compiled classes and functions their docstrings back, from the source that is installed beside them."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any, TypeVar, cast

Subject = TypeVar("Subject")


def documented(subject: Subject) -> Subject:
    """The same class, or an equivalent function, on which `help` works."""
    return cast(Subject, _documented(subject))


@functools.cache
def _documented(subject: Any) -> object:
    path = getattr(sys.modules.get(subject.__module__), "__file__", None) or ".py"
    source = os.path.join(os.path.dirname(path), os.path.basename(path).partition(".")[0] + ".py")
    if (path.endswith(".py") and subject.__doc__) or not os.path.isfile(source):
        return subject
    import ast

    with open(source, encoding="utf-8") as file:
        tree = ast.parse(file.read())
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == subject.__name__:
            wrapper = functools.wraps(subject)(lambda *arguments, **named: subject(*arguments, **named))
            wrapper.__doc__ = ast.get_docstring(node)
            return wrapper
        if isinstance(node, ast.ClassDef) and node.name == subject.__name__:
            # A compiled method's docstring is read-only, so the class's own lists them.
            methods = [
                f"{each.name}({', '.join(argument.arg for argument in each.args.args[1:])})\n    {text}"
                for each in node.body
                if isinstance(each, ast.FunctionDef) and (text := ast.get_docstring(each))
            ]
            summary = ast.get_docstring(node) or ast.get_docstring(tree) or ""
            subject.__doc__ = "\n\n".join([summary, *methods])
    return subject
