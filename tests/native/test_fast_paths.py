import importlib.util
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SETUP = """
from pathlib import Path
from mypyc.build import mypycify
from setuptools import setup
found = mypycify(["operations.py"], opt_level="2")
found[0].extra_compile_args += ["-w"]
# The header comes after the runtime's own definitions, and before the generated code.
source = Path("build/__native.c")
first = '#include "__native.h"'
assert first in source.read_text()
source.write_text(source.read_text().replace(first, '#include "{header}"\\n' + first))
setup(name="operations", py_modules=[], ext_modules=found)
"""
EDGES = [
    sign * ((1 << bits) + step)
    for bits in (0, 1, 6, 12, 30, 31, 32, 60, 61, 62, 63, 64, 65, 89, 90, 91, 127, 128)
    for step in (-1, 0, 1)
    for sign in (1, -1)
]


def load(path):
    spec = importlib.util.spec_from_file_location("operations", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def agree(request, tmp_path_factory):
    if not request.config.getoption("--long"):
        pytest.skip("compiles C; needs --long")
    folder = tmp_path_factory.mktemp("native")
    shutil.copy(HERE / "operations.py", folder)
    (folder / "setup.py").write_text(SETUP.format(header=str(HERE.parents[1] / "native/fast_paths.h")))
    subprocess.run([sys.executable, "setup.py", "-q", "build_ext", "--inplace"], cwd=folder, check=True)
    sides = [load(next(folder.glob("operations.*.so"))), load(HERE / "operations.py")]

    def outcome(side, name, arguments):
        try:
            return getattr(side, name)(*[each.copy() if type(each) is list else each for each in arguments])
        except (LookupError, ValueError, TypeError) as error:
            return type(error)

    return lambda name, *arguments: outcome(sides[0], name, arguments) == outcome(sides[1], name, arguments)


def test_integers(agree):
    generator = random.Random(1)
    numbers = EDGES + [generator.getrandbits(generator.randrange(100)) - 2**40 for _ in range(100)]
    for x in numbers:
        assert all(agree("arithmetic", x, y) for y in numbers), x
        assert all(agree("shifts", x, y) for y in range(-2, 140)), x


def test_lists(agree):
    for size in range(10):
        assert all(agree("edit", list(range(size)), index) for index in range(-12, 12)), size
