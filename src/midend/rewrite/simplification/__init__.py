"""The parts of `rewrite.simplify`."""
