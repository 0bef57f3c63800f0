"""Sending a function's body, exactly as it is, from a forked process back to its parent."""
