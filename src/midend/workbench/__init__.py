"""The public Python API, and the tools that are built on it."""
