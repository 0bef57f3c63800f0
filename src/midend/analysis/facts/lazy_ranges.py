"""Lazy value ranges: the constant or range of a value at an instruction or on an edge, on demand.

The fact of a value in its own block comes from its operands. In any other block it is the join, over the edges
that come in, of the fact in the predecessor met with what the edge says. Questions wait on an explicit stack: an
attempt that lacks an answer pushes that question, and is made again later. A question that is on the stack
already, or over the budget, gets a safe answer, so the search ends. Answers live in the function's memo.

Ranks cut the search short. Supports lead from the entry to a block through blocks of lower rank alone; if none of
those tests the value, nothing can be learnt on the way, and the definition's fact is the answer.

A pointer that compared equal to a constant has that constant as its fact. It need not have its provenance, so
the constant, even null, decides comparisons but must not be put in its place.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.constraints import Constraints, Tests
from midend.analysis.facts.lattice import ANYTHING, NOTHING, Fact, of_constant
from midend.analysis.facts.transfer import input_count, stated_fact, transfer
from midend.analysis.facts.values import is_never_undef_or_poison
from midend.cfg.dominators import dominators
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.constants import Constant
from midend.ir.function import Argument, Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.memo import Entry, MemoTable
from midend.ir.types import I1
from midend.ir.value import Value
from midend.support.budget import Budget
from midend.support.errors import StaleAnalysisError
from midend.support.ranges import Range

_QUESTIONS_PER_QUERY: Final = 160
_WIDEST_JOIN: Final = Budget("facts.lazy_ranges: widest join", 64)


@final
class _Question:
    def __init__(self, value: Value, block: Block, entry: Entry) -> None:
        self.value = value
        self.block = block
        self.entry = entry
        # How many edges of a join are done, and what they gave.
        self.done = 0
        self.joined = NOTHING
        # If a cycle came back to it: how many answers had been found by then. The later ones are provisional.
        self.lasting_answers = -1


@final
class LazyRanges(Constraints):
    def __init__(self, function: Function, use_dominators: bool) -> None:
        """Get one from `lazy_ranges`."""
        super().__init__(function.memo)
        self.function = function
        self._use_dominators = use_dominators
        self._table: MemoTable[Fact] = MemoTable(function)
        self._open: dict[object, _Question] = {}
        self._answered: list[object] = []
        self._budget = _QUESTIONS_PER_QUERY
        self._missing: tuple[Value, Block] | None = None
        self._tests: dict[Value, Tests] = {}
        self._tests_epoch = function.epoch

    def at(self, value: Value, instruction: Instruction) -> Fact:
        """What holds just before an instruction."""
        self._begin_query()
        while True:
            fact = self._before(value, instruction)
            if self._is_complete():
                return fact

    def on_edge(self, value: Value, source: Block, target: Block) -> Fact:
        """What holds of a value, which is there at the end of `source`, if control goes on to `target`."""
        self._begin_query()
        while True:
            fact = self._on_edge(value, source, target)
            if self._is_complete():
                return fact

    def given(self, value: Value, condition: Value, truth: bool, block: Block) -> Fact:
        """What a boolean with this value says. If the boolean can be undef, that is true of one use alone."""
        self._begin_query()
        while True:
            fact = self.from_condition(value, condition, truth, block)
            if self._is_complete():
                return fact

    def range_at(self, value: Value, instruction: Instruction) -> Range:
        return self.at(value, instruction).certain_range(value.type)

    def _begin_query(self) -> None:
        self._budget = _QUESTIONS_PER_QUERY
        if self._tests_epoch != self.function.epoch:
            self._tests_epoch = self.function.epoch
            self._tests = {}

    def _is_void(self) -> bool:
        """Whether the present attempt has lacked an answer."""
        return self._missing is not None

    def _is_complete(self) -> bool:
        """Whether the last attempt had all that it needed. If not, work out the first thing that it lacked."""
        if not self._is_void():
            return True
        stack: list[_Question] = []
        while True:
            missing = self._missing
            if missing is not None:
                self._missing = None
                self._budget -= 1
                key: object = missing
                value, block = missing
                stack.append(_Question(value, block, self._table.begin(key)))
                # Every cycle has a phi or a block between definition and use, and is best cut there.
                if value.opcode == op.PHI or block is not self._home(value):
                    self._open[key] = stack[-1]
            question = stack[-1]
            fact = self._attempt(question)
            if not self._is_void():
                self._finish(stack.pop(), fact)
                if not stack:
                    self._answered.clear()
                    return False

    def _finish(self, question: _Question, fact: Fact) -> None:
        if question.lasting_answers >= 0 and question.value.opcode == op.PHI:
            # They are true, but will be sharper once the phi is known. They still pass evictions on to it.
            for key in self._answered[question.lasting_answers :]:
                self._table.entries.pop(key, None)
        self._table.finish(question.entry, fact)
        self._open.pop(question.entry.key, None)
        self._answered.append(question.entry.key)

    def _home(self, value: Value) -> Block | None:
        if isinstance(value, Instruction):
            return value.parent
        return self.function.first if isinstance(value, Argument) else None

    def _tests_of(self, value: Value) -> Tests:
        tests = self._tests.get(value)
        if tests is None:
            tests = self._tests[value] = Tests(value)
        return tests

    def need(self, value: Value, block: Block) -> Fact:
        """The fact at the start of a block, or at the definition. If it is missing, this attempt is void."""
        if isinstance(value, Constant):
            return of_constant(value)
        home = self._home(value)
        if home is None or self._is_void():
            return ANYTHING
        if block is not home:
            lowest = self._tests_of(value).lowest_rank
            if lowest is None or 0 <= block.rank <= lowest:
                block = home
        key: object = (value, block)
        entry = self._table.find(key)
        if entry is not None:
            return self._table.answer(entry)
        waiting = self._open.get(key)
        if waiting is not None and waiting.lasting_answers < 0:
            waiting.lasting_answers = len(self._answered)
        if self._budget > 0 and waiting is None:
            self._missing = (value, block)
        elif block is not home:
            return self.need(value, home)
        return ANYTHING

    def _before(self, value: Value, instruction: Instruction) -> Fact:
        block = instruction.block
        fact = self.need(value, block)
        if fact.is_decided or self._is_void() or isinstance(value, Constant):
            return fact
        for witness in self._tests_of(value).witnesses:
            if witness.parent is block and witness.comes_before(instruction):
                fact = fact.meet(self.from_witness(value, witness))
        return fact

    def _on_edge(self, value: Value, source: Block, target: Block) -> Fact:
        if isinstance(value, Constant):
            return of_constant(value)
        return self._before(value, source.terminator).meet(self.from_edge(value, source, target))

    def _attempt(self, question: _Question) -> Fact:
        value, block = question.value, question.block
        home = self._home(value)
        if home is not None and block is not home:
            return self._join_edges(question, self.need(value, home))
        self.memo.read(value)
        if not isinstance(value, Instruction):
            return stated_fact(value)
        if isinstance(value, Phi):
            return self._join_inputs(question, value)
        if value.opcode == op.FREEZE and is_never_undef_or_poison(value.operands[0]):
            return self._before(value.operands[0], value)
        count = 0 if value.opcode == op.GETELEMENTPTR else input_count(value)
        if count == 0:
            return ANYTHING if value.row.is_pure and not value.type.is_pointer else stated_fact(value)
        inputs = [self._before(value.operands[index], value) for index in range(count)]
        if self._is_void():
            return ANYTHING
        if value.opcode == op.SELECT and value.operands[0].type is I1:
            inputs[1] = self._arm(value, 1, inputs[1])
            inputs[2] = self._arm(value, 2, inputs[2])
        fact = transfer(value, inputs)
        return fact.meet(stated_fact(value)) if value.opcode == op.CALL and fact.members is None else fact

    def _arm(self, select: Instruction, index: int, fact: Fact) -> Fact:
        arm = select.operands[index]
        if fact.is_decided:
            return fact
        known = self.from_condition(arm, select.operands[0], index == 1, select.block)
        if known is ANYTHING:
            return fact
        # The test and the arm may see different values of an undef.
        return fact.meet(known).or_undef(not is_never_undef_or_poison(select.operands[0]))

    def _join_inputs(self, question: _Question, phi: Phi) -> Fact:
        if not _WIDEST_JOIN.allows(len(phi.operands)):
            return ANYTHING
        self.memo.read_edges(question.block)
        while question.done < len(phi.operands) and question.joined is not ANYTHING:
            incoming = phi.operands[question.done]
            if incoming is not phi:
                fact = self._on_edge(incoming, phi.blocks[question.done], question.block)
                if self._is_void():
                    return ANYTHING
                question.joined = question.joined.join(fact)
            question.done += 1
        if len(phi.blocks) == 2 and max(phi.blocks[0].rank, phi.blocks[1].rank) >= question.block.rank:
            # The cycle was cut short, but the shape of a counter still says something.
            return question.joined.meet(stated_fact(phi))
        return question.joined

    def _join_edges(self, question: _Question, defined: Fact) -> Fact:
        value, block = question.value, question.block
        predecessors = block.predecessors
        if defined.is_decided or self._is_void() or not predecessors:
            return defined
        self.memo.read_edges(block)
        if not _WIDEST_JOIN.allows(len(predecessors)):
            above = dominators(self.function).immediate(block) if self._use_dominators else None
            if above is None:
                return defined
            self.memo.read_cfg()
            return self._before(value, above.terminator)
        # The earliest predecessor is the likeliest to know nothing, which ends the search.
        first = 0
        for index in range(1, len(predecessors)):
            if predecessors[index].rank < predecessors[first].rank:
                first = index
        while question.done < len(predecessors):
            source = predecessors[(first + question.done) % len(predecessors)]
            if not self._is_back_edge(source, block):
                fact = self._on_edge(value, source, block)
                if self._is_void():
                    return ANYTHING
                question.joined = question.joined.join(fact)
                if question.joined.join(defined) is question.joined:
                    return defined
            question.done += 1
        return question.joined

    def _is_back_edge(self, source: Block, block: Block) -> bool:
        """A value from outside a loop comes back to the header as it was, so such an edge adds nothing."""
        if source is block:
            return True
        if (
            self._use_dominators
            and source.rank >= block.rank
            and dominators(self.function).dominates(block, source)
        ):
            self.memo.read_cfg()
            return True
        return False

    def check(self) -> None:
        self.memo.drain()
        fresh = LazyRanges(self.function, self._use_dominators)
        for key, entry in list(self._table.entries.items()):
            assert isinstance(key, tuple)
            value, block = key
            cached = self._table.answer(entry)
            if value.erased or block.erased or cached.range is None or cached.undef:
                continue
            fresh._begin_query()
            fact = fresh.need(value, block)
            while not fresh._is_complete():
                fact = fresh.need(value, block)
            if fact.range is None or fact.undef or cached.range.overlaps(fact.range):
                continue
            # Where control never comes, any two answers are true. The tests that show it lie above, and are checked.
            if not (fresh._rules_out(block) or self._rules_out(block)):
                raise StaleAnalysisError(f"the range of {value.label()} in {block.label()} is stale")
        self.memo.homes.pop()

    def _rules_out(self, block: Block) -> bool:
        """Whether it, or a block that dominates it, is entered only by edges whose tests cannot pass."""
        tree = dominators(self.function)
        above: Block | None = block
        while above is not None and above.predecessors:
            if all(self._is_never_taken(source, above) for source in above.predecessors):
                return True
            above = tree.immediate(above)
        return False

    def _is_never_taken(self, source: Block, target: Block) -> bool:
        tested = source.terminator.operands
        return len(source.successors) > 1 and self.on_edge(tested[0], source, target) is NOTHING


def lazy_ranges(function: Function, use_dominators: bool = True) -> LazyRanges:
    """Dominators carry facts into loops and wide joins. A pass that edits edges between questions does without."""
    name = "lazy ranges" if use_dominators else "local lazy ranges"
    ranges = function.analyses.get(name)
    if not isinstance(ranges, LazyRanges):
        ranges = LazyRanges(function, use_dominators)
        function.analyses[name] = ranges
    return ranges
