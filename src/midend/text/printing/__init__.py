"""The parts of the printer."""
