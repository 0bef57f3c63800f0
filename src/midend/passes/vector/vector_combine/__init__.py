"""`vector-combine`: removes shuffles, insertions and extractions, by the cost model."""
