"""Questions about values and memory. Nothing here changes IR."""
