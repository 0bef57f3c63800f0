"""Who calls whom, and which calls are those of a known library."""
