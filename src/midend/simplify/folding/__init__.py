"""The parts of `simplify.fold`."""
