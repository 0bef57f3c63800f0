"""Reference execution."""
