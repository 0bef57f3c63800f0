"""Dependence analysis: a loop nest as a tree of steps, and which of its accesses must keep their order.

`reading` turns scalar evolution into `polynomials`, and `building` turns a nest into a `tree`. `pairs` decides for two
accesses at which distances they may meet, by `inequalities`, and says under which `conditions` that holds. `ordering`
holds a changed tree against the one that it came from.
"""
