"""Mathematics that knows nothing of IR: fixed-width integers, floats, ranges and graphs."""
