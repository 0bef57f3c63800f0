"""Types, values, data layout, effects, and the only code that may change them."""
