"""Analyses of control flow alone: block orders, dominators and loops."""
