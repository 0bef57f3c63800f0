"""The passes. None imports another."""
