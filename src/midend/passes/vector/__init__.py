"""Passes that make and tidy vector code."""
