"""What pointers point to, and what may read or write it. Start at `alias`."""
