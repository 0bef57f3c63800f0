"""Regions in which an operation is right only where it stands, so that a pass must not move, merge or redirect it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from midend.testing.generator import accesses
from midend.testing.generator.computations import condition
from midend.testing.generator.writer import Operand, Writer

_QUIET = "nounwind willreturn"
_MALLOC = (
    'nounwind willreturn allocsize(0) allockind("alloc,uninitialized") memory(inaccessiblemem: readwrite)'
)
_FREE = 'nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite)'
# A release of another family. It is seen, so it may not go together with a `malloc`.
_LOGGED_FREE = f"""define void @logged_free(ptr allocptr %p) noinline {_FREE} "alloc-family"="logged" {{
  call void @log()
  call void @free(ptr %p)
  ret void
}}
declare void @log() {_QUIET} memory(inaccessiblemem: readwrite)"""
_SPECULATABLE = f"""define i8 @speculatable(ptr byval([4 x i8]) align 1 %p, i8 %x)
    noinline speculatable memory(none) {_QUIET} {{
  ret i8 %x
}}"""


class Branching(Protocol):
    writer: Writer

    def only_if(self, test: Operand, write: Callable[[], object]) -> None: ...

    def statements(self) -> None: ...


def _load_and_show(writer: Writer, pointer: Operand, type: str = "i8") -> None:
    accesses.access_at(writer, (pointer, type), True)
    writer.show(writer.scope[-1])


def _chosen(body: Branching, test: Operand, write: Callable[[], Operand]) -> None:
    """A value that is made under a condition, with no effect beside it that would keep the branch."""
    writer = body.writer
    made: list[tuple[Operand, str]] = []
    before = writer.block
    body.only_if(test, lambda: made.append((write(), writer.block)))
    value, block = made[0]
    phi = writer.define(value.type, "phi", "", f"{value.type} [ {value.text}, %{block} ], [ 0, %{before} ]")
    phi.recipe = None
    writer.show(phi)


def maybe_null(body: Branching) -> None:
    writer = body.writer
    test = condition(writer)
    pointer = writer.select(test, accesses.base_pointer(writer, 4), Operand("null", "ptr", room=4))
    writer.scope.pop()
    if writer.chance(0.5):
        writer.declarations["speculatable"] = _SPECULATABLE
        text = f"i8 @speculatable(ptr byval([4 x i8]) align 1 {pointer.text}, {writer.operand('i8')})"
        _chosen(body, test, lambda: writer.define("i8", "call", "", text))
    else:
        _chosen(body, test, lambda: writer.define("i8", "load", "", f"i8, {pointer}, align 1"))


def maybe_freed(body: Branching) -> None:
    writer = body.writer
    writer.declarations["malloc"] = f'declare noalias ptr @malloc(i64) {_MALLOC} "alloc-family"="malloc"'
    writer.declarations["free"] = (
        f'declare void @free(ptr allocptr captures(none)) {_FREE} "alloc-family"="malloc"'
    )
    pointer = writer.define("ptr", "call", "", "dereferenceable(8) ptr @malloc(i64 8)")
    writer.scope.pop()
    name = writer.one_of(["free", "logged_free"])
    if name != "free":
        writer.declarations[name] = _LOGGED_FREE
    writer.write(f"store {writer.operand('i8')}, {pointer}")
    release = f"call void @{name}({pointer})"
    if writer.chance(0.4):
        writer.write(release)
        return
    test = condition(writer)
    body.only_if(test, lambda: writer.write(release))
    body.statements()
    kept = writer.binary("xor", test, 1)
    _chosen(body, kept, lambda: writer.define("i8", "load", "", f"i8, {pointer}, align 1"))


def equal_pointers(body: Branching) -> None:
    """Equal pointers may differ in what `noalias` and `memory` allow."""
    writer = body.writer
    arguments = [value for value in writer.in_scope("ptr") if value.text.startswith("%a")]
    pointer = writer.one_of(arguments) if arguments else accesses.base_pointer(writer, 4)
    other = Operand("@array", "ptr") if writer.chance(0.6) else accesses.base_pointer(writer, 4)
    writer.write(f"store {writer.operand('i8')}, {pointer}")

    def use() -> None:
        if writer.chance(0.5):
            accesses.access_at(writer, (pointer, "i16"), False)
        _load_and_show(writer, pointer, "i16")

    body.only_if(writer.compare("eq", pointer, other), use)


def changing_type(body: Branching) -> None:
    """Stores through two pointers that may be one, of which the second may not run."""
    writer = body.writer
    type = accesses.stored_type(writer)
    first, second = [accesses.base_pointer(writer, 16) for _ in range(2)]
    accesses.access_at(writer, (first, type), writer.chance(0.3))
    if writer.chance(0.5):
        body.only_if(condition(writer), lambda: accesses.access_at(writer, (second, type), False))
    else:
        accesses.access_at(writer, (second, type), False)
    if writer.chance(0.5):
        accesses.access_at(writer, (first, type), writer.chance(0.5))


def convergence(body: Branching) -> None:
    """A token cannot pass through a phi, so the code that makes it cannot be copied without its users."""
    writer = body.writer
    anchor = "@llvm.experimental.convergence.anchor"
    writer.declarations[anchor] = f"declare token {anchor}()"
    writer.declarations["barrier"] = (
        f"declare void @barrier() convergent {_QUIET} memory(inaccessiblemem: readwrite)"
    )
    token = "%" + writer.fresh("t")
    writer.write(f"{token} = call token {anchor}()")
    wait = f'call void @barrier() [ "convergencectrl"(token {token}) ]'
    body.only_if(condition(writer), lambda: writer.write(wait))
    writer.write(wait)


HAZARDS: list[Callable[[Branching], None]] = [
    maybe_null,
    maybe_freed,
    equal_pointers,
    changing_type,
    changing_type,
    convergence,
]
