"""Putting the body of a function in place of a call to it."""
