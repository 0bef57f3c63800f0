"""Types."""

from __future__ import annotations

import midend
from midend.ir.type_rules import is_scalable, is_sized
from midend.ir.types import ArrayType, StructType, VectorType
from midend.support.errors import IRError
from midend.workbench import core
from midend.workbench.making import as_type
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import expect, unwrap, view


class Type(ReadOnly):
    """A type; `parse_type` makes one, and `str` gives its text. Equal types are the same object."""

    __slots__ = ()
    _core: core.Type

    @property
    def is_int(self) -> bool:
        """Whether it is a scalar integer. For the lanes of a vector, ask `scalar`."""
        return self._core.is_int

    @property
    def is_float(self) -> bool:
        """Whether it is a scalar float, of any format."""
        return self._core.is_float

    @property
    def is_pointer(self) -> bool:
        """Whether it is a scalar pointer."""
        return self._core.is_pointer

    @property
    def is_vector(self) -> bool:
        """Whether it is a vector, fixed or scalable."""
        return self._core.is_vector

    @property
    def is_array(self) -> bool:
        """Whether it is an array."""
        return isinstance(self._core, ArrayType)

    @property
    def is_struct(self) -> bool:
        """Whether it is a struct, named or not."""
        return isinstance(self._core, StructType)

    @property
    def is_void(self) -> bool:
        """Whether it is `void`, the type of an instruction that gives no value."""
        return self._core.text == "void"

    @property
    def width(self) -> int:
        """The bits of an integer or a float, or of a vector's lane of one; else 0."""
        return self._core.width

    @property
    def scalar(self) -> Type:
        """The type of a vector's lanes; any other type is its own."""
        return view(self._core.scalar)

    @property
    def count(self) -> int:
        """How many fields, elements or lanes it has; for a scalable vector, when `vscale` is 1."""
        type = self._core
        if isinstance(type, StructType):
            return len(type.elements)
        return type.count if isinstance(type, ArrayType | VectorType) else 0

    def member(self, index: int = 0) -> Type:
        """The type of a field, an element or a lane."""
        type = self._core
        if isinstance(type, ArrayType | VectorType):
            return view(type.element)
        if isinstance(type, StructType) and 0 <= expect(index, int, "the index") < len(type.elements):
            return view(type.elements[index])
        raise IRError(f"{type} has no member {index}")

    def size(self, module: midend.Module) -> int:
        """The bytes between neighbours in an array, under a module's data layout."""
        if not is_sized(self._core) or is_scalable(self._core):
            raise IRError(f"{self} has no fixed size")
        return unwrap(module, core.Module, "the module").layout.size(self._core)

    def __str__(self) -> str:
        return self._core.text

    def __repr__(self) -> str:
        return f"<Type {self}>"


def parse_type(text: str, module: midend.Module | None = None) -> Type:
    """The type that is written so, as in `"<4 x i32>"`. Named structs are looked up in `module`."""
    return view(as_type(text, None if module is None else unwrap(module, core.Module, "the module")))
