"""With one rule of legality taken out, the random tester must find a wrong result."""

import sys

import pytest

import midend
from midend.testing.tester import search


def replace_everywhere(monkeypatch, home, name, replacement):
    original = getattr(sys.modules[f"midend.{home}"], name)
    for module in list(sys.modules.values()):
        if getattr(module, "__name__", "").startswith("midend") and vars(module).get(name) is original:
            monkeypatch.setattr(module, name, replacement)


def always(answer):
    return lambda *arguments: answer


def tags_reorder_stores(monkeypatch):
    from midend.analysis.memory.alias import Location

    def forget_the_write(self, *arguments):
        construct(self, *arguments)
        self.is_written = False

    construct = Location.__init__
    monkeypatch.setattr(Location, "__init__", forget_the_write)


FAULTS = {
    "equal pointers": ("gvn", "passes.numbering.equalities", "_same_provenance", always(True)),
    "tags reorder stores": ("dse,licm,gvn,instcombine", "", "", tags_reorder_stores),
    "another family": ("instcombine", "ir.allocation", "allocation_family", always("")),
    "byval copy": ("simplifycfg", "ir.effects", "_states_undefined_behaviour", always(False)),
    "freed object": ("simplifycfg", "analysis.memory.lifetimes", "outlasts", always(True)),
    "scopes of calls": ("inline,tailcallelim", "edit.scopes", "renew_all_scopes", always(None)),
    "speculated facts": ("simplifycfg", "edit.motion", "drop_facts_for_speculation", always(None)),
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_fault_is_found(name, monkeypatch, long_profile):
    if not sys.modules["midend.ir.effects"].__file__.endswith(".py"):
        pytest.skip("compiled functions cannot be replaced")
    if not long_profile and name not in ("byval copy", "freed object"):
        pytest.skip("it takes the long profile to find")
    pipeline, home, function, replacement = FAULTS[name]
    midend.optimize(midend.parse("define void @f() { ret void }"), pipeline)
    if home:
        replace_everywhere(monkeypatch, home, function, replacement)
    else:
        replacement(monkeypatch)
    assert search([pipeline], examples=2500, seed=1, shrink_seconds=0).failures
