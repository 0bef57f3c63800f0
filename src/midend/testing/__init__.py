"""Random testing of passes, against the reference interpreter."""
