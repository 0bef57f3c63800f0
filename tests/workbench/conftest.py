import pytest

from midend.pipeline.table import PASSES


@pytest.fixture(autouse=True)
def forget_user_passes():
    """Some passes here are wrong on purpose, and the random tester enrols whatever is in the table."""
    known = dict(PASSES)
    yield
    PASSES.clear()
    PASSES.update(known)
