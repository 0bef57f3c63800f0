"""Loop strength reduction. `run.py` has the outline."""
