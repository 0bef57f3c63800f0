"""Scalar replacement of aggregates."""
