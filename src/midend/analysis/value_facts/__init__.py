"""The parts of `analysis.facts`. Each search is cut off at a small depth, and caches nothing."""
