"""The interface to facts, and the simplifier's terms."""

import pytest

from midend.analysis.facts import values as facts
from midend.ir import predicates
from midend.ir.constants import const_bytes, const_int, undef
from midend.ir.layout import DataLayout
from midend.ir.memo import MemoTable
from midend.ir.types import I8, I16
from midend.simplify.fold import load_from_constant
from midend.simplify.simplifier import Query, simplify_with
from midend.support.errors import IRError
from midend.testing.tester import check_pass
from midend.text.reader import parse_module

TEXT = """
declare void @llvm.assume(i1)
define i8 @f(i8 range(i8 1, 16) %small, i8 %x, ptr %p, i8 noundef %defined, float %real) {
entry:
  %loaded = load i8, ptr %p, !range !0
  %more = add nsw i8 %x, 1
  %grows = icmp sgt i8 %more, %x
  %frozen = freeze i8 %more
  %low = icmp ult i8 %x, 8
  %lower = icmp ult i8 %x, 4
  br i1 %low, label %then, label %else
then:
  %inside = xor i8 %defined, 1
  ret i8 %inside
else:
  %odd = and i8 %defined, 1
  %test = icmp ne i8 %odd, 0
  call void @llvm.assume(i1 %test)
  %after = add nuw i8 %defined, 1
  ret i8 %after
}
!0 = !{i8 0, i8 2}
"""


@pytest.fixture
def named():
    function = parse_module(TEXT).functions["f"]
    return {value.name: value for value in [*function.arguments, *function.instructions]}


def test_attributes_and_metadata(named):
    assert repr(facts.known_bits(named["small"])) == "0000????"
    assert facts.is_non_zero(named["small"])
    assert facts.sign_bits(named["loaded"]) == 7
    assert facts.known_bits(named["loaded"], trust_flags=False).is_unknown()


def test_conditions_hold_only_where_they_dominate(named):
    assert facts.value_range(named["x"]).is_full
    assert facts.value_range(named["x"], named["inside"]).unsigned_max == 7
    assert facts.value_range(named["x"], named["after"]).unsigned_min == 8
    assert facts.known_truth(named["low"], named["after"]) is False
    assert facts.compare(predicates.SGE, named["x"], const_int(I8, 0), named["inside"]) is True
    assert facts.is_non_zero(named["p"], named["inside"]) and not facts.is_non_zero(
        named["p"], named["loaded"]
    )


def test_an_assumption_does_not_prove_its_own_condition(named):
    assert facts.is_non_zero(named["defined"], named["after"])
    assert not facts.is_non_zero(named["defined"], named["test"])


def test_implication(named):
    assert facts.implies(named["lower"], True, named["low"]) is True
    assert facts.implies(named["low"], False, named["lower"]) is False
    assert facts.implies(named["low"], True, named["lower"]) is None


def test_poison(named):
    assert facts.is_never_undef_or_poison(named["inside"]) and facts.is_never_poison(named["frozen"])
    assert not facts.is_never_poison(named["after"])
    assert not facts.is_never_poison(named["x"]) and facts.is_never_poison(named["x"], named["inside"])


def test_a_question_of_the_wrong_type_is_an_error(named):
    with pytest.raises(IRError, match="has type float"):
        facts.known_bits(named["real"])


def test_a_cached_answer_is_evicted_with_the_flag_that_it_read(named):
    table = MemoTable(named["after"].function)
    table.finish(table.begin("key"), facts.is_non_zero(named["after"]))
    assert table.answer(table.find("key")) is True
    named["after"].set_flags(0)
    assert table.find("key") is None


def test_a_cautious_query_trusts_no_flag_and_no_undef(named):
    bold = Query(DataLayout())
    cautious = Query(DataLayout(), use_undef=False, trust_flags=False)
    grows = named["grows"]
    assert simplify_with(grows, grows.operands, bold) is const_int(grows.type, 1)
    assert simplify_with(grows, grows.operands, cautious) is None
    operands = [undef(I8), const_int(I8, 1)]
    assert simplify_with(named["odd"], operands, bold) is const_int(I8, 0)
    assert simplify_with(named["odd"], operands, cautious) is None


def test_loads_from_constants_follow_the_byte_order():
    data = const_bytes(b"\x01\x02\x03")
    assert load_from_constant(data, 1, I16, DataLayout("e")) is const_int(I16, 0x0302)
    assert load_from_constant(data, 1, I16, DataLayout("E")) is const_int(I16, 0x0203)
    assert load_from_constant(data, 2, I16, DataLayout("e")) is None


@pytest.mark.parametrize("pipeline", ["instsimplify", "instcombine", "reassociate,bdce"])
def test_random_modules_keep_their_meaning(pipeline, long_profile):
    assert not check_pass(pipeline, examples=2000 if long_profile else 12).failures
