"""The verbs by which passes change code: motion, cloning, SSA repair, inlining and edits of loops."""
