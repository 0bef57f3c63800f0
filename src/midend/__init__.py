"""LLVM's mid-end in Python."""
