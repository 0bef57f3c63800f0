# ruff: noqa: F821
import os
import sys
import tempfile

import lit.formats

config.name = "midend"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = tempfile.mkdtemp(prefix="midend-lit-")
config.environment["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
for name in ("PYTHONPATH", "CI"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
config.substitutions.append((r"(?<![\w/-])midend-opt(?= )", "midend-opt -verify-each -verify-analyses"))
