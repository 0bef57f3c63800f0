"""Proofs for loop nests whose trips change order: lanes and copies on outer loops, interchange, tiling and fusion.

Each function is read as its loads and stores, with addresses and bounds that are polynomials of trip numbers
(`summary`). Each access of the target is paired with one of the source that has the same address and value (`twins`).
If every store of the source has a twin (`coverage`), and no two accesses that meet trade places (`order`), then by
induction on the target's time each load reads what its twin does, and memory ends up the same.
"""
