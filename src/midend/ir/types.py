"""Types. All but named structs are interned, so compare them with `is`, and make them with the functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final, final

from midend.ir.spelling import quote, spell_name

if TYPE_CHECKING:
    from midend.ir.constants import Constant, ConstantInt


class Type:
    """A type. The `is_` fields describe the type itself; ask `type.scalar` about a vector's lanes."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_int = False
        self.is_float = False
        self.is_pointer = False
        self.is_vector = False
        self.is_aggregate = False
        # The width of an integer or a float, or of a vector's lane of one; else 0.
        self.width = 0
        self.scalar: Type = self
        # Zero, undef and poison of this type, made on demand.
        self.special_constants: list[Constant | None] = [None, None, None]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Type {self.text}>"


@final
class IntType(Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"i{width}")
        self.is_int = True
        self.width = width
        self.mask = (1 << width) - 1
        self.constants: dict[int, ConstantInt] = {}


@final
class FloatType(Type):
    """One of the seven float formats; `text` names it."""

    def __init__(self, text: str, width: int) -> None:
        super().__init__(text)
        self.is_float = True
        self.width = width
        self.constants: dict[int, Constant] = {}


@final
class PointerType(Type):
    def __init__(self, address_space: int) -> None:
        super().__init__(f"ptr addrspace({address_space})" if address_space else "ptr")
        self.is_pointer = True
        self.address_space = address_space


@final
class VectorType(Type):
    """A vector. A scalable one has `count` times `vscale` lanes."""

    def __init__(self, element: Type, count: int, scalable: bool) -> None:
        super().__init__(f"<{'vscale x ' if scalable else ''}{count} x {element.text}>")
        self.is_vector = True
        self.width = element.width
        self.scalar = element
        self.element = element
        self.count = count
        self.scalable = scalable


@final
class ArrayType(Type):
    def __init__(self, element: Type, count: int) -> None:
        super().__init__(f"[{count} x {element.text}]")
        self.is_aggregate = True
        self.element = element
        self.count = count


@final
class StructType(Type):
    """A struct. A named one equals only itself, and is opaque until it gets a body."""

    def __init__(self, text: str, name: str | None) -> None:
        super().__init__(text)
        self.is_aggregate = True
        self.name = name
        self.elements: list[Type] = []
        self.packed = False
        self.opaque = True

    def set_body(self, elements: list[Type], packed: bool = False) -> None:
        self.elements = elements
        self.packed = packed
        self.opaque = False


@final
class FunctionType(Type):
    def __init__(self, result: Type, parameters: list[Type], variadic: bool) -> None:
        texts = [parameter.text for parameter in parameters] + (["..."] if variadic else [])
        super().__init__(f"{result.text} ({', '.join(texts)})")
        self.result = result
        self.parameters = parameters
        self.variadic = variadic


@final
class TargetType(Type):
    def __init__(self, name: str, types: list[Type], integers: list[int]) -> None:
        texts = [quote(name)] + [each.text for each in types] + [str(each) for each in integers]
        super().__init__(f"target({', '.join(texts)})")
        self.name = name
        self.types = types
        self.integers = integers


_INTEGERS: Final[dict[int, IntType]] = {}
_POINTERS: Final[dict[int, PointerType]] = {}
_VECTORS: Final[dict[object, VectorType]] = {}
_ARRAYS: Final[dict[object, ArrayType]] = {}
_STRUCTS: Final[dict[object, StructType]] = {}
_FUNCTIONS: Final[dict[object, FunctionType]] = {}
_TARGETS: Final[dict[object, TargetType]] = {}


def int_type(width: int) -> IntType:
    found = _INTEGERS.get(width)
    if found is None:
        found = _INTEGERS[width] = IntType(width)
    return found


def pointer_type(address_space: int = 0) -> PointerType:
    found = _POINTERS.get(address_space)
    if found is None:
        found = _POINTERS[address_space] = PointerType(address_space)
    return found


def vector_type(element: Type, count: int, scalable: bool = False) -> VectorType:
    key: object = (element, count, scalable)
    found = _VECTORS.get(key)
    if found is None:
        found = _VECTORS[key] = VectorType(element, count, scalable)
    return found


def array_type(element: Type, count: int) -> ArrayType:
    key: object = (element, count)
    found = _ARRAYS.get(key)
    if found is None:
        found = _ARRAYS[key] = ArrayType(element, count)
    return found


def struct_body_text(elements: list[Type], packed: bool) -> str:
    text = "{ " + ", ".join([element.text for element in elements]) + " }" if elements else "{}"
    return f"<{text}>" if packed else text


def struct_type(elements: list[Type], packed: bool = False) -> StructType:
    key: object = (tuple(elements), packed)
    found = _STRUCTS.get(key)
    if found is None:
        found = _STRUCTS[key] = StructType(struct_body_text(elements, packed), None)
        found.set_body(list(elements), packed)
    return found


def named_struct_type(name: str, numbered: bool = False) -> StructType:
    """A new opaque struct. A numbered one, `%0`, has its digits for a name."""
    return StructType("%" + (name if numbered else spell_name(name)), name)


def function_type(result: Type, parameters: list[Type], variadic: bool = False) -> FunctionType:
    key: object = (result, tuple(parameters), variadic)
    found = _FUNCTIONS.get(key)
    if found is None:
        found = _FUNCTIONS[key] = FunctionType(result, list(parameters), variadic)
    return found


def target_type(name: str, types: list[Type], integers: list[int]) -> TargetType:
    key: object = (name, tuple(types), tuple(integers))
    found = _TARGETS.get(key)
    if found is None:
        found = _TARGETS[key] = TargetType(name, list(types), list(integers))
    return found


VOID: Final = Type("void")
LABEL: Final = Type("label")
METADATA: Final = Type("metadata")
TOKEN: Final = Type("token")
X86_AMX: Final = Type("x86_amx")
I1: Final = int_type(1)
I8: Final = int_type(8)
I16: Final = int_type(16)
I32: Final = int_type(32)
I64: Final = int_type(64)
PTR: Final = pointer_type(0)
HALF: Final = FloatType("half", 16)
BFLOAT: Final = FloatType("bfloat", 16)
FLOAT: Final = FloatType("float", 32)
DOUBLE: Final = FloatType("double", 64)
X86_FP80: Final = FloatType("x86_fp80", 80)
FP128: Final = FloatType("fp128", 128)
PPC_FP128: Final = FloatType("ppc_fp128", 128)


def with_scalar(shape: Type, scalar: Type) -> Type:
    """`scalar`, or a vector of it with as many lanes as `shape` if that is a vector."""
    if isinstance(shape, VectorType):
        return vector_type(scalar, shape.count, shape.scalable)
    return scalar


def element_count(type: Type) -> int:
    """The number of members of a struct, an array or a fixed vector; else 0."""
    if isinstance(type, StructType):
        return len(type.elements)
    if isinstance(type, ArrayType):
        return type.count
    if isinstance(type, VectorType) and not type.scalable:
        return type.count
    return 0


def element_type(type: Type, index: int) -> Type:
    """The type of a member of a struct, an array or a vector."""
    if isinstance(type, StructType):
        return type.elements[index]
    if isinstance(type, ArrayType):
        return type.element
    return type.scalar


def address_space_of(type: Type) -> int:
    """The address space of a pointer or a vector of pointers."""
    scalar = type.scalar
    return scalar.address_space if isinstance(scalar, PointerType) else 0


def constant_tables() -> list[dict[int, Any]]:
    return [*[type.constants for type in _INTEGERS.values()], FLOAT.constants, DOUBLE.constants]
