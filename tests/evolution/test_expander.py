"""What the expander emits, what it refuses to reuse, and that nothing outlives its scope."""

import pytest

from midend.analysis.evolution.evolution import scalar_evolution
from midend.cfg.loops import loops
from midend.edit.loops.expander import DIVISION_PRICE, Expander
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.deletion import erase_together, erase_with_operands
from midend.support.errors import IRError
from midend.text.reader import parse_module
from midend.verify.verifier import verify_module

TEXT = """
declare void @use(i32)
declare i1 @more()
define void @f(i32 noundef %a, i32 noundef %b, i32 %maybe) {
entry:
  %plain = mul i32 %a, %b
  %flagged = add nsw i32 %a, %b
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  %last = phi i32 [%next, %loop]
  ret void
}"""


class Subject:
    def __init__(self):
        self.module = parse_module(TEXT)
        self.function = function = self.module.functions["f"]
        self.values = {value.name: value for value in [*function.arguments, *function.instructions]}
        self.algebra = scalar_evolution(function).algebra
        self.a, self.b, self.maybe = map(self.algebra.unknown, function.arguments)
        self.loop = next(iter(loops(function)))
        self.end = self.loop.header.terminator

    def counter(self, start, step):
        return self.algebra.recurrence([start, step], self.loop)

    def use(self, value, before=None):
        return Builder(before or self.end).call(self.module.functions["use"], [value])

    def opcodes(self, opcode):
        return [each for each in self.function.instructions if each.opcode == opcode]


@pytest.fixture
def subject():
    made = Subject()
    yield made
    verify_module(made.module)


def test_reuse_adds_no_poison(subject):
    algebra = subject.algebra
    with Expander(subject.function) as expander:
        assert expander.expand(algebra.multiply(subject.a, subject.b), subject.end) is subject.values["plain"]
        total = expander.expand(algebra.add(subject.a, subject.b), subject.end)
        assert total is not subject.values["flagged"] and total.flags == 0
        assert total.block is subject.function.entry


def test_pricing_inserts_nothing(subject):
    algebra = subject.algebra
    quotient = algebra.divide(algebra.multiply(subject.a, subject.b), algebra.offset(subject.b, 1))
    epoch = subject.function.epoch
    with Expander(subject.function) as expander:
        assert expander.price(quotient, subject.end) == DIVISION_PRICE + 1
        assert subject.function.epoch == epoch
        expander.expand(quotient, subject.end)
        assert expander.price(quotient, subject.end) == 0


def test_a_hoisted_division_cannot_trap(subject):
    with Expander(subject.function) as expander:
        quotient = expander.expand(subject.algebra.divide(subject.a, subject.maybe), subject.end)
        divisor = quotient.operands[1]
        assert divisor.intrinsic == "umax" and divisor.operands[0].opcode == op.FREEZE


def test_a_stride_that_may_be_undef_is_frozen_once_outside(subject):
    with Expander(subject.function) as expander:
        for start in (subject.a, subject.b):
            subject.use(expander.expand(subject.counter(start, subject.maybe), subject.end))
        subject.use(expander.expand(subject.counter(subject.a, subject.b), subject.end))
    (frozen,) = subject.opcodes(op.FREEZE)
    assert frozen.block is subject.function.entry and len(frozen.users()) == 2
    assert subject.values["maybe"].users() == [frozen]


def test_post_increment_forms_share_one_counter(subject):
    before, after = (
        subject.counter(subject.a, subject.b),
        subject.counter(subject.algebra.add(subject.a, subject.b), subject.b),
    )
    with Expander(subject.function) as expander:
        counter = expander.counter(before)
        assert expander.price(after, subject.end, [subject.loop]) == 0
        assert expander.expand(after, subject.end, [subject.loop]) is counter.increment
        assert expander.expand(before, subject.end) is counter.phi
        early = expander.expand(after, subject.values["again"], [subject.loop])
        assert early is not counter.increment and early.operands[0] is counter.phi


def test_stepping_back_for_a_post_increment_form_adds_no_poison(subject):
    """The existing counter is not poison on the first trip, whatever its stride is."""
    subject.values["next"].set_operand(1, subject.values["maybe"])
    recurrence = scalar_evolution(subject.function).expression(subject.values["i"])
    with Expander(subject.function) as expander:
        value = expander.expand(recurrence, subject.end, [subject.loop])
        assert value.operands[1].opcode == op.FREEZE


def test_a_value_from_a_loop_comes_through_its_closing_phi(subject):
    last = subject.values["last"]
    with Expander(subject.function) as expander:
        assert expander.expand(scalar_evolution(subject.function).expression(last), last.next) is last


def test_what_nobody_uses_is_removed(subject):
    before = str(subject.function)
    with Expander(subject.function) as expander:
        square = subject.algebra.multiply(
            subject.counter(subject.a, subject.b), subject.counter(subject.b, subject.maybe)
        )
        expander.expand(square, subject.end)
        assert str(subject.function) != before
    assert str(subject.function) == before


def test_deleting_or_changing_its_values_inside_the_scope(subject):
    total, recurrence = subject.algebra.offset(subject.a, 5), subject.counter(subject.a, subject.b)
    with Expander(subject.function) as expander:
        first = expander.expand(total, subject.end)
        erase_with_operands(first)
        second = expander.expand(total, subject.end)
        assert first.erased and not second.erased
        second.set_operand(0, subject.values["b"])
        assert expander.expand(total, subject.end).operands[0] is subject.values["a"]
        counter = expander.counter(recurrence)
        erase_together([counter.phi, counter.increment])
        subject.use(expander.expand(recurrence, subject.end))
        reused = subject.algebra.multiply(subject.a, subject.b)
        expander.expand(reused, subject.end).erase()
        subject.use(expander.expand(reused, subject.end))


def test_deferred_deletion_and_use_after_the_scope(subject):
    plain = subject.values["plain"]
    formula = subject.algebra.offset(subject.algebra.unknown(plain), 1)
    with Expander(subject.function) as expander:
        expander.delete_later(plain)
        made = expander.expand(formula, subject.end)
        assert not plain.erased
    assert plain.erased and made.erased
    with pytest.raises(IRError, match="only inside"):
        expander.expand(subject.a, subject.end)
    with Expander(subject.function) as expander:
        assert not expander.can_expand(formula, subject.end)
        with pytest.raises(IRError, match="cannot compute"):
            expander.expand(formula, subject.end)
