"""The parts of `rewrite.fold`."""
