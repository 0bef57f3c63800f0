"""The quick profile: every pass in the table, alone and in random pipelines."""

import random

from midend.interpret.code import Program
from midend.testing.generator.modules import random_module
from midend.testing.properties import Subject
from midend.testing.tester import enrolled_passes, search
from midend.text.reader import parse_module


def test_every_pass(long_profile):
    campaign = search(enrolled_passes(), examples=500 if long_profile else 3)
    assert not campaign.failures, "\n".join(failure.as_test() for failure in campaign.failures)
    assert campaign.changed


def test_most_modules_are_well_defined_and_each_refines_itself(long_profile):
    count = 1000 if long_profile else 20
    runnable = 0
    for seed in range(count):
        subject = Subject(random_module(random.Random(seed), seed % 4 == 0), seed)
        runnable += bool(subject.baseline.runs)
        assert subject.baseline.check(Program(parse_module(subject.text))) is None
    assert runnable >= 0.7 * count
