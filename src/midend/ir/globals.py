"""Globals: variables, aliases and ifuncs, and what they share with functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from midend.ir import opcodes as op
from midend.ir.attributes import EMPTY_SET
from midend.ir.constants import Constant, as_constant
from midend.ir.spelling import spell_name
from midend.ir.types import Type, pointer_type
from midend.ir.value import NO_OPERANDS, Value

if TYPE_CHECKING:
    from midend.ir.metadata import MetadataNode
    from midend.ir.module import Module

_INTERPOSABLE: Final = ("weak", "linkonce", "common", "extern_weak")
_REPLACEABLE_BY_EQUIVALENT: Final = ("weak_odr", "linkonce_odr", "available_externally")
_DISCARDABLE: Final = ("private", "internal", "linkonce", "linkonce_odr", "available_externally")


@final
class Comdat:
    def __init__(self, name: str, selection: str = "any") -> None:
        self.name = name
        self.selection = selection


class Global(Constant):
    """The address of something that the linker places. `Module.add` makes it part of its module.

    Keywords are kept as written, and are empty when absent. An unnamed global, `@0`, has a name that starts
    with a NUL. After changing a field of a global that is in use, call `record_change`.
    """

    def __init__(self, opcode: int, module: Module, name: str, value_type: Type, address_space: int) -> None:
        super().__init__(opcode, pointer_type(address_space), NO_OPERANDS, True)
        self.module = module
        self.name = name
        self.value_type = value_type
        self.linkage = "external"
        self.dso_local = False
        self.visibility = ""
        self.dll_storage = ""
        self.thread_local = ""
        self.unnamed_addr = ""
        self.section = ""
        self.partition = ""
        self.comdat: Comdat | None = None
        self.alignment = 0
        self.metadata: list[tuple[str, MetadataNode]] = []
        # What each operand is: `initializer`, `aliasee`, `personality`, `prefix` or `prologue`.
        self.roles: list[str] = []

    @property
    def is_declaration(self) -> bool:
        return False

    @property
    def is_local(self) -> bool:
        return self.linkage == "internal" or self.linkage == "private"

    @property
    def is_implicitly_dso_local(self) -> bool:
        """Whether its other keywords imply `dso_local`, which is then not printed."""
        return self.is_local or (bool(self.visibility) and self.linkage != "extern_weak")

    @property
    def is_discardable(self) -> bool:
        """Whether it may be dropped when this module does not use it."""
        return self.linkage in _DISCARDABLE

    @property
    def is_interposable(self) -> bool:
        """Whether the linker may put something quite different in its place."""
        if self.linkage in _INTERPOSABLE:
            return True
        return not self.dso_local and not self.is_local and bool(self.module.flag("SemanticInterposition"))

    @property
    def has_exact_definition(self) -> bool:
        """Whether the definition here is the very one that runs, so facts may be inferred from it."""
        return self.is_sole_definition

    @property
    def is_sole_definition(self) -> bool:
        """Whether the linker must keep this definition, and no other of its name."""
        return not (self.is_declaration or self.is_interposable or self.linkage in _REPLACEABLE_BY_EQUIVALENT)

    def get_metadata(self, name: str) -> MetadataNode | None:
        for kind, node in self.metadata:
            if kind == name:
                return node
        return None

    def get_role(self, role: str) -> Constant | None:
        return as_constant(self.operands[self.roles.index(role)]) if role in self.roles else None

    def set_role(self, role: str, value: Constant | None) -> None:
        if role not in self.roles:
            if value is not None:
                self.append_operand(value)
                self.roles.append(role)
        elif value is not None:
            self.set_operand(self.roles.index(role), value)
        else:
            index = self.roles.index(role)
            self.remove_operand(index)
            self.roles[index] = self.roles[-1]
            self.roles.pop()

    def label(self) -> str:
        return "@" + (self.name[1:] if self.name.startswith("\0") else spell_name(self.name))

    def record_change(self) -> None:
        self.module.epoch += 1


@final
class GlobalVariable(Global):
    def __init__(self, module: Module, name: str, value_type: Type, address_space: int = 0) -> None:
        super().__init__(op.VARIABLE, module, name, value_type, address_space)
        self.is_constant = False
        self.externally_initialized = False
        self.attributes = EMPTY_SET
        # Trailing items that mean nothing to us, as written: `code_model "small"`, `no_sanitize_address`.
        self.extras: list[str] = []

    @property
    def initializer(self) -> Constant | None:
        return as_constant(self.operands[0]) if self.operands else None

    def set_initializer(self, value: Constant | None) -> None:
        self.set_role("initializer", value)

    @property
    def is_declaration(self) -> bool:
        return not self.operands

    def definitive_initializer(self) -> Constant | None:
        """The value that it is certain to have when the program starts."""
        if self.externally_initialized or self.is_interposable or self.linkage == "appending":
            return None
        return self.initializer


@final
class GlobalAlias(Global):
    """An alias, or an ifunc, whose `aliasee` is its resolver."""

    def __init__(
        self, module: Module, name: str, value_type: Type, address_space: int, is_ifunc: bool
    ) -> None:
        super().__init__(op.ALIAS, module, name, value_type, address_space)
        self.is_ifunc = is_ifunc

    @property
    def aliasee(self) -> Constant:
        return as_constant(self.operands[0])


def depends_on_thread(constant: Constant) -> bool:
    """Whether it holds the address of a thread-local variable."""
    pending: list[Value] = [constant]
    while pending:
        part = pending.pop()
        if not isinstance(part, Global):
            pending.extend(part.operands)
        elif part.thread_local:
            return True
    return False
