"""Modules: making, reading and writing them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, cast

import midend
from midend.ir.globals import GlobalAlias
from midend.ir.layout import DataLayout
from midend.ir.triples import implied_layout
from midend.ir.type_rules import is_scalable, is_sized, is_storable
from midend.ir.types import VOID, address_space_of, function_type, named_struct_type
from midend.support.errors import IRError
from midend.support.output import write_bytes
from midend.text.files import encode_module
from midend.text.printer import print_module
from midend.verify.globals import global_fault
from midend.verify.loading import load_module
from midend.workbench import core
from midend.workbench.containers import ByName, survivors
from midend.workbench.editing import (
    check_not_running,
    editing_names,
    finished,
    note_added,
    transaction,
    verified,
)
from midend.workbench.globals import LINKAGES, free_name
from midend.workbench.making import as_constant, as_name, as_type, check_module_of, one_of
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import adopt, as_html, expect, unwrap, view


class Module(ReadOnly):
    """A translation unit. `str` gives its IR, and `copy` and `pickle` work on it.

    `Module()` is an empty one for this machine. With a `triple` it is for that target, and with `""` for none.
    """

    __slots__ = ()
    _core: core.Module

    def __init__(self, name: str = "module", triple: str | None = None) -> None:
        module = core.Module(as_name(name))
        if triple is None:
            from midend.workbench.native import host_description

            module.triple, layout = host_description()
            module.layout = DataLayout(layout)
        else:
            module.triple = as_name(triple)
            module.layout = implied_layout(triple)
        adopt(self, module, Module)

    @property
    def name(self) -> str:
        """The path that it was read from, or the name that it was given."""
        return self._core.identifier

    @property
    def triple(self) -> str:
        """Its target; empty if it has none."""
        return self._core.triple

    @property
    def data_layout(self) -> str:
        """The text of its data layout."""
        return self._core.layout.text

    @property
    def functions(self) -> Mapping[str, midend.Function]:
        """By name, declarations included."""
        return ByName(self._core.functions)

    @property
    def variables(self) -> Mapping[str, midend.Variable]:
        """By name, declarations included."""
        return ByName(self._core.variables)

    def definitions(self) -> tuple[midend.Function, ...]:
        """The functions that have a body."""
        return survivors(self._core.definitions())

    def add_function(
        self,
        name: str,
        result: midend.Type | str = "void",
        parameters: Mapping[str, midend.Type | str] | Iterable[midend.Type | str] = (),
        *,
        variadic: bool = False,
        linkage: str = "external",
    ) -> midend.Function:
        """Declare a function; `add_block` on it begins a body. `parameters` are types, or types by name."""
        module = self._core
        name, linkage = free_name(name, module), one_of(linkage, LINKAGES, "a linkage")
        if isinstance(parameters, str):
            raise TypeError(f'give the parameters as a list, such as ["{parameters}"]')
        names = [as_name(each) for each in parameters] if isinstance(parameters, Mapping) else []
        written = parameters.values() if isinstance(parameters, Mapping) else parameters
        returned, *types = (as_type(each, module) for each in [result, *written])
        for type in types if returned is VOID else [returned, *types]:
            if not is_storable(type) and not (
                name.startswith("llvm.") and type.text in ("token", "metadata")
            ):
                raise IRError(f"{type} cannot be the type of a parameter or a result")
        function = module.add_function(name, function_type(returned, types, bool(variadic)))
        function.linkage = linkage
        function.unverified = True
        for argument, word in zip(function.arguments, names):
            argument.name = word
        note_added(function)
        return view(function)

    def add_struct(
        self, name: str, members: Iterable[midend.Type | str], *, packed: bool = False
    ) -> midend.Type:
        """Define `%name`, which types written as text may then use."""
        module = self._core
        if not expect(name, str, "the name") or name.isdigit() or "\0" in name or name in module.structs:
            raise IRError(f"a new struct cannot be named {name!r}")
        types = [as_type(each, module) for each in members]
        if not all(is_sized(each) and not is_scalable(each) for each in types):
            raise IRError("each member of a struct needs a fixed size")
        struct = module.structs[name] = named_struct_type(name)
        struct.set_body(types, bool(packed))
        return view(struct)

    def add_alias(self, name: str, target: midend.Global, *, linkage: str = "external") -> midend.Global:
        """Another name for a function or a variable that the module defines."""
        module, aliasee = self._core, unwrap(target, core.Global, "the target")
        check_module_of(aliasee, module)
        check_not_running(module)
        if (
            aliasee.is_declaration
            or aliasee.linkage == "available_externally"
            or isinstance(aliasee, GlobalAlias)
        ):
            raise IRError(f"{aliasee.label()} is not defined here, so it can have no alias")
        alias = GlobalAlias(
            module, free_name(name, module), aliasee.value_type, address_space_of(aliasee.type), False
        )
        alias.linkage = one_of(
            linkage, ("external", "internal", "private", "weak", "weak_odr"), "a linkage of an alias"
        )
        alias.append_operand(aliasee)
        module.add(alias)
        note_added(alias)
        return cast(midend.Global, view(alias))

    def add_variable(
        self,
        name: str,
        type: midend.Type | str,
        initializer: object = None,
        *,
        read_only: bool = False,
        linkage: str = "external",
        declaration: bool = False,
    ) -> midend.Variable:
        """Define a global variable, or with `declaration` only declare it.

        The initializer is written as for `constant`, and is all zeros by default.
        """
        module = self._core
        contents = as_type(type, module)
        if not is_sized(contents) or is_scalable(contents):
            raise IRError(f"a variable cannot have type {contents}, which has no fixed size")
        if declaration and initializer is not None:
            raise IRError("a declaration cannot have an initializer")
        value = as_constant(contents, initializer)
        check_module_of(value, module)
        variable = core.GlobalVariable(
            module, free_name(name, module), contents, module.layout.global_address_space
        )
        variable.linkage = one_of(linkage, LINKAGES, "a linkage")
        variable.is_constant = bool(read_only)
        variable.set_initializer(None if declaration else value)
        if fault := global_fault(variable, set()):
            variable.set_initializer(None)
            raise IRError(f"cannot add {variable.label()}: {fault}")
        module.add(variable)
        note_added(variable)
        return view(variable)

    def erase(self, *values: midend.Global) -> None:
        """Erase functions and variables that nothing uses but one another."""
        doomed = [unwrap(each, core.Global, "what is erased") for each in values]
        for value in doomed:
            check_module_of(value, self._core)
        editing_names(self._core)
        with transaction(self._core) as checkpoint:
            checkpoint.erase(doomed)

    def verify(self) -> None:
        """Raise `MidendError` if it is not well formed. All that takes a module does this by itself."""
        verified(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # Text is the one form that has no depth to overflow a stack.
        return parse, (str(self), self.name)

    def __str__(self) -> str:
        for function in self._core.functions.values():
            try:
                finished(function)
            except IRError as error:
                error.add_note("A function can be printed by itself before it is finished.")
                raise
        return print_module(self._core)

    def __repr__(self) -> str:
        return f"<Module {self.name!r}: {len(self.functions)} functions, {len(self.variables)} variables>"

    def _repr_html_(self) -> str:
        return as_html(print_module(self._core))


def parse(text: str | bytes, name: str = "<string>") -> Module:
    """Read and verify a module from IR text, or from the bytes of text or bitcode. Errors begin with `name`."""
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else expect(text, bytes, "the IR")
    return view(load_module(data, as_name(name)))


def load(path: str | os.PathLike[str]) -> Module:
    """Read and verify a module from a file of IR text or bitcode."""
    name = os.fsdecode(path)
    with open(name, "rb") as file:
        return parse(file.read(), name)


def save(module: Module, path: str | os.PathLike[str]) -> None:
    """Verify a module and write it: as bitcode if the path ends in `.bc`, else as text."""
    name = os.path.abspath(os.fsdecode(path))
    write_bytes(name, encode_module(verified(module), name.endswith(".bc")))
