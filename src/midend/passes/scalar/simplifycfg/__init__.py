"""Local simplification of control flow."""
