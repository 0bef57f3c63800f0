"""The module."""

from __future__ import annotations

from typing import final

from midend.ir.function import Function
from midend.ir.globals import Comdat, Global, GlobalAlias, GlobalVariable
from midend.ir.layout import DataLayout
from midend.ir.metadata import MetadataNode
from midend.ir.types import FunctionType, StructType
from midend.ir.value import ACTIVITY, Value
from midend.support.errors import IRError


@final
class Module:
    """A translation unit. Its dictionaries are by name and in the order of the text; edit them by method."""

    def __init__(self, identifier: str = "<string>") -> None:
        self.identifier = identifier
        self.source_filename = identifier
        self.triple = ""
        self.layout = DataLayout()
        # The `-mcpu` for functions with no `target-cpu` of their own, and the `-mattr`. They are not printed.
        self.cpu = ""
        self.features = ""
        # As `-relocation-model` names it. It is not printed either.
        self.relocation_model = ""
        self.assembly: list[str] = []
        self.structs: dict[str, StructType] = {}
        self.comdats: dict[str, Comdat] = {}
        self.variables: dict[str, GlobalVariable] = {}
        self.aliases: dict[str, GlobalAlias] = {}
        self.functions: dict[str, Function] = {}
        self.named_metadata: dict[str, list[MetadataNode]] = {}
        # Whether any access has had a `!tbaa` tag. Without one, bytes have no type that a store could change.
        self.has_type_tags = False
        # Grows when a global changes in a way that code which refers to it could notice.
        self.epoch = 0
        # While function passes run: the variables that no pointer led to when they began. See `escapes`.
        self.hidden_variables: set[Value] | None = None
        # The last number that `unused_name` appended, and what it was asked for when it gave another name.
        self.name_suffix = 0
        self.wanted_names: dict[str, str] = {}

    def lookup(self, name: str) -> Global | None:
        found: Global | None = self.functions.get(name)
        if found is None:
            found = self.variables.get(name)
        return self.aliases.get(name) if found is None else found

    def globals(self) -> list[Global]:
        found: list[Global] = list(self.variables.values())
        found.extend(self.aliases.values())
        found.extend(self.functions.values())
        return found

    def definitions(self) -> list[Function]:
        """The functions that have a body."""
        return [function for function in self.functions.values() if function.first is not None]

    def flag(self, name: str) -> int | None:
        """The value of an integer module flag."""
        for node in self.named_metadata.get("llvm.module.flags", []):
            if node.string(1) == name:
                return node.integer(2)
        return None

    def unused_name(self, name: str) -> str:
        candidate = name
        while self.lookup(candidate) is not None:
            self.name_suffix += 1
            candidate = f"{name}.{self.name_suffix}"
        if candidate != name:
            self.wanted_names[candidate] = name
        return candidate

    def add(self, value: Global) -> None:
        value.check_alive()
        if value.module is not self:
            raise IRError(f"{value.label()} was made for another module")
        if self.lookup(value.name) is not None:
            raise IRError(f"the module has a global named {value.label()} already")
        if isinstance(value, Function):
            self.functions[value.name] = value
        elif isinstance(value, GlobalVariable):
            self.variables[value.name] = value
        elif isinstance(value, GlobalAlias):
            self.aliases[value.name] = value

    def add_function(self, name: str, signature: FunctionType) -> Function:
        function = Function(self, name, signature, self.layout.program_address_space)
        self.add(function)
        return function

    def rename(self, value: Global, name: str) -> None:
        """Give a global a free name. It moves to the end of its dictionary."""
        if self.lookup(name) is not None:
            raise IRError(f"cannot rename {value.label()}: the name '{name}' is taken")
        self.unlist(value)
        value.name = name
        self.add(value)
        self.epoch += 1

    def erase(self, values: list[Global]) -> None:
        """Erase globals that nothing uses but one another."""
        for value in values:
            value.check_alive()
        for value in values:
            if isinstance(value, Function):
                value.delete_body()
            value.drop_operands()
            value.roles = []
        for value in values:
            value.remove_dead_users(True)
            if value.first_use is not None:
                raise IRError(f"cannot erase {value.label()}: {value.first_use.user.label()} still uses it")
            self.unlist(value)
            value.mark_erased()
        if values:
            self.epoch += 1

    def unlist(self, value: Global) -> None:
        if self.lookup(value.name) is value:
            self.functions.pop(value.name, None)
            self.variables.pop(value.name, None)
            self.aliases.pop(value.name, None)

    def __str__(self) -> str:
        printer = ACTIVITY.printer
        return repr(self) if printer is None else printer(self)

    def __repr__(self) -> str:
        return (
            f"<Module {self.identifier!r}: {len(self.functions)} functions, {len(self.variables)} variables>"
        )
