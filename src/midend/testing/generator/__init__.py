"""Random modules that are valid, mostly well defined, and rich in what breaks optimizers."""
