"""Passes for PowerPC alone."""
