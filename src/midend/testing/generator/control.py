"""The control flow of a function, written as nested regions with jumps out of them.

A block's scope is what all the edges into it have in common, which is what dominates it, plus phis over the
rest. The phis of a cycle's blocks are filled in when the cycle is complete.
"""

from __future__ import annotations

from collections.abc import Callable

from midend.testing.generator import accesses, computations, vocabulary
from midend.testing.generator.computations import PREDICATES, condition
from midend.testing.generator.hazards import HAZARDS
from midend.testing.generator.writer import Callee, Label, Operand, Writer, size_of, width_of

_STATEMENTS: dict[str, Callable[[Writer], object]] = {
    "arithmetic": computations.arithmetic,
    "comparison": computations.comparison,
    "choice": computations.choice,
    "conversion": computations.conversion,
    "division": computations.division,
    "intrinsic": computations.intrinsic,
    "idiom": computations.idiom,
    "repetition": computations.repetition,
    "freeze": computations.freeze,
    "floating": computations.floating,
    "vector": computations.vector,
    "aggregate": computations.aggregate,
    "assumption": computations.assumption,
    "access": accesses.access,
    "interference": accesses.interference,
    "pointer": accesses.pointer,
    "transfer": accesses.transfer,
    "call": accesses.call,
}
_DEEPEST = 3


class OpenPhi:
    """A phi whose line is written again as entries are added."""

    def __init__(self, writer: Writer, type: str) -> None:
        self.writer = writer
        self.value = Operand("%" + writer.fresh("p"), type)
        self.entries: list[str] = []
        self.line = len(writer.lines)
        writer.write("")

    def add(self, incoming: Operand, block: str) -> None:
        value = self.value
        incoming.is_used = True
        value.is_shaky |= incoming.is_shaky
        value.room = min(value.room, incoming.room) if self.entries else incoming.room
        value.alignment = min(value.alignment, incoming.alignment) if self.entries else incoming.alignment
        self.entries.append(f"[ {incoming.text}, %{block} ]")
        self.writer.lines[self.line] = f"  {value.text} = phi {value.type} {', '.join(self.entries)}"


class Body:
    def __init__(self, writer: Writer, result: str) -> None:
        self.writer = writer
        self.result = result
        self.budget = writer.style.regions_per_function
        # The blocks that a jump from here may go to: the ends of enclosing regions, and the latches of loops.
        self.targets: list[Label] = []
        self.depth = 0
        self._regions: dict[str, Callable[[], None]] = {
            "straight": self.statements,
            "conditional": self.conditional,
            "switch": self.switch,
            "loop": self.loop,
            "array_loop": self.array_loop,
            "jump": self.jump,
            "tangle": self.tangle,
            "dead": self.dead,
            "invoke": self.invoke,
            "hazard": lambda: writer.one_of(HAZARDS)(self),
        }

    # Blocks and edges

    def label(self, stem: str) -> Label:
        return Label(self.writer.fresh(stem))

    def edge(self, target: Label) -> str:
        target.edges.append((self.writer.block, self.writer.scope.copy()))
        return f"label %{target.name}"

    def branch(self, test: Operand, if_true: Label, if_false: Label, suffix: str = "") -> None:
        test.is_used = True
        self.writer.write(f"br {test}, {self.edge(if_true)}, {self.edge(if_false)}{suffix}")

    def go_to(self, target: Label) -> None:
        self.writer.write(f"br {self.edge(target)}")

    def open(self, label: Label) -> None:
        self.writer.lines.append(f"{label.name}:")
        self.writer.block = label.name

    def incoming(self, scope: list[Operand] | None, type: str, constant_rate: float) -> Operand:
        writer = self.writer
        candidates = [value for value in scope or [] if value.type == type]
        if type == "ptr":
            return (
                writer.recent(candidates) if candidates else Operand("null", type, room=1 << 10, alignment=8)
            )
        if writer.chance(writer.style.undef_rate * 3):
            return Operand("undef", type, True)
        return (
            writer.recent(candidates)
            if candidates and not writer.chance(constant_rate)
            else writer.constant(type)
        )

    def phi_type(self) -> str:
        writer = self.writer
        if writer.chance(0.2) and writer.style.statements["pointer"]:
            return "ptr"
        return "i1" if writer.chance(0.2) else writer.integer_type()

    def start(self, label: Label) -> None:
        """Begin a block whose edges are all known."""
        writer = self.writer
        self.open(label)
        scopes = [scope for _, scope in label.edges if scope is not None]
        writer.scope = [value for value in scopes[0] if all(value in scope for scope in scopes[1:])]
        common = writer.scope.copy()
        if len(label.edges) > 1 or writer.chance(0.05):
            for _ in range(writer.one_of([0, 1, 1, 2, 3])):
                phi = OpenPhi(writer, self.phi_type())
                constant_rate = writer.one_of([0.0, 0.3, 0.9])
                chosen = {
                    block: self.incoming(scope, phi.value.type, constant_rate) for block, scope in label.edges
                }
                if writer.style.undef_rate and phi.value.type != "ptr" and writer.chance(0.5):
                    # Undef on some edges, and on the others one value that dominates them all.
                    options = [
                        self.incoming(common, phi.value.type, 0),
                        Operand("undef", phi.value.type, True),
                    ]
                    writer.random.shuffle(options)
                    chosen = {block: options[index % 2] for index, block in enumerate(chosen)}
                for block, _ in label.edges:
                    phi.add(chosen[block], block)
                writer.scope.append(phi.value)

    def finish(self) -> None:
        """Leave the function."""
        writer = self.writer
        result = "void" if self.result == "void" else str(writer.operand(self.result, 0.05))
        writer.show_unused(0)
        writer.write(f"ret {result}")

    # Regions

    def statements(self) -> None:
        writer = self.writer
        for _ in range(writer.one_of([0, 1, 1, 2, 3, 4] if self.depth else [1, 2, 4, 7])):
            _STATEMENTS[writer.weighted(writer.style.statements)](writer)

    def sequence(self) -> None:
        writer = self.writer
        self.statements()
        while self.budget > 0 and self.depth < _DEEPEST and (self.depth == 0 or writer.chance(0.5)):
            self.budget -= 1
            self.depth += 1
            self._regions[writer.weighted(writer.style.regions)]()
            self.depth -= 1
            if writer.chance(0.6):
                self.statements()

    def arm(self, label: Label, join: Label) -> None:
        self.start(label)
        known = len(self.writer.scope)
        self.targets.append(join)
        self.sequence()
        self.targets.pop()
        if self.writer.chance(0.4):
            self.writer.show_unused(known)
        self.go_to(join)

    def conditional(self) -> None:
        join = self.label("join")
        arms = [self.label("then"), self.label("else") if self.writer.chance(0.5) else join]
        self.writer.random.shuffle(arms)
        self.branch(condition(self.writer), arms[0], arms[1])
        for arm in arms:
            if arm is not join:
                self.arm(arm, join)
        self.start(join)

    def only_if(self, test: Operand, write: Callable[[], object]) -> None:
        inside, join = self.label("then"), self.label("join")
        scope = self.writer.scope.copy()
        self.branch(test, inside, join)
        self.open(inside)
        write()
        self.go_to(join)
        self.open(join)
        self.writer.scope = scope

    def switch(self) -> None:
        writer = self.writer
        tested = writer.steady(writer.integer_type())
        join = self.label("join")
        arms = [self.label("case") for _ in range(writer.random.randint(1, 4))]
        first = writer.one_of([0, 0, 1, -2])
        numbers = [first + index * writer.one_of([1, 1, 2]) for index in range(writer.random.randint(1, 6))]
        cases = {str(writer.number(tested.type, number)): writer.one_of([*arms, join]) for number in numbers}
        default = self.edge(writer.one_of([*arms, join]))
        writer.write(
            f"switch {tested}, {default} [ {' '.join(f'{k}, {self.edge(to)}' for k, to in cases.items())} ]"
        )
        arms = [arm for arm in arms if arm.edges]
        for index, arm in enumerate(arms):
            falls_through = index + 1 < len(arms) and writer.chance(0.2)
            self.arm(arm, arms[index + 1] if falls_through else join)
        self.start(join)

    def jump(self) -> None:
        """Perhaps leave: for an enclosing region's end, or the function."""
        writer = self.writer
        onward = self.label("next")
        leaves_function = not self.targets or writer.chance(0.25)
        target = self.label("leave") if leaves_function else writer.one_of(self.targets)
        test = self.exit_test() if writer.counters and writer.chance(0.5) else condition(writer)
        self.branch(test, *writer.one_of([(target, onward), (onward, target)]))
        if leaves_function:
            self.start(target)
            if writer.chance(0.75):
                self.finish()
            else:
                if writer.chance(0.7):
                    writer.call("void", "never.returns", [], "noreturn")
                writer.write("unreachable")
        self.start(onward)

    def exit_test(self) -> Operand:
        writer = self.writer
        counter = writer.recent(writer.counters)
        return writer.compare(writer.one_of(PREDICATES), counter, writer.operand(counter.type, 0.5))

    def bound(self, type: str) -> Operand:
        """Something to count to or from, which is small for most inputs."""
        writer = self.writer
        form = writer.random.randrange(8)
        if form <= 1:
            return writer.number(type, writer.random.randint(0, 9))
        if form == 2 and width_of(type) <= 8:
            return writer.constant(type)
        if form == 3:
            return writer.binary("and", writer.steady(type), 7)
        if form == 4:
            return writer.resize(writer.steady(writer.integer_type()), type)
        outer = [value for value in writer.counters if value.type == type]
        arguments = [value for value in writer.in_scope(type) if value.text.startswith("%a")]
        return writer.one_of(outer + arguments) if outer + arguments else writer.steady(type)

    def loop(self) -> None:
        writer = self.writer
        type = writer.integer_type()
        step = writer.one_of([1, 1, 1, 1, -1, -1, 2, 3, -2, 4, 0])
        stride = writer.steady(type) if writer.chance(0.12) else writer.number(type, step)
        ends = [
            writer.number(type, writer.one_of([0, 0, 1, -3])) if writer.chance(0.7) else self.bound(type),
            self.bound(type),
        ]
        first, limit = ends if step >= 0 else ends[::-1]
        direction = "l" if step >= 0 else "g"
        predicate = writer.one_of(
            ["ne", f"s{direction}t", f"s{direction}t", f"u{direction}t", f"s{direction}e", f"u{direction}e"]
        )
        if writer.chance(0.08):
            predicate = writer.one_of(PREDICATES)
        header, latch, done = self.label("loop"), self.label("latch"), self.label("done")
        tests_first = writer.chance(0.4)
        if not tests_first and writer.chance(0.5):
            self.branch(writer.compare(predicate, first, limit), header, done)
        else:
            self.go_to(header)
        outside, entry_scope = writer.block, writer.scope.copy()
        self.open(header)
        counter = OpenPhi(writer, type)
        counter.add(first, outside)
        carried = [OpenPhi(writer, self.phi_type()) for _ in range(writer.one_of([0, 1, 1, 2, 3]))]
        for phi in carried:
            phi.add(
                first
                if phi.value.type == type and writer.chance(0.2)
                else self.incoming(entry_scope, phi.value.type, 0.4),
                outside,
            )
        writer.scope += [phi.value for phi in [*carried, counter]]
        writer.counters.append(counter.value)
        writer.loop_depth += 1
        known = len(writer.scope)
        if tests_first:
            inside = self.label("body")
            if writer.chance(0.3):
                self.statements()
            self.loop_branch(predicate, counter.value, limit, inside, done, "")
            self.start(inside)
        vocabulary.declare_scopes(writer)
        self.targets += [latch, done]
        self.sequence()
        del self.targets[-2:]
        if writer.chance(0.1):
            # A second latch.
            following = self.close_cycle(counter, stride, carried)
            self.branch(
                writer.binary("and", condition(writer), writer.compare(predicate, following, limit)),
                header,
                latch,
            )
        elif latch.edges:
            self.go_to(latch)
        if latch.edges:
            self.start(latch)
        if writer.chance(0.5):
            writer.show_unused(known)
        following = self.close_cycle(counter, stride, carried)
        suffix = self.loop_metadata()
        if tests_first:
            writer.write(f"br label %{header.name}{suffix}")
        else:
            self.loop_branch(
                predicate, following if writer.chance(0.8) else counter.value, limit, header, done, suffix
            )
        writer.counters.pop()
        writer.loop_depth -= 1
        self.start(done)
        for phi in [*carried, counter]:
            if phi.value in writer.scope and writer.chance(0.5):
                writer.show(phi.value)

    def loop_metadata(self) -> str:
        writer = self.writer
        properties = ['!{!"llvm.loop.mustprogress"}'] if writer.chance(0.2) else []
        if writer.chance(writer.style.row_rate):
            properties.append(writer.one_of(vocabulary.loop_hints()))
        if not properties:
            return ""
        number = len(writer.declarations)
        writer.declarations[f"!{number}"] = f"!{number} = distinct !{{!{number}, {', '.join(properties)}}}"
        return f", !llvm.loop !{number}"

    def loop_branch(
        self, predicate: str, counter: Operand, limit: Operand, stay: Label, leave: Label, suffix: str
    ) -> None:
        writer = self.writer
        if writer.chance(0.1) and width_of(counter.type) < 64:
            extension = writer.one_of(["zext", "sext"])
            counter, limit = writer.resize(counter, "i64", extension), writer.resize(limit, "i64")
        if writer.chance(0.3):
            inverse = {"eq": "ne", "ne": "eq", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}[predicate[-2:]]
            self.branch(writer.compare(predicate[:-2] + inverse, counter, limit), leave, stay, suffix)
            return
        test = writer.compare(predicate, counter, limit)
        if writer.chance(0.12):
            other = self.exit_test() if writer.chance(0.6) else condition(writer)
            test = (
                writer.binary("and", test, other)
                if writer.chance(0.5)
                else writer.select(test, other, writer.number("i1", 0))
            )
        self.branch(test, stay, leave, suffix)

    def close_cycle(self, counter: OpenPhi, stride: Operand, carried: list[OpenPhi]) -> Operand:
        """Give the header's phis their values from this block, and return the counter's."""
        writer = self.writer
        for phi in carried:
            value = phi.value
            if value.type == "ptr":
                following = value
                if value.room >= 16:
                    following = accesses.offset_by(
                        writer, value, writer.one_of(["i8", "i16"]), writer.number("i64", 1), 0
                    )
            elif value.type != "i1" and writer.chance(0.6):
                amount = (
                    stride
                    if stride.type == value.type and writer.chance(0.3)
                    else writer.operand(value.type, 0.5)
                )
                opcode = writer.one_of(["add", "add", "add", "sub", "mul"])
                following = writer.binary(opcode, value, amount, writer.flags("nsw", "nuw"))
            else:
                following = self.incoming(writer.scope, value.type, 0.1)
            phi.add(following, writer.block)
        flags = writer.flags("nsw") or (" nsw" if writer.chance(0.3) else "")
        if not stride.text.startswith("-"):
            flags += writer.flags("nuw")
        following = writer.binary("add", counter.value, stride, flags)
        counter.add(following, writer.block)
        return following

    def array_loop(self) -> None:
        """A loop over elements, by index or by pointer, that fills, copies or sums them."""
        writer = self.writer
        element = writer.one_of(["i8", "i16", "i32"])
        index_type = writer.one_of(["i64", "i64", "i32"])
        bases = [accesses.base_pointer(writer, 32) for _ in range(2)]
        count = writer.binary("and", writer.steady(index_type), 3 if element == "i32" else 7)
        filler = (
            writer.number(element, writer.one_of([0, -1, 1]))
            if writer.chance(0.7)
            else writer.variable(element)
        )
        header, done = self.label("loop"), self.label("done")
        zero = writer.number(index_type, 0)
        step = writer.one_of([1, 1, -1])
        self.branch(writer.compare("ne", count, zero), header, done)
        outside = writer.block
        self.open(header)
        counter, total, cursor = (OpenPhi(writer, type) for type in (index_type, element, "ptr"))
        counter.add(zero if step > 0 else count, outside)
        total.add(filler, outside)
        cursor.add(bases[0], outside)
        places = []
        for base in bases:
            index = counter.value if writer.chance(0.7) else writer.binary("add", counter.value, 1, " nsw")
            places.append(accesses.offset_by(writer, base, element, writer.resize(index, "i64"), 8))
        if writer.chance(0.3):
            places[0] = cursor.value
        alignment = min(size_of(element), *(base.alignment for base in bases))
        form = writer.one_of(["fill", "copy", "sum", "update"])
        loaded = (
            filler
            if form == "fill"
            else writer.define(element, "load", "", f"{element}, {places[1]}, align {alignment}")
        )
        summed = writer.binary("add", total.value, loaded)
        if form != "sum":
            writer.write(f"store {summed if form == 'update' else loaded}, {places[0]}, align {alignment}")
        if writer.chance(0.3):
            self.statements()
        cursor.add(
            accesses.offset_by(writer, cursor.value, element, writer.number("i64", 1), 1), writer.block
        )
        total.add(summed, writer.block)
        following = writer.binary("add", counter.value, step, writer.one_of(["", " nsw"]))
        counter.add(following, writer.block)
        predicate = writer.one_of(["ne", "slt" if step > 0 else "sgt"])
        self.branch(writer.compare(predicate, following, count if step > 0 else zero), header, done)
        self.start(done)

    def tangle(self) -> None:
        """Blocks that branch to one another at random, most often irreducibly, until their fuel runs out."""
        writer = self.writer
        type = writer.integer_type()
        blocks = [self.label("tangle") for _ in range(writer.random.randint(2, 4))]
        done = self.label("done")
        test = condition(writer)
        first_values = [writer.number("i8", writer.random.randint(2, 9)), writer.operand(type)]
        outer = writer.scope.copy()
        arrivals: dict[Label, list[tuple[str, list[Operand]]]] = {block: [] for block in blocks}
        self.branch(test, blocks[0], blocks[1])
        for block in blocks[:2]:
            arrivals[block].append((writer.block, first_values))
        phis: dict[Label, list[OpenPhi]] = {}
        for index, block in enumerate(blocks):
            self.open(block)
            phis[block] = [OpenPhi(writer, "i8"), OpenPhi(writer, type)]
            writer.scope = [*outer, phis[block][1].value]
            self.statements()
            fuel = writer.binary("add", phis[block][0].value, -1)
            values = [fuel, writer.variable(type)]
            # Each block leads to the next, so all are reached; the last one checks the fuel.
            successors = [blocks[(index + 1) % len(blocks)], writer.one_of([*blocks, done])]
            test = writer.compare("slt", fuel, writer.number("i8", 1))
            if index + 1 == len(blocks):
                successors = [done, writer.one_of(blocks)]
            elif writer.chance(0.5):
                test = writer.binary("or", test, condition(writer))
            self.branch(test, successors[0], successors[1])
            for successor in successors:
                arrivals.setdefault(successor, []).append((writer.block, values))
        for block in blocks:
            for source, values in arrivals[block]:
                for phi, value in zip(phis[block], values):
                    phi.add(value, source)
        self.start(done)

    def dead(self) -> None:
        """An unreachable cycle that uses its own results, and has an edge into live code."""
        writer = self.writer
        onward, cycle = self.label("next"), self.label("dead")
        self.go_to(onward)
        self.open(cycle)
        type = writer.integer_type()
        name = "%" + writer.fresh("d")
        writer.write(
            f"{name} = {writer.one_of(['add', 'and', 'xor'])} {type} {name}, {writer.constant(type).text}"
        )
        writer.write(f"{name}.test = icmp eq {type} {name}, 0")
        target = writer.one_of([*self.targets, onward])
        writer.write(f"br i1 {name}.test, label %{cycle.name}, label %{target.name}")
        target.edges.append((cycle.name, None))
        self.start(onward)

    def invoke(self) -> None:
        writer = self.writer
        writer.throws = True
        pad, join = self.label("pad"), self.label("join")
        for _ in range(writer.one_of([1, 1, 2])):
            type = writer.integer_type()
            callee = Callee(f"@throws.{type}", type, [type])
            if writer.callees and writer.chance(0.8):
                callee = writer.one_of(writer.callees)
            else:
                writer.declarations.setdefault(
                    callee.name, f"declare {type} {callee.name}({type}) willreturn"
                )
            text = accesses.call_text(writer, callee)
            normal = self.label("normal")
            unwind = self.edge(pad)
            prefix = ""
            if callee.result != "void":
                writer.scope.append(Operand("%" + writer.fresh("v"), callee.result))
                prefix = f"{writer.scope[-1].text} = "
            writer.write(f"{prefix}invoke {text} to {self.edge(normal)} unwind {unwind}")
            self.start(normal)
            self.statements()
        self.go_to(join)
        self.start(pad)
        catches = writer.chance(0.6)
        name = "%" + writer.fresh("e")
        writer.write(f"{name} = landingpad {{ ptr, i32 }} {'catch ptr null' if catches else 'cleanup'}")
        self.statements()
        if catches:
            self.go_to(join)
        else:
            writer.write(f"resume {{ ptr, i32 }} {name}")
        self.start(join)
