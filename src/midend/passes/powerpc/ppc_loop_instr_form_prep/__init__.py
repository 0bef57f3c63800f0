"""Preparing the addresses of a loop for the forms of PowerPC. `run.py` has the outline."""
