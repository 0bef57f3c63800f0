"""Functions, variables, and what they share with aliases."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import midend
from midend.edit.function_cloning import clone_function
from midend.ir.debug_info import source_position
from midend.ir.metadata import location_node
from midend.pipeline.options import suggestion
from midend.support.errors import IRError
from midend.verify.globals import global_fault
from midend.workbench import core
from midend.workbench.attributes import HasAttributes
from midend.workbench.containers import survivors
from midend.workbench.editing import (
    block_in,
    check_not_running,
    defined,
    editing,
    editing_heading,
    editing_names,
    finished,
    note_added,
)
from midend.workbench.making import as_constant, as_name, check_module_of, one_of
from midend.workbench.values import Constant
from midend.workbench.views import alive, expect, names_in, unwrap, view

LINKAGES = """external internal private weak weak_odr linkonce linkonce_odr available_externally extern_weak common
    appending""".split()


def free_name(name: object, module: core.Module) -> str:
    text = as_name(name)
    if not text:
        raise IRError("a global needs a name")
    if module.lookup(text) is not None:
        raise IRError(f"the module has a global named @{text} already; choose another name")
    return text


class Global(Constant):
    """A function, a variable or an alias. As a value it is its address."""

    __slots__ = ()
    _core: core.Global

    def _rename(self, name: str) -> None:
        value = alive(self._core)
        if name != value.name:
            if name.startswith("llvm.") or value.name.startswith("llvm."):
                raise IRError(
                    "names that start with `llvm.` have a meaning, and cannot be given or taken away"
                )
            free_name(name, value.module)
            editing_names(value.module)
            value.module.rename(value, name)

    @property
    def module(self) -> midend.Module:
        """The module that it is in."""
        return view(alive(self._core).module)

    @property
    def value_type(self) -> midend.Type:
        """The type of what it points to: a variable's contents, or a function's signature."""
        return view(self._core.value_type)

    @property
    def is_declaration(self) -> bool:
        """Whether it has no body or initializer."""
        return alive(self._core).is_declaration

    @property
    def linkage(self) -> str:
        """`external`, `internal` and so on. It may be assigned."""
        return alive(self._core).linkage

    @linkage.setter
    def linkage(self, linkage: str) -> None:
        value, old = self._core, self._core.linkage
        one_of(linkage, LINKAGES, "a linkage")
        editing_heading(value)
        value.linkage = linkage
        if fault := global_fault(value, set()):
            value.linkage = old
            raise IRError(f"{value.label()} cannot be `{linkage}`: {fault}")
        value.record_change()

    def _set_role(self, role: str, constant: core.Constant | None) -> None:
        if constant is not None:
            check_module_of(constant, self._core.module)
        editing_heading(self._core)
        self._core.set_role(role, constant)

    def __repr__(self) -> str:
        state = "erased" if self.erased else self.value_type
        return f"<{type(self).__name__} {self.label()}: {state}>"


class Variable(Global):
    """A global variable; `Module.add_variable` makes one."""

    __slots__ = ()
    _core: core.GlobalVariable

    @property
    def read_only(self) -> bool:
        """Whether it is `constant`."""
        return alive(self._core).is_constant

    @property
    def initializer(self) -> Constant | None:
        """Its first value; None for a declaration. `set_initializer` changes it."""
        value = alive(self._core).initializer
        return None if value is None else view(value)

    def set_initializer(self, value: object) -> None:
        """Give it a first value, written as for `constant`."""
        self._set_role("initializer", as_constant(self._core.value_type, value))


class Function(Global, HasAttributes):
    """A function; `Module.add_function` makes one. Iterating gives its blocks, and `str` its IR.

    `function["x"]` is the argument, block or instruction that is printed as `%x`.
    """

    __slots__ = ()
    _core: core.Function

    @property
    def result_type(self) -> midend.Type:
        """The type of what it returns."""
        return view(self._core.signature.result)

    @property
    def arguments(self) -> tuple[midend.Argument, ...]:
        """Its parameters."""
        return tuple(view(each) for each in alive(self._core).arguments)

    @property
    def entry(self) -> midend.Block:
        """Its first block. It raises for a declaration."""
        return view(alive(self._core).entry)

    @property
    def blocks(self) -> tuple[midend.Block, ...]:
        """Those that it has now, in the order of the text. Iterating skips one that is erased by its turn."""
        return survivors(alive(self._core).blocks)

    @property
    def instructions(self) -> tuple[midend.Instruction, ...]:
        """Those that it has now, in the order of the text. Iterating skips one that is erased by its turn."""
        return survivors(alive(self._core).instructions)

    @property
    def personality(self) -> Constant | None:
        """The routine that unwinds it, which a function with pads needs. It may be assigned."""
        value = alive(self._core).personality
        return None if value is None else view(value)

    @personality.setter
    def personality(self, routine: Constant | None) -> None:
        value = None if routine is None else unwrap(routine, core.Constant, "the personality")
        editing(self._core).unverified = True
        self._set_role("personality", value)

    @property
    def source_position(self) -> tuple[str, int, int] | None:
        """The file and line that debug information gives it, and a column of 0."""
        subprogram = alive(self._core).get_metadata("dbg")
        if subprogram is None:
            return None
        return (
            source_position(location_node(0, 0, [subprogram]))[0],
            subprogram.number_field("line") or 0,
            0,
        )

    def clone(self, name: str) -> Function:
        """An internal copy in the same module, with debug information of its own."""
        original = finished(defined(self))
        check_not_running(original.module)
        if any(block.address is not None for block in original.blocks):
            raise IRError(f"{original.label()} cannot be cloned: it takes the address of a block")
        copy = clone_function(original, free_name(name, original.module))[0]
        note_added(copy)
        return view(copy)

    def add_block(self, name: str = "", after: midend.Block | None = None) -> midend.Block:
        """A new, empty block, at the end unless told where. The first one makes a declaration a definition."""
        function, name = alive(self._core), as_name(name)
        position = None if after is None else block_in(after, function)
        if function.intrinsic:
            raise IRError(f"{function.label()} is an intrinsic, and cannot have a body")
        editing(function).unverified = True
        # Nothing leads to it yet, and it must not be erased for that.
        function.ranked = False
        return view(function.add_block(name, position))

    def __iter__(self) -> Iterator[midend.Block]:
        """The blocks that are here now and still here at their turn, so edits do no harm."""
        return iter(self.blocks)

    def _by_name(self) -> dict[str, core.Value]:
        function = alive(self._core)
        names = names_in(function)
        values: list[core.Value] = [*function.arguments, *function.blocks]
        values += [each for each in function.instructions if each.type.text != "void"]
        return {names.of(each)[1:].strip('"'): each for each in values}

    def __contains__(self, item: str | midend.Block | midend.Argument | midend.Instruction) -> bool:
        if isinstance(item, str):
            return item.removeprefix("%") in self._by_name()
        return not item.erased and item.function is self

    def __getitem__(self, name: str) -> Any:
        wanted, known = expect(name, str, "the name").removeprefix("%"), self._by_name()
        if wanted not in known:
            raise KeyError(f"{self.label()} has no %{wanted}{suggestion(wanted, known)}")
        return view(known[wanted])
