"""Passes that propagate constants and ranges."""
