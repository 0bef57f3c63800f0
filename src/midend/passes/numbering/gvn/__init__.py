"""`gvn`: value numbering, then partial redundancy elimination."""
