"""Loop-invariant code motion: sinking, hoisting, and promotion of memory to registers."""
