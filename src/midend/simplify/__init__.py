"""Folding, rules and the simplifier: they answer with a value, and change no IR. Start at `simplifier`."""
