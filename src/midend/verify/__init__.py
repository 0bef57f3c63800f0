"""Well-formedness of modules and functions."""
