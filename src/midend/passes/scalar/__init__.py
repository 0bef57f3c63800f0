"""Passes over one function."""
