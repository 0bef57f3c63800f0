"""Passes over the loops of one function."""
