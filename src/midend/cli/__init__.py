"""The `midend` and `midend-opt` commands."""
