from midend.support import budget


def test_only_work_past_the_size_is_refused_and_reported():
    heard = []
    budget.on_exhaustion(heard.append)
    uses = budget.Budget("uses", 2)
    assert [uses.allows(amount) for amount in (1, 2, 3)] == [True, True, False]
    assert heard == ["Number of times out of budget: uses (2)"]
