"""One-line rewrite rules: their syntax, their cost, and how they are matched and applied."""
