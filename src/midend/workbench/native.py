"""Running modules as machine code. llvmlite generates the code, and runs none of LLVM's optimizer passes."""

from __future__ import annotations

import ctypes
import faulthandler
import math
import operator
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from llvmlite import binding

from midend.ir.function import Function
from midend.ir.types import VOID, ArrayType, Type
from midend.pipeline.options import suggestion
from midend.support.errors import MidendError
from midend.text.printer import print_module
from midend.validate.isolation import Search
from midend.workbench.editing import verified
from midend.workbench.modules import Module, parse

_C_TYPES: dict[str, Any] = {
    "i1": ctypes.c_uint8,
    "i8": ctypes.c_int8,
    "i16": ctypes.c_int16,
    "i32": ctypes.c_int32,
    "i64": ctypes.c_int64,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "ptr": ctypes.c_void_p,
}
_IN_MEMORY = ("byval", "sret", "inalloca", "preallocated")


def _host_machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    target = binding.Target.from_triple(binding.get_process_triple())
    features = binding.get_host_cpu_features().flatten()
    return target.create_target_machine(binding.get_host_cpu_name(), features, jit=True)


def _architecture(triple: str) -> str:
    return triple.partition("-")[0].replace("arm64", "aarch64").replace("amd64", "x86_64")


def host_description() -> tuple[str, str]:
    """This machine's triple and data layout."""
    return binding.get_process_triple(), str(_host_machine().target_data)


def to_llvmlite(module: Module) -> Any:
    """A copy of the module as an `llvmlite.binding.ModuleRef`."""
    text = print_module(verified(module))
    try:
        converted = binding.parse_assembly(text)
        converted.verify()
    except RuntimeError as error:
        raise MidendError(f"llvmlite refuses the module: {error}") from None
    return converted


def from_llvmlite(module: object) -> Module:
    """A copy of an `llvmlite.ir.Module` or an `llvmlite.binding.ModuleRef`."""
    from llvmlite import ir

    if not isinstance(module, ir.Module | binding.ModuleRef):
        raise TypeError(f"expected a module of llvmlite, not {type(module).__name__}")
    return parse(str(module), module.name or "<llvmlite>")


def _c_type(type: Type, owner: str) -> Any:
    if isinstance(type, ArrayType):
        return _c_type(type.element, owner) * type.count
    if type.text not in _C_TYPES:
        raise MidendError(
            f"{owner} has the type {type} in it, which Python cannot pass; go through a pointer"
        )
    return _C_TYPES[type.text]


def _prototype(function: Function) -> Any:
    signature, label = function.signature, function.label()
    in_memory = any(each.attributes.has(word) for each in function.arguments for word in _IN_MEMORY)
    arrays = any(type.is_aggregate for type in [signature.result, *signature.parameters])
    if signature.variadic or function.convention not in ("", "ccc") or in_memory or arrays:
        raise MidendError(f"{label} is not a plain C function of scalars; call it from one that is")
    result = None if signature.result is VOID else _c_type(signature.result, label)
    return ctypes.CFUNCTYPE(result, *(_c_type(type, label) for type in signature.parameters))


def _address(value: Any) -> object:
    if value is None or isinstance(value, int | ctypes.c_void_p):
        return value
    view = memoryview(value)
    if not view.c_contiguous:
        raise TypeError("the array is not contiguous; pass numpy.ascontiguousarray(array)")
    array = ctypes.c_char * view.nbytes
    # Machine code might write to it, so what is read-only goes as a copy. Bytes keep their final NUL.
    return ctypes.create_string_buffer(view.tobytes()) if view.readonly else array.from_buffer(view)


class NativeFunction:
    """A compiled function. It keeps its machine code alive."""

    def __init__(self, function: Function, address: int, owner: Compiled) -> None:
        self._label = function.label()
        self._signature = function.signature
        self._unsigned = [each.attributes.has("zeroext") for each in function.arguments]
        self._entry = _prototype(function)(address)
        # A narrow argument goes as a whole register, extended as the callee expects.
        self._entry.argtypes = [
            ctypes.c_int64 if type.is_int else _C_TYPES[type.text] for type in function.signature.parameters
        ]
        self._owner = owner

    def __call__(self, *arguments: object) -> Any:
        types = self._signature.parameters
        if len(arguments) != len(types):
            raise TypeError(f"{self._label} takes {len(types)} arguments, not {len(arguments)}")
        converted = []
        for index, (value, type) in enumerate(zip(arguments, types)):
            try:
                converted.append(self._convert(value, type, self._unsigned[index]))
            except (TypeError, ValueError) as error:
                raise TypeError(f"argument {index + 1} of {self._label} has type {type}: {error}") from None
        result = self._entry(*converted)
        if self._owner._failures:
            failure = self._owner._failures[0]
            self._owner._failures.clear()
            raise failure
        return bool(result & 1) if self._signature.result.text == "i1" else result

    @staticmethod
    def _convert(value: Any, type: Type, unsigned: bool) -> object:
        if not type.is_int:
            return _address(value) if type.is_pointer else ctypes.c_double(value).value
        number, half = operator.index(value), 1 << type.width - 1
        if not -half <= number < 2 * half:
            raise ValueError(f"{number} does not fit")
        return number % (2 * half) if unsigned or type.width == 1 else (number + half) % (2 * half) - half

    def __repr__(self) -> str:
        return f"<NativeFunction {self._label}: {self._signature}>"


class Compiled:
    """A module as machine code: `compiled.name` or `compiled["name"]` is a callable, or a variable's memory.

    `jit` makes one. Iterating gives the names.
    """

    def __init__(self, module: Module, externals: Mapping[str, Callable[..., object]]) -> None:
        converted = to_llvmlite(module)
        host = binding.get_process_triple()
        if module.triple and _architecture(module.triple) != _architecture(host):
            raise MidendError(f"the module is for {module.triple}, and cannot run on {host}")
        converted.triple = host
        # Later edits to the caller's module must not change what is known about this code.
        self._module = parse(str(module), module.name)._core
        self._callbacks: list[object] = []
        self._found: dict[str, Any] = {}
        self._failures: list[BaseException] = []
        self._engine = binding.create_mcjit_compiler(converted, _host_machine())
        for name, body in externals.items():
            function = self._module.functions.get(name)
            if function is None or not function.is_declaration:
                raise MidendError(f"`externals` names @{name}, which the module does not declare")
            callback = _prototype(function)(self._guarded(body, function.signature.result))
            self._callbacks.append(callback)
            address = ctypes.cast(callback, ctypes.c_void_p).value
            self._engine.add_global_mapping(converted.get_function(name), address)
        self._check_symbols(externals)
        code = self._generate_code()
        self._engine.set_object_cache(getbuffer_func=lambda _: code)
        self._engine.finalize_object()
        self._engine.run_static_constructors()

    def _generate_code(self) -> bytes:
        """LLVM ends the process over what it cannot select, assemble or link, so a child process goes first."""

        def generate() -> Iterator[bytes]:
            objects: list[bytes] = []
            self._engine.set_object_cache(lambda _, code: objects.append(code))
            self._engine.finalize_object()
            yield objects[0]

        with tempfile.TemporaryFile() as messages:

            def quietly() -> Iterator[bytes]:
                faulthandler.disable()
                os.dup2(messages.fileno(), 2)
                return generate()

            code = Search(quietly if hasattr(os, "fork") else generate, math.inf).last_finding()
            messages.seek(0)
            said = messages.read().decode(errors="replace").strip()
        if code is None or "error:" in said:
            raise MidendError(f"LLVM cannot compile the module for this machine:\n{said or 'it crashed'}")
        return code

    def _guarded(self, body: Callable[..., object], result: Type) -> Callable[..., object]:
        """An exception cannot cross machine code, so it waits until the call from Python returns."""

        def call(*arguments: object) -> object:
            try:
                value = body(*arguments)
                return None if result is VOID else _C_TYPES[result.text](value).value
            except BaseException as error:
                self._failures.append(error)
                return None if result is VOID else 0

        return call

    def _check_symbols(self, externals: Mapping[str, object]) -> None:
        """LLVM ends the process over a symbol that it cannot find, or leaves a null to be called."""
        missing = [
            value.label()
            for value in self._module.globals()
            if value.is_declaration
            and value.has_uses()
            and value.linkage != "extern_weak"
            and not value.name.startswith("llvm.")
            and value.name not in externals
            and not binding.address_of_symbol(value.name)
        ]
        if missing:
            raise MidendError(
                f"nothing defines {', '.join(missing)}; give functions in `externals`, or load their library "
                "with llvmlite.binding.load_library_permanently"
            )
        if any(variable.thread_local for variable in self._module.variables.values()):
            raise MidendError("the JIT cannot run a module with thread-local variables")

    def __iter__(self) -> Iterator[str]:
        for value in [*self._module.functions.values(), *self._module.variables.values()]:
            if not value.is_declaration and not value.is_local and value.linkage != "available_externally":
                if not value.name.startswith("llvm."):
                    yield value.name

    def __getitem__(self, name: str) -> Any:
        if name not in self._found:
            names = list(self)
            if name not in names:
                raise KeyError(f"the module exports no @{name}{suggestion(name, names)}")
            if name in self._module.functions:
                address = self._engine.get_function_address(name)
                self._found[name] = NativeFunction(self._module.functions[name], address, self)
            else:
                type = _c_type(self._module.variables[name].value_type, f"@{name}")
                self._found[name] = type.from_address(self._engine.get_global_value_address(name))
                self._found[name]._owner = self
        return self._found[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(error.args[0]) from None

    def __repr__(self) -> str:
        return f"<Compiled: {', '.join(self)}>"


def jit(module: Module, externals: Mapping[str, Callable[..., object]] | None = None) -> Compiled:
    """Compile a module for this machine. `jit(module).name` is a callable, or for a variable a `ctypes` object.

    A pointer argument takes a contiguous NumPy array or any other buffer, an address, or None. `externals` gives
    Python callables for declared functions. The code runs unchecked, as C does; `run` is the safe way.
    """
    return Compiled(module, externals or {})
