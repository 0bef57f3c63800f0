"""`midend opt` and `midend check` on folders: a process for each file, and a line of JSON for each result."""
