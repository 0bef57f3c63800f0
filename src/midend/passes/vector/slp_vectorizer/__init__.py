"""`slp-vectorizer`: packs alike scalar operations of straight-line code into vectors."""
