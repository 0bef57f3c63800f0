"""Statements that use memory or call. Pointers know how much room is behind them, so most accesses are in
bounds."""

from __future__ import annotations

from midend.testing.generator import vocabulary
from midend.testing.generator.computations import condition
from midend.testing.generator.writer import Callee, Operand, Writer, size_of, width_of

_QUIET = "nounwind willreturn"
# For each kind of external function: its attributes, and after a `|` those of its pointer parameters.
_EXTERNALS = {
    "anything": "",
    "may.exit": "nounwind",
    "may.throw": "willreturn memory(inaccessiblemem: readwrite)",
    "writes": _QUIET,
    "reads": f"{_QUIET} memory(read)| captures(none)",
    "pure": f"{_QUIET} memory(none)",
    "pure.may.stay": "nounwind memory(none)",
    "pure.may.throw": "willreturn memory(none)",
    "updates.argument": f"{_QUIET} memory(argmem: readwrite)| captures(none)",
    "sets.argument": f"{_QUIET} memory(argmem: write)| captures(none)",
    "reads.argument": f"{_QUIET} memory(argmem: read)| captures(none) readonly",
}


def stored_type(writer: Writer) -> str:
    """A type that fills its bytes. Loading another after a store of some other type has no defined result."""
    types = [type for type in writer.style.integers if width_of(type) % 8 == 0]
    if writer.chance(0.12) or not types:
        types = ["i8", "i16", "i32", "i64"]
        if writer.style.statements["floating"]:
            types += ["float", "double"]
        if writer.style.statements["vector"]:
            types += ["<4 x i8>", "<2 x i32>"]
    return writer.one_of(types)


def base_pointer(writer: Writer, size: int) -> Operand:
    return writer.recent([value for value in writer.in_scope("ptr") if value.room >= size])


def offset_by(writer: Writer, base: Operand, element: str, index: Operand, farthest: int) -> Operand:
    """A GEP whose index is expected to be at most `farthest`."""
    flags = writer.one_of([" inbounds", " inbounds", "", " inbounds nuw", " nusw"])
    value = writer.define("ptr", "getelementptr", flags, f"{element}, {base}, {index}", base, index)
    value.room = base.room - farthest * size_of(element)
    value.alignment = min(base.alignment, size_of(element))
    return value


def address(writer: Writer, type: str) -> Operand:
    size = size_of(type)
    base = base_pointer(writer, size)
    slots = base.room // size
    if slots < 2 or writer.chance(0.5):
        return base
    if writer.counters and slots >= 8 and writer.chance(0.7):
        index = writer.recent(writer.counters)
        if writer.chance(0.3):
            index = writer.binary("add", index, writer.one_of([1, 2]), writer.flags("nsw", "nuw"))
        return offset_by(writer, base, type, writer.resize(index, "i64"), slots - 1)
    if writer.chance(0.3):
        farthest = 3 if slots >= 4 else 1
        index = writer.binary("and", writer.steady(writer.integer_type()), farthest)
        return offset_by(writer, base, type, writer.resize(index, "i64", "zext"), farthest)
    element = type if writer.chance(0.7) else "i8"
    count = writer.random.randint(1, min(3, (base.room - size) // size_of(element)))
    return offset_by(writer, base, element, writer.number("i64", count), count)


def _metadata(writer: Writer, type: str) -> str:
    if not type.startswith("i") or not writer.chance(writer.style.flag_rate / 3):
        return ""
    return writer.one_of(
        [", !noundef !{}", f", !range !{{{type} 0, {type} 4}}", f", !range !{{{type} 1, {type} 0}}"]
    )


def _place(writer: Writer) -> tuple[Operand, str]:
    """A pointer and a type to access there; often one that was accessed before."""
    earlier = [place for place in writer.accessed if place[0] in writer.scope]
    if earlier and writer.chance(0.45):
        return writer.recent(earlier)
    type = stored_type(writer)
    writer.accessed.append((address(writer, type), type))
    return writer.accessed[-1]


def access(writer: Writer) -> None:
    access_at(writer, _place(writer), writer.chance(0.5))


def interference(writer: Writer) -> None:
    """Two accesses to one place, and between them something that may or may not touch it."""
    place = _place(writer)
    access_at(writer, place, writer.chance(0.3))
    if writer.chance(0.3):
        writer.one_of([call, transfer, access])(writer)
    else:
        arguments = [value for value in writer.in_scope("ptr") if value.text.startswith("%a")]
        other = writer.one_of(arguments) if arguments and writer.chance(0.6) else address(writer, place[1])
        access_at(writer, (other, place[1]), writer.chance(0.25))
    access_at(writer, place, writer.chance(0.7))


def access_at(writer: Writer, place: tuple[Operand, str], loads: bool) -> None:
    pointer, type = place
    size = size_of(type)
    alignment = f"align {min(size, pointer.alignment)}"
    manner = " volatile" if writer.chance(0.03) else ""
    if type.startswith("i") and size <= min(8, pointer.alignment) and writer.chance(0.04):
        if writer.chance(0.4):
            operation = writer.one_of(["add", "xchg", "umax", "and"])
            writer.define(
                type, "atomicrmw", "", f"{operation} {pointer}, {writer.operand(type)} seq_cst, {alignment}"
            )
            return
        if writer.chance(0.2):
            values = f"{writer.steady(type)}, {writer.operand(type)}"
            pair = writer.define(
                f"{{ {type}, i1 }}", "cmpxchg", "", f"{pointer}, {values} acq_rel monotonic, {alignment}"
            )
            writer.scope.pop()
            writer.define(type, "extractvalue", "", f"{pair}, 0")
            return
        if writer.chance(0.2):
            writer.write(f"fence {writer.one_of(['acquire', 'release', 'seq_cst'])}")
        manner = " atomic"
    orderings = ["unordered", "monotonic", "seq_cst", "acquire" if loads else "release"]
    ordering = " " + writer.one_of(orderings) if manner == " atomic" else ""
    alignment += vocabulary.access_claims(writer, pointer.text)
    if loads:
        writer.define(
            type, "load", manner, f"{type}, {pointer}{ordering}, {alignment}{_metadata(writer, type)}"
        )
    else:
        writer.write(f"store{manner} {writer.operand(type, 0.3)}, {pointer}{ordering}, {alignment}")


def pointer(writer: Writer) -> None:
    first = address(writer, stored_type(writer))
    second = base_pointer(writer, 1)
    form = writer.random.randrange(6)
    if form <= 1:
        writer.select(condition(writer), first, second)
    elif form == 2:
        other = Operand("null", "ptr") if writer.chance(0.3) else second
        writer.compare(writer.one_of(["eq", "ne"]), first, other)
    elif form == 3:
        # Through memory and back: the object escapes, and the loaded pointer hides where it leads.
        writer.declarations.setdefault("slot", "@slot = global ptr null")
        writer.write(f"store {first}, ptr @slot, align 8")
        if writer.chance(0.5):
            access(writer)
        loaded = writer.define("ptr", "load", "", "ptr, ptr @slot, align 8")
        loaded.room, loaded.alignment, loaded.recipe = first.room, first.alignment, None
    elif form == 4 and first.room >= 8:
        inner = writer.define(
            "ptr", "getelementptr", " inbounds", f"{{ i16, [2 x i8], i32 }}, {first}, i64 0, i32 2"
        )
        inner.room, inner.alignment = first.room - 4, min(first.alignment, 4)
    elif writer.chance(0.3):
        fresh = writer.call("ptr", "malloc", [writer.number("i64", 32)])
        fresh.room, fresh.alignment, fresh.recipe = 32, 8, None
        writer.declarations["malloc"] = (
            'declare noalias ptr @malloc(i64) nounwind willreturn allockind("alloc,uninitialized") allocsize(0) '
            'memory(inaccessiblemem: readwrite) "alloc-family"="malloc"'
        )
        set_bytes(writer, fresh, writer.number("i8", 0), writer.number("i64", 32))


def set_bytes(writer: Writer, destination: Operand, byte: Operand, size: Operand) -> None:
    writer.call("void", "llvm.memset.p0.i64", [destination, byte, size, writer.number("i1", 0)])


def transfer(writer: Writer) -> None:
    size = writer.one_of([1, 2, 4, 4, 8, 8, 16])
    destination = address(writer, f"i{8 * size}")
    length = writer.number("i64", size)
    if writer.chance(0.15):
        length = writer.binary("and", writer.steady("i64"), size - 1)
    if writer.chance(0.35):
        set_bytes(writer, destination, writer.operand("i8", 0.7), length)
    else:
        name = writer.one_of(["memcpy", "memcpy", "memmove"])
        source = address(writer, f"i{8 * size}")
        writer.call("void", f"llvm.{name}.p0.p0.i64", [destination, source, length, writer.number("i1", 0)])


def call_text(writer: Writer, callee: Callee) -> str:
    """The part of a call or an invoke that follows its opcode."""
    arguments = []
    for index, type in enumerate(callee.parameters):
        value = (
            base_pointer(writer, 32)
            if type == "ptr"
            else writer.operand(type)
            if writer.chance(0.5)
            else writer.steady(type)
        )
        arguments.append(f"{type}{callee.marks.get(index, '')} {value.text}")
    return f"{callee.convention}{callee.result} {callee.name}({', '.join(arguments)})"


def call(writer: Writer) -> None:
    if writer.callees and writer.chance(0.8):
        callee = writer.one_of(writer.callees)
        text = call_text(writer, callee)
        if callee.result == "void":
            writer.write(f"call {text}")
        else:
            writer.define(callee.result, "call", "", text)
        return
    kind = writer.one_of(list(_EXTERNALS))
    type = writer.integer_type()
    takes_pointer = "argument" in kind or (not kind.startswith("pure") and writer.chance(0.4))
    argument = base_pointer(writer, 1) if takes_pointer else writer.steady(type)
    # A function with convergence tokens may make no convergent call without one.
    extra = "" if writer.style.regions["hazard"] else vocabulary.function_attribute(writer)
    writer.call(type, f"{kind}.{type}.{argument.type}", [argument], f"{extra} {_EXTERNALS[kind]}")
