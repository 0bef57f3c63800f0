"""`instcombine`: peephole rules, and plain code for what does not fit a rule."""
