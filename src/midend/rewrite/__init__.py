"""Tools that passes share: the simplifier, SSA repair, cloning and the expander."""
