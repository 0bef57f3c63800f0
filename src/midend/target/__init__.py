"""What a machine can do, and at what cost."""
