"""Passes that find values which are equal, and keep one."""
