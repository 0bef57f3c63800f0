"""`jump-threading`: see `run`."""
