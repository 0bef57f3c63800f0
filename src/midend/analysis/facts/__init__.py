"""What is known about values: bits, ranges, poison, and what conditions imply. Start at `values`."""
