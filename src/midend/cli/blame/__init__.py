"""`midend blame`: find the first pass that goes wrong, and shrink its input to a test.

The optimizer is driven through `-opt-bisect-limit`, so LLVM's own can stand in for ours. A crash or a hang belongs
to the last pass that began. A wrong result is found by bisection. The IR just before that pass is then shrunk for
as long as the pass alone goes wrong on it in the same way.
"""

from midend.cli.blame.command import main

__all__ = ["main"]
