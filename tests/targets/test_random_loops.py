import random

import pytest
from address_loops import TRIPLES, address_loops

from midend.testing.properties import Subject

PIPELINES = [
    "loop-reduce",
    "ppc-loop-instr-form-prep",
    "hardware-loops<force-hardware-loops;force-hardware-loop-guard;force-nested-hardware-loop>",
    "hardware-loops<force-hardware-loops;force-hardware-loop-phi;hardware-loop-decrement=3>",
    "function(loop(loop-reduce),ppc-loop-instr-form-prep,hardware-loops)",
]


@pytest.mark.parametrize("target", TRIPLES)
def test_the_passes_keep_what_random_loops_do(target, long_profile):
    changes = 0
    seeds = range(300 if long_profile else 3)
    for seed in seeds:
        subject = Subject(address_loops(random.Random(f"{target} {seed}"), target), seed)
        for pipeline in PIPELINES:
            failure = subject.check(pipeline)
            assert failure is None, failure.as_test()
        changes += subject.changes
    assert changes >= len(seeds)
