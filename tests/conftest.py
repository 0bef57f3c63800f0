import os
import shutil

import pytest


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run exhaustive checks whole, not a seeded sample")


@pytest.fixture(scope="session")
def long_profile(request):
    return request.config.getoption("--long")


@pytest.fixture(scope="session")
def tool():
    """Finds a system program. A test without it is skipped, but in CI it fails."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            if os.environ.get("CI") == "true":
                pytest.fail(f"{name} is not installed")
            pytest.skip(f"{name} is not installed")
        return path

    return find
