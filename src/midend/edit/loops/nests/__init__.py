"""Changing a nest through its tree: `verbs` reorder it, `plan` gives it lanes and copies, and `commit` builds it."""
