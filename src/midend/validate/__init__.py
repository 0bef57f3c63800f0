"""Proofs, by SMT, that one function refines another."""
