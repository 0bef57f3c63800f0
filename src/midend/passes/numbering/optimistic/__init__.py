"""Optimistic value numbering: the engine of `newgvn` and `gvn`."""
