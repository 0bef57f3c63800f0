"""Choosing a plan for a loop nest: `pricing` and `traffic` predict its time, and `search` looks for the least."""
