"""Loop forms, edits of whole loops, and the expander."""
