"""`aggressive-instcombine`: idioms that span many instructions."""
