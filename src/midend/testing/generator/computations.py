"""Statements that compute a value and touch no memory."""

from __future__ import annotations

from midend.testing.generator.writer import Operand, Writer, lane_count, lane_type, width_of, with_lane

PREDICATES = "eq ne eq ne ult ule ugt uge slt sle sgt sge".split()
_FLOAT_PREDICATES = "oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge".split()
_WRAPPING = ("nuw", "nsw")
_FLAGS = {
    "add": _WRAPPING,
    "sub": _WRAPPING,
    "mul": _WRAPPING,
    "shl": _WRAPPING,
    "trunc": _WRAPPING,
    "or": ("disjoint",),
    "lshr": ("exact",),
    "ashr": ("exact",),
    "udiv": ("exact",),
    "sdiv": ("exact",),
    "zext": ("nneg",),
    "icmp": ("samesign",),
    "getelementptr": ("inbounds", "nuw"),
}
_COMMUTATIVE = ("add", "mul", "and", "or", "xor")


def _suffix(type: str) -> str:
    lane = {"float": "f32", "double": "f64"}.get(lane_type(type), lane_type(type))
    return f"v{lane_count(type)}{lane}" if type.startswith("<") else lane


def arithmetic(writer: Writer, type: str = "") -> Operand:
    type = type or writer.integer_type()
    opcode = writer.one_of("add add add sub sub mul and and or xor shl lshr ashr".split())
    left = writer.operand(type, 0.12)
    if opcode not in ("shl", "lshr", "ashr") or writer.chance(0.1):
        right = writer.operand(type, 0.5)
    elif writer.chance(0.8):
        right = writer.number(
            type, writer.one_of([1, width_of(type) - 1, writer.random.randrange(width_of(type))])
        )
    else:
        right = writer.binary("and", writer.variable(type), (1 << width_of(type).bit_length() - 1) - 1)
    return writer.binary(opcode, left, right, writer.flags(*_FLAGS.get(opcode, ())))


def comparison(writer: Writer) -> Operand:
    type = writer.integer_type()
    right = writer.constant(type) if writer.chance(0.6) else writer.steady(type)
    flags = writer.flags("samesign") if writer.chance(0.3) else ""
    return writer.compare(writer.one_of(PREDICATES), writer.steady(type), right, flags)


def condition(writer: Writer) -> Operand:
    """Something to branch on. It is often one that was tested before."""
    known = [value for value in writer.in_scope("i1") if not value.is_shaky]
    if writer.chance(0.02):
        return writer.constant("i1")
    value = writer.recent(known) if known and writer.chance(0.45) else comparison(writer)
    if value.is_shaky and writer.chance(0.8):
        value = writer.define("i1", "freeze", "", str(value))
    value.is_used = True
    return value


def choice(writer: Writer) -> None:
    first = condition(writer) if writer.chance(0.7) else writer.variable("i1")
    if writer.chance(0.55):
        type = writer.integer_type()
        writer.select(first, writer.operand(type), writer.operand(type))
        return
    second = comparison(writer) if writer.chance(0.6) else writer.variable("i1")
    second.is_used = True
    form = writer.one_of(["and", "or", "xor", "&&", "&&", "||"])
    if form == "&&":
        writer.select(first, second, writer.number("i1", 0))
    elif form == "||":
        writer.select(first, writer.number("i1", 1), second)
    else:
        writer.binary(form, first, second if writer.chance(0.8) else 1)


def conversion(writer: Writer) -> None:
    types = [*writer.style.integers, "i1", writer.one_of(["i8", "i16", "i32", "i64"])]
    value = writer.resize(writer.variable(writer.one_of(types)), writer.one_of(types))
    if value.type not in writer.style.integers:
        if writer.chance(0.6):
            value = arithmetic(writer, value.type)
        writer.resize(value, writer.integer_type())


def division(writer: Writer) -> None:
    type = writer.integer_type()
    opcode = writer.one_of(["udiv", "sdiv", "urem", "srem"])
    if writer.chance(0.55):
        divisor = writer.number(type, writer.one_of([1, 2, 3, 3, 4, 5, 7, 8, -2, -1]))
        divisor = writer.number(type, 1) if divisor.text == "0" else divisor
    else:
        divisor = writer.steady(type)
        if writer.chance(0.4):
            divisor = writer.binary("or", divisor, 1)
    writer.binary(opcode, writer.operand(type, 0.1), divisor, writer.flags(*_FLAGS.get(opcode, ())))


def intrinsic(writer: Writer, type: str = "") -> None:
    type = type or writer.integer_type()
    name = writer.one_of(
        "smin smax umin umax smin smax umin umax abs ctpop ctlz cttz bitreverse bswap fshl fshr uadd.sat sadd.sat "
        "usub.sat ssub.sat overflow overflow expect scmp ucmp".split()
    )
    arguments = [writer.variable(type)]
    result = type
    if name == "bswap" and width_of(type) % 16:
        name = "ctpop"
    if name in ("abs", "ctlz", "cttz"):
        arguments.append(writer.number("i1", bool(writer.flags("poison"))))
    elif name == "expect":
        arguments.append(writer.number(type, 1))
    elif name in ("fshl", "fshr"):
        arguments += [writer.one_of([arguments[0], writer.operand(type)]), writer.operand(type, 0.7)]
    elif name not in ("ctpop", "bitreverse", "bswap"):
        arguments.append(writer.operand(type))
    if name == "overflow":
        name = writer.one_of("su") + writer.one_of(["add", "sub", "mul"]) + ".with.overflow"
        result = f"{{ {type}, {with_lane(type, 'i1')} }}"
    elif name.endswith("cmp"):
        name += "." + _suffix(type)
    value = writer.call(result, f"llvm.{name}.{_suffix(type)}", arguments)
    if result != type:
        value.is_used = True
        for index, member in enumerate([type, with_lane(type, "i1")]):
            if writer.chance(0.8):
                writer.define(member, "extractvalue", "", f"{value}, {index}", value)


def idiom(writer: Writer) -> None:
    """The shapes that peephole rules look for, and their near misses."""
    type = writer.integer_type()
    x = writer.variable(type)
    y = writer.operand(type)
    width = width_of(type)
    predicate = writer.one_of(PREDICATES)
    form = writer.random.randrange(6)
    if form == 0:
        test = writer.compare(predicate, x, y)
        writer.select(test, *writer.one_of([(x, y), (y, x), (x, writer.constant(type))]))
    elif form == 1:
        test = writer.compare(predicate, x, writer.number(type, writer.one_of([0, -1, 1])))
        negated = writer.binary("sub", writer.number(type, 0), x, writer.flags("nsw"))
        writer.select(test, *writer.one_of([(x, negated), (negated, x)]))
    elif form == 2:
        amount = writer.random.randrange(1, width)
        first, second = writer.one_of([("shl", "lshr"), ("shl", "ashr"), ("lshr", "shl"), ("ashr", "shl")])
        shifted = writer.binary(first, x, amount, writer.flags(*_FLAGS[first]))
        if writer.chance(0.5):
            writer.binary(second, shifted, amount, writer.flags(*_FLAGS[second]))
        else:
            writer.binary("or", shifted, writer.binary(second, x, width - amount))
    elif form == 3:
        first_test = writer.compare(predicate, x, y)
        second_test = writer.compare(writer.one_of(PREDICATES), x, writer.one_of([y, writer.constant(type)]))
        writer.binary(writer.one_of(["and", "or", "xor"]), first_test, second_test)
    else:
        opcodes = ["add", "sub", "mul", "and", "or", "xor"]
        inner, other, outer = (writer.one_of(opcodes) for _ in range(3))
        left = writer.binary(inner, x, y, writer.flags(*_FLAGS.get(inner, ())))
        right = writer.one_of([x, y, writer.constant(type)])
        if writer.chance(0.5):
            right = writer.binary(other, writer.one_of([x, y]), right, writer.flags(*_FLAGS.get(other, ())))
        if form == 4:
            writer.binary(outer, left, right, writer.flags(*_FLAGS.get(outer, ())))
        else:
            writer.compare(predicate, left, right)


def repetition(writer: Writer) -> None:
    """An earlier instruction again, perhaps with other flags or with its operands exchanged."""
    earlier = [value for value in writer.scope if value.recipe is not None]
    if not earlier:
        return
    flagged = [value for value in earlier if value.recipe is not None and value.recipe[1]]
    original = writer.recent(flagged if flagged and writer.chance(0.5) else earlier)
    assert original.recipe is not None
    opcode, flags, rest = original.recipe
    if opcode in _FLAGS and writer.chance(0.6):
        flags = "".join(f" {flag}" for flag in _FLAGS[opcode] if flag not in flags and writer.chance(0.3))
    if opcode in _COMMUTATIVE and original.type.startswith("i") and writer.chance(0.3):
        left, right = rest.split(" ", 1)[1].split(", ")
        rest = f"{original.type} {right}, {left}"
    copy = writer.define(original.type, opcode, flags, rest, original)
    if not writer.loop_depth and writer.chance(0.4):
        writer.show(copy)
    copy.room = original.room
    copy.alignment = original.alignment


def freeze(writer: Writer) -> None:
    type = writer.one_of([writer.integer_type(), "i1"])
    writer.define(type, "freeze", "", str(writer.operand(type, 0.1)))


def assumption(writer: Writer) -> None:
    type = writer.integer_type()
    predicate, bound = writer.one_of([("ult", 100), ("ne", 0), ("sgt", -1), ("slt", 8), ("ne", 3)])
    test = writer.compare(predicate, writer.steady(type), writer.number(type, bound))
    test.is_used = True
    writer.call("void", "llvm.assume", [test])


def floating(writer: Writer) -> None:
    type = writer.one_of(["float", "double", "double"])
    flags = writer.flags("nnan", "ninf", "nsz")
    form = writer.random.randrange(10)
    if form == 0 or not writer.in_scope(type):
        number = writer.variable(writer.integer_type())
        writer.define(type, writer.one_of(["sitofp", "uitofp"]), "", f"{number} to {type}", number)
        return
    x = writer.variable(type)
    if form <= 4:
        writer.binary(writer.one_of(["fadd", "fsub", "fmul", "fdiv", "frem"]), x, writer.operand(type), flags)
    elif form == 5:
        writer.define(type, "fneg", flags, str(x), x)
    elif form == 6:
        y = writer.operand(type)
        test = writer.compare(writer.one_of(_FLOAT_PREDICATES), x, y, flags)
        if writer.chance(0.5):
            writer.select(test, x, y)
    elif form == 7:
        result = writer.integer_type()
        writer.define(result, writer.one_of(["fptosi", "fptoui"]), "", f"{x} to {result}", x).is_shaky = True
    elif form == 8:
        opcode, result = ("fpext", "double") if type == "float" else ("fptrunc", "float")
        writer.define(result, opcode, "", f"{x} to {result}", x)
    else:
        name, arity = writer.one_of(
            [
                ("fabs", 1),
                ("sqrt", 1),
                ("floor", 1),
                ("copysign", 2),
                ("minnum", 2),
                ("maximum", 2),
                ("fma", 3),
            ]
        )
        writer.call(
            type, f"llvm.{name}.{_suffix(type)}", [x, *(writer.operand(type) for _ in range(arity - 1))]
        )


def vector(writer: Writer) -> None:
    lane = writer.style.integers[0]
    count = 2 if width_of(lane) > 8 else 4
    type = f"<{count} x {lane}>"
    index = writer.number("i32", writer.random.randrange(count + writer.chance(0.1)))
    form = writer.random.randrange(10)
    x = writer.variable(type)
    if form <= 1 or not writer.in_scope(type):
        element = writer.variable(lane)
        writer.define(type, "insertelement", "", f"{x}, {element}, {index}", x, element)
    elif form == 2:
        writer.define(lane, "extractelement", "", f"{x}, {index}", x)
    elif form == 3:
        y = writer.operand(type)
        picks = [writer.one_of([*map(str, range(2 * count)), "poison"]) for _ in range(count)]
        mask = f"<{count} x i32> <{', '.join('i32 ' + pick for pick in picks)}>"
        writer.define(type, "shufflevector", "", f"{x}, {y}, {mask}", x, y).is_shaky |= "poison" in picks
    elif form == 4:
        y = writer.operand(type)
        writer.select(
            writer.compare(writer.one_of(PREDICATES), x, y), x, writer.one_of([y, writer.operand(type)])
        )
    elif form == 5:
        whole = f"i{count * width_of(lane)}"
        number = writer.define(whole, "bitcast", "", f"{x} to {whole}", x)
        writer.define(type, "bitcast", "", f"{writer.binary('lshr', number, width_of(lane))} to {type}", x)
    elif form == 6:
        name = writer.one_of(["add", "and", "xor", "umax", "smin"])
        writer.call(lane, f"llvm.vector.reduce.{name}.{_suffix(type)}", [x])
    elif form == 7:
        intrinsic(writer, type)
    else:
        arithmetic(writer, type)


def aggregate(writer: Writer) -> None:
    members = [writer.style.integers[0], writer.style.integers[-1]]
    type = f"{{ {', '.join(members)} }}"
    index = writer.random.randrange(2)
    if writer.in_scope(type) and writer.chance(0.5):
        whole = writer.variable(type)
        writer.define(members[index], "extractvalue", "", f"{whole}, {index}", whole)
    else:
        whole = writer.operand(type)
        member = writer.operand(members[index], 0.2)
        writer.define(type, "insertvalue", "", f"{whole}, {member}, {index}", whole, member)
