"""The parts of `simplify.simplifier`."""
