"""The schema: one row for each opcode, attribute, metadata kind, loop property, intrinsic and library function.

A row says what its subject states, and what becomes of that when an instruction is moved, merged, copied, retyped or
widened. What has no row is pinned. Rows hold no IR, and never change.
"""
