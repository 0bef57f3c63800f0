"""`dse`: dead store elimination."""
