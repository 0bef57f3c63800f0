"""Whole modules: one function for function passes, or several with globals and linkages for module passes."""

from __future__ import annotations

import random

from midend.testing.generator import accesses, vocabulary
from midend.testing.generator.control import Body
from midend.testing.generator.writer import Callee, Operand, Style, Writer, size_of

_X86 = ("x86_64-unknown-linux-gnu", "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128", "")
_POWER = ("powerpc64le-unknown-linux-gnu", "e-m:e-Fn32-i64:64-i128:128-n32:64-S128", ' "target-cpu"="pwr9"')
_BIG_POWER = ("powerpc64-unknown-linux-gnu", "E-m:e-Fi64-i64:64-i128:128-n32:64-S128", ' "target-cpu"="pwr9"')
_LINKAGES = ["internal "] * 5 + [
    "private ",
    "linkonce_odr ",
    "available_externally ",
    "weak ",
    "linkonce ",
    "",
]
_PARAMETER_ROOM = 128


class ModuleWriter:
    def __init__(self, source: random.Random, several_functions: bool) -> None:
        self.random = source
        self.style = Style(source)
        self.several_functions = several_functions
        self.triple, self.layout, self.cpu = source.choice([_X86] * 6 + [_POWER] * 3 + [_BIG_POWER])
        self.declarations: dict[str, str] = {}
        self.variables: list[Operand] = []
        self.callees: list[Callee] = []
        self.parts: list[str] = []

    def write(self) -> str:
        self.parts.append(f'target datalayout = "{self.layout}"\ntarget triple = "{self.triple}"\n')
        self.parts.append("@array = global [32 x i32] zeroinitializer, align 16")
        self.variables.append(Operand("@array", "ptr", room=128, alignment=16))
        for index in range(self.random.choice([1, 2, 4] if self.several_functions else [0, 1])):
            self._variable(f"@g{index}")
        if self.several_functions:
            self.style.statements["call"] = self.random.choice([2, 5])
            self.style.statements["access"] = self.random.choice([0, 3, 6])
            self.style.regions_per_function = min(self.style.regions_per_function, 2)
            for index in range(self.random.randint(1, 3)):
                self._function(f"@helper{index}", self.random.choice(_LINKAGES), True)
        for name in ["@f", "@h"][: self.random.choice([1, 2]) if self.several_functions else 1]:
            self._function(name, "", False)
        return "\n".join([*self.parts, *self.declarations.values()]) + "\n"

    def _variable(self, name: str) -> None:
        writer = Writer(self.random, self.style, self.declarations)
        type = accesses.stored_type(writer)
        linkage = (
            writer.one_of(["internal ", "internal ", "internal ", "weak ", ""])
            if self.several_functions
            else ""
        )
        self.parts.append(f"{name} = {linkage}global {writer.constant(type)}, align 16")
        self.variables.append(Operand(name, "ptr", room=size_of(type), alignment=16))

    def _parameter(self, writer: Writer, index: int, type: str, callee: Callee, is_helper: bool) -> str:
        value = Operand(f"%a{index}", type, is_used=True)
        marks = " noundef" if writer.chance(0.3) else ""
        if type == "ptr":
            value.room, value.alignment = (32, 1) if is_helper else (_PARAMETER_ROOM, 8)
            marks += writer.one_of(
                ["", "", "", " nonnull", f" dereferenceable({value.room}) align {value.alignment}"]
            )
            if writer.chance(0.35 if self.style.regions["hazard"] else 0.15):
                marks += " noalias"
            elif is_helper and writer.chance(0.15):
                marks = callee.marks[index] = " byval([32 x i8]) align 1"
        elif type in ("i8", "i32", "i64") and writer.chance(self.style.flag_rate / 3):
            marks += f" range({type} {writer.one_of([0, 1, -2])}, {writer.one_of([8, 100])})"
        writer.scope.append(value)
        return f"{type}{marks} {value.text}"

    def _function(self, name: str, linkage: str, is_helper: bool) -> None:
        style = self.style
        writer = Writer(self.random, style, self.declarations)
        # A copy of another module's function cannot mention what is private to this one.
        is_copy = linkage == "available_externally "
        writer.callees = [] if is_copy else self.callees.copy()
        writer.scope += self.variables[:1] if is_copy else self.variables
        types = [writer.integer_type() for _ in range(writer.random.randint(1, 3))]
        types += ["i1"] * writer.one_of([0, 0, 1, 2])
        if (
            any(style.statements[kind] for kind in ("access", "interference", "transfer"))
            or style.regions["array_loop"]
            or style.regions["hazard"]
        ):
            types += ["ptr"] * writer.one_of([0, 1, 2, 2])
        if style.statements["floating"]:
            types.append("double")
        result = writer.one_of([*style.integers, *style.integers, "i1", "void"])
        convention = "fastcc " if linkage == "internal " and writer.chance(0.2) else ""
        callee = Callee(name, result, types, convention)
        parameters = [
            self._parameter(writer, index, type, callee, is_helper) for index, type in enumerate(types)
        ]
        body = Body(writer, result)
        ended = self._locals(writer) if style.has_locals else []
        if writer.chance(0.15) and not is_copy:
            self._table_lookup(writer)
        if writer.callees and not is_helper:
            accesses.call(writer)
        body.sequence()
        if writer.chance(0.2 if is_helper else 0.04):
            self._recursion(body, callee)
        for local in ended:
            writer.call("void", "llvm.lifetime.end.p0", [local])
        body.finish()
        attributes = " mustprogress" if writer.chance(0.25) else ""
        extra = "" if style.regions["hazard"] else vocabulary.function_attribute(writer)
        attributes += extra or writer.one_of(
            ["", "", "", " alwaysinline", " noinline"] if is_helper else [""]
        )
        if writer.chance(0.08):
            attributes += " memory(argmem: readwrite, inaccessiblemem: readwrite)"
        attributes += self.cpu
        if writer.throws:
            self.declarations["personality"] = "declare i32 @__gxx_personality_v0(...)"
            attributes += " personality ptr @__gxx_personality_v0"
        header = f"\ndefine {linkage}{convention}{result} {name}({', '.join(parameters)}){attributes} {{"
        self.parts += [header, "entry:", *writer.lines, "}"]
        if is_helper:
            self.callees.append(callee)

    def _locals(self, writer: Writer) -> list[Operand]:
        """Write the allocas, and return those whose lifetime is marked."""
        locals_: list[tuple[Operand, str]] = []
        for _ in range(writer.random.randint(1, 3)):
            type = accesses.stored_type(writer)
            shape, room = writer.one_of(
                [(type, size_of(type))] * 3
                + [
                    (f"[4 x {type}]", 4 * size_of(type)),
                    ("{ i32, i16, [2 x i8], i64 }", 16),
                    ("[32 x i8]", 32),
                ]
            )
            local = writer.define("ptr", "alloca", "", f"{shape}, align 8")
            local.room, local.alignment, local.recipe = room, 8, None
            locals_.append((local, type if shape == type else ""))
        marked = [local for local, _ in locals_ if writer.chance(0.3)]
        for local, type in locals_:
            if local in marked:
                writer.call("void", "llvm.lifetime.start.p0", [local])
            if type and writer.chance(0.85):
                writer.write(f"store {writer.operand(type)}, {local}, align 8")
            elif writer.chance(0.8):
                accesses.set_bytes(
                    writer,
                    local,
                    writer.number("i8", writer.one_of([0, 1])),
                    writer.number("i64", local.room),
                )
        return marked

    def _table_lookup(self, writer: Writer) -> None:
        """A load from a constant, which is never among the pointers in scope, lest something store to it."""
        linkage = writer.one_of(["private", "internal", "weak"])
        self.declarations.setdefault(
            "table", f"@table = {linkage} constant [4 x i16] [i16 1, i16 -2, i16 300, i16 1]"
        )
        index = writer.number("i64", writer.random.randrange(4))
        if writer.chance(0.5):
            index = writer.binary("and", writer.steady("i64"), 3)
        writer.define("ptr", "getelementptr", " inbounds", f"[4 x i16], ptr @table, i64 0, {index}")
        place = writer.scope.pop()
        type = writer.one_of(["i16", "i16", "i8"])
        writer.resize(writer.define(type, "load", "", f"{type}, {place}, align 1"), writer.integer_type())

    def _recursion(self, body: Body, callee: Callee) -> None:
        """A call of the function itself, often in tail position, with a first argument that shrinks to
        zero."""
        writer = body.writer
        depth = Operand("%a0", callee.parameters[0])
        again, done = body.label("again"), body.label("done")
        body.branch(writer.compare("ne", depth, writer.number(depth.type, 0)), again, done)
        body.start(again)
        smaller = writer.binary("lshr", depth, (int(depth.type[1:]) + 3) // 4)
        opcode = "musttail call" if not callee.marks and writer.chance(0.25) else "call"
        if opcode != "call":
            # The frame is gone by the time of the call.
            writer.scope = [
                each for each in writer.scope if each.type != "ptr" or each.text[:2] in ("%a", "@a")
            ]
        start, _, arguments = accesses.call_text(writer, callee).partition("(")
        text = f"{start}({smaller}{',' + arguments.partition(',')[2] if len(callee.parameters) > 1 else ')'}"
        if callee.result == "void":
            writer.write(f"{opcode} {text}")
            writer.write("ret void")
        else:
            value = writer.define(callee.result, opcode, "", text)
            if opcode == "call" and writer.chance(0.5):
                opcode = writer.one_of(["add", "mul", "sub", "xor"])
                other = writer.one_of(
                    [each for each in writer.in_scope(value.type) if each is not value]
                    or [writer.constant(value.type)]
                )
                value = writer.binary(opcode, value, other, "" if opcode == "xor" else writer.flags("nsw"))
            writer.write(f"ret {value}")
        body.start(done)


def random_module(source: random.Random, several_functions: bool = False) -> str:
    """The text of a valid module."""
    return ModuleWriter(source, several_functions).write()
