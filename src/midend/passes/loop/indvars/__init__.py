"""`indvars`: simplifying induction variables and the tests on them. Start at `run`."""
