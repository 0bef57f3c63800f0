"""Loop unrolling: how far to unroll a loop, and the copying itself."""
