"""Passes over the call graph and the whole module."""
