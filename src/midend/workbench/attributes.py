"""The attributes of functions, calls and arguments, and arguments themselves."""

from __future__ import annotations

import midend
from midend.ir.attributes import AttributeSet
from midend.support.errors import IRError
from midend.text.reading.attributes import FUNCTION, PARAMETER
from midend.verify.attributes import AttributeRules
from midend.verify.globals import function_fault
from midend.workbench import core
from midend.workbench.editing import editing, fault_of
from midend.workbench.making import with_attributes
from midend.workbench.placing import replace_uses
from midend.workbench.read_only import ReadOnly
from midend.workbench.values import Value
from midend.workbench.views import alive, expect, label_of, view


class HasAttributes(ReadOnly):
    """The base of what can have attributes."""

    __slots__ = ()

    def _holder(self) -> core.Function | core.Call:
        subject = alive(self._core[0] if isinstance(self._core, tuple) else self._core)
        if isinstance(subject, core.Argument):
            return subject.function
        if not isinstance(subject, core.Function | core.Call):
            raise AttributeError(f"{label_of(subject)} has no attributes: it is no call; test `opname` first")
        return subject

    def _attributes(self) -> AttributeSet:
        attributes = self._holder().attributes
        return attributes.parameter(self._index()) if self._is_argument() else attributes.function

    def _is_argument(self) -> bool:
        return isinstance(self._core, core.Argument | tuple)

    def _index(self) -> int:
        return int(self._core[1] if isinstance(self._core, tuple) else self._core.index)

    def _replace(self, attributes: AttributeSet) -> None:
        holder = self._holder()
        function = editing(holder if isinstance(holder, core.Function) else holder.function)
        old = holder.attributes
        before = _fault(holder, function)
        new = (
            old.with_parameter(self._index(), attributes)
            if self._is_argument()
            else old.with_function(attributes)
        )
        holder.set_attributes(new)
        if (fault := _fault(holder, function)) and fault != before:
            holder.set_attributes(old)
            subject = holder if isinstance(self._core, tuple) else self._core
            raise IRError(f"{label_of(subject)} cannot have these attributes: {fault}")

    @property
    def attributes(self) -> tuple[str, ...]:
        """Its attributes as they are written. A call's are its own, and not those of its callee."""
        return tuple(each.text for each in self._attributes().attributes)

    def has_attribute(self, name: str) -> bool:
        """Whether it has an attribute such as `nounwind`, `align` or `"target-cpu"`. For a call, its callee counts."""
        if isinstance(holder := self._holder(), core.Call) and not self._is_argument():
            return holder.has_attribute(expect(name, str, "the name"))
        return self._attributes().has(expect(name, str, "the name"))

    def add_attribute(self, text: str) -> None:
        """Add attributes that are written as in IR, such as `noalias align 16`."""
        holder = self._holder()
        module = holder.module if isinstance(holder, core.Function) else holder.function.module
        place = PARAMETER if self._is_argument() else FUNCTION
        self._replace(with_attributes(self._attributes(), text, place, module))

    def remove_attribute(self, name: str) -> None:
        """Remove an attribute, if it is there."""
        self._replace(self._attributes().without([expect(name, str, "the name")]))


def _fault(holder: core.Function | core.Call, function: core.Function) -> str:
    if isinstance(holder, core.Call):
        return fault_of(holder, function)
    return function_fault(function, AttributeRules(function.layout))


class Parameter(HasAttributes):
    """The attributes of one argument of a call, from `call.parameter(index)`."""

    __slots__ = ()


class Argument(Value, HasAttributes):
    """A parameter of a function, as its body sees it."""

    __slots__ = ()
    _core: core.Argument

    @property
    def function(self) -> midend.Function:
        """The function that it belongs to."""
        return view(alive(self._core).function)

    @property
    def index(self) -> int:
        """Its position, from 0."""
        return alive(self._core).index

    def replace_all_uses_with(self, value: Value | int | float) -> None:
        """Make its users use another value, which must dominate them. That value's own operands stay."""
        replace_uses(self._core, value)
